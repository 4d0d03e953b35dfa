//! What Gangplank's compiler and runtime agree on: targets, kernel signatures, launch plans, host
//! code and the bundle format.
//!
//! All but the [`scalar`] arithmetic is plain data. The crate is internal to Gangplank: only what the `gangplank`
//! crate re-exports is a stable interface.

pub mod bundle;
mod data;
pub mod entry;
mod expr;
pub mod host;
mod interval;
mod kernel;
pub mod module;
mod plan;
pub mod scalar;
mod target;
mod types;

pub use data::DataActions;
pub use expr::{BinaryOp, Expr, Input, Inputs};
pub use interval::Interval;
pub use kernel::{Binding, Fault, Kernel, LOCK_WORDS, Print, Variant, Word};
pub use plan::{Check, Discard, Dispatch, Fallback, Offload, Operand, Program, Scratch, Work};
pub use spirv::Capability;
pub use target::{
    DeviceClass, DeviceSpec, MESA_LOOP_CAP, MatrixShape, ResourceLimits, SUBGROUP_SIZES,
    SpirvVersion, Target, TargetEnv, Workarounds, with_implied,
};
pub use types::{ArgumentType, BufferType, ScalarType};
