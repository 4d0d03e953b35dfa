//! Watches a run on the CPU reference for the mistakes that a device would answer with a wrong
//! result.

mod barriers;
mod contents;
mod order;
mod races;
mod shadow;
mod transfers;

use std::ops::Range;

use gangplank_frontend::{Diagnostic, Loc, Op};
use gangplank_runtime::raw::BufferId;
use rustc_hash::{FxHashMap, FxHashSet};

pub(crate) use self::barriers::Rendezvous;
use self::contents::{Buffers, Content, Record};
use self::order::Order;
pub(crate) use self::order::{Strand, Task, Units};
use self::races::Event;
pub(crate) use self::transfers::Transfers;
use crate::MemRef;
use crate::memref::positions;
use crate::probe::{Kind, Space};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Severity {
    /// Something could not be checked.
    Note,
    /// The program's result is defined, but is seldom what its author meant.
    Warning,
    /// The program's result is undefined.
    Error,
}

#[derive(Clone, Debug)]
pub struct Finding {
    pub severity: Severity,
    pub diagnostic: Diagnostic,
}

/// Each is reported once for each op.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Topic {
    OutOfSection,
    Unwritten,
    Stale,
    RaceWith(Loc),
    MissingClause,
    Divergence,
    Overflow,
}

/// The bytes that an op reaches.
#[derive(Clone)]
pub(crate) struct Touch<'a> {
    pub loc: Loc,
    pub buffer: BufferId,
    pub bytes: Range<u64>,
    /// Of the element, if it is just one.
    pub indices: Option<&'a [i64]>,
}

impl Touch<'_> {
    fn name(&self) -> String {
        match self.indices {
            Some([]) => "a scalar".into(),
            Some(indices) => format!("element {indices:?}"),
            None => format!("bytes {} to {}", self.bytes.start, self.bytes.end),
        }
    }
}

#[derive(Default)]
pub(crate) struct Checker {
    order: Order,
    /// Whether a compute region is running, whose code outside its loops has no task of its own.
    pub is_in_region: bool,
    buffers: Buffers,
    /// The buffers that have a history.
    shared: Vec<BufferId>,
    /// What was wrong with the value that each copying load last gave.
    carried: FxHashMap<Op, Content>,
    reported: FxHashSet<(Topic, Loc, Severity)>,
    pub findings: Vec<Finding>,
}

/// Tasks.
impl Checker {
    /// Gives the first task of a loop, launch or replicated region.
    pub fn open(&mut self, strand: &Strand, loc: Loc, units: Units) -> Task {
        self.order.open(strand.task, loc, units)
    }

    /// The strand has run the last of its iterations of a loop.
    pub fn close_loop(&mut self, strand: &mut Strand) {
        strand.task = self.order.parent(strand.task);
        self.resume(strand);
    }

    /// The strand goes on after a construct. Once the host runs alone, nothing that is past can
    /// race any more.
    pub fn resume(&mut self, strand: &mut Strand) {
        if strand.task == Task::ROOT {
            (self.order, *strand) = Default::default();
            for buffer in self.shared.drain(..) {
                self.buffers
                    .find(buffer)
                    .into_iter()
                    .for_each(|record| record.history = Default::default());
            }
        }
    }

    pub fn name(&self, task: Task) -> String {
        match task {
            Task::ROOT if self.is_in_region => "the device".into(),
            Task::ROOT => "the host".into(),
            _ => self.order.name(task),
        }
    }

    pub fn report(
        &mut self,
        topic: Topic,
        loc: Loc,
        severity: Severity,
        describe: impl FnOnce(&Self) -> Diagnostic,
    ) {
        if self.reported.insert((topic, loc, severity)) {
            self.findings.push(Finding {
                severity,
                diagnostic: describe(self),
            });
        }
    }
}

/// Accesses, all of which lie in their buffers.
impl Checker {
    /// Every element of `memref` is read.
    pub fn read_all(&mut self, strand: &Strand, loc: Loc, memref: &MemRef, element_bytes: u64) {
        for indices in positions(&memref.sizes) {
            let at = memref.byte_at(&indices, element_bytes);
            self.read(
                strand,
                &Touch {
                    loc,
                    buffer: memref.buffer,
                    bytes: at..at + element_bytes,
                    indices: Some(&indices),
                },
            );
        }
    }

    pub fn allocated(&mut self, buffer: BufferId, loc: Loc, space: Space, is_filled: bool) {
        self.buffers.add(
            buffer,
            loc,
            space,
            if is_filled {
                Content::Current
            } else {
                Content::Unwritten
            },
        );
    }

    pub fn read(&mut self, strand: &Strand, touch: &Touch) {
        self.reach(strand, touch, Kind::Read, false);
        self.inspect(strand, touch);
    }

    /// A read whose value only goes to [`Checker::put_down`], and so may be anything.
    pub fn pick_up(&mut self, strand: &Strand, touch: &Touch, load: Op) {
        self.reach(strand, touch, Kind::Read, false);
        let mut contents = self
            .buffers
            .runs(touch.buffer, touch.bytes.clone())
            .into_iter()
            .map(|run| run.1);
        self.carried.insert(
            load,
            contents
                .find(|&content| content != Content::Current)
                .unwrap_or_default(),
        );
    }

    /// Follows the [`Checker::write`] of what `load` picked up.
    pub fn put_down(&mut self, touch: &Touch, load: Op) {
        self.buffers.set(
            touch.buffer,
            touch.bytes.clone(),
            self.carried.get(&load).copied().unwrap_or_default(),
        );
    }

    /// `is_silent` says that it leaves the bytes as they are.
    pub fn write(&mut self, strand: &Strand, touch: &Touch, is_silent: bool) {
        self.reach(strand, touch, Kind::Write, is_silent);
        self.buffers
            .set(touch.buffer, touch.bytes.clone(), Content::Current);
        self.buffers
            .outdate_original(touch.buffer, touch.bytes.clone(), touch.loc);
    }

    /// An atomic update. One that changes nothing is how an atomic read is written.
    pub fn update(&mut self, strand: &Strand, touch: &Touch, is_silent: bool) {
        let is_read = is_silent
            && self
                .buffers
                .flaw(touch.buffer, touch.bytes.clone())
                .is_none();
        self.reach(
            strand,
            touch,
            if is_read {
                Kind::AtomicRead
            } else {
                Kind::AtomicWrite
            },
            false,
        );
        if !is_read {
            self.buffers
                .set(touch.buffer, touch.bytes.clone(), Content::Current);
            self.buffers
                .outdate_original(touch.buffer, touch.bytes.clone(), touch.loc);
        }
    }

    pub fn copy(&mut self, strand: &Strand, from: &Touch, to: &Touch, is_silent: bool) {
        self.reach(strand, from, Kind::Read, false);
        self.reach(strand, to, Kind::Write, is_silent);
        self.buffers
            .copy((from.buffer, from.bytes.start), to.buffer, to.bytes.clone());
        // A copy from the host's own bytes is an update by hand.
        let original = self.buffers.get(to.buffer).original;
        if original.is_none_or(|(host, start)| {
            (host, start + to.bytes.start) != (from.buffer, from.bytes.start)
        }) {
            self.buffers
                .outdate_original(to.buffer, to.bytes.clone(), to.loc);
        }
    }

    /// Reports bytes that are read, but don't hold what the program can have meant.
    pub fn inspect(&mut self, strand: &Strand, touch: &Touch) {
        let Some(flaw) = self.buffers.flaw(touch.buffer, touch.bytes.clone()) else {
            return;
        };
        let record = self.buffers.get(touch.buffer);
        let origin = record.origin;
        let is_copy = record.original.is_some();
        let topic = if matches!(flaw, Content::Stale { .. }) {
            Topic::Stale
        } else {
            Topic::Unwritten
        };
        let severity = if flaw.is_unwritten() {
            Severity::Error
        } else {
            Severity::Warning
        };
        self.report(topic, touch.loc, severity, |this| {
            let read = format!("{} reads {}", this.name(strand.task), touch.name());
            let unwritten =
                || Diagnostic::new(touch.loc, format!("uninitialized read: {read}, which nothing has written"));
            match flaw {
                Content::Stale { write, clause, .. } => {
                    Diagnostic::new(touch.loc, format!("stale read: {read}, whose newer value was never copied out"))
                        .with_note(write, "the device wrote its own copy here")
                        .with_note(clause, "that copy was made here")
                        .with_help("copy the data back first, with `copyout` or `update host`, or `from` in OpenMP")
                }
                Content::CopyOfUnwritten(source) => unwritten().with_note(source, "it was copied from this memory"),
                _ if is_copy => {
                    unwritten().with_note(origin, "this clause makes room on the device, but copies nothing")
                }
                _ => unwritten().with_note(origin, "the memory is allocated here"),
            }
        });
    }

    /// What holds for an access of any kind.
    fn reach(&mut self, strand: &Strand, touch: &Touch, kind: Kind, is_silent: bool) {
        let &mut Record {
            origin, padding, ..
        } = self.buffers.get(touch.buffer);
        if touch.bytes.start < padding {
            self.report(Topic::OutOfSection, touch.loc, Severity::Error, |this| {
                let access = format!(
                    "{} {} {}",
                    this.name(strand.task),
                    kind.verb(),
                    touch.name()
                );
                Diagnostic::new(
                    touch.loc,
                    format!(
                        "{access}, which is out of bounds for the section that is on the device"
                    ),
                )
                .with_note(origin, "the section is given here")
            });
        }
        if strand.task != Task::ROOT {
            self.look_for_race(strand, touch, kind, is_silent);
        }
    }

    fn look_for_race(&mut self, strand: &Strand, touch: &Touch, kind: Kind, is_silent: bool) {
        let record = self.buffers.get(touch.buffer);
        let event = Event {
            moment: self.order.now(strand),
            loc: touch.loc,
            kind,
        };
        if record.history.is_empty() && record.space != Space::Private {
            self.shared.push(touch.buffer);
        }
        let Some(rival) =
            record
                .history
                .add(touch.bytes.clone(), event, is_silent, &self.order, strand)
        else {
            return;
        };
        let memory = if record.space == Space::Workgroup {
            " of workgroup memory"
        } else {
            ""
        };
        let first = touch.loc.min(rival.loc);
        let second = touch.loc.max(rival.loc);
        self.report(Topic::RaceWith(first), second, Severity::Error, |this| {
            let we = this.name(strand.task);
            let they = this.name(rival.moment.task);
            let ours = kind.verb();
            let theirs = rival.kind.verb();
            let message = format!("data race: {we} {ours} {}{memory}, which {they} {theirs}", touch.name());
            let race = Diagnostic::new(touch.loc, message).with_note(rival.loc, format!("{they} {theirs} it here"));
            let construct = this.order.concurrent_in(rival.moment, strand).expect("they race");
            match construct.units {
                Units::Iterations(_) => race
                    .with_note(construct.loc, "this loop is parallel, but its iterations are not independent")
                    .with_help("make the loop sequential, or use a reduction, an atomic or a second array"),
                Units::Threads(_) => race
                    .with_note(construct.loc, "the threads start here")
                    .with_help("a barrier orders the threads of one block; only the end of a launch orders blocks"),
            }
        });
    }
}
