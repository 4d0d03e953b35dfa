//! Why the program must stop.

use std::fmt;

use gangplank_runtime::Error;

use crate::host::Text;

pub type Result<T = (), E = Failure> = std::result::Result<T, E>;

pub struct Failure {
    /// `file:line`, or the name of a routine. It may be empty.
    site: String,
    message: String,
}

/// A variable as a directive names it.
#[derive(Clone, Copy, Default)]
pub struct Label {
    pub site: Text,
    pub name: Text,
}

impl Failure {
    /// Unless it is known to lie elsewhere.
    pub fn at(self, site: Text) -> Self {
        if self.site.is_empty() {
            Self {
                site: site.to_string(),
                ..self
            }
        } else {
            self
        }
    }
}

impl Label {
    /// A kernel's fault may surface at any variable, and keeps its own place.
    pub fn blame(self, failure: impl Into<Failure>) -> Failure {
        match failure.into() {
            Failure { site, message } if site.is_empty() && !self.name.as_str().is_empty() => {
                Failure {
                    site: self.site.to_string(),
                    message: format!("`{}`: {message}", self.name),
                }
            }
            other => other.at(self.site),
        }
    }
}

impl From<String> for Failure {
    fn from(message: String) -> Self {
        Self {
            site: String::new(),
            message,
        }
    }
}

impl From<&str> for Failure {
    fn from(message: &str) -> Self {
        message.to_owned().into()
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let Error::Fault(fault) = error else {
            return error.to_string().into();
        };
        Self {
            message: format!(
                "{} (kernel `{}` on {})",
                fault.message, fault.kernel, fault.device
            ),
            site: fault.location,
        }
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let separator = if self.site.is_empty() { "" } else { ": " };
        write!(f, "{}{separator}error: {}", self.site, self.message)
    }
}
