//! Arrays that stay on the device after the region that mapped them without a clause.
//!
//! Such an array is *retained*: it has one more reference, so the next region finds it present. The
//! program can't tell, since the host's code says what it is about to touch. The array is then
//! copied back if a kernel may have written it, and is released if the host may write it.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};

use gangplank_abi::DataActions;
use gangplank_runtime::raw::{Clause, Section};

use crate::clauses::Clauses;
use crate::device::{Action, Device};
use crate::failure::{Label, Result};

/// The host's code doesn't announce its scalars, none of which is larger than this.
const MAX_SCALAR_BYTES: u64 = 16;

/// On all devices together.
static COUNT: AtomicUsize = AtomicUsize::new(0);

/// The host's code asks this all the time, so it takes no lock.
pub fn is_any() -> bool {
    COUNT.load(Ordering::Relaxed) != 0
}

/// By their first bytes. No two overlap.
#[derive(Default)]
pub struct Retained(BTreeMap<u64, Kept>);

struct Kept {
    section: Section,
    label: Label,
    /// Whether the host's copy may be out of date.
    is_newer: bool,
}

fn overlap(a: &Range<u64>, b: &Range<u64>) -> bool {
    a.start < b.end && b.start < a.end
}

impl Retained {
    /// The first bytes of those that reach into `host`.
    fn starts_in(&self, host: Range<u64>) -> Vec<u64> {
        let below_end = self.0.range(..host.end).rev();
        let reaching = below_end.take_while(|(_, kept)| overlap(&kept.section.span(), &host));
        reaching.map(|(&start, _)| start).collect()
    }

    fn holder(&self, section: &Section) -> Option<u64> {
        let (&start, kept) = self.0.range(..=section.span().start).next_back()?;
        kept.section.contains(section).then_some(start)
    }

    /// The program gives this memory up.
    pub fn forget(&mut self, host: Range<u64>) {
        let count = self.0.extract_if(host, |_, _| true).count();
        COUNT.fetch_sub(count, Ordering::Relaxed);
    }
}

impl Device {
    pub fn retains(&self, section: &Section) -> bool {
        !self.retained.starts_in(section.span()).is_empty()
    }

    /// The host is about to read these bytes, or to write them.
    pub fn touch(&mut self, host: Range<u64>, writes: bool) -> Result {
        let mut clauses = Clauses::default();
        for start in self.retained.starts_in(host) {
            let kept = self.retained.0.get_mut(&start).expect("it was just found");
            let mut actions = DataActions::PARTIAL;
            actions.set(DataActions::FROM, std::mem::take(&mut kept.is_newer));
            clauses.push(kept.section.clone(), actions, kept.label);
            if writes {
                self.retained.forget(start..start + 1);
            }
        }
        if clauses.list.is_empty() {
            return Ok(());
        }
        self.perform(if writes { Action::Exit } else { Action::Update }, &clauses)
    }

    /// Enters the clauses that a launcher has made up. If it `retains`, their arrays outlast it.
    pub fn hold(&mut self, clauses: &Clauses, retains: bool) -> Result {
        if is_any() {
            for Clause { section, actions } in &clauses.list {
                let is_reused = retains
                    && !actions.contains(DataActions::PRESENT)
                    && is_array(section)
                    && self.retained.holder(section).is_some();
                if !is_reused {
                    self.touch(section.span(), true)?;
                }
            }
        }
        let new = if retains {
            self.retainable(clauses)
        } else {
            Clauses::default()
        };
        match self.perform(Action::Enter, clauses) {
            // The device may be full of what is retained.
            Err(_) if !self.retained.0.is_empty() => {
                self.touch(0..u64::MAX, true)?;
                return self.perform(Action::Enter, clauses);
            }
            entered => entered?,
        }
        if !retains {
            return Ok(());
        }
        self.perform(Action::Enter, &new)?;
        COUNT.fetch_add(new.list.len(), Ordering::Relaxed);
        for (Clause { section, .. }, label) in new.list.into_iter().zip(new.labels) {
            let start = section.span().start;
            let is_newer = false;
            self.retained.0.insert(
                start,
                Kept {
                    section,
                    label,
                    is_newer,
                },
            );
        }
        for Clause { section, actions } in &clauses.list {
            let holder = self.retained.holder(section);
            if let Some(kept) = holder.and_then(|start| self.retained.0.get_mut(&start)) {
                kept.is_newer |= actions.contains(DataActions::FROM);
            }
        }
        Ok(())
    }

    /// The arrays of these clauses that are absent, and that hold any other which they overlap.
    fn retainable(&self, clauses: &Clauses) -> Clauses {
        let mut found = Clauses::default();
        for (clause, &label) in clauses.list.iter().zip(&clauses.labels) {
            let section = &clause.section;
            let fits = |other: &Clause| {
                !overlap(&other.section.span(), &section.span())
                    || section.contains(&other.section) && is_array(&other.section)
            };
            if is_array(section)
                && matches!(self.data.find(clause), Ok(None))
                && !self.retains(section)
                && clauses.list.iter().all(fits)
                && !found.list.iter().any(|it| it.section.contains(section))
            {
                found.push(section.clone(), DataActions::PARTIAL, label);
            }
        }
        found
    }
}

fn is_array(section: &Section) -> bool {
    section.bytes() > MAX_SCALAR_BYTES
}
