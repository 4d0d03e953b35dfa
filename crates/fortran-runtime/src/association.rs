//! The pointer assignments of device code. A kernel only records them, since descriptors stay on
//! the host.
//!
//! After its [`MARK`], a record has numbers: the address of the descriptor, that of the target, the
//! size of an element, and then a lower bound, an extent and a stride for each dimension.

use crate::address::is_on_device;
use crate::clauses::Array;
use crate::descriptor::Descriptor;
use crate::device::Device;
use crate::failure::Result;

/// What sets such a record apart from those of [output](crate::output).
pub const MARK: &[u8] = b"=>";

pub fn carry_out(record: &[u8], device: &mut Device) -> Result {
    let record = String::from_utf8_lossy(record);
    let numbers = record.split_whitespace().map(|word| word.parse().ok());
    let numbers: Option<Vec<i64>> = numbers.collect();
    let Some(&[holder, target, element_bytes, ref bounds @ ..]) = numbers.as_deref() else {
        return Err(format!("device code has recorded `{record}`, which is no pointer").into());
    };
    let [holder, target] = [holder, target].map(|address| on_host(address as u64, device));
    if holder == 0 || is_on_device(holder) {
        return Err("device code associates a pointer that the host doesn't have".into());
    }
    let descriptor = Descriptor(holder);
    descriptor.point_to(target, element_bytes as u64, bounds);
    // The variable that holds it may yet be copied back.
    let bytes = descriptor.bytes().len() as u64;
    match device.address_of(&Array::bytes(holder, bytes))? {
        Some(copy) => device.upload(holder..holder + bytes, copy),
        None => Ok(()),
    }
}

fn on_host(address: u64, device: &Device) -> u64 {
    if is_on_device(address) {
        device.host_address_of(address).unwrap_or(address)
    } else {
        address
    }
}
