//! What `bench` prints.

use gangplank_runtime::raw::Stats;
use serde::Serialize;

use super::measure::{KernelTimes, Rounds, Runs, Spread};
use super::stages::Stage;
use super::tune::Tuned;
use crate::table;

const JSON_VERSION: u32 = 1;

#[derive(Serialize)]
pub struct Report {
    version: u32,
    file: String,
    device: String,
    backend: String,
    #[serde(flatten)]
    rounds: Rounds,
    tuned: Vec<Tuned>,
    stages: Vec<Stage>,
    kernels: Vec<KernelTimes>,
    run_seconds: Spread,
}

impl Report {
    pub fn new(
        file: &str,
        stats: &Stats,
        rounds: Rounds,
        tuned: Vec<Tuned>,
        stages: Vec<Stage>,
        Runs { whole, kernels }: Runs,
    ) -> Self {
        let device = stats.device.clone();
        let backend = stats.backend.clone();
        Self {
            version: JSON_VERSION,
            file: file.into(),
            device,
            backend,
            rounds,
            tuned,
            stages,
            kernels,
            run_seconds: whole,
        }
    }

    pub fn tables(&self) -> String {
        let Self {
            file,
            device,
            backend,
            rounds: Rounds { warmup, runs },
            ..
        } = self;
        let mut parts = vec![format!(
            "{file} on {device} ({backend}). Runs: {runs}, after {warmup} to warm up.\n"
        )];
        if !self.tuned.is_empty() {
            let heading = [
                "Tuned offload",
                "Tile",
                "Block",
                "Tried",
                "Rejected",
                "Before",
                "After",
            ];
            parts.push(table::render(heading, self.tuned.iter().map(tuned_row)));
        }
        if !self.stages.is_empty() {
            let row = |Stage { name, seconds }: &Stage| {
                let [median, deviation, min, max] = figures(Some(seconds));
                [name.to_string(), median, deviation, min, max]
            };
            parts.push(table::render(
                ["Compile stage", "Median", "+/-", "Min", "Max"],
                self.stages.iter().map(row),
            ));
        }
        let row = |name: &str, launches: String, seconds| {
            let [median, deviation, min, max] = figures(seconds);
            [name.to_owned(), launches, median, deviation, min, max]
        };
        let kernels = self
            .kernels
            .iter()
            .map(|it| row(&it.name, it.launches.to_string(), it.seconds.as_ref()));
        let whole = row("(the whole run)", String::new(), Some(&self.run_seconds));
        parts.push(table::render(
            ["Kernel", "Launches", "Median", "+/-", "Min", "Max"],
            kernels.chain([whole]),
        ));
        parts.join("\n")
    }
}

fn tuned_row(tuned: &Tuned) -> [String; 7] {
    let [tile, block] = [tuned.tile, tuned.block]
        .map(|pair| pair.map_or("default".into(), |[x, y]| format!("{x}x{y}")));
    let [before, after] = [tuned.untuned_seconds, tuned.tuned_seconds].map(table::time);
    [
        tuned.offload.clone(),
        tile,
        block,
        tuned.tried.to_string(),
        tuned.rejected.to_string(),
        before,
        after,
    ]
}

fn figures(seconds: Option<&Spread>) -> [String; 4] {
    let Some(&Spread {
        median,
        deviation,
        min,
        max,
        ..
    }) = seconds
    else {
        return ["no timestamps", "-", "-", "-"].map(str::to_owned);
    };
    [
        table::time(median),
        table::percent(deviation / median),
        table::time(min),
        table::time(max),
    ]
}
