//! What the launcher of a compute construct calls, in the order of this file.

use crate::address::is_on_device;
use crate::check;
use crate::clauses::Array;
use crate::descriptor::for_each_element;
use crate::device::{Action, Device};
use crate::devices::Devices;
use crate::failure::{Failure, Label, Result};
use crate::host::{self, Text};
use crate::process::{note, with};

pub(super) fn active(devices: &mut Devices) -> Result<&mut Device> {
    devices
        .active()?
        .ok_or_else(|| "a launch has no device".into())
}

/// Starts a launch from the bundle that follows the 8 bytes of its length. Each device loads it
/// once.
#[unsafe(no_mangle)]
pub(super) extern "C" fn gangplank_fc_begin(length: u64, site: Text) {
    with(|runtime| {
        runtime.site = site;
        runtime.threads.is_exclusive = true;
        let bundle = length + 8;
        let bundle = bundle..bundle + host::read(length, 8);
        runtime.launch.retains = super::retention::take_deferral() && runtime.threads.is_alone();
        runtime.devices.release_others()?;
        runtime.launch.begin(active(&mut runtime.devices)?, bundle)
    })
}

/// The zero-extended bits of a scalar of up to 8 bytes. With `wants_device` they are those of the
/// device's copy, if there is one, which takes a wait.
#[unsafe(no_mangle)]
pub(super) extern "C" fn gangplank_fc_read(address: u64, bytes: u64, wants_device: i64) -> u64 {
    if address == 0 {
        return 0;
    }
    if wants_device == 0 && !is_on_device(address) {
        super::retention::gangplank_fc_touch(address, bytes as i64, 0);
        return host::read(address, bytes);
    }
    with(|runtime| {
        let device = active(&mut runtime.devices)?;
        let Some(copy) = device.address_of(&Array::bytes(address, bytes))? else {
            return Ok(host::read(address, bytes));
        };
        check::passing(&mut device.memory, address..address + bytes)?;
        let mut bits = [0; 8];
        let place = bits.as_mut_ptr() as u64;
        device.download(copy, place..place + bytes.min(8))?;
        Ok(u64::from_le_bytes(bits))
    })
}

/// The largest or the least of an array of integers with the pending dimensions, from the device's
/// copy of as much as is present. That takes a wait.
#[unsafe(no_mangle)]
pub(super) extern "C" fn gangplank_fc_extreme(
    first: u64,
    element_bytes: u64,
    is_largest: i64,
) -> i64 {
    with(|runtime| {
        let array = runtime.pending.take_array(first, element_bytes);
        if array.is_empty() {
            return Ok(0);
        }
        let device = active(&mut runtime.devices)?;
        let mut span = array.section().span();
        if let Some(mapping) = device.find_part(&array)? {
            span = span.start.max(mapping.host().start)..span.end.min(mapping.host().end);
        }
        let mut bytes = vec![0u8; (span.end - span.start) as usize];
        let copy = bytes.as_mut_ptr() as u64;
        let from = device
            .address_of(&Array::bytes(span.start, 1))?
            .unwrap_or(span.start);
        runtime.devices.copy(from, copy, span.end - span.start)?;
        let unused_bits = 64 - 8 * element_bytes;
        let mut all = Vec::new();
        for_each_element(array.first, &array.dimensions, &mut |element| {
            if span.contains(&element) {
                let bits = host::read(copy + (element - span.start), element_bytes);
                all.push((bits << unused_bits) as i64 >> unused_bits);
            }
        });
        let extreme = if is_largest != 0 {
            all.iter().max()
        } else {
            all.iter().min()
        };
        Ok(extreme.copied().unwrap_or(0))
    })
}

/// Ends the program unless something that the kernels rely on `holds`.
#[unsafe(no_mangle)]
pub(super) extern "C" fn gangplank_fc_require(holds: u64, site: Text, message: Text) {
    if holds == 0 {
        with(|_| Err(Failure::from(message.as_str()).at(site)))
    }
}

/// Enters the pending clauses until [`gangplank_fc_end`], which exits them with the same actions
/// less `PRESENT`.
#[unsafe(no_mangle)]
pub(super) extern "C" fn gangplank_fc_hold() {
    with(|runtime| {
        let device = active(&mut runtime.devices)?;
        runtime.launch.hold(device, &mut runtime.pending.clauses)
    })
}

/// Enters the pending clauses for good. It is for constants.
#[unsafe(no_mangle)]
pub(super) extern "C" fn gangplank_fc_keep() {
    with(|runtime| runtime.act(Action::Enter))
}

/// The device address of an array with the pending dimensions. Only a section of it need be
/// present, so the address may lie outside the buffer. For empty data it is that of an empty
/// buffer.
#[unsafe(no_mangle)]
pub(super) extern "C" fn gangplank_fc_device_address(
    first: u64,
    element_bytes: u64,
    site: Text,
    name: Text,
) -> u64 {
    with(|runtime| {
        let array = runtime.pending.take_array(first, element_bytes);
        let address = active(&mut runtime.devices)?.required_address_of(&array);
        address.map_err(|failure| Label { site, name }.blame(failure))
    })
}

/// The device address of a copy of the host's array that lasts until [`gangplank_fc_end`], whether
/// the array is present or not.
#[unsafe(no_mangle)]
pub(super) extern "C" fn gangplank_fc_snapshot(
    first: u64,
    element_bytes: u64,
    site: Text,
    name: Text,
) -> u64 {
    with(|runtime| {
        let array = runtime.pending.take_array(first, element_bytes);
        let device = active(&mut runtime.devices)?;
        let address = runtime.launch.snapshot(device, &array);
        let label = Label { site, name };
        label.answer_for(u64::MAX, &mut device.memory);
        address.map_err(|failure| label.blame(failure))
    })
}

/// The device address of memory that lasts until [`gangplank_fc_end`].
#[unsafe(no_mangle)]
pub(super) extern "C" fn gangplank_fc_allocate(bytes: i64) -> u64 {
    with(|runtime| {
        let device = active(&mut runtime.devices)?;
        runtime.launch.allocate(device, bytes.max(0) as u64)
    })
}

/// Stores a scalar of 1, 2, 4 or 8 bytes. For a host address, it goes to the device's copy if there
/// is one.
#[unsafe(no_mangle)]
pub(super) extern "C" fn gangplank_fc_write(address: u64, bytes: u64, bits: u64) {
    with(|runtime| {
        let device = active(&mut runtime.devices)?;
        let value = &bits.to_le_bytes()[..bytes as usize];
        match device.address_of(&Array::bytes(address, bytes))? {
            Some(copy) => device.fill(copy, 1, value)?,
            None if address != 0 => host::write(address, value),
            None => {}
        }
        Ok(())
    })
}

/// Appends a scalar argument.
#[unsafe(no_mangle)]
pub(super) extern "C" fn gangplank_fc_scalar(bits: u64) {
    note(|runtime| runtime.launch.push_scalar(bits))
}

/// Describes the next dimension of the next memref, from the outermost. `origin` is the subscript
/// of its first element.
#[unsafe(no_mangle)]
pub(super) extern "C" fn gangplank_fc_buffer_dimension(extent: i64, byte_stride: i64, origin: i64) {
    note(|runtime| runtime.launch.push_dimension(extent, byte_stride, origin))
}

/// Appends a memref.
#[unsafe(no_mangle)]
pub(super) extern "C" fn gangplank_fc_buffer(address: u64) {
    with(|runtime| {
        let device = active(&mut runtime.devices)?;
        runtime.launch.push_buffer(device, address)
    })
}

/// Records an offload with the arguments so far. It waits only if that has results or prints.
#[unsafe(no_mangle)]
pub(super) extern "C" fn gangplank_fc_launch(offload: Text) {
    with(|runtime| {
        let device = active(&mut runtime.devices)?;
        runtime.launch.run(device, offload.as_str())
    })
}

/// The bits of a result of the latest offload.
#[unsafe(no_mangle)]
pub(super) extern "C" fn gangplank_fc_result(number: u64) -> u64 {
    with(|runtime| {
        let result = runtime.launch.results.get(number as usize);
        Ok(*result.ok_or("the offload has too few results")?)
    })
}

/// Exits what was held, and frees what was allocated.
#[unsafe(no_mangle)]
pub(super) extern "C" fn gangplank_fc_end() {
    with(|runtime| {
        runtime.launch.end(active(&mut runtime.devices)?)?;
        runtime.end_exclusion();
        Ok(())
    })
}
