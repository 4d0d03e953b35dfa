//! `gangplank_device`.

use std::ffi::{CString, c_char};

use gangplank_runtime::Device;

use crate::pointer::{self, Handle, NewHandle, required};
use crate::status::{Status, c_string, guard};

pub struct NamedDevice {
    pub device: Device,
    name: CString,
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn gangplank_device_open(
    name: *const c_char,
    device: NewHandle<NamedDevice>,
) -> Status {
    pointer::create(device, "device", || {
        let device = match name.is_null() {
            true => Device::open()?,
            // SAFETY: the crate's contract.
            false => Device::open_named(unsafe { pointer::text(name, "name") }?)?,
        };
        Ok(NamedDevice {
            name: c_string(device.name()),
            device,
        })
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn gangplank_device_name(device: Handle<NamedDevice>) -> *const c_char {
    device.map_or(c"", |device| &device.name).as_ptr()
}

#[unsafe(no_mangle)]
pub extern "C" fn gangplank_device_wait(device: Handle<NamedDevice>) -> Status {
    guard(|| required(device, "device")?.device.wait())
}

#[unsafe(no_mangle)]
pub extern "C" fn gangplank_device_free(device: Option<Box<NamedDevice>>) {
    pointer::free(device);
}
