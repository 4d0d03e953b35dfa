//! `omp.critical`. The threads of a GPU can't wait for a lock, since the one that holds it may not
//! run until they stop.
//!
//! If all that the critical sections of a target do is to accumulate, as in `h[k] += x`, those
//! updates become atomic. Otherwise one thread runs the loops around them, or else their team.

use gangplank_frontend::diagnostic::Remark;
use gangplank_frontend::dialects::omp;
use gangplank_frontend::ir::Effects;
use gangplank_frontend::{Ir, Op, Traits, Value};

use super::Reader;
use crate::analysis::variables::{plain_accesses, written};
use crate::directives::accumulations::{self, Update, make_atomic};

fn is_team(ir: &Ir, op: Op) -> bool {
    matches!(ir.kind(op), omp::TEAMS | omp::PARALLEL)
}

impl Reader<'_> {
    /// Decides for all the critical sections of `target` at once, since they may share variables.
    pub(super) fn plan_critical_sections(&mut self, target: Op) {
        let ir = &*self.ir;
        let is_contended = |op| ir.ancestors(op).any(|outer| is_team(ir, outer));
        let sections = ir.collect(target, |op| {
            ir.kind(op) == omp::CRITICAL && is_contended(op)
        });
        let is_private = |section: Op, variable: Value| {
            let team = ir.ancestors(section).find(|&outer| is_team(ir, outer));
            team.is_some_and(|team| ir.is_defined_inside(ir.view_root(variable), team))
        };
        let mut shared = Vec::new();
        for &section in &sections {
            let all = written(ir, self.nest.scope, section).into_iter();
            shared.extend(all.filter(|&variable| !is_private(section, variable)));
        }
        let has_effect =
            |op| ir.own_effects(op).contains(Effects::UNKNOWN) && !ir.has(op, Traits::TERMINATOR);
        let needs_lock = |&&section: &&Op| {
            ir.any_inside(section, has_effect) || self.updates(section, &shared).is_none()
        };
        match sections.iter().find(needs_lock) {
            Some(&section) if self.nest.on_device => {
                let message = "a GPU's threads can't take turns at a `critical` section that does \
                               more than accumulate, so one thread runs the loop or the team \
                               around it; a reduction or `atomic` is far faster";
                // flang gives the directive the place of an earlier statement.
                let first = ir.first_op(ir.body(section)).unwrap_or(section);
                self.nest
                    .warnings
                    .push(Remark::warning(ir.loc(first), message.into()));
                self.nest.has_lock = true;
            }
            _ if self.nest.on_device => {
                let each = |&section: &Op| self.updates(section, &shared);
                let updates: Vec<Update> = sections.iter().filter_map(each).flatten().collect();
                for update in updates {
                    make_atomic(self.ir, update);
                }
            }
            _ => {}
        }
    }

    /// All that `section` does with `variables`, if that is only to accumulate.
    fn updates(&self, section: Op, variables: &[Value]) -> Option<Vec<Update>> {
        let mut updates = Vec::new();
        for (number, &variable) in variables.iter().enumerate() {
            if !variables[..number].contains(&variable) {
                let accesses = plain_accesses(self.ir, self.nest.scope, section, variable)?;
                updates.extend(accumulations::find(self.ir, variable, &accesses)?);
            }
        }
        Some(updates)
    }

    /// Whether one thread must run the loop `op`.
    pub(super) fn holds_lock(&self, op: Op) -> bool {
        self.nest.has_lock
            && self
                .ir
                .any_inside(op, |inner| self.ir.kind(inner) == omp::CRITICAL)
    }

    /// Whether the units of `team` would meet at a lock outside the loops that they share.
    pub(super) fn contends(&self, team: Op) -> bool {
        let ir = &*self.ir;
        let sharing = if ir.kind(team) == omp::TEAMS {
            omp::DISTRIBUTE
        } else {
            omp::WSLOOP
        };
        let is_bare = |section| {
            let mut between = ir.ancestors(section).take_while(|&outer| outer != team);
            !between.any(|outer| ir.kind(outer) == sharing)
        };
        self.nest.has_lock && ir.any_inside(team, |op| ir.kind(op) == omp::CRITICAL && is_bare(op))
    }
}
