//! Register rotation, which GCC calls predictive commoning: each iteration of a loop hands the next
//! the elements that both load, so that a stencil reads each element only once.
//!
//! ```text
//! for i { use(a[i], a[i+1]) }   =>   x = a[0]; for i { y = a[i+1]; use(x, y); x = y }
//! ```
//!
//! The iterations came from a parallel loop. So neither writes an element that both load, whatever
//! aliases.

use gangplank_frontend::dialects::{memref, scf};
use gangplank_frontend::ir::Effects;
use gangplank_frontend::{Builder, Ir, Mapping, Op, Value, Values};
use indexmap::IndexMap;

use crate::analysis::dependents::Slice;
use crate::analysis::subscripts::{Address, Addresses};
use crate::schedule::promote::carry_more;

/// `for_op` is an `scf.for` inside `nest` that runs at least once, with a step of 1.
pub(super) fn rotate_loads(ir: &mut Ir, nest: Op, for_op: Op) {
    let body = ir.body(for_op);
    let mut addresses = Addresses::inside(nest);
    let variable = scf::For(for_op).induction_variable(ir);
    let mut loads: IndexMap<Address, Vec<Op>> = IndexMap::new();
    let only_reads = |&op: &Op| !ir.effects(op).contains(Effects::WRITES);
    for op in ir.ops(body).take_while(only_reads) {
        let (Some(address), memref::LOAD) = (addresses.of(ir, op), ir.kind(op)) else {
            continue;
        };
        let moves_evenly =
            |symbol: Value| symbol == variable || !ir.is_defined_inside(symbol, for_op);
        let symbols = addresses.base(&address).iter().flat_map(|it| it.symbols());
        if symbols.chain([address.memref]).all(moves_evenly)
            && with_addresses(ir, for_op, &[op]).is_some()
        {
            loads.entry(address).or_default().push(op);
        }
    }
    // Pairs each load with the one that read its element an iteration earlier.
    let source = |(at, address)| {
        let next = addresses.advance(address, variable)?;
        Some((at, loads.get_index_of(&next)?))
    };
    let reused: Vec<(usize, usize)> = loads.keys().enumerate().filter_map(source).collect();

    let firsts: Vec<Op> = reused.iter().map(|&(at, _)| loads[at][0]).collect();
    let mut before = Mapping::default();
    let [lower, ..] = scf::For(for_op).bounds(ir);
    before.insert(variable, lower);
    for op in with_addresses(ir, for_op, &firsts).expect("each load has a slice") {
        Builder::before(ir, for_op).copy(op, &mut before);
    }
    let mut current: Values = loads.values().map(|loads| ir.result(loads[0])).collect();
    let mut initial = Values::new();
    let mut sources = Vec::new();
    for (at, source) in reused {
        current[at] = before.get(current[at]);
        if source != at {
            initial.push(current[at]);
            sources.push(source);
            current[at] = ir.add_argument(body, ir.ty(current[at]));
        }
        for &load in &loads[at] {
            ir.replace(load, &[current[at]]);
        }
    }
    let next: Values = sources.into_iter().map(|source| current[source]).collect();
    carry_more(ir, for_op, &initial, &next);
}

/// `loads`, each after the arithmetic that gives its address from the loop's induction variable.
fn with_addresses(ir: &Ir, for_op: Op, loads: &[Op]) -> Option<Vec<Op>> {
    let variable = scf::For(for_op).induction_variable(ir);
    let values: Values = loads.iter().map(|&load| ir.result(load)).collect();
    let allowed =
        |op| loads.contains(&op) || ir.regions(op).len() == 0 && ir.effects(op).is_empty();
    Some(Slice::of(ir, for_op, &values, &[variable], allowed)?.ops)
}
