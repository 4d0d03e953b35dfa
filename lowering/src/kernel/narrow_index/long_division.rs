//! Keeps the 64-bit fallback of a kernel small, by writing its divisions as loops.
//!
//! No card divides 64-bit integers. A driver writes some 450 instructions for each such division,
//! and a nest whose loops are collapsed has several. The fallback seldom runs, and even then most
//! of its operands fit 32 bits.

use gangplank_abi::Capability;
use gangplank_frontend::dialects::arith;
use gangplank_frontend::enums::IntPredicate;
use gangplank_frontend::{Builder, Ir, Op, Traits, Type, Value, Values};
use rustc_hash::FxHashMap;

use crate::analysis::target::{Profile, TargetInfo};

/// Those of `ops` that divide by a variable. A driver multiplies in place of dividing by a
/// constant.
pub(super) fn among<'a>(ir: &Ir, ops: impl IntoIterator<Item = &'a Op>) -> Vec<Op> {
    let divides = |&op: &Op| match (ir.kind(op), ir.operands(op)) {
        (arith::DIVUI | arith::REMUI, &[_, divisor]) => ir.constant(divisor).is_none(),
        _ => false,
    };
    ops.into_iter().copied().filter(divides).collect()
}

/// Replaces `divisions`, whose operands are `i64`s by now.
pub(super) fn expand(ir: &mut Ir, divisions: &[Op], target: &TargetInfo) {
    // Without `i64` they become calls of one routine anyway.
    if divisions.is_empty()
        || !Profile::of(target).divides_in_loops
        || !target.has(Capability::Int64)
    {
        return;
    }
    // A quotient and a remainder of the same operands share a loop.
    let mut done: FxHashMap<_, Values> = FxHashMap::default();
    let mut ordered = Vec::new();
    let kernel = ir
        .ancestors(divisions[0])
        .find(|&op| ir.has(op, Traits::FUNCTION));
    ir.walk(kernel.expect("a division is in a kernel"), &mut |op| {
        if divisions.contains(&op) {
            ordered.push(op);
        }
    });
    for op in ordered {
        let operands: [Value; 2] = ir.operands(op).try_into().expect("it has two");
        let key = (
            ir.defining_block(ir.result(op)),
            operands.map(|it| uncast(ir, it)),
        );
        let both = done
            .entry(key)
            .or_insert_with(|| divide(&mut Builder::before(ir, op), operands));
        let result = both[usize::from(ir.kind(op) == arith::REMUI)];
        ir.replace(op, &[result]);
    }
}

/// Each use of a narrow value has a cast of its own.
fn uncast(ir: &Ir, value: Value) -> Value {
    let cast = ir.defined_by(value, arith::INDEX_CAST);
    cast.map_or(value, |cast| ir.operand(cast, 0))
}

/// The quotient and the remainder.
fn divide(b: &mut Builder, operands @ [dividend, divisor]: [Value; 2]) -> Values {
    let either = b.or(dividend, divisor);
    let are_short = b.cmpi_int(IntPredicate::Ule, either, u32::MAX.into());
    let short = |b: &mut Builder| {
        let [lhs, rhs] = operands.map(|it| b.cast(arith::TRUNCI, it, Type::I32));
        let both = [arith::DIVUI, arith::REMUI].map(|kind| b.binary(kind, lhs, rhs));
        both.iter()
            .map(|&it| b.cast(arith::EXTUI, it, Type::I64))
            .collect()
    };
    b.if_else(are_short, &[Type::I64; 2], short, |b| {
        bit_by_bit(b, operands)
    })
}

/// Shifts the dividend into the remainder, while the quotient takes its place.
fn bit_by_bit(b: &mut Builder, [dividend, divisor]: [Value; 2]) -> Values {
    let bounds = [0, 64, 1].map(|bound| b.int(bound, Type::I32));
    let zero = b.int(0, Type::I64);
    b.for_loop(bounds, &[dividend, zero], |b, _, carried| {
        let &[bits, rest] = carried else {
            unreachable!("the loop carries two values");
        };
        let next = b.binary_int(arith::SHRUI, bits, 63);
        let [bits, rest] = [bits, rest].map(|it| b.binary_int(arith::SHLI, it, 1));
        // The remainder has no more bits than have been shifted in, so it can't overflow.
        let rest = b.or(rest, next);
        let fits = b.cmpi(IntPredicate::Uge, rest, divisor);
        let less = b.sub(rest, divisor);
        let bit = b.cast(arith::EXTUI, fits, Type::I64);
        Values::from_slice(&[b.or(bits, bit), b.select(fits, less, rest)])
    })
}
