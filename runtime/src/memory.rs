//! Buffers that the host and the device can both use, kept coherent lazily.

mod buffer;
mod bulk;
mod direct;
mod lending;

use std::ops::Range;

use self::buffer::Buffer;
use crate::device::{Device, DeviceBuffer, Printed};
use crate::error::{Error, Result, check_limit};
use crate::section::Section;
use crate::stats::ELSEWHERE;

/// An address is a buffer's number above this many bits of offset, which also bounds the size of a
/// buffer.
const OFFSET_BITS: u32 = 36;
const MAX_BUFFERS: u64 = (1 << (63 - OFFSET_BITS)) - 1;

/// Names a buffer of a [`Memory`]. Once the buffer is freed, using the name is an error.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct BufferId {
    slot: u32,
    /// From 1, so that the bits 0 name no buffer.
    generation: u32,
}

impl BufferId {
    pub fn to_bits(self) -> u64 {
        u64::from(self.generation) << 32 | u64::from(self.slot)
    }

    pub fn from_bits(bits: u64) -> Self {
        Self {
            slot: bits as u32,
            generation: (bits >> 32) as u32,
        }
    }

    /// A small number that no other live buffer has.
    pub fn slot(self) -> usize {
        self.slot as usize
    }

    /// Where the buffer starts in an address space in which live buffers neither overlap nor touch.
    pub fn address(self) -> u64 {
        (u64::from(self.slot) + 1) << OFFSET_BITS
    }

    /// The addresses that no other live buffer has. Once it is freed, a new one may get them.
    pub fn addresses(self) -> Range<u64> {
        self.address()..self.address() + (1 << OFFSET_BITS)
    }
}

/// Where a buffer is expected to be used, which decides where copies and fills put its data.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    Host,
    Device,
}

struct Slot {
    generation: u32,
    buffer: Option<Buffer>,
}

/// Data is uploaded when a kernel needs what the host wrote, and downloaded when the host reads
/// what a kernel wrote.
#[derive(Default)]
pub struct Memory {
    slots: Slots,
    device: Option<Device>,
}

#[derive(Default)]
struct Slots {
    all: Vec<Slot>,
    vacant: Vec<u32>,
}

impl Slots {
    #[inline]
    fn get(&self, id: BufferId) -> Option<&Buffer> {
        self.all
            .get(id.slot as usize)
            .filter(|slot| slot.generation == id.generation)?
            .buffer
            .as_ref()
    }

    #[inline]
    fn get_mut(&mut self, id: BufferId) -> Option<&mut Buffer> {
        self.all
            .get_mut(id.slot as usize)
            .filter(|slot| slot.generation == id.generation)?
            .buffer
            .as_mut()
    }

    /// Two different buffers, which are live.
    fn pair(&mut self, a: BufferId, b: BufferId) -> [&mut Buffer; 2] {
        let slots = self
            .all
            .get_disjoint_mut([a.slot as usize, b.slot as usize])
            .expect("the slots differ");
        slots.map(|slot| slot.buffer.as_mut().expect("the buffer is live"))
    }

    /// The buffer, and `length` bytes of it from `offset`.
    fn range(
        &mut self,
        id: BufferId,
        offset: u64,
        length: u64,
    ) -> Result<(&mut Buffer, Range<usize>)> {
        let buffer = self.get_mut(id).ok_or(Error::Freed)?;
        let size = buffer.size() as u64;
        let end = offset.checked_add(length).filter(|&end| end <= size);
        let end = end.ok_or(Error::OutOfBounds {
            offset: offset as i64,
            length,
            size,
        })?;
        Ok((buffer, offset as usize..end as usize))
    }
}

impl Memory {
    /// Without a device, as by [`Memory::default`], every buffer lives on the host.
    pub fn new(device: Option<Device>) -> Self {
        Self {
            slots: Slots::default(),
            device,
        }
    }

    /// What kernels have printed since the last call, by dispatch and then by block and thread.
    pub fn take_printed(&mut self) -> Vec<Printed> {
        self.device
            .as_mut()
            .map(|device| std::mem::take(&mut device.printed))
            .unwrap_or_default()
    }

    pub fn device(&self) -> Option<&Device> {
        self.device.as_ref()
    }

    /// Frees every buffer, and gives the device back for another program to use.
    pub fn into_device(self) -> Option<Device> {
        let mut device = self.device?;
        device.blame(ELSEWHERE, "");
        for copy in self
            .slots
            .all
            .iter()
            .filter_map(|slot| slot.buffer.as_ref()?.device_copy())
        {
            device.release(copy);
        }
        Some(device)
    }

    /// See [`Device::wait`].
    pub fn wait(&mut self) -> Result<()> {
        self.device.as_mut().map_or(Ok(()), Device::wait)
    }

    /// The contents are unspecified. Neither side's memory is taken until that side uses the
    /// buffer.
    pub fn allocate(&mut self, bytes: u64, place: Place) -> Result<BufferId> {
        let limit = ((1u64 << OFFSET_BITS) - 1).min(isize::MAX as u64);
        check_limit(bytes, limit, || "the size in bytes of an allocation".into())?;
        let Slots { all, vacant } = &mut self.slots;
        if vacant.is_empty() {
            check_limit(all.len() as u64 + 1, MAX_BUFFERS, || {
                "the number of live allocations".into()
            })?;
            vacant.push(all.len() as u32);
            all.push(Slot {
                generation: 0,
                buffer: None,
            });
        }
        let number = vacant.pop().expect("a slot is vacant");
        let slot = &mut all[number as usize];
        *slot = Slot {
            generation: slot.generation + 1,
            buffer: Some(Buffer::new(bytes as usize, place)),
        };
        Ok(BufferId {
            slot: number,
            generation: slot.generation,
        })
    }

    /// A device buffer for a part of an array. Kernels index it as they would the whole.
    pub(crate) fn allocate_section(&mut self, bytes: u64) -> Result<BufferId> {
        let id = self.allocate(bytes, Place::Device)?;
        self.set_present(id, Section::contiguous(0..bytes));
        Ok(id)
    }

    /// A buffer whose device copy is `copy`, which holds at least the padded size.
    pub(crate) fn allocate_in(&mut self, copy: DeviceBuffer, bytes: u64) -> Result<BufferId> {
        let id = self.allocate(bytes, Place::Device)?;
        self.slots
            .get_mut(id)
            .ok_or(Error::Freed)?
            .set_device_copy(copy);
        Ok(id)
    }

    /// For a buffer that holds a part of an array: which of its bytes do.
    pub(crate) fn present(&self, id: BufferId) -> Option<&Section> {
        self.slots.get(id)?.present.as_ref()
    }

    pub(crate) fn set_present(&mut self, id: BufferId, bytes: Section) {
        if let Some(buffer) = self.slots.get_mut(id) {
            buffer.present = Some(bytes);
        }
    }

    pub fn place(&self, id: BufferId) -> Result<Place> {
        self.slots
            .get(id)
            .map(|buffer| buffer.place)
            .ok_or(Error::Freed)
    }

    pub fn free(&mut self, id: BufferId) -> Result<()> {
        let copy = self.slots.get(id).ok_or(Error::Freed)?.device_copy();
        self.slots.all[id.slot as usize].buffer = None;
        if id.generation < u32::MAX {
            self.slots.vacant.push(id.slot);
        }
        if let Some((device, copy)) = self.device.as_mut().zip(copy) {
            device.release(copy);
        }
        Ok(())
    }

    #[inline]
    pub fn size(&self, id: BufferId) -> Result<u64> {
        self.slots
            .get(id)
            .map(|buffer| buffer.size() as u64)
            .ok_or(Error::Freed)
    }

    /// The buffer that [`BufferId::address`] puts at `address`, and the offset into it.
    pub fn resolve(&self, address: u64) -> Result<(BufferId, u64)> {
        let number = (address >> OFFSET_BITS).wrapping_sub(1) as u32;
        let slot = self
            .slots
            .all
            .get(number as usize)
            .filter(|slot| slot.buffer.is_some())
            .ok_or(Error::Freed)?;
        Ok((
            BufferId {
                slot: number,
                generation: slot.generation,
            },
            address % (1 << OFFSET_BITS),
        ))
    }

    /// The bytes, if reading them takes no work. Otherwise [`Memory::read`] does the work, or says
    /// what is wrong.
    #[inline]
    pub fn peek<const N: usize>(&self, id: BufferId, offset: u64) -> Option<&[u8; N]> {
        self.slots.get(id)?.peek(usize::try_from(offset).ok()?)
    }

    /// Is to [`Memory::modify`] as [`Memory::peek`] is to [`Memory::read`].
    #[inline]
    pub fn peek_mut<const N: usize>(&mut self, id: BufferId, offset: u64) -> Option<&mut [u8; N]> {
        self.slots
            .get_mut(id)?
            .peek_mut(usize::try_from(offset).ok()?)
    }

    pub fn read(&mut self, id: BufferId, offset: u64, length: u64) -> Result<&[u8]> {
        let (buffer, range) = self.slots.range(id, offset, length)?;
        buffer.read(range, self.device.as_mut())
    }

    /// The current bytes, for the host to change.
    pub fn modify(&mut self, id: BufferId, offset: u64, length: u64) -> Result<&mut [u8]> {
        let (buffer, range) = self.slots.range(id, offset, length)?;
        buffer.modify(range, self.device.as_mut())
    }

    /// Replaces bytes, without downloading the old ones.
    pub fn write(&mut self, id: BufferId, offset: u64, bytes: &[u8]) -> Result<()> {
        let (buffer, range) = self.slots.range(id, offset, bytes.len() as u64)?;
        buffer
            .overwrite(range, self.device.as_mut())?
            .copy_from_slice(bytes);
        Ok(())
    }

    pub(crate) fn may_need_upload(&self, id: BufferId) -> bool {
        self.slots
            .get(id)
            .is_some_and(|buffer| buffer.may_need_upload)
    }

    /// For bytes that a kernel is about to replace.
    pub(crate) fn forgo_upload(&mut self, id: BufferId, bytes: Range<u64>) {
        if let Some(buffer) = self.slots.get_mut(id) {
            buffer.forgo_upload(&(bytes.start as usize..bytes.end as usize));
        }
    }

    pub fn device_mut(&mut self) -> Result<&mut Device> {
        self.device
            .as_mut()
            .ok_or_else(|| Error::Argument("a launch needs memory that has a device".into()))
    }

    /// The device's copy of a buffer, current in `range`, which may reach into the padding.
    pub(crate) fn lend(
        &mut self,
        id: BufferId,
        range: Range<u64>,
        writable: bool,
    ) -> Result<DeviceBuffer> {
        let device = self.device.as_mut().expect("a launch has a device");
        let buffer = self.slots.get_mut(id).ok_or(Error::Freed)?;
        let clamp = |offset: u64| (offset as usize).min(buffer.size());
        let range = clamp(range.start)..clamp(range.end);
        if writable {
            buffer.modify_on(device, range)
        } else {
            buffer.read_on(device, range)
        }
    }
}

/// The size of a device copy: kernels may touch the whole of the 16 bytes around an element, and
/// wgpu binds nothing that is empty.
pub(crate) fn padded(bytes: u64) -> u64 {
    bytes.next_multiple_of(16).max(16)
}
