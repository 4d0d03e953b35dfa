//! How long a thread loops, which matters since some software drivers cap a thread's iterations.

use gangplank_frontend::dialects::{arith, math, memref, scf};
use gangplank_frontend::{Ir, Op, Traits, Type};

use crate::analysis::target::TargetInfo;

/// On the `scf.if` of a reduction with a guarded tail. It tests that an induction variable is less
/// than one of the values that it steps through, or than the upper bound.
pub(super) const GUARDS_TAIL: &str = "gangplank.guards_tail";
/// On an `scf.for` of a guarded tail: few threads run it, and those only a few times.
pub(super) const FEW_ROUNDS: &str = "gangplank.few_rounds";

/// Whether there is a loop inside `op`, other than one of [`FEW_ROUNDS`].
pub(super) fn has_loops(ir: &Ir, op: Op) -> bool {
    ir.any_inside(op, |inner| {
        ir.has(inner, Traits::LOOP) && ir.attr(inner, FEW_ROUNDS).is_none()
    })
}

/// Whether something inside `op` may be legalized into a loop.
pub(super) fn hides_loops(ir: &Ir, op: Op) -> bool {
    ir.any_inside(op, |inner| match ir.kind(inner) {
        memref::ATOMIC_RMW => ir.ty(ir.result(inner)) != Type::I32,
        arith::REMF | math::FPOWI | math::IPOWI | memref::GENERIC_ATOMIC_RMW | memref::COPY => true,
        _ => false,
    })
}

/// Whether a thread that ran many iterations of `op` might reach the driver's cap unforeseen.
pub(super) fn risks_loop_cap(ir: &Ir, op: Op, target: &TargetInfo) -> bool {
    !target.rules_out(|it| it.device.loop_cap.is_some())
        && hides_loops(ir, op)
        && target.loop_cap().is_some()
}

/// At most how many rounds of its loops one thread spends on an iteration, as it does if the inner
/// induction variables have few values.
pub(super) fn rounds_per_iteration(ir: &Ir, parallel: scf::Parallel) -> i64 {
    2 * parallel.induction_variables(ir).len() as i64 - 1
}
