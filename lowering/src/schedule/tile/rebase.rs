//! Moves a loop's counter by a few steps, so that its multiples start aligned groups of elements
//! although the subscripts add values that only the launch knows. Those of Fortran do: they hold
//! the lower bounds of loop and array.

use gangplank_abi::Target;
use gangplank_frontend::dialects::{arith, scf};
use gangplank_frontend::{Builder, Ir, Op, Type, Value};

use super::summary;
use crate::schedule::host;
use crate::schedule::nest::Nest;

const MAX_LANES: i64 = 4;

/// Products of values that the host knows, each with its coefficient.
pub(super) type Terms = Vec<(Vec<Value>, i64)>;

/// Their sum, on the host.
pub(super) fn sum(ir: &mut Ir, nest: Nest, terms: &Terms) -> Value {
    terms
        .iter()
        .for_each(|(factors, _)| _ = host::hoist(ir, nest.region, factors));
    let mut b = nest.host(ir);
    let zero = b.index(0);
    terms.iter().fold(zero, |sum, (factors, coefficient)| {
        let factors: Vec<Value> = factors.iter().map(|&factor| b.as_index(factor)).collect();
        let product = b.product(factors);
        let term = b.binary_int(arith::MULI, product, *coefficient);
        b.binary(arith::ADDI, sum, term)
    })
}

/// `op` is the nest's loop or one inside it, and `position` that of a counter.
pub(super) fn rebase(
    ir: &mut Ir,
    nest: Nest,
    op: Op,
    position: usize,
    target: &Target,
) -> Option<()> {
    let counter = ir.arguments(ir.body(op))[position];
    let rank = if ir.kind(op) == scf::FOR {
        1
    } else {
        scf::Parallel(op).induction_variables(ir).len()
    };
    let [lower, upper, step] = [0, 1, 2].map(|part| ir.operand(op, part * rank + position));
    (ir.ty(counter) == Type::INDEX && ir.constant_int(step) == Some(1)).then_some(())?;
    let (terms, constant) = summary::drift(ir, nest, op, counter, target)?;
    host::hoist(ir, nest.region, &[lower, upper]).then_some(())?;

    let drift = sum(ir, nest, &terms);
    let mut b = nest.host(ir);
    let drift = b.binary_int(arith::ADDI, drift, constant);
    let shift = b.binary_int(arith::ANDI, drift, MAX_LANES - 1);
    // The constant is taken off apart, so that it cancels that of the subscript.
    let rest = b.binary_int(arith::SUBI, shift, constant);
    for (part, bound) in [lower, upper].into_iter().enumerate() {
        let moved = b.binary(arith::ADDI, bound, shift);
        b.set_operand(op, part * rank + position, moved);
    }
    let (uses, start, loc) = (
        ir.uses(counter).collect::<Vec<_>>(),
        ir.start(ir.body(op)),
        ir.loc(op),
    );
    let mut b = Builder::new(ir, start, loc);
    let original = b.binary(arith::SUBI, counter, rest);
    let original = b.binary_int(arith::SUBI, original, constant);
    uses.into_iter()
        .for_each(|found| ir.set_operand(found.op, found.index, original));
    Some(())
}
