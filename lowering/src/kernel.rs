//! Passes that bring a kernel to the flat, 32-bit form that legalization and SPIR-V want.

pub mod align_vectors;
pub mod fast_math;
pub mod flatten;
pub mod index_to_arith;
pub mod narrow_index;
pub mod signless;
pub(crate) mod variant;

use gangplank_frontend::dialects::gpu;
use gangplank_frontend::types::MemRefType;
use gangplank_frontend::{Ir, Op, Type};

use crate::offload::capture::parts_of;

pub const KNOWN_BLOCK_SIZE: &str = "known_block_size";
pub(crate) const KNOWN_GRID_SIZE: &str = "known_grid_size";

fn is_kernel(ir: &Ir, op: Op) -> bool {
    ir.kind(op) == gpu::FUNC && gpu::Func(op).is_kernel(ir)
}

/// The size of a scalar in memory.
pub(crate) fn scalar_bytes(scalar: Type) -> i64 {
    scalar.bits().map_or(8, |bits| bits.div_ceil(8).next_power_of_two().into())
}

pub(crate) fn element_bytes(ty: &MemRefType) -> i64 {
    let (scalar, parts) = parts_of(ty.element);
    scalar_bytes(scalar) * parts as i64
}

pub fn kernels(ir: &Ir, gpu_module: Op) -> smallvec::SmallVec<[Op; 4]> {
    ir.children(gpu_module).filter(|&op| is_kernel(ir, op)).collect()
}

/// One axis of [`KNOWN_BLOCK_SIZE`] or [`KNOWN_GRID_SIZE`].
pub(crate) fn known_size(ir: &Ir, kernel: Op, attr: &str, axis: u32) -> Option<i64> {
    ir.attr(kernel, attr)?.as_dense_array()?.get(axis as usize).copied()
}
