//! `gangplank run`.

use std::ffi::OsString;
use std::path::PathBuf;

use gangplank::session::refuse_stripped;
use gangplank_runtime::raw::{PROFILE_VARIABLE, Profile, TRACE_VARIABLE};

use crate::data::Outputs;
use crate::files::InputFile;
use crate::job::{Job, JobOptions};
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
    /// Save the next result, then the next argument that was written, as .npy or .png. `-`
    /// prints it. NAME=Y is the one so named
    #[arg(long, value_name = "Y", help_heading = "What to write")]
    #[arg(value_hint = clap::ValueHint::FilePath)]
    output: Vec<OsString>,
    /// Print each line's device time and transfers, and the host's time, to standard error
    #[arg(long, help_heading = "What to write")]
    #[arg(env = PROFILE_VARIABLE, value_parser = clap::builder::FalseyValueParser::new())]
    profile: bool,
    /// Write a timeline to this file, as JSON that Perfetto opens
    #[arg(long, value_name = "FILE", help_heading = "What to write")]
    #[arg(env = TRACE_VARIABLE)]
    trace: Option<PathBuf>,
    /// Write launches, transfers and kernel times to this file, as JSON
    #[arg(long, value_name = "FILE", help_heading = "What to write")]
    #[arg(env = "GANGPLANK_STATS")]
    stats: Option<PathBuf>,
}

pub fn run(options: &Options) -> Result<(), Failure> {
    let file = InputFile::read(&options.job.file)?;
    if options.check && file.is_bundle() {
        refuse_stripped(
            &file.name,
            &file.bytes,
            "--check has nothing to compare with",
        )?;
    }
    for path in options.trace.iter().chain(&options.stats) {
        files::check_output(path)?;
    }
    let time_kernels = options.profile || options.trace.is_some() || options.stats.is_some();
    let mut profile = Profile::default();

    let mut device = profile.phase("open the device", || options.job.open_device(time_kernels))?;
    if options.trace.is_some()
        && let Some(device) = &mut device
    {
        device.record_timeline();
    }
    let mut job = profile.phase("compile and load", || options.job.load(&file, device))?;
    let outputs = match options.output[..] {
        [] => Outputs::printed(job.call.printed_results()),
        _ => Outputs::choose(&options.output, &job.call.offered())?,
    };
    files::check_distinct(outputs.paths().chain(&options.trace).chain(&options.stats))?;

    let mut output = Output::default();
    let outcome = profile.phase("run", || match options.check {
        true => check::run(&mut job, &outputs.numbers(), &mut output),
        false => job.run(&outputs.numbers(), &mut output),
    });
    // What was printed comes before the reason that it stops.
    output.finish()?;
    let arrays = outcome?;
    if let Some(device) = job.device() {
        device.save_pipelines();
        profile.add_device(device);
    }
    outputs.write(&arrays)?;

    if options.profile {
        report(&profile.summary());
        if options.check {
            let Job { session, call } = &job;
            let target = options.job.target.given(Some(&session.gpu_target()))?;
            let counts = session.count_accesses(call, target)?;
            let tables = check::access_tables(&counts, &session.source);
            report(&format!("\n{tables}"));
        }
    }
    if let Some(path) = &options.trace {
        let mut text = Vec::new();
        profile.trace(&mut text).map_err(Failure::error)?;
        files::write(path, &text)?;
    }
    if let Some(path) = &options.stats {
        files::write(path, job.stats().to_json().as_bytes())?;
    }
    Ok(())
}
