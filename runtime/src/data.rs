//! The data environment of OpenACC and OpenMP: which ranges of host addresses have a device copy, and who holds them.
//!
//! The clauses of one directive act together. Those that overlap share one copy, which gains or loses one reference,
//! and each of them sees that copy as new, or as about to go.

mod section;

use std::collections::BTreeMap;
use std::ops::Range;

use gangplank_abi::DataActions;
use smallvec::SmallVec;

pub use self::section::Section;
use crate::internal::{BufferId, Error, Memory, Place, Result};

/// The memory behind a [`DataEnvironment`], which never looks at an address itself.
pub trait DeviceMemory {
    type Allocation: Copy;

    fn allocate_copy(&mut self, bytes: u64, zeroed: bool) -> Result<Self::Allocation>;
    fn free_copy(&mut self, allocation: Self::Allocation) -> Result<()>;
    fn copy_to_device(&mut self, from: Range<u64>, to: DeviceAddress<Self::Allocation>) -> Result<()>;
    fn copy_to_host(&mut self, from: DeviceAddress<Self::Allocation>, to: Range<u64>) -> Result<()>;

    /// The same two for a section with gaps, which are left alone. The device's address is that of its start.
    fn scatter_to_device(&mut self, from: &Section, to: DeviceAddress<Self::Allocation>) -> Result<()> {
        let copy = from.at(to.offset);
        let mut runs = from.runs().zip(copy.runs());
        runs.try_for_each(|(run, copy)| self.copy_to_device(run, DeviceAddress { offset: copy.start, ..to }))
    }

    fn gather_to_host(&mut self, from: DeviceAddress<Self::Allocation>, to: &Section) -> Result<()> {
        let copy = to.at(from.offset);
        let mut runs = copy.runs().zip(to.runs());
        runs.try_for_each(|(copy, run)| self.copy_to_host(DeviceAddress { offset: copy.start, ..from }, run))
    }
}

/// Host addresses are those of [`BufferId::address`]. The copies are on the memory's device, or without one in
/// separate host buffers.
impl DeviceMemory for Memory {
    type Allocation = BufferId;

    fn allocate_copy(&mut self, bytes: u64, zeroed: bool) -> Result<BufferId> {
        let buffer = self.allocate_section(bytes)?;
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

    fn scatter_to_device(&mut self, from: &Section, to: DeviceAddress<BufferId>) -> Result<()> {
        self.copy_section(self.resolve(from.span().start)?, (to.allocation, to.offset), from, Place::Device)
    }

    fn gather_to_host(&mut self, from: DeviceAddress<BufferId>, to: &Section) -> Result<()> {
        self.copy_section((from.allocation, from.offset), self.resolve(to.span().start)?, to, Place::Host)
    }
}

/// A copy lies as its original does within this many bytes, so that a section of an aligned array is aligned.
const ALIGNMENT: u64 = 16;

/// The offset wraps around for an address before the start of the copy.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DeviceAddress<A> {
    pub allocation: A,
    pub offset: u64,
}

/// What a directive does with one variable. A clause whose section is empty does nothing.
#[derive(Clone, Debug)]
pub struct Clause {
    pub section: Section,
    pub actions: DataActions,
}

/// Why a directive failed, and for which of its clauses.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ClauseError {
    pub clause: usize,
    pub error: Error,
}

/// The device's copy of a range of host addresses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mapping<A> {
    start: u64,
    end: u64,
    allocation: A,
    padding: u64,
    /// Whether the allocation is the program's own.
    is_borrowed: bool,
    /// The structured reference count, then the dynamic one.
    counts: [u64; 2],
}

impl<A: Copy> Mapping<A> {
    /// Where a host address is, or would be if the copy reached that far.
    pub fn translate(&self, host: u64) -> DeviceAddress<A> {
        let origin = self.start - self.padding();
        DeviceAddress { allocation: self.allocation, offset: host.wrapping_sub(origin) }
    }

    /// The bytes at the start of the copy that only align it.
    pub fn padding(&self) -> u64 {
        self.padding
    }

    pub fn host(&self) -> Range<u64> {
        self.start..self.end
    }

    fn is_held(&self) -> bool {
        self.counts != [0; 2]
    }

    fn clip(&self, host: Range<u64>) -> Option<Range<u64>> {
        Some(host.start.max(self.start)..host.end.min(self.end)).filter(|part| !part.is_empty())
    }

    /// What it holds of `section`.
    fn parts(&self, section: &Section) -> impl Iterator<Item = Section> {
        let is_cut = |piece: &Section| self.clip(piece.span()).is_some_and(|part| part != piece.span());
        section.pieces(move |piece| !piece.has_gaps() || !is_cut(piece)).filter_map(|piece| {
            let part = self.clip(piece.span())?;
            Some(if piece.has_gaps() { piece } else { Section::contiguous(part) })
        })
    }

    fn upload(&self, memory: &mut impl DeviceMemory<Allocation = A>, section: &Section) -> Result<()> {
        self.parts(section).try_for_each(|part| {
            let to = self.translate(part.span().start);
            if part.has_gaps() { memory.scatter_to_device(&part, to) } else { memory.copy_to_device(part.span(), to) }
        })
    }

    fn download(&self, memory: &mut impl DeviceMemory<Allocation = A>, section: &Section) -> Result<()> {
        self.parts(section).try_for_each(|part| {
            let from = self.translate(part.span().start);
            if part.has_gaps() { memory.gather_to_host(from, &part) } else { memory.copy_to_host(from, part.span()) }
        })
    }
}

pub struct DataEnvironment<A> {
    /// By start address. No two overlap.
    mappings: BTreeMap<u64, Mapping<A>>,
}

impl<A> Default for DataEnvironment<A> {
    fn default() -> Self {
        Self { mappings: BTreeMap::new() }
    }
}

/// Does `act` for each clause that names any data.
fn each(clauses: &[Clause], mut act: impl FnMut(usize, &Clause) -> Result<()>) -> Result<(), ClauseError> {
    let mut named = clauses.iter().enumerate().filter(|(_, clause)| !clause.section.span().is_empty());
    named.try_for_each(|(number, clause)| act(number, clause).map_err(|error| ClauseError { clause: number, error }))
}

impl<A: Copy> DataEnvironment<A> {
    /// The mapping that holds the clause's section. It is an error if only part of that is present, unless the clause
    /// is `PARTIAL` and all of the part lies in one mapping.
    pub fn find(&self, clause: &Clause) -> Result<Option<Mapping<A>>> {
        let host = clause.section.span();
        let below_end = self.mappings.range(..host.end).rev().map(|(_, mapping)| mapping);
        let overlapping = below_end.map_while(|mapping| Some((mapping, mapping.clip(host.clone())?)));
        let mut first_two = overlapping.clone();
        match (first_two.next(), first_two.next()) {
            (None, _) if clause.actions.contains(DataActions::PRESENT) && !host.is_empty() => Err(Error::NotPresent),
            (None, _) => Ok(None),
            (Some((mapping, part)), None) if part == host || clause.actions.contains(DataActions::PARTIAL) => {
                Ok(Some(*mapping))
            }
            _ => {
                let present = overlapping.map(|(_, part)| part.end - part.start).max().unwrap_or(0);
                Err(Error::PartlyPresent { present, wanted: host.end - host.start })
            }
        }
    }

    /// Maps what is absent, and takes a reference to all that the clauses name.
    pub fn enter(
        &mut self,
        memory: &mut impl DeviceMemory<Allocation = A>,
        clauses: &[Clause],
    ) -> Result<(), ClauseError> {
        self.map_absent(memory, clauses)?;
        each(clauses, |_, clause| match self.find(clause)? {
            // Gaps and all: one transfer is cheaper than many, and the gaps of a new copy hold nothing yet.
            Some(new) if !new.is_held() && clause.actions.contains(DataActions::TO) => {
                new.upload(memory, &Section::contiguous(clause.section.span()))
            }
            Some(old) if clause.actions.contains(DataActions::TO | DataActions::ALWAYS) => {
                old.upload(memory, &clause.section)
            }
            _ => Ok(()),
        })?;
        self.recount(clauses, |count, _| count + 1)
    }

    /// Gives up a reference to all that the clauses name, and ends each mapping that has none left.
    pub fn exit(
        &mut self,
        memory: &mut impl DeviceMemory<Allocation = A>,
        clauses: &[Clause],
    ) -> Result<(), ClauseError> {
        self.recount(
            clauses,
            |count, actions| {
                if actions.contains(DataActions::FINALIZE) { 0 } else { count.saturating_sub(1) }
            },
        )?;
        let mut ended = SmallVec::<[_; 8]>::new();
        each(clauses, |number, clause| {
            let Some(mapping) = self.find(clause)? else { return Ok(()) };
            ended.extend((!mapping.is_held()).then_some((number, mapping.start)));
            let is_due = !mapping.is_held() || clause.actions.contains(DataActions::ALWAYS);
            let copies = is_due && clause.actions.contains(DataActions::FROM);
            if copies { mapping.download(memory, &clause.section) } else { Ok(()) }
        })?;
        ended.into_iter().try_for_each(|(clause, start)| {
            let freed = self.mappings.remove(&start).map_or(Ok(()), |mapping| memory.free_copy(mapping.allocation));
            freed.map_err(|error| ClauseError { clause, error })
        })
    }

    /// Copies present data, whatever its counts.
    pub fn update(
        &self,
        memory: &mut impl DeviceMemory<Allocation = A>,
        clauses: &[Clause],
    ) -> Result<(), ClauseError> {
        each(clauses, |_, clause| match self.find(clause)? {
            Some(mapping) if clause.actions.contains(DataActions::TO) => mapping.upload(memory, &clause.section),
            Some(mapping) if clause.actions.contains(DataActions::FROM) => mapping.download(memory, &clause.section),
            _ => Ok(()),
        })
    }

    /// Ends the mappings that start in `host`, whatever their counts, since that memory is now something else's.
    pub fn forget(&mut self, memory: &mut impl DeviceMemory<Allocation = A>, host: Range<u64>) -> Result<()> {
        let mut owned = self.mappings.extract_if(host, |_, _| true).filter(|(_, mapping)| !mapping.is_borrowed);
        owned.try_for_each(|(_, mapping)| memory.free_copy(mapping.allocation))
    }

    pub fn mappings(&self) -> impl Iterator<Item = &Mapping<A>> {
        self.mappings.values()
    }

    /// Makes memory of the program's own the copy of `host`, until [`Self::dissociate`]. Fails if any of it is present.
    pub fn associate(&mut self, host: Range<u64>, to: DeviceAddress<A>) -> bool {
        let clause = Clause { section: Section::contiguous(host.clone()), actions: DataActions::empty() };
        let is_absent = !host.is_empty() && matches!(self.find(&clause), Ok(None));
        if is_absent {
            let (Range { start, end }, DeviceAddress { allocation, offset: padding }) = (host, to);
            self.mappings.insert(start, Mapping { start, end, allocation, padding, is_borrowed: true, counts: [1, 0] });
        }
        is_absent
    }

    /// Fails unless [`Self::associate`] made a mapping at `start`.
    pub fn dissociate(&mut self, start: u64) -> bool {
        self.mappings.extract_if(start..=start, |_, mapping| mapping.is_borrowed).count() != 0
    }

    /// The new mappings have no references yet.
    fn map_absent(
        &mut self,
        memory: &mut impl DeviceMemory<Allocation = A>,
        clauses: &[Clause],
    ) -> Result<(), ClauseError> {
        let mut absent = SmallVec::<[(Range<u64>, bool, usize); 8]>::new();
        each(clauses, |number, clause| {
            if self.find(clause)?.is_none() && !clause.actions.contains(DataActions::NO_CREATE) {
                absent.push((clause.section.span(), clause.actions.contains(DataActions::ZERO), number));
            }
            Ok(())
        })?;
        absent.sort_by_key(|(host, ..)| host.start);
        absent.dedup_by(|(next, next_zeroed, _), (host, zeroed, _)| {
            let overlaps = next.start < host.end;
            if overlaps {
                (host.end, *zeroed) = (host.end.max(next.end), *zeroed || *next_zeroed);
            }
            overlaps
        });
        for (Range { start, end }, zeroed, clause) in absent {
            let padding = start % ALIGNMENT;
            let allocation = memory.allocate_copy(padding + end - start, zeroed);
            let allocation = allocation.map_err(|error| ClauseError { clause, error })?;
            self.mappings
                .insert(start, Mapping { start, end, allocation, padding, is_borrowed: false, counts: [0; 2] });
        }
        Ok(())
    }

    /// Changes each count that the clauses name, once.
    fn recount(&mut self, clauses: &[Clause], change: impl Fn(u64, DataActions) -> u64) -> Result<(), ClauseError> {
        let mut counted = SmallVec::<[_; 8]>::new();
        each(clauses, |_, clause| {
            let which = usize::from(clause.actions.contains(DataActions::DYNAMIC));
            counted.extend(self.find(clause)?.map(|mapping| ((mapping.start, which), clause.actions)));
            Ok(())
        })?;
        counted.sort_by_key(|(count, _)| *count);
        for same in counted.chunk_by(|a, b| a.0 == b.0) {
            let (start, which) = same[0].0;
            let count = &mut self.mappings.get_mut(&start).expect("it was just found").counts[which];
            *count = change(*count, same.iter().map(|(_, actions)| *actions).collect());
        }
        Ok(())
    }
}
