//! The routines of the `openacc` module that choose devices and queues. They have the types of the C ones.

mod data;

use std::ffi::CStr;
use std::sync::atomic::{AtomicI32, Ordering};

use crate::descriptor::Descriptor;
use crate::devices::device_type;
use crate::host;
use crate::process::routine;

const ASYNC_NOVAL: i32 = -1;
const ASYNC_SYNC: i32 = -2;
const ASYNC_DEFAULT: i32 = -3;
const PROPERTY_NAME: i32 = 0x10001;
const PROPERTY_VENDOR: i32 = 0x10002;
const PROPERTY_DRIVER: i32 = 0x10003;

/// All queues are one, so it is only kept to be read back.
static DEFAULT_ASYNC: AtomicI32 = AtomicI32::new(0);

#[unsafe(export_name = "__wrap_acc_get_num_devices")]
extern "C" fn acc_get_num_devices(ty: i32) -> i32 {
    routine(c"acc_get_num_devices", |runtime| match runtime.devices.choice()?.resolve(ty) {
        _ if ty == device_type::NONE => Ok(0),
        device_type::HOST => Ok(1),
        _ => Ok(runtime.devices.count()? as i32),
    })
}

#[unsafe(export_name = "__wrap_acc_set_device_type")]
extern "C" fn acc_set_device_type(ty: i32) {
    routine(c"acc_set_device_type", |runtime| runtime.devices.set_acc_device(ty, None))
}

#[unsafe(export_name = "__wrap_acc_get_device_type")]
extern "C" fn acc_get_device_type() -> i32 {
    routine(c"acc_get_device_type", |runtime| match runtime.devices.acc_device()? {
        Some(_) => Ok(runtime.devices.choice()?.acc_type),
        None => Ok(device_type::HOST),
    })
}

#[unsafe(export_name = "__wrap_acc_set_device_num")]
extern "C" fn acc_set_device_num(number: i32, ty: i32) {
    routine(c"acc_set_device_num", |runtime| runtime.devices.set_acc_device(ty, Some(number.into())))
}

#[unsafe(export_name = "__wrap_acc_get_device_num")]
extern "C" fn acc_get_device_num(ty: i32) -> i32 {
    routine(c"acc_get_device_num", |runtime| {
        let choice = runtime.devices.choice()?;
        Ok(if choice.resolve(ty) == device_type::HOST { 0 } else { choice.acc_number as i32 })
    })
}

/// wgpu doesn't tell the size of a device's memory, and none is shared. The standard has 0 for both.
#[unsafe(export_name = "__wrap_acc_get_property")]
extern "C" fn acc_get_property(_number: i32, _ty: i32, _property: i32) -> usize {
    0
}

#[unsafe(no_mangle)]
extern "C" fn gangplank_acc_get_property_string(number: i32, ty: i32, property: i32, string: Descriptor) {
    routine(c"acc_get_property_string", |runtime| {
        let is_host = runtime.devices.choice()?.resolve(ty) == device_type::HOST;
        let adapter = if is_host { None } else { runtime.devices.adapter(number as usize)? };
        let text = match (adapter, property) {
            (Some(adapter), PROPERTY_NAME) => adapter.name().to_owned(),
            (Some(adapter), PROPERTY_VENDOR) => format!("Gangplank on {}", adapter.backend()),
            (Some(adapter), PROPERTY_DRIVER) => adapter.driver(),
            (None, PROPERTY_NAME) if is_host => "host".to_owned(),
            _ => String::new(),
        };
        let mut padded = text.into_bytes();
        padded.resize(string.element_bytes() as usize, b' ');
        host::write(string.base(), &padded);
        Ok(())
    })
}

fn init(name: &'static CStr, ty: i32, number: Option<i64>) {
    routine(name, |runtime| {
        runtime.devices.set_acc_device(ty, number)?;
        runtime.devices.acc_device()?.map_or(Ok(()), |number| runtime.devices.get(number).map(drop))
    })
}

#[unsafe(export_name = "__wrap_acc_init")]
extern "C" fn acc_init(ty: i32) {
    init(c"acc_init", ty, None);
}

#[unsafe(export_name = "__wrap_acc_init_device")]
extern "C" fn acc_init_device(number: i32, ty: i32) {
    init(c"acc_init_device", ty, Some(number.into()));
}

#[unsafe(export_name = "__wrap_acc_on_device")]
extern "C" fn acc_on_device(ty: i32) -> i32 {
    (ty == device_type::HOST).into()
}

#[unsafe(export_name = "__wrap_acc_get_default_async")]
extern "C" fn acc_get_default_async() -> i32 {
    DEFAULT_ASYNC.load(Ordering::Relaxed)
}

#[unsafe(export_name = "__wrap_acc_set_default_async")]
pub extern "C" fn acc_set_default_async(queue: i32) {
    if queue != ASYNC_NOVAL {
        DEFAULT_ASYNC.store(if queue == ASYNC_DEFAULT { 0 } else { queue }, Ordering::Relaxed);
    }
}

fn wait(name: &'static CStr) {
    routine(name, |runtime| runtime.devices.wait());
}

/// The first queue that is one, counted from 1, or -1.
#[unsafe(no_mangle)]
extern "C" fn gangplank_acc_wait_any(count: i32, queues: u64) -> i32 {
    wait(c"acc_wait_any");
    (0..count)
        .find(|&index| host::read(queues + 4 * index as u64, 4) as i32 != ASYNC_SYNC)
        .map_or(-1, |index| index + 1)
}

#[unsafe(no_mangle)]
extern "C" fn gangplank_acc_wait_any_device(count: i32, queues: u64, _device: i32) -> i32 {
    gangplank_acc_wait_any(count, queues)
}

/// Routines that wait for all work, after which any test of a queue is true. Their arguments don't matter.
macro_rules! waiting {
    ($($name:ident $text:literal),*) => {$(
        #[unsafe(export_name = concat!("__wrap_", stringify!($name)))]
        extern "C" fn $name() -> i32 {
            wait($text);
            1
        }
    )*};
}

waiting!(
    acc_wait c"acc_wait", acc_wait_device c"acc_wait_device", acc_wait_all c"acc_wait_all",
    acc_wait_all_device c"acc_wait_all_device", acc_async_test c"acc_async_test",
    acc_async_test_device c"acc_async_test_device", acc_async_test_all c"acc_async_test_all",
    acc_async_test_all_device c"acc_async_test_all_device", acc_shutdown c"acc_shutdown",
    acc_shutdown_device c"acc_shutdown_device"
);

/// Routines that have nothing to do: work runs in the order of the program, and each launch follows the host's
/// pointers.
macro_rules! idle {
    ($($name:ident),*) => {$(
        #[unsafe(export_name = concat!("__wrap_", stringify!($name)))]
        extern "C" fn $name() {}
    )*};
}

idle!(acc_wait_async, acc_wait_device_async, acc_wait_all_async, acc_wait_all_device_async);
idle!(acc_attach, acc_attach_async, acc_detach, acc_detach_async, acc_detach_finalize, acc_detach_finalize_async);
