//! What the schedule asks of a parallel loop: which induction variable steps through memory, and
//! how long it runs.

use gangplank_frontend::dialects::{arith, math, memref, scf};
use gangplank_frontend::op_def::AccessKind;
use gangplank_frontend::{Ir, Op, Type, Value};
use smallvec::SmallVec;

use crate::analysis::subscripts::steps_with;

/// At most how many rounds of its loops one thread spends on an iteration, as it does if inner
/// counters are short.
pub(crate) fn rounds_per_iteration(ir: &Ir, parallel: scf::Parallel) -> i64 {
    2 * parallel.induction_variables(ir).len() as i64 - 1
}

/// The induction variables by position, first the one that most accesses step through memory with.
pub(crate) fn fastest_first(ir: &Ir, parallel: scf::Parallel) -> SmallVec<[usize; 3]> {
    let counters = parallel.induction_variables(ir);
    let votes: Vec<i32> = counters
        .iter()
        .map(|&counter| contiguity(ir, parallel.0, counter))
        .collect();
    let mut order: SmallVec<[usize; 3]> = (0..counters.len()).rev().collect();
    order.sort_by_key(|&at| -votes[at]);
    order
}

/// Whether something inside `op` may be legalized into a loop, whose iterations count toward a
/// driver's cap.
pub(crate) fn hides_loops(ir: &Ir, op: Op) -> bool {
    let may_loop = |inner| match ir.kind(inner) {
        memref::ATOMIC_RMW => ir.ty(ir.result(inner)) != Type::I32,
        kind => matches!(
            kind,
            arith::REMF | math::FPOWI | math::IPOWI | memref::GENERIC_ATOMIC_RMW | memref::COPY
        ),
    };
    ir.find(op, &mut { may_loop }).is_some()
}

/// A score for how many of the accesses inside `op` step through memory with `counter`. Stores
/// count for more.
pub(crate) fn contiguity(ir: &Ir, op: Op, counter: Value) -> i32 {
    let mut score = 0;
    ir.walk(op, &mut |inner| {
        if contiguous_index(ir, inner).is_some_and(|index| steps_with(ir, index, counter)) {
            score += if ir
                .accesses(inner)
                .all(|(access, _)| access == AccessKind::Read)
            {
                2
            } else {
                3
            };
        }
    });
    score
}

/// The index of an access that goes with its memref's unit stride.
pub(super) fn contiguous_index(ir: &Ir, op: Op) -> Option<Value> {
    let (_, memref) = ir.accesses(op).next()?;
    let ty = ir.ty(memref).as_memref()?;
    let indices = &ir.operands(op)[ir
        .operands(op)
        .iter()
        .position(|&operand| operand == memref)?
        + 1..];
    let unit = ty
        .strided()
        .and_then(|layout| layout.strides.iter().rposition(|&stride| stride == Some(1)));
    indices.get(unit.or(ty.rank().checked_sub(1))?).copied()
}
