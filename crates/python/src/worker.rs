//! Long work on a thread of its own.
//!
//! The calling thread waits without the GIL, and wakes now and then to pass on what was printed and
//! to run signal handlers. No Python code runs under the device's lock that way, and Ctrl-C works
//! even while a driver blocks.

use std::io::{self, Write};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::thread;
use std::time::Duration;

use gangplank::driver::STACK_BYTES;
use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;

use crate::errors::DeviceError;

const TICK: Duration = Duration::from_millis(30);
/// Enough for a driver's compiler, and small enough for the C library to keep for the next thread.
const RUNNING_STACK_BYTES: usize = 8 << 20;

/// What the work shares with the thread that waits for it.
#[derive(Default)]
pub struct Link {
    printed: Mutex<Vec<u8>>,
    has_given_up: AtomicBool,
}

impl Link {
    pub fn has_given_up(&self) -> bool {
        self.has_given_up.load(Ordering::Relaxed)
    }

    /// Writes to `sys.stdout`, which a notebook or a test may have replaced.
    fn pass_on_output(&self, py: Python) -> PyResult<()> {
        let printed =
            std::mem::take(&mut *self.printed.lock().unwrap_or_else(PoisonError::into_inner));
        if printed.is_empty() {
            return Ok(());
        }
        let stdout = py.import("sys")?.getattr("stdout")?;
        if !stdout.is_none() {
            stdout.call_method1("write", (String::from_utf8_lossy(&printed),))?;
        }
        Ok(())
    }
}

impl Write for &Link {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.has_given_up() {
            return Err(io::Error::other("the caller has given up"));
        }
        let mut printed = self.printed.lock().unwrap_or_else(PoisonError::into_inner);
        printed.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// If a signal handler raises, so does this, and the work is left to end by itself.
pub fn run<T: Send + 'static>(
    py: Python,
    work: impl FnOnce(&Link) -> T + Send + 'static,
) -> PyResult<T> {
    run_with_stack(py, RUNNING_STACK_BYTES, work)
}

/// The same for work that compiles, and so recurses as deep as regions nest.
pub fn compile<T: Send + 'static>(
    py: Python,
    work: impl FnOnce(&Link) -> T + Send + 'static,
) -> PyResult<T> {
    run_with_stack(py, STACK_BYTES, work)
}

fn run_with_stack<T: Send + 'static>(
    py: Python,
    stack_bytes: usize,
    work: impl FnOnce(&Link) -> T + Send + 'static,
) -> PyResult<T> {
    if is_forked() {
        return Err(DeviceError::new_err(
            "this process was forked from one that had used a device, and drivers don't survive \
             that; use `multiprocessing.get_context('spawn')`",
        ));
    }
    let link = Arc::new(Link::default());
    let (sender, mut receiver) = mpsc::channel();
    let theirs = Arc::clone(&link);
    let worker = thread::Builder::new().stack_size(stack_bytes);
    worker.spawn(move || drop(sender.send(work(&theirs))))?;
    loop {
        let waiting = &mut receiver;
        let received = py.detach(move || waiting.recv_timeout(TICK));
        if let Err(error) = link.pass_on_output(py).and_then(|()| py.check_signals()) {
            link.has_given_up.store(true, Ordering::Relaxed);
            py.detach(move || drop(received));
            return Err(error);
        }
        match received {
            Ok(outcome) => return Ok(outcome),
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => {
                return Err(PyRuntimeError::new_err(
                    "Gangplank panicked, which is a bug",
                ));
            }
        }
    }
}

/// Whether the first work was another process's. A child of `fork` has none of the driver's threads,
/// and would wait for them for ever.
fn is_forked() -> bool {
    static FIRST: OnceLock<u32> = OnceLock::new();
    *FIRST.get_or_init(std::process::id) != std::process::id()
}

/// Holds something whose drop takes the device's lock. Another thread's call may have that for
/// long, so the GIL is released for the drop.
pub struct Detached<T: Send>(Option<T>);

impl<T: Send> Detached<T> {
    pub fn new(value: T) -> Self {
        Self(Some(value))
    }

    pub fn get(&self) -> &T {
        self.0.as_ref().expect("it is there until the drop")
    }
}

impl<T: Send> Drop for Detached<T> {
    fn drop(&mut self) {
        let value = self.0.take();
        if is_forked() {
            return std::mem::forget(value);
        }
        Python::try_attach(|py| py.detach(move || drop(value)));
    }
}
