//! The host memory that MPI is given in place of a buffer on the device.

use std::ops::Range;
use std::sync::Arc;

use gangplank_runtime::raw::{DeviceMemory, Section};

use super::datatypes::Datatype;
use super::library::received_bytes;
use crate::address::device_of;
use crate::devices::Devices;
use crate::failure::Result;
use crate::transfer::Transfers;

/// Some elements of a buffer, such as those for one rank.
#[derive(Clone)]
pub struct Block {
    /// In bytes.
    pub offset: i64,
    pub count: u64,
    pub datatype: Arc<Datatype>,
}

/// It is laid out as the buffer is. Its gaps are never touched, and so take no memory.
pub struct Stage {
    memory: Vec<u8>,
    /// The device address of the buffer, and the one that the start of `memory` stands for.
    buffer: u64,
    start: u64,
    read: Vec<Block>,
    written: Vec<Block>,
    /// Whether a message may fill only the start of what is written.
    pub may_be_short: bool,
}

fn sections(buffer: u64, blocks: &[Block]) -> impl Iterator<Item = Section> {
    blocks.iter().flat_map(move |block| {
        let first = buffer.wrapping_add_signed(block.offset);
        block.datatype.sections(first, block.count)
    })
}

impl Stage {
    pub fn new(
        devices: &mut Devices,
        buffer: u64,
        [read, written]: [Vec<Block>; 2],
    ) -> Result<Self> {
        let spans = sections(buffer, &read).chain(sections(buffer, &written));
        let hull = |a: Range<u64>, b: Range<u64>| a.start.min(b.start)..a.end.max(b.end);
        let span = spans.map(|section| section.span()).reduce(hull);
        let span = span.unwrap_or(buffer..buffer);
        let bytes = span.end - span.start;
        let device = devices.get(device_of(buffer))?;
        let place = device.decode(span.start)?;
        let size = device.memory.size(place.allocation)?;
        if bytes != 0 && place.offset.checked_add(bytes).is_none_or(|end| end > size) {
            let message =
                format!("a message of {bytes} bytes reaches outside its data on the device");
            return Err(message.into());
        }
        Ok(Self {
            // MPI takes a null buffer for a mistake.
            memory: vec![0; bytes.max(1) as usize],
            buffer,
            start: span.start,
            read,
            written,
            may_be_short: false,
        })
    }

    /// What MPI gets for the buffer.
    pub fn address(&mut self) -> u64 {
        self.on_host(self.buffer)
    }

    fn on_host(&mut self, address: u64) -> u64 {
        (self.memory.as_mut_ptr() as u64).wrapping_add(address.wrapping_sub(self.start))
    }

    /// Fetches what the routine reads.
    pub fn fetch(&mut self, devices: &mut Devices) -> Result {
        let device = devices.get(device_of(self.buffer))?;
        let mut copies = Vec::new();
        for section in sections(self.buffer, &self.read).collect::<Vec<_>>() {
            let start = section.span().start;
            copies.push((device.decode(start)?, section.at(self.on_host(start))));
        }
        let mut transfers = Transfers::new(&mut device.memory);
        for (from, to) in copies {
            if to.has_gaps() {
                transfers.gather_to_host(from, &to)?;
            } else {
                transfers.copy_to_host(from, to.span())?;
            }
        }
        Ok(transfers.finish()?)
    }

    /// What the routine has written, by the address of its status.
    pub fn received(&self, status: u64) -> Result<Vec<Section>> {
        let ([block], true) = (&self.written[..], self.may_be_short) else {
            return Ok(sections(self.buffer, &self.written).collect());
        };
        let datatype = &block.datatype;
        let bytes = received_bytes(status)?.min(block.count * datatype.bytes);
        let count = bytes.checked_div(datatype.bytes).unwrap_or(0);
        let mut received: Vec<Section> = datatype.sections(self.buffer, count).collect();
        let rest = bytes - count * datatype.bytes;
        if rest != 0 {
            let last = self
                .buffer
                .wrapping_add_signed(count as i64 * datatype.extent);
            let refusal = "a message to the device ends inside an element that has gaps";
            received.push(datatype.start_of(last, rest).ok_or(refusal)?);
        }
        Ok(received)
    }

    /// Sends the device what has been [received](Self::received).
    pub fn deliver(&mut self, devices: &mut Devices, received: &[Section]) -> Result {
        let device = devices.get(device_of(self.buffer))?;
        for section in received {
            let start = section.span().start;
            let from = section.at(self.on_host(start));
            let to = device.decode(start)?;
            let mut transfers = Transfers::new(&mut device.memory);
            if from.has_gaps() {
                transfers.scatter_to_device(&from, to)?;
            } else {
                transfers.copy_to_device(from.span(), to)?;
            }
        }
        Ok(())
    }
}
