//! What Gangplank's compiler and runtime agree on: targets, kernel signatures and launch plans.
//!
//! Everything here is plain data. The crate is internal to Gangplank: only what the `gangplank` crate re-exports is
//! a stable interface.

mod data;
mod expr;
mod interval;
mod kernel;
mod plan;
mod target;
mod types;

pub use data::DataActions;
pub use expr::{BinaryOp, Expr, Input, Inputs};
pub use interval::Interval;
pub use kernel::{Binding, Fault, Kernel, LOCK_WORDS, Print, Variant, Word};
pub use plan::{Dispatch, Offload, Operand, Program, Scratch};
pub use spirv::Capability;
pub use target::{DeviceClass, DeviceSpec, ResourceLimits, SpirvVersion, Target, TargetEnv, with_implied};
pub use types::{ArgumentType, BufferType, ScalarType};
