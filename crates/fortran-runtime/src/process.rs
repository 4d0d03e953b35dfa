//! The one state of the process, and how the process ends.

mod threads;

use std::ffi::{CStr, c_int};
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Condvar, LazyLock, Mutex, MutexGuard, PoisonError};

use rustc_hash::FxHashMap;

use self::threads::Threads;
use crate::check;
use crate::clauses::Clauses;
use crate::devices::Devices;
use crate::failure::{Failure, Label, Result, report};
use crate::floats;
use crate::host::Text;
use crate::launch::Launch;
use crate::pending::Pending;
use crate::profile;

unsafe extern "C" {
    /// Closes Fortran's units first.
    safe fn _FortranAExit(status: c_int) -> !;
    safe fn _exit(status: c_int) -> !;
}

#[derive(Default)]
pub struct Runtime {
    pub devices: Devices,
    pub pending: Pending,
    pub launch: Launch,
    pub loan: Loan,
    /// What each open data region holds, and on which device.
    pub regions: FxHashMap<u64, (usize, Clauses)>,
    pub regions_opened: u64,
    /// For each call of flang's runtime that is under way, the memory of the components that it
    /// will free.
    pub doomed: Vec<Vec<Range<u64>>>,
    /// The directive or routine that is being carried out.
    pub site: Text,
    /// Where the next routine is called, and on what.
    pub caller: Label,
    pub threads: Threads,
    has_failed: bool,
    /// Whether the devices' work was finished for an exit, and nothing has been called since.
    is_finished: bool,
}

/// What the `do concurrent` loops that are running on the host have borrowed. They nest where one
/// calls a procedure with another.
#[derive(Default)]
pub struct Loan {
    pub depth: u32,
    pub borrowed: Clauses,
}

static RUNTIME: LazyLock<Mutex<Runtime>> = LazyLock::new(Mutex::default);

/// Wakes the threads that wait for the end of another's launch.
static LAUNCH_ENDED: Condvar = Condvar::new();

/// Finishes the device's work. The destructors of the thread that exits run before any `atexit`
/// handler, so the drivers are still whole. OpenMP's threads end later, and find nothing to do.
struct AtExit;

thread_local!(static AT_EXIT: AtExit = const { AtExit });

impl Drop for AtExit {
    fn drop(&mut self) {
        let mut runtime = lock();
        if !runtime.has_failed
            && !std::mem::replace(&mut runtime.is_finished, true)
            && let Err(failure) = guarded(|| finish(&mut runtime.devices))
        {
            report(&failure.to_string());
            _exit(1);
        }
    }
}

fn finish(devices: &mut Devices) -> Result {
    devices.wait()?;
    devices.save_pipelines();
    profile::finish(&devices.raw())?;
    check::finish()
}

fn lock() -> MutexGuard<'static, Runtime> {
    RUNTIME.lock().unwrap_or_else(PoisonError::into_inner)
}

fn enter() -> MutexGuard<'static, Runtime> {
    // Its first use registers it. It is gone if a handler calls us during the exit.
    let _ = AT_EXIT.try_with(|_| {});
    let thread = threads::number();
    let admitted = LAUNCH_ENDED.wait_while(lock(), |runtime| !runtime.threads.admits(thread));
    let mut runtime = admitted.unwrap_or_else(PoisonError::into_inner);
    runtime.switch_to(thread);
    runtime.is_finished = false;
    runtime
}

impl Runtime {
    /// Lets other threads call again.
    pub fn end_exclusion(&mut self) {
        self.threads.is_exclusive = false;
        // A notification is a system call, which a program with one thread is spared.
        if threads::are_several() {
            LAUNCH_ENDED.notify_all();
        }
    }
}

fn guarded<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    floats::apart(|| catch_unwind(AssertUnwindSafe(work)))
        .unwrap_or_else(|_| Err("the device's driver or the runtime broke down".into()))
}

/// Does `work`, and ends the program if it fails.
pub fn with<T>(work: impl FnOnce(&mut Runtime) -> Result<T>) -> T {
    let mut runtime = enter();
    let outcome = guarded(|| work(&mut runtime));
    let site = runtime.site;
    runtime.devices.blame_transfers(Label {
        site,
        ..Label::default()
    });
    outcome.unwrap_or_else(|failure| {
        report(&failure.at(runtime.site).to_string());
        runtime.has_failed = true;
        // Only one thread may exit.
        runtime.threads.is_exclusive = true;
        drop(runtime);
        _FortranAExit(1)
    })
}

/// Ends the program on a failure. Otherwise the runtime is not entered, so threads don't wait for
/// each other.
pub fn or_exit<T>(outcome: Result<T, impl Into<Failure>>) -> T {
    outcome.unwrap_or_else(|failure| with(|_| Err(failure.into())))
}

/// Does `work` on a thread of our own. A failure is the device's, and shows when the program next
/// uses that.
pub fn in_background(work: impl FnOnce(&mut Runtime) -> Result) {
    let mut runtime = lock();
    if !runtime.has_failed {
        let _ = guarded(|| work(&mut runtime));
    }
}

/// A cheaper [`with`], for work that can't fail and calls no driver.
pub fn note<T>(work: impl FnOnce(&mut Runtime) -> T) -> T {
    work(&mut enter())
}

/// [`with`], for a routine that the program calls by this name.
pub fn routine<T>(name: &'static CStr, work: impl FnOnce(&mut Runtime) -> Result<T>) -> T {
    with(|runtime| {
        let caller = std::mem::take(&mut runtime.caller);
        runtime.site = if caller.site.as_str().is_empty() {
            Text::of(name)
        } else {
            caller.site
        };
        let outcome = work(runtime);
        let site = runtime.site;
        runtime.devices.blame_transfers(Label { site, ..caller });
        outcome.map_err(|failure| caller.blame(failure))
    })
}
