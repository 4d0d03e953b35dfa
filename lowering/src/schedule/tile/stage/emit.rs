//! The code of a staged nest: a loop over blocks, around what each of their threads does.
//!
//! Threads past the end of a side repeat its last iterations, and store nothing.

use gangplank_frontend::dialects::{acc, arith, gpu, scf};
use gangplank_frontend::enums::{IntPredicate, ParDim};
use gangplank_frontend::{Builder, Ir, Mapping, Op, Traits, Value, Values};

use super::contraction::Reduction;
use super::copy::Strip;
use super::plan::{Plan, Thread};
use super::tier::Tier;
use crate::analysis::dims::Dims;
use crate::schedule::tile::jam::{Jam, Step};
use crate::schedule::tile::replicated::replicate;
use crate::schedule::tile::space::Space;
use crate::transforms::predicate::placeholder;

/// Steps are unrolled up to so many ops, so that the reads of one overlap the arithmetic of
/// another.
const UNROLLED_SIZE: i64 = 256;
const MOST_UNROLLED: i64 = 16;

impl Plan<'_> {
    /// Builds the staged loop just before the original.
    pub(super) fn emit(&self, ir: &mut Ir) -> scf::Parallel {
        let old = self.nest.parallel;
        let batch = self.contraction.batch.iter().rev();
        let mut bounds: Vec<_> = batch.clone().map(|&at| old.bounds(ir)[at]).collect();
        let mut host = self.nest.host(ir);
        for side in self.sides.iter().rev() {
            let blocks = host.binary_int(arith::CEILDIVSI, side.space.count, side.granules());
            bounds.push([host.index(0), blocks, host.index(1)]);
        }
        let mut b = Builder::before(ir, old.0);
        let over_blocks = scf::Parallel::create(&mut b, &bounds, &[]);
        let dims: Dims = Dims::BLOCKS
            .members()
            .take(bounds.len())
            .map(Dims::from)
            .collect();
        b.set_attr(over_blocks.0, acc::PAR_DIMS, dims.attr());
        let variables = over_blocks.induction_variables(&b);
        let mut shared = Mapping::default();
        let originals = batch.map(|&at| old.induction_variables(&b)[at]);
        shared.extend(originals, variables.iter().copied());

        let dims = [ParDim::ThreadY, ParDim::ThreadX];
        replicate(&mut b, over_blocks, &dims, None, |b, ids| {
            let thread = Thread {
                plan: self,
                shared,
                blocks: variables
                    .iter()
                    .rev()
                    .take(self.sides.len())
                    .copied()
                    .collect(),
                ids: [ids[1], ids[0]],
            };
            thread.emit(b);
        });
        over_blocks
    }
}

impl Thread<'_> {
    fn emit(&self, b: &mut Builder) {
        let plan = self.plan;
        let old = plan.nest.parallel;
        let axes: Vec<_> = (0..plan.sides.len())
            .map(|side| {
                (
                    plan.sides[side].variables().into(),
                    self.iterations(b, side),
                )
            })
            .collect();
        let mut jam = Jam::new(b, old, &self.shared, &axes);
        let ops = b
            .children(old.0)
            .filter(|&op| !b.has(op, Traits::TERMINATOR));
        let ops: Vec<Op> = ops.collect();
        let mut rest = &ops[..];
        for (reduction, steps) in plan.contraction.reductions.iter().zip(&plan.steps) {
            let at = rest.iter().position(|&op| op == reduction.outermost().0);
            let at = at.expect("the reductions are in order");
            jam.ops(b, &rest[..at]);
            self.reduction(b, &mut jam, reduction, steps);
            rest = &rest[at + 1..];
        }
        let mut addressing = ops[..ops.len() - rest.len()].to_vec();
        addressing.retain(|&op| b.effects(op).is_pure() && b.regions(op).len() == 0);
        for (number, line) in (0..).zip(jam.into_lines()) {
            self.finish_line(b, line, number, &addressing, rest);
        }
    }

    /// Runs the `rest` of the nest for one line of the tile, since all at once would take too many
    /// registers. So would the addresses, if they were kept from the start. The `addressing` is
    /// therefore done again, from the line's own number, which no compiler takes for the clamped
    /// one.
    fn finish_line(
        &self,
        b: &mut Builder,
        mut line: Jam,
        number: i64,
        addressing: &[Op],
        rest: &[Op],
    ) {
        let Some(side) = self.plan.sides.get(1) else {
            return line.ops(b, rest);
        };
        let place = [
            self.ids[1],
            b.index(number / side.lanes),
            b.index(number % side.lanes),
        ];
        let (granule, lane) = side.granule_of(b, self.blocks[1], place);
        let Some(exists) = side.space.has(b, granule, side.granules()) else {
            return line.ops(b, rest);
        };
        b.when(exists, |b| {
            let point = side.space.point(b, granule, lane);
            for (&variable, value) in side.variables().iter().zip(point) {
                line.bind_for_all(variable, value);
            }
            line.ops(b, addressing);
            line.ops(b, rest);
        });
    }

    /// The condition that the thread is no helper, if there are any.
    fn works(&self, b: &mut Builder) -> Option<Value> {
        let has_helpers = !self.plan.contraction.is_product() && self.plan.tier.threads[1] > 1;
        has_helpers.then(|| b.cmpi_int(IntPredicate::Eq, self.ids[1], 0))
    }

    fn iterations(&self, b: &mut Builder, at: usize) -> Vec<Step> {
        let side = &self.plan.sides[at];
        let works = self.works(b);
        let mut iterations = Vec::new();
        for run in 0..side.runs {
            let mut owned = None;
            for lane in 0..side.lanes {
                let place = [self.ids[at], b.index(run), b.index(lane)];
                let mut step = side.iteration(b, self.blocks[at], place);
                // The lanes of a granule share a condition, so that their stores can be one.
                if lane % side.space.granule == 0 {
                    owned = step
                        .owned
                        .into_iter()
                        .chain(works)
                        .reduce(|x, y| b.and(x, y));
                }
                step.owned = owned;
                iterations.push(step);
            }
        }
        iterations
    }

    fn reduction(&self, b: &mut Builder, jam: &mut Jam, reduction: &Reduction, steps: &Space) {
        let outermost = reduction.outermost();
        b.loc = b.loc(outermost.0);
        let operands = reduction.operands.iter();
        let strips: Vec<Strip> = operands.map(|it| Strip::new(b, self, it, steps)).collect();
        let types: Vec<_> = strips.iter().flat_map(|it| it.loaded_types(b)).collect();
        let load = |b: &mut Builder, first| -> Values {
            strips.iter().flat_map(|it| it.load(b, first)).collect()
        };
        // One barrier waits for the readers of the last strip, and one for the copy.
        let store = |b: &mut Builder, first, loaded: Values| {
            b.statement(gpu::BARRIER, &[]);
            let mut loaded = loaded.into_iter();
            for strip in &strips {
                strip.store(b, first, &mut loaded);
            }
            b.statement(gpu::BARRIER, &[]);
        };
        let zero = b.index(0);
        let loaded = load(b, zero);
        store(b, zero, loaded);

        let results: Values = b.results(outermost.0).collect();
        let variance = jam.variance(results.iter().copied());
        let initial = jam.spread(outermost.initial(b), variance);
        let granules = b.index(self.plan.tier.strip / steps.granule);
        // What is loaded ahead is stored in the same round. If the loop carried it, a driver might
        // move it to other registers, and for that wait until it has arrived.
        let last = b.for_loop(
            [zero, steps.count, granules],
            &initial,
            |b, first, so_far| {
                let next = b.add(first, granules);
                // The branch also keeps a driver from sinking the loads to their use.
                let exists = b.cmpi(IntPredicate::Slt, next, steps.count);
                let nothing =
                    |b: &mut Builder| types.iter().map(|&ty| placeholder(b, ty)).collect();
                let ahead = b.if_else(exists, &types, |b| load(b, next), nothing);
                let mut stepper = Stepper {
                    jam,
                    reduction,
                    steps,
                    strips: &strips,
                    first,
                };
                let sums = self.take_strip(b, &mut stepper, so_far);
                store(b, next, ahead);
                sums
            },
        );
        jam.bind(&results, &last, variance);
    }

    /// Takes the steps of one strip: several at a time, and then any that are left.
    fn take_strip(&self, b: &mut Builder, stepper: &mut Stepper, so_far: &[Value]) -> Values {
        let Tier { each, strip, .. } = self.plan.tier;
        let steps = stepper.steps;
        let size = (each[0] * each[1] * stepper.reduction.step_size).max(1);
        let unrolled = 1
            << (UNROLLED_SIZE / size)
                .clamp(1, strip.min(MOST_UNROLLED))
                .ilog2();

        let zero = b.index(0);
        let mut count = b.index(strip);
        if !steps.fills(b, strip / steps.granule) {
            let left = b.sub(steps.count, stepper.first);
            let left = b.binary_int(arith::MULI, left, steps.granule);
            count = b.binary(arith::MINSI, left, count);
        }
        if let Some(works) = self.works(b) {
            count = b.select(works, count, zero);
        }
        if unrolled <= steps.granule || steps.fills(b, unrolled / steps.granule) {
            return stepper.take(b, [zero, count], unrolled, so_far);
        }
        let whole = b.binary_int(arith::ANDI, count, -unrolled);
        let so_far = stepper.take(b, [zero, whole], unrolled, so_far);
        stepper.take(b, [whole, count], 1, &so_far)
    }
}

/// Emits the steps of the strip that is in workgroup memory.
struct Stepper<'a> {
    jam: &'a mut Jam,
    reduction: &'a Reduction,
    steps: &'a Space,
    strips: &'a [Strip<'a>],
    /// The number of the strip's first granule.
    first: Value,
}

impl Stepper<'_> {
    /// A loop over the steps from `start` to `end`, which are multiples of `unrolled`.
    fn take(
        &mut self,
        b: &mut Builder,
        [start, end]: [Value; 2],
        unrolled: i64,
        so_far: &[Value],
    ) -> Values {
        let innermost = self.reduction.innermost();
        let variance = self.jam.variance(b.results(self.reduction.outermost().0));
        let stride = b.index(unrolled);
        b.for_loop([start, end, stride], so_far, |b, step, so_far| {
            let read = |strip: &Strip| strip.read(b, step, unrolled);
            let operands: Vec<Vec<Values>> = self.strips.iter().map(read).collect();
            let mut so_far = Values::from(so_far);
            for later in 0..unrolled {
                let step = b.binary_int(arith::ADDI, step, later);
                self.bind_variables(b, step);
                for (operand, values) in self.reduction.operands.iter().zip(&operands) {
                    self.jam
                        .bind_along(operand.side, operand.value, &values[later as usize]);
                }
                self.jam.bind(innermost.carried(b), &so_far, variance);
                self.jam.ops(b, &self.reduction.step);
                so_far = self.jam.spread(innermost.yielded(b), variance);
            }
            so_far
        })
    }

    fn bind_variables(&mut self, b: &mut Builder, step: Value) {
        let granule = b.binary_int(arith::DIVUI, step, self.steps.granule);
        let lane = b.binary_int(arith::REMUI, step, self.steps.granule);
        let number = b.add(self.first, granule);
        let point = self.steps.point(b, number, lane);
        for (&variable, value) in self.steps.variables.iter().zip(point) {
            self.jam.bind_for_all(variable, value);
        }
    }
}
