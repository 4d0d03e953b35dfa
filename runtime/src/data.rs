//! The data environment of OpenACC and OpenMP: which ranges of host addresses have a device copy,
//! and who holds them.
//!
//! What is present and counted is a section. Its copy lies in a [`Mapping`], which reaches from its
//! first byte to its last. Other sections share that if they lie in its gaps, or if a kernel needs
//! them as one array.
//!
//! The clauses of one directive act together. Those that overlap share one section, which gains or
//! loses one reference, and each of them sees that as new, or as about to go.

mod allocation;
mod clause;
mod mapping;
mod memory;
mod parts;
mod pools;

use std::collections::btree_map::{BTreeMap, Entry};
use std::ops::Range;

use gangplank_abi::DataActions;
use smallvec::SmallVec;

use self::clause::each;
pub use self::clause::{Clause, ClauseError};
pub use self::mapping::Mapping;
pub use self::memory::{DeviceAddress, DeviceMemory};
use self::parts::{Part, Parts};
use self::pools::Pools;
use crate::error::Result;
use crate::section::Section;

pub struct DataEnvironment<A> {
    /// By start address. No two overlap.
    mappings: BTreeMap<u64, (Mapping<A>, Parts)>,
    pools: Pools,
}

impl<A> Default for DataEnvironment<A> {
    fn default() -> Self {
        Self {
            mappings: BTreeMap::new(),
            pools: Pools::default(),
        }
    }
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
                self.pools
                    .release(memory, &entry.remove().0)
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
            .try_for_each(|mapping| self.pools.release(memory, &mapping))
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
            let mapping = Mapping::borrowed(host, to);
            self.mappings
                .insert(mapping.start, (mapping, [part].into()));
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
