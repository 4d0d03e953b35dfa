//! Timing the same work again and again.

use std::time::Instant;

use gangplank::session::tuning::median;
use gangplank_runtime::raw::{KernelStats, Line};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use serde::{Deserialize, Serialize};

use crate::Failure;
use crate::files::InputFile;
use crate::job::{Job, JobOptions};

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

    /// In each round every runner runs once, so that whatever else slows the machine meets them
    /// all. The order turns round each time, since the first may leave the caches warm.
    pub fn take_turns(self, runners: &mut [&mut Runner]) -> Result<(), Failure> {
        let mut round = 0;
        self.repeat("running", || {
            for runner in runners.iter_mut() {
                let run = runner.run()?;
                if round >= self.warmup {
                    runner.runs.push(run);
                }
            }
            runners.reverse();
            round += 1;
            Ok(())
        })?;
        Ok(())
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
#[derive(Clone, Serialize, Deserialize)]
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

/// A job, with what each of its timed runs took.
pub struct Runner {
    pub job: Job,
    pub runs: Vec<Run>,
}

/// The lists count this run alone. Those of a later run may be longer, but start in the same way.
pub struct Run {
    /// By the host's clock.
    pub seconds: f64,
    pub kernels: Vec<KernelStats>,
    pub lines: Vec<Line>,
}

impl Runner {
    pub fn load(file: &InputFile, options: &JobOptions) -> Result<Self, Failure> {
        Ok(Self {
            job: options.load(file, options.open_device(true)?)?,
            runs: Vec::new(),
        })
    }

    /// Runs the job on fresh copies of its inputs. What it prints is dropped.
    pub fn run(&mut self) -> Result<Run, Failure> {
        let before = self.job.stats().clone();
        let start = Instant::now();
        self.job.run(&[], &mut std::io::sink())?;
        let seconds = start.elapsed().as_secs_f64();

        let mut kernels = self.job.stats().kernels.clone();
        for (kernel, earlier) in kernels.iter_mut().zip(&before.kernels) {
            kernel.launches -= earlier.launches;
            kernel.seconds = kernel.seconds.zip(earlier.seconds).map(|(a, b)| a - b);
        }
        Ok(Run {
            seconds,
            kernels,
            lines: self.job.stats().lines_since(&before),
        })
    }

    /// Of the time that `pick` finds in each run. `None` if one has none.
    pub fn spread(&self, pick: impl Fn(&Run) -> Option<f64>) -> Option<Spread> {
        let samples: Option<_> = self.runs.iter().map(pick).collect();
        samples.map(Spread::of)
    }
}
