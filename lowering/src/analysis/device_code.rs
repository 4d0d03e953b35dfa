//! Where in a module the offloads and kernels are.

use gangplank_frontend::dialects::{gangplank, gpu};
use gangplank_frontend::{Ir, Op, Traits};

/// The outermost ops of host code that are `wanted`. Device code and finished offloads are not
/// searched.
pub(crate) fn find_in_host(ir: &Ir, root: Op, wanted: &impl Fn(Op) -> bool) -> Vec<Op> {
    let mut found = Vec::new();
    let mut pending = vec![root];
    while let Some(op) = pending.pop() {
        if op != root && wanted(op) {
            found.push(op);
        } else if ir.kind(op) != gpu::MODULE && !ir.has(op, Traits::LAUNCH) && !is_offload(ir, op) {
            let start = pending.len();
            pending.extend(ir.children(op));
            pending[start..].reverse();
        }
    }
    found
}

pub(crate) fn is_offload(ir: &Ir, op: Op) -> bool {
    ir.has(op, Traits::FUNCTION) && ir.attr(op, gangplank::OFFLOAD).is_some()
}

/// The ops of this kind in the offloads inside `root`, which is where scheduling finds its work.
pub(crate) fn find_in_offloads(ir: &Ir, root: Op, kind: gangplank_frontend::OpKind) -> Vec<Op> {
    let offloads = find_in_host(ir, root, &|op| is_offload(ir, op));
    offloads
        .into_iter()
        .flat_map(|offload| ir.children(offload))
        .filter(|&op| ir.kind(op) == kind)
        .collect()
}

/// The `gpu.module`s inside `root`. Kernels are numbered through them in this order.
pub fn gpu_modules(ir: &Ir, root: Op) -> Vec<Op> {
    find_in_host(ir, root, &|op| ir.kind(op) == gpu::MODULE)
}

pub fn kernels(ir: &Ir, gpu_module: Op) -> smallvec::SmallVec<[Op; 4]> {
    ir.children(gpu_module)
        .filter(|&op| is_kernel(ir, op))
        .collect()
}

pub(crate) fn is_kernel(ir: &Ir, op: Op) -> bool {
    ir.kind(op) == gpu::FUNC && gpu::Func(op).is_kernel(ir)
}

/// One axis of [`gpu::KNOWN_BLOCK_SIZE`] or [`gpu::KNOWN_GRID_SIZE`].
pub(crate) fn known_size(ir: &Ir, kernel: Op, attr: &str, axis: u32) -> Option<i64> {
    ir.attr(kernel, attr)?
        .as_dense_array()?
        .get(axis as usize)
        .copied()
}
