//! The accesses to a buffer that a later one may race with.

use std::ops::Range;

use gangplank_frontend::Loc;

use super::order::{Moment, Order, Strand, Task};
use super::shadow::Shadow;
use crate::check::Kind;

#[derive(Clone, Copy)]
pub struct Event {
    pub moment: Moment,
    pub loc: Loc,
    pub kind: Kind,
}

/// The host did it before any construct, so it races with nothing.
impl Default for Event {
    fn default() -> Self {
        Self {
            moment: Moment::default(),
            loc: Loc::UNKNOWN,
            kind: Kind::Read,
        }
    }
}

/// Of accesses that don't race with each other, the oldest that is concurrent with the newest, and
/// the newest. Tasks run one after another between barriers, so whatever is concurrent with another
/// is also so with one of these.
type Witnesses = [Event; 2];

#[derive(Default)]
pub struct History {
    writes: Shadow<Event>,
    reads: Shadow<Witnesses>,
    atomics: Shadow<Witnesses>,
}

impl History {
    pub fn is_empty(&self) -> bool {
        self.writes.is_empty() && self.reads.is_empty() && self.atomics.is_empty()
    }

    /// Adds an access, and gives one that it races with. `is_silent` says that a write leaves the
    /// bytes as they are.
    pub fn add(
        &mut self,
        bytes: Range<u64>,
        event: Event,
        is_silent: bool,
        order: &Order,
        strand: &Strand,
    ) -> Option<Event> {
        let is_concurrent = |other: &Event| {
            other.moment.task != Task::ROOT && order.concurrent_in(other.moment, strand).is_some()
        };
        let keep = |shadow: &mut Shadow<Witnesses>, event| {
            shadow.visit(bytes.clone(), |_, kept| {
                kept[usize::from(is_concurrent(&kept[0]))] = event
            });
        };
        let find = |shadow: &mut Shadow<Witnesses>, clashes: fn(Kind) -> bool| {
            let mut found = None;
            if !shadow.is_empty() {
                let is_rival = |other: &Event| clashes(other.kind) && is_concurrent(other);
                shadow.visit(bytes.clone(), |_, kept| {
                    found = found.or(kept.iter().copied().find(is_rival))
                });
            }
            found
        };

        let mut writer = None;
        if event.kind == Kind::Write || !self.writes.is_empty() {
            self.writes.visit(bytes.clone(), |_, last| {
                writer = writer.or(is_concurrent(last).then_some(*last));
                if event.kind == Kind::Write {
                    *last = event;
                }
            });
        }
        match (event.kind, writer) {
            // Writers that agree may go in any order. Like a reader, the first still needs the
            // value to stay.
            (Kind::Write, Some(writer)) if is_silent => {
                keep(&mut self.reads, writer);
                None
            }
            (Kind::Write, _) => writer
                .or_else(|| find(&mut self.reads, |_| true))
                .or_else(|| find(&mut self.atomics, |_| true)),
            (Kind::Read, _) => {
                keep(&mut self.reads, event);
                writer.or_else(|| find(&mut self.atomics, |kind| kind == Kind::AtomicWrite))
            }
            (Kind::AtomicRead, _) => {
                keep(&mut self.atomics, event);
                writer
            }
            (Kind::AtomicWrite, _) => {
                keep(&mut self.atomics, event);
                writer.or_else(|| find(&mut self.reads, |_| true))
            }
        }
    }
}
