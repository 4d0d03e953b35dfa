//! `gangplank bench`.

mod measure;
mod report;
mod stages;

use gangplank::session::tuning::{Search, Tuned};

use self::measure::{Rounds, progress};
use self::report::{JSON_VERSION, Report};
use crate::files::InputFile;
use crate::job::JobOptions;
use crate::{Failure, files, tuning};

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
        tune(&file, &options.job, options.rounds)?
    } else {
        Vec::new()
    };
    let mut job = options.job.load(&file, options.job.open_device(true)?)?;
    let stages = stages::measure(&file, &options.job, job.device(), options.rounds)?;
    let (run_seconds, kernels) = measure::runs(&mut job, options.rounds)?;
    if let Some(device) = job.device() {
        device.save_pipelines();
    }

    let report = Report {
        version: JSON_VERSION,
        file: &file.name,
        device: &job.stats().device,
        backend: &job.stats().backend,
        rounds: options.rounds,
        tuned,
        stages,
        kernels,
        run_seconds,
    };
    if options.json {
        files::print(&format!("{:#}\n", serde_json::json!(report)))
    } else {
        files::print(&report.tables())
    }
}

/// Searches the schedule of each offload, and stores the winners.
fn tune(file: &InputFile, options: &JobOptions, rounds: Rounds) -> Result<Vec<Tuned>, Failure> {
    if file.is_shader() || file.is_bundle() {
        let name = &file.name;
        let problem = format!("{name} is scheduled already, so --tune needs the MLIR program");
        return Err(Failure::Usage(problem));
    }
    let device = options.open_device(true)?.ok_or_else(Search::no_device)?;
    let path = options.target.tuning.create()?;
    let (session, call) = options.load_program(file, Some(device))?;
    let (mut search, recordings) = Search::start(session, &call, rounds.warmup, rounds.runs)?;
    let mut tuned = Vec::new();
    for recording in &recordings {
        let task = format!("tuning {}", recording.offload());
        let progress = progress(&task, Search::STEPS as u64);
        tuned.push(search.tune(recording, || progress.inc(1))?);
    }
    tuning::store(&path, tuned.iter().map(|it| search.winner(it)).collect())?;
    crate::report(&format!("note: the winners are in {}", path.display()));
    Ok(tuned)
}
