//! Chains of ops with one operand.

use gangplank_frontend::dialects::arith::*;
use gangplank_frontend::{Op, OpKind, Type, Value};

use super::Rewriter;

pub(super) fn simplify(r: &mut Rewriter, op: Op, middle: Value) -> Option<Value> {
    let kind = r.kind(op);

    let to = r.ty(r.result(op));
    if kind == BITCAST && r.ty(middle) == to {
        return Some(middle);
    }
    let inner = r.defining_op(middle)?;
    let &[source] = r.operands(inner) else {
        return None;
    };
    match (r.kind(inner), kind) {
        (NEGF, NEGF) => Some(source),
        (EXTF, TRUNCF) if r.ty(source) == to => Some(source),
        (EXTF, EXTF) | (BITCAST, BITCAST) => Some(r.update(op, &[source])),
        (first, second) => {
            let widths = [r.width(r.ty(source))?, r.width(r.ty(middle))?, r.width(to)?];
            let signed = combined_signedness([is_signed(first)?, is_signed(second)?], widths)?;
            let kind = int_cast(r.ty(source).element(), to.element(), signed);
            Some(kind.map_or(source, |kind| r.build_like(op, kind, &[source])))
        }
    }
}

/// Whether an integer cast extends the sign, where it extends at all.
fn is_signed(kind: OpKind) -> Option<bool> {
    match kind {
        EXTSI | INDEX_CAST | TRUNCI => Some(true),
        EXTUI | INDEX_CASTUI => Some(false),
        _ => None,
    }
}

/// The signedness of the one cast that does the work of two, if there is one.
fn combined_signedness([first, second]: [bool; 2], [from, middle, to]: [u32; 3]) -> Option<bool> {
    if to <= middle {
        Some(first)
    } else if middle == from {
        Some(second)
    } else {
        // After a zero extension the sign bit is clear.
        (middle > from && (second || !first)).then_some(first)
    }
}

/// `None` if the types are the same.
fn int_cast(from: Type, to: Type, signed: bool) -> Option<OpKind> {
    let (signed_cast, unsigned_cast) = match (from.bits(), to.bits()) {
        _ if from == to => return None,
        (Some(from), Some(to)) if to < from => (TRUNCI, TRUNCI),
        (Some(_), Some(_)) => (EXTSI, EXTUI),
        _ => (INDEX_CAST, INDEX_CASTUI),
    };
    Some(if signed { signed_cast } else { unsigned_cast })
}
