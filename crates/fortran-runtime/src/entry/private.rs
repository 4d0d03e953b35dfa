//! Private copies of arrays, for constructs that run on the host.

use crate::clauses::Array;
use crate::descriptor::{Descriptor, for_each_element};
use crate::host;
use crate::process::or_exit;

/// A copy of these bytes for [`gangplank_fc_release`], with their contents if `copies`.
#[unsafe(no_mangle)]
pub(super) extern "C" fn gangplank_fc_private(address: u64, bytes: i64, copies: i64) -> u64 {
    if address == 0 {
        return 0;
    }
    let bytes = bytes.max(0) as u64;
    let copy = or_exit(host::allocate(bytes));
    host::copy(address, copy, if copies == 0 { 0 } else { bytes });
    copy
}

/// A copy of the data of a descriptor, which it turns to the copy.
#[unsafe(no_mangle)]
pub(super) extern "C" fn gangplank_fc_described_private(
    descriptor: Descriptor,
    copies: i64,
) -> u64 {
    let array = Array::described(descriptor);
    if array.first == 0 {
        return 0;
    }
    if array.is_assumed_size() {
        return or_exit(Err("an assumed-size array can't be private"));
    }
    let copy = or_exit(host::allocate(array.packed_bytes()));
    if copies != 0 {
        let mut next = copy;
        for_each_element(array.first, &array.dimensions, &mut |element| {
            host::copy(element, next, array.element_bytes);
            next += array.element_bytes;
        });
    }
    descriptor.set_base(copy);
    descriptor.pack();
    copy
}

/// Frees a private copy.
#[unsafe(no_mangle)]
pub(super) extern "C" fn gangplank_fc_release(copy: u64) {
    host::free(copy);
}
