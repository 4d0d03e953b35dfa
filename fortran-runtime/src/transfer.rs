//! Copies straight between the program's memory and a device's.

use std::ops::Range;

use gangplank_runtime::internal::{BufferId, DeviceAddress, DeviceMemory, Memory, Result};

use crate::host;

/// What one wait brings back at most, which bounds the memory that is mapped.
const MAX_BYTES: u64 = 32 << 20;
const MAX_PARTS: usize = 4096;

/// Downloads are put off until [`Transfers::finish`], so that all the variables of a directive, and all the runs of a
/// section with gaps, share one wait.
pub struct Transfers<'a> {
    memory: &'a mut Memory,
    downloads: Vec<(DeviceAddress<BufferId>, Range<u64>)>,
    bytes: u64,
}

impl<'a> Transfers<'a> {
    pub fn new(memory: &'a mut Memory) -> Self {
        Self { memory, downloads: Vec::new(), bytes: 0 }
    }

    pub fn finish(&mut self) -> Result<()> {
        if self.downloads.is_empty() {
            return Ok(());
        }
        let parts = self.downloads.iter().map(|(from, to)| (from.allocation, from.offset, to.end - to.start));
        let mut places = self.downloads.iter().map(|(_, to)| to.start);
        self.memory.download(parts, |bytes| host::write(places.next().expect("each part has a place"), bytes))?;
        self.downloads.clear();
        self.bytes = 0;
        Ok(())
    }
}

impl DeviceMemory for Transfers<'_> {
    type Allocation = BufferId;

    fn allocate_copy(&mut self, bytes: u64, zeroed: bool) -> Result<BufferId> {
        self.memory.allocate_copy(bytes, zeroed)
    }

    fn free_copy(&mut self, allocation: BufferId) -> Result<()> {
        self.finish()?;
        self.memory.free(allocation)
    }

    fn copy_to_device(&mut self, from: Range<u64>, to: DeviceAddress<BufferId>) -> Result<()> {
        self.finish()?;
        self.memory.upload(host::bytes(from), to.allocation, to.offset)
    }

    fn copy_to_host(&mut self, from: DeviceAddress<BufferId>, to: Range<u64>) -> Result<()> {
        for start in to.clone().step_by(MAX_BYTES as usize) {
            let length = (to.end - start).min(MAX_BYTES);
            if self.bytes + length > MAX_BYTES || self.downloads.len() == MAX_PARTS {
                self.finish()?;
            }
            let offset = from.offset.wrapping_add(start - to.start);
            self.downloads.push((DeviceAddress { offset, ..from }, start..start + length));
            self.bytes += length;
        }
        Ok(())
    }
}
