//! Where in a module the offloads and kernels are.

use gangplank_abi::{Expr, Input};
use gangplank_frontend::dialects::{gangplank, gpu};
use gangplank_frontend::{Attr, Ir, Op, OpKind, Traits};

/// On a function, until its offloads are made: its loops came from ops on tensors.
pub(crate) const HAD_TENSORS: &str = "gangplank.had_tensors";

/// On a parallel loop, until it is offloaded: the name of the op on tensors that it stands for.
pub(crate) const ORIGIN: &str = "gangplank.origin";

/// The outermost ops of host code that are `wanted`. Device code and finished offloads are not
/// searched.
pub(crate) fn find_in_host(ir: &Ir, root: Op, wanted: &impl Fn(Op) -> bool) -> Vec<Op> {
    let mut found = Vec::new();
    let mut pending = vec![root];
    while let Some(op) = pending.pop() {
        if op != root && wanted(op) {
            found.push(op);
        } else if !is_device_code(ir, op) {
            let start = pending.len();
            pending.extend(ir.children(op));
            pending[start..].reverse();
        }
    }
    found
}

/// Whether `op` starts device code, either its own regions or a kernel.
pub(crate) fn is_launch(ir: &Ir, op: Op) -> bool {
    ir.has(op, Traits::LAUNCH) || ir.kind(op) == gpu::LAUNCH_FUNC
}

/// Whether all that is inside `op` runs on the device, or is on its way there.
pub(crate) fn is_device_code(ir: &Ir, op: Op) -> bool {
    ir.kind(op) == gpu::MODULE || ir.has(op, Traits::LAUNCH) || is_offload(ir, op)
}

/// The outermost ops of device code in `op`, or `op` itself if it is device code or in some.
pub(crate) fn device_code(ir: &Ir, op: Op) -> Vec<Op> {
    if ir.self_and_ancestors(op).any(|op| is_device_code(ir, op)) {
        return vec![op];
    }
    find_in_host(ir, op, &|op| is_device_code(ir, op))
}

pub(crate) fn is_offload(ir: &Ir, op: Op) -> bool {
    ir.has(op, Traits::FUNCTION) && ir.attr(op, gangplank::OFFLOAD).is_some()
}

pub(crate) fn offloads(ir: &Ir, root: Op) -> Vec<Op> {
    find_in_host(ir, root, &|op| is_offload(ir, op))
}

/// The ops of this kind in the offloads inside `root`, which is where scheduling finds its work.
pub(crate) fn find_in_offloads(ir: &Ir, root: Op, kind: OpKind) -> Vec<Op> {
    offloads(ir, root)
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

/// The threads of a block of `kernel` along an axis: a constant if the kernel says how many.
pub(crate) fn block_size(ir: &Ir, kernel: Op, axis: u32) -> Expr {
    known_size(ir, kernel, gpu::KNOWN_BLOCK_SIZE, axis).unwrap_or(Input::Block(axis).into())
}

/// The blocks of the grid of `kernel` along an axis: a constant if the kernel says how many.
pub(crate) fn grid_size(ir: &Ir, kernel: Op, axis: u32) -> Expr {
    known_size(ir, kernel, gpu::KNOWN_GRID_SIZE, axis).unwrap_or(Input::Grid(axis).into())
}

fn known_size(ir: &Ir, kernel: Op, attr: &str, axis: u32) -> Option<Expr> {
    let sizes = ir.attr(kernel, attr).and_then(Attr::as_dense_array)?;
    sizes.get(axis as usize).copied().map(Expr::Const)
}
