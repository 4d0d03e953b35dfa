//! Which induction variable steps through memory.
//!
//! An access is *contiguous* in a variable if it goes to the next element when that goes up by one.
//! Such a variable should count fastest among threads, so that their accesses coalesce.

use gangplank_frontend::dialects::scf;
use gangplank_frontend::op_def::AccessKind;
use gangplank_frontend::{Ir, Op, Value};
use smallvec::SmallVec;

use crate::analysis::subscripts::{Steps, steps_with};

/// The induction variables by position, first the one that most accesses step through memory with.
pub(super) fn fastest_first(ir: &Ir, parallel: scf::Parallel) -> SmallVec<[usize; 3]> {
    let variables = parallel.induction_variables(ir);
    let mut order: SmallVec<[usize; 3]> = (0..variables.len()).rev().collect();
    order.sort_by_cached_key(|&at| -contiguity(ir, parallel.0, variables[at]));
    order
}

/// A score for how many of the accesses inside `op` step through memory with `variable`. Stores
/// count for more.
pub(super) fn contiguity(ir: &Ir, op: Op, variable: Value) -> i32 {
    let mut steps = Steps::of(ir, variable);
    let mut score = 0;
    ir.walk(op, &mut |inner| {
        if contiguous_index(ir, inner).is_some_and(|index| steps.include(ir, index)) {
            let only_reads = ir.accesses(inner).all(|(kind, _)| kind == AccessKind::Read);
            score += if only_reads { 2 } else { 3 };
        }
    });
    score
}

pub(super) fn is_contiguous(ir: &Ir, access: Op, variable: Value) -> bool {
    contiguous_index(ir, access).is_some_and(|index| steps_with(ir, index, variable))
}

/// The index of an access that goes with its memref's unit stride.
fn contiguous_index(ir: &Ir, op: Op) -> Option<Value> {
    let (_, memref) = ir.accesses(op).next()?;
    let ty = ir.ty(memref).as_memref()?;
    let memref_at = ir.operands(op).iter().position(|&it| it == memref)?;
    let indices = &ir.operands(op)[memref_at + 1..];
    let unit = ty
        .strided()
        .and_then(|layout| layout.strides.iter().rposition(|&stride| stride == Some(1)));
    indices.get(unit.or(ty.rank().checked_sub(1))?).copied()
}
