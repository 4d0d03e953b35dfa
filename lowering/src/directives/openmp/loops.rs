//! OpenMP's work-sharing: loop wrappers, alone and composite, and sections.

use gangplank_frontend::dialects::omp::LoopWrapper;
use gangplank_frontend::dialects::{arith, omp, scf};
use gangplank_frontend::enums::IntPredicate;
use gangplank_frontend::enums::omp::{BindKind, ScheduleKind};
use gangplank_frontend::{Builder, Op, Result, Value, Values};

use super::Reader;
use crate::analysis::dims::Dims;
use crate::analysis::variables::is_scalar;
use crate::directives::loops::{Control, empty_loop, linearize};
use crate::directives::nest::{Chunks, Loop, Mode, around, is_reduced, uses_of_variable, within};
use crate::directives::operands::optional;
use crate::directives::recipe::{assign, cell};

/// A variable that goes up by `step` with each iteration, from `start`.
struct Linear {
    variable: Value,
    start: Value,
    step: Value,
}

impl Reader<'_> {
    pub(super) fn wrapped_loop(&mut self, outermost: Op) -> Result<()> {
        let wrappers: Vec<LoopWrapper> =
            std::iter::successors(Some(LoopWrapper(outermost)), |it| it.nested(self.ir)).collect();
        let nest = LoopWrapper(outermost).wrapped_loop(self.ir);
        let mut about = Loop::default();
        let mut linear = Vec::new();
        for &LoopWrapper(wrapper) in &wrappers {
            self.check_clauses(wrapper)?;
            self.share(wrapper, outermost, &mut about);
            // Only a copy with a first value can carry anything from one iteration of a thread to
            // its next.
            let whole_loop = around(self.ir, outermost);
            self.privatize(wrapper, wrapper, |it| it.copy.is_some(), whole_loop)?;
            let one_iteration = within(self.ir, nest);
            self.privatize(wrapper, wrapper, |it| it.copy.is_none(), one_iteration)?;
            for reduction in self.reductions(wrapper)? {
                if !is_reduced(&about.reductions, reduction.variable) {
                    about.reductions.push(reduction);
                }
            }
            self.linear_variables(wrapper, outermost, &mut linear)?;
        }
        if self.holds_lock(outermost) && about.mode != Mode::Sequential {
            about.mode = Mode::Ordered;
            about.nowait = false;
        }
        if !linear.is_empty() && about.levels.contains(Dims::THREAD_X) {
            self.barrier(outermost);
        }
        let ir = &*self.ir;
        let rank = self.ir.arguments(self.ir.body(nest)).len();
        let inclusive = ir.attr(nest, "loop_inclusive").is_some();
        let control = |at| Control {
            bounds: [0, 1, 2].map(|part| ir.operand(nest, part * rank + at)),
            inclusive,
        };
        let controls: Vec<Control> = (0..rank).map(control).collect();
        let collapsed = ir.get::<i64>(nest, "collapse_num_loops").unwrap_or(1) as usize;
        let body = ir.body(nest);
        self.ir.set_loc(outermost, self.ir.loc(nest));
        let op = self
            .nest
            .add_loop(self.ir, outermost, body, &controls, collapsed, about)?;
        self.count_linearly(op, &linear);
        Ok(())
    }

    /// Adds what `wrapper` says about who runs the iterations.
    fn share(&mut self, wrapper: Op, outermost: Op, about: &mut Loop) {
        let has = |name| self.ir.attr(wrapper, name).is_some();
        let threads = self
            .active_threads(wrapper)
            .map_or(Dims::empty(), |_| Dims::THREAD_X);
        let teams = self
            .league(wrapper)
            .map_or(Dims::empty(), |_| Dims::BLOCK_X);
        let (levels, mode) = match self.ir.kind(wrapper) {
            omp::DISTRIBUTE => (teams, Mode::Independent),
            omp::WSLOOP if has("ordered") => (threads, Mode::Ordered),
            omp::WSLOOP if !threads.is_empty() => (threads, Mode::Independent),
            omp::SIMD if wrapper == outermost && has("order") => (Dims::empty(), Mode::Independent),
            // Lanes in step keep some dependences that threads would break.
            omp::SIMD if wrapper == outermost => (Dims::empty(), Mode::Auto),
            omp::LOOP => match self.binding(wrapper) {
                BindKind::Teams => (teams, Mode::Independent),
                BindKind::Parallel => (threads, Mode::Independent),
                BindKind::Thread => (Dims::empty(), Mode::Independent),
            },
            _ => return,
        };
        about.levels |= levels;
        about.mode = mode;
        about.nowait |= has("nowait");
        let is_static = has("dist_schedule_static")
            || has("schedule_kind")
                && self.ir.get(wrapper, "schedule_kind") == Some(ScheduleKind::Static);
        let size = ["dist_schedule_chunk_size", "schedule_chunk"]
            .into_iter()
            .find_map(|field| self.count(wrapper, field, outermost));
        if !levels.is_empty() && (is_static || size.is_some()) {
            about.chunks.push(Chunks { dims: levels, size });
        }
    }

    /// Without a `bind` clause, an `omp.loop` binds to the construct just around it.
    fn binding(&self, op: Op) -> BindKind {
        let nearest = self.ir.ancestors(op).find(|outer| {
            self.nest.teams.contains_key(outer) || self.nest.loops.contains_key(outer)
        });
        let implied = match nearest.and_then(|outer| self.nest.teams.get(&outer)) {
            Some(team) if team.is_of_threads => BindKind::Parallel,
            Some(_) => BindKind::Teams,
            None => BindKind::Thread,
        };
        self.ir.get(op, "bind_kind").unwrap_or(implied)
    }

    fn linear_variables(
        &mut self,
        wrapper: Op,
        outermost: Op,
        found: &mut Vec<Linear>,
    ) -> Result<()> {
        if optional(self.ir, wrapper, "linear_vars").is_none() {
            return Ok(());
        }
        let [variables, steps] = ["linear_vars", "linear_step_vars"]
            .map(|field| Values::from(self.ir.operand_group(wrapper, field)));
        let b = &mut Builder::before(self.ir, outermost);
        for (variable, step) in variables.into_iter().zip(steps) {
            if !is_scalar(b, variable) || !b.ty(variable).element().is_int_or_index() {
                return Err(b.op_error(wrapper, "needs an integer scalar for `linear`"));
            }
            if found.iter().all(|other| other.variable != variable) {
                found.push(Linear {
                    variable,
                    start: b.load(variable, &[]),
                    step,
                });
            }
        }
        Ok(())
    }

    fn count_linearly(&mut self, op: Op, variables: &[Linear]) {
        if variables.is_empty() {
            return;
        }
        let about = self.nest.loops.remove(&op).expect("it was just added");
        let (op, _) = linearize(self.ir, op);
        self.nest.loops.insert(op, about);
        for linear in variables {
            let variable = linear.variable;
            let uses = uses_of_variable(self.ir, variable, op);
            let [first, last] = within(self.ir, op);
            let b = &mut Builder::before(self.ir, op);
            b.position = first;
            let number = scf::Parallel(op).induction_variables(b)[0];
            let step = b.as_index(linear.step);
            let ty = b.ty(linear.start);
            let distance = b.mul(number, step);
            let distance = b.cast(arith::INDEX_CAST, distance, ty);
            let value = b.add(linear.start, distance);
            let copy = cell(b, value);
            self.nest.redirect(b, op, &uses, variable, copy);
            b.position = last;
            let is_last = b.is_last_iteration(scf::Parallel(op));
            b.when(is_last, |b| assign(b, copy, variable));
        }
    }

    /// Sections are the iterations of a loop.
    pub(super) fn sections(&mut self, op: Op) -> Result<()> {
        let is_section = |&child: &Op| self.ir.kind(child) == omp::SECTION;
        let sections: Vec<Op> = self.ir.children(op).filter(is_section).collect();
        for &section in &sections {
            let [own, shared] =
                [section, op].map(|owner| Values::from(self.ir.arguments(self.ir.body(owner))));
            for (own, shared) in own.into_iter().zip(shared) {
                self.ir.replace_uses(own, shared);
            }
        }
        self.privatize(op, op, |_| true, around(self.ir, op))?;
        let mut about = Loop::generated(Mode::Sequential);
        about.reductions = self.reductions(op)?;
        if self.active_threads(op).is_some() {
            about.mode = Mode::Independent;
            about.levels = Dims::THREAD_X;
            about.nowait = self.ir.attr(op, "nowait").is_some();
        }
        let b = &mut Builder::before(self.ir, op);
        let bounds = [0, sections.len() as i64, 1].map(|bound| b.index(bound));
        let all = empty_loop(b, &[bounds]);
        b.position = within(b, all.0)[1];
        for (number, section) in (0..).zip(sections) {
            let is_it = b.cmpi_int(IntPredicate::Eq, all.induction_variables(b)[0], number);
            b.when(is_it, |b| {
                let body = b.body(section);
                let position = b.position;
                b.inline_block(body, &[], position);
            });
        }
        b.erase(op);
        self.nest.loops.insert(all.0, about);
        Ok(())
    }
}
