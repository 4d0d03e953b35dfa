//! Located errors.

mod render;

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

/// Something that the compiler decided, which the user may want to know.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Remark {
    pub loc: Loc,
    pub message: String,
    /// Whether it is about a likely mistake, and so is shown unasked.
    pub is_warning: bool,
    /// Where the thing is that the message ends with.
    pub other: Option<Loc>,
}

impl Remark {
    pub fn new(loc: Loc, message: String) -> Self {
        Self {
            loc,
            message,
            is_warning: false,
            other: None,
        }
    }

    pub fn warning(loc: Loc, message: String) -> Self {
        Self {
            loc,
            message,
            is_warning: true,
            other: None,
        }
    }

    pub fn pointing_at(mut self, other: Loc) -> Self {
        self.other = Some(other);
        self
    }

    /// The word that a message has after its place.
    pub fn label(&self) -> &'static str {
        if self.is_warning { "warning" } else { "remark" }
    }
}

impl Diagnostic {
    pub fn new(loc: Loc, message: impl Into<String>) -> Self {
        Self(Box::new(Details {
            loc,
            message: message.into(),
            notes: Vec::new(),
            help: None,
        }))
    }

    pub fn with_note(mut self, loc: Loc, note: impl Into<String>) -> Self {
        self.0.notes.push((loc, note.into()));
        self
    }

    pub fn with_help(mut self, help: impl Into<String>) -> Self {
        self.0.help = Some(help.into());
        self
    }

    /// Offers the candidate that `found` is most likely a misspelling of, if there is one.
    pub fn with_suggestion<'a>(
        self,
        found: &str,
        candidates: impl IntoIterator<Item = &'a str>,
    ) -> Self {
        match closest(found, candidates) {
            Some(guess) => self.with_help(format!("did you mean '{guess}'?")),
            None => self,
        }
    }
}

/// The candidate that `found` is most likely a misspelling of.
pub fn closest<'a>(found: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    const LONGEST: usize = 80;
    let allowed = (found.len() / 3).min(3);
    let found = found.to_lowercase();
    let near = |candidate: &&str| {
        found.len() <= LONGEST && candidate.len().abs_diff(found.len()) <= allowed
    };
    let scored = candidates
        .into_iter()
        .filter(near)
        .map(|it| (strsim::osa_distance(&found, &it.to_lowercase()), it));
    scored
        .min()
        .filter(|best| best.0 <= allowed)
        .map(|best| best.1)
}

impl std::ops::Deref for Diagnostic {
    type Target = Details;

    fn deref(&self) -> &Details {
        &self.0
    }
}
