//! Scalars that one kernel makes and others use, such as the scale of a quantization. Importers
//! take them out of their tensors with `tensor.extract`, for which the host would have to wait. So
//! where only generated tensors need the value, each reads it for itself.

use gangplank_frontend::diagnostic::Remark;
use gangplank_frontend::dialects::tensor;
use gangplank_frontend::{Ir, Mapping, Op, Traits, Value};
use rustc_hash::FxHashSet;

use crate::tensors::generate::{Generate, root};
use crate::tensors::{is_on_device, remarks};

/// The ops that every thread may have to repeat, from the read to the values that it uses.
const MOST_OPS: usize = 16;

pub(super) fn sink_reads(ir: &mut Ir, function: Op, remarks: &mut Vec<Remark>) {
    let launched = launched_tensors(ir, function);
    let reads_scalar = |op| {
        let tensor = root(ir, ir.operand(op, 0));
        launched.contains(&tensor) && ir.ty(tensor).static_len() == Some(1)
    };
    for extract in ir.collect(function, |op| is_read_by_host(ir, op) && reads_scalar(op)) {
        let Some((chain, consumers)) = dependents(ir, extract) else {
            continue;
        };
        let fact = "runs on the device, in the ops that use its element";
        remarks.push(remarks::about(ir, extract, fact));
        for consumer in consumers {
            sink(ir, &chain, consumer);
        }
        for &op in chain.iter().rev() {
            ir.erase(op);
        }
    }
}

/// The generated tensors that a kernel will make.
fn launched_tensors(ir: &Ir, function: Op) -> FxHashSet<Value> {
    let mut launched = FxHashSet::default();
    for generate in Generate::all_inside(ir, function) {
        let mut sources = generate.sources(ir).into_iter();
        if !generate.is_bookkeeping(ir) || sources.any(|source| launched.contains(&source)) {
            launched.extend(ir.results(generate.0));
        }
    }
    launched
}

fn is_read_by_host(ir: &Ir, op: Op) -> bool {
    ir.kind(op) == tensor::EXTRACT && !is_on_device(ir, op) && consumer_of(ir, op).is_none()
}

fn consumer_of(ir: &Ir, op: Op) -> Option<Generate> {
    ir.ancestors(op).find_map(|outer| Generate::of(ir, outer))
}

/// `extract` and the arithmetic that follows from it, in order, and the generated tensors that use
/// any of that. `None` if the host needs some of it too.
fn dependents(ir: &Ir, extract: Op) -> Option<(Vec<Op>, Vec<Generate>)> {
    let mut found = vec![extract];
    let mut consumers = Vec::new();
    let mut next = 0;
    while let Some(&op) = found.get(next) {
        next += 1;
        for user in ir.results(op).flat_map(|result| ir.users(result)) {
            if let Some(consumer) = consumer_of(ir, user) {
                if !consumers.contains(&consumer) {
                    consumers.push(consumer);
                }
            } else if !is_arithmetic(ir, user)
                || ir.parent_block(user) != ir.parent_block(extract)
                || found.len() > MOST_OPS
            {
                return None;
            } else if !found.contains(&user) {
                found.push(user);
            }
        }
    }
    let in_order = std::iter::once(extract).chain(ir.ops_after(extract));
    let chain = in_order.filter(|op| found.contains(op)).take(found.len());
    Some((chain.collect(), consumers))
}

fn is_arithmetic(ir: &Ir, op: Op) -> bool {
    ir.has(op, Traits::ELEMENTWISE) && ir.effects(op).is_pure()
}

/// Gives `consumer` a copy of the ops of `chain` that it needs.
fn sink(ir: &mut Ir, chain: &[Op], consumer: Generate) {
    for &op in chain.iter().rev() {
        let is_needed = |result| ir.users(result).any(|user| ir.is_inside(user, consumer.0));
        if ir.results(op).any(is_needed) {
            let start = ir.start(ir.body(consumer.0));
            let copy = ir.clone_op(op, &mut Mapping::default(), start);
            for (old, new) in ir.results(op).zip(ir.results(copy)) {
                ir.replace_uses_inside(old, new, consumer.0);
            }
        }
    }
}
