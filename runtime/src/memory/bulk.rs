//! Copies and fills, each done on the side where it moves the least.

use std::ops::Range;

use super::buffer::{Buffer, Holder, range_in};
use super::{BufferId, Memory, Place};
use crate::device::Device;
use crate::error::Result;
use crate::section::Section;

impl Buffer {
    fn is_used_on_device(&self) -> bool {
        self.place == Place::Device || self.device_copy().is_some()
    }
}

impl Memory {
    /// Copies `length` bytes from one buffer and offset to another. The ranges may overlap.
    pub fn copy(&mut self, from: (BufferId, u64), to: (BufferId, u64), length: u64) -> Result<()> {
        let read = self.slots.range(from.0, from.1, length)?.1;
        let (buffer, written) = self.slots.range(to.0, to.1, length)?;
        if length == 0 {
            return Ok(());
        }
        if from.0 == to.0 {
            return copy_within(buffer, read, written, self.device.as_mut());
        }
        let [source, target] = self.slots.pair(from.0, to.0);
        match &mut self.device {
            Some(device) => copy_between(source, read, target, written, device),
            None => {
                target
                    .overwrite(written, None)?
                    .copy_from_slice(source.read(read, None)?);
                Ok(())
            }
        }
    }

    /// Copies the runs of a section of this shape between two buffers. They are wanted at `place`.
    pub(crate) fn copy_section(
        &mut self,
        from: (BufferId, u64),
        to: (BufferId, u64),
        shape: &Section,
        place: Place,
    ) -> Result<()> {
        let shape = shape.at(0);
        if self.device.is_none() || from.0 == to.0 {
            let mut runs = shape.runs();
            return runs.try_for_each(|run| {
                self.copy(
                    (from.0, from.1 + run.start),
                    (to.0, to.1 + run.start),
                    run.end - run.start,
                )
            });
        }
        let read = self.slots.range(from.0, from.1, shape.span().end)?.1;
        let written = self.slots.range(to.0, to.1, shape.span().end)?.1;
        let [source, target] = self.slots.pair(from.0, to.0);
        let device = self.device.as_mut().expect("there is a device");
        match place {
            Place::Device => {
                let host = source.read(read, Some(device))?;
                let copy = target.modify_on(device, written)?;
                device.scatter(host, copy, &shape.at(to.1))
            }
            Place::Host => {
                let copy = source.read_on(device, read)?;
                let host = target.modify(written, Some(device))?;
                device.gather(copy, &shape.at(from.1), host)
            }
        }
    }

    /// Writes `count` copies of `element`, one after another from `offset`.
    pub fn fill(&mut self, id: BufferId, offset: u64, count: u64, element: &[u8]) -> Result<()> {
        let (buffer, bytes) =
            self.slots
                .range(id, offset, count.saturating_mul(element.len() as u64))?;
        match &mut self.device {
            _ if bytes.is_empty() => Ok(()),
            Some(device) if buffer.is_used_on_device() && 8usize.is_multiple_of(element.len()) => {
                let pattern =
                    u64::from_le_bytes(std::array::from_fn(|byte| element[byte % element.len()]));
                let to = buffer.overwrite_on(device, bytes)?;
                device.fill(to, pattern)
            }
            device => {
                let bytes = buffer.overwrite(bytes, device.as_mut())?;
                for place in bytes.chunks_exact_mut(element.len()) {
                    place.copy_from_slice(element);
                }
                Ok(())
            }
        }
    }
}

fn copy_within(
    buffer: &mut Buffer,
    from: Range<usize>,
    to: Range<usize>,
    device: Option<&mut Device>,
) -> Result<()> {
    match device {
        Some(device) if buffer.holders(&from).contains(&Holder::Device) => {
            let from = range_in(buffer.read_on(device, from.clone())?, &from);
            let to = buffer.overwrite_on(device, to)?;
            device.copy(from, to)
        }
        mut device => {
            let bytes = buffer.read(from, device.as_deref_mut())?.to_vec();
            buffer.overwrite(to, device)?.copy_from_slice(&bytes);
            Ok(())
        }
    }
}

fn copy_between(
    source: &mut Buffer,
    from: Range<usize>,
    target: &mut Buffer,
    to: Range<usize>,
    device: &mut Device,
) -> Result<()> {
    let holders = source.holders(&from);
    let is_newer_on_device = holders.contains(&Holder::Device);
    let is_for_device = target.place == Place::Device;
    if is_for_device && holders.iter().all(|&holder| holder == Holder::Neither) {
        return Ok(());
    }
    if is_newer_on_device || (is_for_device && !holders.contains(&Holder::Host)) {
        let from = range_in(source.read_on(device, from.clone())?, &from);
        return if target.is_used_on_device() {
            let to = target.overwrite_on(device, to)?;
            device.copy(from, to)
        } else {
            let to = target.overwrite(to, Some(device))?;
            device.download(from, to)
        };
    }
    let bytes = source.read(from, None)?;
    if is_for_device
        && to.start.is_multiple_of(4)
        && (to.end.is_multiple_of(4) || to.end == target.size())
    {
        let to = target.overwrite_on(device, to)?;
        device.upload(to, bytes)
    } else {
        target.overwrite(to, Some(device))?.copy_from_slice(bytes);
        Ok(())
    }
}
