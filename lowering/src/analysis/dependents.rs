//! Program slicing. The *forward slice* of a value is what is computed from it, and its *backward
//! slice* is what it is computed from.

use gangplank_frontend::ir::{Effects, Use};
use gangplank_frontend::{Ir, Op, Traits, Value};
use rustc_hash::FxHashSet;

use super::flow::{induction_bounds, region_arguments};

/// `sources`, and the values inside `scope` that depend on them other than through memory. What an
/// op with regions carries and gives depends, as a whole, on all that it takes and that its regions
/// yield.
pub(crate) fn dependents(
    ir: &Ir,
    scope: Op,
    sources: impl IntoIterator<Item = Value>,
) -> FxHashSet<Value> {
    let mut pending: Vec<Value> = sources.into_iter().collect();
    let mut found: FxHashSet<Value> = pending.iter().copied().collect();
    while let Some(value) = pending.pop() {
        for Use { op: user, index } in ir.uses(value) {
            let op = if ir.has(user, Traits::TERMINATOR) {
                ir.parent_op(user).unwrap_or(scope)
            } else {
                user
            };
            if op == scope {
                continue;
            }
            // An induction variable depends on the loop's bounds, but not on what the loop carries.
            let bounds = induction_bounds(ir, op);
            let is_bound = op == user && index < bounds.as_flattened().len();
            let unaffected = if is_bound { 0 } else { bounds.len() };
            let reached = region_arguments(ir, op)
                .skip(unaffected)
                .chain(ir.results(op));
            pending.extend(reached.filter(|&value| found.insert(value)));
        }
    }
    found
}

/// The values inside `scope` that may differ between iterations with different values of an
/// induction `variable`. What an atomic finds is among them, whatever its operands.
pub(crate) fn varying_with(ir: &Ir, scope: Op, variable: Value) -> FxHashSet<Value> {
    let updates = ir.collect(scope, |op| ir.own_effects(op).contains(Effects::WRITES));
    let found = updates.into_iter().flat_map(|op| ir.results(op));
    dependents(ir, scope, found.chain([variable]))
}

/// `ops` and, in order, the ops inside `scope` that they are computed from, if those are pure and
/// need nothing from inside `scope` but `inputs`.
pub(crate) fn pure_slice(ir: &Ir, scope: Op, ops: &[Op], inputs: &[Value]) -> Option<Vec<Op>> {
    let mut slice = Vec::new();
    let mut seen = FxHashSet::default();
    let mut pending: Vec<(Op, bool)> = ops.iter().rev().map(|&op| (op, false)).collect();
    while let Some((op, is_ready)) = pending.pop() {
        if is_ready {
            slice.push(op);
        } else if seen.insert(op) {
            pending.push((op, true));
            for &value in ir.operands(op) {
                if !inputs.contains(&value) && ir.is_defined_inside(value, scope) {
                    let is_pure = |&op: &Op| ir.regions(op).len() == 0 && ir.effects(op).is_empty();
                    pending.push((ir.defining_op(value).filter(is_pure)?, false));
                }
            }
        }
    }
    Some(slice)
}
