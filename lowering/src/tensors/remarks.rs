//! What `--remarks` says of the ops of this stage. Each pass speaks of what it settles: that an op
//! needs no work, what it is fused with, or that it stays on the host. An op that becomes a
//! parallel loop leaves its name on that, for the pass that offloads the loop.

use gangplank_frontend::diagnostic::Remark;
use gangplank_frontend::dialects::{gangplank, tensor};
use gangplank_frontend::{Ir, Loc, Op, Traits};
use rustc_hash::FxHashSet;

use super::generate::origin;

/// `fact` follows the name that `op` has in the source.
pub(super) fn about(ir: &Ir, op: Op, fact: &str) -> Remark {
    Remark::new(ir.loc(op), format!("'{}' {fact}", origin(ir, op)))
}

pub(super) fn removed(ir: &Ir, op: Op) -> Remark {
    let fact = "is removed: its results are unused, or are found without it";
    about(ir, op, fact)
}

/// Runs `simplify`, and notes the ops of the source of which that leaves nothing.
pub(super) fn note_removed(
    ir: &mut Ir,
    function: Op,
    remarks: &mut Vec<Remark>,
    simplify: impl FnOnce(&mut Ir),
) {
    let before = working_ops(ir, function).into_iter();
    let mut gone: Vec<Remark> = before.map(|op| removed(ir, op)).collect();
    simplify(ir);
    let after = working_ops(ir, function).into_iter();
    let left: FxHashSet<Loc> = after.map(|op| ir.loc(op)).collect();
    gone.retain(|remark| !left.contains(&remark.loc));
    remarks.extend(gone);
}

/// The loops and the ops that make or read elements, but not their [parts](is_part).
fn working_ops(ir: &Ir, function: Op) -> Vec<Op> {
    ir.collect(function, |op| {
        let works = ir.has(op, Traits::LOOP)
            || matches!(
                ir.kind(op),
                gangplank::GENERATE | tensor::EXTRACT | tensor::INSERT | tensor::FROM_ELEMENTS
            );
        works && !is_part(ir, op)
    })
}

/// Whether `op` is in a generated tensor, or in a loop that was made for the same op of the source.
pub(super) fn is_part(ir: &Ir, op: Op) -> bool {
    ir.ancestors(op)
        .any(|outer| ir.kind(outer) == gangplank::GENERATE || ir.loc(outer) == ir.loc(op))
}
