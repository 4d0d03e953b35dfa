//! One allocation on the device, and the transfers between it and the host memory that it copies.

use std::ops::Range;

use super::memory::{DeviceAddress, DeviceMemory};
use super::pools::Pools;
use crate::error::Result;
use crate::section::Section;

/// A copy lies as its original does within this many bytes, so that a section of an aligned array
/// is aligned.
pub(super) const ALIGNMENT: u64 = 16;

/// The device's copy of a range of host addresses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mapping<A> {
    pub(super) start: u64,
    pub(super) end: u64,
    pub(super) allocation: A,
    pub(super) padding: u64,
    /// Whether the allocation is the program's own.
    pub(super) is_borrowed: bool,
    /// The [pool](super::pools) whose allocation it shares.
    pub(super) pool: Option<u64>,
}

impl<A: Copy> Mapping<A> {
    /// Has memory of the program's own stand for `host`.
    pub(super) fn borrowed(host: Range<u64>, copy: DeviceAddress<A>) -> Self {
        Self {
            start: host.start,
            end: host.end,
            allocation: copy.allocation,
            padding: copy.offset,
            is_borrowed: true,
            pool: None,
        }
    }

    /// Where a host address is, or would be if the copy reached that far.
    pub fn translate(&self, host: u64) -> DeviceAddress<A> {
        let origin = self.start.wrapping_sub(self.padding());
        DeviceAddress {
            allocation: self.allocation,
            offset: host.wrapping_sub(origin),
        }
    }

    /// The bytes at the start of the copy that only align it.
    pub fn padding(&self) -> u64 {
        self.padding
    }

    /// Whether the allocation is the program's own.
    pub fn is_borrowed(&self) -> bool {
        self.is_borrowed
    }

    pub fn host(&self) -> Range<u64> {
        self.start..self.end
    }

    pub(super) fn upload(
        &self,
        memory: &mut impl DeviceMemory<Allocation = A>,
        section: &Section,
    ) -> Result<()> {
        let to = self.translate(section.span().start);
        if section.has_gaps() {
            memory.scatter_to_device(section, to)
        } else {
            memory.copy_to_device(section.span(), to)
        }
    }

    pub(super) fn download(
        &self,
        memory: &mut impl DeviceMemory<Allocation = A>,
        section: &Section,
    ) -> Result<()> {
        let from = self.translate(section.span().start);
        if section.has_gaps() {
            memory.gather_to_host(from, section)
        } else {
            memory.copy_to_host(from, section.span())
        }
    }

    pub(super) fn allocate(
        memory: &mut impl DeviceMemory<Allocation = A>,
        host: Range<u64>,
        zeroed: bool,
    ) -> Result<Self> {
        let Range { start, end } = host.clone();
        let padding = host.start % ALIGNMENT;
        let allocation = memory.allocate_copy(padding + end - start, zeroed)?;
        Ok(Self {
            start,
            end,
            allocation,
            padding,
            is_borrowed: false,
            pool: None,
        })
    }

    /// Takes over `runs` from another mapping, and frees that.
    pub(super) fn absorb(
        &self,
        memory: &mut impl DeviceMemory<Allocation = A>,
        pools: &mut Pools,
        other: Self,
        runs: impl IntoIterator<Item = Range<u64>>,
    ) -> Result<()> {
        for run in runs {
            memory.copy_on_device(
                other.translate(run.start),
                self.translate(run.start),
                run.end - run.start,
            )?;
        }
        pools.release(memory, &other)
    }
}
