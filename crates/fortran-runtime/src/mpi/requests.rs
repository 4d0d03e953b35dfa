//! When staged data moves: a call fetches what it reads as it starts, and delivers what it has
//! written as it completes. The stages of a call that doesn't block wait here under its request.

use std::ffi::CStr;
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};

use rustc_hash::FxHashMap;

use super::call::Call;
use super::library::{Arguments, Status, Symbol, integer, is_ignored, place, require_open_mpi};
use super::staging::Stage;
use crate::address::is_on_device;
use crate::failure::Result;
use crate::process::routine;

/// Says how a routine uses its buffers.
pub type Rule = fn(&mut Call) -> Result;

/// When a routine completes. The last two have the position of its request.
#[derive(Clone, Copy)]
pub enum Timing {
    Blocking,
    Immediate(usize),
    /// It only prepares a request, for `MPI_Start`.
    Persistent(usize),
}

/// How a routine that waits or tests tells which of its requests have completed.
#[derive(Clone, Copy)]
pub enum Completed {
    All,
    /// All of them, if the flag at this position is set.
    AllIf(usize),
    /// The one whose number, from 1, is at this position.
    One(usize),
    /// As many as this position says, with their numbers at the next.
    Some(usize),
}

#[derive(Default)]
struct Request {
    stages: Vec<Stage>,
    is_persistent: bool,
    is_active: bool,
}

/// By their handles. Calls that complete at once may all have the same one.
fn requests() -> MutexGuard<'static, FxHashMap<i32, Request>> {
    static REQUESTS: LazyLock<Mutex<FxHashMap<i32, Request>>> = LazyLock::new(Mutex::default);
    REQUESTS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// MPI is asked outside the runtime's lock, so that other threads can go on.
fn checked<T>(name: &'static CStr, outcome: Result<T>) -> T {
    outcome.unwrap_or_else(|failure| routine(name, |_| Err(failure)))
}

fn fetch(name: &'static CStr, stages: &mut [Stage]) {
    for stage in stages {
        routine(name, |runtime| stage.fetch(&mut runtime.devices));
    }
}

fn deliver(name: &'static CStr, stages: &mut [Stage], status: u64) {
    for stage in stages {
        let received = checked(name, stage.received(status));
        routine(name, |runtime| {
            stage.deliver(&mut runtime.devices, &received)
        });
    }
}

/// Calls a routine that has buffers at these positions.
pub fn transfer(
    real: &Symbol,
    arguments: Arguments,
    buffers: &[usize],
    rule: Rule,
    timing: Timing,
) {
    if !buffers.iter().any(|&at| is_on_device(arguments[at])) {
        return real.call(arguments);
    }
    let name = real.name();
    let mut call = Call::new(name, arguments);
    checked(name, require_open_mpi().and_then(|()| rule(&mut call)));
    let mut stages = call.stage();
    let is_persistent = matches!(timing, Timing::Persistent(_));
    if !is_persistent {
        fetch(name, &mut stages);
    }
    if let Timing::Immediate(request) | Timing::Persistent(request) = timing {
        real.call(call.arguments);
        let mut requests = requests();
        let request = requests.entry(call.integer(request)).or_default();
        request.stages.extend(stages);
        request.is_persistent = is_persistent;
        request.is_active = !is_persistent;
        return;
    }
    let mut own_status = Status::default();
    if let Some(at) = call.status.filter(|&at| is_ignored(arguments[at])) {
        call.arguments[at] = place(&mut own_status);
    }
    real.call(call.arguments);
    let status = call.status.map_or(0, |at| call.arguments[at]);
    deliver(name, &mut stages, status);
}

/// The requests of a routine that takes one, or else a count and an array.
fn handles(arguments: &Arguments, takes_array: bool) -> Vec<i32> {
    if !takes_array {
        return vec![integer(arguments[0], 0)];
    }
    let count = integer(arguments[0], 0).max(0) as usize;
    (0..count).map(|at| integer(arguments[1], at)).collect()
}

/// Calls a routine that waits or tests, and has its statuses at the position `status`.
pub fn complete(
    real: &Symbol,
    mut arguments: Arguments,
    takes_array: bool,
    completed: Completed,
    status: usize,
) {
    let handles = handles(&arguments, takes_array);
    if !handles.iter().any(|handle| requests().contains_key(handle)) {
        return real.call(arguments);
    }
    let mut own_statuses = vec![Status::default(); handles.len()];
    if is_ignored(arguments[status]) {
        arguments[status] = own_statuses.as_mut_ptr() as u64;
    }
    real.call(arguments);
    let item = |position: usize, at| integer(arguments[position], at);
    let numbers: Vec<i32> = match completed {
        Completed::AllIf(flag) if item(flag, 0) == 0 => Vec::new(),
        Completed::All | Completed::AllIf(_) => (1..=handles.len() as i32).collect(),
        Completed::One(number) => vec![item(number, 0)],
        Completed::Some(count) => {
            let places = 0..item(count, 0).max(0) as usize;
            places.map(|at| item(count + 1, at)).collect()
        }
    };
    let statuses = (arguments[status]..).step_by(size_of::<Status>());
    for (number, status) in numbers.into_iter().zip(statuses) {
        // `MPI_UNDEFINED` is negative.
        if let Ok(index) = usize::try_from(number - 1) {
            finish(real.name(), handles[index], status);
        }
    }
}

fn finish(name: &'static CStr, handle: i32, status: u64) {
    let Some(mut request) = requests().remove(&handle) else {
        return;
    };
    if std::mem::take(&mut request.is_active) {
        deliver(name, &mut request.stages, status);
    }
    if request.is_persistent {
        requests().insert(handle, request);
    }
}

/// Calls `MPI_Start` or `MPI_Startall`.
pub fn start(real: &Symbol, arguments: Arguments, takes_array: bool) {
    for handle in handles(&arguments, takes_array) {
        if let Some(request) = requests().get_mut(&handle) {
            fetch(real.name(), &mut request.stages);
            request.is_active = true;
        }
    }
    real.call(arguments);
}

/// Calls `MPI_Request_free`.
pub fn free(real: &Symbol, arguments: Arguments) {
    let request = requests().remove(&integer(arguments[0], 0));
    // Nothing will tell when MPI has done with the memory.
    if let Some(active) = request.filter(|request| request.is_active) {
        std::mem::forget(active);
    }
    real.call(arguments);
}
