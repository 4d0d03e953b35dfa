//! The figures that the benchmarks measure, and the record of them in `benches/figures.json`.
//!
//! A figure is held against two things. Its *goal* is what we aim for, and may never have been met.
//! Its *record* is what it was when the file was last written: a figure that is worse than that by
//! more than its *margin* of noise is a *regression*.

mod chart;
pub mod pages;
mod table;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

pub use self::table::{Goal, Row, Unit, geometric_mean, markdown};

const FILE: &str = "benches/figures.json";

/// Tables by name.
#[derive(Default, Serialize, Deserialize)]
pub struct Figures(pub BTreeMap<String, Table>);

#[derive(Serialize, Deserialize)]
pub struct Table {
    /// The device, the cores, the clock and the build. Figures are compared only where these agree.
    pub conditions: String,
    pub rows: Vec<Row>,
}

/// What a run shows. Each entry describes one row.
#[derive(Default)]
pub struct Verdict {
    pub wrong: Vec<String>,
    pub regressions: Vec<String>,
    pub unmet_goals: Vec<String>,
    /// How many figures have no record under the same conditions.
    pub unrecorded: usize,
}

pub fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

impl Figures {
    /// There are none on a machine that has only the built benchmark.
    pub fn recorded() -> Self {
        match std::fs::read_to_string(in_repository(FILE)) {
            Ok(text) => serde_json::from_str(&text).expect("the recorded figures are malformed"),
            Err(_) => Self::default(),
        }
    }

    /// Puts these tables in place of the recorded ones of their names, and regenerates the pages.
    pub fn record(self) {
        let mut all = Self::recorded();
        for (name, mut table) in self.0 {
            table.rows = table.rows.into_iter().map(Row::rounded).collect();
            all.0.insert(name, table);
        }
        let text = serde_json::to_string_pretty(&all).unwrap() + "\n";
        std::fs::write(in_repository(FILE), text).unwrap();
        for (path, text) in pages::all(&Self::recorded()) {
            std::fs::write(path, text).unwrap();
        }
    }

    pub fn judge(&self, recorded: &Self) -> Verdict {
        let mut verdict = Verdict::default();
        for (name, table) in &self.0 {
            let earlier = recorded.0.get(name);
            let earlier = earlier.filter(|earlier| earlier.conditions == table.conditions);
            for row in &table.rows {
                if row.is_wrong() {
                    verdict.wrong.push(row.work.clone());
                    continue;
                }
                verdict.unmet_goals.extend(row.unmet_goal());
                match earlier.and_then(|it| it.rows.iter().find(|it| it.work == row.work)) {
                    Some(record) => verdict.regressions.extend(row.regressions(record)),
                    None => verdict.unrecorded += usize::from(row.margin.is_some()),
                }
            }
        }
        verdict
    }
}
