//! What the library's functions fail with.

use std::fmt;

use gangplank_frontend::{Diagnostic, Source};

/// Why nothing was compiled. Its text is what the `gangplank` command would print: the cause, with
/// the place and the source line. `Debug` gives the same, so that it reads well when `main` returns
/// it.
///
/// ```
/// let error = gangplank::compile("func.func @f() {\n  return %x : f32\n}").unwrap_err();
/// assert!(error.to_string().contains("<text>:2:10"));
/// ```
#[derive(Clone, PartialEq, Eq)]
pub struct Error {
    text: String,
    /// The cause alone.
    #[doc(hidden)]
    pub message: String,
    /// `None` where no place in a source is to blame.
    #[doc(hidden)]
    pub location: Option<Location>,
}

/// A place in a source. The line and the column count from 1.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Location {
    pub file: String,
    pub line: usize,
    pub column: usize,
}

impl Error {
    /// An error without a location.
    #[doc(hidden)]
    pub fn new(cause: impl fmt::Display) -> Self {
        Self {
            text: format!("error: {cause}"),
            message: cause.to_string(),
            location: None,
        }
    }
}

/// A [`Diagnostic`] has only an offset into the text, which means nothing without its source.
pub trait Locate<T> {
    fn locate(self, source: &Source) -> Result<T, Error>;
}

impl<T> Locate<T> for Result<T, Diagnostic> {
    fn locate(self, source: &Source) -> Result<T, Error> {
        self.map_err(|diagnostic| {
            let file = source.file_at(diagnostic.loc).1.to_owned();
            let place = source.line_column(diagnostic.loc);
            Error {
                text: diagnostic.render(source),
                message: diagnostic.message.clone(),
                location: place.map(|(line, column)| Location { file, line, column }),
            }
        })
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

impl std::error::Error for Error {}
