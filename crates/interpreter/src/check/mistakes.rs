//! Watches a run on the CPU reference for the mistakes that a device would answer with a wrong
//! result.

mod barriers;
mod contents;
mod mirrors;
mod order;
mod races;
mod shadow;
mod transfers;

use std::ops::Range;

use gangplank_abi::host::positions;
use gangplank_frontend::{Diagnostic, Loc, Op};
use gangplank_runtime::raw::BufferId;
use rustc_hash::{FxHashMap, FxHashSet};

use self::contents::{Buffers, Content, Record};
pub(crate) use self::mirrors::{Mirrors, ReadHost};
use self::order::Order;
pub(crate) use self::order::{Strand, Task, Units};
use self::races::{Event, History};
pub(crate) use self::transfers::Transfers;
use crate::MemRef;
use crate::check::variable::Variable;
use crate::check::{Finding, Kind, Severity, Space};

/// A kind of mistake. Each is reported once for each op.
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
    pub variable: Option<&'a Variable>,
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
    /// The memrefs that a Fortran program has given the running offload, with their lower bounds.
    pub arguments: Vec<(MemRef, Vec<i64>)>,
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
            self.order = Order::default();
            *strand = Strand::default();
            for buffer in self.shared.drain(..) {
                if let Some(record) = self.buffers.find(buffer) {
                    record.history = History::default();
                }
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

    /// What a message calls the bytes of `touch`.
    pub fn element(&self, touch: &Touch) -> String {
        match (touch.variable, touch.indices) {
            (Some(variable), indices) => {
                let indices = indices.unwrap_or_default();
                let is_accessed = |(memref, _): &&(MemRef, _)| {
                    let Range { start, end } = touch.bytes;
                    memref.buffer == touch.buffer
                        && memref.sizes.len() == indices.len()
                        && memref.byte_at(indices, end.wrapping_sub(start)) == start
                };
                let argument = self.arguments.iter().find(is_accessed);
                variable.element(indices, argument.map(|(_, origins)| &origins[..]))
            }
            (None, Some([])) => "a scalar".into(),
            (None, Some(indices)) => format!("element {indices:?}"),
            (None, None) => format!("bytes {} to {}", touch.bytes.start, touch.bytes.end),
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
            let touch = Touch {
                loc,
                buffer: memref.buffer,
                bytes: at..at + element_bytes,
                indices: Some(&indices),
                variable: None,
            };
            self.read(strand, &touch);
        }
    }

    pub fn allocated(&mut self, buffer: BufferId, loc: Loc, space: Space, is_filled: bool) {
        self.buffers.add(buffer, loc, space, is_filled);
    }

    pub fn read(&mut self, strand: &Strand, touch: &Touch) {
        self.reach(strand, touch, Kind::Read, false);
        self.inspect(strand, touch);
    }

    /// A read whose value only goes to [`Checker::put_down`], and so may be anything.
    pub fn pick_up(&mut self, strand: &Strand, touch: &Touch, load: Op) {
        self.reach(strand, touch, Kind::Read, false);
        let runs = self.buffers.runs(touch.buffer, touch.bytes.clone());
        let flaw = runs.iter().find(|run| run.1 != Content::Current);
        self.carried
            .insert(load, flaw.map_or(Content::Current, |run| run.1));
    }

    /// Follows the [`Checker::write`] of what `load` picked up.
    pub fn put_down(&mut self, touch: &Touch, load: Op) {
        let content = self.carried.get(&load).copied().unwrap_or(Content::Current);
        self.buffers.set(touch.buffer, touch.bytes.clone(), content);
    }

    /// `is_silent` says that it leaves the bytes as they are.
    pub fn write(&mut self, strand: &Strand, touch: &Touch, is_silent: bool) {
        self.reach(strand, touch, Kind::Write, is_silent);
        self.make_current(touch);
    }

    /// A write that races with nothing.
    pub fn make_current(&mut self, touch: &Touch) {
        let Touch { buffer, loc, .. } = *touch;
        self.buffers
            .set(buffer, touch.bytes.clone(), Content::Current);
        self.buffers
            .outdate_original(buffer, touch.bytes.clone(), loc);
    }

    /// An atomic update. One that changes nothing is how an atomic read is written.
    pub fn update(&mut self, strand: &Strand, touch: &Touch, is_silent: bool) {
        let bytes = touch.bytes.clone();
        if is_silent && self.buffers.flaw(touch.buffer, bytes).is_none() {
            self.reach(strand, touch, Kind::AtomicRead, false);
        } else {
            self.reach(strand, touch, Kind::AtomicWrite, false);
            self.make_current(touch);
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
        let topic = if matches!(flaw, Content::Stale { .. } | Content::Behind { .. }) {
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
            let read = format!("{} reads {}", this.name(strand.task), this.element(touch));
            if let Content::Behind { write, clause } = flaw {
                let message =
                    format!("stale read: {read}, whose newer value never reached the device");
                return Diagnostic::new(touch.loc, message)
                    .with_note(write, "the host wrote its own copy here")
                    .with_note(clause, "the device's copy was made here")
                    .with_help("send the data first, with `update device`, or `to` in OpenMP");
            }
            let Content::Stale { write, clause, .. } = flaw else {
                let (place, note) = match flaw {
                    Content::CopyOfUnwritten(source) => (source, "it was copied from this memory"),
                    _ if is_copy => (
                        origin,
                        "this clause makes room on the device, but copies nothing",
                    ),
                    _ => (origin, "the memory is allocated here"),
                };
                let message = format!("uninitialized read: {read}, which nothing has written");
                return Diagnostic::new(touch.loc, message).with_note(place, note);
            };
            let message = format!("stale read: {read}, whose newer value was never copied out");
            let help =
                "copy the data back first, with `copyout` or `update host`, or `from` in OpenMP";
            Diagnostic::new(touch.loc, message)
                .with_note(write, "the device wrote its own copy here")
                .with_note(clause, "that copy was made here")
                .with_help(help)
        });
    }

    /// What holds for an access of any kind.
    fn reach(&mut self, strand: &Strand, touch: &Touch, kind: Kind, is_silent: bool) {
        let &mut Record {
            origin, padding, ..
        } = self.buffers.get(touch.buffer);
        if touch.bytes.start < padding {
            self.report(Topic::OutOfSection, touch.loc, Severity::Error, |this| {
                let who = this.name(strand.task);
                let access = format!("{who} {} {}", kind.verb(), this.element(touch));
                let problem = "which is out of bounds for the section that is on the device";
                Diagnostic::new(touch.loc, format!("{access}, {problem}"))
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
        let history = &mut record.history;
        let rival = history.add(touch.bytes.clone(), event, is_silent, &self.order, strand);
        let Some(rival) = rival else {
            return;
        };
        let memory = match record.space {
            Space::Workgroup => " of workgroup memory",
            _ => "",
        };
        let first = touch.loc.min(rival.loc);
        let second = touch.loc.max(rival.loc);
        self.report(Topic::RaceWith(first), second, Severity::Error, |this| {
            let we = this.name(strand.task);
            let theirs = format!("{} {}", this.name(rival.moment.task), rival.kind.verb());
            let ours = format!("{we} {} {}{memory}", kind.verb(), this.element(touch));
            let construct = this.order.concurrent_in(rival.moment, strand);
            let construct = construct.expect("they race");
            let (note, help) = match construct.units {
                Units::Iterations(_) => (
                    "this loop is parallel, but its iterations are not independent",
                    "make the loop sequential, or use a reduction, an atomic or a second array",
                ),
                Units::Threads(_) => (
                    "the threads start here",
                    "a barrier orders the threads of one block; only the end of a launch orders \
                     blocks",
                ),
            };
            Diagnostic::new(touch.loc, format!("data race: {ours}, which {theirs}"))
                .with_note(rival.loc, format!("{theirs} it here"))
                .with_note(construct.loc, note)
                .with_help(help)
        });
    }
}
