//! Turns Gangplank's spirv dialect into SPIR-V binaries, MSL and HLSL.
//!
//! The crate is internal to Gangplank: only what the `gangplank` crate re-exports is a stable
//! interface.

mod deserialize;
mod disassemble;
mod grammar;
mod serialize;
mod shader;
#[cfg(feature = "translate")]
mod translate;
mod variant;

pub use deserialize::{Interface, SpecConstant, deserialize, is_binary, specialize};
pub use disassemble::disassemble;
pub use serialize::serialize;
pub use shader::shader_variant;
#[cfg(feature = "translate")]
pub use translate::{Language, translate};
pub use variant::compile_variant;
