//! Copies straight between the program's memory and a device's.

use std::ops::Range;

use gangplank_runtime::raw::{
    BufferId, Device, DeviceAddress, DeviceMemory, Memory, Result, Section,
};

use crate::check;
use crate::clauses::Clauses;
use crate::host;

/// Downloads are put off until [`Transfers::finish`], so that all the variables of a directive
/// share one wait.
pub struct Transfers<'a> {
    memory: &'a mut Memory,
    downloads: Vec<(DeviceAddress<BufferId>, Range<u64>)>,
    /// What a profile blames the transfers on.
    clauses: Option<&'a Clauses>,
}

impl<'a> Transfers<'a> {
    pub fn new(memory: &'a mut Memory) -> Self {
        Self {
            memory,
            downloads: Vec::new(),
            clauses: None,
        }
    }

    pub fn for_clauses(memory: &'a mut Memory, clauses: &'a Clauses) -> Self {
        Self {
            clauses: Some(clauses),
            ..Self::new(memory)
        }
    }

    /// Blames the transfer of these bytes of the host on the clause that names them.
    fn blame(&mut self, host: Range<u64>) {
        if let Some(Clauses { list, labels, .. }) = self.clauses
            && self.memory.device().is_some_and(Device::keeps_accounts)
            && let Some(at) = list
                .iter()
                .position(|it| it.section.span().contains(&host.start))
        {
            labels[at].answer_for(host.end - host.start, self.memory);
        }
    }

    pub fn finish(&mut self) -> Result<()> {
        if self.downloads.is_empty() {
            return Ok(());
        }
        let parts = self
            .downloads
            .iter()
            .map(|(from, to)| (from.allocation, from.offset, to.end - to.start));
        self.memory.download(parts, |part| {
            host::write(
                self.downloads[part.number].1.start + part.offset as u64,
                part.bytes,
            )
        })?;
        for (_, host) in std::mem::take(&mut self.downloads) {
            self.blame(host);
        }
        Ok(())
    }
}

impl DeviceMemory for Transfers<'_> {
    type Allocation = BufferId;

    fn allocate_copy(&mut self, bytes: u64, zeroed: bool) -> Result<BufferId> {
        let copy = self.memory.allocate_copy(bytes, zeroed)?;
        check::allocated(copy, zeroed);
        Ok(copy)
    }

    fn free_copy(&mut self, allocation: BufferId) -> Result<()> {
        self.finish()?;
        self.memory.free(allocation)
    }

    fn copy_to_device(&mut self, from: Range<u64>, to: DeviceAddress<BufferId>) -> Result<()> {
        self.finish()?;
        self.memory
            .upload(host::bytes(from.clone()), to.allocation, to.offset)?;
        check::uploaded(self.memory, &Section::contiguous(from.clone()), to)?;
        self.blame(from);
        Ok(())
    }

    fn copy_on_device(
        &mut self,
        from: DeviceAddress<BufferId>,
        to: DeviceAddress<BufferId>,
        bytes: u64,
    ) -> Result<()> {
        self.finish()?;
        self.memory.copy_on_device(from, to, bytes)?;
        check::copied(from, to, bytes);
        Ok(())
    }

    fn note_present(&mut self, allocation: BufferId, bytes: Section) {
        self.memory.note_present(allocation, bytes);
    }

    fn copy_to_host(&mut self, from: DeviceAddress<BufferId>, to: Range<u64>) -> Result<()> {
        if !to.is_empty() {
            self.downloads.push((from, to.clone()));
        }
        // The checker compares the host's bytes with what it has seen arrive, so they can't wait.
        if check::is_on() {
            check::downloading(self.memory, from, &Section::contiguous(to))?;
            self.finish()?;
        }
        Ok(())
    }

    fn scatter_to_device(&mut self, from: &Section, to: DeviceAddress<BufferId>) -> Result<()> {
        self.finish()?;
        self.memory
            .scatter(host::bytes(from.span()), to.allocation, &from.at(to.offset))?;
        check::uploaded(self.memory, from, to)?;
        self.blame(from.span());
        Ok(())
    }

    fn gather_to_host(&mut self, from: DeviceAddress<BufferId>, to: &Section) -> Result<()> {
        check::downloading(self.memory, from, to)?;
        self.memory.gather(
            from.allocation,
            &to.at(from.offset),
            host::bytes_mut(to.span()),
        )?;
        self.blame(to.span());
        Ok(())
    }
}
