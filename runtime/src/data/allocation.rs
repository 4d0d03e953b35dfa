//! Finding room on the device for absent sections. Mappings that a new one would overlap, or that a
//! kernel needs as one array, are merged.

use std::ops::Range;

use gangplank_abi::DataActions;
use smallvec::SmallVec;

use super::DataEnvironment;
use super::clause::{Clause, ClauseError, each};
use super::mapping::Mapping;
use super::memory::DeviceMemory;
use super::parts::{Part, Parts};
use crate::error::{Error, Result};
use crate::section::Section;

fn hull(a: Range<u64>, b: Range<u64>) -> Range<u64> {
    a.start.min(b.start)..a.end.max(b.end)
}

impl<A: Copy> DataEnvironment<A> {
    /// The new parts have no references yet.
    pub(super) fn map_absent(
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
            mapping.absorb(memory, &mut self.pools, zeros, section.runs())?;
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
    pub(super) fn announce(&self, memory: &mut impl DeviceMemory<Allocation = A>, start: u64) {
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
        if !mapping.is_borrowed && mapping.pool.is_none() {
            memory.note_present(
                mapping.allocation,
                section.at(mapping.translate(section.span().start).offset),
            );
        }
    }

    /// A kernel takes an array as one buffer, so the parts of it that are present must come
    /// together.
    pub(super) fn join(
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
            new.absorb(memory, &mut self.pools, mapping, [mapping.host()])?;
        }
        self.mappings.insert(new.start, (new, parts));
        self.announce(memory, new.start);
        Ok((new, old.is_empty()))
    }
}
