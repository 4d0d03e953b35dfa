//! Program slicing. The *forward slice* of a value is what is computed from it, and its *backward
//! slice* is what it is computed from.

use gangplank_frontend::ir::{Effects, Use};
use gangplank_frontend::{Ir, Op, Traits, Value, Values};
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

/// The values from outside `op` that it or its regions use.
pub(crate) fn inputs_of(ir: &Ir, op: Op) -> impl Iterator<Item = Value> {
    ir.operands(op).iter().copied().chain(ir.captures(op))
}

/// The backward slice of some values.
pub(crate) struct Slice {
    /// In an order in which they can run.
    pub(crate) ops: Vec<Op>,
    /// Where it ends.
    pub(crate) inputs: Values,
}

impl Slice {
    /// The ops inside `scope` that compute `values`, if all are `allowed` and they need nothing
    /// else from inside `scope` but some of `inputs`.
    pub(crate) fn of(
        ir: &Ir,
        scope: Op,
        values: &[Value],
        inputs: &[Value],
        allowed: impl Fn(Op) -> bool,
    ) -> Option<Self> {
        let mut slice = Self {
            ops: Vec::new(),
            inputs: Values::new(),
        };
        let mut seen = FxHashSet::default();
        // A value comes up a second time once all that its op needs is in the slice.
        let mut pending: Vec<(Value, bool)> = values.iter().rev().map(|&it| (it, false)).collect();
        while let Some((value, is_ready)) = pending.pop() {
            if inputs.contains(&value) {
                slice.inputs.push(value);
            } else if ir.is_defined_inside(value, scope) {
                let op = ir.defining_op(value).filter(|&op| allowed(op))?;
                if is_ready {
                    slice.ops.push(op);
                } else if seen.insert(op) {
                    pending.push((value, true));
                    pending.extend(inputs_of(ir, op).map(|input| (input, false)));
                }
            }
        }
        Some(slice)
    }
}
