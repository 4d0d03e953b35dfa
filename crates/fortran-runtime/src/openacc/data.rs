//! The routines of the `openacc` module that work on data. A variable comes as a descriptor, and so
//! does a count of bytes, which lets it be of any kind.

use std::ffi::CStr;

use gangplank_abi::DataActions;

use crate::clauses::Array;
use crate::descriptor::Descriptor;
use crate::device::Action;
use crate::failure::{Label, Result};
use crate::process::routine;

const ABSENT: Descriptor = Descriptor(0);

fn array(data: Descriptor, bytes: Descriptor) -> Result<Array> {
    Ok(if bytes.is_absent() {
        Array::described(data)
    } else {
        Array::bytes(data.base(), bytes.byte_count()?)
    })
}

fn act(
    name: &'static CStr,
    data: Descriptor,
    bytes: Descriptor,
    action: Action,
    actions: DataActions,
) {
    routine(name, |runtime| {
        runtime.devices.active = runtime.devices.acc_device_with_data()?;
        let actions = actions | DataActions::DYNAMIC;
        let device = runtime.devices.active()?;
        let array = array(data, bytes)?;
        runtime
            .pending
            .add(device, array, actions, Label::default())?;
        runtime.act(action)
    })
}

macro_rules! clause_routines {
    ($($name:ident $with_queue:ident $text:literal: $action:ident $($flag:ident)*;)*) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $name(data: Descriptor, bytes: Descriptor) {
            act($text, data, bytes, Action::$action, DataActions::empty() $(| DataActions::$flag)*);
        }

        /// With two arguments, the second is the queue.
        #[unsafe(no_mangle)]
        extern "C" fn $with_queue(data: Descriptor, bytes: Descriptor, queue: Descriptor) {
            $name(data, if queue.is_absent() { ABSENT } else { bytes });
        }
    )*};
}

clause_routines! {
    gangplank_acc_copyin gangplank_acc_copyin_async c"acc_copyin": Enter TO;
    gangplank_acc_create gangplank_acc_create_async c"acc_create": Enter;
    gangplank_acc_copyout gangplank_acc_copyout_async c"acc_copyout": Exit FROM;
    gangplank_acc_copyout_finalize gangplank_acc_copyout_finalize_async
        c"acc_copyout_finalize": Exit FROM FINALIZE;
    gangplank_acc_delete gangplank_acc_delete_async c"acc_delete": Exit;
    gangplank_acc_delete_finalize gangplank_acc_delete_finalize_async
        c"acc_delete_finalize": Exit FINALIZE;
    gangplank_acc_update_device gangplank_acc_update_device_async
        c"acc_update_device": Update TO PRESENT;
    gangplank_acc_update_self gangplank_acc_update_self_async
        c"acc_update_self": Update FROM PRESENT;
}

#[unsafe(no_mangle)]
extern "C" fn gangplank_acc_is_present(data: Descriptor, bytes: Descriptor) -> i32 {
    routine(c"acc_is_present", |runtime| {
        let device = runtime.devices.acc_device_with_data()?;
        let array = array(data, bytes)?;
        // A length of 0 asks about the address.
        let array = if array.is_empty() {
            Array::bytes(array.first, 1)
        } else {
            array
        };
        Ok(runtime.devices.is_present(device, &array)?.into())
    })
}

#[unsafe(no_mangle)]
extern "C" fn gangplank_acc_malloc(bytes: Descriptor) -> u64 {
    routine(c"acc_malloc", |runtime| {
        let device = runtime.devices.acc_device()?;
        runtime.devices.allocate(device, bytes.byte_count()?)
    })
}

#[unsafe(export_name = "__wrap_acc_free")]
extern "C" fn acc_free(address: u64) {
    routine(c"acc_free", |runtime| runtime.devices.free(address))
}

#[unsafe(no_mangle)]
extern "C" fn gangplank_acc_deviceptr(data: Descriptor) -> u64 {
    routine(c"acc_deviceptr", |runtime| {
        let device = runtime.devices.acc_device_with_data()?;
        runtime.devices.mapped_address(device, data.base())
    })
}

#[unsafe(export_name = "__wrap_acc_hostptr")]
extern "C" fn acc_hostptr(address: u64) -> u64 {
    routine(c"acc_hostptr", |runtime| {
        match runtime.devices.acc_device()? {
            Some(number) => Ok(runtime
                .devices
                .get(number)?
                .host_address_of(address)
                .unwrap_or(0)),
            None => Ok(address),
        }
    })
}

#[unsafe(no_mangle)]
extern "C" fn gangplank_acc_map_data(data: Descriptor, address: u64, bytes: Descriptor) {
    routine(c"acc_map_data", |runtime| {
        let bytes = bytes.byte_count()?;
        let is_needless = runtime.devices.acc_device()?.is_none() || bytes == 0;
        let is_mapped = is_needless || runtime.devices.associate(data.base(), address, bytes)?;
        if is_mapped {
            Ok(())
        } else {
            Err("the data is already present on the device".into())
        }
    })
}

#[unsafe(no_mangle)]
extern "C" fn gangplank_acc_unmap_data(data: Descriptor) {
    routine(c"acc_unmap_data", |runtime| {
        match runtime.devices.acc_device()? {
            Some(number) if !runtime.devices.get(number)?.data.dissociate(data.base()) => {
                Err("the data was not mapped by `acc_map_data`".into())
            }
            _ => Ok(()),
        }
    })
}

// The copies also serve their `_async` forms, whose last argument is absent otherwise.

#[unsafe(no_mangle)]
extern "C" fn gangplank_acc_memcpy_to_device(to: u64, from: Descriptor, bytes: Descriptor) {
    routine(c"acc_memcpy_to_device", |runtime| {
        runtime.devices.copy(from.base(), to, bytes.byte_count()?)
    })
}

#[unsafe(no_mangle)]
extern "C" fn gangplank_acc_memcpy_from_device(to: Descriptor, from: u64, bytes: Descriptor) {
    routine(c"acc_memcpy_from_device", |runtime| {
        runtime.devices.copy(from, to.base(), bytes.byte_count()?)
    })
}

#[unsafe(no_mangle)]
extern "C" fn gangplank_acc_memcpy_device(to: u64, from: u64, bytes: Descriptor) {
    routine(c"acc_memcpy_device", |runtime| {
        runtime.devices.copy(from, to, bytes.byte_count()?)
    })
}

#[unsafe(no_mangle)]
extern "C" fn gangplank_acc_memcpy_d2d(
    to: Descriptor,
    from: Descriptor,
    bytes: Descriptor,
    to_device: i32,
    from_device: i32,
) {
    routine(c"acc_memcpy_d2d", |runtime| {
        let bytes = bytes.byte_count()?;
        let is_offloading = runtime.devices.acc_device()?.is_some();
        let mut copy_of = |data: Descriptor, number: i32| {
            if !is_offloading {
                return Ok(data.base());
            }
            let device = runtime.devices.get(number as usize)?;
            device.required_address_of(&Array::bytes(data.base(), bytes))
        };
        let from = copy_of(from, from_device)?;
        let to = copy_of(to, to_device)?;
        runtime.devices.copy(from, to, bytes)
    })
}
