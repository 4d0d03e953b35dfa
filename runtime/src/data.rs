//! The data environment of OpenACC and OpenMP: which ranges of host addresses have a device copy, and who holds them.

use std::collections::BTreeMap;
use std::ops::Range;

use crate::{BufferId, Error, Memory, Place, Result};

/// The memory behind a [`DataEnvironment`], which never looks at an address itself.
pub trait DeviceMemory {
    type Allocation: Copy;

    fn allocate_copy(&mut self, bytes: u64, zeroed: bool) -> Result<Self::Allocation>;
    fn free_copy(&mut self, allocation: Self::Allocation) -> Result<()>;
    fn copy_to_device(&mut self, from: Range<u64>, to: DeviceAddress<Self::Allocation>) -> Result<()>;
    fn copy_to_host(&mut self, from: DeviceAddress<Self::Allocation>, to: Range<u64>) -> Result<()>;
}

/// Host addresses are those of [`BufferId::address`]. The copies are on the memory's device, or without one in
/// separate host buffers.
impl DeviceMemory for Memory {
    type Allocation = BufferId;

    fn allocate_copy(&mut self, bytes: u64, zeroed: bool) -> Result<BufferId> {
        let buffer = self.allocate(bytes, Place::Device)?;
        self.fill(buffer, 0, if zeroed { bytes } else { 0 }, &[0]).map(|()| buffer)
    }

    fn free_copy(&mut self, allocation: BufferId) -> Result<()> {
        self.free(allocation)
    }

    fn copy_to_device(&mut self, from: Range<u64>, to: DeviceAddress<BufferId>) -> Result<()> {
        self.copy(self.resolve(from.start)?, (to.allocation, to.offset), from.end - from.start)
    }

    fn copy_to_host(&mut self, from: DeviceAddress<BufferId>, to: Range<u64>) -> Result<()> {
        self.copy((from.allocation, from.offset), self.resolve(to.start)?, to.end - to.start)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DeviceAddress<A> {
    pub allocation: A,
    pub offset: u64,
}

/// Which of a mapping's two reference counts an action changes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Count {
    /// Of the regions that are open.
    Structured,
    /// Of the `enter data` directives and routines that no exit has undone.
    Dynamic,
}

/// What entering does for data that is not yet present.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Entry {
    CopyIn,
    Create,
    CreateZeroed,
    /// It is an error.
    Present,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Exit {
    /// Whether the data is copied back, if this ends its mapping.
    pub copy_out: bool,
    /// Whether the count drops to 0 instead of by 1.
    pub finalize: bool,
}

struct Mapping<A> {
    end: u64,
    allocation: A,
    counts: [u64; 2],
}

/// Ranges of host addresses are in bytes. An empty one stands for its start, as a zero-length section does.
pub struct DataEnvironment<A> {
    /// By start address. No two overlap.
    mappings: BTreeMap<u64, Mapping<A>>,
}

impl<A> Default for DataEnvironment<A> {
    fn default() -> Self {
        Self { mappings: BTreeMap::new() }
    }
}

impl<A: Copy> DataEnvironment<A> {
    /// Where `host` is on the device; `None` if none of it is, and an error if only part is.
    pub fn find(&self, host: &Range<u64>) -> Result<Option<DeviceAddress<A>>> {
        let last = host.end.saturating_sub(1).max(host.start);
        let Some((&start, mapping)) = self.mappings.range(..=last).next_back() else { return Ok(None) };
        if mapping.end <= host.start && start != host.start {
            Ok(None)
        } else if start <= host.start && host.end <= mapping.end {
            Ok(Some(DeviceAddress { allocation: mapping.allocation, offset: host.start - start }))
        } else {
            let present = mapping.end.min(host.end) - start.max(host.start);
            Err(Error::PartlyPresent { present, wanted: host.end - host.start })
        }
    }

    /// Takes a reference to `host`, mapping it first if it is absent.
    pub fn enter(
        &mut self,
        memory: &mut impl DeviceMemory<Allocation = A>,
        host: Range<u64>,
        entry: Entry,
        count: Count,
    ) -> Result<DeviceAddress<A>> {
        let address = match self.find(&host)? {
            Some(address) => address,
            None if entry == Entry::Present => return Err(Error::NotPresent),
            None => {
                let allocation = memory.allocate_copy(host.end - host.start, entry == Entry::CreateZeroed)?;
                let address = DeviceAddress { allocation, offset: 0 };
                if entry == Entry::CopyIn {
                    memory.copy_to_device(host.clone(), address).inspect_err(|_| drop(memory.free_copy(allocation)))?;
                }
                self.mappings.insert(host.start, Mapping { end: host.end, allocation, counts: [0; 2] });
                address
            }
        };
        self.counts(host.start - address.offset)[count as usize] += 1;
        Ok(address)
    }

    /// Gives up a reference to `host`, and ends its mapping if that was the last. Absent data is left alone.
    pub fn exit(
        &mut self,
        memory: &mut impl DeviceMemory<Allocation = A>,
        host: Range<u64>,
        exit: Exit,
        count: Count,
    ) -> Result<()> {
        let Some(address) = self.find(&host)? else { return Ok(()) };
        let start = host.start - address.offset;
        let counts = self.counts(start);
        counts[count as usize] = if exit.finalize { 0 } else { counts[count as usize].saturating_sub(1) };
        if *counts != [0; 2] {
            return Ok(());
        }
        self.mappings.remove(&start);
        let copied = if exit.copy_out { memory.copy_to_host(address, host) } else { Ok(()) };
        copied.and(memory.free_copy(address.allocation))
    }

    /// Copies present data to `place`, whatever its counts.
    pub fn update(&self, memory: &mut impl DeviceMemory<Allocation = A>, host: Range<u64>, place: Place) -> Result<()> {
        let address = self.find(&host)?.ok_or(Error::NotPresent)?;
        match place {
            Place::Device => memory.copy_to_device(host, address),
            Place::Host => memory.copy_to_host(address, host),
        }
    }

    fn counts(&mut self, start: u64) -> &mut [u64; 2] {
        &mut self.mappings.get_mut(&start).expect("a mapping starts here").counts
    }
}
