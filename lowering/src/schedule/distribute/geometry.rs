//! The grid and block of one launch, worked out by the host, and how each loop's iterations fall on
//! them.

use gangplank_frontend::dialects::{arith, gangplank, scf};
use gangplank_frontend::enums::{Axis, IntPredicate, ParDim};
use gangplank_frontend::layout::scalar_bytes;
use gangplank_frontend::{Attr, Builder, Ir, Op, Type, Value, Values};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::confine::replicated_around;
use super::private;
use super::sides::{self, Side};
use super::widths::Widths;
use crate::analysis::dims::{Dims, axis_of};
use crate::analysis::ranges::upper_bound;
use crate::analysis::target;
use crate::analysis::target::{Profile, TargetInfo};
use crate::schedule::contiguity::fastest_first;
use crate::schedule::host;
use crate::schedule::loops::{has_loops, hides_loops};

/// Blocks for a loop whose trip count only the device knows.
const BLIND_BLOCKS: i64 = 1024;
/// The most blocks along an axis when each leaves a partial result.
const MAX_PARTIALS: i64 = 1 << 16;
/// Blocks that need scratch memory of their own get more than the profile allows, rather than be
/// fewer than this.
const FEW_BLOCKS: i64 = 64;

/// Some induction variables of a loop, run through as one, and the dimensions that share them.
#[derive(Clone)]
pub(super) struct Group {
    /// Where the variables are among the loop's, the fastest first.
    pub(super) positions: SmallVec<[usize; 3]>,
    pub(super) dims: Dims,
    /// How many iterations a thread takes, if the host has sized the grid for this group.
    pub(super) per_thread: Option<Value>,
}

pub(super) struct LoopPlan {
    /// The fastest group comes first.
    pub(super) groups: Vec<Group>,
    /// The trip count of each induction variable, if the host has them.
    pub(super) trips: Option<Values>,
    pub(super) sides: Option<[Side; 2]>,
}

pub(super) struct Geometry {
    /// How many blocks or threads lie along each dimension, as values of the host.
    widths: [Value; 7],
    /// The dimensions to which the launch gives any work.
    pub(super) used: Dims,
    pub(super) loops: FxHashMap<Op, LoopPlan>,
    /// A value of the host, without which the launch is skipped.
    pub(super) condition: Option<Value>,
    /// Whether the kernel is to be told that its blocks have one row, since their size is not
    /// known.
    pub(super) is_one_row: bool,
}

impl Geometry {
    /// One block of `threads` threads.
    pub(super) fn single_block(b: &mut Builder, threads: i64) -> Self {
        let mut widths = [b.index(1); 7];
        widths[ParDim::ThreadX as usize] = b.index(threads);
        Self {
            widths,
            used: Dims::THREAD_X,
            loops: FxHashMap::default(),
            condition: None,
            is_one_row: false,
        }
    }

    /// For a launch of `ops`, which are in the open compute region `region`.
    pub(super) fn choose(
        ir: &mut Ir,
        region: Op,
        ops: &[Op],
        given: &Widths,
        target: &TargetInfo,
    ) -> Self {
        let mut used = Dims::empty();
        let mut loops = Vec::new();
        let mut in_scratch = Vec::new();
        for &top in ops {
            for op in [top].into_iter().chain(ir.collect(top, |_| true)) {
                used |= Dims::of(ir, op);
                if ir.kind(op) == scf::PARALLEL {
                    loops.push(op);
                } else if private::may_need_scratch(ir, op) {
                    in_scratch.push(op);
                }
            }
        }
        let mut plans = FxHashMap::default();
        for &op in &loops {
            let bounds = scf::Parallel(op).bounds(ir);
            let trips = host::hoist(ir, region, bounds.as_flattened()).then(|| {
                let mut b = Builder::before(ir, region);
                bounds.iter().map(|&bounds| b.trip_count(bounds)).collect()
            });
            let plan = LoopPlan {
                groups: groups(ir, scf::Parallel(op)),
                trips,
                sides: sides::of(ir, region, scf::Parallel(op)),
            };
            plans.insert(op, plan);
        }
        let mut b = Builder::before(ir, region);
        let mut geometry = Self {
            widths: [b.index(1); 7],
            used,
            loops: plans,
            condition: None,
            is_one_row: false,
        };
        geometry.choose_threads(&mut b, region, &loops, given, target);
        let mut fixed = Dims::empty();
        for dim in used.blocks().members() {
            if let Some(width) = given.get(dim) {
                geometry.widths[dim as usize] = b.binary_int(arith::MAXSI, width, 1);
                fixed |= dim.into();
            }
        }
        let most_blocks = (!in_scratch.is_empty())
            .then(|| geometry.blocks_with_scratch(&mut b, &in_scratch, target));
        for &op in &loops {
            let open = Dims::of(&b, op).blocks() - replicated_around(&b, op) - fixed;
            geometry.choose_blocks(&mut b, op, open, most_blocks, target);
        }
        geometry
    }

    pub(super) fn width(&self, dim: ParDim) -> Value {
        self.widths[dim as usize]
    }

    pub(super) fn units(&self, b: &mut Builder, dims: Dims) -> Value {
        b.product(dims.members().map(|dim| self.width(dim)))
    }

    /// `count`, or 0 if the launch is skipped.
    pub(super) fn if_launched(&self, b: &mut Builder, count: Value) -> Value {
        let zero = b.index(0);
        self.condition
            .map_or(count, |condition| b.select(condition, count, zero))
    }

    /// The width along `dim` that an earlier pass has asked for.
    fn asked_threads(&self, ir: &Ir, loops: &[Op], dim: ParDim) -> Option<i64> {
        let asked = ir.attr(*loops.first()?, gangplank::THREADS)?;
        let &[x, y] = asked.as_dense_array()? else {
            return None;
        };
        match dim {
            ParDim::ThreadX if !self.used.contains(Dims::THREAD_Y) => Some(x.saturating_mul(y)),
            ParDim::ThreadX => Some(x),
            ParDim::ThreadY => Some(y),
            _ => Some(1),
        }
    }

    fn choose_threads(
        &mut self,
        b: &mut Builder,
        region: Op,
        loops: &[Op],
        given: &Widths,
        target: &TargetInfo,
    ) {
        if let Some(threads) = chosen_by_host(b, loops) {
            self.widths[ParDim::ThreadX as usize] = threads;
            self.is_one_row = true;
            return;
        }
        let threads = self.used.threads();
        let mut taken = b.index(1);
        // The less choice a dimension leaves, the earlier it takes its share of the block.
        let mut order: Vec<ParDim> = threads.members().collect();
        let is_observed = |dim: ParDim| given.observed.contains(dim.into());
        order.sort_by_key(|&dim| (!is_observed(dim), given.get(dim).is_none()));
        for (position, &dim) in order.iter().enumerate() {
            let asked = self.asked_threads(b, loops, dim);
            let width = match asked.map(|width| b.index(width)).or(given.get(dim)) {
                Some(width) if asked.is_none() && is_observed(dim) => width,
                requested => {
                    let known = |b: &Builder, value| b.constant_int(value).unwrap_or(i64::MAX);
                    let total = match requested {
                        Some(width) => {
                            let all = known(b, width).max(1).saturating_mul(known(b, taken));
                            b.index(target.block_threads_up_to(all))
                        }
                        None => self.block_size(b, region, loops, target),
                    };
                    let room = b.binary(arith::DIVSI, total, taken);
                    let most = target.block_width_up_to(axis_of(dim) as usize, known(b, total));
                    let room = b.binary_int(arith::MINSI, room, most);
                    let wanted = requested.unwrap_or_else(|| {
                        self.wanted_threads(b, loops, dim, position + 1 == order.len())
                    });
                    let width = b.binary(arith::MINSI, wanted, room);
                    b.binary_int(arith::MAXSI, width, 1)
                }
            };
            self.widths[dim as usize] = width;
            taken = b.mul(taken, width);
        }
    }

    /// The threads in a block: as we prefer, or as many as there can be if fewer would loop past a
    /// driver's cap.
    fn block_size(&self, b: &mut Builder, region: Op, loops: &[Op], target: &TargetInfo) -> Value {
        let preferred = target.block_threads_up_to(self.preferred_threads(b, loops, target));
        if target.rules_out(|it| it.device.loop_cap.is_some()) {
            return b.index(preferred);
        }
        let work = self.work_in_block(b, region, loops);
        let safe = |cap: u32| preferred * i64::from(cap / 2);
        let known_work = b.constant_int(work);
        let may_pass = |&cap: &u32| known_work.is_none_or(|work| work > safe(cap));
        let Some(cap) = target.ask(|it| it.device.loop_cap.filter(may_pass)) else {
            return b.index(preferred);
        };
        let too_much = b.cmpi_int(IntPredicate::Sgt, work, safe(cap));
        let limit = b.index(target.block_threads_up_to(i64::MAX));
        let preferred = b.index(preferred);
        b.select(too_much, limit, preferred)
    }

    /// The iterations that the threads of one block share, as far as the host can count them.
    fn work_in_block(&self, b: &mut Builder, region: Op, loops: &[Op]) -> Value {
        let mut work = b.index(0);
        for &op in loops {
            let mut factors = match &self.loops[&op].trips {
                Some(trips) if Dims::of(b, op).blocks().is_empty() => trips.clone(),
                _ => continue,
            };
            let around = b.ancestors(op).filter(|&outer| b.kind(outer) == scf::FOR);
            for outer in around.collect::<Vec<_>>() {
                let bounds @ [_, _, step] = scf::For(outer).bounds(b);
                if b.ty(step) == Type::INDEX {
                    factors.extend(host::trip_count(b, region, bounds));
                }
            }
            let own = b.product(factors);
            work = b.add(work, own);
        }
        work
    }

    fn preferred_threads(&self, ir: &Ir, loops: &[Op], target: &TargetInfo) -> i64 {
        let profile = Profile::of(target);
        let asked = loops
            .first()
            .and_then(|&op| ir.attr(op, gangplank::THREADS));
        if let Some(&[threads]) = asked.and_then(Attr::as_dense_array) {
            return threads;
        }
        let threads = match *loops {
            [only] if !scf::Parallel(only).reduces(ir) => profile.independent_block,
            [only] if !Dims::of(ir, only).blocks().is_empty() => profile.reduction_block.on(target),
            _ => profile.cooperative_block,
        };
        let Some(cache) = target.ask(|it| it.device.l1_cache_size_in_bytes) else {
            return threads;
        };
        // What the threads touch side by side should still be in the cache when their neighbours
        // want the rest of it.
        let bytes = loops.iter().map(|&op| bytes_touched(ir, op));
        let fitting = i64::from(cache) / bytes.fold(1, i64::max);
        threads.min(1 << fitting.max(1).ilog2())
    }

    /// No more threads than there are iterations for, and room for the other dimensions unless this
    /// is the `last`.
    fn wanted_threads(&self, b: &mut Builder, loops: &[Op], dim: ParDim, last: bool) -> Value {
        let most = if last { 1024 } else { 64 };
        if let Some(count) = self.most_iterations(b, loops, dim) {
            return b.index((count.min(most) as u64).next_power_of_two() as i64);
        }
        // The rows of a tall array may be short. Only a lone loop can afford a block size that
        // varies.
        let mut width = b.index(most);
        if let &[only] = loops
            && !last
            && !scf::Parallel(only).reduces(b)
            && let Some(trips) = &self.loops[&only].trips
            && let Some(group) = self.loops[&only].groups.first()
            && group.dims.contains(dim.into())
        {
            for narrow in [16, 4] {
                let fits = b.cmpi_int(IntPredicate::Sle, trips[group.positions[0]], narrow);
                let narrow = b.index(narrow);
                width = b.select(fits, narrow, width);
            }
        }
        width
    }

    /// The most iterations that any of `loops` shares along `dim`, if the compiler can tell.
    fn most_iterations(&self, ir: &Ir, loops: &[Op], dim: ParDim) -> Option<i64> {
        let mut most = 1;
        for &op in loops {
            let LoopPlan { groups, trips, .. } = &self.loops[&op];
            let known: Vec<Option<i64>> = scf::Parallel(op).static_trips(ir).collect();
            for group in groups.iter().filter(|it| it.dims.contains(dim.into())) {
                let times = |count: i64, &at: &usize| count.checked_mul(known[at]?);
                let count = group.positions.iter().try_fold(1, times);
                most = most.max(match (count, &group.positions[..]) {
                    (None, &[only]) => upper_bound(ir, trips.as_ref()?[only], &|_| None)?,
                    _ => count?,
                });
            }
        }
        Some(most)
    }

    /// How many blocks can have their own copies of these allocations.
    fn blocks_with_scratch(
        &self,
        b: &mut Builder,
        allocations: &[Op],
        target: &TargetInfo,
    ) -> Value {
        let mut in_block = b.index(1);
        for &alloca in allocations {
            let owners: Dims = b
                .ancestors(alloca)
                .map(|outer| Dims::of(b, outer).threads())
                .collect();
            let bytes = private::size_in_bytes(b, alloca);
            let copies = self.units(b, owners);
            let bytes = b.mul(bytes, copies);
            in_block = b.add(in_block, bytes);
        }
        let usual = b.index(Profile::of(target).scratch_bytes);
        let most = b.index(target.ask(|it| it.device.max_binding_bytes) as i64);
        let usual = b.binary(arith::DIVSI, usual, in_block);
        let most = b.binary(arith::DIVSI, most, in_block);
        let wanted = b.binary_int(arith::MAXSI, usual, FEW_BLOCKS);
        let wanted = b.binary_int(arith::MINSI, wanted, MAX_PARTIALS);
        let blocks = b.binary(arith::MINSI, wanted, most);
        b.binary_int(arith::MAXSI, blocks, 1)
    }

    /// Sizes the `open` block dimensions of a loop. Together they get at most `with_scratch`
    /// blocks.
    fn choose_blocks(
        &mut self,
        b: &mut Builder,
        op: Op,
        open: Dims,
        with_scratch: Option<Value>,
        target: &TargetInfo,
    ) {
        let mut plan = self.loops.remove(&op).expect("every loop has a plan");
        let LoopPlan { groups, trips, .. } = &mut plan;
        let reduces = scf::Parallel(op).reduces(b);
        let mut most_blocks = with_scratch.or_else(|| reduces.then(|| b.index(MAX_PARTIALS)));
        match trips {
            None => {
                if let Some(dim) = open.members().next() {
                    let blind = b.index(BLIND_BLOCKS);
                    self.widths[dim as usize] =
                        with_scratch.map_or(blind, |most| b.binary(arith::MINSI, most, blind));
                }
            }
            Some(trips) => {
                let steps: Values = groups.iter().map(|it| self.steps(b, it, trips)).collect();
                let mut budget = reduces.then(|| elements_per_thread(b, op, &steps, target));
                for (group, steps) in groups.iter_mut().zip(steps) {
                    if group.dims.blocks().is_empty() {
                        continue;
                    }
                    let fixed = self.units(b, group.dims.blocks() - open);
                    let steps = b.ceil_div(steps, fixed);
                    let Some(dim) = (group.dims & open).members().next() else {
                        group.per_thread = Some(steps);
                        continue;
                    };
                    let per_thread = per_thread(b, steps, &mut budget, most_blocks);
                    self.widths[dim as usize] = b.ceil_div(steps, per_thread);
                    group.per_thread = Some(per_thread);
                    if with_scratch.is_some()
                        && let Some(left) = &mut most_blocks
                    {
                        let taken = b.binary_int(arith::MAXSI, self.width(dim), 1);
                        *left = b.binary(arith::DIVSI, *left, taken);
                    }
                }
            }
        }
        self.loops.insert(op, plan);
    }

    /// How many times the threads of one block would have to step to cover a group alone.
    fn steps(&self, b: &mut Builder, group: &Group, trips: &[Value]) -> Value {
        let count = b.product(group.positions.iter().map(|&at| trips[at]));
        let threads = self.units(b, group.dims.threads());
        b.ceil_div(count, threads)
    }
}

/// The threads of a loop that has a block of its own, if an earlier pass has the host count them.
/// They are then the limit of its replicated region.
fn chosen_by_host(ir: &Ir, loops: &[Op]) -> Option<Value> {
    let outermost = *loops.first()?;
    ir.attr(outermost, gangplank::THREADS)?;
    let mut ops = ir.children(outermost);
    let region = ops.find(|&op| ir.kind(op) == gangplank::REPLICATE)?;
    ir.operands(region).first().copied()
}

/// The bytes that the accesses inside `op` move, counting each once.
fn bytes_touched(ir: &Ir, op: Op) -> i64 {
    let bytes = |access: Op| {
        // An access moves its result if it has one, and otherwise its first operand.
        let mut moved = ir
            .results(access)
            .chain(ir.operands(access).iter().copied());
        let (scalar, parts) = ir.ty(moved.next().expect("it has a memref")).parts();
        scalar_bytes(scalar) * parts as i64
    };
    let accesses = ir.collect(op, |inner| ir.accesses(inner).next().is_some());
    accesses.into_iter().map(bytes).sum()
}

/// How many iterations of a reduction each thread should combine before threads have to talk to
/// each other.
fn elements_per_thread(b: &mut Builder, op: Op, steps: &[Value], target: &TargetInfo) -> Value {
    // An iteration that loops is work enough, and software drivers cap a thread's iterations.
    if has_loops(b, op) {
        return b.index(1);
    }
    match Profile::of(target).per_thread {
        target::PerThread::FillGrid { blocks, least } => {
            let all = b.product(steps.iter().copied());
            let share = b.binary_int(arith::DIVSI, all, blocks);
            b.binary_int(arith::MAXSI, share, least)
        }
        target::PerThread::Fixed { costly, .. } if hides_loops(b, op) => b.index(costly),
        target::PerThread::Fixed { usual, .. } => b.index(usual),
    }
}

/// The iterations per thread along one axis, taken out of `budget`.
fn per_thread(
    b: &mut Builder,
    steps: Value,
    budget: &mut Option<Value>,
    most_blocks: Option<Value>,
) -> Value {
    let mut count = b.index(1);
    if let Some(budget) = budget
        && b.constant_int(*budget) != Some(1)
    {
        let taken = b.binary(arith::MINSI, steps, *budget);
        count = b.binary_int(arith::MAXSI, taken, 1);
        *budget = b.binary(arith::DIVSI, *budget, count);
    }
    if let Some(most) = most_blocks {
        let least = b.ceil_div(steps, most);
        count = b.binary(arith::MAXSI, count, least);
    }
    count
}

/// Gives each axis an induction variable of its own where that keeps neighbouring threads on
/// neighbouring iterations, which spares the divisions that running through them as one takes.
fn groups(ir: &Ir, parallel: scf::Parallel) -> Vec<Group> {
    let dims = Dims::of(ir, parallel.0);
    let group = |positions: &[usize], dims| Group {
        positions: positions.into(),
        dims,
        per_thread: None,
    };
    if let Some(mapping) = parallel.mapping(ir) {
        let mut left = dims;
        let mut groups = Vec::new();
        for (at, dim) in mapping.into_iter().enumerate().rev() {
            groups.push(group(&[at], left & dim.into()));
            left -= dim.into();
        }
        if left.is_empty() {
            return groups;
        }
    }
    let order = fastest_first(ir, parallel);
    let axes: Vec<Dims> = Axis::ALL
        .iter()
        .map(|&axis| dims & Dims::along(axis))
        .filter(|dims| !dims.is_empty())
        .collect();
    let innermost = dims.members().next();
    let in_step = innermost.is_some_and(|dim| axes[0].contains(dim.into()));
    let separate = if in_step {
        axes.len().min(order.len()) - 1
    } else {
        0
    };
    let mut groups: Vec<Group> = (0..separate)
        .map(|at| group(&[order[at]], axes[at]))
        .collect();
    let rest = axes[separate..].iter().copied().collect();
    groups.push(group(&order[separate..], rest));
    groups
}
