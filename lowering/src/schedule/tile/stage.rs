//! Has the threads of a block copy what an inner loop reads into workgroup memory, a strip of its
//! iterations at a time.
//!
//! That pays where a whole line of threads reads the same elements, as in a matrix product, and
//! where each thread reads along a row of its own, which the copy turns into neighbouring threads
//! reading neighbouring addresses. A thread's iterations lie a block's width apart, so its other
//! accesses stay coalesced, and no tile needs alignment. Threads past the end repeat the last
//! iteration, and store nothing.

mod emit;

use gangplank_abi::ResourceLimits;
use gangplank_frontend::dialects::{gangplank, memref, scf};
use gangplank_frontend::ir::Effects;
use gangplank_frontend::layout::scalar_bytes;
use gangplank_frontend::{Attr, Ir, Op, Type, Value, Values};
use rustc_hash::FxHashSet;

use super::shape::Preferences;
use super::summary::{Counter, Reuse, Survey};
use crate::analysis::dependents::{pure_slice, varying_with};
use crate::analysis::subscripts::steps_with;
use crate::schedule::contiguity::contiguous_index;
use crate::schedule::host;
use crate::schedule::nest::Nest;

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
pub(super) fn stage(
    ir: &mut Ir,
    nest: Nest,
    survey: &Survey,
    preferences: &Preferences,
) -> Option<Nest> {
    let plan = Plan::of(ir, nest, survey, preferences)?;
    let bounds = plan
        .sides
        .iter()
        .flat_map(|side| nest.parallel.bounds(ir)[side.position]);
    let bounds: Values = bounds
        .chain(
            plan.loops
                .iter()
                .flat_map(|it| ir.operands(it.0)[..3].to_vec()),
        )
        .collect();
    host::hoist(ir, nest.region, &bounds);
    let staged = Nest {
        parallel: plan.emit(ir, nest),
        ..nest
    };
    let threads = [0, 1].map(|side| plan.sides.get(side).map_or(1, |side| side.threads));
    ir.set_attr(
        staged.parallel.0,
        gangplank::THREADS,
        Attr::i32_array(threads),
    );
    nest.erase(ir);
    Some(staged)
}

impl Plan {
    fn of(ir: &Ir, nest: Nest, survey: &Survey, preferences: &Preferences) -> Option<Self> {
        let (fastest, others) = survey.counters.split_first()?;
        let second = others
            .iter()
            .find(|other| other.reuse == Reuse::Repeated && fastest.reuse == Reuse::Repeated);
        let counters: Vec<_> = [fastest].into_iter().chain(second).collect();
        (nest.is_free(ir)
            && counters
                .iter()
                .all(|counter| counter.can_jam && counter.can_repeat))
        .then_some(())?;

        let limits = &preferences.target.env.limits;
        let tuned = preferences.tuned;
        let (block, tile) = if second.is_some() {
            ([16, 16], [4, 4])
        } else {
            ([64, 1], [1, 1])
        };
        let block = fit(tuned.block.unwrap_or(block), limits);
        let tile = tuned.tile.unwrap_or(tile);
        let side = |(at, counter): (usize, &&Counter)| Side {
            position: counter.position,
            threads: block[at].into(),
            each: tile[at].into(),
        };
        let sides: Vec<Side> = counters.iter().enumerate().map(side).collect();
        (sides.iter().map(|side| side.each).product::<i64>() * survey.size <= MAX_SIZE)
            .then_some(())?;

        let all = nest.parallel.induction_variables(ir);
        let varying: Vec<_> = sides
            .iter()
            .map(|side| varying_with(ir, nest.parallel.0, all[side.position]))
            .collect();
        // What the nest itself has written, another thread's copy might not see.
        let before_writes = ir
            .children(nest.parallel.0)
            .take_while(|&op| !ir.effects(op).contains(Effects::WRITES));
        let loops = before_writes.map(|op| (op, staged_loads(ir, nest, op, &varying)));
        let loops = loops.filter(|(_, loads)| !loads.is_empty()).collect();

        let mut plan = Self {
            sides,
            strip: if second.is_some() { 16 } else { BANKS },
            loops,
        };
        let cache = preferences.target.device.l1_cache_size_in_bytes;
        let room = i64::from(
            cache
                .unwrap_or(u32::MAX)
                .min(limits.max_compute_shared_memory_size),
        );
        let bytes = |plan: &Self| -> i64 {
            let loads = plan.loops.iter().flat_map(|(_, loads)| loads);
            loads
                .map(|staged| {
                    plan.strip * plan.pitch(staged) * scalar_bytes(ir.ty(ir.result(staged.load)))
                })
                .sum()
        };
        while plan.strip >= SHORTEST_STRIP && bytes(&plan) > room {
            plan.strip /= 2;
        }
        (!plan.loops.is_empty() && plan.strip >= SHORTEST_STRIP).then_some(plan)
    }

    /// The distance between the rows of a tile. It has one for each iteration of the strip, and
    /// they are padded so that threads which fill it across the rows meet in no bank.
    fn pitch(&self, staged: &Staged) -> i64 {
        self.sides[staged.side].extent()
            + if staged.along_loop {
                BANKS / self.strip
            } else {
                0
            }
    }
}

/// The largest block of powers of two that is within both `wanted` and `limits`.
fn fit(wanted: [u32; 2], limits: &ResourceLimits) -> [u32; 2] {
    let width = |axis: usize, room: u32| {
        1 << wanted[axis]
            .min(limits.max_compute_workgroup_size[axis])
            .min(room)
            .max(1)
            .ilog2()
    };
    let x = width(0, limits.max_compute_workgroup_invocations);
    [x, width(1, limits.max_compute_workgroup_invocations / x)]
}

/// The loads of `op`, if it is a loop, that are worth staging. `varying` has the values that differ
/// along each side.
fn staged_loads(ir: &Ir, nest: Nest, op: Op, varying: &[FxHashSet<Value>]) -> Vec<Staged> {
    let counts = ir.kind(op) == scf::FOR
        && ir.ty(ir.operand(op, 0)) == Type::INDEX
        && ir.attr(op, "unsignedCmp").is_none()
        && ir.constant_int(ir.operand(op, 2)) == Some(1)
        && nest.knows(ir, &ir.operands(op)[..2]);
    let staged = |load| {
        let counter = ir.arguments(ir.body(op))[0];
        let value = ir.results(load).next()?;
        let mut sides = (0..varying.len()).filter(|&side| varying[side].contains(&value));
        let side = sides
            .next()
            .filter(|_| sides.next().is_none() && ir.kind(load) == memref::LOAD)?;
        let along_loop =
            contiguous_index(ir, load).is_some_and(|index| steps_with(ir, index, counter));
        let suits = (varying.len() > 1 || along_loop)
            && ir.ty(value).bits().is_some_and(|bits| bits >= 32)
            && ir.ty(value).shape().is_none()
            && address_slice(ir, nest, load, counter).is_some();
        suits.then_some(Staged {
            load,
            side,
            along_loop,
        })
    };
    ir.children(op)
        .filter(|_| counts)
        .filter_map(staged)
        .collect()
}

/// `load`, after the ops that compute its address from the counters.
fn address_slice(ir: &Ir, nest: Nest, load: Op, counter: Value) -> Option<Vec<Op>> {
    pure_slice(
        ir,
        nest.parallel.0,
        &[load],
        &[&nest.parallel.induction_variables(ir)[..], &[counter]].concat(),
    )
}
