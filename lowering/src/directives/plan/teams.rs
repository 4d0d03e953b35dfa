//! How a team runs. In order of preference:
//!
//! 1. It is *dissolved* if no program can tell: its code runs once, and its loops are the same as
//!    loops outside any team.
//! 2. It is a parallel *loop* over its units, if those share no loop and never wait for each other.
//! 3. It stays a *replicated* region.

use gangplank_frontend::dialects::scf::Bounds;
use gangplank_frontend::dialects::{arith, gangplank, gpu};
use gangplank_frontend::enums::ParDim;
use gangplank_frontend::ir::Effects;
use gangplank_frontend::op_def::AccessKind;
use gangplank_frontend::{Builder, Diagnostic, Op, Position, Result, Traits, Value, Values};
use indexmap::IndexMap;

use super::{Place, Planner, is_numbered};
use crate::analysis::dims::Dims;
use crate::analysis::variables::{changes, is_local, is_scalar, written};
use crate::directives::loops::empty_loop;
use crate::directives::nest::{
    Chunks, Loop, Mode, Reduction, Team, is_reduced, unit, uses_of_variable, within,
};
use crate::directives::reductions::Rows;
use crate::directives::variables::{LiveOut, Treatment, treatment};

/// The most threads that a team can have if only the device works out how many it wants.
const ROOM_FOR_THREADS: i64 = 256;

/// The loops that a team's units share, and along which of its dimensions.
type SharedLoops = IndexMap<Op, Dims>;

impl Planner<'_> {
    pub(super) fn team(&mut self, op: Op, place: &Place) -> Result<()> {
        let team = self.nest.teams[&op].clone();
        if !place.free.contains(team.dims) {
            let message = "this construct needs a level of parallelism that is taken";
            return Err(Diagnostic::new(self.ir.loc(op), message));
        }
        let shared = self.shared_loops(op);
        for &(dim, count) in &team.counts {
            self.nest.hint(self.ir, dim, count);
        }
        if team.dims.is_empty() || self.can_dissolve(op, &shared) {
            return self.dissolve(op, &team, place);
        }
        let waits = !team.dims.threads().is_empty() && !self.barriers(op).is_empty();
        if shared.is_empty() && !waits && team.counts.len() == team.dims.members().count() {
            return self.as_loop(op, team, place);
        }
        let is_limited = self.request_units(op, &team)?;
        for (op, dims) in shared {
            let about = self.nest.loops.get_mut(&op).expect("it is unplanned");
            about.levels |= dims;
            // Only a loop over threads alone can be shared among some of them.
            if is_limited && !about.levels.blocks().is_empty() {
                about.chunks.push(Chunks {
                    dims: about.levels.blocks(),
                    size: None,
                });
            }
        }
        self.replicate(op, &team, place)
    }

    /// Has the launch make room for the team. Says whether that must be limited to some of a
    /// block's threads.
    fn request_units(&mut self, op: Op, team: &Team) -> Result<bool> {
        let mut is_limited = false;
        for &(dim, count) in &team.counts {
            let known = self.nest.on_host(self.ir, count);
            let host = &mut Builder::before(self.ir, self.nest.scope);
            let room = match known {
                Some(count) => count,
                None if team.is_of_threads => self
                    .nest
                    .thread_limit
                    .unwrap_or_else(|| host.index(ROOM_FOR_THREADS)),
                None => {
                    let message = "the number of gangs or teams must be known before the launch";
                    let error = Diagnostic::new(host.loc(op), message);
                    return Err(error.with_help("make it a constant, or pass it with `host_eval`"));
                }
            };
            self.plan.widths.request(host, dim, room);
            if team.is_of_threads && (known.is_none() || self.has_several_thread_teams) {
                self.ir.set_operands(op, &[count]);
                is_limited = true;
            }
        }
        if team.is_of_threads
            && team.counts.is_empty()
            && let Some(limit) = self.nest.thread_limit
        {
            let host = &mut Builder::before(self.ir, self.nest.scope);
            self.plan.widths.request(host, ParDim::ThreadX, limit);
        }
        Ok(is_limited)
    }

    fn barriers(&self, team: Op) -> Vec<Op> {
        self.ir.collect(team, |op| self.ir.kind(op) == gpu::BARRIER)
    }

    fn shared_loops(&self, team: Op) -> SharedLoops {
        let ir = &*self.ir;
        let dims = self.nest.teams[&team].dims;
        let mut shared = SharedLoops::new();
        let may_be_parallel = |op| self.nest.mode(op).is_some_and(|it| it != Mode::Sequential);
        for op in ir.collect(team, may_be_parallel) {
            let about = &self.nest.loops[&op];
            let has_level = |outer| {
                let about = self.nest.loops.get(&outer);
                shared.contains_key(&outer) || about.is_some_and(|it| !it.levels.is_empty())
            };
            let takes_gangs = || {
                about.may_take_gangs
                    && !ir.ancestors(op).any(has_level)
                    && !self.has_gang_loop(op)
                    && !self.fills_private(team, op)
            };
            let along = if about.levels.is_empty() && takes_gangs() {
                dims
            } else {
                about.levels & dims
            };
            if !along.is_empty() {
                shared.insert(op, along);
            }
        }
        shared
    }

    /// The memory of the team's units that the loop `op` writes, and that no iteration can have a
    /// copy of.
    fn unit_memory(&self, team: Op, op: Op) -> Vec<Value> {
        let about = &self.nest.loops[&op];
        // A thread, or a gang of a given number, may pass a value from one of its iterations to the
        // next.
        let units = &self.nest.teams[&team];
        let may_carry = about.mode != Mode::Independent
            || units.is_of_threads
            || !units.counts.is_empty() && units.dims.contains(about.levels);
        let is_copied = |variable| match treatment(self.ir, &self.nest, op, variable) {
            Some(Treatment::Private(flow)) => {
                flow.live_out == LiveOut::Dead && !(flow.live_in && may_carry)
            }
            other => other.is_some(),
        };
        let written = written(self.ir, self.nest.scope, op).into_iter();
        written
            .filter(|&it| is_local(self.ir, it, team))
            .filter(|&it| !is_reduced(&about.reductions, it) && !is_copied(it))
            .collect()
    }

    /// Whether a loop without a level works out private data, of which every gang needs all.
    fn fills_private(&self, team: Op, op: Op) -> bool {
        let is_auto = self.nest.loops[&op].mode != Mode::Independent;
        let is_filled = |variable| {
            is_auto || !is_scalar(self.ir, variable) && self.is_partitioned(op, variable)
        };
        self.unit_memory(team, op).into_iter().any(is_filled)
    }

    fn can_dissolve(&self, team: Op, shared: &SharedLoops) -> bool {
        let ir = &*self.ir;
        let holds_shared_loop = |inner: Op| shared.keys().any(|&op| ir.is_inside(op, inner));
        let stays = |inner: Op| {
            let about = self.nest.teams.get(&inner);
            about.is_some_and(|about| !about.dims.is_empty())
                && holds_shared_loop(inner)
                && !self.can_dissolve(inner, &self.shared_loops(inner))
        };
        let uses_unit_memory = |&op: &Op| !self.unit_memory(team, op).is_empty();
        !is_numbered(ir, team)
            && !shared.keys().any(uses_unit_memory)
            && !self.counts_units(team, shared)
            && !ir.any_inside(team, stays)
    }

    /// Whether the program asks for several units, and has an effect that shows how many ran it.
    /// Plain stores don't: units that race to make them may as well have run in step.
    fn counts_units(&self, team: Op, shared: &SharedLoops) -> bool {
        let ir = &*self.ir;
        let about = &self.nest.teams[&team];
        let several = about
            .counts
            .iter()
            .filter(|it| ir.constant_int(it.1) != Some(1));
        let counted: Dims = several.map(|&(dim, _)| Dims::from(dim)).collect();
        let accumulates = |op: Op| {
            let is_changed = |reduction: &Reduction| changes(ir, op, reduction.variable);
            ir.own_effects(op).contains(Effects::UNKNOWN) && !ir.has(op, Traits::TERMINATOR)
                || ir.accesses(op).any(|access| access.0 == AccessKind::Update)
                || about.reductions.iter().any(is_changed)
        };
        let is_repeated = |op: Op| {
            let around = ir.ancestors(op).filter_map(|outer| shared.get(&outer));
            !around.copied().collect::<Dims>().contains(counted)
        };
        !counted.is_empty() && ir.any_inside(team, |op| accumulates(op) && is_repeated(op))
    }

    fn dissolve(&mut self, op: Op, team: &Team, place: &Place) -> Result<()> {
        if !team.dims.threads().is_empty() {
            for barrier in self.barriers(op) {
                self.ir.erase(barrier);
            }
        }
        self.visit_in_order(op, &team.reductions, place)?;
        let mut b = Builder::before(self.ir, op);
        let body = b.body(op);
        let rank = team.dims.members().count().max(1);
        let only_unit = [vec![b.index(0); rank], vec![b.index(1); rank]].concat();
        b.inline_block(body, &only_unit, Position::Before(op));
        b.erase(op);
        Ok(())
    }

    fn as_loop(&mut self, op: Op, mut team: Team, place: &Place) -> Result<()> {
        team.counts.sort_by_key(|count| std::cmp::Reverse(count.0));
        let mut b = Builder::before(self.ir, op);
        let counts: Values = team.counts.iter().map(|&(_, count)| count).collect();
        let from_zero = |&count: &Value| [b.index(0), count, b.index(1)];
        let bounds: Vec<Bounds> = counts.iter().map(from_zero).collect();
        let units = empty_loop(&mut b, &bounds);
        let arguments = [units.induction_variables(&b), counts].concat();
        let body = b.body(op);
        let [_, end] = within(&b, units.0);
        b.inline_block(body, &arguments, end);
        b.erase(op);
        self.nest.teams.remove(&op);
        let mut about = Loop::generated(Mode::Independent);
        about.levels = team.dims;
        about.reductions = team.reductions;
        self.plan_loop(units.0, about, place)
    }

    fn replicate(&mut self, op: Op, team: &Team, place: &Place) -> Result<()> {
        let mut place = place.clone();
        if team.dims.threads().is_empty() {
            place.gangs = Some(op);
        } else {
            place.threads = Some(op);
        }
        for reduction in &team.reductions {
            let [start, _] = within(self.ir, op);
            let copy = self.nest.fresh_copy(self.ir, op, reduction, start);
            self.gather(op, reduction, &copy);
            place.continue_in(reduction.variable, copy);
        }
        self.nest.teams.remove(&op);
        self.visit_inside(op, &place)
    }

    /// Combines every unit's `copy` into the variable when the replicated region `team` ends.
    fn gather(&mut self, team: Op, reduction: &Reduction, copy: &Reduction) {
        debug_assert_eq!(self.ir.kind(team), gangplank::REPLICATE);
        let dims = Dims::of(self.ir, team);
        let widths: Values = dims
            .members()
            .map(|dim| self.plan.widths.value(self.ir, self.nest.scope, dim))
            .collect();
        let b = &mut Builder::before(self.ir, team);
        let count = b.product(widths);
        let rows = Rows::new(b, reduction, count);
        b.position = within(b, team)[1];
        let number = dims.members().rev().fold(b.index(0), |outer, dim| {
            let [id, width] = unit(b, team, dim);
            let start = b.mul(outer, width);
            b.add(start, id)
        });
        rows.put(b, number, reduction.variable, copy);
        b.position = b.after(team);
        let limit = b.operands(team).first().copied();
        let filled = limit.map_or(count, |limit| b.binary(arith::MINSI, count, limit));
        rows.fold(b, filled, reduction, None);
    }

    /// Replicated gangs can't combine their parts of the loop `op` until they end, so each reduces
    /// into a copy of its own.
    pub(super) fn reduce_by_gang(
        &mut self,
        gangs: Op,
        op: Op,
        reduction: &mut Reduction,
    ) -> Result<()> {
        let variable = reduction.variable;
        if is_local(self.ir, variable, gangs) {
            return Ok(());
        }
        if self.ir.is_defined_inside(variable, gangs) {
            let message = "this loop reduces over gangs into a part of an array that each gang \
                           picks for itself";
            return Err(Diagnostic::new(self.ir.loc(op), message)
                .with_help("reduce into a variable from outside the construct"));
        }
        let uses = uses_of_variable(self.ir, variable, op);
        let b = &mut Builder::before(self.ir, op);
        b.position = within(b, gangs)[0];
        let copy = reduction.with_new_copy(b);
        self.nest.redirect(b, op, &uses, variable, copy.variable);
        self.gather(gangs, reduction, &copy);
        *reduction = copy;
        Ok(())
    }
}
