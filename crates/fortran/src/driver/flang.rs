//! Finding flang, and asking its driver what a command line means.

use std::ffi::{OsStr, OsString};
use std::io::ErrorKind;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use super::{Failure, Result, cannot_run, report, starts_with_any};

/// Names flang, where it is none of [`NAMES`].
const VARIABLE: &str = "GANGPLANK_FLANG";
const NAMES: [&str; 2] = ["flang-22", "flang"];
/// FIR changes from one release to the next.
const VERSION: &str = "flang version 22.";
const ADVICE: &str =
    "help: on Debian or Ubuntu, `apt install flang-22`; elsewhere, name it in GANGPLANK_FLANG";
/// flang's own default is 3.1, which has no `target`.
const OPENMP_VERSION: &str = "-fopenmp-version=52";
/// These flags would have flang compile for a GPU itself.
const OTHER_DEVICES: [&str; 3] = ["--offload-arch=", "-fopenmp-targets=", "--offload-targets="];
/// What flang says of its own workings, and of the options that every offloading program needs.
const NOISE: [&str; 3] = [
    "will be rewritten to `simd`",
    "in flang is still incomplete",
    "to OpenMP is still experimental",
];

pub struct Flang {
    pub program: OsString,
    /// The line that names its release.
    pub version: String,
    /// Where it is installed, and what it compiles for.
    pub folder: PathBuf,
    pub triple: String,
    is_verbose: bool,
}

#[derive(Clone)]
pub struct Job {
    pub program: OsString,
    pub arguments: Vec<OsString>,
}

impl Flang {
    /// Where there are no jobs, as for `--version`, flang has been run to answer. Files between
    /// jobs go in `scratch`.
    pub fn plan(arguments: &[OsString], scratch: &Path) -> Result<(Self, Vec<Job>)> {
        let arguments = with_defaults(&without_other_devices(arguments));
        let (program, output) = dry_run(&arguments, scratch)?;
        let (jobs, rest): (Vec<&[u8]>, Vec<&[u8]>) = output
            .stderr
            .split(|&byte| byte == b'\n')
            .partition(|line| line.starts_with(b" \""));
        let text = String::from_utf8_lossy(&rest.join(&b'\n')).into_owned();
        let version = text.lines().find(|line| line.contains("flang version"));
        let field = |label| text.lines().find_map(|line| line.strip_prefix(label));
        let given = Job { program, arguments };
        let flang = Self {
            program: given.program.clone(),
            version: version.unwrap_or_default().to_owned(),
            folder: field("InstalledDir: ").unwrap_or_default().into(),
            triple: field("Target: ").unwrap_or_default().into(),
            is_verbose: given.has("-v"),
        };
        if jobs.is_empty() || !output.status.success() || given.has("-###") {
            given.execute()?;
            return Ok((flang, Vec::new()));
        }
        if !flang.version.contains(VERSION) {
            let name = flang.program.display();
            let found = format!("{name} is `{}`", flang.version);
            return Err(format!("`gangplank fc` needs flang 22, but {found}\n{ADVICE}").into());
        }
        let is_shown = |line: &&str| flang.is_verbose || line.contains("warning: ");
        let shown: Vec<&str> = text.lines().filter(is_shown).collect();
        report(&without_noise(&shown.join("\n")));
        let jobs = jobs.into_iter().map(Job::parse).collect::<Option<_>>();
        let jobs = jobs.ok_or_else(|| "an argument has a line break in it".to_owned())?;
        Ok((flang, jobs))
    }

    /// Runs a job of `flang -fc1`, and gives its standard error.
    pub fn run(&self, job: &Job) -> Result<Output> {
        self.show(job);
        let mut command = job.command();
        command.stdin(Stdio::inherit()).stdout(Stdio::inherit());
        command
            .output()
            .map_err(|error| cannot_run(&job.program, &error))
    }

    /// Prints a job under `-v`. CMake reads the linker's line.
    pub fn show(&self, job: &Job) {
        if !self.is_verbose {
            return;
        }
        let words = std::iter::once(&job.program).chain(&job.arguments);
        let quote = |word: &OsString| match word.to_string_lossy() {
            word if word.contains(' ') => format!(" {word:?}"),
            word => format!(" {word}"),
        };
        report(&words.map(quote).collect::<String>());
    }
}

pub fn without_noise(messages: &str) -> String {
    let is_noise = |line: &str| {
        line.trim_end() == "LLVM ERROR: aborting"
            || (line.contains("warning: ") && NOISE.iter().any(|noise| line.contains(noise)))
    };
    let tidy = |line: &str| with_usual_place(line).unwrap_or_else(|| line.to_owned());
    messages
        .split_inclusive('\n')
        .filter(|line| !is_noise(line))
        .map(tidy)
        .collect()
}

/// What flang finds while it makes FIR has its place in MLIR's form, which editors don't follow.
fn with_usual_place(line: &str) -> Option<String> {
    let (file, rest) = line.strip_prefix("error: loc(\"")?.split_once("\":")?;
    let (position, message) = rest.split_once("): ")?;
    // It starts with a place in flang's own source.
    let message = match message.split_once("not yet implemented: ") {
        Some((_, what)) => &format!("flang has not yet implemented this: {what}"),
        None => message,
    };
    Some(format!("{file}:{position}: error: {message}"))
}

fn without_other_devices(arguments: &[OsString]) -> Vec<OsString> {
    let names_device = |word: &OsString| starts_with_any(word, &OTHER_DEVICES);
    let (ignored, kept): (Vec<_>, _) = arguments.iter().cloned().partition(names_device);
    for flag in ignored {
        report(&format!(
            "warning: `{}` is ignored: `--target` says what kernels are compiled for",
            flag.display()
        ));
    }
    kept
}

/// The defaults come first, so that the user's own flags win.
fn with_defaults(arguments: &[OsString]) -> Vec<OsString> {
    let has = |flag| arguments.iter().any(|argument| argument == flag);
    let mut all = Vec::new();
    if has("-fdo-concurrent-to-openmp=device") {
        all.extend(["-fopenmp".into(), OPENMP_VERSION.into()]);
    } else if has("-fopenmp") {
        all.push(OPENMP_VERSION.into());
    }
    all.extend_from_slice(arguments);
    all
}

fn dry_run(arguments: &[OsString], scratch: &Path) -> Result<(OsString, Output)> {
    let named = std::env::var_os(VARIABLE).filter(|name| !name.is_empty());
    let candidates = named.map_or_else(|| NAMES.map(OsString::from).into(), |name| vec![name]);
    for program in &candidates {
        let mut command = Command::new(program);
        command.arg("-###").args(arguments).env("TMPDIR", scratch);
        match command.output() {
            Ok(output) => return Ok((program.clone(), output)),
            Err(error) if error.kind() == ErrorKind::NotFound => {}
            Err(error) => return Err(cannot_run(program, &error)),
        }
    }
    Err(Failure::Message(format!(
        "`gangplank fc` needs flang 22, and {} was not found\n{ADVICE}",
        candidates[0].display()
    )))
}

impl Job {
    fn parse(line: &[u8]) -> Option<Self> {
        let mut words = shlex::bytes::split(line)?
            .into_iter()
            .map(OsString::from_vec);
        Some(Self {
            program: words.next()?,
            arguments: words.collect(),
        })
    }

    pub fn command(&self) -> Command {
        let mut command = Command::new(&self.program);
        command.args(&self.arguments);
        command
    }

    /// Runs the job with our own streams. A program that fails has said why, unless it was killed.
    pub fn execute(&self) -> Result {
        let status = self.command().status();
        let status = status.map_err(|error| cannot_run(&self.program, &error))?;
        match status.code() {
            Some(0) => Ok(()),
            Some(_) => Err(Failure::Reported),
            None => Err(format!("{} ended with {status}", self.program.display()).into()),
        }
    }

    /// The file that a job of flang's compiles.
    pub fn input(&self) -> String {
        self.arguments
            .last()
            .map_or_else(String::new, |file| file.display().to_string())
    }

    pub fn is_link(&self) -> bool {
        let name = Path::new(&self.program)
            .file_name()
            .unwrap_or_default()
            .as_bytes();
        name.split(|byte| b"-.".contains(byte))
            .any(|part| [&b"ld"[..], b"ld64", b"lld", b"mold"].contains(&part))
    }

    pub fn has(&self, flag: &str) -> bool {
        self.position(flag).is_some()
    }

    pub fn has_starting_with(&self, prefixes: &[&str]) -> bool {
        let mut words = self.arguments.iter();
        words.any(|word| starts_with_any(word, prefixes))
    }

    pub fn position(&self, flag: &str) -> Option<usize> {
        self.arguments.iter().position(|argument| argument == flag)
    }

    /// The argument after `flag`.
    pub fn value(&self, flag: &str) -> Option<&OsStr> {
        self.arguments
            .get(self.position(flag)? + 1)
            .map(|value| &**value)
    }

    pub fn set_value(&mut self, flag: &str, value: impl Into<OsString>) {
        if let Some(place) = self
            .position(flag)
            .and_then(|at| self.arguments.get_mut(at + 1))
        {
            *place = value.into();
        }
    }

    pub fn insert(&mut self, at: usize, words: impl IntoIterator<Item = impl Into<OsString>>) {
        self.arguments
            .splice(at..at, words.into_iter().map(Into::into));
    }

    /// Removes an option of MLIR's, and the `-mmlir` before it.
    pub fn remove_mlir_flag(&mut self, flag: &str) {
        if let Some(at) = self.position(flag) {
            self.arguments.drain(at - 1..=at);
        }
    }

    pub fn remove_starting_with(&mut self, prefixes: &[&str]) {
        self.arguments
            .retain(|word| !starts_with_any(word, prefixes));
    }
}
