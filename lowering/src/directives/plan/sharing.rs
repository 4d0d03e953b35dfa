//! How the iterations of a parallel loop get at the variables that they write, where no clause of
//! the loop says.

use gangplank_frontend::diagnostic::Remark;
use gangplank_frontend::dialects::{gangplank, memref, scf};
use gangplank_frontend::{Attr, Op, Traits, Value};

use super::arrays::ArrayUse;
use super::private::{Private, is_small};
use super::{Analysis, Place, Planner};
use crate::analysis::variables::{is_local, is_scalar, plain_accesses, writes, written};
use crate::directives::accumulations::Update;
use crate::directives::collisions::Collisions;
use crate::directives::nest::{Loop, Mode, Reduction};
use crate::directives::variables::{LiveOut, Treatment, treatment};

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
        let has_one_iteration = || {
            scf::Parallel(op)
                .static_trips(ir)
                .all(|trips| trips == Some(1))
        };
        if place.threads.is_some() && (about.levels.threads().is_empty() || has_one_iteration()) {
            return sharing;
        }
        let is_reduced = |sharing: &Sharing, variable| {
            sharing.reductions.iter().any(|it| it.variable == variable)
        };
        // Threads of a team have their private variables already.
        let is_of_thread = |variable| {
            place
                .threads
                .is_some_and(|threads| is_local(ir, variable, threads))
        };
        // Whether an `auto` loop only accumulates is for the analysis to say.
        let is_auto = about.mode == Mode::Auto;
        for outer in place
            .reductions
            .iter()
            .filter(|_| !is_auto && place.threads.is_none())
        {
            let variable = outer.variable;
            let clashes = || is_scalar(ir, variable) || !self.is_partitioned(op, variable);
            if !is_reduced(&sharing, variable) && writes(ir, op, variable) && clashes() {
                sharing.reductions.push(outer.clone());
            }
        }
        // A gang runs its part of a loop without threads in order, so a value may pass between
        // those iterations.
        let is_by_gang = !about.levels.blocks().is_empty() && about.levels.threads().is_empty();
        let stays_with_gang = |variable| {
            is_by_gang
                && place
                    .gangs
                    .is_some_and(|gangs| is_local(ir, variable, gangs))
        };
        let numbered_team = ir
            .ancestors(op)
            .filter(|outer| self.numbered_teams.contains(outer))
            .last();
        let mut collisions = None;
        for variable in written(ir, scope, op) {
            if is_reduced(&sharing, variable) || is_of_thread(variable) {
                continue;
            }
            let private = match treatment(ir, &self.nest, op, variable) {
                Some(Treatment::Reduce(recipe)) => {
                    sharing
                        .unstated
                        .extend(recipe.combine.is_none().then_some((variable, "reduction")));
                    sharing
                        .notes
                        .push(format!("{} is a reduction", self.name(variable)));
                    sharing.reductions.push(Reduction { variable, recipe });
                    continue;
                }
                Some(Treatment::Private(flow))
                    if is_auto && (flow.live_in || flow.live_out == LiveOut::Assigned) =>
                {
                    continue;
                }
                Some(Treatment::Private(flow)) if flow.live_in && stays_with_gang(variable) => None,
                Some(Treatment::Private(flow))
                    if flow.live_out != LiveOut::Dead
                        && let Some(load) = self.read_before_any_store(op, variable) =>
                {
                    sharing.race = sharing.race.or(Some((variable, load)));
                    None
                }
                Some(Treatment::Private(flow)) => {
                    if (flow.live_in || flow.live_out == LiveOut::Last)
                        && !is_local(ir, variable, scope)
                    {
                        sharing.unstated.push((variable, "private"));
                    }
                    Some(Private::Scalar(flow))
                }
                Some(Treatment::PrivateArray) if is_auto => continue,
                Some(Treatment::PrivateArray) => Some(Private::Moved),
                None if is_auto
                    || stays_with_gang(variable)
                    || plain_accesses(ir, scope, op, variable).is_none() =>
                {
                    None
                }
                None => {
                    let collisions =
                        collisions.get_or_insert_with(|| Collisions::of(ir, op, numbered_team));
                    match self.array_use(op, about, variable, collisions) {
                        ArrayUse::Overwritten(stores) => {
                            sharing.overwritten.push((variable, stores));
                            continue;
                        }
                        ArrayUse::Accumulated(updates) => {
                            sharing
                                .notes
                                .push(format!("the updates of {} are atomic", self.name(variable)));
                            sharing.accumulations.extend(updates);
                            None
                        }
                        ArrayUse::Private(private) => {
                            let is_sure = matches!(private, Private::Scratch { .. });
                            sharing
                                .unstated
                                .extend(is_sure.then_some((variable, "private")));
                            Some(private)
                        }
                        ArrayUse::Raced(access) => {
                            sharing.race = sharing.race.or(Some((variable, access)));
                            None
                        }
                        ArrayUse::Shared => None,
                    }
                }
            };
            match private {
                Some(private) => {
                    let depends = matches!(private, Private::PossibleScratch)
                        && is_small(ir, variable).is_none();
                    let condition = if depends { " if that is small" } else { "" };
                    sharing.notes.push(format!(
                        "each iteration has its own copy of {}{condition}",
                        self.name(variable)
                    ));
                    sharing.privates.push((variable, private));
                }
                None => {
                    sharing.uses_scratch |=
                        is_local(ir, variable, scope) && !self.is_partitioned(op, variable)
                }
            }
        }
        sharing
    }

    /// Warns of what shows that a loop is not as independent as the source says. The error is as
    /// for `decide`.
    pub(super) fn check_independence(
        &mut self,
        op: Op,
        about: &Loop,
        sharing: &Sharing,
    ) -> Result<(), String> {
        if !self.simplifies {
            sharing
                .unstated
                .iter()
                .for_each(|&(variable, clause)| self.mark_unstated(op, variable, clause));
        }
        if about.is_generated {
            return Ok(());
        }
        for (variable, _) in sharing
            .privates
            .iter()
            .filter(|private| matches!(private.1, Private::Scalar(_)))
        {
            if let Some(load) = self.read_before_any_store(op, *variable) {
                let message = format!(
                    "each iteration of a parallel loop has its own {}, so this reads the value from before the loop; \
                     if it should see what other iterations assign, make the loop sequential",
                    self.name(*variable)
                );
                self.plan
                    .remarks
                    .push(Remark::warning(self.ir.loc(load), message));
            }
        }
        for (variable, stores) in sharing
            .overwritten
            .iter()
            .filter(|it| !self.passed_on.contains(&it.1[0]))
        {
            let name = self.name(*variable);
            let message = format!(
                "the iterations of a parallel loop store to the same element of {name}, so only the last one counts; \
                 give {name} a `private` or `reduction` clause, or make this `atomic`"
            );
            self.plan
                .remarks
                .push(Remark::warning(self.ir.loc(stores[0]), message));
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
            (
                format!("read the elements of {name} that others store"),
                format!("store to another array, or {clauses}"),
            )
        };
        let message =
            format!("the iterations of a parallel loop {race}, so it runs in order; {remedy}");
        self.plan
            .remarks
            .push(Remark::warning(self.ir.loc(access), message));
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
