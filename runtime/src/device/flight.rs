//! Submitting batches, and following them until they end.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use super::Device;
use super::pace::Load;
use crate::error::{Error, Result};
use crate::stats::Activity;

/// The host waits for the device rather than run further ahead than this.
const MAX_IN_FLIGHT: usize = 256;
/// The limit while launches go one by one, until the first of them shows what they cost.
const MAX_UNMEASURED: usize = 16;
/// A wait that takes less found the work done already.
const SHORTEST_WAIT: Duration = Duration::from_micros(50);

/// Stands for all that had been recorded at some time. It is the count of batches that hold it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Ticket(pub(super) u64);

struct Submission {
    index: wgpu::SubmissionIndex,
    load: Load,
    /// It can't have started before this.
    earliest_start: Instant,
}

#[derive(Default)]
pub(super) struct Flight {
    /// The oldest first.
    running: VecDeque<Submission>,
    finished: Ticket,
}

impl Flight {
    pub fn has_finished(&self, ticket: Ticket) -> bool {
        ticket <= self.finished
    }

    /// That of the batch which is being recorded.
    pub fn next(&self) -> Ticket {
        Ticket(self.finished.0 + self.running.len() as u64 + 1)
    }
}

impl Device {
    /// Stands for all that has been recorded.
    pub fn ticket(&self) -> Ticket {
        Ticket(self.flight.next().0 - u64::from(self.batch.is_empty()))
    }

    /// Starts the device on what is recorded.
    pub fn submit(&mut self) -> Result<()> {
        let Some((encoder, load)) = self.batch.take() else {
            return Ok(());
        };
        let start = Instant::now();
        let most = if load.has_new_kind() {
            MAX_UNMEASURED
        } else {
            MAX_IN_FLIGHT
        };
        let (index, earliest_start) = self.gpu.vital(|| {
            self.statuses.upload(&self.gpu, &self.pool);
            let commands = encoder.finish();
            let now = Instant::now();
            let index = self.gpu.queue.submit([commands]);
            Ok((
                index.ok_or_else(|| Error::DeviceLost("it took no more work".into()))?,
                now,
            ))
        })?;
        self.flight.running.push_back(Submission {
            index,
            load,
            earliest_start,
        });
        self.stats.submits += 1;
        self.record(start, Activity::Submit);
        // The one that was just submitted is not worth a look yet.
        while self.flight.running.len() > 1 && self.retire(false)? {}
        if self.flight.running.len() > most {
            self.retire(true)?;
        }
        Ok(())
    }

    /// Whether the work of `ticket` has ended. It never waits.
    pub fn has_finished(&mut self, ticket: Ticket) -> Result<bool> {
        self.reach(ticket, false)
    }

    /// Waits for the work of `ticket`, but not for later batches. Faults are left to
    /// [`Device::wait`].
    pub fn wait_for(&mut self, ticket: Ticket) -> Result<()> {
        self.reach(ticket, true).map(drop)
    }

    fn reach(&mut self, ticket: Ticket, waits: bool) -> Result<bool> {
        if ticket == self.flight.next() {
            self.submit()?;
        }
        // One at a time, so that each shows how long it takes.
        while !self.flight.has_finished(ticket) && self.retire(waits)? {}
        self.gpu.check().map(|()| self.flight.has_finished(ticket))
    }

    /// Whether the oldest batch has ended. If so, learns from it.
    fn retire(&mut self, waits: bool) -> Result<bool> {
        let Some(oldest) = self.flight.running.front() else {
            return Ok(false);
        };
        let asked = Instant::now();
        let has_ended = self.gpu.has_ended(&oldest.index, waits)?;
        let now = Instant::now();
        if waits {
            self.record(asked, Activity::Wait);
        }
        let was_running = !has_ended || waits && now - asked > SHORTEST_WAIT;
        if was_running && let Some(next) = self.flight.running.get_mut(1) {
            next.earliest_start = now;
        }
        if let Some(ended) = self.flight.running.pop_front_if(|_| has_ended) {
            self.flight.finished.0 += 1;
            self.costs
                .learn(&ended.load, now - ended.earliest_start, was_running);
            if let Some(next) = self.flight.running.front_mut() {
                next.earliest_start = next.earliest_start.max(ended.earliest_start);
            }
        }
        Ok(has_ended)
    }
}
