//! One figure, how it is judged, and the tables that show figures.

use serde::{Deserialize, Serialize};

/// The margin of a ratio of two times that were taken in turns.
const USUAL_MARGIN: f64 = 0.25;
/// The noise of many kernels mostly cancels.
const MEAN_MARGIN: f64 = 0.1;

#[derive(Clone, Serialize, Deserialize)]
pub struct Row {
    /// No other row of its table has the same.
    pub work: String,
    pub unit: Unit,
    /// NaN if its results were wrong.
    pub ours: f64,
    /// A row that has one is judged by the ratio of ours to it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub baseline: Option<f64>,
    /// Ours without the paired `i64` accesses that only a software driver gains from.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unpaired: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub goal: Option<Goal>,
    /// By what share it may be worse than its record. With none, it is only shown.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub margin: Option<f64>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Unit {
    Seconds,
    Bytes,
    Count,
    /// Only the ratio means anything.
    Relative,
    // More of these is better.
    Bandwidth,
    Flops,
    OpsPerSecond,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Goal {
    AtMost(f64),
    AtLeast(f64),
}

impl Row {
    pub fn new(work: impl Into<String>, unit: Unit, [ours, baseline]: [f64; 2]) -> Self {
        Self {
            baseline: Some(baseline),
            margin: Some(USUAL_MARGIN),
            ..Self::alone(work, unit, ours)
        }
    }

    /// With no baseline to cancel the machine's changes of speed, the margin is wide.
    pub fn alone(work: impl Into<String>, unit: Unit, ours: f64) -> Self {
        Self {
            work: work.into(),
            unit,
            ours,
            baseline: None,
            unpaired: None,
            goal: None,
            margin: Some(2.0 * USUAL_MARGIN),
        }
    }

    pub fn with_goal(mut self, goal: Goal) -> Self {
        self.goal = Some(goal);
        self
    }

    pub fn with_margin(mut self, margin: Option<f64>) -> Self {
        self.margin = margin;
        self
    }

    /// What the row is judged by.
    pub fn figure(&self) -> f64 {
        self.ours / self.baseline.unwrap_or(1.0)
    }

    pub fn unpaired_figure(&self) -> Option<f64> {
        Some(self.unpaired? / self.baseline?)
    }

    pub fn is_wrong(&self) -> bool {
        self.figure().is_nan() || self.unpaired.is_some_and(f64::is_nan)
    }

    pub fn unmet_goal(&self) -> Option<String> {
        let (bound, is_met) = self.bound()?;
        let figure = self.show(self.figure());
        (!is_met).then(|| format!("{}: {figure}, and the goal is {bound}", self.work))
    }

    /// Describes each of its figures that is worse than that of `record` by more than the margin.
    pub fn regressions(&self, record: &Self) -> Vec<String> {
        let pairs = [
            ("", Some((self.figure(), record.figure()))),
            (
                ", without pairs",
                self.unpaired_figure().zip(record.unpaired_figure()),
            ),
        ];
        let mut found = Vec::new();
        for (which, pair) in pairs {
            let (Some((now, before)), Some(margin)) = (pair, self.margin) else {
                continue;
            };
            let worsening = match self.unit {
                Unit::Bandwidth | Unit::Flops | Unit::OpsPerSecond => before / now,
                Unit::Seconds | Unit::Bytes | Unit::Count | Unit::Relative => now / before,
            };
            if worsening > 1.0 + margin {
                let [now, before] = [now, before].map(|figure| self.show(figure));
                found.push(format!(
                    "{}{which}: {now}, and the record is {before}",
                    self.work
                ));
            }
        }
        found
    }

    /// Prints it as soon as it is known, so that a run that is cut short loses only the later rows.
    pub fn announce(&self) {
        let [work, ours, baseline, ratio, _, goal, _] = self.cells();
        eprintln!("| {} |", [work, ours, baseline, ratio, goal].join(" | "));
    }

    /// Keeps four digits, which is more than a measurement has.
    pub fn rounded(self) -> Self {
        let round = |value: f64| format!("{value:.3e}").parse::<f64>().unwrap();
        Self {
            ours: round(self.ours),
            baseline: self.baseline.map(round),
            unpaired: self.unpaired.map(round),
            ..self
        }
    }

    /// The goal as it is shown, and whether it is met.
    fn bound(&self) -> Option<(String, bool)> {
        Some(match self.goal? {
            Goal::AtMost(bound) => (format!("≤ {}", self.show(bound)), self.figure() <= bound),
            Goal::AtLeast(bound) => (format!("≥ {}", self.show(bound)), self.figure() >= bound),
        })
    }

    fn show(&self, figure: f64) -> String {
        match self.baseline {
            Some(_) => ratio(figure),
            None => self.unit.show(figure),
        }
    }

    /// One for each of [`HEADING`].
    fn cells(&self) -> [String; 7] {
        let goal = self.bound().map(
            |(bound, is_met)| {
                if is_met { bound } else { bound + " **missed**" }
            },
        );
        [
            Some(self.work.clone()),
            Some(self.unit.show(self.ours)),
            self.baseline.map(|baseline| self.unit.show(baseline)),
            self.baseline.map(|_| ratio(self.figure())),
            self.unpaired_figure().map(ratio),
            goal,
            self.margin.map(|margin| format!("{:.0}%", 100.0 * margin)),
        ]
        .map(Option::unwrap_or_default)
    }
}

impl Unit {
    fn show(self, figure: f64) -> String {
        let (scale, suffix) = match self {
            _ if figure.is_nan() => return "wrong".into(),
            Self::Seconds if figure < 1e-3 => (1e6, "µs"),
            Self::Seconds => (1e3, "ms"),
            Self::Bytes => (1e-6, "MB"),
            Self::Bandwidth => (1e-9, "GB/s"),
            Self::Flops => (1e-9, "GFLOP/s"),
            Self::OpsPerSecond => (1e-6, "Mop/s"),
            Self::Count => return figure.to_string(),
            Self::Relative => return String::new(),
        };
        let figure = figure * scale;
        let decimals = [100.0, 10.0]
            .iter()
            .filter(|&&limit| figure < limit)
            .count();
        format!("{figure:.decimals$} {suffix}")
    }
}

pub fn ratio(ratio: f64) -> String {
    let decimals = if ratio < 0.2 { 3 } else { 2 };
    if ratio.is_finite() {
        format!("{ratio:.decimals$}x")
    } else {
        "wrong".into()
    }
}

/// The mean of the ratios of several kernels, whose name ends with `suffix`. The name has their
/// number too, so that the mean of a few is not held against the record of all.
pub fn geometric_mean(kernels: &[Row], suffix: &str) -> Option<Row> {
    let mean = |ratios: Vec<f64>| {
        (ratios.iter().map(|ratio| ratio.ln()).sum::<f64>() / ratios.len() as f64).exp()
    };
    let work = format!("**Geometric mean** of {} kernels{suffix}", kernels.len());
    let ours = mean(kernels.iter().map(Row::figure).collect());
    let unpaired: Option<_> = kernels.iter().map(Row::unpaired_figure).collect();
    (kernels.len() > 1).then(|| Row {
        unpaired: unpaired.map(mean),
        margin: Some(MEAN_MARGIN),
        ..Row::new(work, Unit::Relative, [ours, 1.0])
    })
}

const HEADING: [&str; 7] = [
    "Work",
    "Gangplank",
    "Baseline",
    "Ratio",
    "Without pairs",
    "Goal",
    "Margin",
];

/// The columns are aligned, for a terminal's sake, and those that are empty are left out.
pub fn markdown(rows: &[Row]) -> String {
    let mut lines: Vec<_> = rows.iter().map(Row::cells).collect();
    let is_used = |&column: &usize| lines.iter().any(|cells| !cells[column].is_empty());
    let columns: Vec<usize> = (0..HEADING.len()).filter(is_used).collect();
    lines.insert(0, HEADING.map(String::from));
    let widths: [usize; 7] = std::array::from_fn(|column| {
        let widths = lines.iter().map(|cells| cells[column].chars().count());
        widths.max().unwrap_or(0)
    });
    lines.insert(1, widths.map(|width| "-".repeat(width)));
    let mut text = String::new();
    for cells in &lines {
        for &column in &columns {
            text += &format!("| {:1$} ", cells[column], widths[column]);
        }
        text += "|\n";
    }
    text
}
