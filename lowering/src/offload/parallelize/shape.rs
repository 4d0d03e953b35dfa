//! Gives a parallelized nest the shape that suits a device: many threads, none of which runs long.
//!
//! Nested parallel loops become one. An inner loop whose bounds vary, as in a triangle, first gets
//! the most iterations that it can have, and skips those that it didn't.
//!
//! A long sequential loop is cut into *strips*, each with a launch of its own, which is *strip
//! mining*. The system kills kernels that run for seconds, and some drivers cap a thread's
//! iterations.
//!
//! ```text
//! parallel j:  for k in 0..n      for s in 0..n by m:  parallel j:  for k in s..min(s + m, n)
//! ```

use gangplank_frontend::dialects::{arith, memref, scf};
use gangplank_frontend::enums::IntPredicate;
use gangplank_frontend::{Attr, Builder, Ir, Op, Type, Value, Values};

use super::cost::{self, MAX_ROUNDS};
use super::regions::OVER_STRIPS;
use super::restructure::only_parallel_loop;
use super::trial::Trial;
use super::trips::most_trips;
use crate::analysis::variables::{base, is_pure, writes};
use crate::transforms::collapse::collapse_inside;
use crate::transforms::{licm, predicate};

pub(super) fn run(ir: &mut Ir, trial: Trial) {
    licm::run_on(ir, trial.body);
    // Inner loops go first, so that a loop's bounds are fixed before the next one out asks.
    for op in ir
        .collect(trial.body, |op| ir.kind(op) == scf::PARALLEL)
        .into_iter()
        .rev()
    {
        make_perfect(ir, trial, op);
    }
    collapse_inside(ir, trial.body);
    cut_into_strips(ir, trial, trial.body);
}

/// Leaves nothing in the parallel loop `outer` but the one inside it, if that can be done.
fn make_perfect(ir: &mut Ir, trial: Trial, outer: Op) {
    let Some(inner) = only_parallel_loop(ir, outer) else {
        return;
    };
    let others: Vec<Op> = ir.ops_before(inner.0).collect();
    let is_spoiled = |memref| writes(ir, inner.0, base(ir, trial.body, memref));
    let can_sink = |&op: &Op| match ir.kind(op) {
        memref::LOAD => !is_spoiled(memref::Access(op).memref(ir)),
        _ => ir.effects(op).is_pure(),
    };
    if !others.iter().all(can_sink) {
        return;
    }
    for (position, bounds) in inner.bounds(ir).into_iter().enumerate() {
        if bounds
            .iter()
            .any(|&bound| ir.is_defined_inside(bound, outer))
        {
            let Some(trips) = most_trips(ir, trial, bounds) else {
                return;
            };
            make_rectangular(ir, trial, inner, position, trips);
        }
    }
    for op in others {
        ir.place(op, ir.start(ir.body(inner.0)));
    }
}

/// Has one induction variable count from 0 to `trips`, and the body skip what is past its old end.
fn make_rectangular(ir: &mut Ir, trial: Trial, parallel: scf::Parallel, at: usize, trips: Value) {
    let [lower, upper, step] = parallel.bounds(ir)[at];
    let variable = parallel.induction_variables(ir)[at];
    let mut b = trial.host(ir);
    let bounds = [b.index(0), b.as_index(trips), b.index(1)];
    parallel.set_bounds(ir, at, bounds);

    let block = ir.body(parallel.0);
    let mut ops: Vec<Op> = ir.ops(block).collect();
    ops.pop();
    let uses: Vec<_> = ir.uses(variable).collect();
    let Some(&first) = ops.first() else {
        return;
    };
    let mut b = Builder::before(ir, first);
    let distance = b.mul(variable, step);
    let old = b.add(lower, distance);
    let is_inside = b.cmpi(IntPredicate::Slt, old, upper);
    for found in uses {
        ir.set_operand(found.op, found.index, old);
    }
    predicate::enclose(ir, &ops, is_inside, &[], |_| Values::new());
}

/// Goes through the ops that the host would launch.
fn cut_into_strips(ir: &mut Ir, trial: Trial, parent: Op) {
    for op in ir.children(parent).collect::<Vec<_>>() {
        if ir.kind(op) == scf::PARALLEL {
            if let Some(long) = only_sequential_loop(ir, op) {
                strip_mine(ir, trial, op, long);
            }
        } else if ir.any_inside(op, |inner| ir.kind(inner) == scf::PARALLEL) {
            cut_into_strips(ir, trial, op);
        } else if ir.kind(op) == scf::FOR {
            strip_mine(ir, trial, op, scf::For(op));
        }
    }
}

/// The loop that is all that each iteration of `parallel` does, if it is the same in all of them.
fn only_sequential_loop(ir: &Ir, parallel: Op) -> Option<scf::For> {
    let end = ir.terminator(ir.body(parallel));
    let inner = ir.previous_op(end).filter(|&op| ir.kind(op) == scf::FOR)?;
    let is_invariant = |&bound: &Value| !ir.is_defined_inside(bound, parallel);
    let is_all = ir.results(parallel).len() == 0
        && ir.results(inner).len() == 0
        && ir.operands(inner).iter().all(is_invariant)
        && ir.ops_before(inner).all(|op| is_pure(ir, op));
    is_all.then_some(scf::For(inner))
}

/// Puts a loop over the strips of `long` around `launch`, which is that loop or holds it.
fn strip_mine(ir: &mut Ir, trial: Trial, launch: Op, long: scf::For) {
    let bounds @ [lower, upper, step] = long.bounds(ir);
    let Some(trips) = most_trips(ir, trial, bounds) else {
        return;
    };
    if ir.ty(step) != Type::INDEX || ir.is_defined_inside(step, trial.body) {
        return;
    }
    let rounds = cost::rounds_inside(ir, trial, long.0);
    let mut b = trial.host(ir);
    // This solves `(length + 1) * (rounds + 1) <= MAX_ROUNDS`.
    let each = b.binary_int(arith::ADDI, rounds, 1);
    let limit = b.int(MAX_ROUNDS, Type::I64);
    let length = b.binary(arith::DIVSI, limit, each);
    let length = b.binary_int(arith::SUBI, length, 1);
    let length = b.binary_int(arith::MAXSI, length, 1);
    let is_short = b.cmpi(IntPredicate::Sle, trips, length);
    if b.constant_int(is_short) == Some(1) {
        return;
    }
    let length = b.as_index(length);
    let stride = b.mul(length, step);

    let initial = Values::from(long.initial(ir));
    let old_results: Values = ir.results(launch).collect();
    let uses: Vec<Vec<_>> = old_results
        .iter()
        .map(|&it| ir.uses(it).collect())
        .collect();
    let strips = [lower, upper, stride];
    let results = Builder::before(ir, launch).for_loop(strips, &initial, |b, start, carried| {
        let end = b.add(start, stride);
        let end = b.binary(arith::MINSI, end, upper);
        b.move_here(launch);
        b.set_operands(long.0, &[&[start, end, step], carried].concat());
        old_results
    });
    let over_strips = ir.parent_op(launch).expect("it was just moved");
    ir.set_attr(over_strips, OVER_STRIPS, Attr::Unit);
    for (uses, result) in uses.into_iter().zip(results) {
        for found in uses {
            ir.set_operand(found.op, found.index, result);
        }
    }
}
