//! What one thread does to run code that the program runs once per iteration or unit.
//!
//! At each level of a nest some thread dimensions are *active*, because a loop or region around it
//! has given their threads different work. The threads along the others are *idle* there, and wait
//! for an inner loop. They all compute the level's values, so that they have them, but only the
//! first of them, the *leader*, has effects.
//!
//! Every thread of a block must reach each barrier. So code that may have one, which we call
//! *cooperative*, is [predicated](crate::transforms::predicate): a thread with nothing to do goes
//! through it with its effects turned off.

use gangplank_frontend::dialects::gpu::SIZE_FIELDS;
use gangplank_frontend::dialects::{arith, gangplank, gpu, memref, scf};
use gangplank_frontend::enums::{IntPredicate, ParDim};
use gangplank_frontend::ir::Effects;
use gangplank_frontend::layout::scalar_bytes;
use gangplank_frontend::{
    Attr, Block, Builder, Diagnostic, Ir, Mapping, NewOp, Op, Position, Result, Traits, Type,
    Value, Values,
};

use super::geometry::Geometry;
use super::private::{self, may_need_scratch};
use super::slots::{Slots, scratch};
use crate::analysis::dims::{self, Dims, axis_of};
use crate::analysis::target::{Profile, TargetInfo};
use crate::analysis::uniformity::Uniformity;
use crate::schedule::reducer::all_reduce;
use crate::transforms::predicate::{placeholders, select_each};

/// Which threads have work at one place in a nest.
#[derive(Clone, Copy, Default)]
pub(super) struct Level {
    active: Dims,
    /// False in a thread that is off. With `None`, all threads are on.
    pub(super) predicate: Option<Value>,
    /// How many threads share loops, inside a replicated region that doesn't take them all.
    pub(super) sharers: Option<Value>,
}

impl Level {
    /// The level inside a loop or region that gives work to `dims`.
    pub(super) fn inside(mut self, dims: Dims) -> Self {
        self.active |= dims;
        self
    }

    pub(super) fn with_predicate(self, predicate: Option<Value>) -> Self {
        Self { predicate, ..self }
    }

    /// Also turns off the threads for which `condition` is false.
    pub(super) fn restrict(self, b: &mut Builder, condition: Value) -> Self {
        let both = self.predicate.map_or(condition, |on| b.and(on, condition));
        self.with_predicate(Some(both))
    }

    pub(super) fn is_on(self, b: &mut Builder) -> Value {
        self.predicate.unwrap_or_else(|| b.bool(true))
    }
}

/// The accesses since the last barrier that other threads of the unit may depend on.
#[derive(Clone, Copy, Default)]
pub(super) struct Hazards {
    by_leader: Effects,
    by_all: Effects,
}

impl Hazards {
    /// Accounts for the next accesses, and says whether a barrier must come before them.
    fn admit(&mut self, effects: Effects, by_leader: bool) -> bool {
        let earlier = if by_leader {
            self.by_all
        } else {
            self.by_all | self.by_leader
        };
        let touches = |effects: Effects| effects.intersects(Effects::READS | Effects::WRITES);
        let conflicts = earlier.contains(Effects::WRITES) && touches(effects)
            || effects.contains(Effects::WRITES) && touches(earlier);
        if conflicts {
            *self = Self::default();
        }
        if by_leader {
            self.by_leader |= effects;
        } else {
            self.by_all |= effects;
        }
        conflicts
    }

    pub(super) fn any(self) -> bool {
        (self.by_all | self.by_leader).intersects(Effects::READS | Effects::WRITES)
    }
}

/// Builds the body of one launch.
pub(super) struct Emitter<'a> {
    pub(super) geometry: &'a Geometry,
    pub(super) uniformity: &'a Uniformity,
    launch: gpu::Launch,
    /// Where the host prepares this launch.
    pub(super) host: Position,
    /// From the values of the region to those of the launch.
    pub(super) mapping: Mapping,
    target: &'a TargetInfo,
    workgroup_bytes: i64,
    interleaves: bool,
    /// The first op that could not be emitted. Emission goes on, and its IR is then discarded.
    error: Option<Diagnostic>,
}

impl<'a> Emitter<'a> {
    /// Starts a launch, and returns where its code goes.
    pub(super) fn start(
        b: &mut Builder,
        geometry: &'a Geometry,
        uniformity: &'a Uniformity,
        target: &'a TargetInfo,
    ) -> (Self, Position) {
        use ParDim::*;
        let mut sizes =
            [BlockX, BlockY, BlockZ, ThreadX, ThreadY, ThreadZ].map(|dim| geometry.width(dim));
        sizes[0] = geometry.if_launched(b, sizes[0]);
        let groups: Vec<(&str, &[Value])> = SIZE_FIELDS.into_iter().zip(sizes.chunks(1)).collect();
        let launch = b.insert(NewOp::new(gpu::LAUNCH).groups(&groups).regions(1));
        if geometry.is_one_row {
            b.set_attr(launch, dims::ONE_ROW, Attr::Unit);
        }
        let (body, _) = b.open_region(launch, 0, &[Type::INDEX; 12]);
        let end = b.at_end(body).statement(gpu::TERMINATOR, &[]);
        let emitter = Self {
            geometry,
            uniformity,
            launch: gpu::Launch(launch),
            host: Position::Before(launch),
            mapping: Mapping::default(),
            target,
            workgroup_bytes: 0,
            interleaves: Profile::of(target).interleaves_arrays,
            error: None,
        };
        (emitter, Position::Before(end))
    }

    pub(super) fn mark_launch(&self, ir: &mut Ir, name: &'static str, value: Attr) {
        ir.set_attr(self.launch.0, name, value);
    }

    pub(super) fn fail(&mut self, error: Diagnostic) {
        self.error.get_or_insert(error);
    }

    pub(super) fn finish(self) -> Result<()> {
        self.error.map_or(Ok(()), Err)
    }

    fn id(&self, ir: &Ir, dim: ParDim) -> Value {
        let ids = if dim >= ParDim::BlockX {
            self.launch.block_ids(ir)
        } else {
            self.launch.thread_ids(ir)
        };
        ids[axis_of(dim) as usize]
    }

    fn width(&self, ir: &Ir, dim: ParDim) -> Value {
        let width = self.geometry.width(dim);
        if ir.constant(width).is_some() {
            width
        } else if dim >= ParDim::BlockX {
            self.launch.grid_dims(ir)[axis_of(dim) as usize]
        } else {
            self.launch.block_dims(ir)[axis_of(dim) as usize]
        }
    }

    /// How many threads or blocks lie along `dims`.
    pub(super) fn units(&self, b: &mut Builder, dims: Dims) -> Value {
        let widths: Values = dims.members().map(|dim| self.width(b, dim)).collect();
        b.product(widths)
    }

    /// A thread's number among those along `dims`, the innermost counting fastest.
    pub(super) fn linear_id(&self, b: &mut Builder, dims: Dims) -> Value {
        dims.members().rev().fold(b.index(0), |outer, dim| {
            let id = self.id(b, dim);
            let width = self.width(b, dim);
            let start = b.mul(outer, width);
            b.add(start, id)
        })
    }

    pub(super) fn idle_threads(&self, level: Level) -> Dims {
        self.geometry.used.threads() - level.active
    }

    /// The condition that a thread has the effects of `level`. With `None`, all threads do.
    pub(super) fn leads(&self, b: &mut Builder, mut level: Level) -> Option<Value> {
        for dim in self.idle_threads(level).members() {
            let id = self.id(b, dim);
            let is_first = b.cmpi_int(IntPredicate::Eq, id, 0);
            level = level.restrict(b, is_first);
        }
        level.predicate
    }

    /// Has the first thread of the block do `stores`.
    pub(super) fn store_once(&self, b: &mut Builder, stores: &[(Slots, Value)], slot: Value) {
        let leads = self.leads(b, Level::default());
        branch_on(b, leads, &[], |b| {
            for &(slots, value) in stores {
                slots.store(b, value, slot);
            }
            Values::new()
        });
    }

    /// Emits `block` with `arguments`. Returns what it yields, and what it leaves to be waited for.
    pub(super) fn block(
        &mut self,
        b: &mut Builder,
        block: Block,
        arguments: &[Value],
        level: Level,
    ) -> (Values, Hazards) {
        let originals = Values::from(b.arguments(block));
        self.mapping.extend(originals, arguments.iter().copied());
        let terminator = b.terminator(block);
        let ops: Vec<Op> = b.ops(block).filter(|&op| op != terminator).collect();
        let hazards = self.sequence(b, &ops, level);
        (self.mapping.get_all(b.yielded(block)), hazards)
    }

    /// Emits `ops`, with a barrier wherever the threads of a unit must wait for each other.
    pub(super) fn sequence(&mut self, b: &mut Builder, ops: &[Op], level: Level) -> Hazards {
        let shared = !self.idle_threads(level).is_empty();
        let mut hazards = Hazards::default();
        for &op in ops {
            b.loc = b.loc(op);
            let effects = b.effects(op);
            let cooperative = is_cooperative(b, op);
            let by_leader = effects.contains(Effects::WRITES) && !cooperative;
            let before = hazards;
            if b.kind(op) == gpu::BARRIER {
                hazards = Hazards::default();
            } else if shared && hazards.admit(effects, by_leader) {
                b.statement(gpu::BARRIER, &[]);
            } else if b.attr(op, gangplank::NOWAIT).is_some() {
                hazards = before;
            }
            match b.kind(op) {
                memref::ALLOCA => self.allocate(b, op, level),
                gpu::BARRIER => _ = b.statement(gpu::BARRIER, &[]),
                gangplank::ALL_REDUCE => self.copy_if(b, op, None),
                scf::PARALLEL => self.shared_loop(b, scf::Parallel(op), level),
                gangplank::REPLICATE => self.replicate(b, op, level),
                _ if cooperative => self.control_flow(b, op, level),
                _ if by_leader => self.by_leader(b, op, level),
                _ if effects.is_empty() => self.copy_if(b, op, None),
                _ => self.copy_if(b, op, level.predicate),
            }
        }
        hazards
    }

    /// Copies `op` for the threads where `condition` holds. The others get placeholders.
    fn copy_if(&mut self, b: &mut Builder, op: Op, condition: Option<Value>) {
        let otherwise = condition.map_or(Values::new(), |_| placeholders(b, op));
        let results = branch_on(b, condition, &otherwise, |b| {
            let copy = b.copy(op, &mut self.mapping);
            b.results(copy).collect()
        });
        self.mapping.extend(b.results(op), results);
    }

    /// The leader runs `op`, and broadcasts its results to the idle threads.
    fn by_leader(&mut self, b: &mut Builder, op: Op, level: Level) {
        let leads = self.leads(b, level);
        self.copy_if(b, op, leads);
        let used: Values = b.results(op).filter(|&result| b.is_used(result)).collect();
        let idle = self.idle_threads(level);
        if idle.is_empty() || used.is_empty() {
            return;
        }
        if used.iter().any(|&result| !Slots::can_hold(b.ty(result))) {
            let message =
                "both writes memory and gives a result that threads can't hand to each other";
            return self.fail(b.op_error(op, message));
        }
        // The broadcast is a reduction that prefers the tuple whose last value says that it leads.
        let mut tuple = self.mapping.get_all(&used);
        tuple.extend(leads);
        let flag = used.len();
        let broadcast = all_reduce(b, idle, &tuple, |b, lhs, rhs| {
            let mut chosen = select_each(b, lhs[flag], &lhs[..flag], rhs);
            chosen.push(b.or(lhs[flag], rhs[flag]));
            chosen
        });
        self.mapping.extend(used, broadcast);
    }

    fn replicate(&mut self, b: &mut Builder, op: Op, level: Level) {
        let dims = dims::listed(b, op).expect("it has dimensions").to_vec();
        let zero = b.index(0);
        let one = b.index(1);
        let ids = dims.iter().map(|&dim| match dim {
            ParDim::Sequential => zero,
            _ => self.id(b, dim),
        });
        let widths = dims.iter().map(|&dim| match dim {
            ParDim::Sequential => one,
            _ => self.width(b, dim),
        });
        let mut arguments: Values = ids.chain(widths).collect();
        let body = b.body(op);
        let mut level = level.inside(Dims::of(b, op));
        if let (&[limit], [id, width]) = (b.operands(op), &mut *arguments)
            && limit != self.geometry.width(ParDim::ThreadX)
        {
            let limit = b.binary_int(arith::MAXSI, self.mapping.get(limit), 1);
            *width = b.binary(arith::MINSI, limit, *width);
            let is_unit = b.cmpi(IntPredicate::Slt, *id, *width);
            level = level.restrict(b, is_unit);
            level.sharers = Some(*width);
        }
        self.block(b, body, &arguments, level);
    }

    /// Gives each unit its own copy of an array: in the thread's memory if the unit is one thread,
    /// else in workgroup memory if all copies fit there, and else in a scratch buffer.
    fn allocate(&mut self, b: &mut Builder, alloca: Op, level: Level) {
        let fits_thread = self.idle_threads(level).is_empty() && !may_need_scratch(b, alloca);
        if fits_thread || private::is_tile(b, alloca) {
            b.copy(alloca, &mut self.mapping);
            return;
        }
        let mut owners = level.active.threads();
        let mut host = b.at(self.host);
        let size = private::size_in_bytes(&mut host, alloca);
        let units = self.geometry.units(&mut host, owners);
        let in_block = host.mul(size, units);
        // Half of the workgroup memory is left for reductions.
        let with_spare = |len: i64| self.workgroup_bytes.saturating_add(len).saturating_mul(2);
        let bytes = match host.constant_int(in_block) {
            Some(len) if self.target.has_workgroup_bytes(with_spare(len)) => {
                self.workgroup_bytes += len;
                b.workgroup_array(len, Type::I8)
            }
            _ => {
                owners |= self.geometry.used.blocks();
                let blocks = self.geometry.units(&mut host, self.geometry.used.blocks());
                let all = host.mul(in_block, blocks);
                if self.interleaves
                    && !level.active.threads().is_empty()
                    && private::can_interleave(b, alloca)
                {
                    return self.interleave(b, alloca, all, level.active.threads());
                }
                let mut host = b.at(self.host);
                scratch(&mut host, Type::I8, all)
            }
        };
        let owner = self.linear_id(b, owners);
        let shift = b.mul(owner, size);
        let view = private::view_in(b, alloca, bytes, shift);
        self.mapping.insert(b.result(alloca), view);
    }

    /// Gives the threads along `owners` interleaved copies, in a scratch buffer of so many `bytes`.
    fn interleave(&mut self, b: &mut Builder, alloca: Op, bytes: Value, owners: Dims) {
        let element = b.ty(b.result(alloca)).element();
        let mut host = b.at(self.host);
        let len = host.binary_int(arith::DIVSI, bytes, scalar_bytes(element));
        let elements = scratch(&mut host, element, len);
        let place = [self.geometry.used.blocks(), owners].map(|dims| self.linear_id(b, dims));
        let threads = self.units(b, owners);
        let view = private::interleaved(b, alloca, elements, place, threads);
        self.mapping.insert(b.result(alloca), view);
    }
}

/// Whether the threads of a block must go through `op` together.
pub(super) fn is_cooperative(ir: &Ir, op: Op) -> bool {
    involves_block(ir, op) || has_cooperative_body(ir, op)
}

pub(super) fn has_cooperative_body(ir: &Ir, op: Op) -> bool {
    ir.any_inside(op, |inner| involves_block(ir, inner))
}

fn involves_block(ir: &Ir, op: Op) -> bool {
    matches!(ir.kind(op), scf::PARALLEL | gangplank::REPLICATE)
        || ir.has(op, Traits::CONVERGENT)
        || may_need_scratch(ir, op)
}

/// Runs `then` where `condition` holds, or everywhere if there is none. The other threads get
/// `others` for its results.
pub(super) fn branch_on(
    b: &mut Builder,
    condition: Option<Value>,
    others: &[Value],
    then: impl FnOnce(&mut Builder) -> Values,
) -> Values {
    let Some(condition) = condition else {
        return then(b);
    };
    if others.is_empty() {
        b.when(condition, |b| drop(then(b)));
        return Values::new();
    }
    let types = b.types(others);
    b.if_else(condition, &types, then, |_| others.into())
}
