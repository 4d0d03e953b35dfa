//! Work-sharing: which iterations of a loop each thread runs.
//!
//! A block takes one contiguous chunk of the iterations, and its threads step through the chunk
//! side by side, so that neighbouring threads touch neighbouring addresses.

use gangplank_frontend::dialects::scf::Bounds;
use gangplank_frontend::dialects::{arith, gangplank, gpu, scf};
use gangplank_frontend::enums::IntPredicate;
use gangplank_frontend::ir::Effects;
use gangplank_frontend::{Builder, NewOp, Op, Result, Type, Value, Values};

use super::confine::replicated_around;
use super::control::{Iteration, attempt};
use super::emit::{Emitter, Level, guarded_or, has_cooperative_body};
use super::geometry::Group;
use super::reducer::Reducer;
use crate::analysis::dims::{Dims, axis_of};

/// A loop that is being emitted.
struct Nest<'a> {
    op: Op,
    groups: &'a [Group],
    bounds: Vec<Bounds>,
    trips: Values,
    reducer: &'a Reducer,
    /// Whether all threads of the block must go through the body together.
    cooperative: bool,
    /// Whether they all have the same trip counts.
    uniform: bool,
}

impl<'a> Emitter<'a> {
    pub(super) fn shared_loop(&mut self, b: &mut Builder, op: Op, level: Level) -> Result<()> {
        let reducer = Reducer::of(b, scf::Parallel(op));
        let tuple = self.fold_in_block(b, op, &reducer, level)?;
        let initial = self.mapping.get_all(&scf::Parallel(op).initial(b));
        let results = reducer.finish(b, &initial, &tuple, &mut self.mapping);
        self.mapping.extend(b.results(op), results);
        // The units of a replicated region wait for each other here, just as idle threads do for
        // their leader.
        let among_units = Dims::of(b, op)
            .threads()
            .intersects(replicated_around(b, op));
        if among_units && b.attr(op, gangplank::NOWAIT).is_none() {
            b.statement(gpu::BARRIER, &[]);
        }
        Ok(())
    }

    /// Runs a block's part of the loop, and gives each thread the reductions' tuple for all of that
    /// part.
    pub(super) fn fold_in_block(
        &mut self,
        b: &mut Builder,
        op: Op,
        reducer: &Reducer,
        level: Level,
    ) -> Result<Values> {
        let plan = &self.geometry.loops[&op];
        let bounds: Vec<Bounds> = scf::Parallel(op)
            .bounds(b)
            .iter()
            .map(|bounds| bounds.map(|bound| self.mapping.get(bound)))
            .collect();
        let trips = plan.trips.clone().unwrap_or_else(|| {
            bounds
                .iter()
                .map(|&bounds| masked_trip_count(b, bounds, level))
                .collect()
        });
        let uniform = level.is_uniform(b, scf::Parallel(op).bounds(b).as_flattened())
            && (plan.trips.is_some() || level.mask.is_none());
        let nest = Nest {
            op,
            groups: &plan.groups,
            bounds,
            trips,
            reducer,
            cooperative: has_cooperative_body(b, op),
            uniform,
        };

        let dims = Dims::of(b, op);
        let inner = level.inside(op, dims);
        let neutral = reducer.neutral(b);
        let mut counters: Values = nest.bounds.iter().map(|bounds| bounds[0]).collect();
        let (tuple, sharing) = if nest.cooperative {
            (
                self.groups(b, &nest, nest.groups, &mut counters, &neutral, inner)?,
                dims.threads(),
            )
        } else {
            // Leaders do all the work, and the threads that stay idle have nothing to add.
            let leads = self.leads(b, inner);
            let mut failure = Ok(());
            let tuple = guarded_or(b, leads, &neutral, |b| {
                let outcome = self.groups(
                    b,
                    &nest,
                    nest.groups,
                    &mut counters,
                    &neutral,
                    Level {
                        mask: None,
                        ..inner
                    },
                );
                attempt(&mut failure, &neutral, outcome)
            });
            failure?;
            (tuple, dims.threads() | self.idle_threads(inner))
        };
        b.loc = b.loc(op);
        Ok(reducer.across(b, sharing, &tuple, &mut self.mapping))
    }

    /// Emits a loop for each of `groups`, the last outermost, around the body.
    fn groups(
        &mut self,
        b: &mut Builder,
        nest: &Nest,
        groups: &[Group],
        counters: &mut Values,
        tuple: &[Value],
        level: Level,
    ) -> Result<Values> {
        let Some((group, inner)) = groups.split_last() else {
            return self.iteration(b, nest, counters, tuple, level);
        };
        let count = b.product(group.counters.iter().map(|&at| nest.trips[at]));
        self.share(
            b,
            nest,
            group,
            count,
            tuple,
            level,
            &mut |this, b, level, mut number, tuple| {
                for (position, &at) in group.counters.iter().enumerate() {
                    let mut own = number;
                    if position + 1 < group.counters.len() {
                        // A thread that only goes along may have no iterations to divide by.
                        let trips = b.binary_int(arith::MAXSI, nest.trips[at], 1);
                        (own, number) = (
                            b.binary(arith::REMUI, number, trips),
                            b.binary(arith::DIVUI, number, trips),
                        );
                    }
                    let [lower, _, step] = nest.bounds[at];
                    let distance = b.mul(own, step);
                    counters[at] = b.add(lower, distance);
                }
                this.groups(b, nest, inner, counters, tuple, level)
            },
        )
    }

    fn iteration(
        &mut self,
        b: &mut Builder,
        nest: &Nest,
        counters: &[Value],
        tuple: &[Value],
        level: Level,
    ) -> Result<Values> {
        let body = b.body(nest.op);
        let contributions = if nest.cooperative {
            let (contributions, hazards) = self.block(b, body, counters, level)?;
            // Iterations are independent, but for the memory that they allocate: the next one gets
            // the same.
            if hazards.any()
                && b.effects(nest.op).contains(Effects::ALLOCATES)
                && !self.idle_threads(level).is_empty()
            {
                b.statement(gpu::BARRIER, &[]);
            }
            contributions
        } else {
            b.copy_block(body, counters, &mut self.mapping)
        };
        let contributions = nest.reducer.lift(b, &contributions);
        let combined = guarded_or(b, level.mask.filter(|_| !tuple.is_empty()), tuple, |b| {
            nest.reducer
                .combine(b, tuple, &contributions, &mut self.mapping)
        });
        Ok(combined)
    }

    /// Runs `iteration` for each number below `count` that falls to this thread.
    #[expect(
        clippy::too_many_arguments,
        reason = "each is a separate fact about the loop"
    )]
    fn share(
        &mut self,
        b: &mut Builder,
        nest: &Nest,
        group: &Group,
        count: Value,
        tuple: &[Value],
        level: Level,
        iteration: &mut Iteration<'_, 'a>,
    ) -> Result<Values> {
        let limited = level.sharers.filter(|_| group.dims == Dims::THREAD_X);
        let threads = limited.unwrap_or_else(|| self.units(b, group.dims.threads()));
        if self.takes_one_step(b, group, count, threads) {
            let number = self.global_number(b, group.dims);
            let in_range = self
                .may_overshoot(b, group, count)
                .then(|| b.cmpi(IntPredicate::Slt, number, count));
            return self.step(b, nest, in_range, number, tuple, level, iteration);
        }
        let thread = self.linear_id(b, group.dims.threads());
        let [start, end] = self.chunk(b, group, count, threads);
        let mut failure = Ok(());
        if !nest.cooperative {
            let first = b.add(start, thread);
            let tuple = b.for_loop([first, end, threads], tuple, |b, number, tuple| {
                attempt(
                    &mut failure,
                    tuple,
                    iteration(self, b, level, number, tuple),
                )
            });
            return failure.map(|()| tuple);
        }
        let mut side_by_side = |this: &mut Self, b: &mut Builder, level, base, tuple: &[Value]| {
            let number = b.add(base, thread);
            let in_range =
                (!group.dims.threads().is_empty()).then(|| b.cmpi(IntPredicate::Slt, number, end));
            this.step(b, nest, in_range, number, tuple, level, iteration)
        };
        if !nest.uniform {
            return self.masked_for(
                b,
                [start, end, threads],
                IntPredicate::Slt,
                tuple,
                level,
                &mut side_by_side,
            );
        }
        let tuple = b.for_loop([start, end, threads], tuple, |b, base, tuple| {
            attempt(
                &mut failure,
                tuple,
                side_by_side(self, b, level, base, tuple),
            )
        });
        failure.map(|()| tuple)
    }

    /// Runs `iteration` for `number` if it is `in_range`.
    #[expect(
        clippy::too_many_arguments,
        reason = "each is a separate fact about the loop"
    )]
    fn step(
        &mut self,
        b: &mut Builder,
        nest: &Nest,
        in_range: Option<Value>,
        number: Value,
        tuple: &[Value],
        level: Level,
        iteration: &mut Iteration<'_, 'a>,
    ) -> Result<Values> {
        if nest.cooperative {
            let level = in_range.map_or(level, |in_range| level.masked(b, in_range));
            return iteration(self, b, level, number, tuple);
        }
        let mut failure = Ok(());
        let next = guarded_or(b, in_range, tuple, |b| {
            attempt(
                &mut failure,
                tuple,
                iteration(self, b, level, number, tuple),
            )
        });
        failure.map(|()| next)
    }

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
        match dims
            .members()
            .next()
            .map(axis_of)
            .filter(|&axis| dims == Dims::along(axis))
        {
            Some(axis) => b.value(
                NewOp::new(gpu::GLOBAL_ID)
                    .attr("dimension", axis)
                    .result(Type::INDEX),
            ),
            None => self.linear_id(b, dims),
        }
    }

    /// Where the iterations of this thread's block start and end.
    fn chunk(&self, b: &mut Builder, group: &Group, count: Value, threads: Value) -> [Value; 2] {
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

/// A thread that only goes along has placeholders for bounds, and must not divide by such a step.
fn masked_trip_count(b: &mut Builder, [lower, upper, step]: Bounds, level: Level) -> Value {
    let step = if level.mask.is_some() {
        b.binary_int(arith::MAXSI, step, 1)
    } else {
        step
    };
    b.trip_count([lower, upper, step])
}
