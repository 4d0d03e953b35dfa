//! Integer comparisons, and selects.

use gangplank_frontend::attr::truncate;
use gangplank_frontend::dialects::arith::*;
use gangplank_frontend::dialects::ub;
use gangplank_frontend::enums::IntPredicate::{self, *};
use gangplank_frontend::eval::evaluator;
use gangplank_frontend::{NewOp, Op, Type, Value};

use super::Rewriter;

/// The predicate for the operands exchanged, and the one that holds when this doesn't.
fn mirrored_and_opposite(predicate: IntPredicate) -> (IntPredicate, IntPredicate) {
    match predicate {
        Eq => (Eq, Ne),
        Ne => (Ne, Eq),
        Slt => (Sgt, Sge),
        Sle => (Sge, Sgt),
        Sgt => (Slt, Sle),
        Sge => (Sle, Slt),
        Ult => (Ugt, Uge),
        Ule => (Uge, Ugt),
        Ugt => (Ult, Ule),
        Uge => (Ule, Ult),
    }
}

/// The opposite of `comparison`, the result of an `arith.cmpi`, to replace `op` with.
pub(super) fn negated(r: &mut Rewriter, op: Op, comparison: Value) -> Option<Value> {
    let inner = r.defining_op(comparison)?;
    let (_, opposite) = mirrored_and_opposite(r.get(inner, "predicate")?);
    let new = NewOp::new(CMPI).operands(r.operands(inner));
    Some(r.build(op, new.attr("predicate", opposite).result(r.ty(comparison))))
}

/// What `condition` is the negation of.
pub(super) fn unnegated(r: &Rewriter, condition: Value) -> Option<Value> {
    r.operands_of(condition, XORI)
        .filter(|[_, mask]| r.splat(*mask) == Some(1))
        .map(|[inner, _]| inner)
}

pub(super) fn cmpi(r: &mut Rewriter, op: Op, lhs: Value, rhs: Value) -> Option<Value> {
    let predicate = r.get(op, "predicate")?;
    if lhs == rhs {
        return r.result_splat(op, matches!(predicate, Eq | Sle | Sge | Ule | Uge).into());
    }
    if r.is_constant(lhs) && !r.is_constant(rhs) {
        r.set_attr(op, "predicate", mirrored_and_opposite(predicate).0);
        return Some(r.update(op, &[rhs, lhs]));
    }
    let constant = r.splat(rhs)?;
    if constant == 0 && matches!(predicate, Ult | Uge) {
        return r.result_splat(op, (predicate == Uge).into());
    }
    let (condition, outcomes) =
        two_valued(r, lhs).filter(|(condition, _)| r.ty(*condition) == r.ty(r.result(op)))?;
    let evaluator = evaluator(r, op, 0, r.index_bits)?;
    let [then, otherwise] = outcomes.map(|outcome| evaluator.apply(outcome, constant, 0));
    boolean_choice(r, op, condition, [then?, otherwise?])
}

/// `value` as a choice between two constants.
fn two_valued(r: &Rewriter, value: Value) -> Option<(Value, [u64; 2])> {
    let is_boolean = |value| r.ty(value).element() == Type::I1;
    if is_boolean(value) {
        return Some((value, [1, 0]));
    }
    let op = r.defining_op(value)?;
    match (r.kind(op), r.operands(op)) {
        (SELECT, &[condition, then, otherwise]) => {
            Some((condition, [r.splat(then)?, r.splat(otherwise)?]))
        }
        (EXTUI, &[condition]) if is_boolean(condition) => Some((condition, [1, 0])),
        (EXTSI, &[condition]) if is_boolean(condition) => {
            Some((condition, [truncate(u64::MAX, r.width(r.ty(value))?), 0]))
        }
        _ => None,
    }
}

/// Replaces `op`, which chooses between two boolean constants.
fn boolean_choice(r: &mut Rewriter, op: Op, condition: Value, sides: [u64; 2]) -> Option<Value> {
    match sides {
        [1, 0] => Some(condition),
        [0, 1] => r
            .result_splat(op, 1)
            .map(|all| r.build_like(op, XORI, &[condition, all])),
        [both, _] => r.result_splat(op, both),
    }
}

pub(super) fn select(r: &mut Rewriter, op: Op, operands: [Value; 3]) -> Option<Value> {
    let [condition, then, otherwise] = operands;
    let is_poison = |value| r.defined_by(value, ub::POISON).is_some();
    let nested = |value| {
        r.operands_of::<3>(value, SELECT)
            .filter(|inner| inner[0] == condition)
    };
    if then == otherwise || r.splat(condition) == Some(1) || is_poison(otherwise) {
        Some(then)
    } else if r.splat(condition) == Some(0) || is_poison(then) {
        Some(otherwise)
    } else if let Some(inner) = unnegated(r, condition) {
        Some(r.update(op, &[inner, otherwise, then]))
    } else if let Some([_, then, _]) = nested(then) {
        Some(r.update(op, &[condition, then, otherwise]))
    } else if let Some([_, _, otherwise]) = nested(otherwise) {
        Some(r.update(op, &[condition, then, otherwise]))
    } else if r.ty(condition) == r.ty(then) {
        boolean_choice(r, op, condition, [r.splat(then)?, r.splat(otherwise)?])
    } else {
        None
    }
}
