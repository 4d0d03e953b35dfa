//! The public interface: shared handles over one locked [`Memory`](crate::memory::Memory).

mod argument;
mod buffer;
mod device;
mod program;
mod scalar;

pub use self::argument::{Argument, raw_scalar};
pub use self::buffer::{Buffer, RawBuffer};
pub use self::device::Device;
pub use self::program::{Program, Results, raw_launch};
pub use self::scalar::Scalar;
