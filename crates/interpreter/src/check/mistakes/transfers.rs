//! Follows what the data environment copies between the host and the device.

use std::ops::Range;

use gangplank_frontend::Loc;
use gangplank_runtime::raw::{BufferId, DeviceAddress, DeviceMemory, Mapping, Memory, Result};
use smallvec::SmallVec;

use super::{Checker, Touch};
use crate::check::Space;

/// The memory for one data directive, which tells the checker what moves, if there is one.
pub struct Transfers<'a> {
    memory: &'a mut Memory,
    checker: Option<&'a mut Checker>,
    new_copies: SmallVec<[BufferId; 8]>,
}

impl<'a> Transfers<'a> {
    pub fn new(memory: &'a mut Memory, checker: Option<&'a mut Checker>) -> Self {
        Self {
            memory,
            checker,
            new_copies: SmallVec::new(),
        }
    }
}

impl Checker {
    /// Ties a new copy to its `clause`, which names the buffer `host`.
    pub fn mapped(&mut self, host: BufferId, mapping: Mapping<BufferId>, clause: Loc) {
        let start = mapping.translate(host.address());
        let copy = self.buffers.get(start.allocation);
        if copy.original.is_none() {
            copy.origin = clause;
            copy.original = Some((host, start.offset.wrapping_neg()));
            copy.padding = mapping.padding();
        }
    }

    pub fn copied(
        &mut self,
        from: DeviceAddress<BufferId>,
        to: DeviceAddress<BufferId>,
        bytes: u64,
    ) {
        let bytes = to.offset..to.offset + bytes;
        self.buffers
            .copy((from.allocation, from.offset), to.allocation, bytes);
    }

    /// The host has written device memory on behalf of the region at `loc`.
    pub fn filled(&mut self, to: DeviceAddress<BufferId>, bytes: u64, loc: Loc) {
        self.make_current(&Touch {
            loc,
            buffer: to.allocation,
            bytes: to.offset..to.offset + bytes,
            indices: None,
            variable: None,
        });
    }
}

impl DeviceMemory for Transfers<'_> {
    type Allocation = BufferId;

    fn allocate_copy(&mut self, bytes: u64, zeroed: bool) -> Result<BufferId> {
        let copy = self.memory.allocate_copy(bytes, zeroed)?;
        if let Some(checker) = &mut self.checker {
            checker.allocated(copy, Loc::UNKNOWN, Space::Global, zeroed);
            self.new_copies.push(copy);
        }
        Ok(copy)
    }

    fn free_copy(&mut self, allocation: BufferId) -> Result<()> {
        self.memory.free_copy(allocation)
    }

    fn copy_to_device(&mut self, from: Range<u64>, to: DeviceAddress<BufferId>) -> Result<()> {
        self.memory.copy_to_device(from.clone(), to)?;
        if let Some(Checker { buffers, .. }) = &mut self.checker {
            let (host, start) = self.memory.resolve(from.start)?;
            let length = from.end - from.start;
            // An update gives up the device's values on purpose. A new copy only inherits what the
            // host lacks.
            if !self.new_copies.contains(&to.allocation) {
                buffers.prefer_host(host, start..start + length);
            }
            buffers.copy((host, start), to.allocation, to.offset..to.offset + length);
        }
        Ok(())
    }

    fn copy_on_device(
        &mut self,
        from: DeviceAddress<BufferId>,
        to: DeviceAddress<BufferId>,
        bytes: u64,
    ) -> Result<()> {
        self.memory.copy_on_device(from, to, bytes)?;
        if let Some(checker) = &mut self.checker {
            checker.copied(from, to, bytes);
        }
        Ok(())
    }

    fn copy_to_host(&mut self, from: DeviceAddress<BufferId>, to: Range<u64>) -> Result<()> {
        self.memory.copy_to_host(from, to.clone())?;
        if let Some(Checker { buffers, .. }) = &mut self.checker {
            let (host, start) = self.memory.resolve(to.start)?;
            let bytes = start..start + (to.end - to.start);
            buffers.copy((from.allocation, from.offset), host, bytes);
        }
        Ok(())
    }
}
