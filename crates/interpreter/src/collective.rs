//! Carrying out what threads do together. A thread that has ended takes no further part.

use std::collections::VecDeque;

use gangplank_abi::host::Reg;
use gangplank_runtime::raw::host::Failure;
use smallvec::SmallVec;

use crate::check::mistakes::Checker;
use crate::position::{Dims, PerDim};
use crate::thread::Thread;
use crate::trap::{Action, Collective, Scope};

#[derive(Clone, Copy)]
pub struct Waiter<'p> {
    thread: usize,
    collective: &'p Collective,
    /// Its group and then its rank there, for the grouping that is being tried.
    key: ((PerDim, u32), u64),
}

impl<'p> Waiter<'p> {
    pub fn new(thread: usize, collective: &'p Collective) -> Self {
        Self {
            thread,
            collective,
            key: Default::default(),
        }
    }

    fn waits_with(&self, other: &Self) -> bool {
        std::ptr::eq(self.collective, other.collective)
    }
}

/// Makes some of the `waiting` threads `ready`, when they are all that is left. Fails with a thread
/// that can never go on.
pub fn release(
    waiting: &mut Vec<Waiter>,
    threads: &mut [Thread],
    ready: &mut VecDeque<usize>,
    mut checker: Option<&mut Checker>,
) -> Result<(), (usize, Failure)> {
    let mut scopes = SmallVec::<[Option<Dims>; 4]>::new();
    for waiter in waiting.iter() {
        let position = &threads[waiter.thread].local.position;
        let dims = waiter.collective.dims(position);
        if !scopes.contains(&dims) {
            scopes.push(dims);
        }
    }
    for scope in scopes {
        sort_into_groups(waiting, threads, scope);
        let mut held = Vec::new();
        for group in waiting.chunk_by(|a, b| a.key.0 == b.key.0) {
            let chosen = match scope {
                Some(dims) => complete(group, threads, dims),
                None => earliest_in_subgroup(group, threads),
            };
            let (going, staying): (Vec<_>, Vec<_>) = group
                .iter()
                .partition(|waiter| chosen.is_some_and(|chosen| chosen.waits_with(waiter)));
            perform(&going, threads);
            if let (Some(checker), Some(dims)) = (&mut checker, scope) {
                tell(checker, &going, threads, dims);
            }
            ready.extend(going.iter().map(|waiter| waiter.thread));
            held.extend(staying);
        }
        *waiting = held;
        if !ready.is_empty() {
            return Ok(());
        }
    }
    let stuck = waiting[0];
    let here = waiting
        .iter()
        .filter(|other| stuck.waits_with(other))
        .count();
    let all = waiting.len();
    let message = format!(
        "barrier in divergent flow: of {all} threads, {here} wait here and {} at other barriers",
        all - here
    );
    Err((stuck.thread, message.into()))
}

fn sort_into_groups(waiting: &mut [Waiter], threads: &[Thread], scope: Option<Dims>) {
    for waiter in waiting.iter_mut() {
        let position = &threads[waiter.thread].local.position;
        waiter.key = match scope {
            Some(dims) => ((position.group(dims), 0), position.rank_in(dims).0),
            None => {
                let (subgroup, lane) = position.subgroup_and_lane();
                ((position.group(Dims::THREADS), subgroup), lane.into())
            }
        };
    }
    waiting.sort_by_key(|waiter| waiter.key);
}

/// One of a group that has all arrived at the same collective over `dims`.
fn complete<'p>(group: &[Waiter<'p>], threads: &[Thread], dims: Dims) -> Option<Waiter<'p>> {
    let first = group[0];
    let is_over_dims = first.collective.dims(&threads[first.thread].local.position) == Some(dims);
    (is_over_dims && group.iter().all(|other| first.waits_with(other))).then_some(first)
}

/// The lanes that lag behind go first, so that they meet the others again where their paths join.
fn earliest_in_subgroup<'p>(group: &[Waiter<'p>], threads: &[Thread]) -> Option<Waiter<'p>> {
    let candidates = group
        .iter()
        .filter(|waiter| matches!(waiter.collective.scope, Scope::Subgroup { .. }));
    let progress = |waiter: &Waiter| threads[waiter.thread].calls.progress();
    candidates
        .copied()
        .min_by(|a, b| progress(a).cmp(progress(b)))
}

/// `group` waits at one collective, in order of rank.
fn perform(group: &[Waiter], threads: &mut [Thread]) {
    let Some(first) = group.first() else { return };
    let Scope::Subgroup { size, stride } = first.collective.scope else {
        return act(group, threads);
    };
    let size = u64::from(size);
    let stride = u64::from(stride);
    let cluster = |waiter: &Waiter| (waiter.key.1 / (size * stride), waiter.key.1 % stride);
    let mut lanes = group.to_vec();
    lanes.sort_by_key(cluster);
    for cluster in lanes.chunk_by(|a, b| cluster(a) == cluster(b)) {
        act(cluster, threads);
    }
}

fn tell(checker: &mut Checker, group: &[Waiter], threads: &mut [Thread], dims: Dims) {
    let members: Vec<usize> = group.iter().map(|waiter| waiter.thread).collect();
    match group.first().map(|waiter| &waiter.collective.action) {
        Some(Action::Meet) => checker.synchronize(&members, threads, dims),
        Some(Action::Converge(rendezvous)) => checker.converge(rendezvous, &members, threads, dims),
        _ => {}
    }
}

fn act(group: &[Waiter], threads: &mut [Thread]) {
    let read = |thread: &Thread, regs: &[Reg]| -> SmallVec<[u64; 4]> {
        regs.iter()
            .map(|reg| thread.calls.frame()[reg.number()])
            .collect()
    };
    let first = group[0].thread;
    let others = &group[1..];
    match &group[0].collective.action {
        Action::Meet | Action::Converge(_) => {}
        Action::Gather { values, present } => {
            let senders = others.iter().map(|other| &threads[other.thread]);
            let present = senders.filter(|sender| sender.calls.frame()[present.number()] != 0);
            threads[first].local.inbox = present
                .flat_map(|sender| read(sender, values))
                .rev()
                .collect();
        }
        Action::Broadcast(values) => {
            let words = read(&threads[first], values);
            for other in others {
                let frame = threads[other.thread].calls.frame_mut();
                for (reg, &word) in values.iter().zip(&words) {
                    frame[reg.number()] = word;
                }
            }
        }
        Action::Shuffle {
            value,
            result,
            lane,
        } => {
            let regs: SmallVec<[Reg; 4]> = value.regs().collect();
            for waiter in group {
                let lane = threads[waiter.thread].calls.frame()[lane.number()];
                let source = group.iter().find(|source| source.key.1 == lane);
                let words = read(&threads[source.unwrap_or(waiter).thread], &regs);
                threads[waiter.thread].calls.frame_mut()[result.reg.number()..][..result.width]
                    .copy_from_slice(&words);
            }
        }
    }
}
