//! The routines of `omp_lib` that are about devices and their memory.

use super::queries;
use crate::address::{device_of, is_on_device};
use crate::clauses::Array;
use crate::host;
use crate::process::routine;

const FAILED: i32 = 1;

queries! {
    omp_get_num_devices | omp_get_initial_device | omp_get_device_num -> i32 =
        routine(c"omp_get_num_devices", |runtime| Ok(runtime.devices.omp_count()? as i32));
    omp_get_default_device -> i32 =
        routine(c"omp_get_default_device", |runtime| Ok(runtime.devices.omp_default()? as i32));
}

#[unsafe(export_name = "__wrap_omp_set_default_device")]
extern "C" fn omp_set_default_device(number: i32) {
    routine(c"omp_set_default_device", |runtime| {
        runtime
            .devices
            .choice()
            .map(|choice| choice.omp_number = Some(number.into()))
    })
}

#[unsafe(export_name = "__wrap_omp_set_default_device_")]
extern "C" fn omp_set_default_device_(number: &i32) {
    omp_set_default_device(*number);
}

#[unsafe(export_name = "__wrap_omp_target_alloc")]
extern "C" fn omp_target_alloc(bytes: u64, number: i32) -> u64 {
    routine(c"omp_target_alloc", |runtime| {
        let device = runtime.devices.omp_device(number.into())?;
        runtime.devices.allocate(device, bytes)
    })
}

#[unsafe(export_name = "__wrap_omp_target_free")]
extern "C" fn omp_target_free(address: u64) {
    routine(c"omp_target_free", |runtime| runtime.devices.free(address))
}

#[unsafe(export_name = "__wrap_omp_target_is_present")]
extern "C" fn omp_target_is_present(address: u64, number: i32) -> i32 {
    routine(c"omp_target_is_present", |runtime| {
        let device = runtime.devices.omp_device(number.into())?;
        Ok(runtime
            .devices
            .is_present(device, &Array::bytes(address, 1))?
            .into())
    })
}

#[unsafe(export_name = "__wrap_omp_target_is_accessible")]
extern "C" fn omp_target_is_accessible(_address: u64, _bytes: u64, number: i32) -> i32 {
    routine(c"omp_target_is_accessible", |runtime| {
        Ok(runtime.devices.omp_device(number.into())?.is_none().into())
    })
}

#[unsafe(export_name = "__wrap_omp_get_mapped_ptr")]
extern "C" fn omp_get_mapped_ptr(address: u64, number: i32) -> u64 {
    routine(c"omp_get_mapped_ptr", |runtime| {
        let device = runtime.devices.omp_device(number.into())?;
        runtime.devices.mapped_address(device, address)
    })
}

#[unsafe(export_name = "__wrap_omp_target_associate_ptr")]
extern "C" fn omp_target_associate_ptr(
    host: u64,
    address: u64,
    bytes: u64,
    offset: u64,
    number: i32,
) -> i32 {
    routine(c"omp_target_associate_ptr", |runtime| {
        let devices = &mut runtime.devices;
        let address = address + offset;
        let Some(device) = devices.omp_device(number.into())? else {
            return Ok(FAILED);
        };
        let is_done = devices.mapped_address(Some(device), host)? == address
            || devices.associate(host, address, bytes)?;
        Ok(if is_done { 0 } else { FAILED })
    })
}

#[unsafe(export_name = "__wrap_omp_target_disassociate_ptr")]
extern "C" fn omp_target_disassociate_ptr(host: u64, number: i32) -> i32 {
    routine(c"omp_target_disassociate_ptr", |runtime| {
        match runtime.devices.omp_device(number.into())? {
            Some(device) if runtime.devices.get(device)?.data.dissociate(host) => Ok(0),
            _ => Ok(FAILED),
        }
    })
}

// The rest leave out their last arguments: an address says which device it is on, and all work runs
// in order.

#[unsafe(export_name = "__wrap_omp_target_memcpy")]
extern "C" fn omp_target_memcpy(
    to: u64,
    from: u64,
    bytes: u64,
    to_offset: u64,
    from_offset: u64,
) -> i32 {
    routine(c"omp_target_memcpy", |runtime| {
        runtime
            .devices
            .copy(from + from_offset, to + to_offset, bytes)
            .map(|()| 0)
    })
}

#[unsafe(export_name = "__wrap_omp_target_memcpy_async")]
extern "C" fn omp_target_memcpy_async(
    to: u64,
    from: u64,
    bytes: u64,
    to_offset: u64,
    from_offset: u64,
) -> i32 {
    omp_target_memcpy(to, from, bytes, to_offset, from_offset)
}

macro_rules! rectangular_copies {
    ($($name:ident)*) => {$(
        /// The last five are arrays with an entry for each dimension, from the outermost.
        #[unsafe(export_name = concat!("__wrap_", stringify!($name)))]
        extern "C" fn $name(
            to: u64, from: u64, element_bytes: u64, rank: i32, volume: u64,
            to_offsets: u64, from_offsets: u64, to_extents: u64, from_extents: u64,
        ) -> i32 {
            let sides = [(from, from_offsets, from_extents), (to, to_offsets, to_extents)];
            copy_rectangle(sides, element_bytes, rank, volume)
        }
    )*};
}

rectangular_copies!(omp_target_memcpy_rect omp_target_memcpy_rect_async);

fn copy_rectangle(sides: [(u64, u64, u64); 2], element_bytes: u64, rank: i32, volume: u64) -> i32 {
    // Two null addresses ask how many dimensions there may be.
    if sides.iter().all(|side| side.0 == 0) {
        return i32::MAX;
    }
    let Ok(innermost) = u64::try_from(rank - 1) else {
        return FAILED;
    };
    let entry = |array: u64, dimension: u64| host::read(array + 8 * dimension, 8);
    let rows: u64 = (0..innermost)
        .map(|dimension| entry(volume, dimension))
        .product();
    routine(c"omp_target_memcpy_rect", |runtime| {
        for row in 0..rows {
            let [from, to] = sides.map(|(base, offsets, extents)| {
                let mut element = entry(offsets, innermost);
                let mut stride = entry(extents, innermost);
                let mut rest = row;
                for dimension in (0..innermost).rev() {
                    element +=
                        (entry(offsets, dimension) + rest % entry(volume, dimension)) * stride;
                    stride *= entry(extents, dimension);
                    rest /= entry(volume, dimension);
                }
                base + element * element_bytes
            });
            runtime
                .devices
                .copy(from, to, entry(volume, innermost) * element_bytes)?;
        }
        Ok(0)
    })
}

#[unsafe(export_name = "__wrap_omp_target_memset")]
extern "C" fn omp_target_memset(address: u64, value: i32, bytes: u64) -> u64 {
    routine(c"omp_target_memset", |runtime| {
        if is_on_device(address) {
            let device = runtime.devices.get(device_of(address))?;
            device.fill(address, bytes, &[value as u8])?;
        } else {
            host::fill(address, bytes, value as u8);
        }
        Ok(address)
    })
}

#[unsafe(export_name = "__wrap_omp_target_memset_async")]
extern "C" fn omp_target_memset_async(address: u64, value: i32, bytes: u64) -> u64 {
    omp_target_memset(address, value, bytes)
}
