//! From kernels to the spirv dialect, and the passes that fit a `spirv.module` to its target.

mod availability;
pub mod convert;
mod interface;
pub mod naga;
mod opaque;
mod resources;
mod rewrite;
pub mod update_vce;
