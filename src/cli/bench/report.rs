//! What `bench` prints.

use gangplank::session::tuning::Tuned;
use serde::Serialize;

use super::measure::{KernelTimes, Rounds, Spread};
use super::stages::Stage;
use crate::table;

pub const JSON_VERSION: u32 = 1;

#[derive(Serialize)]
pub struct Report<'a> {
    pub version: u32,
    pub file: &'a str,
    pub device: &'a str,
    pub backend: &'a str,
    #[serde(flatten)]
    pub rounds: Rounds,
    pub tuned: Vec<Tuned>,
    pub stages: Vec<Stage>,
    pub kernels: Vec<KernelTimes>,
    /// From the start of a run to its end, by the host's clock.
    pub run_seconds: Spread,
}

impl Report<'_> {
    pub fn tables(&self) -> String {
        let Rounds { warmup, runs } = self.rounds;
        let mut parts = vec![format!(
            "{} on {} ({}). Runs: {runs}, after {warmup} to warm up.\n",
            self.file, self.device, self.backend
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
    let [tried, rejected] = [tuned.tried, tuned.rejected].map(|count| count.to_string());
    let offload = tuned.offload.clone();
    [offload, tile, block, tried, rejected, before, after]
}

fn figures(seconds: Option<&Spread>) -> [String; 4] {
    let Some(spread) = seconds else {
        return ["no timestamps", "-", "-", "-"].map(str::to_owned);
    };
    let [median, min, max] = [spread.median, spread.min, spread.max].map(table::time);
    let deviation = table::percent(spread.deviation / spread.median);
    [median, deviation, min, max]
}
