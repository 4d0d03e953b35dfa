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
use gangplank_frontend::{Builder, Ir, Op, Value};

use super::atomics::{Element, single_operation};
use super::variables::{are_equal, update_from};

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
        let [loaded, stored] = [load, store].map(|op| memref::Access(op).indices(ir));
        let is_same_element = || {
            loaded
                .iter()
                .zip(stored)
                .all(|(&a, &b)| are_equal(ir, a, b))
        };
        (is_update && is_same_element()).then_some(Update { load, store })
    };
    accesses.chunks(2).map(update).collect()
}

pub(super) fn make_atomic(ir: &mut Ir, Update { load, store }: Update) {
    let access = memref::Access(store);
    let element = Element {
        memref: access.memref(ir),
        indices: access.indices(ir).into(),
    };
    // The ops between the two that are computed from the load move into the atomic.
    let mut steps = vec![load];
    for op in ir.ops_after(load).take_while(|&op| op != store) {
        let mut sources = ir.operands(op).iter().filter_map(|&it| ir.defining_op(it));
        if sources.any(|source| steps.contains(&source)) {
            steps.push(op);
        }
    }
    let b = &mut Builder::before(ir, store);
    let atomic = element.generic_rmw(b, |b, old| {
        for &step in &steps[1..] {
            b.move_here(step);
        }
        b.replace(load, &[old]);
        access.stored(b).expect("it is a store")
    });
    let mut atomic = b.defining_op(atomic).expect("it is the result of the op");
    let body = b.body(atomic);
    if let Some((kind, operand)) = single_operation(b, body) {
        let old = element.rmw(b, kind, operand);
        b.erase(atomic);
        atomic = b.defining_op(old).expect("it is the result of the op");
    }
    if let Some(name) = b.attr(store, gangplank::ARRAY).cloned() {
        b.set_attr(atomic, gangplank::ARRAY, name);
    }
    b.erase(store);
}
