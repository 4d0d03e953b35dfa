//! `gangplank fc` as build systems see it: flang's command line.
//!
//! flang's own driver says which jobs a command line stands for, and they are run here. A Fortran
//! job with directives goes by way of FIR, and the linker also gets the runtime.

mod back_end;
mod compile;
mod embed;
mod flang;
mod link;
mod masks;
mod modules;
mod mpi;
mod objects;
mod runtime;
mod standby;
mod store;
mod temporary;

use std::ffi::{OsStr, OsString};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use gangplank_driver::{Bundled, Bundler, describe_remarks};

use self::back_end::BackEnd;
use self::flang::{Flang, Job};
use self::store::Store;
use self::temporary::TemporaryFolder;
use crate::{Outlined, Translated};

pub enum Failure {
    Message(String),
    /// The reason is on standard error already.
    Reported,
}

type Result<T = (), E = Failure> = std::result::Result<T, E>;

pub struct Driver<'a> {
    /// Those for flang.
    pub arguments: &'a [OsString],
    /// Those for the bundler. An object keeps them for the kernels that are compiled when it is
    /// linked.
    pub options: &'a [String],
    /// Makes the bundler that such options describe.
    pub bundler: fn(&[String]) -> Result<Bundler, String>,
    pub wants_remarks: bool,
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
        jobs.iter()
            .filter_map(|job| job.value("-o"))
            .try_for_each(|output| self.check_output(output.as_ref()))?;
        let store = Store::new(self.cache.as_deref(), scratch.path());
        let session = Session {
            driver: self,
            flang,
            scratch: scratch.path(),
            store,
        };
        jobs.into_iter().try_for_each(|job| session.run(job))
    }

    /// flang would write over a source file.
    fn check_output(&self, output: &Path) -> Result {
        const TAKE_NAMES: [&str; 5] = ["-o", "-Xlinker", "-install_name", "-MT", "-MQ"];
        let previous = std::iter::once(None).chain(self.arguments.iter().map(|word| word.to_str()));
        let is_name =
            |previous: Option<&str>| previous.is_some_and(|flag| TAKE_NAMES.contains(&flag));
        let inputs = self
            .arguments
            .iter()
            .zip(previous)
            .filter(|pair| !is_name(pair.1))
            .map(|pair| Path::new(pair.0));
        let mut files = inputs.filter(|input| input.is_file());
        if output.is_file()
            && files.any(|input| same_file::is_same_file(input, output).unwrap_or(false))
        {
            return Err(format!(
                "can't write {}: it is an input of this command",
                output.display()
            )
            .into());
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
        let status = job
            .command()
            .status()
            .map_err(|error| cannot_run(&job.program, &error))?;
        finish(&job.program, status)
    }

    fn make_object(&self, back_end: BackEnd, translated: Translated) -> Result {
        translated
            .warnings
            .iter()
            .for_each(|warning| report(warning));
        self.flang.show(&back_end.job);
        back_end.compile(
            translated.host,
            translated
                .kernels
                .map(|kernels| || self.bundle(kernels, &translated.options)),
        )
    }

    fn bundle(
        &self,
        Outlined {
            module,
            source,
            remarks,
            ..
        }: Outlined,
        options: &[String],
    ) -> Result<Vec<u8>> {
        report(&describe_remarks(&source, &remarks, self.driver.wants_remarks).join("\n"));
        let bundled = (self.driver.bundler)(options)?.compile(&source, module);
        let Bundled { bytes, notes } = bundled.map_err(|error| reported(error.render(&source)))?;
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

/// A program that fails has said why, unless it was killed.
fn finish(program: &OsStr, status: std::process::ExitStatus) -> Result {
    match status.code() {
        Some(0) => Ok(()),
        Some(_) => Err(Failure::Reported),
        None => Err(format!("{} ended with {status}", program.display()).into()),
    }
}

/// For a job of flang's that has failed, and has printed whatever it had to say.
fn flang_failure(subject: &str, status: std::process::ExitStatus) -> Failure {
    Failure::Message(match status.code() {
        Some(_) => format!("flang could not compile {subject}"),
        None => {
            format!(
                "flang crashed on {subject} ({status})\nhelp: this is a fault in flang; its messages are above"
            )
        }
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

fn read(path: &Path) -> Result<String> {
    let bytes =
        std::fs::read(path).map_err(|error| format!("can't read {}: {error}", path.display()))?;
    Ok(String::from_utf8(bytes)
        .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned()))
}

fn write(path: &Path, text: &str) -> Result {
    Ok(std::fs::write(path, text)
        .map_err(|error| format!("can't write {}: {error}", path.display()))?)
}
