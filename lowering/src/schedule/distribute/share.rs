//! Work-sharing: which iterations of a loop each thread runs.
//!
//! The distribution is *block-cyclic*. A block takes one contiguous share of the iterations, and
//! its `n` threads take them in turn: thread `t` runs numbers `t`, `t + n`, `t + 2n` and so on.
//! Neighbouring threads then touch neighbouring addresses, which the hardware *coalesces* into one
//! transaction.

use gangplank_frontend::dialects::scf::Bounds;
use gangplank_frontend::dialects::{arith, gangplank, gpu, scf};
use gangplank_frontend::enums::IntPredicate;
use gangplank_frontend::ir::Effects;
use gangplank_frontend::{Attr, Builder, NewOp, Op, Type, Value, Values};

use super::confine::replicated_around;
use super::emit::{Emitter, Level, branch_on, has_cooperative_body};
use super::geometry::Group;
use super::sides::Side;
use crate::analysis::dims::{Dims, axis_of};
use crate::schedule::loops::FEW_ROUNDS;
use crate::schedule::reducer::Reducer;
use crate::transforms::predicate;

/// A parallel loop that is being emitted.
struct SharedLoop<'a> {
    op: Op,
    bounds: Vec<Bounds>,
    trips: Values,
    /// The induction variables of the iteration that is being emitted.
    variables: Values,
    reducer: &'a Reducer,
    /// Whether all threads of the block must go through the body together.
    cooperative: bool,
    /// Whether they all have the same trip counts.
    uniform: bool,
    /// The side that is being emitted, if the loop is [split](super::sides).
    side: Option<Side>,
}

impl SharedLoop<'_> {
    /// Sets the induction variables of `group` to those of its iteration with this `number`.
    fn delinearize(&mut self, b: &mut Builder, group: &Group, mut number: Value) {
        for (rank, &at) in group.positions.iter().enumerate() {
            let mut own = number;
            if rank + 1 < group.positions.len() {
                // A thread that is off may have no iterations to divide by.
                let trips = b.binary_int(arith::MAXSI, self.trips[at], 1);
                own = b.binary(arith::REMUI, number, trips);
                number = b.binary(arith::DIVUI, number, trips);
            }
            let [lower, _, step] = self.bounds[at];
            let distance = b.mul(own, step);
            self.variables[at] = b.add(lower, distance);
        }
    }
}

impl Emitter<'_> {
    pub(super) fn shared_loop(&mut self, b: &mut Builder, parallel: scf::Parallel, level: Level) {
        let op = parallel.0;
        let reducer = Reducer::of(b, parallel);
        let tuple = self.reduce_in_block(b, parallel, &reducer, level);
        let initial = self.mapping.get_all(&parallel.initial(b));
        let results = reducer.finish(b, &initial, &tuple, &mut self.mapping);
        self.mapping.extend(b.results(op), results);
        // The units of a replicated region wait for each other here, just as idle threads do for
        // their leader.
        let among_units = replicated_around(b, op).intersects(Dims::of(b, op).threads());
        if among_units && b.attr(op, gangplank::NOWAIT).is_none() {
            b.statement(gpu::BARRIER, &[]);
        }
    }

    /// Runs a block's share of the loop, and gives each thread the reductions' tuple for all of
    /// that share.
    pub(super) fn reduce_in_block(
        &mut self,
        b: &mut Builder,
        parallel: scf::Parallel,
        reducer: &Reducer,
        level: Level,
    ) -> Values {
        let op = parallel.0;
        let plan = &self.geometry.loops[&op];
        let originals = parallel.bounds(b);
        let mapped = |bounds: &Bounds| bounds.map(|bound| self.mapping.get(bound));
        let bounds: Vec<Bounds> = originals.iter().map(mapped).collect();
        let trips = plan.trips.clone().unwrap_or_else(|| {
            let count = |&bounds| trip_count(b, bounds, level);
            bounds.iter().map(count).collect()
        });
        let is_uniform = |&bound: &Value| self.uniformity.is_uniform(bound);
        let shared = &mut SharedLoop {
            op,
            variables: bounds.iter().map(|&[lower, ..]| lower).collect(),
            bounds,
            trips,
            reducer,
            cooperative: has_cooperative_body(b, op),
            uniform: originals.as_flattened().iter().all(is_uniform)
                && (plan.trips.is_some() || level.predicate.is_none()),
            side: None,
        };

        let mut sharing = Dims::of(b, op).threads();
        let inner = level.inside(Dims::of(b, op));
        let neutral = reducer.neutral(b);
        let tuple = if shared.cooperative {
            self.groups(b, shared, &plan.groups, &neutral, inner)
        } else {
            // Leaders do all the work, and the threads that stay idle have nothing to add.
            sharing |= self.idle_threads(inner);
            let leads = self.leads(b, inner);
            let inner = inner.with_predicate(None);
            branch_on(b, leads, &neutral, |b| {
                let Some(sides) = plan.sides else {
                    return self.groups(b, shared, &plan.groups, &neutral, inner);
                };
                let mut tuple = neutral.clone();
                for side in sides {
                    shared.bounds[side.position][0] = side.lower;
                    shared.trips[side.position] = side.trips;
                    shared.side = Some(side);
                    tuple = self.groups(b, shared, &plan.groups, &tuple, inner);
                }
                tuple
            })
        };
        b.loc = b.loc(op);
        reducer.across(b, sharing, &tuple, &mut self.mapping)
    }

    /// Emits a loop for each of `groups`, the last outermost, around the body. Each runs through
    /// the iterations that fall to this thread, and folds their contributions into `tuple`.
    fn groups(
        &mut self,
        b: &mut Builder,
        shared: &mut SharedLoop,
        groups: &[Group],
        tuple: &[Value],
        level: Level,
    ) -> Values {
        let Some((group, inner)) = groups.split_last() else {
            return self.iteration(b, shared, tuple, level);
        };
        let SharedLoop {
            cooperative,
            uniform,
            side,
            ..
        } = *shared;
        let count = b.product(group.positions.iter().map(|&at| shared.trips[at]));
        let threads = match level.sharers {
            Some(sharers) if group.dims == Dims::THREAD_X => sharers,
            _ => self.units(b, group.dims.threads()),
        };
        // Runs iteration `number`. A thread for which that is not below `end` branches around it
        // if it may, and is otherwise turned off.
        let mut step = |this: &mut Self,
                        b: &mut Builder,
                        mut level: Level,
                        number,
                        end: Option<Value>,
                        tuple: &[Value]| {
            let mut in_range = end.map(|end| b.cmpi(IntPredicate::Slt, number, end));
            if cooperative && let Some(in_range) = in_range.take() {
                level = level.restrict(b, in_range);
            }
            branch_on(b, in_range, tuple, |b| {
                shared.delinearize(b, group, number);
                this.groups(b, shared, inner, tuple, level)
            })
        };

        if self.takes_one_step(b, group, count, threads) {
            let number = self.global_number(b, group.dims);
            let end = self.may_overshoot(b, group, count).then_some(count);
            return step(self, b, level, number, end, tuple);
        }
        if side.is_some_and(|side| side.is_tail) {
            // All the threads of the grid take its few iterations in turn.
            let first = self.global_number(b, group.dims);
            let all = self.units(b, group.dims);
            let tuple = b.for_loop([first, count, all], tuple, |b, number, tuple| {
                step(self, b, level, number, None, tuple)
            });
            let for_op = b.defining_op(tuple[0]).expect("the loop reduces");
            b.set_attr(for_op, FEW_ROUNDS, Attr::Unit);
            return tuple;
        }
        let thread = self.linear_id(b, group.dims.threads());
        let [start, end] = self.block_share(b, group, count, threads);
        if !cooperative {
            let first = b.add(start, thread);
            return b.for_loop([first, end, threads], tuple, |b, number, tuple| {
                step(self, b, level, number, None, tuple)
            });
        }
        // The threads count rounds, not their own iterations, so that all reach each barrier.
        let rounds = [start, end, threads];
        let mut round = |b: &mut Builder, level, base, tuple: &[Value]| {
            let number = b.add(base, thread);
            let end = group.dims.intersects(Dims::THREADS).then_some(end);
            step(self, b, level, number, end, tuple)
        };
        if uniform {
            return b.for_loop(rounds, tuple, |b, base, tuple| round(b, level, base, tuple));
        }
        let on = level.is_on(b);
        predicate::counted_loop(b, rounds, IntPredicate::Slt, tuple, on, |b, state, on| {
            round(b, level.with_predicate(Some(on)), state[0], &state[1..])
        })
    }

    fn iteration(
        &mut self,
        b: &mut Builder,
        shared: &SharedLoop,
        tuple: &[Value],
        level: Level,
    ) -> Values {
        let body = b.body(shared.op);
        let contributions = if shared.cooperative {
            let (contributions, hazards) = self.block(b, body, &shared.variables, level);
            // Iterations are independent, but for the memory that they allocate: the next one gets
            // the same.
            if hazards.any()
                && b.effects(shared.op).contains(Effects::ALLOCATES)
                && !self.idle_threads(level).is_empty()
            {
                b.statement(gpu::BARRIER, &[]);
            }
            contributions
        } else if let Some(side) = shared.side {
            let originals = Values::from(b.arguments(body));
            self.mapping.extend(originals, shared.variables.clone());
            b.copy_block(side.block, &[], &mut self.mapping)
        } else {
            b.copy_block(body, &shared.variables, &mut self.mapping)
        };
        if tuple.is_empty() {
            return Values::new();
        }
        let reducer = shared.reducer;
        if level.predicate.is_none() {
            return reducer.accumulate(b, tuple, &contributions, &mut self.mapping);
        }
        let contributions = reducer.lift(b, &contributions);
        branch_on(b, level.predicate, tuple, |b| {
            reducer.combine(b, tuple, &contributions, &mut self.mapping)
        })
    }

    /// Whether no thread has more than one iteration of `group`, so that it needs no loop.
    fn takes_one_step(&self, b: &Builder, group: &Group, count: Value, threads: Value) -> bool {
        match group.per_thread {
            Some(per_thread) => b.constant_int(per_thread) == Some(1),
            None => b
                .constant_int(count)
                .zip(b.constant_int(threads))
                .is_some_and(|(count, threads)| count <= threads),
        }
    }

    /// Whether there can be more units than iterations.
    fn may_overshoot(&self, b: &mut Builder, group: &Group, count: Value) -> bool {
        let mut widths = group.dims.members().map(|dim| self.geometry.width(dim));
        let units = widths.clone().try_fold(1i64, |units, width| {
            units.checked_mul(b.constant_int(width)?)
        });
        let is_count = widths.next() == Some(count) && widths.next().is_none();
        !is_count && (units.is_none() || units != b.constant_int(count))
    }

    /// A thread's number among all along `dims`, which the hardware has ready when they lie on one
    /// axis.
    fn global_number(&self, b: &mut Builder, dims: Dims) -> Value {
        match dims.members().next().map(axis_of) {
            Some(axis) if dims == Dims::along(axis) => {
                let id = NewOp::new(gpu::GLOBAL_ID).attr("dimension", axis);
                b.value(id.result(Type::INDEX))
            }
            _ => self.linear_id(b, dims),
        }
    }

    /// Where the iterations of this thread's block start and end.
    fn block_share(
        &self,
        b: &mut Builder,
        group: &Group,
        count: Value,
        threads: Value,
    ) -> [Value; 2] {
        if group.dims.blocks().is_empty() {
            return [b.index(0), count];
        }
        let per_thread = group.per_thread.unwrap_or_else(|| {
            let all = self.units(b, group.dims);
            b.ceil_div(count, all)
        });
        let size = b.mul(per_thread, threads);
        let block = self.linear_id(b, group.dims.blocks());
        let start = b.mul(block, size);
        let end = b.add(start, size);
        [start, b.binary(arith::MINSI, end, count)]
    }
}

/// A thread that is off has placeholders for bounds, and must not divide by such a step.
fn trip_count(b: &mut Builder, [lower, upper, mut step]: Bounds, level: Level) -> Value {
    if level.predicate.is_some() {
        step = b.binary_int(arith::MAXSI, step, 1);
    }
    b.trip_count([lower, upper, step])
}
