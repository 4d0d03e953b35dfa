//! A run of `flang -fc1` that starts up while flang's driver is still working out its arguments. It
//! then reads them as a response file from a pipe.

use std::ffi::{OsStr, OsString};
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::process::{Child, Command, Output, Stdio};

use super::flang::Job;

pub struct Standby(Option<Child>);

impl Standby {
    /// Starts none unless `arguments` seem to name a Fortran file.
    pub fn start(program: &OsStr, arguments: &[OsString]) -> Self {
        let is_source = |argument| {
            Path::new(argument)
                .extension()
                .is_some_and(|it| matches!(it.as_bytes(), [b'f' | b'F', ..]))
        };
        let mut command = Command::new(program);
        command
            .args(["-fc1", "@/dev/stdin"])
            .stdin(Stdio::piped())
            .stderr(Stdio::piped());
        Self(
            arguments
                .iter()
                .any(is_source)
                .then(|| command.spawn().ok())
                .flatten(),
        )
    }

    /// Runs a job of `flang -fc1`, and gives its standard error. `None` if this is spent, or can't
    /// take the job.
    pub fn run(&mut self, job: &Job) -> Option<std::io::Result<Output>> {
        // A response file can't hold an empty argument.
        let is_unfit = |argument: &OsString| argument.is_empty() || argument == "/dev/stdin";
        if job.arguments.last().is_some_and(|input| input == "-")
            || job.arguments.iter().any(is_unfit)
        {
            return None;
        }
        let mut child = self.0.take()?;
        let escaped = |argument: &OsString| {
            argument
                .as_bytes()
                .iter()
                .flat_map(|&byte| [b'\\', byte])
                .collect()
        };
        let words: Vec<Vec<u8>> = job.arguments[1..].iter().map(escaped).collect();
        // If flang has gone, its status says why.
        let _ = child.stdin.take()?.write_all(&words.join(&b' '));
        Some(child.wait_with_output())
    }
}

impl Drop for Standby {
    fn drop(&mut self) {
        let _ = self
            .0
            .as_mut()
            .map(|child| child.kill().and_then(|()| child.wait()));
    }
}
