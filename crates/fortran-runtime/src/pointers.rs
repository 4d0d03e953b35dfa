//! What the routines of OpenACC and OpenMP do with raw addresses. A device of `None` is the host.

use gangplank_runtime::raw::DeviceMemory;

use crate::address::{device_of, is_on_device};
use crate::clauses::Array;
use crate::devices::Devices;
use crate::failure::Result;
use crate::host;
use crate::transfer::Transfers;

impl Devices {
    pub fn allocate(&mut self, device: Option<usize>, bytes: u64) -> Result<u64> {
        match device {
            _ if bytes == 0 => Ok(0),
            Some(number) => self.get(number)?.allocate(bytes),
            None => Ok(host::allocate(bytes)?),
        }
    }

    pub fn free(&mut self, address: u64) -> Result {
        if is_on_device(address) {
            return self.get(device_of(address))?.free(address);
        }
        host::free(address);
        Ok(())
    }

    /// Each address says itself where it lies.
    pub fn copy(&mut self, from: u64, to: u64, bytes: u64) -> Result {
        let owner = |address| is_on_device(address).then(|| device_of(address));
        match (owner(from), owner(to)) {
            _ if bytes == 0 => {}
            _ if from == 0 || to == 0 => return Err("an address is null".into()),
            (None, None) => host::copy(from, to, bytes),
            (None, Some(target)) => self.get(target)?.upload(from..from + bytes, to)?,
            (Some(source), None) => self.get(source)?.download(from, to..to + bytes)?,
            (Some(source), Some(target)) if source == target => {
                let device = self.get(target)?;
                let [from, to] = [device.decode(from)?, device.decode(to)?];
                Transfers::new(&mut device.memory).copy_on_device(from, to, bytes)?;
            }
            (Some(_), Some(_)) => {
                let between = host::allocate(bytes)?;
                self.copy(from, between, bytes)?;
                self.copy(between, to, bytes)?;
                host::free(between);
            }
        }
        Ok(())
    }

    /// Gives 0 if the data is absent.
    pub fn mapped_address(&mut self, device: Option<usize>, address: u64) -> Result<u64> {
        let Some(number) = device else {
            return Ok(address);
        };
        let mapped = self.get(number)?.address_of(&Array::bytes(address, 1))?;
        Ok(mapped.unwrap_or(0))
    }

    pub fn is_present(&mut self, device: Option<usize>, array: &Array) -> Result<bool> {
        match device {
            Some(number) if !is_on_device(array.first) => {
                Ok(self.get(number)?.find(array.section()).is_some())
            }
            _ => Ok(true),
        }
    }

    /// Fails if any of the bytes is present.
    pub fn associate(&mut self, host: u64, address: u64, bytes: u64) -> Result<bool> {
        let device = self.get(if is_on_device(address) {
            device_of(address)
        } else {
            0
        })?;
        let to = device.decode(address)?;
        let size = device.memory.size(to.allocation);
        let is_too_far = |end| size.is_ok_and(|size| end > size);
        if to.offset.checked_add(bytes).is_none_or(is_too_far) {
            return Err(format!("the device's allocation is too short for {bytes} bytes").into());
        }
        Ok(device.data.associate(host..host + bytes, to))
    }
}
