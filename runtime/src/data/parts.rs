//! The sections that are present, called *parts*, and finding those that a clause names.

use std::ops::Range;

use gangplank_abi::DataActions;
use smallvec::SmallVec;

use super::DataEnvironment;
use super::clause::Clause;
use super::mapping::Mapping;
use crate::error::{Error, Result};
use crate::section::Section;

/// A section that is present.
#[derive(Clone)]
pub(super) struct Part {
    pub section: Section,
    /// The structured reference count, then the dynamic one.
    pub counts: [u64; 2],
}

impl Part {
    pub fn is_held(&self) -> bool {
        self.counts != [0; 2]
    }

    /// The bytes that the clause names too: as one section if either holds the other, which moves
    /// in one transfer.
    pub fn shared_with<'a>(&'a self, clause: &'a Clause) -> impl Iterator<Item = Section> + 'a {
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
pub(super) type PartId = (u64, usize);
pub(super) type Parts = SmallVec<[Part; 1]>;

impl<A: Copy> DataEnvironment<A> {
    pub(super) fn overlapping(
        &self,
        host: Range<u64>,
    ) -> impl Iterator<Item = &(Mapping<A>, Parts)> {
        let below_end = self
            .mappings
            .range(..host.end)
            .rev()
            .map(|(_, found)| found);
        below_end.take_while(move |(mapping, _)| mapping.end > host.start && !host.is_empty())
    }

    pub(super) fn part(&self, (start, number): PartId) -> &Part {
        &self.mappings[&start].1[number]
    }

    /// The one that holds the clause's section, or if that is `PARTIAL` all that hold some of it.
    pub(super) fn parts_for(
        &self,
        Clause { section, actions }: &Clause,
    ) -> Result<SmallVec<[PartId; 2]>> {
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

    pub(super) fn partly_present(&self, section: &Section, parts: &[PartId]) -> Error {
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
}
