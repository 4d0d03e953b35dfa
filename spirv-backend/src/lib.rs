//! Turns Gangplank's spirv dialect into SPIR-V binaries, MSL, HLSL and WGSL.
//!
//! The crate is internal to Gangplank: only what the `gangplank` crate re-exports is a stable
//! interface.

mod deserialize;
mod disassemble;
mod grammar;
pub mod reader;
mod serialize;
#[cfg(feature = "translate")]
mod translate;
mod variant;

pub use deserialize::{deserialize, is_binary};
pub use disassemble::disassemble;
pub use serialize::serialize;
#[cfg(feature = "translate")]
pub use translate::{Language, translate};
pub use variant::compile_variant;
