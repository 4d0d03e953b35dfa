//! Turns the single elements that a nest keeps in memory into values.
//!
//! A temporary that every iteration writes is a dependence only as long as it is one place in
//! memory. As a value, it is private to each iteration, which is *scalar privatization*. An
//! accumulator becomes a value that the loops carry, where it can be seen to be a reduction.
//!
//! ```text
//! for i:  t[] = x[i];  y[i] = t[] * t[]      for i:  y[i] = x[i] * x[i]
//! for i:  s[] = s[] + x[i]                   v = s[];  for i:  v = v + x[i];  s[] = v
//! ```

use gangplank_frontend::dialects::{affine, memref};
use gangplank_frontend::enums::IntPredicate;
use gangplank_frontend::{Builder, Ir, Op, Traits, Type, Value, Values};

use super::trial::Trial;
use crate::analysis::variables::{is_plain, writes};

pub(super) struct Promoted {
    /// The condition that the elements exist. They are now touched even if no iteration runs.
    pub(super) fit: Value,
    /// Whether one of them is part of the program's data, and not a variable of its function.
    pub(super) has_accumulator: bool,
}

pub(super) fn promote(ir: &mut Ir, trial: Trial) -> Promoted {
    let mut conditions = Values::new();
    let mut has_accumulator = false;
    for variable in ir.captures(trial.body) {
        let Some((accesses, indices)) = single_element(ir, trial.body, variable) else {
            continue;
        };
        let is_written = writes(ir, trial.body, variable);
        let is_private = is_local_scalar(ir, variable);
        if !is_written && !is_private {
            continue;
        }
        let is_output = is_written && (!is_private || is_live_after(ir, variable, trial));
        has_accumulator |= !is_private;
        let mut b = trial.host(ir);
        for (&index, size) in indices.iter().zip(b.sizes(variable)) {
            conditions.push(b.cmpi(IntPredicate::Ult, index, size));
        }
        // What the device gives no new value, it takes as an argument.
        let argument = (!is_output).then(|| {
            let first = vec![b.index(0); indices.len()];
            b.load(variable, &first)
        });
        let block = b.body(trial.body);
        b.position = b.start(block);
        let initial = argument.unwrap_or_else(|| b.load(variable, &indices));
        let ty = Type::memref(&[], b.ty(initial), None);
        let slot = b.alloca(ty);
        b.store(initial, slot, &[]);
        for access in accesses {
            memref::Access(access).set_place(ir, slot, &[]);
        }
        if is_output {
            let end = ir.terminator(block);
            let mut b = Builder::before(ir, end);
            let last = b.load(slot, &[]);
            b.store(last, variable, &indices);
        }
    }
    trial.simplify(ir);
    Promoted {
        fit: trial.host(ir).all(conditions),
        has_accumulator,
    }
}

/// The accesses of `body` to `variable`, and their subscripts, if they are all to one element.
fn single_element(ir: &Ir, body: Op, variable: Value) -> Option<(Vec<Op>, Values)> {
    ir.ty(variable).as_memref()?;
    let users: Vec<Op> = ir
        .uses_inside(variable, body)
        .iter()
        .map(|it| it.op)
        .collect();
    if !users.iter().all(|&op| is_plain(ir, op)) {
        return None;
    }
    let indices = memref::Access(*users.first()?).indices(ir);
    let is_same = |&op: &Op| memref::Access(op).indices(ir) == indices;
    let is_fixed = |&index: &Value| !ir.is_defined_inside(index, body);
    (users.iter().all(is_same) && indices.iter().all(is_fixed)).then(|| (users, indices.into()))
}

fn is_load(ir: &Ir, op: Op) -> bool {
    matches!(ir.kind(op), memref::LOAD | affine::LOAD)
}

fn is_store_to(ir: &Ir, op: Op, variable: Value) -> bool {
    matches!(ir.kind(op), memref::STORE | affine::STORE)
        && ir.named_operand(op, "memref") == variable
}

/// Whether `variable` is one element on the stack, which has no other name.
fn is_local_scalar(ir: &Ir, variable: Value) -> bool {
    ir.defined_by(variable, memref::ALLOCA).is_some()
        && ir.ty(variable).as_memref().and_then(|ty| ty.static_len()) == Some(1)
        && ir
            .users(variable)
            .all(|op| is_load(ir, op) || is_store_to(ir, op, variable))
}

/// Whether a load may see what the nest leaves in a local scalar.
fn is_live_after(ir: &Ir, variable: Value, trial: Trial) -> bool {
    let mut loads = ir.users(variable).filter(|&op| is_load(ir, op));
    loads.any(|load| {
        !ir.is_inside(load, trial.body) && may_follow(ir, load, variable, trial.original)
    })
}

/// Goes back from `load`, and says whether it may come to the end of `nest` before a store.
fn may_follow(ir: &Ir, load: Op, variable: Value, nest: Op) -> bool {
    let around: Vec<Op> = ir.self_and_ancestors(nest).collect();
    for op in ir.self_and_ancestors(load) {
        for earlier in ir.ops_before(op) {
            if is_store_to(ir, earlier, variable) || Some(earlier) == ir.defining_op(variable) {
                return false;
            }
            if around.contains(&earlier) {
                return true;
            }
        }
        let parent = ir
            .parent_op(op)
            .expect("the variable is defined further out");
        let branches = ir.regions(parent).any(|region| ir.blocks(region).len() > 1);
        if around[1..].contains(&parent) && (ir.has(parent, Traits::LOOP) || branches) {
            return true;
        }
    }
    true
}
