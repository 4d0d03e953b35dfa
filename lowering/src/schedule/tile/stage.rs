//! Has the threads of a block copy what an inner loop reads into workgroup memory, a strip of its iterations at a time.
//!
//! That pays where a whole line of threads reads the same elements, as in a matrix product, and where each thread
//! reads along a row of its own, which the copy turns into neighbouring threads reading neighbouring addresses.
//! A thread's iterations lie a block's width apart, so its other accesses stay coalesced, and no tile needs alignment.
//! Threads past the end repeat the last iteration, and store nothing.

use gangplank_frontend::dialects::{acc, arith, gangplank, gpu, memref, scf};
use gangplank_frontend::enums::{IntPredicate, ParDim};
use gangplank_frontend::ir::Effects;
use gangplank_frontend::{Attr, Builder, Ir, Mapping, NewOp, Op, Traits, Type, Value, Values};
use rustc_hash::FxHashSet;

use super::jam::{Jam, Step};
use super::shape::Preferences;
use super::survey::{Reuse, Survey};
use crate::analysis::dependents::dependents;
use crate::kernel::scalar_bytes;
use crate::schedule::dims::Dims;
use crate::schedule::host::{self, Fold};
use crate::schedule::nest::Nest;
use crate::schedule::parallel_loop::{ParallelLoop, contiguous_index, steps_with};

const BANKS: i64 = 32;
/// A shorter strip would read parts of sectors.
const SHORTEST_STRIP: i64 = 8;
/// The most ops in the body of a thread.
const MAX_SIZE: i64 = 2048;

/// A counter whose iterations the threads of a block share.
#[derive(Clone, Copy)]
struct Side {
    position: usize,
    threads: i64,
    /// The iterations of each thread.
    each: i64,
}

impl Side {
    fn extent(self) -> i64 {
        self.threads * self.each
    }
}

/// A load whose address depends on one side and on the counter of its loop.
#[derive(Clone, Copy)]
struct Staged {
    load: Op,
    side: usize,
    /// Whether it is the loop's counter that steps through memory.
    along_loop: bool,
}

struct Plan {
    sides: Vec<Side>,
    /// The iterations of an inner loop between two copies.
    strip: i64,
    loops: Vec<(Op, Vec<Staged>)>,
}

/// Replaces the nest by one that stages its loads, if that pays.
pub(super) fn stage(ir: &mut Ir, nest: Nest, survey: &Survey, preferences: &Preferences) -> Option<Nest> {
    let plan = Plan::of(ir, nest, survey, preferences)?;
    let bounds = plan.sides.iter().flat_map(|side| nest.parallel.bounds(ir)[side.position]);
    let bounds: Values = bounds.chain(plan.loops.iter().flat_map(|it| ir.operands(it.0)[..3].to_vec())).collect();
    host::hoist(ir, nest.region, &bounds);
    let staged = Nest { parallel: plan.emit(ir, nest), ..nest };
    let threads = [0, 1].map(|side| plan.sides.get(side).map_or(1, |side| side.threads));
    ir.set_attr(staged.parallel.0, gangplank::BLOCK, Attr::i32_array(threads));
    nest.erase(ir);
    Some(staged)
}

impl Plan {
    fn of(ir: &Ir, nest: Nest, survey: &Survey, preferences: &Preferences) -> Option<Self> {
        let (fastest, others) = survey.counters.split_first()?;
        let second = others.iter().find(|other| other.reuse == Reuse::Repeated && fastest.reuse == Reuse::Repeated);
        let counters: Vec<_> = [fastest].into_iter().chain(second).collect();
        (nest.is_free(ir) && counters.iter().all(|counter| counter.can_jam && counter.can_repeat)).then_some(())?;

        let (limits, tuned) = (&preferences.target.env.limits, preferences.tuned);
        let (block, tile) = if second.is_some() { ([16, 16], [4, 4]) } else { ([64, 1], [1, 1]) };
        let (mut block, tile) = (tuned.block.unwrap_or(block), tuned.tile.unwrap_or(tile));
        block[0] = block[0].min(
            1 << limits.max_compute_workgroup_size[0].min(limits.max_compute_workgroup_invocations).max(1).ilog2(),
        );
        let room = limits.max_compute_workgroup_size[1].min(limits.max_compute_workgroup_invocations / block[0]);
        block[1] = block[1].min(1 << room.max(1).ilog2());
        let side = |(at, counter): (usize, &&super::survey::Counter)| Side {
            position: counter.position,
            threads: block[at].into(),
            each: tile[at].into(),
        };
        let sides: Vec<Side> = counters.iter().enumerate().map(side).collect();
        (sides.iter().map(|side| side.each).product::<i64>() * survey.size <= MAX_SIZE).then_some(())?;

        let all = nest.parallel.counters(ir);
        let varying: Vec<_> = sides.iter().map(|side| dependents(ir, nest.parallel.0, [all[side.position]])).collect();
        // What the nest itself has written, another thread's copy might not see.
        let before_writes = ir.children(nest.parallel.0).take_while(|&op| !ir.effects(op).contains(Effects::WRITES));
        let loops = before_writes.map(|op| (op, staged_loads(ir, nest, op, &varying)));
        let loops = loops.filter(|(_, loads)| !loads.is_empty()).collect();

        let mut plan = Self { sides, strip: if second.is_some() { 16 } else { BANKS }, loops };
        let cache = preferences.target.device.l1_cache_size_in_bytes;
        let room = i64::from(cache.unwrap_or(u32::MAX).min(limits.max_compute_shared_memory_size));
        let bytes = |plan: &Self| -> i64 {
            let loads = plan.loops.iter().flat_map(|(_, loads)| loads);
            loads.map(|staged| plan.strip * plan.pitch(staged) * scalar_bytes(ir.ty(ir.result(staged.load)))).sum()
        };
        while plan.strip >= SHORTEST_STRIP && bytes(&plan) > room {
            plan.strip /= 2;
        }
        (!plan.loops.is_empty() && plan.strip >= SHORTEST_STRIP).then_some(plan)
    }

    /// The distance between the rows of a tile. It has one for each iteration of the strip, and they are padded so
    /// that threads which fill it across the rows meet in no bank.
    fn pitch(&self, staged: &Staged) -> i64 {
        self.sides[staged.side].extent() + if staged.along_loop { BANKS / self.strip } else { 0 }
    }

    fn emit(&self, ir: &mut Ir, nest: Nest) -> ParallelLoop {
        let (old, old_counters) = (nest.parallel, nest.parallel.counters(ir));
        let mut bounds = old.bounds(ir);
        let mut b = Builder::before(ir, old.0);
        for side in &self.sides {
            bounds[side.position][2] = b.index(side.extent());
        }
        let blocks = ParallelLoop::create(&mut b, &bounds, &[]);
        let dims = Dims::of(&b, old.0).blocks().attr();
        b.set_attr(blocks.0, acc::PAR_DIMS, dims);
        let (origins, body) = (blocks.counters(&b), b.body(blocks.0));
        let mut b = b.at_end(body);
        let dims = Attr::ParDims([ParDim::ThreadY, ParDim::ThreadX][2 - self.sides.len()..].into());
        let threads = b.insert(NewOp::new(gangplank::REPLICATE).attr("dims", dims).regions(1));
        b.insert(NewOp::new(scf::REDUCE));
        let (body, arguments) = b.open_region(threads, 0, &vec![Type::INDEX; 2 * self.sides.len()]);
        let mut b = b.at_end(body);

        let mut shared = Mapping::default();
        shared.extend(old_counters.iter().copied(), origins.iter().copied());
        let ids: Values = arguments[..self.sides.len()].iter().rev().copied().collect();
        let lasts = self.sides.iter().map(|side| b.fold_int(arith::SUBI, bounds[side.position][1], 1)).collect();
        let block = Block { plan: self, nest, counters: old_counters, shared, ids, lasts };
        let steps: Vec<_> = (0..self.sides.len()).map(|side| block.steps(&mut b, side)).collect();
        let mut jam = Jam::new(&mut b, old, &block.shared, &steps);
        for op in b.children(old.0).filter(|&op| !b.has(op, Traits::TERMINATOR)).collect::<Vec<_>>() {
            match self.loops.iter().find(|staged| staged.0 == op) {
                Some((_, loads)) => block.strips(&mut b, &mut jam, op, loads),
                None => jam.op(&mut b, op),
            }
        }
        b.statement(gangplank::YIELD, &[]);
        blocks
    }
}

/// The loads of `op`, if it is a loop, that are worth staging. `varying` has the values that differ along each side.
fn staged_loads(ir: &Ir, nest: Nest, op: Op, varying: &[FxHashSet<Value>]) -> Vec<Staged> {
    let counts = ir.kind(op) == scf::FOR
        && ir.ty(ir.operand(op, 0)) == Type::INDEX
        && ir.attr(op, "unsignedCmp").is_none()
        && ir.constant_int(ir.operand(op, 2)) == Some(1)
        && nest.knows(ir, &ir.operands(op)[..2]);
    let staged = |load| {
        let (counter, value) = (ir.arguments(ir.body(op))[0], ir.results(load).next()?);
        let mut sides = (0..varying.len()).filter(|&side| varying[side].contains(&value));
        let side = sides.next().filter(|_| sides.next().is_none() && ir.kind(load) == memref::LOAD)?;
        let along_loop = contiguous_index(ir, load).is_some_and(|index| steps_with(ir, index, counter));
        let suits = (varying.len() > 1 || along_loop)
            && ir.ty(value).bits().is_some_and(|bits| bits >= 32)
            && ir.ty(value).shape().is_none()
            && slice(ir, nest, load, counter).is_some();
        suits.then_some(Staged { load, side, along_loop })
    };
    ir.children(op).filter(|_| counts).filter_map(staged).collect()
}

/// `load`, after the ops that compute its address, if those are pure and need nothing but counters.
fn slice(ir: &Ir, nest: Nest, load: Op, counter: Value) -> Option<Vec<Op>> {
    let (mut needed, mut pending) = (FxHashSet::from_iter([load]), ir.operands(load).to_vec());
    while let Some(value) = pending.pop() {
        if value != counter
            && ir.is_defined_inside(value, nest.parallel.0)
            && !nest.parallel.counters(ir).contains(&value)
        {
            let op = ir.defining_op(value).filter(|&op| ir.regions(op).len() == 0 && ir.effects(op).is_empty())?;
            pending.extend(ir.operands(op).iter().filter(|_| !needed.contains(&op)));
            needed.insert(op);
        }
    }
    Some(ir.collect(nest.parallel.0, |op| needed.contains(&op)))
}

/// What one block's code is built from.
struct Block<'a> {
    plan: &'a Plan,
    /// The original.
    nest: Nest,
    counters: Values,
    /// From those counters to the block's first iteration.
    shared: Mapping,
    /// By side: the thread's id, and the last iteration of the loop.
    ids: Values,
    lasts: Values,
}

impl Block<'_> {
    fn counter(&self, side: usize) -> Value {
        self.counters[self.plan.sides[side].position]
    }

    /// Where in the block the thread's iteration with this number lies.
    fn offset(&self, b: &mut Builder, side: usize, number: i64) -> Value {
        let skipped = b.index(number * self.plan.sides[side].threads);
        b.add(self.ids[side], skipped)
    }

    fn step(&self, b: &mut Builder, side: usize, offset: Value) -> Step {
        let wanted = b.add(self.shared.get(self.counter(side)), offset);
        let owned = b.cmpi(IntPredicate::Sle, wanted, self.lasts[side]);
        Step { counter: b.binary(arith::MINSI, wanted, self.lasts[side]), owned: Some(owned) }
    }

    fn steps(&self, b: &mut Builder, side: usize) -> (Value, Vec<Step>) {
        let step = |number| {
            let offset = self.offset(b, side, number);
            self.step(b, side, offset)
        };
        (self.counter(side), (0..self.plan.sides[side].each).map(step).collect())
    }

    /// Emits `for_op` as whole strips that read from tiles, and then the iterations that are left as they were.
    fn strips(&self, b: &mut Builder, jam: &mut Jam, for_op: Op, loads: &[Staged]) {
        b.loc = b.loc(for_op);
        let (body, operands) = (b.body(for_op), Values::from(b.operands(for_op)));
        let (arguments, results) = (Values::from(b.arguments(body)), b.results(for_op).collect::<Values>());
        let variance = jam.variance(results.iter().copied());
        let tiles: Values = loads.iter().map(|staged| self.tile(b, staged)).collect();
        let ops: Vec<Op> = b.ops(body).filter(|&op| !b.has(op, Traits::TERMINATOR)).collect();

        let mut host = self.nest.host(b);
        let count = host.sub(operands[1], operands[0]);
        let count = host.fold_int(arith::MAXSI, count, 0);
        let whole = host.fold_int(arith::ANDI, count, -self.plan.strip);
        let end = host.add(operands[0], whole);
        let [zero, one, strip] = [0, 1, self.plan.strip].map(|constant| b.index(constant));

        let initial = jam.spread(&operands[3..], variance);
        let mut iteration = |b: &mut Builder, counter, row: Option<Value>, carried: &[Value]| {
            jam.bind_for_all(arguments[0], counter);
            jam.bind(&arguments[1..], carried, variance);
            for &op in &ops {
                match loads.iter().position(|staged| staged.load == op).zip(row) {
                    Some((at, row)) => self.read(b, jam, &loads[at], tiles[at], row),
                    None => jam.op(b, op),
                }
            }
            jam.spread(b.operands(b.terminator(body)), variance)
        };
        let carried = b.for_loop([operands[0], end, strip], &initial, |b, first, carried| {
            b.statement(gpu::BARRIER, &[]);
            loads.iter().zip(&tiles).for_each(|(staged, &tile)| self.fill(b, staged, tile, arguments[0], first));
            b.statement(gpu::BARRIER, &[]);
            b.for_loop([zero, strip, one], carried, |b, row, carried| {
                let counter = b.add(first, row);
                iteration(b, counter, Some(row), carried)
            })
        });
        let last = b.for_loop([end, operands[1], one], &carried, |b, at, carried| iteration(b, at, None, carried));
        jam.bind(&results, &last, variance);
    }

    fn tile(&self, b: &mut Builder, staged: &Staged) -> Value {
        let element = b.ty(b.result(staged.load));
        let tile = b.workgroup_array(self.plan.strip * self.plan.pitch(staged), element);
        let allocation = b.defining_op(tile).expect("it was just allocated");
        b.set_attr(allocation, gangplank::TILE, Attr::Unit);
        tile
    }

    fn index(&self, b: &mut Builder, staged: &Staged, row: Value, offset: Value) -> Value {
        let start = b.binary_int(arith::MULI, row, self.plan.pitch(staged));
        b.add(start, offset)
    }

    /// Copies the strip that starts where the loop's `counter` is `first`.
    fn fill(&self, b: &mut Builder, staged: &Staged, tile: Value, counter: Value, first: Value) {
        let (sides, strip) = (&self.plan.sides, self.plan.strip);
        let thread = self.ids.iter().zip(sides).rev().fold(b.index(0), |outer, (&id, side)| {
            let start = b.fold_int(arith::MULI, outer, side.threads);
            b.add(start, id)
        });
        let extent = sides[staged.side].extent();
        let (len, threads) = (b.index(strip * extent), b.index(sides.iter().map(|side| side.threads).product()));
        let ops = slice(b, self.nest, staged.load, counter).expect("the load can be staged");
        b.for_loop([thread, len, threads], &[], |b, number, _| {
            let inner = if staged.along_loop { strip } else { extent };
            let [fast, slow] = [arith::REMUI, arith::DIVUI].map(|kind| b.binary_int(kind, number, inner));
            let (row, offset) = if staged.along_loop { (fast, slow) } else { (slow, fast) };
            let mut mapping = self.shared.clone();
            mapping.insert(self.counter(staged.side), self.step(b, staged.side, offset).counter);
            mapping.insert(counter, b.add(first, row));
            ops.iter().for_each(|&op| _ = b.copy(op, &mut mapping));
            b.loc = b.loc(staged.load);
            let index = self.index(b, staged, row, offset);
            let value = mapping.get(b.result(staged.load));
            b.store(value, tile, &[index]);
            Values::new()
        });
    }

    fn read(&self, b: &mut Builder, jam: &mut Jam, staged: &Staged, tile: Value, row: Value) {
        b.loc = b.loc(staged.load);
        let value = b.result(staged.load);
        let read = |number| {
            let offset = self.offset(b, staged.side, number);
            let index = self.index(b, staged, row, offset);
            b.load(tile, &[index])
        };
        let values: Values = (0..self.plan.sides[staged.side].each).map(read).collect();
        jam.bind(&[value], &values, jam.variance([value]));
    }
}
