//! From tensors and `linalg` to parallel loops over memrefs.
//!
//! [`expand`] makes almost every op a [`Generate`](generate::Generate), which gives each element of
//! a tensor as a function of its position. [`shapes`] finds which sizes are equal. [`fuse`] inlines
//! one such function into another, and [`bufferize`] gives memory and a loop to those that are
//! left.

pub mod bufferize;
pub mod expand;
mod forms;
pub mod fuse;
mod generate;
mod memory;
mod remarks;
pub mod shapes;

use gangplank_frontend::dialects::{Dialect, affine, gpu, scf};
use gangplank_frontend::{Ir, Op, Traits};

/// The functions that this stage has work in.
fn functions(ir: &Ir, module: Op) -> Vec<Op> {
    let is_ours = |op| {
        matches!(
            ir.kind(op).dialect(),
            Dialect::Linalg | Dialect::Bufferization
        ) || gives_tensors(ir, op)
    };
    ir.collect(module, |op| {
        ir.has(op, Traits::FUNCTION) && (passes_tensors(ir, op) || ir.any_inside(op, is_ours))
    })
}

fn passes_tensors(ir: &Ir, function: Op) -> bool {
    let ty = ir.function_type(function);
    ty.inputs.iter().chain(&ty.results).any(|ty| ty.is_tensor())
}

fn gives_tensors(ir: &Ir, op: Op) -> bool {
    ir.results(op).any(|result| ir.ty(result).is_tensor())
}

/// Whether `op` is inside what will be a kernel.
fn is_on_device(ir: &Ir, op: Op) -> bool {
    ir.ancestors(op).any(|outer| {
        ir.has(outer, Traits::LAUNCH)
            || matches!(
                ir.kind(outer),
                scf::PARALLEL | scf::FORALL | affine::PARALLEL | gpu::FUNC
            )
    })
}
