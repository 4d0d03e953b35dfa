//! The rewrites that belong to no one stage. Each pass here is also a plain function, for other
//! passes to call.

pub mod assign_dims;
pub mod canonicalize;
pub(crate) mod capture;
pub(crate) mod carried;
pub mod collapse;
pub mod combiner;
pub mod cse;
pub mod dce;
pub mod index_to_arith;
pub mod inline;
pub mod licm;
pub mod lift_cf;
pub mod lower_affine;
pub mod mem2reg;
pub(crate) mod predicate;
pub mod serialize;
pub mod symbol_dce;
pub(crate) mod variant;

use gangplank_frontend::dialects::{builtin, gangplank, gpu};
use gangplank_frontend::{Ir, Op, Traits};

use crate::pass::PassOption;

const ALL_CODE: PassOption = PassOption {
    name: "all",
    default: "false",
    help: "Rewrite host code too",
};

/// Whether all that is inside `op` runs on the device, or is on its way there.
fn is_device_code(ir: &Ir, op: Op) -> bool {
    ir.kind(op) == gpu::MODULE
        || ir.has(op, Traits::LAUNCH)
        || (ir.has(op, Traits::FUNCTION) && ir.attr(op, gangplank::OFFLOAD).is_some())
}

/// The outermost ops of device code in `op`, or `op` itself if it is device code.
fn device_code(ir: &Ir, op: Op) -> Vec<Op> {
    fn search(ir: &Ir, op: Op, found: &mut Vec<Op>) {
        for child in ir
            .children(op)
            .filter(|&child| ir.regions(child).len() != 0)
        {
            if is_device_code(ir, child) {
                found.push(child)
            } else {
                search(ir, child, found)
            }
        }
    }
    if std::iter::once(op)
        .chain(ir.ancestors(op))
        .any(|op| is_device_code(ir, op))
    {
        return vec![op];
    }
    let mut found = Vec::new();
    search(ir, op, &mut found);
    found
}

/// Whether values must not be shared or moved across the boundary of `op`'s regions. An unknown op
/// may be isolated.
fn is_boundary(ir: &Ir, op: Op) -> bool {
    ir.kind(op)
        .def()
        .traits
        .intersects(Traits::ISOLATED | Traits::LAUNCH)
        || ir.kind(op) == builtin::UNREGISTERED
}
