//! Device addresses: integers that no host pointer equals, and on which a program can do
//! arithmetic.
//!
//! From the top, one has a tag, the device's number, the buffer's, and an offset that is biased so
//! that it may be negative.

use gangplank_runtime::raw::{BufferId, Memory};

use crate::failure::Result;

const TAG: u64 = 1 << 62;
const DEVICE_SHIFT: u32 = 57;
const BIAS: u64 = 1 << 35;
pub const MAX_DEVICES: usize = 32;

pub fn is_on_device(address: u64) -> bool {
    address >> 62 == 1
}

pub fn device_of(address: u64) -> usize {
    ((address - TAG) >> DEVICE_SHIFT) as usize
}

/// `offset` wraps around below the start of the buffer.
pub fn encode(device: usize, buffer: BufferId, offset: u64) -> Result<u64> {
    let biased = offset.wrapping_add(BIAS);
    if buffer.address() >> DEVICE_SHIFT != 0 || biased >= 2 * BIAS {
        return Err(
            "the device has too many buffers, or too large a one, to give it an address".into(),
        );
    }
    Ok(TAG + ((device as u64) << DEVICE_SHIFT) + buffer.address() + biased)
}

pub fn decode(device: usize, memory: &Memory, address: u64) -> Result<(BufferId, i64)> {
    if !is_on_device(address) {
        return Err("a host address was given where a device address is needed".into());
    }
    if device_of(address) != device {
        return Err(format!(
            "an address of device {} was used on device {device}",
            device_of(address)
        )
        .into());
    }
    let (buffer, biased) = memory.resolve(address % (1 << DEVICE_SHIFT))?;
    Ok((buffer, biased as i64 - BIAS as i64))
}
