//! What a barrier orders, and whether all threads came to it together.

use gangplank_frontend::Diagnostic;

use super::{Checker, Topic};
use crate::check::Severity;
use crate::position::{Dims, Position, name_thread};
use crate::thread::Thread;
use crate::trap::Rendezvous;

impl Checker {
    /// The threads of `group` have waited for each other along `dims`.
    pub fn synchronize(&mut self, group: &[usize], threads: &mut [Thread], dims: Dims) {
        self.order.tick();
        for &thread in group {
            self.order.pass(&mut threads[thread].local.strand, dims);
        }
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
            let mut counts = rendezvous.iterations.iter().map(|reg| reg.number());
            counts.any(|count| other.calls.frame()[count] != first.calls.frame()[count])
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
            let present = group.len();
            let problem = format!("has ended without it; only {present} of {all} threads reach it");
            (position.with_rank(dims, absent as u64), problem)
        } else if let Some(other) =
            members().find(|other| !other.calls.progress().eq(first.calls.progress()))
        {
            let problem = "reaches it through another call";
            (other.local.position, problem.into())
        } else if let Some(other) = members().find(|other| differs_in_loop(other)) {
            let problem = "reaches it in another iteration of a loop";
            (other.local.position, problem.into())
        } else {
            return;
        };
        self.report(Topic::Divergence, rendezvous.loc, Severity::Error, |_| {
            let [waiting, other] = [position, other].map(|Position { ids, .. }| name_thread(&ids));
            let message =
                format!("barrier in divergent flow: {waiting} waits here, but {other} {problem}");
            Diagnostic::new(rendezvous.loc, message).with_help(
                "move the barrier out of the condition, and have idle threads skip only their work",
            )
        });
    }
}
