//! What the device can do at best, as two small programs measure it. No kernel of a user's can be
//! much faster than a plain copy, or than a loop of nothing but multiply-adds.

use std::ffi::OsString;

use gangplank::session::{Parsed, Selection, Session, Settings};
use gangplank_frontend::Source;
use gangplank_runtime::raw::Line;
use serde::Serialize;

use super::report::Report;
use crate::Failure;
use crate::data::Given;
use crate::job::JobOptions;

const COPY: &str = include_str!("peaks/copy.mlir");
const ARITHMETIC: &str = include_str!("peaks/arithmetic.mlir");

/// Of each array of the copy. It is more than the caches hold.
const CARD_BYTES: u64 = 256 << 20;
const SOFTWARE_BYTES: u64 = 32 << 20;
/// The arithmetic gets more threads until it takes this long, which hides the cost of a launch.
const LONG_ENOUGH_SECONDS: f64 = 0.005;
const THREADS: [u64; 7] = [
    1 << 11,
    1 << 13,
    1 << 15,
    1 << 17,
    1 << 19,
    1 << 21,
    1 << 23,
];
/// The best of so many counts.
const RUNS: usize = 8;

/// Only those that some kernel needs are measured.
#[derive(Clone, Copy, Default, Serialize)]
pub struct Peaks {
    pub bytes_per_second: Option<f64>,
    /// On `f32`, and on `f64`.
    pub operations_per_second: [Option<f64>; 2],
}

impl Peaks {
    pub fn measure(options: &JobOptions, reports: &[Report]) -> Result<Self, Failure> {
        let all = reports.iter().flat_map(|report| &report.lines);
        let timed = all.filter(|line| line.seconds.is_some());
        let mut peaks = Self::default();
        if timed.clone().next().is_some() {
            peaks.bytes_per_second = Some(copy_bandwidth(options)?);
        }
        for (width, ty) in ["f32", "f64"].into_iter().enumerate() {
            let mut counts = timed.clone().filter_map(|line| line.operations);
            if counts.any(|counts| counts[width] > 0) {
                peaks.operations_per_second[width] = Some(arithmetic_peak(options, ty)?);
            }
        }
        Ok(peaks)
    }

    /// The time that the device would take at best to move these bytes, and to do these operations.
    pub fn least_seconds(&self, bytes: u64, operations: Option<[u64; 2]>) -> [Option<f64>; 2] {
        let computing = operations.and_then(|counts| {
            let used = counts
                .into_iter()
                .zip(self.operations_per_second)
                .filter(|it| it.0 > 0);
            used.map(|(count, peak)| Some(count as f64 / peak?)).sum()
        });
        [
            self.bytes_per_second.map(|peak| bytes as f64 / peak),
            computing,
        ]
    }
}

fn copy_bandwidth(options: &JobOptions) -> Result<f64, Failure> {
    let mut probe = Probe::load(options, COPY)?;
    let device = probe.session.device().expect("kernels were timed");
    let wanted = if device.is_software() {
        SOFTWARE_BYTES
    } else {
        CARD_BYTES
    };
    let bytes = wanted.min(device.target().device.max_binding_bytes);
    let line = probe.best_of(RUNS, &[(bytes / 4).to_string()])?;
    Ok(line.bytes as f64 / seconds(&line))
}

fn arithmetic_peak(options: &JobOptions, ty: &str) -> Result<f64, Failure> {
    let mut probe = Probe::load(options, &format!("!float = {ty}\n{ARITHMETIC}"))?;
    let inputs = |threads: u64| [threads.to_string(), "0.5".into(), "1".into()];
    let mut chosen = THREADS[0];
    for threads in THREADS {
        chosen = threads;
        if seconds(&probe.best_of(2, &inputs(threads))?) >= LONG_ENOUGH_SECONDS {
            break;
        }
    }
    let line = probe.best_of(RUNS, &inputs(chosen))?;
    let operations: u64 = line.operations.into_iter().flatten().sum();
    Ok(operations as f64 / seconds(&line))
}

fn seconds(line: &Line) -> f64 {
    line.seconds.expect("kernels were timed")
}

/// A program with one loop, compiled for the device's own target.
struct Probe {
    session: Session,
    text: String,
}

impl Probe {
    fn load(options: &JobOptions, text: &str) -> Result<Self, Failure> {
        let device = options.open_device(true)?;
        let session = Session::new(parse(text)?, device, Settings::default(), &mut |_| {})?;
        let text = text.to_owned();
        Ok(Self { session, text })
    }

    /// What the fastest of some runs did.
    fn best_of(&mut self, runs: usize, inputs: &[String]) -> Result<Line, Failure> {
        let inputs: Vec<OsString> = inputs.iter().map(OsString::from).collect();
        let entry = parse(&self.text)?.select(Selection::default())?;
        let call = self.session.bind(entry, &Given(&inputs))?;
        let mut all = Vec::new();
        for _ in 0..runs {
            let before = self.session.stats.clone();
            self.session.call(&call, &[], &mut std::io::sink())?;
            all.extend(self.session.stats.lines_since(&before));
        }
        let fastest = all
            .into_iter()
            .min_by(|a, b| seconds(a).total_cmp(&seconds(b)));
        Ok(fastest.expect("it has a loop"))
    }
}

fn parse(text: &str) -> Result<Parsed, Failure> {
    Ok(Parsed::read(Source::new(
        "the measure of the device's peak",
        text,
    ))?)
}
