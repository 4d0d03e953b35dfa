//! OpenACC's queues and OpenMP's `nowait`.
//!
//! A device has one queue, which runs in the order of the program. So each of OpenACC's is just a
//! mark in it: how far the device must get for that queue to be empty.

mod starter;

use std::ffi::CStr;
use std::sync::atomic::{AtomicI32, Ordering};

use crate::device::Device;
use crate::devices::Devices;
use crate::failure::Result;
use crate::host::{self, Text};
use crate::process::{note, routine, with};

const ASYNC_NOVAL: i32 = -1;
const ASYNC_SYNC: i32 = -2;
const ASYNC_DEFAULT: i32 = -3;

static DEFAULT_QUEUE: AtomicI32 = AtomicI32::new(0);

fn resolve(queue: i32) -> i32 {
    if matches!(queue, ASYNC_NOVAL | ASYNC_DEFAULT) {
        acc_get_default_async()
    } else {
        queue
    }
}

/// The device with this number, or else the current one. `None` if it has had no work.
fn device(devices: &mut Devices, number: Option<i32>) -> Result<Option<&mut Device>> {
    let number = match number {
        Some(number) => usize::try_from(number).ok(),
        None => devices.acc_device()?,
    };
    Ok(number.and_then(|number| devices.opened(number)))
}

/// Puts all the device's work so far on `queue`.
fn mark(devices: &mut Devices, number: Option<i32>, queue: i32) -> Result {
    if let Some(device) = device(devices, number)?
        && queue != ASYNC_SYNC
        // The checker's device has finished each launch when that returns.
        && let Some(card) = device.memory.device()
    {
        device.queues.insert(resolve(queue), card.ticket());
        starter::start_soon();
    }
    Ok(())
}

/// Whether `queue` is empty, or with `None` all are. If it `waits`, they are.
fn drain(
    devices: &mut Devices,
    number: Option<i32>,
    queue: Option<i32>,
    waits: bool,
) -> Result<bool> {
    let Some(Device { queues, memory, .. }) = device(devices, number)? else {
        return Ok(true);
    };
    let ticket = match queue {
        Some(queue) => queues.get(&resolve(queue)),
        None => queues.values().max(),
    };
    let Some(&ticket) = ticket else {
        return Ok(true);
    };
    let device = memory.device_mut()?;
    if waits && ticket < device.ticket() {
        device.wait_for(ticket)?;
    } else if !waits && !device.has_finished(ticket)? {
        return Ok(false);
    }
    // Only a wait for everything reads what kernels report, and now that is no longer.
    if ticket == device.ticket() {
        device.wait()?;
    }
    queues.retain(|_, last| *last > ticket);
    Ok(true)
}

/// Follows a directive that has `async`.
#[unsafe(no_mangle)]
pub(crate) extern "C" fn gangplank_fc_async(queue: i64) {
    with(|runtime| mark(&mut runtime.devices, None, queue as i32))
}

/// Follows a `target` that has `nowait`.
#[unsafe(no_mangle)]
pub(crate) extern "C" fn gangplank_fc_nowait() {
    if note(|runtime| runtime.devices.active.is_some()) {
        starter::start_soon();
    }
}

#[unsafe(no_mangle)]
pub(crate) extern "C" fn gangplank_fc_wait_for_queue(queue: i64, site: Text) {
    with(|runtime| {
        runtime.site = site;
        drain(&mut runtime.devices, None, Some(queue as i32), true).map(drop)
    })
}

#[unsafe(export_name = "__wrap_acc_get_default_async")]
extern "C" fn acc_get_default_async() -> i32 {
    DEFAULT_QUEUE.load(Ordering::Relaxed)
}

#[unsafe(export_name = "__wrap_acc_set_default_async")]
pub extern "C" fn acc_set_default_async(queue: i32) {
    if queue != ASYNC_NOVAL {
        let queue = if queue == ASYNC_DEFAULT { 0 } else { queue };
        DEFAULT_QUEUE.store(queue, Ordering::Relaxed);
    }
}

fn test(name: &'static CStr, number: Option<i32>, queue: Option<i32>) -> i32 {
    routine(name, |runtime| {
        drain(&mut runtime.devices, number, queue, false)
    })
    .into()
}

fn wait(name: &'static CStr, number: Option<i32>, queue: i32) {
    routine(name, |runtime| {
        drain(&mut runtime.devices, number, Some(queue), true).map(drop)
    })
}

/// All that came before is ahead of `queue` anyway, so it only takes a mark.
fn wait_async(name: &'static CStr, number: Option<i32>, queue: i32) {
    routine(name, |runtime| match queue {
        ASYNC_SYNC => runtime.devices.wait(),
        _ => mark(&mut runtime.devices, number, queue),
    })
}

/// The queue that ends first, counted from 1, or -1 if none of them is one.
fn wait_any(number: Option<i32>, count: i32, queues: u64) -> i32 {
    routine(c"acc_wait_any", |runtime| {
        let listed =
            (1..=count).map(|place| (place, host::read(queues + 4 * (place as u64 - 1), 4) as i32));
        let marks = device(&mut runtime.devices, number)?.map(|device| &device.queues);
        let end = |&(_, queue): &(i32, i32)| marks.and_then(|marks| marks.get(&resolve(queue)));
        let Some((place, queue)) = listed
            .filter(|&(_, queue)| queue != ASYNC_SYNC)
            .min_by_key(end)
        else {
            return Ok(-1);
        };
        drain(&mut runtime.devices, number, Some(queue), true).map(|_| place)
    })
}

#[unsafe(no_mangle)]
extern "C" fn gangplank_acc_wait_any(count: i32, queues: u64) -> i32 {
    wait_any(None, count, queues)
}

#[unsafe(no_mangle)]
extern "C" fn gangplank_acc_wait_any_device(count: i32, queues: u64, number: i32) -> i32 {
    wait_any(Some(number), count, queues)
}

/// Each routine of the `openacc` module takes only C `int`s.
macro_rules! routines {
    ($($name:ident($($argument:ident),*) $(-> $result:ty)? = $body:expr;)*) => {$(
        #[unsafe(export_name = concat!("__wrap_", stringify!($name)))]
        extern "C" fn $name($($argument: i32),*) $(-> $result)? {
            $body
        }
    )*};
}

routines! {
    acc_async_test(queue) -> i32 = test(c"acc_async_test", None, Some(queue));
    acc_async_test_device(queue, number) -> i32 =
        test(c"acc_async_test_device", Some(number), Some(queue));
    acc_async_test_all() -> i32 = test(c"acc_async_test_all", None, None);
    acc_async_test_all_device(number) -> i32 =
        test(c"acc_async_test_all_device", Some(number), None);
    acc_wait(queue) = wait(c"acc_wait", None, queue);
    acc_wait_device(queue, number) = wait(c"acc_wait_device", Some(number), queue);
    acc_wait_all() = routine(c"acc_wait_all", |runtime| runtime.devices.wait());
    acc_wait_all_device(_number) =
        routine(c"acc_wait_all_device", |runtime| runtime.devices.wait());
    acc_wait_async(_awaited, queue) = wait_async(c"acc_wait_async", None, queue);
    acc_wait_device_async(_awaited, queue, number) =
        wait_async(c"acc_wait_device_async", Some(number), queue);
    acc_wait_all_async(queue) = wait_async(c"acc_wait_all_async", None, queue);
    acc_wait_all_device_async(queue, number) =
        wait_async(c"acc_wait_all_device_async", Some(number), queue);
}
