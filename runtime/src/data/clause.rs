//! The clauses of a directive, as the data environment takes them.

use gangplank_abi::DataActions;

use crate::error::{Error, Result};
use crate::section::Section;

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

/// Does `act` for each clause that names any data.
pub(super) fn each(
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
