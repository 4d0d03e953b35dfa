//! What one thread does to run code that the program runs once per iteration or unit.
//!
//! At each level of a nest some thread dimensions are *active*, because a loop or region around it
//! has given their threads different work. The threads along the others are *idle* there, and wait
//! for an inner loop. They all compute the level's values, so that they have them, but only the
//! first of them, the *leader*, has effects.
//!
//! Every thread of a block must reach each barrier. So where code has barriers, a thread with
//! nothing to do is not branched around it: it goes along under a *mask* that turns its effects
//! off.

use gangplank_frontend::dialects::gpu::SIZE_FIELDS;
use gangplank_frontend::dialects::{arith, gangplank, gpu, memref, scf};
use gangplank_frontend::enums::{IntPredicate, ParDim};
use gangplank_frontend::ir::Effects;
use gangplank_frontend::{
    Block, Builder, Ir, Mapping, NewOp, Op, Position, Result, Traits, Type, Value, Values,
};

use super::geometry::Geometry;
use super::private::may_need_scratch;
use super::reducer::all_reduce;
use super::slots::{Slots, both, placeholder};
use crate::analysis::dims::{Dims, axis_of};

#[derive(Clone, Copy, Default)]
pub(super) struct Level {
    pub(super) active: Dims,
    /// False for a thread that only goes along; `None` if all take part.
    pub(super) mask: Option<Value>,
    /// The outermost op in which the threads of a block have different work. Values from outside it
    /// are uniform.
    pub(super) divergent_in: Option<Op>,
    /// How many threads share loops, inside a replicated region that doesn't take them all.
    pub(super) sharers: Option<Value>,
}

impl Level {
    /// The level of the body of `op`, which gives work to `dims`.
    pub(super) fn inside(self, op: Op, dims: Dims) -> Self {
        let divergent_in = self
            .divergent_in
            .or((!dims.threads().is_empty()).then_some(op));
        Self {
            active: self.active | dims,
            divergent_in,
            ..self
        }
    }

    pub(super) fn masked(self, b: &mut Builder, condition: Value) -> Self {
        Self {
            mask: both(b, self.mask, Some(condition)),
            ..self
        }
    }

    pub(super) fn is_uniform(self, ir: &Ir, values: &[Value]) -> bool {
        let is_outside =
            |op, &value| ir.constant(value).is_some() || !ir.is_defined_inside(value, op);
        self.divergent_in
            .is_none_or(|op| values.iter().all(|value| is_outside(op, value)))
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
        *(if by_leader {
            &mut self.by_leader
        } else {
            &mut self.by_all
        }) |= effects;
        conflicts
    }

    pub(super) fn any(self) -> bool {
        (self.by_all | self.by_leader).intersects(Effects::READS | Effects::WRITES)
    }
}

pub(super) struct Emitter<'a> {
    pub(super) geometry: &'a Geometry,
    pub(super) launch: gpu::Launch,
    /// Where the host prepares this launch.
    pub(super) host: Position,
    /// From the values of the region to those of the launch.
    pub(super) mapping: Mapping,
    pub(super) workgroup_bytes_left: i64,
}

impl<'a> Emitter<'a> {
    /// Starts a launch, and returns where its code goes.
    pub(super) fn start(
        b: &mut Builder,
        geometry: &'a Geometry,
        workgroup_bytes: i64,
    ) -> (Self, Position) {
        use ParDim::*;
        let mut sizes =
            [BlockX, BlockY, BlockZ, ThreadX, ThreadY, ThreadZ].map(|dim| geometry.width(dim));
        sizes[0] = geometry.if_launched(b, sizes[0]);
        let groups: Vec<(&str, &[Value])> = SIZE_FIELDS.into_iter().zip(sizes.chunks(1)).collect();
        let launch = b.insert(NewOp::new(gpu::LAUNCH).groups(&groups).regions(1));
        let (body, _) = b.open_region(launch, 0, &[Type::INDEX; 12]);
        let end = b.at_end(body).statement(gpu::TERMINATOR, &[]);
        let host = Position::Before(launch);
        let launch = gpu::Launch(launch);
        let mapping = Mapping::default();
        (
            Self {
                geometry,
                launch,
                host,
                mapping,
                workgroup_bytes_left: workgroup_bytes,
            },
            Position::Before(end),
        )
    }

    pub(super) fn id(&self, ir: &Ir, dim: ParDim) -> Value {
        let ids = if dim >= ParDim::BlockX {
            self.launch.block_ids(ir)
        } else {
            self.launch.thread_ids(ir)
        };
        ids[axis_of(dim) as usize]
    }

    pub(super) fn width(&self, ir: &Ir, dim: ParDim) -> Value {
        let widths = if dim >= ParDim::BlockX {
            self.launch.grid_dims(ir)
        } else {
            self.launch.block_dims(ir)
        };
        Some(self.geometry.width(dim))
            .filter(|&width| ir.constant(width).is_some())
            .unwrap_or(widths[axis_of(dim) as usize])
    }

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

    /// Whether a thread has the effects of `level`.
    pub(super) fn leads(&self, b: &mut Builder, level: Level) -> Option<Value> {
        self.idle_threads(level)
            .members()
            .fold(level.mask, |leads, dim| {
                let id = self.id(b, dim);
                let first = b.cmpi_int(IntPredicate::Eq, id, 0);
                both(b, leads, Some(first))
            })
    }

    pub(super) fn store_once(&self, b: &mut Builder, stores: &[(Slots, Value)], slot: Value) {
        let leads = self.leads(b, Level::default());
        guarded(b, leads, &[], |b| {
            stores
                .iter()
                .for_each(|&(slots, value)| slots.store(b, value, slot));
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
    ) -> Result<(Values, Hazards)> {
        self.mapping.extend(
            b.arguments(block).iter().copied(),
            arguments.iter().copied(),
        );
        let terminator = b.terminator(block);
        let ops: Vec<Op> = b.ops(block).filter(|&op| op != terminator).collect();
        let hazards = self.sequence(b, &ops, level)?;
        Ok((self.mapping.get_all(b.operands(terminator)), hazards))
    }

    pub(super) fn sequence(
        &mut self,
        b: &mut Builder,
        ops: &[Op],
        level: Level,
    ) -> Result<Hazards> {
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
                gpu::BARRIER => drop(b.statement(gpu::BARRIER, &[])),
                scf::PARALLEL => self.shared_loop(b, op, level)?,
                gangplank::REPLICATE => self.replicate(b, op, level)?,
                _ if cooperative => self.control_flow(b, op, level)?,
                _ if by_leader => self.by_leader(b, op, level)?,
                _ => self.copy_if(b, op, level.mask.filter(|_| !effects.is_empty())),
            }
        }
        Ok(hazards)
    }

    fn copy_if(&mut self, b: &mut Builder, op: Op, condition: Option<Value>) {
        let types: Vec<Type> = b.results(op).map(|result| b.ty(result)).collect();
        let results = guarded(b, condition, &types, |b| {
            let copy = b.copy(op, &mut self.mapping);
            b.results(copy).collect()
        });
        self.mapping.extend(b.results(op), results);
    }

    /// The leader runs `op`, and hands its results to the idle threads.
    fn by_leader(&mut self, b: &mut Builder, op: Op, level: Level) -> Result<()> {
        let leads = self.leads(b, level);
        self.copy_if(b, op, leads);
        let used: Values = b.results(op).filter(|&result| b.is_used(result)).collect();
        let idle = self.idle_threads(level);
        let Some(leads) = leads.filter(|_| !idle.is_empty() && !used.is_empty()) else {
            return Ok(());
        };
        if used.iter().any(|&result| !Slots::can_hold(b.ty(result))) {
            return Err(b.op_error(
                op,
                "both writes memory and gives a result that threads can't hand to each other",
            ));
        }
        let mut tuple = self.mapping.get_all(&used);
        tuple.push(leads);
        let handed = all_reduce(b, idle, &tuple, |b, lhs, rhs| {
            let has_left = lhs[used.len()];
            let has_right = rhs[used.len()];
            let mut chosen: Values = lhs
                .iter()
                .zip(rhs)
                .take(used.len())
                .map(|(&x, &y)| b.select(has_left, x, y))
                .collect();
            chosen.push(b.binary(arith::ORI, has_left, has_right));
            chosen
        });
        self.mapping.extend(used, handed);
        Ok(())
    }

    fn replicate(&mut self, b: &mut Builder, op: Op, level: Level) -> Result<()> {
        let dims = crate::analysis::dims::listed(b, op)
            .unwrap_or_default()
            .to_vec();
        let zero = b.index(0);
        let one = b.index(1);
        let ids = dims.iter().map(|&dim| {
            if dim == ParDim::Sequential {
                zero
            } else {
                self.id(b, dim)
            }
        });
        let widths = dims.iter().map(|&dim| {
            if dim == ParDim::Sequential {
                one
            } else {
                self.width(b, dim)
            }
        });
        let mut arguments: Values = ids.chain(widths).collect();
        let body = b.body(op);
        let mut level = level.inside(op, Dims::of(b, op));
        if let (&[limit], [id, width]) = (b.operands(op), &mut *arguments) {
            let limit = b.binary_int(arith::MAXSI, self.mapping.get(limit), 1);
            *width = b.binary(arith::MINSI, limit, *width);
            let is_unit = b.cmpi(IntPredicate::Slt, *id, *width);
            level = Level {
                sharers: Some(*width),
                ..level.masked(b, is_unit)
            };
        }
        self.block(b, body, &arguments, level).map(drop)
    }
}

/// Whether the threads of a block must go through `op` together.
pub(super) fn is_cooperative(ir: &Ir, op: Op) -> bool {
    involves_block(ir, op) || has_cooperative_body(ir, op)
}

pub(super) fn has_cooperative_body(ir: &Ir, op: Op) -> bool {
    ir.find(op, &mut |inner| involves_block(ir, inner))
        .is_some()
}

fn involves_block(ir: &Ir, op: Op) -> bool {
    matches!(ir.kind(op), scf::PARALLEL | gangplank::REPLICATE)
        || ir.has(op, Traits::CONVERGENT)
        || may_need_scratch(ir, op)
}

/// Runs `then` where `condition` holds. Other threads get placeholders for its results.
pub(super) fn guarded(
    b: &mut Builder,
    condition: Option<Value>,
    types: &[Type],
    then: impl FnOnce(&mut Builder) -> Values,
) -> Values {
    let others: Values = condition
        .iter()
        .flat_map(|_| types)
        .map(|&ty| placeholder(b, ty))
        .collect();
    guarded_or(b, condition, &others, then)
}

pub(super) fn guarded_or(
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
