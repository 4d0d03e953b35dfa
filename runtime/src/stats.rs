//! Counts of the work that a device was given.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use rustc_hash::FxHashMap;
use serde::Serialize;

/// The location of transfers that no line has caused, such as those for `--output`.
pub(crate) const ELSEWHERE: &str = "(elsewhere)";

/// What comes after `kernels` is kept only by a device that
/// [times kernels](crate::raw::DeviceOptions::time_kernels).
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Stats {
    pub device: String,
    pub backend: String,
    /// That of the kernels, `gpu` or `software`. `None` without a device.
    pub schedule: Option<&'static str>,
    /// Of kernels. An offload may launch several, and a grid that is split counts once.
    pub launches: u64,
    pub submits: u64,
    pub bytes_uploaded: u64,
    pub bytes_downloaded: u64,
    /// In order of first launch, as are the next two.
    pub kernels: Vec<KernelStats>,
    #[serde(skip)]
    pub work: Vec<WorkStats>,
    pub transfers: Vec<TransferStats>,
    pub host: HostStats,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct KernelStats {
    pub name: String,
    /// `file:line`. It may be empty.
    pub location: String,
    pub launches: u64,
    /// Device time of all the launches that have finished, if they were timed.
    pub seconds: Option<f64>,
    /// Those of its launches that took slower code than the usual, by what makes that slower.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub fallbacks: BTreeMap<&'static str, u64>,
    /// The sizes of the buffers of all its launches.
    #[serde(skip)]
    pub bytes_bound: u64,
}

/// The compiler's [estimates](gangplank_abi::Work) for one line, added up over its launches.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct WorkStats {
    pub location: String,
    pub launches: u64,
    pub bytes: u64,
    /// On floats of up to 32 bits, and on `f64`. `None` if the data decides how many.
    pub operations: Option<[u64; 2]>,
}

impl WorkStats {
    pub(crate) fn include(&mut self, launches: u64, bytes: u64, operations: Option<[u64; 2]>) {
        self.launches += launches;
        self.bytes = self.bytes.saturating_add(bytes);
        let both = self.operations.zip(operations);
        self.operations = both.map(|(sum, own)| [0, 1].map(|at| sum[at].saturating_add(own[at])));
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Direction {
    Upload,
    Download,
}

/// The transfers that one line has caused, of one variable and in one direction.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct TransferStats {
    pub location: String,
    /// It is empty if it isn't known.
    pub variable: String,
    pub direction: Direction,
    pub bytes: u64,
    #[serde(flatten)]
    pub total: Total,
}

/// The host's time in the runtime. No moment counts twice: a launch that has to wait is charged
/// only for the rest.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct HostStats {
    pub launches: Total,
    pub pipelines: Total,
    pub uploads: Total,
    pub downloads: Total,
    pub submits: Total,
    pub waits: Total,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Total {
    pub count: u64,
    pub seconds: f64,
}

impl std::ops::AddAssign for Total {
    fn add_assign(&mut self, other: Self) {
        self.count += other.count;
        self.seconds += other.seconds;
    }
}

/// All the kernels that were made from one line of the source. A loop may have several: its
/// versions, the edges of its tiles, and the end of its reduction.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Line {
    /// `file:line`. A kernel that has none is a line of its own.
    pub location: String,
    pub kernels: Vec<String>,
    /// How often the loop ran, or without an estimate, how often its kernels did.
    pub launches: u64,
    pub seconds: Option<f64>,
    /// The estimate, or without one, the sizes of the buffers.
    pub bytes: u64,
    pub operations: Option<[u64; 2]>,
}

impl Line {
    /// The name of its first kernel, and how many more it has.
    pub fn name(&self) -> String {
        match self.kernels.as_slice() {
            [] => String::new(),
            [only] => only.clone(),
            [first, rest @ ..] => format!("{first} +{}", rest.len()),
        }
    }
}

impl Stats {
    /// For `--stats`. It has the [`lines`](Self::lines) too, and each list has the slowest first.
    pub fn to_json(&self) -> String {
        let by_time =
            |a: Option<f64>, b: Option<f64>| b.unwrap_or(0.0).total_cmp(&a.unwrap_or(0.0));
        let mut lines = self.lines();
        lines.sort_by(|a, b| by_time(a.seconds, b.seconds));
        let mut stats = self.clone();
        stats.kernels.sort_by(|a, b| by_time(a.seconds, b.seconds));
        let transfers = &mut stats.transfers;
        transfers.sort_by(|a, b| b.total.seconds.total_cmp(&a.total.seconds));
        let mut json = serde_json::json!(stats);
        json["lines"] = serde_json::json!(lines);
        format!("{json:#}\n")
    }

    /// What each of the [`lines`](Self::lines) has done since the device had the `earlier` counts.
    pub fn lines_since(&self, earlier: &Self) -> Vec<Line> {
        let mut lines = self.lines();
        for (line, earlier) in lines.iter_mut().zip(earlier.lines()) {
            line.launches = line.launches.saturating_sub(earlier.launches);
            line.seconds = line.seconds.zip(earlier.seconds).map(|(a, b)| a - b);
            line.bytes = line.bytes.saturating_sub(earlier.bytes);
            let both = line.operations.zip(earlier.operations);
            line.operations = both.map(|(all, earlier)| [0, 1].map(|at| all[at] - earlier[at]));
        }
        lines
    }

    /// In order of first launch.
    pub fn lines(&self) -> Vec<Line> {
        let mut lines: Vec<Line> = Vec::new();
        let mut numbers = FxHashMap::default();
        for kernel in &self.kernels {
            let mut number = lines.len();
            if !kernel.location.is_empty() {
                number = *numbers.entry(&kernel.location).or_insert(number);
            }
            if number == lines.len() {
                lines.push(Line {
                    location: kernel.location.clone(),
                    seconds: Some(0.0),
                    ..Line::default()
                });
            }
            let line = &mut lines[number];
            line.kernels.push(kernel.name.clone());
            line.launches += kernel.launches;
            line.seconds = line.seconds.zip(kernel.seconds).map(|(a, b)| a + b);
            line.bytes += kernel.bytes_bound;
        }
        for work in &self.work {
            if let Some(&number) = numbers.get(&work.location) {
                let line = &mut lines[number];
                line.launches = work.launches;
                line.bytes = work.bytes;
                line.operations = work.operations;
            }
        }
        lines
    }
}

/// For a program with several devices. The sum has the name of the first.
impl std::ops::Add for Stats {
    type Output = Self;

    fn add(mut self, other: Self) -> Self {
        self.launches += other.launches;
        self.submits += other.submits;
        self.bytes_uploaded += other.bytes_uploaded;
        self.bytes_downloaded += other.bytes_downloaded;
        self.kernels.extend(other.kernels);
        self.transfers.extend(other.transfers);
        for work in other.work {
            match self.work.iter_mut().find(|it| it.location == work.location) {
                Some(own) => own.include(work.launches, work.bytes, work.operations),
                None => self.work.push(work),
            }
        }
        self.host.launches += other.host.launches;
        self.host.pipelines += other.host.pipelines;
        self.host.uploads += other.host.uploads;
        self.host.downloads += other.host.downloads;
        self.host.submits += other.host.submits;
        self.host.waits += other.host.waits;
        self
    }
}

/// A stretch of time on a device's timeline.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Event {
    pub activity: Activity,
    pub start: Instant,
    pub duration: Duration,
    /// For a transfer whose cause is known, its place in [`Stats::transfers`].
    pub cause: Option<usize>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Activity {
    /// The device runs one dispatch of the kernel at this place in [`Stats::kernels`]. All the
    /// others are the host's.
    Kernel(usize),
    /// It records the dispatches of this offload.
    Launch(std::sync::Arc<str>),
    /// It creates this kernel's pipeline.
    Pipeline(String),
    /// It stages this many bytes for the device.
    Upload(u64),
    /// It takes this many bytes that the device has sent.
    Download(u64),
    /// It hands what is recorded to the driver.
    Submit,
    /// It waits for one batch.
    Wait,
    /// It submits what is recorded, waits for all of it, and reads what the kernels report.
    Synchronize,
}
