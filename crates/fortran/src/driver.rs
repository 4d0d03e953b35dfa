//! `gangplank fc` as build systems see it: flang's command line.
//!
//! flang's own driver says which jobs a command line stands for, and they are run here. A Fortran
//! job with directives goes by way of FIR, and the linker also gets the runtime.

mod back_end;
mod compile;
mod flang;
mod link;
mod masks;
mod modules;
mod mpi;
mod objects;
mod runtime;
mod store;
mod temporary;

use std::ffi::{OsStr, OsString};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};

use gangplank_driver::{Bundled, Bundler, describe_remarks};

use self::flang::{Flang, Job};
use self::store::Store;
use self::temporary::TemporaryFolder;
use crate::{Outlined, check};

pub enum Failure {
    Message(String),
    /// The reason is on standard error already.
    Reported,
}

type Result<T = (), E = Failure> = std::result::Result<T, E>;

pub struct Driver<'a> {
    /// The arguments for flang.
    pub arguments: &'a [OsString],
    /// The options for the bundler. An object keeps them for the kernels that are compiled when it
    /// is linked.
    pub options: &'a [String],
    /// Makes the bundler that such options describe.
    pub bundler: fn(&[String]) -> Result<Bundler, String>,
    pub wants_remarks: bool,
    /// Whether the host's code is to do without LLVM's OpenMP library.
    pub is_single_threaded: bool,
    /// Where modules and the runtime are kept between runs.
    pub cache: Option<PathBuf>,
}

/// One run of the command.
struct Session<'a> {
    driver: &'a Driver<'a>,
    flang: Flang,
    /// A folder that goes with the run.
    scratch: &'a Path,
    store: Store,
}

impl Driver<'_> {
    pub fn run(&self) -> Result {
        let scratch = TemporaryFolder::new_in(&std::env::temp_dir());
        let scratch = scratch.map_err(|error| format!("can't make a temporary folder: {error}"))?;
        let (flang, jobs) = Flang::plan(self.arguments, scratch.path())?;
        for output in jobs.iter().filter_map(|job| job.value("-o")) {
            self.check_output(output.as_ref())?;
        }
        let store = Store::new(self.cache.as_deref(), scratch.path());
        let session = Session {
            driver: self,
            flang,
            scratch: scratch.path(),
            store,
        };
        jobs.into_iter().try_for_each(|job| session.run(job))
    }

    /// Refuses an output that is also an input, since flang would write over a source file.
    fn check_output(&self, output: &Path) -> Result {
        const TAKE_NAMES: [&str; 5] = ["-o", "-Xlinker", "-install_name", "-MT", "-MQ"];
        let mut is_name = false;
        for word in self.arguments {
            let are_files = output.is_file() && Path::new(word).is_file();
            if !is_name && are_files && same_file::is_same_file(word, output).unwrap_or(false) {
                let output = output.display();
                return Err(format!("can't write {output}: it is an input of this command").into());
            }
            is_name = TAKE_NAMES.iter().any(|flag| word == flag);
        }
        Ok(())
    }
}

impl Session<'_> {
    fn run(&self, job: Job) -> Result {
        match job.arguments.first().and_then(|first| first.to_str()) {
            Some("-fc1") => self.compile_fortran(job),
            Some("-cc1") => self.compile_c(&job),
            _ if job.is_link() => self.link(job),
            _ => self.execute(&job),
        }
    }

    fn execute(&self, job: &Job) -> Result {
        self.flang.show(job);
        job.execute()
    }

    /// Compiles the kernels of one object, and gives the bytes of their bundle.
    fn bundle(&self, kernels: Outlined, options: &[String]) -> Result<Vec<u8>> {
        let source = &kernels.source;
        let remarks = describe_remarks(source, &kernels.remarks, self.driver.wants_remarks);
        report(&remarks.join("\n"));
        if kernels.is_checked {
            return Ok(check::text_of(kernels).into());
        }
        let bundled = (self.driver.bundler)(options)?.compile_offloads(source, kernels.module);
        let Bundled { bytes, notes } = bundled.map_err(|error| reported(error.render(source)))?;
        notes.iter().for_each(|note| report(note));
        Ok(bytes)
    }
}

impl From<String> for Failure {
    fn from(message: String) -> Self {
        Self::Message(message)
    }
}

fn report(text: &str) {
    if !text.trim().is_empty() {
        let _ = writeln!(std::io::stderr().lock(), "{}", text.trim_end());
    }
}

fn reported(error: String) -> Failure {
    report(&error);
    Failure::Reported
}

fn cannot_run(program: &OsStr, error: &std::io::Error) -> Failure {
    format!("can't run {}: {error}", program.display()).into()
}

/// For a job of flang's that has failed, and has printed whatever it had to say.
fn flang_failure(subject: &str, status: ExitStatus) -> Failure {
    Failure::Message(match status.code() {
        Some(_) => format!("flang could not compile {subject}"),
        None => format!(
            "flang crashed on {subject} ({status})\n\
             help: this is a fault in flang; its messages are above"
        ),
    })
}

/// What a helper prints, if it succeeds.
fn output_of(command: &mut Command) -> Result<String> {
    let output = command
        .stdin(Stdio::null())
        .output()
        .map_err(|error| cannot_run(command.get_program(), &error))?;
    if !output.status.success() {
        let program = command.get_program().display();
        let complaint = String::from_utf8_lossy(&output.stderr);
        return Err(format!("{program} ended with {}:\n{complaint}", output.status).into());
    }
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

fn read_bytes(path: &Path) -> Result<Vec<u8>> {
    Ok(std::fs::read(path).map_err(|error| format!("can't read {}: {error}", path.display()))?)
}

fn read(path: &Path) -> Result<String> {
    Ok(String::from_utf8_lossy(&read_bytes(path)?).into_owned())
}

fn write(path: &Path, contents: impl AsRef<[u8]>) -> Result {
    let written = std::fs::write(path, contents);
    Ok(written.map_err(|error| format!("can't write {}: {error}", path.display()))?)
}

fn starts_with_any(word: &OsStr, prefixes: &[&str]) -> bool {
    let word = word.as_encoded_bytes();
    prefixes
        .iter()
        .any(|prefix| word.starts_with(prefix.as_bytes()))
}
