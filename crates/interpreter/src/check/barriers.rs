//! What a barrier orders, and whether all threads came to it together.

use gangplank_frontend::{Diagnostic, Loc};

use super::{Checker, Severity, Topic};
use crate::code::Reg;
use crate::context::{Dims, Position, name_thread};
use crate::thread::Thread;

/// An op that all threads of a block must reach together.
pub struct Rendezvous {
    pub loc: Loc,
    /// The iteration counters of the loops around it.
    pub iterations: Box<[Reg]>,
}

impl Checker {
    /// The threads of `group` have waited for each other along `dims`.
    pub fn synchronize(&mut self, group: &[usize], threads: &mut [Thread], dims: Dims) {
        self.order.tick();
        group
            .iter()
            .for_each(|&thread| self.order.pass(&mut threads[thread].local.strand, dims));
    }

    /// `group` is all that came to `rendezvous` of the threads that differ along `dims`, in order
    /// of rank.
    pub fn converge(
        &mut self,
        rendezvous: &Rendezvous,
        group: &[usize],
        threads: &[Thread],
        dims: Dims,
    ) {
        let first = &threads[group[0]];
        let differs_in_loop = |other: &Thread| {
            rendezvous
                .iterations
                .iter()
                .any(|reg| other.frame()[reg.number()] != first.frame()[reg.number()])
        };
        let members = || group.iter().map(|&thread| &threads[thread]);
        let position = first.local.position;
        let all = first.local.position.rank_in(dims).1;

        let (other, problem) = if (group.len() as u64) < all {
            let ranks = members().map(|thread| thread.local.position.rank_in(dims).0);
            let absent = ranks
                .zip(0..)
                .take_while(|(rank, expected)| rank == expected)
                .count();
            let problem = format!(
                "has ended without it; only {} of {all} threads reach it",
                group.len()
            );
            (position.with_rank(dims, absent as u64), problem)
        } else if let Some(other) = members().find(|other| !other.progress().eq(first.progress())) {
            (
                other.local.position,
                "reaches it through another call".into(),
            )
        } else if let Some(other) = members().find(|other| differs_in_loop(other)) {
            (
                other.local.position,
                "reaches it in another iteration of a loop".into(),
            )
        } else {
            return;
        };
        self.report(Topic::Divergence, rendezvous.loc, Severity::Error, |_| {
            let [waiting, other] = [position, other].map(|Position { ids, .. }| name_thread(&ids));
            Diagnostic::new(
                rendezvous.loc,
                format!("barrier in divergent flow: {waiting} waits here, but {other} {problem}"),
            )
            .with_help(
                "move the barrier out of the condition, and have idle threads skip only their work",
            )
        });
    }
}
