//! The remarks that say where each loop of a nest runs, and why.
//!
//! Loops are known by their places in the source, which their copies and parts keep.

use std::collections::{BTreeMap, BTreeSet};

use gangplank_frontend::diagnostic::Remark;
use gangplank_frontend::dialects::scf;
use gangplank_frontend::{Ir, Loc, Op, Traits, Value};

/// The end of a remark, after its colon.
#[derive(Clone)]
pub(super) struct Reason {
    text: String,
    /// Where the thing is that the text ends with.
    other: Option<Loc>,
}

impl Reason {
    pub(super) fn new(text: impl ToString) -> Self {
        Self {
            text: text.to_string(),
            other: None,
        }
    }

    pub(super) fn at(text: impl ToString, other: Loc) -> Self {
        Self {
            text: text.to_string(),
            other: Some(other),
        }
    }

    fn explaining(&self, loc: Loc, fact: &str) -> Remark {
        Remark {
            other: self.other,
            ..Remark::new(loc, format!("{fact}: {}", self.text))
        }
    }
}

pub(super) fn stays(ir: &Ir, op: Op, reason: &Reason) -> Remark {
    reason.explaining(ir.loc(op), "loop stays on the host")
}

/// Who runs a loop, or a part of one.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Role {
    Parallel,
    EachThread,
    OneThread,
    Host,
}

impl Role {
    fn of(ir: &Ir, op: Op) -> Self {
        let is_parallel = |op| ir.kind(op) == scf::PARALLEL;
        if is_parallel(op) {
            Self::Parallel
        } else if ir.ancestors(op).any(is_parallel) {
            Self::EachThread
        } else if ir.any_inside(op, is_parallel) {
            Self::Host
        } else {
            Self::OneThread
        }
    }

    fn text(self) -> &'static str {
        match self {
            Self::Parallel => "is parallel, and runs on the device",
            Self::EachThread => "runs in order in each thread of the device",
            Self::OneThread => "runs in order in one thread of the device",
            Self::Host => "stays on the host, and launches what is inside it",
        }
    }
}

#[derive(Default)]
pub(super) struct Report {
    /// Why each loop is sequential.
    reasons: BTreeMap<Loc, Reason>,
    roles: BTreeMap<Loc, BTreeSet<Role>>,
}

impl Report {
    pub(super) fn note_sequential(&mut self, loc: Loc, reason: Reason) {
        self.reasons.entry(loc).or_insert(reason);
    }

    pub(super) fn reason_for(&self, loc: Loc) -> Reason {
        let reason = self.reasons.get(&loc).cloned();
        reason.unwrap_or_else(|| Reason::new("it has no iterations to share out"))
    }

    pub(super) fn note_parallel(&mut self, loc: Loc) {
        self.roles.entry(loc).or_default().insert(Role::Parallel);
    }

    pub(super) fn note_roles(&mut self, ir: &Ir, body: Op) {
        for op in ir.collect(body, |op| ir.has(op, Traits::LOOP)) {
            let roles = self.roles.entry(ir.loc(op)).or_default();
            roles.insert(Role::of(ir, op));
        }
    }

    /// A remark for each loop of `nest`, which is offloaded when `condition` holds.
    pub(super) fn remarks(&self, ir: &Ir, nest: Op, condition: Value) -> Vec<Remark> {
        let inner = ir.collect(nest, |op| ir.has(op, Traits::LOOP));
        let written = std::iter::once(nest).chain(inner).map(|op| ir.loc(op));
        // The others are in functions that the nest calls.
        let places: BTreeSet<Loc> = written.chain(self.roles.keys().copied()).collect();
        let mut remarks: Vec<Remark> = places.into_iter().map(|loc| self.remark(loc)).collect();
        if ir.constant_int(condition).is_none() {
            let message = "nest runs as it was written where its sizes don't suit the device, \
                           or its memrefs overlap";
            remarks.push(Remark::new(ir.loc(nest), message.into()));
        }
        remarks
    }

    fn remark(&self, loc: Loc) -> Remark {
        let Some(roles) = self.roles.get(&loc) else {
            return Remark::new(loc, "loop is merged with the code around it".into());
        };
        let texts: Vec<&str> = roles.iter().map(|role| role.text()).collect();
        let fact = match texts[..] {
            [only] => format!("loop {only}"),
            _ => format!("loop is split: one part {}", texts.join("; another ")),
        };
        match self.reasons.get(&loc) {
            Some(reason) if roles.last() != Some(&Role::Parallel) => reason.explaining(loc, &fact),
            _ => Remark::new(loc, fact),
        }
    }
}
