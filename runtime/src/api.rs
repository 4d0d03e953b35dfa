//! The public interface: shared handles over one locked [`Memory`](crate::memory::Memory).

mod argument;
mod buffer;
mod call;
mod device;
mod input;
mod outputs;
mod program;
mod scalar;

pub use self::argument::{Argument, raw_scalar};
pub use self::buffer::{Buffer, RawBuffer};
pub use self::call::Caller;
pub use self::device::{Device, device_target, raw_load};
pub use self::input::{Input, raw_input};
pub use self::outputs::{Outputs, RawOutput};
pub use self::program::{
    Function, Program, Results, host_code, offload_types, raw_call, raw_launch,
};
pub use self::scalar::Scalar;
