//! Makes atomic the updates of an array at subscripts that several iterations may share.
//!
//! ```text
//! old = h[bin[i]]
//! h[bin[i]] = old + x      =>      atomic h[bin[i]] += x
//! ```
//!
//! The operations stay as they are, so a loop whose iterations never meet gives the same bits as
//! before.

use gangplank_frontend::dialects::{gangplank, memref};
use gangplank_frontend::ir::Effects;
use gangplank_frontend::{Builder, Ir, Op, Value, Values};

use super::atomics::{generic_rmw, rmw, single_operation};
use super::variables::update_from;

/// Of two subscripts that are compared.
const MAX_DEPTH: u32 = 12;

#[derive(Clone, Copy)]
pub(super) struct Update {
    load: Op,
    store: Op,
}

/// The updates, if `accesses` are nothing else. They are all that a loop has to `array`, in the
/// order of the text.
pub(super) fn find(ir: &Ir, array: Value, accesses: &[Op]) -> Option<Vec<Update>> {
    let element = ir.ty(array).element();
    if !element.is_float() && element.bits().is_none() {
        return None;
    }
    let update = |pair: &[Op]| {
        let &[load, store] = pair else { return None };
        let is_update = (ir.kind(load), ir.kind(store)) == (memref::LOAD, memref::STORE)
            && ir.parent_block(load) == ir.parent_block(store)
            && update_from(ir, load, array).is_some();
        let mut subscripts = ir
            .operand_group(load, "indices")
            .iter()
            .zip(ir.operand_group(store, "indices"));
        (is_update && subscripts.all(|(&a, &b)| are_equal(ir, a, b, MAX_DEPTH)))
            .then_some(Update { load, store })
    };
    accesses.chunks(2).map(update).collect()
}

/// Whether two values are one computation written twice, with nothing stored between its loads.
fn are_equal(ir: &Ir, a: Value, b: Value, depth: u32) -> bool {
    let Some((one, other)) = ir
        .defining_op(a)
        .zip(ir.defining_op(b))
        .filter(|_| a != b && depth > 0)
    else {
        return a == b;
    };
    let reaches = |from, to| {
        let mut later = std::iter::successors(Some(from), |&op| ir.next_op(op));
        later.find(|&op| op == to || ir.effects(op).contains(Effects::WRITES)) == Some(to)
    };
    let is_repeatable = match ir.kind(one) {
        memref::LOAD => reaches(one, other) || reaches(other, one),
        _ => {
            ir.regions(one).len() == 0
                && ir.results(one).len() == 1
                && Effects::UNSPECULATABLE.contains(ir.effects(one))
        }
    };
    is_repeatable
        && (ir.kind(one), ir.attrs(one), ir.ty(a)) == (ir.kind(other), ir.attrs(other), ir.ty(b))
        && ir.operands(one).len() == ir.operands(other).len()
        && ir
            .operands(one)
            .iter()
            .zip(ir.operands(other))
            .all(|(&a, &b)| are_equal(ir, a, b, depth - 1))
}

pub(super) fn make_atomic(ir: &mut Ir, Update { load, store }: Update) {
    let place = Values::from(&ir.operands(store)[1..]);
    let mut steps = vec![load];
    for op in
        std::iter::successors(ir.next_op(load), |&op| ir.next_op(op)).take_while(|&op| op != store)
    {
        if ir.operands(op).iter().any(|&operand| {
            ir.defining_op(operand)
                .is_some_and(|it| steps.contains(&it))
        }) {
            steps.push(op);
        }
    }
    let b = &mut Builder::before(ir, store);
    let atomic = generic_rmw(b, &place, |b, old| {
        let position = b.position;
        steps[1..].iter().for_each(|&step| b.place(step, position));
        b.replace(load, &[old]);
        b.operand(store, 0)
    });
    let mut atomic = b.defining_op(atomic).expect("it is the result of the op");
    let body = b.body(atomic);
    if let Some((kind, operand)) = single_operation(b, body) {
        let old = rmw(b, kind, operand, &place);
        b.erase(atomic);
        atomic = b.defining_op(old).expect("it is the result of the op");
    }
    if let Some(name) = b.attr(store, gangplank::ARRAY).cloned() {
        b.set_attr(atomic, gangplank::ARRAY, name);
    }
    b.erase(store);
}
