//! Moves a loop's induction variable by a few steps, so that its multiples start aligned groups of
//! elements although the subscripts add values that only the launch knows. Those of Fortran do:
//! they hold the lower bounds of loop and array. What a subscript adds to the variable is its
//! *drift*.

use gangplank_frontend::dialects::{arith, memref, scf};
use gangplank_frontend::{Builder, Ir, Op, Type, Value};

use super::summary;
use crate::analysis::target::TargetInfo;
use crate::schedule::host;
use crate::schedule::nest::Nest;

const MAX_LANES: i64 = 4;

/// Rebases the induction variable at `position` of `op`, which is the nest's loop or one inside it,
/// and says whether it did.
pub(super) fn rebase(
    ir: &mut Ir,
    nest: Nest,
    op: Op,
    position: usize,
    target: &TargetInfo,
) -> bool {
    let variable = ir.arguments(ir.body(op))[position];
    if ir.ty(variable) != Type::INDEX || !nest.counts_by_one(ir, bounds(ir, op, position)) {
        return false;
    }
    let has_moved = keep_clear_of_overflow(ir, nest, op, position);
    let Some((terms, constant)) = summary::drift(ir, nest, op, variable, target) else {
        return has_moved;
    };
    let [lower, upper, step] = bounds(ir, op, position);
    host::hoist(ir, nest.region, &[lower, upper]);
    let drift = host::sum(ir, nest.region, &terms);
    let mut b = nest.host(ir);
    let drift = b.binary_int(arith::ADDI, drift, constant);
    let shift = b.binary_int(arith::ANDI, drift, MAX_LANES - 1);
    // The constant is taken off apart, so that it cancels that of the subscript.
    let rest = b.binary_int(arith::SUBI, shift, constant);
    let shifted = [b.add(lower, shift), b.add(upper, shift), step];
    set_bounds(ir, op, position, shifted);
    substitute(ir, op, position, |b, variable| {
        let original = b.sub(variable, rest);
        b.binary_int(arith::SUBI, original, constant)
    });
    true
}

/// Whether `bound` is known to be so far from the ends of `i64` that moving it can't overflow.
fn is_moderate(ir: &Ir, bound: Value) -> bool {
    if let Some(constant) = ir.constant_int(bound) {
        return i32::try_from(constant).is_ok();
    }
    let is_narrow = ir.ty(bound).bits().is_some_and(|bits| bits <= 32);
    let is_made_of_moderate = |op| match ir.kind(op) {
        arith::INDEX_CAST | arith::EXTSI | arith::ADDI | arith::SUBI => {
            ir.operands(op).iter().all(|&it| is_moderate(ir, it))
        }
        arith::ANDI => ir.constant_int(ir.operand(op, 1)) == Some(MAX_LANES - 1),
        kind => kind == memref::DIM,
    };
    is_narrow || ir.defining_op(bound).is_some_and(is_made_of_moderate)
}

/// Rounding a bound to a tile overflows near the ends of `i64`, even in a loop that is empty. So a
/// loop that may start there counts from near 0. Says whether this one now does.
pub(super) fn keep_clear_of_overflow(ir: &mut Ir, nest: Nest, op: Op, position: usize) -> bool {
    let given @ [lower, _, step] = bounds(ir, op, position);
    if !nest.counts_by_one(ir, given) || is_moderate(ir, lower) {
        return false;
    }
    let trips = nest.trips(ir, given).expect("the host knows the bounds");
    // Whole granules are taken off, so that the aligned iterations stay the same ones.
    let mut b = nest.host(ir);
    let base = b.binary_int(arith::ANDI, lower, -MAX_LANES);
    let first = b.binary_int(arith::ANDI, lower, MAX_LANES - 1);
    let end = b.add(first, trips);
    set_bounds(ir, op, position, [first, end, step]);
    substitute(ir, op, position, |b, variable| b.add(variable, base));
    true
}

fn bounds(ir: &Ir, op: Op, position: usize) -> scf::Bounds {
    match ir.kind(op) {
        scf::FOR => scf::For(op).bounds(ir),
        _ => scf::Parallel(op).bounds(ir)[position],
    }
}

fn set_bounds(ir: &mut Ir, op: Op, position: usize, bounds: scf::Bounds) {
    match ir.kind(op) {
        scf::FOR => scf::For(op).set_bounds(ir, bounds),
        _ => scf::Parallel(op).set_bounds(ir, position, bounds),
    }
}

/// Has the body of the loop `op` use what `build` makes of the induction variable at `position`.
pub(super) fn substitute(
    ir: &mut Ir,
    op: Op,
    position: usize,
    build: impl FnOnce(&mut Builder, Value) -> Value,
) {
    let variable = ir.arguments(ir.body(op))[position];
    let uses: Vec<_> = ir.uses(variable).collect();
    let start = ir.start(ir.body(op));
    let substitute = build(&mut Builder::before(ir, op).at(start), variable);
    for found in uses {
        ir.set_operand(found.op, found.index, substitute);
    }
}
