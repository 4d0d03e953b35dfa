//! Passes that bring a kernel to the flat, 32-bit form that legalization and SPIR-V want.

pub mod addresses;
pub mod align_vectors;
pub mod collectives;
pub mod fast_math;
pub mod flatten;
pub mod narrow_index;
pub mod printf;
pub mod signless;
