//! The data environment of OpenACC and OpenMP: which ranges of host addresses have a device copy,
//! and who holds them.
//!
//! What is present and counted is a section. Its copy lies in a [`Mapping`], which reaches from its
//! first byte to its last. Other sections share that if they lie in its gaps, or if a kernel needs
//! them as one array.
//!
//! The clauses of one directive act together. Those that overlap share one section, which gains or
//! loses one reference, and each of them sees that as new, or as about to go.

use std::collections::btree_map::{BTreeMap, Entry};
use std::ops::Range;

use gangplank_abi::DataActions;
use smallvec::SmallVec;

use crate::error::{Error, Result};
use crate::memory::{BufferId, Memory, Place};
use crate::section::Section;

/// The memory behind a [`DataEnvironment`], which never looks at an address itself.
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

/// A copy lies as its original does within this many bytes, so that a section of an aligned array
/// is aligned.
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
}

/// A section that is present.
#[derive(Clone)]
struct Part {
    section: Section,
    /// The structured reference count, then the dynamic one.
    counts: [u64; 2],
}

impl Part {
    fn is_held(&self) -> bool {
        self.counts != [0; 2]
    }

    /// The bytes that the clause names too: as one section if either holds the other, which moves
    /// in one transfer.
    fn shared_with<'a>(&'a self, clause: &'a Clause) -> impl Iterator<Item = Section> + 'a {
        let pairs = [
            (&self.section, &clause.section),
            (&clause.section, &self.section),
        ];
        let inner = pairs
            .into_iter()
            .find(|(outer, inner)| outer.contains(inner))
            .map(|(_, inner)| inner.clone());
        let runs = inner.is_none().then(|| {
            self.section
                .common_runs(&clause.section)
                .map(Section::contiguous)
        });
        inner.into_iter().chain(runs.into_iter().flatten())
    }
}

/// A part by the start of its mapping, and its number there.
type PartId = (u64, usize);
type Parts = SmallVec<[Part; 1]>;

impl<A: Copy> Mapping<A> {
    /// Where a host address is, or would be if the copy reached that far.
    pub fn translate(&self, host: u64) -> DeviceAddress<A> {
        let origin = self.start - self.padding();
        DeviceAddress {
            allocation: self.allocation,
            offset: host.wrapping_sub(origin),
        }
    }

    /// The bytes at the start of the copy that only align it.
    pub fn padding(&self) -> u64 {
        self.padding
    }

    pub fn host(&self) -> Range<u64> {
        self.start..self.end
    }

    fn upload(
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

    fn download(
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

    fn allocate(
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
        })
    }

    /// Takes over `runs` from another mapping, and frees that.
    fn absorb(
        &self,
        memory: &mut impl DeviceMemory<Allocation = A>,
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
        memory.free_copy(other.allocation)
    }
}

pub struct DataEnvironment<A> {
    /// By start address. No two overlap.
    mappings: BTreeMap<u64, (Mapping<A>, Parts)>,
}

impl<A> Default for DataEnvironment<A> {
    fn default() -> Self {
        Self {
            mappings: BTreeMap::new(),
        }
    }
}

/// Does `act` for each clause that names any data.
fn each(
    clauses: &[Clause],
    mut act: impl FnMut(usize, &Clause) -> Result<()>,
) -> Result<(), ClauseError> {
    let mut named = clauses
        .iter()
        .enumerate()
        .filter(|(_, clause)| !clause.section.span().is_empty());
    named.try_for_each(|(number, clause)| {
        act(number, clause).map_err(|error| ClauseError {
            clause: number,
            error,
        })
    })
}

fn hull(a: Range<u64>, b: Range<u64>) -> Range<u64> {
    a.start.min(b.start)..a.end.max(b.end)
}

impl<A: Copy> DataEnvironment<A> {
    /// The mapping that holds the clause's section. It is an error if only part of that is present,
    /// unless the clause is `PARTIAL` and all of the part lies in one mapping.
    pub fn find(&self, clause: &Clause) -> Result<Option<Mapping<A>>> {
        let parts = self.parts_for(clause)?;
        if parts.iter().any(|part| part.0 != parts[0].0) {
            return Err(self.partly_present(&clause.section, &parts));
        }
        Ok(parts.first().map(|part| self.mappings[&part.0].0))
    }

    /// Maps what is absent, and takes a reference to all that the clauses name.
    pub fn enter(
        &mut self,
        memory: &mut impl DeviceMemory<Allocation = A>,
        clauses: &[Clause],
    ) -> Result<(), ClauseError> {
        self.map_absent(memory, clauses)?;
        each(clauses, |_, clause| self.join(memory, clause))?;
        each(clauses, |_, clause| {
            let parts = self.parts_for(clause)?;
            if !clause.actions.contains(DataActions::TO) {
                return Ok(());
            }
            for id in parts {
                let (mapping, neighbours) = &self.mappings[&id.0];
                let part = self.part(id);
                if !part.is_held()
                    && neighbours.len() == 1
                    && part.section.contains(&clause.section)
                {
                    // Gaps and all: one transfer is cheaper than many, and the gaps hold nothing
                    // yet.
                    mapping.upload(memory, &Section::contiguous(clause.section.span()))?;
                } else if !part.is_held() || clause.actions.contains(DataActions::ALWAYS) {
                    part.shared_with(clause)
                        .try_for_each(|section| mapping.upload(memory, &section))?;
                }
            }
            Ok(())
        })?;
        self.recount(clauses, |count, _| count + 1)
    }

    /// Gives up a reference to all that the clauses name, and ends each section that has none left.
    pub fn exit(
        &mut self,
        memory: &mut impl DeviceMemory<Allocation = A>,
        clauses: &[Clause],
    ) -> Result<(), ClauseError> {
        self.recount(clauses, |count, actions| {
            if actions.contains(DataActions::FINALIZE) {
                0
            } else {
                count.saturating_sub(1)
            }
        })?;
        let mut ended = SmallVec::<[_; 8]>::new();
        each(clauses, |number, clause| {
            for id in self.parts_for(clause)? {
                let part = self.part(id);
                ended.extend((!part.is_held()).then_some((number, id.0)));
                let is_due = !part.is_held() || clause.actions.contains(DataActions::ALWAYS);
                if is_due && clause.actions.contains(DataActions::FROM) {
                    let mapping = self.mappings[&id.0].0;
                    part.shared_with(clause)
                        .try_for_each(|section| mapping.download(memory, &section))?;
                }
            }
            Ok(())
        })?;
        for (clause, start) in ended {
            let Entry::Occupied(mut entry) = self.mappings.entry(start) else {
                continue;
            };
            entry.get_mut().1.retain(|part| part.is_held());
            if entry.get().1.is_empty() {
                memory
                    .free_copy(entry.remove().0.allocation)
                    .map_err(|error| ClauseError { clause, error })?;
            } else {
                self.announce(memory, start);
            }
        }
        Ok(())
    }

    /// Copies present data, whatever its counts.
    pub fn update(
        &self,
        memory: &mut impl DeviceMemory<Allocation = A>,
        clauses: &[Clause],
    ) -> Result<(), ClauseError> {
        each(clauses, |_, clause| {
            for id in self.parts_for(clause)? {
                let mapping = self.mappings[&id.0].0;
                let mut shared = self.part(id).shared_with(clause);
                if clause.actions.contains(DataActions::TO) {
                    shared.try_for_each(|section| mapping.upload(memory, &section))?;
                } else if clause.actions.contains(DataActions::FROM) {
                    shared.try_for_each(|section| mapping.download(memory, &section))?;
                }
            }
            Ok(())
        })
    }

    /// Ends the mappings that start in `host`, whatever their counts, since that memory is now
    /// something else's.
    pub fn forget(
        &mut self,
        memory: &mut impl DeviceMemory<Allocation = A>,
        host: Range<u64>,
    ) -> Result<()> {
        let ended = self
            .mappings
            .extract_if(host, |_, _| true)
            .map(|(_, (mapping, _))| mapping);
        ended
            .filter(|mapping| !mapping.is_borrowed)
            .try_for_each(|mapping| memory.free_copy(mapping.allocation))
    }

    pub fn mappings(&self) -> impl Iterator<Item = &Mapping<A>> {
        self.mappings.values().map(|(mapping, _)| mapping)
    }

    /// Makes memory of the program's own the copy of `host`, until [`Self::dissociate`]. Fails if
    /// any of it is present.
    pub fn associate(&mut self, host: Range<u64>, to: DeviceAddress<A>) -> bool {
        let is_absent = !host.is_empty() && self.overlapping(host.clone()).next().is_none();
        if is_absent {
            let part = Part {
                section: Section::contiguous(host.clone()),
                counts: [1, 0],
            };
            let (
                Range { start, end },
                DeviceAddress {
                    allocation,
                    offset: padding,
                },
            ) = (host, to);
            self.mappings.insert(
                start,
                (
                    Mapping {
                        start,
                        end,
                        allocation,
                        padding,
                        is_borrowed: true,
                    },
                    [part].into(),
                ),
            );
        }
        is_absent
    }

    /// Fails unless [`Self::associate`] made a mapping at `start`.
    pub fn dissociate(&mut self, start: u64) -> bool {
        self.mappings
            .extract_if(start..=start, |_, (mapping, _)| mapping.is_borrowed)
            .count()
            != 0
    }

    fn overlapping(&self, host: Range<u64>) -> impl Iterator<Item = &(Mapping<A>, Parts)> {
        let below_end = self
            .mappings
            .range(..host.end)
            .rev()
            .map(|(_, found)| found);
        below_end.take_while(move |(mapping, _)| mapping.end > host.start && !host.is_empty())
    }

    fn part(&self, (start, number): PartId) -> &Part {
        &self.mappings[&start].1[number]
    }

    /// The one that holds the clause's section, or if that is `PARTIAL` all that hold some of it.
    fn parts_for(&self, Clause { section, actions }: &Clause) -> Result<SmallVec<[PartId; 2]>> {
        let mut found = SmallVec::new();
        for (mapping, parts) in self.overlapping(section.span()) {
            for (number, part) in parts.iter().enumerate() {
                if part.section.contains(section) {
                    return Ok(SmallVec::from_elem((mapping.start, number), 1));
                }
                found.extend(
                    part.section
                        .intersects(section)
                        .then_some((mapping.start, number)),
                );
            }
        }
        match found[..] {
            [] if actions.contains(DataActions::PRESENT) && !section.span().is_empty() => {
                Err(Error::NotPresent)
            }
            [_, ..] if !actions.contains(DataActions::PARTIAL) => {
                Err(self.partly_present(section, &found))
            }
            _ => Ok(found),
        }
    }

    fn partly_present(&self, section: &Section, parts: &[PartId]) -> Error {
        let bytes = |&id: &PartId| {
            self.part(id)
                .section
                .common_runs(section)
                .map(|run| run.end - run.start)
                .sum()
        };
        Error::PartlyPresent {
            present: parts.iter().map(bytes).max().unwrap_or(0),
            wanted: section.bytes(),
        }
    }

    /// The new parts have no references yet.
    fn map_absent(
        &mut self,
        memory: &mut impl DeviceMemory<Allocation = A>,
        clauses: &[Clause],
    ) -> Result<(), ClauseError> {
        let mut absent = SmallVec::<[(Section, bool, usize); 8]>::new();
        each(clauses, |mut number, clause| {
            if !self.parts_for(clause)?.is_empty()
                || clause.actions.contains(DataActions::NO_CREATE)
            {
                return Ok(());
            }
            let mut section = clause.section.clone();
            let mut zeroed = clause.actions.contains(DataActions::ZERO);
            while let Some(at) = absent.iter().position(|other| other.0.intersects(&section)) {
                let (other, other_zeroed, other_number) = absent.remove(at);
                (zeroed, number) = (zeroed || other_zeroed, other_number);
                if other.contains(&section) {
                    section = other;
                } else if !section.contains(&other) {
                    section = Section::contiguous(hull(other.span(), section.span()));
                }
            }
            absent.push((section, zeroed, number));
            Ok(())
        })?;
        absent.sort_by_key(|(section, ..)| section.span().start);
        for (section, zeroed, clause) in absent {
            self.add_part(memory, section, zeroed)
                .map_err(|error| ClauseError { clause, error })?;
        }
        Ok(())
    }

    fn add_part(
        &mut self,
        memory: &mut impl DeviceMemory<Allocation = A>,
        section: Section,
        zeroed: bool,
    ) -> Result<()> {
        let (mapping, is_new) = self.cover(memory, section.span(), zeroed)?;
        if zeroed && !is_new {
            let zeros = Mapping::allocate(memory, section.span(), true)?;
            mapping.absorb(memory, zeros, section.runs())?;
        }
        self.mappings
            .get_mut(&mapping.start)
            .expect("it covers the section")
            .1
            .push(Part {
                section,
                counts: [0; 2],
            });
        self.announce(memory, mapping.start);
        Ok(())
    }

    /// Tells the memory what the mapping at `start` holds. Several parts count as all from the
    /// first to the last.
    fn announce(&self, memory: &mut impl DeviceMemory<Allocation = A>, start: u64) {
        let (mapping, parts) = &self.mappings[&start];
        let section = match &parts[..] {
            [only] => only.section.clone(),
            _ => Section::contiguous(
                parts
                    .iter()
                    .map(|part| part.section.span())
                    .reduce(hull)
                    .unwrap_or(mapping.host()),
            ),
        };
        if !mapping.is_borrowed {
            memory.note_present(
                mapping.allocation,
                section.at(mapping.translate(section.span().start).offset),
            );
        }
    }

    /// A kernel takes an array as one buffer, so the parts of it that are present must come
    /// together.
    fn join(
        &mut self,
        memory: &mut impl DeviceMemory<Allocation = A>,
        clause: &Clause,
    ) -> Result<()> {
        if !clause.actions.contains(DataActions::PARTIAL) {
            return Ok(());
        }
        let spans = self
            .parts_for(clause)?
            .into_iter()
            .map(|id| self.mappings[&id.0].0.host());
        spans
            .reduce(hull)
            .map_or(Ok(()), |host| self.cover(memory, host, false).map(drop))
    }

    /// The one mapping that reaches over `host`, and whether there was none there. Those that
    /// overlap it move into it.
    fn cover(
        &mut self,
        memory: &mut impl DeviceMemory<Allocation = A>,
        host: Range<u64>,
        zeroed: bool,
    ) -> Result<(Mapping<A>, bool)> {
        let old: SmallVec<[Mapping<A>; 2]> = self
            .overlapping(host.clone())
            .map(|found| found.0)
            .collect();
        let host = old.iter().map(Mapping::host).fold(host, hull);
        if let [only] = old[..]
            && only.host() == host
        {
            return Ok((only, false));
        }
        // The program's own memory can't move.
        if let Some(fixed) = old.iter().find(|mapping| mapping.is_borrowed) {
            return Err(Error::PartlyPresent {
                present: fixed.end - fixed.start,
                wanted: host.end - host.start,
            });
        }
        let (new, mut parts) = (Mapping::allocate(memory, host, zeroed)?, Parts::new());
        for &mapping in &old {
            parts.extend(
                self.mappings
                    .remove(&mapping.start)
                    .into_iter()
                    .flat_map(|found| found.1),
            );
            new.absorb(memory, mapping, [mapping.host()])?;
        }
        self.mappings.insert(new.start, (new, parts));
        self.announce(memory, new.start);
        Ok((new, old.is_empty()))
    }

    /// Changes each count that the clauses name, once.
    fn recount(
        &mut self,
        clauses: &[Clause],
        change: impl Fn(u64, DataActions) -> u64,
    ) -> Result<(), ClauseError> {
        let mut counted = SmallVec::<[_; 8]>::new();
        each(clauses, |_, clause| {
            let which = usize::from(clause.actions.contains(DataActions::DYNAMIC));
            counted.extend(
                self.parts_for(clause)?
                    .into_iter()
                    .map(|id| ((id, which), clause.actions)),
            );
            Ok(())
        })?;
        counted.sort_by_key(|(count, _)| *count);
        for same in counted.chunk_by(|a, b| a.0 == b.0) {
            let ((start, number), which) = same[0].0;
            let count = &mut self.mappings.get_mut(&start).expect("it was just found").1[number]
                .counts[which];
            *count = change(*count, same.iter().map(|(_, actions)| *actions).collect());
        }
        Ok(())
    }
}
