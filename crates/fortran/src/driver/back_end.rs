//! The run of flang that makes an object of our FIR. It takes about as long to start as to compile
//! a small file, so it is started first, and waits for its input. Where the bundle can be added
//! afterwards, that is compiled meanwhile.

use std::ffi::OsString;
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Stdio};

use super::flang::Job;
use super::{Result, cannot_run, embed, flang_failure};

/// It is sent at once. An empty input is a valid module, of which flang would make an object if we
/// were killed.
const OPENING: &str = "\"builtin.module\"";

pub struct BackEnd {
    pub job: Job,
    /// What messages call its input.
    subject: String,
    child: Child,
    /// Where flang writes, and where the object goes once it has its bundle.
    detour: Option<(PathBuf, OsString)>,
}

fn makes_elf_file(job: &Job) -> bool {
    let has_bitcode = job
        .arguments
        .iter()
        .any(|argument| argument.as_bytes().starts_with(b"-flto"));
    cfg!(all(target_os = "linux", target_pointer_width = "64"))
        && job.has("-emit-obj")
        && !has_bitcode
}

impl BackEnd {
    /// `job` has no input yet.
    pub fn start(mut job: Job, subject: String, scratch: &Path) -> Result<Self> {
        let output = job
            .value("-o")
            .filter(|&output| output != "-" && makes_elf_file(&job));
        let detour = output.map(|output| (scratch.join("unbundled.o"), output.to_owned()));
        detour
            .iter()
            .for_each(|(draft, _)| job.set_value("-o", draft));
        job.arguments.extend(["-x", "mlir", "-"].map(Into::into));
        let child = job
            .command()
            .stdin(Stdio::piped())
            .spawn()
            .map_err(|error| cannot_run(&job.program, &error))?;
        let mut started = Self {
            job,
            subject,
            child,
            detour,
        };
        started.send(OPENING);
        Ok(started)
    }

    /// `bundle` compiles the kernels, if there are any.
    pub fn compile(
        mut self,
        mut module: String,
        bundle: Option<impl FnOnce() -> Result<Vec<u8>>>,
    ) -> Result {
        let Some((draft, output)) = self.detour.take() else {
            bundle.into_iter().try_for_each(|bundle| {
                bundle().map(|bytes| embed::in_module(&mut module, &bytes))
            })?;
            self.send_rest(&module);
            return self.wait();
        };
        bundle.iter().for_each(|_| embed::reserve(&mut module));
        self.send_rest(&module);
        let bundle = bundle.map(|bundle| bundle()).transpose()?;
        self.wait()?;
        let mut object = std::fs::read(&draft)
            .map_err(|error| format!("can't read {}: {error}", draft.display()))?;
        bundle
            .iter()
            .try_for_each(|bytes| embed::in_object(&mut object, bytes))?;
        Ok(std::fs::write(&output, object)
            .map_err(|error| format!("can't write {}: {error}", output.display()))?)
    }

    /// If flang has gone, its status says why.
    fn send(&mut self, text: &str) {
        let _ = self
            .child
            .stdin
            .as_mut()
            .expect("it is piped")
            .write_all(text.as_bytes());
    }

    fn send_rest(&mut self, module: &str) {
        self.send(
            module
                .strip_prefix(OPENING)
                .expect("it is printed in generic form"),
        );
        self.child.stdin = None;
    }

    fn wait(&mut self) -> Result {
        let status = self
            .child
            .wait()
            .map_err(|error| cannot_run(&self.job.program, &error))?;
        if status.success() {
            Ok(())
        } else {
            Err(flang_failure(&self.subject, status))
        }
    }
}

impl Drop for BackEnd {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}
