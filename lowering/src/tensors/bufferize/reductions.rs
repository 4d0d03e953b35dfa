//! Reductions to a single element.
//!
//! A reduction inside a loop over one element would be scheduled as one long row. As a loop of its
//! own it gets the whole device, and hands its result to the loop that stores it. Only a float can
//! be handed on without the host, so a reduction of integers stays where it is.

use gangplank_frontend::dialects::scf;
use gangplank_frontend::ir::Effects;
use gangplank_frontend::{Builder, Ir, Mapping, Op, Traits, Value, Values};
use rustc_hash::FxHashSet;

use crate::tensors::generate::{Generate, name_after};
use crate::transforms::combiner::Combiner;

/// Moves to `b` the reductions of a `generate` that has one element.
pub(super) fn lift_reductions(b: &mut Builder, generate: Generate) {
    for op in b.children(generate.0).collect::<Vec<_>>() {
        if b.has(op, Traits::CONSTANT) {
            b.move_here(op);
        } else if b.kind(op) == scf::PARALLEL {
            lift(b, generate, scf::Parallel(op));
        }
    }
}

fn lift(b: &mut Builder, generate: Generate, reduction: scf::Parallel) -> Option<()> {
    let op = reduction.0;
    let blocks = reduction.combiners(b).into_iter();
    let combiners: Vec<Combiner> = blocks
        .map(|it| Combiner::of_block(b, it))
        .collect::<Option<_>>()?;
    let is_inside = |&value: &Value| b.is_defined_inside(value, generate.0);
    if combiners.is_empty()
        || !b.results(op).all(|result| b.ty(result).is_float())
        || reduction.bounds(b).as_flattened().iter().any(is_inside)
    {
        return None;
    }
    // The host must not load anything, so the loop repeats the loads that it needs.
    let needed = needed_ops(b, generate, op)?;
    let start = b.start(b.body(op));
    let mut copies = Mapping::default();
    for earlier in needed {
        b.clone_op(earlier, &mut copies, start);
        for result in b.results(earlier) {
            b.replace_uses_inside(result, copies.get(result), op);
        }
    }

    // For the same reason it starts from the identity, and its first values join it afterwards.
    let old_place = b.after(op);
    let mut initial: Values = reduction.initial(b);
    for ((first, combiner), result) in initial.iter_mut().zip(combiners).zip(b.results(op)) {
        if b.is_defined_inside(*first, generate.0) {
            let whole = combiner.apply(&mut b.at(old_place), *first, result);
            b.replace_uses_if(result, whole, |ir, found| {
                ir.defining_op(whole) != Some(found.op)
            });
            let ty = b.ty(result);
            *first = combiner.identity(b, ty);
        }
    }
    b.set_operand_group(op, "initVals", &initial);
    b.move_here(op);
    name_after(b, reduction, generate.0);
    Some(())
}

/// The ops of `generate` that the body of `op` needs, in order, if they are plain ones.
fn needed_ops(ir: &Ir, generate: Generate, op: Op) -> Option<Vec<Op>> {
    let mut values: FxHashSet<Value> = ir.captures(op).into_iter().collect();
    let mut needed = Vec::new();
    for earlier in ir.ops_before(op) {
        let is_needed = ir.results(earlier).any(|result| values.contains(&result));
        if ir.effects(earlier).contains(Effects::WRITES)
            || is_needed && ir.regions(earlier).len() != 0
        {
            return None;
        }
        if is_needed {
            values.extend(ir.operands(earlier));
            needed.push(earlier);
        }
    }
    needed.reverse();
    let takes_position = generate
        .position(ir)
        .iter()
        .any(|index| values.contains(index));
    (!takes_position).then_some(needed)
}
