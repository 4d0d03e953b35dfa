//! How the iterations of a parallel loop get at the variables that they write, where no clause of
//! the loop says.

use std::cell::LazyCell;

use gangplank_frontend::diagnostic::Remark;
use gangplank_frontend::dialects::{gangplank, memref, scf};
use gangplank_frontend::{Attr, Op, Traits, Value};

use super::arrays::ArrayUse;
use super::private::{Private, is_small};
use super::{Analysis, Place, Planner};
use crate::analysis::variables::{is_local, is_scalar, plain_accesses, writes, written};
use crate::directives::accumulations::Update;
use crate::directives::collisions::Collisions;
use crate::directives::nest::{Loop, Mode, Reduction, is_reduced};
use crate::directives::variables::{Flow, LiveOut, Treatment, treatment};
use crate::directives::verdicts::{Role, Verdict};

#[derive(Default)]
pub(super) struct Sharing {
    pub(super) reductions: Vec<Reduction>,
    pub(super) privates: Vec<(Value, Private)>,
    /// Arrays that they never read, each with the stores that all of them make to the same
    /// elements.
    pub(super) overwritten: Vec<(Value, Vec<Op>)>,
    /// Updates of elements that several of them may make.
    pub(super) accumulations: Vec<Update>,
    /// Whether they write memory of the unit that runs them, which more threads would then race
    /// for.
    pub(super) uses_scratch: bool,
    /// What the user didn't ask for in so many words.
    pub(super) notes: Vec<String>,
    /// The variables that they would race for if we took the source at its word, each with the
    /// clause that it lacks.
    unstated: Vec<(Value, &'static str)>,
    /// A variable that they would still race for, and an access that shows it.
    race: Option<(Value, Op)>,
}

impl Planner<'_> {
    pub(super) fn sharing(&self, op: Op, about: &Loop, place: &Place) -> Sharing {
        let ir = &*self.ir;
        let scope = self.nest.scope;
        let mut sharing = Sharing {
            reductions: about.reductions.clone(),
            ..Sharing::default()
        };
        // Inside a team, all threads run a loop over teams together, and one thread runs a loop of
        // one iteration.
        let has_one_iteration = scf::Parallel(op).static_trips(ir).all(|it| it == Some(1));
        if place.threads.is_some() && (about.levels.threads().is_empty() || has_one_iteration) {
            return sharing;
        }
        // Whether an `auto` loop only accumulates is for the analysis to say.
        let is_auto = about.mode == Mode::Auto;
        if !is_auto && place.threads.is_none() {
            for outer in &place.reductions {
                let variable = outer.variable;
                if !is_reduced(&sharing.reductions, variable)
                    && writes(ir, op, variable)
                    && (is_scalar(ir, variable) || !self.is_partitioned(op, variable))
                {
                    sharing.reductions.push(outer.clone());
                }
            }
        }
        let is_of = |team: Option<Op>, variable| team.is_some_and(|it| is_local(ir, variable, it));
        // A gang runs its part of a loop without threads in order, so a value may pass between
        // those iterations.
        let is_by_gang = !about.levels.blocks().is_empty() && about.levels.threads().is_empty();
        let collisions = LazyCell::new(|| {
            let numbered = ir
                .ancestors(op)
                .filter(|it| self.numbered_teams.contains(it));
            Collisions::of(ir, op, numbered.last())
        });
        for variable in written(ir, scope, op) {
            // Threads of a team have their private variables already.
            if is_reduced(&sharing.reductions, variable) || is_of(place.threads, variable) {
                continue;
            }
            let stays_with_gang = is_by_gang && is_of(place.gangs, variable);
            let is_plain = || plain_accesses(ir, scope, op, variable).is_some();
            match treatment(ir, &self.nest, op, variable) {
                Some(Treatment::Reduce(recipe)) => {
                    if recipe.combine.is_none() {
                        sharing.unstated.push((variable, "reduction"));
                    }
                    let note = format!("{} is a reduction", self.name(variable));
                    sharing.notes.push(note);
                    sharing.reductions.push(Reduction { variable, recipe });
                }
                // The dependence analysis will find that these keep an `auto` loop in order.
                Some(Treatment::Private(flow))
                    if is_auto && (flow.live_in || flow.live_out == LiveOut::Assigned) => {}
                Some(Treatment::PrivateArray) if is_auto => {}
                Some(Treatment::Private(flow)) if flow.live_in && stays_with_gang => {
                    self.leave_shared(op, variable, &mut sharing);
                }
                Some(Treatment::Private(flow)) => {
                    self.share_scalar(op, variable, flow, &mut sharing)
                }
                Some(Treatment::PrivateArray) => {
                    self.make_private(variable, Private::Moved, &mut sharing)
                }
                None if !is_auto && !stays_with_gang && is_plain() => {
                    let usage = self.array_use(op, about, variable, &collisions);
                    self.share_array(op, variable, usage, &mut sharing);
                }
                None => self.leave_shared(op, variable, &mut sharing),
            }
        }
        sharing
    }

    fn share_scalar(&self, op: Op, scalar: Value, flow: Flow, sharing: &mut Sharing) {
        if flow.live_out != LiveOut::Dead
            && let Some(load) = self.read_before_any_store(op, scalar)
        {
            sharing.race.get_or_insert((scalar, load));
            return self.leave_shared(op, scalar, sharing);
        }
        let is_visible = flow.live_in || flow.live_out == LiveOut::Last;
        if is_visible && !is_local(self.ir, scalar, self.nest.scope) {
            sharing.unstated.push((scalar, "private"));
        }
        self.make_private(scalar, Private::Scalar(flow), sharing);
    }

    fn share_array(&self, op: Op, array: Value, usage: ArrayUse, sharing: &mut Sharing) {
        match usage {
            ArrayUse::Overwritten(stores) => return sharing.overwritten.push((array, stores)),
            ArrayUse::Private(private) => return self.make_private(array, private, sharing),
            ArrayUse::Accumulated(updates) => {
                let note = format!("the updates of {} are atomic", self.name(array));
                sharing.notes.push(note);
                sharing.accumulations.extend(updates);
            }
            ArrayUse::Raced(access) => sharing.race = sharing.race.or(Some((array, access))),
            ArrayUse::Shared => {}
        }
        self.leave_shared(op, array, sharing);
    }

    fn make_private(&self, variable: Value, private: Private, sharing: &mut Sharing) {
        let mut note = format!("each iteration has its own copy of {}", self.name(variable));
        match private {
            Private::Scratch { .. } => sharing.unstated.push((variable, "private")),
            Private::PossibleScratch if is_small(self.ir, variable).is_none() => {
                note += " if that is small";
            }
            _ => {}
        }
        sharing.notes.push(note);
        sharing.privates.push((variable, private));
    }

    fn leave_shared(&self, op: Op, variable: Value, sharing: &mut Sharing) {
        sharing.uses_scratch |=
            is_local(self.ir, variable, self.nest.scope) && !self.is_partitioned(op, variable);
    }

    /// `None` if the loop needs more than plain copies to be parallel.
    pub(super) fn verdict(&self, sharing: &Sharing) -> Option<Verdict> {
        if !sharing.overwritten.is_empty() || !sharing.accumulations.is_empty() {
            return None;
        }
        let ir = &*self.ir;
        let mut verdict = Verdict::new();
        for (variable, private) in &sharing.privates {
            let role = match private {
                Private::Scalar(flow) if flow.live_out == LiveOut::Last => Role::LastPrivate,
                Private::Scalar(flow) if flow.live_out == LiveOut::Dead => Role::Private,
                Private::Moved => Role::Private,
                _ => return None,
            };
            verdict.push((self.nest.name_of(ir, *variable)?, role));
        }
        for Reduction { variable, recipe } in &sharing.reductions {
            let role = Role::Reduced(recipe.combiner(ir)?);
            verdict.push((self.nest.name_of(ir, *variable)?, role));
        }
        Some(verdict)
    }

    fn warn(&mut self, op: Op, message: String) {
        let warning = Remark::warning(self.ir.loc(op), message);
        self.plan.remarks.push(warning);
    }

    /// Warns of what shows that a loop is not as independent as the source says. The error
    /// completes the sentence "loop is sequential".
    pub(super) fn check_independence(
        &mut self,
        op: Op,
        about: &Loop,
        sharing: &Sharing,
    ) -> Result<(), String> {
        if !self.simplifies {
            for &(variable, clause) in &sharing.unstated {
                self.mark_unstated(op, variable, clause);
            }
        }
        if about.is_generated {
            return Ok(());
        }
        for (variable, private) in &sharing.privates {
            if let Private::Scalar(_) = private
                && let Some(load) = self.read_before_any_store(op, *variable)
            {
                let name = self.name(*variable);
                let message = format!(
                    "each iteration of a parallel loop has its own {name}, so this reads the value \
                     from before the loop; if it should see what other iterations assign, make the \
                     loop sequential"
                );
                self.warn(load, message);
            }
        }
        for (variable, stores) in &sharing.overwritten {
            if !self.passed_on.contains(&stores[0]) {
                let name = self.name(*variable);
                let message = format!(
                    "the iterations of a parallel loop store to the same element of {name}, so \
                     only the last one counts; give {name} a `private` or `reduction` clause, or \
                     make this `atomic`"
                );
                self.warn(stores[0], message);
            }
        }
        let Some((variable, access)) = sharing.race else {
            return Ok(());
        };
        let name = self.name(variable);
        let clauses =
            format!("give {name} a `private` or `reduction` clause, or make this `atomic`");
        let (race, remedy) = if is_scalar(self.ir, variable) {
            (format!("pass {name} on to each other"), clauses)
        } else if self.ir.kind(access) == memref::STORE {
            (format!("store to the same element of {name}"), clauses)
        } else {
            let remedy = format!("store to another array, or {clauses}");
            (
                format!("read the elements of {name} that others store"),
                remedy,
            )
        };
        let message =
            format!("the iterations of a parallel loop {race}, so it runs in order; {remedy}");
        self.warn(access, message);
        // The CPU reference runs it in order anyway, and can show the race if it takes the loop for
        // parallel.
        if self.analysis == Analysis::Off {
            Ok(())
        } else {
            Err(format!(": its iterations {race}"))
        }
    }

    /// A load of the scalar that no store of the same iteration can come before.
    fn read_before_any_store(&self, op: Op, variable: Value) -> Option<Op> {
        let ir = &*self.ir;
        let first = ir.find(op, &mut |inner| ir.operands(inner).contains(&variable))?;
        let mut between = ir.ancestors(first).take_while(|&outer| outer != op);
        let repeats =
            between.any(|outer| ir.has(outer, Traits::LOOP) && writes(ir, outer, variable));
        (ir.kind(first) == memref::LOAD && !repeats).then_some(first)
    }

    fn mark_unstated(&mut self, op: Op, variable: Value, clause: &str) {
        let mark = Attr::Array([Attr::string(&self.name(variable)), Attr::string(clause)].into());
        let is_store =
            |&user: &Op| self.ir.kind(user) == memref::STORE && self.ir.is_inside(user, op);
        for store in self.ir.users(variable).filter(is_store).collect::<Vec<_>>() {
            self.ir
                .set_attr(store, gangplank::MISSING_CLAUSE, mark.clone());
        }
    }
}
