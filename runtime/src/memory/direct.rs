//! Transfers between the device and host memory that is no buffer of ours. They leave no copy on
//! the host. Without a device, a buffer's host copy stands for the device's.

use super::buffer::range_in;
use super::{BufferId, Memory, padded};
use crate::device::Received;
use crate::error::Result;
use crate::section::Section;

impl Memory {
    pub fn upload(&mut self, bytes: &[u8], id: BufferId, offset: u64) -> Result<()> {
        let (buffer, range) = self.slots.range(id, offset, bytes.len() as u64)?;
        let Some(device) = &mut self.device else {
            return self.write(id, offset, bytes);
        };
        let is_words = range.start.is_multiple_of(4)
            && (range.end.is_multiple_of(4) || range.end == buffer.size());
        let to = buffer.overwrite_on(device, range)?;
        if is_words {
            return device.upload(to, bytes);
        }
        let between = device.allocate_array(padded(to.size))?.range(0, to.size);
        let copied = device
            .upload(between, bytes)
            .and_then(|()| device.copy(between, to));
        device.release(between.buffer);
        copied
    }

    /// Waits once, and gives `take` the bytes of each part in turn. A part is a buffer, an offset
    /// and a length.
    pub fn download(
        &mut self,
        parts: impl IntoIterator<Item = (BufferId, u64, u64)>,
        mut take: impl FnMut(Received),
    ) -> Result<()> {
        let Some(device) = &mut self.device else {
            for (number, (id, start, length)) in parts.into_iter().enumerate() {
                let bytes = self.read(id, start, length)?;
                take(Received {
                    number,
                    offset: 0,
                    bytes,
                });
            }
            return Ok(());
        };
        let ranges = parts.into_iter().map(|(id, offset, length)| {
            let (buffer, range) = self.slots.range(id, offset, length)?;
            Ok(range_in(buffer.read_on(device, range.clone())?, &range))
        });
        let ranges = ranges.collect::<Result<Vec<_>>>()?;
        device.read_back(&ranges, take)
    }

    /// Uploads the runs of `section`, which counts from the start of the buffer. `host` is laid out
    /// as its span is.
    pub fn scatter(&mut self, host: &[u8], id: BufferId, section: &Section) -> Result<()> {
        let (buffer, range) = self
            .slots
            .range(id, section.span().start, host.len() as u64)?;
        let Some(device) = &mut self.device else {
            copy_runs(section, host, buffer.modify(range, None)?);
            return Ok(());
        };
        let copy = buffer.modify_on(device, range)?;
        device.scatter(host, copy, section)
    }

    /// The reverse of [`Memory::scatter`].
    pub fn gather(&mut self, id: BufferId, section: &Section, host: &mut [u8]) -> Result<()> {
        let (buffer, range) = self
            .slots
            .range(id, section.span().start, host.len() as u64)?;
        let Some(device) = &mut self.device else {
            copy_runs(section, buffer.read(range, None)?, host);
            return Ok(());
        };
        let copy = buffer.read_on(device, range)?;
        device.gather(copy, section, host)
    }
}

/// Both are laid out as the span of `section` is.
fn copy_runs(section: &Section, from: &[u8], to: &mut [u8]) {
    for run in section.at(0).runs() {
        let run = run.start as usize..run.end as usize;
        to[run.clone()].copy_from_slice(&from[run]);
    }
}
