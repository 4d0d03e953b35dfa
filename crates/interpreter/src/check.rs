//! Watching a run. Nothing here is needed just to run a program.
//!
//! | Watcher | What it finds |
//! |---|---|
//! | [`mistakes`] | Races, divergent barriers, and reads of unwritten or stale data |
//! | [`compare`] | The first launch whose results [`rounding`] doesn't explain |
//! | [`traffic`] | What a kernel's accesses would cost on a GPU |
//!
//! [`instrument`] adds their code to a function as it is compiled, and a [`probe`] tells them of an
//! access as it runs.

pub mod compare;
pub mod instrument;
pub mod launch;
pub mod mistakes;
pub mod probe;
pub mod rounding;
pub mod traffic;
pub mod variable;

use gangplank_frontend::Diagnostic;
pub use gangplank_host_compiler::AccessKind as Kind;

use self::rounding::Leeway;

/// What a program is compiled to do besides running.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Instrumentation {
    None,
    Checks,
    Traffic,
    /// Float results can be moved as far as a device may move them.
    Rounding(Leeway),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Space {
    Global,
    Workgroup,
    /// It ends with the thread or the iteration that allocates it.
    Private,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Severity {
    /// Something could not be checked.
    Note,
    /// The program's result is defined, but is seldom what its author meant.
    Warning,
    /// The program's result is undefined.
    Error,
}

#[derive(Clone, Debug)]
pub struct Finding {
    pub severity: Severity,
    pub diagnostic: Diagnostic,
}
