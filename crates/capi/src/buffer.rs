//! `gangplank_buffer`.

use std::ffi::c_void;

use gangplank_abi::ScalarType;
use gangplank_runtime::raw::RawBuffer;

use crate::device::NamedDevice;
use crate::pointer::{self, Handle, NewHandle, required};
use crate::scalar::scalar_type;
use crate::status::{Status, guard};

fn bytes(element: ScalarType, count: usize) -> usize {
    count.saturating_mul(element.bytes() as usize)
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn gangplank_buffer_create(
    device: Handle<NamedDevice>,
    element: i32,
    count: usize,
    values: *const c_void,
    buffer: NewHandle<RawBuffer>,
) -> Status {
    pointer::create(buffer, "buffer", || {
        let element = scalar_type(element)?;
        // SAFETY: the crate's contract.
        let values = (!values.is_null())
            .then(|| unsafe { pointer::slice(values.cast(), bytes(element, count), "values") });
        RawBuffer::new(
            &required(device, "device")?.device,
            element,
            count,
            values.transpose()?,
        )
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn gangplank_buffer_read(
    buffer: Handle<RawBuffer>,
    first: usize,
    count: usize,
    values: *mut c_void,
) -> Status {
    guard(|| {
        let buffer = required(buffer, "buffer")?;
        buffer.check_range(first, count)?;
        let mut values = pointer::array(
            values.cast::<u8>(),
            bytes(buffer.element(), count),
            "values",
        )?;
        // SAFETY: the crate's contract. C's memory may be uninitialized, which no reference's may.
        let values = unsafe {
            values.cast::<u8>().write_bytes(0, values.len());
            values.as_mut()
        };
        buffer.read(first, values)
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn gangplank_buffer_write(
    buffer: Handle<RawBuffer>,
    first: usize,
    count: usize,
    values: *const c_void,
) -> Status {
    guard(|| {
        let buffer = required(buffer, "buffer")?;
        buffer.check_range(first, count)?;
        // SAFETY: the crate's contract.
        buffer.write(first, unsafe {
            pointer::slice(values.cast(), bytes(buffer.element(), count), "values")
        }?)
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn gangplank_buffer_free(buffer: Option<Box<RawBuffer>>) {
    pointer::free(buffer);
}
