//! Folding: finding that an integer op need not be built, since its result is a constant or one of
//! its operands.

use super::{at_types, first_result, int_comparison};
use crate::attr::{sign_extend, truncate};
use crate::dialects::arith::*;
use crate::enums::IntPredicate;
use crate::{Ir, OpKind, Traits, Type, Value};

pub enum Folded {
    Value(Value),
    Constant(i64),
}

/// What an op with these operands and a result of type `ty` comes to, if that is known without
/// running it. Only scalar integers fold. `predicate` is that of an `arith.cmpi`.
pub fn fold(
    ir: &Ir,
    kind: OpKind,
    operands: &[Value],
    predicate: Option<IntPredicate>,
    ty: Type,
) -> Option<Folded> {
    if let (SELECT, &[condition, then, otherwise]) = (kind, operands) {
        return match ir.constant_int(condition) {
            Some(0) => Some(Folded::Value(otherwise)),
            Some(_) => Some(Folded::Value(then)),
            None => (then == otherwise).then_some(Folded::Value(then)),
        };
    }
    let (&lhs, &rhs) = operands.first().zip(operands.last())?;
    let from = ir.ty(lhs);
    if !ty.is_int_or_index() || !from.is_int_or_index() {
        return None;
    }
    let width = from.bits().unwrap_or(64);
    if !(1..=64).contains(&width) || ty.bits().is_some_and(|bits| !(1..=64).contains(&bits)) {
        return None;
    }
    let (identity, absorbing) = identity_and_absorbing(kind, width);
    let simplify =
        |other: Value, constant: Value, bits: i64| match Some(truncate(bits as u64, width)) {
            bits if bits == identity => Some(Folded::Value(other)),
            bits if bits == absorbing => Some(Folded::Value(constant)),
            _ => None,
        };
    match (ir.constant_int(lhs), ir.constant_int(rhs)) {
        (Some(a), Some(b)) => evaluate(kind, predicate, [a, b], from, ty).map(Folded::Constant),
        (None, Some(bits)) => simplify(lhs, rhs, bits),
        (Some(bits), None) if kind.has(Traits::COMMUTATIVE) => simplify(rhs, lhs, bits),
        (Some(0), None) if matches!(kind, SHLI | SHRUI | SHRSI) => Some(Folded::Value(lhs)),
        (None, None) if lhs == rhs && matches!(kind, SUBI | XORI | CMPI) => {
            evaluate(kind, predicate, [0, 0], from, ty).map(Folded::Constant)
        }
        _ => None,
    }
}

/// The width of `index` may not be settled yet. So, as in MLIR's index dialect, the result counts
/// only if 32 bits and 64 bits agree on it.
fn evaluate(
    kind: OpKind,
    predicate: Option<IntPredicate>,
    operands: [i64; 2],
    from: Type,
    to: Type,
) -> Option<i64> {
    let operation = predicate
        .map(int_comparison)
        .or_else(|| first_result(kind))?;
    let with_index_bits = |index_bits| {
        let evaluator = at_types(operation, [from, from, to], index_bits)?;
        let bits = from.bits().unwrap_or(index_bits);
        let [a, b] = operands.map(|operand| truncate(operand as u64, bits));
        evaluator.apply(a, b, 0)
    };
    let wide = with_index_bits(64)?;
    let narrow = with_index_bits(32)?;
    (truncate(wide, to.bits().unwrap_or(32)) == narrow)
        .then(|| sign_extend(wide, to.bits().unwrap_or(64)))
}

/// The right operand that leaves the left one as it is, and the one that is the result whatever the
/// left one is.
pub fn identity_and_absorbing(kind: OpKind, width: u32) -> (Option<u64>, Option<u64>) {
    let ones = truncate(u64::MAX, width);
    let most = ones >> 1;
    let least = ones ^ (ones >> 1);
    match kind {
        ADDI | SUBI | XORI | SHLI | SHRUI | SHRSI => (Some(0), None),
        DIVUI | DIVSI | CEILDIVUI | CEILDIVSI | FLOORDIVSI => (Some(1), None),
        MULI => (Some(1), Some(0)),
        ANDI | MINUI => (Some(ones), Some(0)),
        ORI | MAXUI => (Some(0), Some(ones)),
        MINSI => (Some(most), Some(least)),
        MAXSI => (Some(least), Some(most)),
        _ => (None, None),
    }
}
