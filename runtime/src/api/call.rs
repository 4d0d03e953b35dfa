//! Running one call of a function's host code, between the application's values and the machine's.
//!
//! The machine has a memory of its own. For the time of a call, it is lent the device and the
//! buffers among the arguments.

mod arguments;
mod results;

use std::io::Write;

use gangplank_abi::host::{Export, HostCode, Role};

use self::arguments::Passed;
pub(super) use self::arguments::check_arguments;
pub(super) use self::results::Returned;
use super::input::Input;
use crate::error::{Error, Result};
use crate::host::{Failure, Machine, Stop, Thread};
use crate::memory::Memory;

/// Whoever makes a call.
pub struct Caller<'a> {
    /// Where the program prints.
    pub output: &'a mut dyn Write,
    /// It is asked after each launch, and about every millisecond of host code.
    pub has_given_up: &'a dyn Fn() -> bool,
}

/// A program's state between calls.
pub(super) struct Instance {
    pub machine: Machine,
    pub is_constructed: bool,
}

impl Instance {
    /// Runs `work` while the machine has the device, which `application` has otherwise.
    pub fn with_device<T>(
        &mut self,
        application: &mut Memory,
        work: impl FnOnce(&mut Self, &mut Memory) -> T,
    ) -> T {
        self.machine.memory.swap_device(application);
        let outcome = work(self, application);
        self.machine.memory.swap_device(application);
        outcome
    }

    /// The machine has the device. `checked` is what [`check_arguments`] made of `inputs`.
    pub fn call(
        &mut self,
        code: &HostCode,
        export: &Export,
        (inputs, checked): (&mut [Input], &[arguments::Checked]),
        application: &mut Memory,
        caller: &mut Caller,
    ) -> Result<Vec<Returned>> {
        if !std::mem::replace(&mut self.is_constructed, true) {
            self.run_all(code, Role::Constructor, caller)?;
        }
        let mut passed = Passed::default();
        let mut run = || {
            let locate = |failure| to_error(code, export.origin, failure);
            let machine = &mut self.machine;
            let words = passed.pass(code, export, inputs, checked, machine, application);
            let words = run_function(code, export, &words.map_err(locate)?, machine, caller)?;
            passed.copy_back(inputs, machine).map_err(locate)?;
            results::take(code, export, &words, machine, application).map_err(locate)
        };
        let outcome = run();
        let given_back = passed.give_back(&mut self.machine, application);
        let swept = self.sweep(code);
        outcome.and_then(|results| given_back.and(swept).map(|()| results))
    }

    pub fn run_all(&mut self, code: &HostCode, role: Role, caller: &mut Caller) -> Result<()> {
        for export in code.exports.iter().filter(|export| export.role == role) {
            run_function(code, export, &[], &mut self.machine, caller)?;
        }
        Ok(())
    }

    /// Frees what the call has allocated and left, unless a global may still lead to it. Code that
    /// is made from tensors often frees nothing.
    fn sweep(&mut self, code: &HostCode) -> Result<()> {
        if code.keeps_allocations {
            return Ok(());
        }
        let mut left: Vec<_> = self.machine.heap.drain().collect();
        // In a fixed order, so that the next call gets the same buffers of the device.
        left.sort_unstable_by_key(|buffer| std::cmp::Reverse(buffer.slot()));
        for buffer in left {
            self.machine.unmap(buffer)?;
            self.machine.free(buffer)?;
        }
        Ok(())
    }
}

/// Gives the registers of its results.
fn run_function(
    code: &HostCode,
    export: &Export,
    arguments: &[u64],
    machine: &mut Machine,
    caller: &mut Caller,
) -> Result<Vec<u64>> {
    let mut thread = Thread::default();
    thread.start(code, export.function as usize, arguments);
    let error = loop {
        match thread.run(code, machine, caller.output) {
            Ok(Stop::Ended) => return Ok(thread.registers),
            Ok(Stop::Paused) if (caller.has_given_up)() => break Error::Interrupted,
            Ok(Stop::Paused) => {}
            Ok(Stop::Trapped(_)) => unreachable!("code with a trap doesn't verify"),
            Err(failure) => break to_error(code, thread.origin(code), failure),
        }
    };
    machine.free_allocas(&mut thread.allocas, 0);
    // A kernel's fault comes first, since it happened before whatever stopped the host.
    machine.memory.wait().and(Err(error))
}

fn to_error(code: &HostCode, origin: u32, failure: Failure) -> Error {
    let (origin, message) = match failure {
        Failure::Message(message) => (origin, message),
        Failure::At(origin, message) => (origin, message.into()),
        Failure::Runtime(error) => match *error {
            Error::Argument(_) | Error::Freed | Error::OutOfBounds { .. } => {
                (origin, error.to_string())
            }
            // The rest are not the code's doing, and a caller may act on their kind.
            other => return other,
        },
    };
    Error::Host(match code.describe(origin) {
        Some(place) => format!("{place}: {message}"),
        None => message,
    })
}
