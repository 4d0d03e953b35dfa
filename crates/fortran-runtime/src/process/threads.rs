//! The host's threads, any of which may use a device.
//!
//! A directive takes several calls, between which another thread may call. So the [`Runtime`] works
//! for one thread at a time, and keeps aside what each of the others has said so far, as an
//! operating system does in a *context switch*. A launch is never interrupted, since another
//! directive could move the buffers that it has looked up.

use std::cell::Cell;
use std::mem::swap;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};

use rustc_hash::FxHashMap;

use crate::devices::Choice;
use crate::failure::Label;
use crate::host::Text;
use crate::pending::Pending;
use crate::process::{Loan, Runtime};

/// How many threads have called.
static COUNT: AtomicU64 = AtomicU64::new(0);

pub fn are_several() -> bool {
    COUNT.load(Ordering::Relaxed) > 1
}

/// Threads are numbered from 0, in the order of their first calls.
pub fn number() -> u64 {
    thread_local!(static NUMBER: Cell<Option<u64>> = const { Cell::new(None) });
    let number = NUMBER
        .get()
        .unwrap_or_else(|| COUNT.fetch_add(1, Ordering::Relaxed));
    NUMBER.set(Some(number));
    number
}

#[derive(Default)]
pub struct Threads {
    /// The one that the runtime works for.
    current: u64,
    /// Whether the others must wait for it to finish.
    pub is_exclusive: bool,
    others: FxHashMap<u64, Context>,
    /// How many `parallel` regions are under way.
    forks: u32,
    /// What the latest outermost one started with.
    latest: Heritage,
    /// The latest that the current thread has taken over.
    inherited: Heritage,
}

/// The threads of a team start with the device of the thread that makes it.
#[derive(Clone, Copy, Default)]
struct Heritage {
    team: u64,
    choice: Option<Choice>,
}

/// The fields of the runtime that each thread has its own of.
#[derive(Default)]
struct Context {
    pending: Pending,
    loan: Loan,
    doomed: Vec<Vec<Range<u64>>>,
    site: Text,
    caller: Label,
    active: Option<usize>,
    choice: Option<Choice>,
    inherited: Heritage,
}

impl Threads {
    /// Whether the current thread is the first, and in no team.
    pub fn is_alone(&self) -> bool {
        self.current == 0 && self.forks == 0
    }

    pub fn admits(&self, thread: u64) -> bool {
        !self.is_exclusive || thread == self.current
    }
}

impl Runtime {
    pub fn switch_to(&mut self, thread: u64) {
        if thread != self.threads.current {
            let mut context = self.threads.others.remove(&thread).unwrap_or_default();
            swap(&mut context.pending, &mut self.pending);
            swap(&mut context.loan, &mut self.loan);
            swap(&mut context.doomed, &mut self.doomed);
            swap(&mut context.site, &mut self.site);
            swap(&mut context.caller, &mut self.caller);
            swap(&mut context.active, &mut self.devices.active);
            swap(&mut context.choice, &mut self.devices.choice);
            swap(&mut context.inherited, &mut self.threads.inherited);
            let previous = std::mem::replace(&mut self.threads.current, thread);
            self.threads.others.insert(previous, context);
        }
        if self.threads.inherited.team != self.threads.latest.team {
            self.inherit();
        }
    }

    /// OpenMP's default device belongs to a team, but a device that a thread has set in OpenACC
    /// stays its own.
    fn inherit(&mut self) {
        let latest = self.threads.latest;
        let earlier = std::mem::replace(&mut self.threads.inherited, latest);
        match &mut self.devices.choice {
            Some(own) if earlier.choice != Some(*own) => {
                own.take_default_device(latest.choice);
            }
            unchanged => *unchanged = latest.choice,
        }
    }

    /// The current thread is about to start a team.
    pub fn fork(&mut self) {
        let threads = &mut self.threads;
        threads.forks += 1;
        if threads.forks == 1 {
            threads.latest.team += 1;
            threads.latest.choice = self.devices.choice;
            threads.inherited = threads.latest;
        }
    }

    /// Its team has ended, and with that any default device that it set there.
    pub fn join(&mut self) {
        self.threads.forks -= 1;
        if self.threads.forks == 0
            && let Some(own) = &mut self.devices.choice
        {
            own.take_default_device(self.threads.latest.choice);
        }
    }
}
