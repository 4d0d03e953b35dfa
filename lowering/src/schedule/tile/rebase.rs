//! Moves a loop's induction variable by a few steps, so that its multiples start aligned groups of
//! elements although the subscripts add values that only the launch knows. Those of Fortran do:
//! they hold the lower bounds of loop and array. What a subscript adds to the variable is its
//! *drift*.

use gangplank_frontend::dialects::{arith, scf};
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
    let [lower, upper, step] = match ir.kind(op) {
        scf::FOR => scf::For(op).bounds(ir),
        _ => scf::Parallel(op).bounds(ir)[position],
    };
    if ir.ty(variable) != Type::INDEX || !nest.counts_by_one(ir, [lower, upper, step]) {
        return false;
    }
    let Some((terms, constant)) = summary::drift(ir, nest, op, variable, target) else {
        return false;
    };
    host::hoist(ir, nest.region, &[lower, upper]);
    let drift = host::sum(ir, nest.region, &terms);
    let mut b = nest.host(ir);
    let drift = b.binary_int(arith::ADDI, drift, constant);
    let shift = b.binary_int(arith::ANDI, drift, MAX_LANES - 1);
    // The constant is taken off apart, so that it cancels that of the subscript.
    let rest = b.binary_int(arith::SUBI, shift, constant);
    let bounds = [b.add(lower, shift), b.add(upper, shift), step];
    match ir.kind(op) {
        scf::FOR => scf::For(op).set_bounds(ir, bounds),
        _ => scf::Parallel(op).set_bounds(ir, position, bounds),
    }
    substitute(ir, op, position, |b, variable| {
        let original = b.sub(variable, rest);
        b.binary_int(arith::SUBI, original, constant)
    });
    true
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
