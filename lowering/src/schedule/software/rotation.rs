//! Has each step of a march hand the next the elements that both load, so that a window is read
//! only once.
//!
//! The steps were iterations of a parallel loop. So neither writes an element that both load,
//! whatever aliases.

use gangplank_frontend::dialects::memref;
use gangplank_frontend::ir::Effects;
use gangplank_frontend::{Builder, Ir, Mapping, Op, Value, Values};
use indexmap::IndexMap;

use crate::analysis::dependents::pure_slice;
use crate::analysis::subscripts::{Address, Addresses};
use crate::schedule::promote::carry_more;

/// `march` is an `scf.for` inside `nest` that runs at least once, with a step of 1.
pub(in crate::schedule) fn hand_on_loads(ir: &mut Ir, nest: Op, march: Op) {
    let body = ir.body(march);
    let mut addresses = Addresses::inside(nest);
    let counter = ir.arguments(body)[0];
    let mut loads: IndexMap<Address, Vec<Op>> = IndexMap::new();
    for op in ir
        .ops(body)
        .take_while(|&op| !ir.effects(op).contains(Effects::WRITES))
    {
        let Some(address) = addresses.of(ir, op).filter(|_| ir.kind(op) == memref::LOAD) else {
            continue;
        };
        let moves_evenly =
            |symbol: Value| symbol == counter || !ir.is_defined_inside(symbol, march);
        let symbols = addresses
            .base(&address)
            .iter()
            .flat_map(|subscript| subscript.symbols());
        if symbols.chain([address.memref]).all(moves_evenly)
            && pure_slice(ir, march, &[op], &[counter]).is_some()
        {
            loads.entry(address).or_default().push(op);
        }
    }
    // Each element that the step before has loaded, and as which of its own.
    let source = |(at, address)| {
        Some((
            at,
            loads.get_index_of(&addresses.advance(address, counter)?)?,
        ))
    };
    let handed: Vec<(usize, usize)> = loads.keys().enumerate().filter_map(source).collect();

    let firsts: Vec<Op> = handed.iter().map(|&(at, _)| loads[at][0]).collect();
    let mut before = Mapping::default();
    before.insert(counter, ir.operand(march, 0));
    for op in pure_slice(ir, march, &firsts, &[counter]).expect("each load has a slice") {
        Builder::before(ir, march).copy(op, &mut before);
    }
    let mut current: Values = loads.values().map(|loads| ir.result(loads[0])).collect();
    let mut initial = Values::new();
    let mut sources = Vec::new();
    for (at, source) in handed {
        current[at] = before.get(current[at]);
        if source != at {
            initial.push(current[at]);
            sources.push(source);
            current[at] = ir.add_argument(body, ir.ty(current[at]));
        }
        loads[at]
            .iter()
            .for_each(|&load| ir.replace(load, &[current[at]]));
    }
    let next: Values = sources.into_iter().map(|source| current[source]).collect();
    carry_more(ir, march, &initial, &next);
}
