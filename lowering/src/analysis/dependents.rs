//! The values that are computed from others.

use gangplank_frontend::dialects::scf;
use gangplank_frontend::ir::Use;
use gangplank_frontend::{Ir, Op, Traits, Value};
use rustc_hash::FxHashSet;

/// `sources`, and the values inside `scope` that depend on them other than through memory. What an op with regions
/// carries and gives depends, as a whole, on all that it takes and that its regions yield.
pub(crate) fn dependents(ir: &Ir, scope: Op, sources: impl IntoIterator<Item = Value>) -> FxHashSet<Value> {
    let mut pending: Vec<Value> = sources.into_iter().collect();
    let mut found: FxHashSet<Value> = pending.iter().copied().collect();
    while let Some(value) = pending.pop() {
        for Use { op: user, index } in ir.uses(value) {
            let op = if ir.has(user, Traits::TERMINATOR) { ir.parent_op(user).unwrap_or(scope) } else { user };
            if op == scope {
                continue;
            }
            let counters = match ir.kind(op) {
                scf::FOR => 1,
                scf::PARALLEL => ir.arguments(ir.body(op)).len(),
                _ => 0,
            };
            let is_bound = op == user && index < 3 * counters;
            let arguments = ir.regions(op).filter_map(|region| ir.entry(region)).flat_map(|block| ir.arguments(block));
            let reached = arguments.skip(if is_bound { 0 } else { counters }).copied().chain(ir.results(op));
            pending.extend(reached.filter(|&value| found.insert(value)));
        }
    }
    found
}
