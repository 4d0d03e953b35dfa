//! Identities of integer arithmetic. Commutative ops have their constant on the right by now.

use gangplank_frontend::attr::truncate;
use gangplank_frontend::dialects::arith::*;
use gangplank_frontend::eval::{evaluator_of_kind, identity_and_absorbing};
use gangplank_frontend::{Op, OpKind, Value};

use super::{Rewriter, comparisons};

pub(super) fn simplify(r: &mut Rewriter, op: Op, lhs: Value, rhs: Value) -> Option<Value> {
    if let Some(constant) = r.splat(rhs) {
        return with_constant(r, op, [lhs, rhs], constant);
    }
    let without = |sum: Value, term: Value| match r.operands_of(sum, ADDI)? {
        [rest, found] | [found, rest] if found == term => Some(rest),
        _ => None,
    };
    let restored = |difference, term| {
        r.operands_of(difference, SUBI)
            .filter(|[_, found]| *found == term)
            .map(|[whole, _]| whole)
    };
    match r.kind(op) {
        SUBI | XORI if lhs == rhs => r.result_splat(op, 0),
        ANDI | ORI | MINSI | MAXSI | MINUI | MAXUI if lhs == rhs => Some(lhs),
        SHLI | SHRUI | SHRSI if r.splat(lhs) == Some(0) => Some(lhs),
        SUBI => without(lhs, rhs),
        ADDI => restored(lhs, rhs).or_else(|| restored(rhs, lhs)),
        _ => None,
    }
}

fn with_constant(r: &mut Rewriter, op: Op, [lhs, rhs]: [Value; 2], constant: u64) -> Option<Value> {
    let kind = r.kind(op);
    let width = r.width(r.ty(lhs))?;
    let ones = truncate(u64::MAX, width);
    let (identity, absorbing) = identity_and_absorbing(kind, width);
    match kind {
        _ if identity == Some(constant) => Some(lhs),
        _ if absorbing == Some(constant) => Some(rhs),
        REMUI | REMSI if constant == 1 => r.result_splat(op, 0),
        DIVUI if constant.is_power_of_two() => rebuild(r, op, SHRUI, lhs, constant.ilog2().into()),
        REMUI if constant.is_power_of_two() => rebuild(r, op, ANDI, lhs, constant - 1),
        XORI if constant == ones && r.defined_by(lhs, CMPI).is_some() => {
            comparisons::negated(r, op, lhs)
        }
        ADDI | SUBI => {
            let (base, inner) = offset(r, lhs)?;
            let (_, outer) = offset(r, r.result(op))?;
            rebuild(r, op, ADDI, base, inner.wrapping_add(outer))
        }
        MULI | ANDI | ORI | XORI | MINSI | MAXSI | MINUI | MAXUI => {
            let [base, inner] = r.operands_of(lhs, kind)?;
            let evaluator = evaluator_of_kind(kind, r.ty(lhs).element(), r.index_bits)?;
            let both = evaluator.apply(r.splat(inner)?, constant, 0)?;
            rebuild(r, op, kind, base, both)
        }
        _ => None,
    }
}

/// `value` as another plus a constant.
fn offset(r: &Rewriter, value: Value) -> Option<(Value, u64)> {
    let op = r.defining_op(value)?;
    match (r.kind(op), r.operands(op)) {
        (ADDI, &[base, term]) => Some((base, r.splat(term)?)),
        (SUBI, &[base, term]) => Some((base, r.splat(term)?.wrapping_neg())),
        _ => None,
    }
}

fn rebuild(r: &mut Rewriter, op: Op, kind: OpKind, lhs: Value, rhs: u64) -> Option<Value> {
    let rhs = r.result_splat(op, rhs)?;
    Some(r.build_like(op, kind, &[lhs, rhs]))
}
