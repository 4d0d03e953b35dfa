//! From kernels to the spirv dialect, and the passes that fit a `spirv.module` to its target.

mod availability;
mod control;
pub mod convert;
mod gpu;
mod interface;
mod memory;
pub mod naga;
mod opaque;
mod report;
mod scalar;
mod survey;
pub mod update_vce;
