//! The operands of clauses. A directive has a field for each clause, which is empty unless the
//! source has that clause.

use gangplank_frontend::dialects::acc;
use gangplank_frontend::{Builder, Ir, Op, OpKind, Value};

pub(super) fn has_field(kind: OpKind, name: &str) -> bool {
    let fields = &kind.signature().operands;
    fields.iter().any(|field| field.name == name)
}

/// The operand of a clause, unless `op` lacks that clause or can't have it.
pub(super) fn optional(ir: &Ir, op: Op, field: &str) -> Option<Value> {
    if !has_field(ir.kind(op), field) {
        return None;
    }
    ir.operand_group(op, field).first().copied()
}

/// Removes a clause, and gives its operand.
pub(super) fn take(ir: &mut Ir, op: Op, field: &str) -> Option<Value> {
    let operand = optional(ir, op, field);
    ir.set_operand_group(op, field, &[]);
    operand
}

/// One of the numbers of an `acc.bounds` or an `omp.map.bounds`, as an `index`.
pub(super) fn bound(b: &mut Builder, bounds: Op, field: &str) -> Option<Value> {
    optional(b, bounds, field).map(|value| b.as_index(value))
}

/// Whether it is an op that OpenACC makes for an item of a clause that maps no data.
pub(super) fn makes_private_copy(kind: OpKind) -> bool {
    matches!(
        kind,
        acc::PRIVATE | acc::FIRSTPRIVATE | acc::REDUCTION | acc::CACHE
    )
}

pub(super) fn is_bounds_query(kind: OpKind) -> bool {
    matches!(
        kind,
        acc::GET_LOWERBOUND | acc::GET_UPPERBOUND | acc::GET_EXTENT | acc::GET_STRIDE
    )
}

/// Replaces a query by its answer. Gives `None` unless it asks straight about an `acc.bounds`.
pub(super) fn answer_bounds_query(ir: &mut Ir, query: Op) -> Option<()> {
    let bounds = ir.defined_by(ir.operand(query, 0), acc::BOUNDS)?;
    let b = &mut Builder::before(ir, query);
    let [lower, upper, extent, stride] =
        ["lowerbound", "upperbound", "extent", "stride"].map(|field| bound(b, bounds, field));
    let lower = lower.unwrap_or_else(|| b.index(0));
    let one = b.index(1);
    let before = b.sub(lower, one);
    let answer = match b.kind(query) {
        acc::GET_LOWERBOUND => lower,
        acc::GET_STRIDE => stride.unwrap_or(one),
        acc::GET_UPPERBOUND => upper.or_else(|| Some(b.add(before, extent?)))?,
        _ => extent.or_else(|| Some(b.sub(upper?, before)))?,
    };
    ir.replace(query, &[answer]);
    Some(())
}
