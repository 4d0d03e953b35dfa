//! The rewrites that belong to no one stage. A pass that others need to call is also a plain
//! function.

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
pub(crate) mod subscript_check;
pub mod symbol_dce;
pub mod undef;
pub(crate) mod variant;

use gangplank_frontend::dialects::builtin;
use gangplank_frontend::{Ir, Op, Traits};

use crate::pass::PassOption;

const ALL_CODE: PassOption = PassOption {
    name: "all",
    default: "false",
    help: "Rewrite host code too",
};

/// Whether values must not be shared or moved across the boundary of `op`'s regions. An unknown op
/// may be isolated.
fn is_boundary(ir: &Ir, op: Op) -> bool {
    let traits = ir.kind(op).def().traits;
    traits.intersects(Traits::ISOLATED | Traits::LAUNCH) || ir.kind(op) == builtin::UNREGISTERED
}
