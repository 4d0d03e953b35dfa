//! Why the program must stop.

use std::fmt;
use std::io::Write;

use gangplank_interpreter::embedded::Stop;
use gangplank_runtime::Error;
use gangplank_runtime::raw::{Device, Memory};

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
    /// Places the failure at `site`, unless it is known to lie elsewhere.
    pub fn at(mut self, site: Text) -> Self {
        if self.site.is_empty() {
            self.site = site.to_string();
        }
        self
    }
}

impl Label {
    /// For a profile: becomes the cause of the earliest transfers that have none, up to so many
    /// bytes.
    pub fn answer_for(self, bytes: u64, memory: &mut Memory) {
        if memory.device().is_some_and(Device::has_unblamed_transfers)
            && !self.site.as_str().is_empty()
            && let Ok(device) = memory.device_mut()
        {
            device.blame_first(bytes, self.site.as_str(), self.name.as_str());
        }
    }

    /// A kernel's fault may surface at any variable, and keeps its own place.
    pub fn blame(self, failure: impl Into<Failure>) -> Failure {
        let mut failure = failure.into();
        if failure.site.is_empty() && !self.name.as_str().is_empty() {
            failure.message = format!("`{}`: {}", self.name, failure.message);
        }
        failure.at(self.site)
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

impl From<Stop> for Failure {
    fn from(Stop { site, message }: Stop) -> Self {
        Self { site, message }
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

/// Prints to standard error in one write, so that the lines of several ranks don't mix.
pub fn report(line: &str) {
    let _ = std::io::stderr().write_all(format!("{line}\n").as_bytes());
}
