//! What the host's code says so that arrays can be [retained](crate::device::retained).

use std::cell::Cell;
use std::ops::Range;

use crate::clauses::Array;
use crate::descriptor::Descriptor;
use crate::device::retained;
use crate::process::with;

thread_local!(static IS_DEFERRED: Cell<bool> = const { Cell::new(false) });

pub(super) fn take_deferral() -> bool {
    IS_DEFERRED.take()
}

/// The launcher or the procedure that is called next may leave arrays retained. `is_heeded` is 0 if
/// it knows nothing of that, and so may touch any.
#[unsafe(no_mangle)]
pub(super) extern "C" fn gangplank_fc_defer(is_heeded: u64) {
    if is_heeded == 0 {
        gangplank_fc_touch_all();
    } else {
        IS_DEFERRED.set(true);
    }
}

/// A procedure starts. Gives the argument for [`gangplank_fc_leave`].
#[unsafe(no_mangle)]
pub(super) extern "C" fn gangplank_fc_arrive() -> u64 {
    take_deferral().into()
}

/// A procedure returns, and releases all arrays unless its caller sees to them.
#[unsafe(no_mangle)]
pub(super) extern "C" fn gangplank_fc_leave(is_deferred: u64) {
    if is_deferred == 0 {
        gangplank_fc_touch_all();
    }
}

fn touch(host: impl FnOnce() -> Range<u64>, writes: bool) {
    if retained::is_any() {
        with(|runtime| runtime.devices.touch(host(), writes))
    }
}

/// The host is about to read these bytes, or to write them. A negative number is an assumed size.
#[unsafe(no_mangle)]
pub(super) extern "C" fn gangplank_fc_touch(first: u64, bytes: i64, writes: i64) {
    touch(|| first..first.saturating_add(bytes as u64), writes != 0);
}

/// The same for the data of a descriptor.
#[unsafe(no_mangle)]
pub(super) extern "C" fn gangplank_fc_described_touch(descriptor: Descriptor, writes: i64) {
    let span = || match Array::described(descriptor) {
        array if array.is_assumed_size() => array.first..u64::MAX,
        array => array.section().span(),
    };
    touch(span, writes != 0);
}

/// The host is about to do what may write any array.
#[unsafe(no_mangle)]
pub(super) extern "C" fn gangplank_fc_touch_all() {
    touch(|| 0..u64::MAX, true);
}
