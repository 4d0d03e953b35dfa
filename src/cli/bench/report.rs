//! What `bench` has found of one case.

mod tables;

use gangplank::session::tuning::Tuned;
use serde::{Deserialize, Serialize};

pub use self::tables::tables;
use super::case::Case;
use super::compare::Change;
use super::measure::{Rounds, Runner, Spread};
use super::peaks::Peaks;
use super::stages::Stage;
use super::sweep::Size;

const JSON_VERSION: u32 = 1;
/// With this share of a peak, a kernel counts as bound by it.
const NEAR_PEAK: f64 = 0.5;

#[derive(Serialize)]
pub struct Report {
    version: u32,
    file: String,
    target: Option<String>,
    pub size: Option<Size>,
    #[serde(skip)]
    pub label: String,
    pub device: String,
    pub backend: String,
    #[serde(flatten)]
    rounds: Rounds,
    pub tuned: Vec<Tuned>,
    stages: Vec<Stage>,
    kernels: Vec<KernelTimes>,
    /// The slowest first.
    pub lines: Vec<LineTimes>,
    /// All the lines together. `None` if there is none.
    pub total: Option<LineTimes>,
    /// From the start of a run to its end, by the host's clock.
    pub run_seconds: Spread,
    pub peaks: Peaks,
    pub against_first: Vec<Change>,
    pub against_baseline: Vec<Change>,
}

#[derive(Serialize)]
struct KernelTimes {
    name: String,
    location: String,
    /// In the last run.
    launches: u64,
    /// The device time of all its launches in a run. `None` where the adapter has no timestamps.
    seconds: Option<Spread>,
}

/// What the kernels of one line of the source do in a run.
#[derive(Serialize)]
pub struct LineTimes {
    pub location: String,
    pub name: String,
    /// Its place in order of first launch.
    #[serde(skip)]
    order: usize,
    launches: u64,
    pub seconds: Option<Spread>,
    bytes: u64,
    pub operations: Option<[u64; 2]>,
    pub memory: Option<Rate>,
    pub arithmetic: Option<Rate>,
}

/// In the median run.
#[derive(Clone, Copy, Serialize)]
pub struct Rate {
    pub per_second: f64,
    /// Of the device's peak.
    pub share: Option<f64>,
}

impl LineTimes {
    fn set_rates(&mut self, peaks: Peaks) {
        let Some(seconds) = self.seconds.as_ref().map(|it| it.median) else {
            return;
        };
        let rate = |amount: u64, least: Option<f64>| {
            (amount > 0 && seconds > 0.0).then(|| Rate {
                per_second: amount as f64 / seconds,
                share: least.map(|least| least / seconds),
            })
        };
        let [moving, computing] = peaks.least_seconds(self.bytes, self.operations);
        self.memory = rate(self.bytes, moving);
        self.arithmetic = rate(self.operations.into_iter().flatten().sum(), computing);
    }

    /// Which peak it comes near, if the peaks are known.
    pub fn bound(&self) -> Option<&'static str> {
        let memory = self.memory?.share?;
        let arithmetic = self.arithmetic.and_then(|it| it.share).unwrap_or(0.0);
        Some(if memory.max(arithmetic) < NEAR_PEAK {
            "neither"
        } else if memory >= arithmetic {
            "memory"
        } else {
            "arithmetic"
        })
    }

    /// Its line, or else its name.
    pub fn place(&self) -> &str {
        if self.location.is_empty() {
            &self.name
        } else {
            &self.location
        }
    }
}

/// The samples by which two programs are compared.
#[derive(Serialize, Deserialize)]
pub struct Times {
    /// Each with its place, in order of first launch.
    pub lines: Vec<(String, Spread)>,
    pub device: Option<Spread>,
    pub run: Spread,
    pub compiling: Option<Spread>,
}

impl Report {
    /// `runner` has been timed at least once.
    pub fn new(case: &Case, runner: &Runner, rounds: Rounds, stages: Vec<Stage>) -> Self {
        let last = runner.runs.last().expect("it has been timed");
        let mut kernels = Vec::new();
        for (number, kernel) in last.kernels.iter().enumerate() {
            kernels.push(KernelTimes {
                name: kernel.name.clone(),
                location: kernel.location.clone(),
                launches: kernel.launches,
                seconds: runner
                    .spread(|run| run.kernels.get(number).map_or(Some(0.0), |it| it.seconds)),
            });
        }
        let mut lines = Vec::new();
        for (order, line) in last.lines.iter().enumerate() {
            lines.push(LineTimes {
                location: line.location.clone(),
                name: line.name(),
                order,
                launches: line.launches,
                seconds: runner
                    .spread(|run| run.lines.get(order).map_or(Some(0.0), |it| it.seconds)),
                bytes: line.bytes,
                operations: line.operations,
                memory: None,
                arithmetic: None,
            });
        }
        let median = |seconds: &Option<Spread>| seconds.as_ref().map_or(0.0, |it| it.median);
        kernels.sort_by(|a, b| median(&b.seconds).total_cmp(&median(&a.seconds)));
        lines.sort_by(|a, b| median(&b.seconds).total_cmp(&median(&a.seconds)));
        let stats = runner.job.stats();
        let mut report = Self {
            version: JSON_VERSION,
            file: case.file.name.clone(),
            target: case.options.target.name().map(str::to_owned),
            size: case.size.clone(),
            label: case.label.clone(),
            device: stats.device.clone(),
            backend: stats.backend.clone(),
            rounds,
            tuned: Vec::new(),
            stages,
            kernels,
            total: (!lines.is_empty()).then(|| total(&lines, runner)),
            lines,
            run_seconds: Spread::of(runner.runs.iter().map(|run| run.seconds).collect()),
            peaks: Peaks::default(),
            against_first: Vec::new(),
            against_baseline: Vec::new(),
        };
        report.set_peaks(Peaks::default());
        report
    }

    pub fn set_peaks(&mut self, peaks: Peaks) {
        self.peaks = peaks;
        for line in self.lines.iter_mut().chain(&mut self.total) {
            line.set_rates(peaks);
        }
    }

    /// Its label and its size.
    pub fn title(&self) -> String {
        match &self.size {
            Some(size) => format!("{} at {size}", self.label),
            None => self.label.clone(),
        }
    }

    pub fn times(&self) -> Times {
        let mut lines: Vec<&LineTimes> = self.lines.iter().collect();
        lines.sort_by_key(|line| line.order);
        let timed = |line: &LineTimes| Some((line.place().to_owned(), line.seconds.clone()?));
        let compiling = self.stages.first().map(|first| {
            let of_round = |round| {
                let each = self
                    .stages
                    .iter()
                    .map(|it| -> f64 { it.seconds.samples[round] });
                each.sum()
            };
            Spread::of((0..first.seconds.samples.len()).map(of_round).collect())
        });
        Times {
            lines: lines.into_iter().filter_map(timed).collect(),
            device: self.total.as_ref().and_then(|total| total.seconds.clone()),
            run: self.run_seconds.clone(),
            compiling,
        }
    }
}

fn total(lines: &[LineTimes], runner: &Runner) -> LineTimes {
    let of_width = |width: usize| lines.iter().map(|it| Some(it.operations?[width])).sum();
    let [narrow, wide]: [Option<u64>; 2] = [0, 1].map(of_width);
    LineTimes {
        location: "(all kernels)".into(),
        name: String::new(),
        order: lines.len(),
        launches: lines.iter().map(|line| line.launches).sum(),
        seconds: runner.spread(|run| run.lines.iter().map(|line| line.seconds).sum()),
        bytes: lines.iter().map(|line| line.bytes).sum(),
        operations: narrow.zip(wide).map(Into::into),
        memory: None,
        arithmetic: None,
    }
}

/// One report stands alone, and several are listed.
pub fn json(reports: &[Report]) -> String {
    let json = match reports {
        [only] if only.size.is_none() => serde_json::json!(only),
        all => serde_json::json!({"version": JSON_VERSION, "benchmarks": all}),
    };
    format!("{json:#}\n")
}
