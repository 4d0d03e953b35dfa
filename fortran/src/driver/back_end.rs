//! The run of flang that makes an object of our FIR. It takes about as long to start as to compile a small file, so it
//! is started first, and waits for its input.

use std::io::Write;
use std::process::{Child, Stdio};

use super::flang::Job;
use super::{Result, cannot_run, finish};

/// It is sent at once. An empty input is a valid module, of which flang would make an object if we were killed.
const OPENING: &str = "\"builtin.module\"";

pub struct BackEnd {
    pub job: Job,
    child: Child,
}

impl BackEnd {
    /// `job` has no input yet.
    pub fn start(mut job: Job) -> Result<Self> {
        job.arguments.extend(["-x", "mlir", "-"].map(Into::into));
        let child = job.command().stdin(Stdio::piped()).spawn().map_err(|error| cannot_run(&job.program, &error))?;
        let mut started = Self { job, child };
        started.send(OPENING);
        Ok(started)
    }

    pub fn compile(mut self, module: &str) -> Result {
        self.send(module.strip_prefix(OPENING).expect("it is printed in generic form"));
        let status = self.child.wait().map_err(|error| cannot_run(&self.job.program, &error))?;
        finish(&self.job.program, status)
    }

    /// If flang has gone, its status says why.
    fn send(&mut self, text: &str) {
        let _ = self.child.stdin.as_mut().expect("it is piped").write_all(text.as_bytes());
    }
}

impl Drop for BackEnd {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}
