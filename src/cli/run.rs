//! `gangplank run`.

use std::ffi::OsString;
use std::path::PathBuf;

use gangplank_runtime::raw::Device;

use crate::data::Outputs;
use crate::files::InputFile;
use crate::job::JobOptions;
use crate::load::refuse_stripped;
use crate::profile::Profile;
use crate::stdout::Output;
use crate::{Failure, check, files, report};

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    job: JobOptions,
    /// Look for races, bad reads and other mistakes on the CPU reference, then compare each launch
    /// with the device's
    #[arg(long)]
    check: bool,
    /// Save the next result, then the next argument that was written, as .npy. `-` prints it.
    /// NAME=Y is the one so named
    #[arg(long, value_name = "Y", help_heading = "What to write", value_hint = clap::ValueHint::FilePath)]
    output: Vec<OsString>,
    /// Print each kernel's device time, the transfers and the host's time to standard error
    #[arg(long, help_heading = "What to write")]
    profile: bool,
    /// Write a timeline to this file, as JSON that Perfetto opens
    #[arg(long, value_name = "FILE", help_heading = "What to write")]
    trace: Option<PathBuf>,
    /// Write launches, transfers and kernel times to this file, as JSON
    #[arg(
        long,
        env = "GANGPLANK_STATS",
        value_name = "FILE",
        help_heading = "What to write"
    )]
    stats: Option<PathBuf>,
}

pub fn run(options: &Options) -> Result<(), Failure> {
    let file = InputFile::read(&options.job.file)?;
    if options.check {
        refuse_stripped(&file, "--check has nothing to compare with")?;
    }
    options
        .trace
        .iter()
        .chain(&options.stats)
        .try_for_each(|path| files::check_output(path))?;
    let is_profiled = options.profile || options.trace.is_some();
    let mut profile = Profile::default();

    let mut device = profile.phase("open the device", || {
        options
            .job
            .open_device(is_profiled || options.stats.is_some())
    })?;
    device
        .iter_mut()
        .filter(|_| is_profiled)
        .for_each(Device::record_timeline);
    let mut job = profile.phase("compile and load", || options.job.load(&file, device))?;
    let outputs = match options.output[..] {
        [] => Outputs::printed(job.printed_results()),
        _ => Outputs::choose(&options.output, &job.offered())?,
    };
    files::check_distinct(outputs.paths().chain(&options.trace).chain(&options.stats))?;

    let mut output = Output::default();
    let outcome = profile.phase("run", || match options.check {
        true => check::run(&mut job, &options.job, &outputs.numbers(), &mut output),
        false => job.run(&outputs.numbers(), &mut output),
    });
    output.finish()?;
    let arrays = outcome?;
    job.device().into_iter().for_each(Device::save_pipelines);
    outputs.write(&arrays)?;

    profile.events = job.device().map(Device::timeline).unwrap_or_default();
    if options.profile {
        report(&profile.summary(job.stats()));
        if options.check {
            report(&format!(
                "\n{}",
                check::count_accesses(&mut job, &options.job)?
            ));
        }
    }
    if let Some(path) = &options.trace {
        files::write(path, &profile.trace(job.stats()))?;
    }
    match &options.stats {
        Some(path) => files::write(
            path,
            format!("{:#}\n", serde_json::json!(job.stats())).as_bytes(),
        ),
        None => Ok(()),
    }
}
