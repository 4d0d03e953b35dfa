//! Located errors.

use crate::Loc;

pub type Result<T, E = Diagnostic> = std::result::Result<T, E>;

/// Boxed, so that a `Result` is hardly larger than its value.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic(Box<Details>);

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Details {
    pub loc: Loc,
    pub message: String,
    /// Other places that explain it.
    pub notes: Vec<(Loc, String)>,
    /// The fix, where one is known.
    pub help: Option<String>,
}

impl Diagnostic {
    pub fn new(loc: Loc, message: impl Into<String>) -> Self {
        Self(Box::new(Details { loc, message: message.into(), notes: Vec::new(), help: None }))
    }

    pub fn with_note(mut self, loc: Loc, note: impl Into<String>) -> Self {
        self.0.notes.push((loc, note.into()));
        self
    }

    pub fn with_help(mut self, help: impl Into<String>) -> Self {
        self.0.help = Some(help.into());
        self
    }
}

impl std::ops::Deref for Diagnostic {
    type Target = Details;

    fn deref(&self) -> &Details {
        &self.0
    }
}
