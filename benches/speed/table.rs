//! The figures, their verdicts, and the table that shows them.

use super::iree;

#[derive(Clone)]
pub struct Row {
    pub work: String,
    pub unit: Unit,
    /// NaN if its results were wrong.
    pub ours: f64,
    pub baseline: f64,
    pub target: Option<Target>,
    /// Ours is to be faster.
    pub iree: Option<iree::Outcome>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Unit {
    Seconds,
    Bytes,
    Bandwidth,
    Flops,
    Count,
    /// Only the ratios mean anything.
    Relative,
}

/// For the ratio of ours to the baseline.
#[derive(Clone, Copy)]
pub enum Target {
    AtMost(f64),
    AtLeast(f64),
}

impl Row {
    pub fn new(
        work: String,
        unit: Unit,
        [ours, baseline]: [f64; 2],
        target: Option<Target>,
    ) -> Self {
        Self {
            work,
            unit,
            ours,
            baseline,
            target,
            iree: None,
        }
    }

    pub fn holds(&self) -> bool {
        self.meets_target() && self.beats_iree()
    }

    /// As soon as it is known, so that a run that is cut short loses only the later rows.
    pub fn announce(&self) {
        eprintln!("| {} |", self.cells()[..5].join(" | "));
    }

    fn meets_target(&self) -> bool {
        match self.target {
            Some(Target::AtMost(ratio)) => self.ours <= ratio * self.baseline,
            Some(Target::AtLeast(ratio)) => self.ours >= ratio * self.baseline,
            None => true,
        }
    }

    fn beats_iree(&self) -> bool {
        self.iree_time().is_none_or(|iree| self.ours < iree)
    }

    pub fn iree_time(&self) -> Option<f64> {
        self.iree?.ok()
    }

    fn cells(&self) -> [String; 7] {
        let verdict = |holds| if holds { "" } else { " **missed**" };
        let target = self.target.map(|target| match target {
            Target::AtMost(bound) => format!("≤ {}{}", ratio(bound), verdict(self.meets_target())),
            Target::AtLeast(bound) => format!("≥ {}{}", ratio(bound), verdict(self.meets_target())),
        });
        let iree = self
            .iree
            .map(|outcome| outcome.map_or_else(Into::into, |time| self.unit.show(time)));
        let to_iree = self
            .iree_time()
            .map(|iree| ratio(self.ours / iree) + verdict(self.beats_iree()));
        let [target, iree, to_iree] = [target, iree, to_iree].map(Option::unwrap_or_default);
        let [ours, baseline] = [self.ours, self.baseline].map(|figure| self.unit.show(figure));
        [
            self.work.clone(),
            ours,
            baseline,
            ratio(self.ours / self.baseline),
            target,
            iree,
            to_iree,
        ]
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

fn ratio(ratio: f64) -> String {
    let decimals = if ratio < 0.2 { 3 } else { 2 };
    if ratio.is_finite() {
        format!("{ratio:.decimals$}x")
    } else {
        String::new()
    }
}

/// Against IREE, only of the kernels that it gets right.
pub fn geometric_mean(kernels: &[Row]) -> Option<Row> {
    let mean = |ratios: Vec<f64>| {
        (!ratios.is_empty()).then(|| {
            (ratios.iter().map(|ratio| ratio.ln()).sum::<f64>() / ratios.len() as f64).exp()
        })
    };
    let ours = mean(kernels.iter().map(|row| row.ours / row.baseline).collect())?;
    let iree = mean(
        kernels
            .iter()
            .filter_map(|row| Some(row.iree_time()? / row.ours))
            .collect(),
    );
    let row = Row::new(
        "**Geometric mean**".into(),
        Unit::Relative,
        [ours, 1.0],
        Some(Target::AtMost(1.0)),
    );
    (kernels.len() > 1).then_some(Row {
        iree: iree.map(|iree| Ok(iree * ours)),
        ..row
    })
}

/// With its columns aligned, for a terminal's sake.
pub fn markdown(rows: &[Row]) -> String {
    let heading = [
        "Work",
        "Gangplank",
        "Baseline",
        "Ratio",
        "Target",
        "IREE",
        "Ratio to IREE",
    ]
    .map(String::from);
    let mut lines: Vec<_> = std::iter::once(heading)
        .chain(rows.iter().map(Row::cells))
        .collect();
    let widths: [usize; 7] = std::array::from_fn(|column| {
        lines
            .iter()
            .map(|cells| cells[column].chars().count())
            .max()
            .unwrap_or(0)
    });
    lines.insert(1, widths.map(|width| "-".repeat(width)));
    let columns = if rows.iter().any(|row| row.iree.is_some()) {
        7
    } else {
        5
    };
    let line = |cells: &[String; 7]| {
        let cells = cells.iter().zip(widths).take(columns);
        cells
            .map(|(cell, width)| format!("| {cell:width$} "))
            .collect::<String>()
            + "|\n"
    };
    lines.iter().map(line).collect()
}
