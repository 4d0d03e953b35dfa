//! Where a running program prints.

use std::io::{self, BufWriter, IsTerminal, Stdout, Write};

use crate::{Failure, files};

/// Standard output, which remembers why it failed: a closed pipe is no fault of the program that
/// prints.
pub struct Output {
    stream: BufWriter<Stdout>,
    failure: Option<Failure>,
}

impl Default for Output {
    fn default() -> Self {
        // Someone who watches gets each line as it comes, from the line buffer underneath.
        let capacity = if io::stdout().is_terminal() {
            0
        } else {
            1 << 16
        };
        Self {
            stream: BufWriter::with_capacity(capacity, io::stdout()),
            failure: None,
        }
    }
}

impl Output {
    fn note<T>(&mut self, outcome: io::Result<T>) -> io::Result<T> {
        outcome.inspect_err(|error| self.failure = Some(files::write_failure("the output", error)))
    }

    pub fn finish(mut self) -> Result<(), Failure> {
        let _ = self.flush();
        self.failure.map_or(Ok(()), Err)
    }
}

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let outcome = self.stream.write(bytes);
        self.note(outcome)
    }

    /// Fails if any write has, since not all that was printed has then arrived.
    fn flush(&mut self) -> io::Result<()> {
        if self.failure.is_some() {
            return Err(io::ErrorKind::Other.into());
        }
        let outcome = self.stream.flush();
        self.note(outcome)
    }
}
