//! `--save` and `--baseline`.
//!
//! Times from another day say as much about the machine as about the code. So a baseline keeps the
//! compiled program and its arguments, and that is run again, in turn with the new one.
//!
//! A baseline is a folder with `index.json`, and a file of code for each case.

use std::path::{Path, PathBuf};
use std::time::Instant;

use clap::Parser;
use gangplank::Locate;
use gangplank::driver::Bundler;
use gangplank::session::Parsed;
use serde::{Deserialize, Serialize};

use super::case::Case;
use super::compare::{self, Change, Verdict};
use super::measure::{Rounds, Runner};
use super::report::{Report, Times};
use super::sweep::Size;
use crate::files::{self, InputFile};
use crate::job::JobOptions;
use crate::{Failure, report};

const VERSION: u32 = 1;
const INDEX: &str = "index.json";
/// Where a baseline lies whose name is no path.
const FOLDER: &str = ".gangplank/baselines";
/// What looks like a slowdown gets this many times as long to prove itself.
const PATIENCE_WITH_SUSPECTS: f64 = 6.0;

#[derive(clap::Args)]
#[command(next_help_heading = "What to compare with")]
pub struct BaselineOptions {
    /// Keep the compiled program and its times, in .gangplank/baselines/NAME. A NAME with a slash
    /// is the folder itself
    #[arg(long, value_name = "NAME")]
    save: Option<String>,
    /// Run what was saved under this name in turn with the program, and fail if that is slower
    #[arg(long, value_name = "NAME")]
    baseline: Option<String>,
    /// A change of less than this is noise
    #[arg(long, value_name = "PERCENT", default_value = "10", value_parser = amount)]
    threshold: f64,
    /// Add rounds for up to this long, while the noise leaves the verdict open. What looks slower
    /// gets six times as long
    #[arg(long, value_name = "SECONDS", default_value = "10", value_parser = amount)]
    patience: f64,
    /// Go by the times that were saved, and don't run the saved program. This shows a change of
    /// driver or of compile time, but needs a quiet machine
    #[arg(long, requires = "baseline")]
    as_recorded: bool,
}

fn amount(text: &str) -> Result<f64, &'static str> {
    let number = text.trim_end_matches('%').parse().ok();
    let number = number.filter(|number| (0.0..=1e6).contains(number));
    number.ok_or("expected a number from 0 to 1000000")
}

impl BaselineOptions {
    pub fn threshold(&self) -> f64 {
        self.threshold / 100.0
    }

    /// The one to compare with.
    pub fn open(&self) -> Result<Option<Baseline<'_>>, Failure> {
        let Some(name) = &self.baseline else {
            return Ok(None);
        };
        let baseline = self.read(name)?;
        if baseline.entries.is_empty() {
            return Err(Failure::error(format!(
                "there is no baseline in {}\nhelp: make one with `--save {name}`",
                baseline.folder.display()
            )));
        }
        Ok(Some(baseline))
    }

    /// The one to add to, which may be new.
    pub fn destination(&self) -> Result<Option<Baseline<'_>>, Failure> {
        self.save.as_ref().map(|name| self.read(name)).transpose()
    }

    fn read<'a>(&'a self, name: &'a str) -> Result<Baseline<'a>, Failure> {
        let folder = if name.contains(std::path::is_separator) {
            PathBuf::from(name)
        } else if name.trim_matches('.').is_empty() {
            return Err(Failure::Usage(format!(
                "`{name}` is no name for a baseline"
            )));
        } else {
            Path::new(FOLDER).join(name)
        };
        let path = folder.join(INDEX);
        let refuse = |cause: String| {
            Failure::error(format!(
                "can't read the baseline {}: {cause}",
                path.display()
            ))
        };
        let entries = match std::fs::read(&path) {
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => Vec::new(),
            Err(error) => return Err(refuse(error.to_string())),
            Ok(bytes) => parse_index(&bytes).map_err(refuse)?,
        };
        Ok(Baseline {
            name,
            options: self,
            folder,
            entries,
        })
    }
}

#[derive(Serialize, Deserialize)]
struct Index<Entries> {
    version: u32,
    entries: Entries,
}

fn parse_index(bytes: &[u8]) -> Result<Vec<Entry>, String> {
    let index: Index<serde_json::Value> =
        serde_json::from_slice(bytes).map_err(|error| error.to_string())?;
    if index.version != VERSION {
        return Err(format!(
            "it is of version {}, which this release doesn't know",
            index.version
        ));
    }
    serde_json::from_value(index.entries).map_err(|error| error.to_string())
}

/// What tells the cases of a baseline apart.
#[derive(PartialEq, Serialize, Deserialize)]
struct Key {
    file: String,
    entry: Option<String>,
    target: Option<String>,
    size: Option<Size>,
}

impl Key {
    fn of(case: &Case) -> Self {
        Self {
            file: case.file.name.clone(),
            entry: case.options.call.entry.clone(),
            target: case.options.target.name().map(str::to_owned),
            size: case.size.clone(),
        }
    }
}

/// One case. Its code is in the file that has the entry's number.
#[derive(Serialize, Deserialize)]
struct Entry {
    #[serde(flatten)]
    key: Key,
    /// That of the file of code.
    extension: Extension,
    /// The options that run that file as the case was run.
    arguments: Vec<String>,
    times: Times,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Extension {
    Gpk,
    Mlir,
    Spv,
    Wgsl,
}

#[derive(Parser)]
struct SavedCommand {
    #[command(flatten)]
    job: JobOptions,
}

pub struct Baseline<'a> {
    name: &'a str,
    options: &'a BaselineOptions,
    folder: PathBuf,
    entries: Vec<Entry>,
}

impl Baseline<'_> {
    /// Replaces the cases that it has already, and keeps the others.
    pub fn save<'a>(
        mut self,
        cases: impl Iterator<Item = (&'a Case<'a>, &'a Report)>,
    ) -> Result<(), Failure> {
        for (case, report) in cases {
            let key = Key::of(case);
            let (extension, bytes, arguments) = snapshot(case)?;
            let number = self.entries.iter().position(|it| it.key == key);
            let number = number.unwrap_or(self.entries.len());
            let entry = Entry {
                key,
                extension,
                arguments,
                times: report.times(),
            };
            match self.entries.get_mut(number) {
                Some(old) => *old = entry,
                None => self.entries.push(entry),
            }
            files::write_with_folder(&self.code_path(number), &bytes)?;
        }
        let index = Index {
            version: VERSION,
            entries: &self.entries,
        };
        let text = format!("{:#}\n", serde_json::json!(index));
        files::write_with_folder(&self.folder.join(INDEX), text.as_bytes())?;
        report(&format!(
            "note: the baseline is in {}",
            self.folder.display()
        ));
        Ok(())
    }

    fn code_path(&self, number: usize) -> PathBuf {
        let name = format!("{number}.{:?}", self.entries[number].extension);
        self.folder.join(name.to_lowercase())
    }

    /// The number of the entry that is most like `case`. A file or a target may stand in for another,
    /// if that leaves no doubt.
    fn find(&self, case: &Case) -> Result<usize, Failure> {
        let key = Key::of(case);
        let likeness = |other: &Key| {
            [
                other.file == key.file,
                other.entry == key.entry,
                other.target == key.target,
            ]
        };
        let keys = self.entries.iter().map(|entry| &entry.key).enumerate();
        let of_size = keys.filter(|(_, other)| other.size == key.size);
        let best = of_size.clone().map(|(_, other)| likeness(other)).max();
        let found: Vec<_> = of_size.filter(|it| Some(likeness(it.1)) == best).collect();
        let at = key
            .size
            .as_ref()
            .map_or(String::new(), |size| format!(" at {size}"));
        let (name, label) = (self.name, &case.label);
        match found[..] {
            [(number, other)] => {
                if *other != key {
                    let target = other.target.as_ref();
                    let target = target.map_or(String::new(), |it| format!(" for {it}"));
                    report(&format!(
                        "note: {label}{at} is held against {}{target}",
                        other.file
                    ));
                }
                Ok(number)
            }
            _ => Err(Failure::error(format!(
                "the baseline `{name}` doesn't have {label}{at}\nhelp: add it with `--save {name}`"
            ))),
        }
    }

    pub fn compare(
        &self,
        case: &Case,
        report: &Report,
        rounds: Rounds,
    ) -> Result<Vec<Change>, Failure> {
        let number = self.find(case)?;
        if self.options.as_recorded {
            let saved = &self.entries[number].times;
            return Ok(compare::apart(
                saved,
                &report.times(),
                self.options.threshold(),
            ));
        }
        let changes = self.race(case, number, rounds, false)?;
        if changes.iter().all(|it| it.verdict != Verdict::Slower) {
            return Ok(changes);
        }
        // Where its buffers happen to lie can slow a program for as long as it is loaded. So a
        // slowdown must show again, with both loaded afresh and in the other order.
        self.race(case, number, rounds, true)
    }

    /// Runs the case in turn with the saved program, until the verdicts are sure or the time is up.
    fn race(
        &self,
        case: &Case,
        number: usize,
        mut rounds: Rounds,
        loads_saved_first: bool,
    ) -> Result<Vec<Change>, Failure> {
        let (mut old, mut new) = if loads_saved_first {
            let old = self.load(case, number)?;
            (old, case.load()?)
        } else {
            let new = case.load()?;
            (self.load(case, number)?, new)
        };
        let threshold = self.options.threshold();
        let start = Instant::now();
        rounds.warmup = rounds.warmup.max(1);
        loop {
            rounds.take_turns(&mut [&mut old, &mut new])?;
            let [before, after] = [&old, &new].map(|it| Report::new(case, it, rounds, Vec::new()));
            let changes = compare::in_pairs(&before, &after, threshold);
            let mut patience = self.options.patience;
            if changes.iter().any(|it| it.ratio > 1.0 + threshold) {
                patience *= PATIENCE_WITH_SUSPECTS;
            }
            // However long a run takes, there must be enough rounds for a verdict.
            let may_stop =
                start.elapsed().as_secs_f64() >= patience && changes[0].interval.is_some();
            if may_stop || compare::is_settled(&changes, threshold) {
                return Ok(changes);
            }
            // An even number, so that each goes first equally often.
            let runs = (new.runs.len() as u32 / 4).next_multiple_of(2).max(2);
            rounds = Rounds { warmup: 0, runs };
        }
    }

    fn load(&self, case: &Case, number: usize) -> Result<Runner, Failure> {
        let path = self.code_path(number);
        let saved = self.entries[number].arguments.iter().map(String::as_str);
        let command = SavedCommand::try_parse_from(["bench", "-"].into_iter().chain(saved));
        let command = command.map_err(|error| {
            let cause = error.kind();
            Failure::error(format!(
                "can't run {} as it was saved: {cause}",
                path.display()
            ))
        });
        let mut options = command?.job;
        options.device.clone_from(&case.options.device);
        Runner::load(&InputFile::read(&path)?, &options).inspect_err(|_| {
            let name = self.name;
            report(&format!(
                "note: the baseline `{name}` can't be run, so save it again"
            ));
        })
    }

    pub fn refuse_slowdowns(&self, reports: &[Report]) -> Result<(), Failure> {
        let mut slowdowns = String::new();
        for report in reports {
            for Change {
                what,
                ratio,
                verdict,
                ..
            } in &report.against_baseline
            {
                let percent = 100.0 * (ratio - 1.0);
                let line = format!("{}: {what} takes {percent:.0}% longer", report.title());
                if *verdict == Verdict::Slower {
                    slowdowns += &format!("\n  {line}");
                } else if *ratio > 1.0 + self.options.threshold() {
                    crate::report(&format!("warning: {line}, but that may be noise"));
                }
            }
        }
        if slowdowns.is_empty() {
            return Ok(());
        }
        let name = self.name;
        Err(Failure::error(format!(
            "this is slower than the baseline `{name}`:{slowdowns}"
        )))
    }
}

/// A file that runs as the case does today, whatever becomes of its source and of the compiler,
/// and the options to run it with.
fn snapshot(
    Case { file, options, .. }: &Case,
) -> Result<(Extension, Vec<u8>, Vec<String>), Failure> {
    let as_it_is = |extension| {
        let arguments = [options.call.words(), options.target.words()].concat();
        Ok((extension, file.bytes.clone(), arguments))
    };
    if file.is_bundle() {
        return as_it_is(Extension::Gpk);
    } else if gangplank_spirv_backend::is_binary(&file.bytes) {
        return as_it_is(Extension::Spv);
    } else if file.is_shader() {
        return as_it_is(Extension::Wgsl);
    }
    let Some(device) = options.open_device(false)? else {
        return as_it_is(Extension::Mlir);
    };
    let mut parsed = Parsed::read(file.source()?)?;
    let (entry, settings) = options.prepare(&mut parsed, Some(&device))?;
    let target = settings.target_on(&device, &parsed)?;
    let bundler = Bundler {
        targets: Vec::new(),
        numerics: settings.numerics,
        strip: false,
    };
    let Parsed { source, module, .. } = parsed;
    let bundled = bundler
        .compile_for_target(&source, module, &target)
        .locate(&source)?;
    // A bare kernel has been given a function that launches it.
    let mut call = options.call.clone();
    (call.entry, call.grid, call.block) = (Some(entry.function().to_owned()), None, None);
    Ok((Extension::Gpk, bundled.bytes, call.words()))
}
