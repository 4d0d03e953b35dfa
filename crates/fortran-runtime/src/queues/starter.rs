//! Starts asynchronous work once the program turns to something else.
//!
//! A submit for each launch would cost several times as much as the launch. But whatever is left in
//! a batch would not overlap with the host's own work. So a thread waits for a pause in the
//! launches, and submits then.

use std::sync::LazyLock;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::{self, Thread};
use std::time::Duration;

use crate::process::in_background;

const PAUSE: Duration = Duration::from_micros(50);

static HAS_LAUNCHED: AtomicBool = AtomicBool::new(false);

/// Without a thread, the work starts when it is due or waited for.
static STARTER: LazyLock<Option<Thread>> = LazyLock::new(|| {
    let starter = thread::Builder::new().name("gangplank".into()).spawn(run);
    Some(starter.ok()?.thread().clone())
});

pub fn start_soon() {
    HAS_LAUNCHED.store(true, Ordering::Release);
    STARTER.iter().for_each(Thread::unpark);
}

fn run() {
    loop {
        thread::park();
        while HAS_LAUNCHED.swap(false, Ordering::Acquire) {
            thread::sleep(PAUSE);
        }
        in_background(|runtime| runtime.devices.submit());
    }
}
