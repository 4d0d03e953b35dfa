//! Choosing the device of a directive.

use crate::failure::Label;
use crate::host::Text;
use crate::process::{Runtime, note, with};

/// Stands for a device number that was not given.
const NO_NUMBER: i64 = i64::MIN;

/// Starts an OpenACC directive, and says whether it uses a device. `condition` is 0 where its
/// clauses forbid that.
#[unsafe(no_mangle)]
pub(super) extern "C" fn gangplank_fc_acc_directive(condition: i64, site: Text) -> i64 {
    with(|runtime| {
        runtime.site = site;
        runtime.devices.active = if condition == 0 {
            None
        } else {
            runtime.devices.acc_device_with_data()?
        };
        Ok(runtime.devices.active.is_some().into())
    })
}

/// Starts an OpenMP directive, with the number in the `device` clause or [`NO_NUMBER`].
#[unsafe(no_mangle)]
pub(super) extern "C" fn gangplank_fc_omp_directive(
    condition: i64,
    number: i64,
    site: Text,
) -> i64 {
    with(|runtime| {
        runtime.site = site;
        let number = if number == NO_NUMBER {
            runtime.devices.omp_default()?
        } else {
            number
        };
        runtime.devices.active = if condition == 0 {
            None
        } else {
            runtime.devices.omp_device(number)?
        };
        Ok(runtime.devices.active.is_some().into())
    })
}

/// Starts a `do concurrent`. One inside a loop that runs on the host stays there too, with that
/// loop's data.
#[unsafe(no_mangle)]
pub(super) extern "C" fn gangplank_fc_concurrent_directive(site: Text) -> i64 {
    with(|runtime| {
        if runtime.loan.depth > 0 {
            return Ok(0);
        }
        runtime.site = site;
        runtime.devices.active = runtime.devices.concurrent_device()?;
        Ok(runtime.devices.active.is_some().into())
    })
}

/// `acc set`, and with `opens` `acc init`. The type is one of the `openacc` module, and the number
/// may be [`NO_NUMBER`].
#[unsafe(no_mangle)]
pub(super) extern "C" fn gangplank_fc_set_device(ty: i64, number: i64, opens: i64, site: Text) {
    with(|runtime| {
        runtime.site = site;
        let number = (number != NO_NUMBER).then_some(number);
        runtime.devices.set_acc_device(ty as i32, number)?;
        match runtime.devices.acc_device()? {
            Some(number) if opens != 0 => runtime.devices.get(number).map(drop),
            _ => Ok(()),
        }
    })
}

/// `acc set default_async`.
#[unsafe(no_mangle)]
pub(super) extern "C" fn gangplank_fc_set_default_async(queue: i64) {
    crate::queues::acc_set_default_async(queue as i32);
}

/// The program is about to call a routine here, on this variable if the name is not empty.
#[unsafe(no_mangle)]
pub(super) extern "C" fn gangplank_fc_caller(site: Text, name: Text) {
    note(|runtime| runtime.caller = Label { site, name })
}

/// Waits for all that was launched, so that a program that times itself sees the work done.
#[unsafe(no_mangle)]
pub(super) extern "C" fn gangplank_fc_wait(site: Text) {
    with(|runtime| {
        runtime.site = site;
        runtime.devices.wait()
    })
}

/// The host enters a `parallel` region that it runs on one thread, with 1, or leaves one, with -1.
#[unsafe(no_mangle)]
pub(super) extern "C" fn gangplank_fc_nest(change: i64) {
    crate::openmp::nest(change as i32);
}

/// The host is about to start a team of threads.
#[unsafe(no_mangle)]
pub(super) extern "C" fn gangplank_fc_fork() {
    note(Runtime::fork)
}

/// That team has ended.
#[unsafe(no_mangle)]
pub(super) extern "C" fn gangplank_fc_join() {
    note(Runtime::join)
}

/// How many threads share a loop of a region that runs on the host, if OpenMP offers so many.
#[unsafe(no_mangle)]
pub(super) extern "C" fn gangplank_fc_host_threads(offered: i64) -> i64 {
    offered.min(crate::devices::ranks::share_of_cores())
}
