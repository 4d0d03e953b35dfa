//! `gangplank bench`.

mod measure;
mod report;
mod stages;
mod tune;

use std::path::Path;

use self::measure::Rounds;
use self::report::Report;
use crate::files::InputFile;
use crate::job::JobOptions;
use crate::{Failure, files};
use gangplank_runtime::raw::Device;

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    job: JobOptions,
    #[command(flatten)]
    rounds: Rounds,
    /// First search each loop nest's schedule on the device, and keep the winners for `run` and
    /// `compile`
    #[arg(long)]
    tune: bool,
    /// Print JSON, with every sample, in place of tables
    #[arg(long)]
    json: bool,
}

pub fn run(options: &Options) -> Result<(), Failure> {
    let file = InputFile::read(&options.job.file)?;
    let tuned = if options.tune {
        tune::run(&file, &options.job, options.rounds)?
    } else {
        Vec::new()
    };
    let mut job = options.job.load(&file, options.job.open_device(true)?)?;
    let stages = stages::measure(&file, &options.job, job.device(), options.rounds)?;
    let runs = measure::runs(&mut job, options.rounds)?;
    job.device().into_iter().for_each(Device::save_pipelines);

    let report = Report::new(&file.name, job.stats(), options.rounds, tuned, stages, runs);
    let text = if options.json {
        format!("{:#}\n", serde_json::json!(report))
    } else {
        report.tables()
    };
    files::write(Path::new("-"), text.as_bytes())
}
