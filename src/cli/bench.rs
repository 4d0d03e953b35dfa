//! `gangplank bench`.

mod baseline;
mod case;
mod chart;
mod compare;
mod measure;
mod peaks;
mod report;
mod stages;
mod sweep;

use std::path::PathBuf;

use gangplank::session::tuning::{Search, Tuned};

use self::baseline::{Baseline, BaselineOptions};
use self::case::Case;
use self::measure::{Rounds, Runner, progress};
use self::peaks::Peaks;
use self::report::Report;
use self::sweep::Sweep;
use crate::files::InputFile;
use crate::job::JobOptions;
use crate::{Failure, files, tuning};

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    job: JobOptions,
    /// More files, which are timed in turn with the first and compared with it. So is each further
    /// --target
    #[arg(value_name = "OTHER")]
    others: Vec<PathBuf>,
    #[command(flatten)]
    rounds: Rounds,
    /// Measure at each size: n=100,200,500, or n=4K..16M, which doubles. In --input and --grid,
    /// {n} is the size, and {n/64}, {n*3} and {n+2} are worked out from it
    #[arg(long, value_name = "NAME=SIZES", value_parser = Sweep::parse)]
    sweep: Option<Sweep>,
    /// Don't measure the device's copy bandwidth and arithmetic peak
    #[arg(long)]
    no_peaks: bool,
    /// First search each loop nest's schedule on the device, and keep the winners for `run` and
    /// `compile`
    #[arg(long, conflicts_with_all = ["sweep", "others"])]
    tune: bool,
    #[command(flatten)]
    baselines: BaselineOptions,
    /// Print JSON, with every sample, in place of tables
    #[arg(long, help_heading = "What to write")]
    json: bool,
    /// Draw the results in this file, as SVG
    #[arg(long, value_name = "FILE", help_heading = "What to write")]
    chart: Option<PathBuf>,
}

pub fn run(options: &Options) -> Result<(), Failure> {
    let paths = [&options.job.file].into_iter().chain(&options.others);
    let inputs: Result<Vec<_>, _> = paths.map(|path| InputFile::read(path)).collect();
    let inputs = inputs?;
    let groups = Case::all(&options.job, &inputs, options.sweep.as_ref())?;
    if let Some(path) = &options.chart {
        files::check_output(path)?;
        if path.extension().is_some() && !files::has_extension(path, &["svg"]) {
            return Err(Failure::Usage(
                "a chart is an SVG file, so name it .svg".into(),
            ));
        }
    }
    let baseline = options.baselines.open()?;
    let destination = options.baselines.destination()?;
    let tuned = match &groups[0][..] {
        _ if !options.tune => Vec::new(),
        [case] => tune(case, options.rounds)?,
        _ => return Err(Failure::Usage("--tune takes one --target".into())),
    };

    let mut reports = Vec::new();
    for group in &groups {
        reports.extend(measure_group(group, baseline.as_ref(), options)?);
    }
    reports[0].tuned = tuned;
    if !options.no_peaks {
        let peaks = Peaks::measure(&options.job, &reports)?;
        for report in &mut reports {
            report.set_peaks(peaks);
        }
    }

    if let Some(path) = &options.chart {
        files::write(path, chart::svg(&reports).as_bytes())?;
    }
    if options.json {
        files::print(&report::json(&reports))?;
    } else {
        files::print(&report::tables(&reports))?;
    }
    // A slower run must not become what the next is held against.
    if let Some(baseline) = &baseline {
        baseline.refuse_slowdowns(&reports)?;
    }
    match destination {
        Some(destination) => destination.save(groups.iter().flatten().zip(&reports)),
        None => Ok(()),
    }
}

/// Times the cases of one size in turn.
fn measure_group(
    cases: &[Case],
    baseline: Option<&Baseline>,
    options: &Options,
) -> Result<Vec<Report>, Failure> {
    let rounds = options.rounds;
    let runners: Result<Vec<_>, _> = cases.iter().map(Case::load).collect();
    let mut runners = runners?;
    let mut stages = Vec::new();
    for (case, runner) in cases.iter().zip(&runners) {
        // Compiling takes the same time at every size.
        stages.push(match case.size {
            None => stages::measure(case.file, &case.options, runner.job.device(), rounds)?,
            Some(_) => Vec::new(),
        });
    }
    rounds.take_turns(&mut runners.iter_mut().collect::<Vec<&mut Runner>>())?;

    let mut reports = Vec::new();
    for ((case, runner), stages) in cases.iter().zip(&runners).zip(stages) {
        let mut report = Report::new(case, runner, rounds, stages);
        if let Some(first) = reports.first() {
            report.against_first = compare::in_pairs(first, &report, options.baselines.threshold());
        }
        if let Some(device) = runner.job.device() {
            device.save_pipelines();
        }
        reports.push(report);
    }
    drop(runners);
    if let Some(baseline) = baseline {
        for (case, report) in cases.iter().zip(&mut reports) {
            report.against_baseline = baseline.compare(case, report, rounds)?;
        }
    }
    Ok(reports)
}

/// Searches the schedule of each offload, and stores the winners.
fn tune(Case { file, options, .. }: &Case, rounds: Rounds) -> Result<Vec<Tuned>, Failure> {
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
