//! What the data environment asks of the memory that holds its copies.

use std::ops::Range;

use crate::error::Result;
use crate::memory::{BufferId, Memory, Place};
use crate::section::Section;

/// The offset wraps around for an address before the start of the copy.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DeviceAddress<A> {
    pub allocation: A,
    pub offset: u64,
}

/// The memory behind a [`DataEnvironment`](super::DataEnvironment), which never looks at an address itself.
pub trait DeviceMemory {
    type Allocation: Copy;

    fn allocate_copy(&mut self, bytes: u64, zeroed: bool) -> Result<Self::Allocation>;
    fn free_copy(&mut self, allocation: Self::Allocation) -> Result<()>;
    fn copy_to_device(
        &mut self,
        from: Range<u64>,
        to: DeviceAddress<Self::Allocation>,
    ) -> Result<()>;
    fn copy_to_host(&mut self, from: DeviceAddress<Self::Allocation>, to: Range<u64>)
    -> Result<()>;

    /// Copies a section, and leaves its gaps alone. The device's address is that of
    /// its start.
    fn scatter_to_device(
        &mut self,
        from: &Section,
        to: DeviceAddress<Self::Allocation>,
    ) -> Result<()> {
        let copy = from.at(to.offset);
        let mut runs = from.runs().zip(copy.runs());
        runs.try_for_each(|(run, copy)| {
            self.copy_to_device(
                run,
                DeviceAddress {
                    offset: copy.start,
                    ..to
                },
            )
        })
    }

    fn gather_to_host(
        &mut self,
        from: DeviceAddress<Self::Allocation>,
        to: &Section,
    ) -> Result<()> {
        let copy = to.at(from.offset);
        let mut runs = copy.runs().zip(to.runs());
        runs.try_for_each(|(copy, run)| {
            self.copy_to_host(
                DeviceAddress {
                    offset: copy.start,
                    ..from
                },
                run,
            )
        })
    }

    fn copy_on_device(
        &mut self,
        from: DeviceAddress<Self::Allocation>,
        to: DeviceAddress<Self::Allocation>,
        bytes: u64,
    ) -> Result<()>;

    /// Tells the memory which bytes of a copy hold data, so that kernels can be kept to them.
    fn note_present(&mut self, _allocation: Self::Allocation, _bytes: Section) {}
}

/// Host addresses are those of [`BufferId::address`]. The copies are on the memory's device, or
/// without one in separate host buffers.
impl DeviceMemory for Memory {
    type Allocation = BufferId;

    fn allocate_copy(&mut self, bytes: u64, zeroed: bool) -> Result<BufferId> {
        let buffer = self.allocate_section(bytes)?;
        self.fill(buffer, 0, if zeroed { bytes } else { 0 }, &[0])
            .map(|()| buffer)
    }

    fn free_copy(&mut self, allocation: BufferId) -> Result<()> {
        self.free(allocation)
    }

    fn copy_to_device(&mut self, from: Range<u64>, to: DeviceAddress<BufferId>) -> Result<()> {
        self.copy(
            self.resolve(from.start)?,
            (to.allocation, to.offset),
            from.end - from.start,
        )
    }

    fn copy_to_host(&mut self, from: DeviceAddress<BufferId>, to: Range<u64>) -> Result<()> {
        self.copy(
            (from.allocation, from.offset),
            self.resolve(to.start)?,
            to.end - to.start,
        )
    }

    fn scatter_to_device(&mut self, from: &Section, to: DeviceAddress<BufferId>) -> Result<()> {
        self.copy_section(
            self.resolve(from.span().start)?,
            (to.allocation, to.offset),
            from,
            Place::Device,
        )
    }

    fn gather_to_host(&mut self, from: DeviceAddress<BufferId>, to: &Section) -> Result<()> {
        self.copy_section(
            (from.allocation, from.offset),
            self.resolve(to.span().start)?,
            to,
            Place::Host,
        )
    }

    fn copy_on_device(
        &mut self,
        from: DeviceAddress<BufferId>,
        to: DeviceAddress<BufferId>,
        bytes: u64,
    ) -> Result<()> {
        self.copy(
            (from.allocation, from.offset),
            (to.allocation, to.offset),
            bytes,
        )
    }

    fn note_present(&mut self, allocation: BufferId, bytes: Section) {
        self.set_present(allocation, bytes);
    }
}
