//! Predication, also called if-conversion: trading divergent control flow for a flag.
//!
//! All threads of a block must reach a barrier together, so none may branch around one. Where a
//! condition is [divergent](crate::analysis::uniformity), every thread therefore takes every way
//! that any thread takes. A boolean, the *predicate*, says whether the thread would have come this
//! way. A thread whose predicate is false is *off*: it passes the barriers, but has no effects.
//!
//! ```text
//! if c { a(); barrier; b() }   =>   if c { a() }; barrier; if c { b() }
//! while c() { body }           =>   do { on = on && c(); body if on } while any thread is on
//! ```
//!
//! This module builds the control flow and the predicates. Its callers fill in the blocks, since
//! one of them copies ops and the other moves them.

use gangplank_frontend::dialects::scf::Bounds;
use gangplank_frontend::dialects::{gpu, scf, ub};
use gangplank_frontend::enums::{AllReduceOperation, IntPredicate};
use gangplank_frontend::{Attr, Block, Builder, Ir, NewOp, Op, Type, Value, Values};

/// Builds the predicated form of an `scf.if`, `scf.for` or `scf.while` with these `operands`, and
/// gives its results. `emit` builds one of the op's blocks, from its arguments and its predicate,
/// and gives what the block yields.
pub(crate) fn linearize(
    b: &mut Builder,
    op: Op,
    operands: &[Value],
    predicate: Value,
    mut emit: impl FnMut(&mut Builder, Block, &[Value], Value) -> Values,
) -> Values {
    match (b.kind(op), operands) {
        (scf::IF, &[condition]) => {
            let then = scf::If(op).then_block(b);
            let takes_then = restrict(b, predicate, condition);
            let then_results = emit(b, then, &[], takes_then);
            let Some(otherwise) = scf::If(op).else_block(b) else {
                return then_results;
            };
            let takes_else = b.xor(predicate, takes_then);
            let else_results = emit(b, otherwise, &[], takes_else);
            select_each(b, takes_then, &then_results, &else_results)
        }
        (scf::FOR, &[lower, upper, step, ref initial @ ..]) => {
            let body = b.body(op);
            let below = scf::For(op).comparison(b);
            let bounds = [lower, upper, step];
            let iteration = |b: &mut Builder, arguments: &[Value], on| emit(b, body, arguments, on);
            counted_loop(b, bounds, below, initial, predicate, iteration)
        }
        _ => while_loop(b, scf::While(op), operands, predicate, emit),
    }
}

/// A predicated `scf.for`. `iteration` gets the induction variable with the loop-carried values,
/// and a predicate. A thread that has finished keeps its values while the others go on.
pub(crate) fn counted_loop(
    b: &mut Builder,
    [lower, upper, step]: Bounds,
    below: IntPredicate,
    initial: &[Value],
    predicate: Value,
    iteration: impl FnOnce(&mut Builder, &[Value], Value) -> Values,
) -> Values {
    let runs = |b: &mut Builder, on, variable| {
        let in_range = b.cmpi(below, variable, upper);
        restrict(b, on, in_range)
    };
    let enters = runs(b, predicate, lower);
    let last = while_any(b, enters, &[&[lower], initial].concat(), |b, on, state| {
        let mut next = iteration(b, state, on);
        let variable = b.add(state[0], step);
        next.insert(0, variable);
        let next = select_each(b, on, &next, state);
        (runs(b, on, variable), next)
    });
    last[1..].into()
}

/// The new loop carries the old one's arguments, and after them the results of a thread that has
/// left.
fn while_loop(
    b: &mut Builder,
    old: scf::While,
    initial: &[Value],
    predicate: Value,
    mut emit: impl FnMut(&mut Builder, Block, &[Value], Value) -> Values,
) -> Values {
    let [before, after] = [old.before(b), old.after(b)];
    let state = [initial, &placeholders(b, old.0)].concat();
    let last = while_any(b, predicate, &state, |b, on, state| {
        let (arguments, results) = state.split_at(initial.len());
        let tested = emit(b, before, arguments, on);
        let (&condition, forwarded) = tested.split_first().expect("it ends in `scf.condition`");
        let goes_on = restrict(b, on, condition);
        let mut next = emit(b, after, forwarded, goes_on);
        next.extend(select_each(b, on, forwarded, results));
        (goes_on, next)
    });
    last[initial.len()..].into()
}

/// A loop that all threads leave together, once they have voted that none is on. `body` gets the
/// predicate and the loop-carried values, and gives the next of both.
fn while_any(
    b: &mut Builder,
    predicate: Value,
    initial: &[Value],
    body: impl FnOnce(&mut Builder, Value, &[Value]) -> (Value, Values),
) -> Values {
    let last = b.do_while(&[&[predicate], initial].concat(), |b, state| {
        let (on, mut next) = body(b, state[0], &state[1..]);
        next.insert(0, on);
        let vote = NewOp::new(gpu::ALL_REDUCE)
            .operands(&[on])
            .attr("op", AllReduceOperation::Or)
            .attr("uniform", Attr::Unit);
        (b.value(vote.result(Type::I1).regions(1)), next)
    });
    last[1..].into()
}

/// Both conditions. This is a select, since `condition` may be poison in a thread that is off.
fn restrict(b: &mut Builder, predicate: Value, condition: Value) -> Value {
    b.select(predicate, condition, predicate)
}

/// Selects between two tuples, value by value.
pub(crate) fn select_each(b: &mut Builder, condition: Value, x: &[Value], y: &[Value]) -> Values {
    let pairs = x.iter().zip(y);
    pairs.map(|(&x, &y)| b.select(condition, x, y)).collect()
}

/// A value for a thread that has none. It is zero where it can be, as poison would spread to
/// conditions.
pub(crate) fn placeholder(b: &mut Builder, ty: Type) -> Value {
    let (scalar, parts) = ty.parts();
    if !scalar.is_int_or_index() && !scalar.is_float() {
        return b.op(ub::POISON, &[], ty);
    }
    let zero = b.bits(0, scalar);
    b.put_together(&vec![zero; parts], ty)
}

/// A [`placeholder`] for each result of `op`.
pub(crate) fn placeholders(b: &mut Builder, op: Op) -> Values {
    let types = b.result_types(op);
    types.into_iter().map(|ty| placeholder(b, ty)).collect()
}

/// Moves a run of `ops` into an `scf.if`. `outputs` are those of their results that later ops use,
/// and `otherwise` builds what these are when `condition` is false.
pub(crate) fn enclose(
    ir: &mut Ir,
    ops: &[Op],
    condition: Value,
    outputs: &[Value],
    otherwise: impl FnOnce(&mut Builder) -> Values,
) {
    let mut b = Builder::before(ir, ops[0]);
    let then = |b: &mut Builder| {
        let position = b.position;
        for &op in ops {
            b.place(op, position);
        }
        outputs.into()
    };
    if outputs.is_empty() {
        return b.when(condition, |b| _ = then(b));
    }
    let types = b.types(outputs);
    let results = b.if_else(condition, &types, then, otherwise);
    let conditional = ir.parent_op(ops[0]).expect("the op was just moved");
    for (&output, result) in outputs.iter().zip(results) {
        ir.replace_uses_if(output, result, |ir, it| !ir.is_inside(it.op, conditional));
    }
}
