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
use gangplank_frontend::{Attr, Ir, Op, Type, Value};
use rustc_hash::FxHashSet;

use super::shape::Preferences;
use super::summary::{AccessSummary, Reuse, Variable};
use crate::analysis::dependents::{pure_slice, varying_with};
use crate::schedule::contiguity::is_contiguous;
use crate::schedule::host;
use crate::schedule::nest::Nest;

const BANKS: i64 = 32;
/// A shorter strip would read parts of sectors.
const SHORTEST_STRIP: i64 = 8;
/// The most ops in the body of a thread.
const MAX_SIZE: i64 = 2048;

/// An induction variable whose iterations the threads of a block share.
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

/// A load whose address depends on one side and on the induction variable of its loop.
#[derive(Clone, Copy)]
struct Staged {
    load: Op,
    side: usize,
    /// Whether it is the loop's induction variable that steps through memory.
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
    summary: &AccessSummary,
    preferences: &Preferences,
) -> Option<Nest> {
    let plan = Plan::of(ir, nest, summary, preferences)?;
    for side in &plan.sides {
        host::hoist(ir, nest.region, &nest.parallel.bounds(ir)[side.position]);
    }
    for &(op, _) in &plan.loops {
        host::hoist(ir, nest.region, &scf::For(op).bounds(ir));
    }
    let staged = nest.with_loop(plan.emit(ir, nest));
    let threads = [0, 1].map(|side| plan.sides.get(side).map_or(1, |side| side.threads));
    let threads = Attr::i32_array(threads);
    ir.set_attr(staged.parallel.0, gangplank::THREADS, threads);
    nest.erase(ir);
    Some(staged)
}

impl Plan {
    fn of(ir: &Ir, nest: Nest, summary: &AccessSummary, preferences: &Preferences) -> Option<Self> {
        let (fastest, others) = summary.variables.split_first()?;
        let second = others
            .iter()
            .find(|other| other.reuse == Reuse::Repeated && fastest.reuse == Reuse::Repeated);
        let variables: Vec<_> = [fastest].into_iter().chain(second).collect();
        if !nest.is_free(ir) || !variables.iter().all(|it| it.can_jam && it.can_repeat) {
            return None;
        }

        let limits = &preferences.target.env.limits;
        let tuned = preferences.tuned;
        let (block, tile, strip) = match second {
            Some(_) => ([16, 16], [4, 4], 16),
            None => ([64, 1], [1, 1], BANKS),
        };
        let block = fit(tuned.block.unwrap_or(block), limits);
        let tile = tuned.tile.unwrap_or(tile);
        let side = |(at, variable): (usize, &&Variable)| Side {
            position: variable.position,
            threads: block[at].into(),
            each: tile[at].into(),
        };
        let sides: Vec<Side> = variables.iter().enumerate().map(side).collect();
        if sides.iter().map(|side| side.each).product::<i64>() * summary.size > MAX_SIZE {
            return None;
        }

        let all = nest.parallel.induction_variables(ir);
        let varying: Vec<_> = sides
            .iter()
            .map(|side| varying_with(ir, nest.parallel.0, all[side.position]))
            .collect();
        // What the nest itself has written, another thread's copy might not see.
        let before_writes = ir
            .children(nest.parallel.0)
            .take_while(|&op| !ir.effects(op).contains(Effects::WRITES));
        let loops = before_writes.filter(|&op| nest.is_simple_for(ir, op));
        let loops = loops.map(|op| (op, staged_loads(ir, nest, op, &varying)));
        let loops = loops.filter(|(_, loads)| !loads.is_empty()).collect();

        let mut plan = Self {
            sides,
            strip,
            loops,
        };
        let cache = preferences.target.device.l1_cache_size_in_bytes;
        let room = limits.max_compute_shared_memory_size;
        let room = i64::from(cache.map_or(room, |cache| cache.min(room)));
        let bytes = |plan: &Self| -> i64 {
            let row = |it: &Staged| plan.pitch(it) * scalar_bytes(ir.ty(ir.result(it.load)));
            let loads = plan.loops.iter().flat_map(|(_, loads)| loads);
            plan.strip * loads.map(row).sum::<i64>()
        };
        while plan.strip >= SHORTEST_STRIP && bytes(&plan) > room {
            plan.strip /= 2;
        }
        (!plan.loops.is_empty() && plan.strip >= SHORTEST_STRIP).then_some(plan)
    }

    /// The distance between the rows of a tile. It has one for each iteration of the strip, and
    /// they are padded so that threads which fill it across the rows meet in no bank.
    fn pitch(&self, staged: &Staged) -> i64 {
        let extent = self.sides[staged.side].extent();
        if staged.along_loop {
            extent + BANKS / self.strip
        } else {
            extent
        }
    }
}

/// The largest block of powers of two that is within both `wanted` and `limits`.
fn fit(wanted: [u32; 2], limits: &ResourceLimits) -> [u32; 2] {
    let width = |axis: usize, room: u32| {
        let most = room.min(limits.max_compute_workgroup_size[axis]);
        1 << wanted[axis].min(most).max(1).ilog2()
    };
    let x = width(0, limits.max_compute_workgroup_invocations);
    [x, width(1, limits.max_compute_workgroup_invocations / x)]
}

/// The loads of the `scf.for` `op` that are worth staging. `varying` has the values that differ
/// along each side.
fn staged_loads(ir: &Ir, nest: Nest, op: Op, varying: &[FxHashSet<Value>]) -> Vec<Staged> {
    let variable = scf::For(op).induction_variable(ir);
    let staged = |load| {
        let value = ir.result(load);
        let mut sides = (0..varying.len()).filter(|&side| varying[side].contains(&value));
        let side = sides.next()?;
        let along_loop = is_contiguous(ir, load, variable);
        let suits = sides.next().is_none()
            && (varying.len() > 1 || along_loop)
            && ir.ty(variable) == Type::INDEX
            && ir.ty(value).bits().is_some_and(|bits| bits >= 32)
            && ir.ty(value).shape().is_none()
            && address_slice(ir, nest, load, variable).is_some();
        suits.then_some(Staged {
            load,
            side,
            along_loop,
        })
    };
    let loads = ir.children(op).filter(|&op| ir.kind(op) == memref::LOAD);
    loads.filter_map(staged).collect()
}

/// `load`, after the ops that compute its address from the induction variables.
fn address_slice(ir: &Ir, nest: Nest, load: Op, variable: Value) -> Option<Vec<Op>> {
    let mut inputs = nest.parallel.induction_variables(ir);
    inputs.push(variable);
    pure_slice(ir, nest.parallel.0, &[load], &inputs)
}
