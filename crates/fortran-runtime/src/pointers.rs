//! What the routines of OpenACC and OpenMP do with raw addresses. A device of `None` is the host.

use crate::address::{device_of, is_on_device};
use crate::clauses::Array;
use crate::devices::Devices;
use crate::failure::Result;
use crate::host;

impl Devices {
    pub fn allocate(&mut self, device: Option<usize>, bytes: u64) -> Result<u64> {
        match device {
            _ if bytes == 0 => Ok(0),
            Some(number) => self.get(number)?.allocate(bytes),
            None => host::allocate(bytes),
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
        match (is_on_device(from), is_on_device(to)) {
            _ if bytes == 0 => Ok(()),
            _ if from == 0 || to == 0 => Err("an address is null".into()),
            (false, false) => {
                host::copy(from, to, bytes);
                Ok(())
            }
            (false, true) => self.get(device_of(to))?.upload(from..from + bytes, to),
            (true, false) => self.get(device_of(from))?.download(from, to..to + bytes),
            (true, true) if device_of(from) == device_of(to) => {
                let device = self.get(device_of(to))?;
                let from = device.decode(from)?;
                let to = device.decode(to)?;
                Ok(device.memory.copy(
                    (from.allocation, from.offset),
                    (to.allocation, to.offset),
                    bytes,
                )?)
            }
            (true, true) => {
                let between = host::allocate(bytes)?;
                self.copy(from, between, bytes)?;
                self.copy(between, to, bytes)?;
                self.free(between)
            }
        }
    }

    /// 0 if it is absent.
    pub fn mapped_address(&mut self, device: Option<usize>, address: u64) -> Result<u64> {
        let Some(number) = device else {
            return Ok(address);
        };
        Ok(self
            .get(number)?
            .address_of(&Array::bytes(address, 1))?
            .unwrap_or(0))
    }

    pub fn is_present(&mut self, device: Option<usize>, array: &Array) -> Result<bool> {
        let Some(number) = device.filter(|_| !is_on_device(array.first)) else {
            return Ok(true);
        };
        Ok(self.get(number)?.find(array.section()).is_some())
    }

    /// Fails if any of the bytes is present.
    pub fn associate(&mut self, host: u64, address: u64, bytes: u64) -> Result<bool> {
        let device = self.get(if is_on_device(address) {
            device_of(address)
        } else {
            0
        })?;
        let to = device.decode(address)?;
        if to.offset.checked_add(bytes).is_none_or(|end| {
            device
                .memory
                .size(to.allocation)
                .is_ok_and(|size| end > size)
        }) {
            return Err(format!("the device's allocation is too short for {bytes} bytes").into());
        }
        Ok(device.data.associate(host..host + bytes, to))
    }
}
