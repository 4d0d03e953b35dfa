//! How a running op fails.

use gangplank_abi::host::Origin;

use crate::error::Error;

/// Why an op failed. Whoever runs it adds the location.
#[derive(Clone, Debug)]
pub enum Failure {
    Message(String),
    /// Another op is to blame.
    At(Origin, Box<str>),
    Runtime(Box<Error>),
}

pub type Outcome<T = ()> = Result<T, Failure>;

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Runtime(Box::new(error))
    }
}

impl From<String> for Failure {
    fn from(message: String) -> Self {
        Self::Message(message)
    }
}

impl From<&str> for Failure {
    fn from(message: &str) -> Self {
        Self::Message(message.to_owned())
    }
}
