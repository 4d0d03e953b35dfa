//! The routines of the `openacc` module that choose devices. They have the types of the C ones.

mod data;

use std::ffi::CStr;

use crate::check;
use crate::descriptor::Descriptor;
use crate::devices::device_type;
use crate::host;
use crate::process::routine;

const PROPERTY_NAME: i32 = 0x10001;
const PROPERTY_VENDOR: i32 = 0x10002;
const PROPERTY_DRIVER: i32 = 0x10003;

#[unsafe(export_name = "__wrap_acc_get_num_devices")]
extern "C" fn acc_get_num_devices(ty: i32) -> i32 {
    routine(c"acc_get_num_devices", |runtime| {
        match runtime.devices.choice()?.resolve(ty) {
            _ if ty == device_type::NONE => Ok(0),
            device_type::HOST => Ok(1),
            ty => Ok(runtime.devices.acc_count(ty)? as i32),
        }
    })
}

#[unsafe(export_name = "__wrap_acc_set_device_type")]
extern "C" fn acc_set_device_type(ty: i32) {
    routine(c"acc_set_device_type", |runtime| {
        runtime.devices.set_acc_device(ty, None)
    })
}

#[unsafe(export_name = "__wrap_acc_get_device_type")]
extern "C" fn acc_get_device_type() -> i32 {
    routine(c"acc_get_device_type", |runtime| {
        match runtime.devices.acc_device()? {
            Some(_) => Ok(runtime.devices.choice()?.acc_type),
            None => Ok(device_type::HOST),
        }
    })
}

#[unsafe(export_name = "__wrap_acc_set_device_num")]
extern "C" fn acc_set_device_num(number: i32, ty: i32) {
    routine(c"acc_set_device_num", |runtime| {
        runtime.devices.set_acc_device(ty, Some(number.into()))
    })
}

#[unsafe(export_name = "__wrap_acc_get_device_num")]
extern "C" fn acc_get_device_num(ty: i32) -> i32 {
    routine(c"acc_get_device_num", |runtime| {
        let choice = runtime.devices.choice()?;
        Ok(if choice.resolve(ty) == device_type::HOST {
            0
        } else {
            choice.acc_number as i32
        })
    })
}

/// wgpu doesn't tell the size of a device's memory, and none is shared. The standard has 0 for
/// both.
#[unsafe(export_name = "__wrap_acc_get_property")]
extern "C" fn acc_get_property(_number: i32, _ty: i32, _property: i32) -> usize {
    0
}

#[unsafe(no_mangle)]
extern "C" fn gangplank_acc_get_property_string(
    number: i32,
    ty: i32,
    property: i32,
    string: Descriptor,
) {
    routine(c"acc_get_property_string", |runtime| {
        let is_host = runtime.devices.choice()?.resolve(ty) == device_type::HOST;
        let adapter = if is_host {
            None
        } else {
            runtime.devices.adapter(number as usize)?
        };
        let text = match (adapter, property) {
            (Some(adapter), PROPERTY_NAME) => adapter.name().to_owned(),
            (Some(adapter), PROPERTY_VENDOR) => format!("Gangplank on {}", adapter.backend()),
            (Some(adapter), PROPERTY_DRIVER) => adapter.driver(),
            (None, PROPERTY_NAME) if is_host => "host".to_owned(),
            (None, PROPERTY_NAME) if check::is_on() && number == 0 => "the checker".to_owned(),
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
        runtime
            .devices
            .acc_device()?
            .map_or(Ok(()), |number| runtime.devices.get(number).map(drop))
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

#[unsafe(export_name = "__wrap_acc_shutdown")]
extern "C" fn acc_shutdown(_ty: i32) {
    routine(c"acc_shutdown", |runtime| runtime.devices.wait())
}

#[unsafe(export_name = "__wrap_acc_shutdown_device")]
extern "C" fn acc_shutdown_device(_number: i32, _ty: i32) {
    routine(c"acc_shutdown_device", |runtime| runtime.devices.wait())
}

/// Routines that have nothing to do, since each launch follows the host's pointers.
macro_rules! idle {
    ($($name:ident),*) => {$(
        #[unsafe(export_name = concat!("__wrap_", stringify!($name)))]
        extern "C" fn $name() {}
    )*};
}

idle!(
    acc_attach,
    acc_attach_async,
    acc_detach,
    acc_detach_async,
    acc_detach_finalize,
    acc_detach_finalize_async
);
