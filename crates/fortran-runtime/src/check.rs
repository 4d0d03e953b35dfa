//! The checker, in a program that was built with `fc --check`.
//!
//! Such a program has one device, whose memory is the host's and whose offloads an interpreter
//! runs. The rest of the runtime works as ever, and says here what it does with data. In any other
//! program these functions do nothing.

use std::ops::Range;
use std::sync::{Mutex, OnceLock, PoisonError};

use gangplank_interpreter::Severity;
use gangplank_interpreter::embedded::{EmbeddedChecker, Site};
use gangplank_runtime::raw::{self, BufferId, DeviceAddress, Mapping, Memory, Section};

use crate::failure::{Label, Result, report};
use crate::host::{self, Text};

struct State {
    checker: EmbeddedChecker,
    /// The region that is being launched, or was last.
    region: Site,
    errors: usize,
}

/// Only a thread that has entered the runtime locks it.
static STATE: OnceLock<Mutex<State>> = OnceLock::new();

pub fn start() {
    STATE.get_or_init(|| {
        Mutex::new(State {
            checker: EmbeddedChecker::new(host::bytes),
            region: Site::UNKNOWN,
            errors: 0,
        })
    });
}

pub fn is_on() -> bool {
    STATE.get().is_some()
}

/// Does `work` if the program is checked, and prints what that finds.
fn with_state<T>(work: impl FnOnce(&mut State) -> T) -> Option<T> {
    let mut state = STATE.get()?.lock().unwrap_or_else(PoisonError::into_inner);
    let outcome = work(&mut state);
    for found in state.checker.take_reports() {
        report(&found.text);
        state.errors += usize::from(found.severity == Severity::Error);
    }
    Some(outcome)
}

pub fn with_checker<T>(work: impl FnOnce(&mut EmbeddedChecker) -> T) -> Option<T> {
    with_state(|state| work(&mut state.checker))
}

fn tell(work: impl FnOnce(&mut EmbeddedChecker) -> raw::Result<()>) -> raw::Result<()> {
    with_checker(work).unwrap_or(Ok(()))
}

pub fn begin_region(site: Text) {
    with_state(|state| state.region = state.checker.locate(site.as_str()));
}

/// Fails if the run has had an error, which it went on after.
pub fn finish() -> Result {
    match with_state(|state| state.errors) {
        None | Some(0) => Ok(()),
        Some(1) => Err("the checker has found 1 error".into()),
        Some(errors) => Err(format!("the checker has found {errors} errors").into()),
    }
}

pub fn allocated(buffer: BufferId, is_zeroed: bool) {
    with_checker(|checker| checker.allocated(buffer, is_zeroed));
}

/// The clause with this label holds `mapping`, which may be new.
pub fn mapped(memory: &mut Memory, mapping: Mapping<BufferId>, label: Label) -> raw::Result<()> {
    tell(|checker| {
        let site = checker.locate(label.site.as_str());
        checker.mapped(memory, mapping, site, label.name.as_str())
    })
}

/// Whether the checker knows anything of this memory.
pub fn follows(host: Range<u64>) -> bool {
    with_checker(|checker| checker.follows(host)).unwrap_or(false)
}

pub fn forget(memory: &mut Memory, host: Range<u64>) -> raw::Result<()> {
    tell(|checker| checker.forget(memory, host))
}

/// Each run of a section, with its place on the device. `start` is that of the first.
fn runs(
    section: &Section,
    start: DeviceAddress<BufferId>,
) -> impl Iterator<Item = (Range<u64>, DeviceAddress<BufferId>)> {
    section.runs().map(move |run| {
        let offset = start.offset + (run.start - section.span().start);
        (run, DeviceAddress { offset, ..start })
    })
}

pub fn uploaded(
    memory: &mut Memory,
    from: &Section,
    to: DeviceAddress<BufferId>,
) -> raw::Result<()> {
    tell(|checker| runs(from, to).try_for_each(|(run, to)| checker.uploaded(memory, run, to)))
}

/// Comes before the host's bytes are replaced.
pub fn downloading(
    memory: &mut Memory,
    from: DeviceAddress<BufferId>,
    to: &Section,
) -> raw::Result<()> {
    tell(|checker| {
        runs(to, from).try_for_each(|(run, from)| checker.downloading(memory, from, run))
    })
}

pub fn copied(from: DeviceAddress<BufferId>, to: DeviceAddress<BufferId>, bytes: u64) {
    with_checker(|checker| checker.copied(from, to, bytes));
}

/// The launcher has written device memory.
pub fn filled(to: DeviceAddress<BufferId>, bytes: u64) {
    with_state(|state| state.checker.filled(to, bytes, state.region));
}

/// The launcher takes the device's copy of the scalar at `host` as an argument.
pub fn passing(memory: &mut Memory, host: Range<u64>) -> raw::Result<()> {
    with_state(|state| state.checker.passing(memory, host, state.region)).unwrap_or(Ok(()))
}

/// Host code is about to read a variable, or a part of one.
pub fn loading(memory: &mut Memory, section: &Section, label: Label) -> raw::Result<()> {
    tell(|checker| {
        let site = checker.locate(label.site.as_str());
        let name = label.name.as_str();
        section
            .runs()
            .try_for_each(|run| checker.loading(memory, run, site, name))
    })
}

/// Host code has written this memory.
pub fn stored(memory: &mut Memory, section: &Section, site: Text) -> raw::Result<()> {
    tell(|checker| {
        let site = checker.locate(site.as_str());
        section
            .runs()
            .try_for_each(|run| checker.stored(memory, run, site))
    })
}
