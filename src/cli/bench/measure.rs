//! Timing the same work again and again.

use std::time::Instant;

use gangplank::session::tuning::median;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use serde::Serialize;

use crate::Failure;
use crate::job::Job;

#[derive(Clone, Copy, clap::Args, Serialize)]
#[command(next_help_heading = "How to measure")]
pub struct Rounds {
    /// Rounds that are not timed, which come first
    #[arg(long, default_value_t = 2, value_name = "N")]
    pub warmup: u32,
    /// Rounds that are timed
    #[arg(long, default_value_t = 10, value_name = "N")]
    #[arg(value_parser = clap::value_parser!(u32).range(1..))]
    pub runs: u32,
}

impl Rounds {
    /// What each timed round gave.
    pub fn repeat<T>(
        self,
        task: &str,
        mut round: impl FnMut() -> Result<T, Failure>,
    ) -> Result<Vec<T>, Failure> {
        let progress = progress(task, u64::from(self.warmup) + u64::from(self.runs));
        let mut counted = |_| round().inspect(|_| progress.inc(1));
        (0..self.warmup).try_for_each(|number| counted(number).map(drop))?;
        (0..self.runs).map(counted).collect()
    }
}

/// A bar on standard error, if that is a terminal. It goes when it is dropped.
pub fn progress(task: &str, steps: u64) -> ProgressBar {
    let style = ProgressStyle::with_template("{msg} {wide_bar} {pos}/{len}, {eta} left")
        .expect("it is well formed");
    let bar = ProgressBar::new(steps)
        .with_style(style)
        .with_message(task.to_owned());
    bar.tick();
    bar.with_finish(ProgressFinish::AndClear)
}

/// Times in seconds.
#[derive(Serialize)]
pub struct Spread {
    pub median: f64,
    pub min: f64,
    pub max: f64,
    /// The median distance from the median.
    pub deviation: f64,
    /// In the order in which they were taken.
    pub samples: Vec<f64>,
}

impl Spread {
    /// There is at least one sample.
    pub fn of(samples: Vec<f64>) -> Self {
        let middle = median(samples.clone());
        let distances = samples.iter().map(|sample| (sample - middle).abs());
        Self {
            median: middle,
            min: samples.iter().copied().fold(f64::INFINITY, f64::min),
            max: samples.iter().copied().fold(0.0, f64::max),
            deviation: median(distances.collect()),
            samples,
        }
    }
}

#[derive(Serialize)]
pub struct KernelTimes {
    pub name: String,
    /// In the last run.
    pub launches: u64,
    /// The device time of all its launches in a run. `None` where the adapter has no timestamps.
    pub seconds: Option<Spread>,
}

/// Runs the job on fresh copies of its inputs, and gives the times of the whole runs and of their
/// kernels. What it prints is dropped.
pub fn runs(job: &mut Job, rounds: Rounds) -> Result<(Spread, Vec<KernelTimes>), Failure> {
    let samples = rounds.repeat("running", || {
        let before = job.stats().kernels.clone();
        let start = Instant::now();
        job.run(&[], &mut std::io::sink())?;
        let whole = start.elapsed().as_secs_f64();
        let mut kernels = job.stats().kernels.clone();
        for (kernel, earlier) in kernels.iter_mut().zip(before) {
            kernel.launches -= earlier.launches;
            kernel.seconds = kernel
                .seconds
                .zip(earlier.seconds)
                .map(|(all, earlier)| all - earlier);
        }
        Ok((whole, kernels))
    })?;
    let (whole, runs): (Vec<f64>, Vec<_>) = samples.into_iter().unzip();
    let mut kernels = Vec::new();
    for (number, kernel) in runs.last().into_iter().flatten().enumerate() {
        let seconds = runs
            .iter()
            .map(|run| run.get(number).map_or(Some(0.0), |it| it.seconds));
        kernels.push(KernelTimes {
            name: kernel.name.clone(),
            launches: kernel.launches,
            seconds: seconds.collect::<Option<_>>().map(Spread::of),
        });
    }
    Ok((Spread::of(whole), kernels))
}
