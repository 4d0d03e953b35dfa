//! What the README and the manual show of the recorded figures.

use std::path::PathBuf;

use super::table::{Row, Unit, markdown, ratio};
use super::{Figures, chart, in_repository};

const PAGES: [&str; 2] = ["README.md", "docs/reference/performance.md"];
const CHART: &str = "docs/reference/performance.svg";

/// Each file that shows figures, with the text that it should have.
pub fn all(figures: &Figures) -> Vec<(PathBuf, String)> {
    let chart = chart::svg(&kernels(figures));
    let mut files = vec![(in_repository(CHART), chart)];
    for path in PAGES.map(in_repository) {
        let written = std::fs::read_to_string(&path).unwrap();
        files.push((path, regenerate(&written, |name| block(figures, name))));
    }
    files
}

/// Replaces each part of a page between `<!-- generated: ARGUMENT -->` and `<!-- end -->`.
pub fn regenerate(page: &str, generate: impl Fn(&str) -> String) -> String {
    let mut parts = page.split("<!-- generated: ");
    let mut current = parts.next().unwrap().to_owned();
    assert!(current != page, "the page has nothing generated");
    for part in parts {
        let (argument, rest) = part.split_once(" -->").unwrap();
        let rest = &rest[rest.find("<!-- end -->").unwrap()..];
        current += &format!(
            "<!-- generated: {argument} -->\n{}{rest}",
            generate(argument)
        );
    }
    current
}

/// `argument` is `headlines`, or the names of tables that are shown as one.
fn block(figures: &Figures, argument: &str) -> String {
    if argument == "headlines" {
        return headlines(figures);
    }
    let mut text = String::new();
    let mut rows = Vec::new();
    for name in argument.split(' ') {
        let table = &figures.0[name];
        // The page says that all were measured as the kernels were, unless they say otherwise.
        let is_said = table.conditions == figures.0["kernels"].conditions && name != "kernels";
        if !is_said && !text.contains(&table.conditions) {
            text += &format!("{}\n\n", table.conditions);
        }
        rows.extend(table.rows.iter().cloned());
    }
    text + &markdown(&rows)
}

/// The row of each kernel, without that of their mean.
fn kernels(figures: &Figures) -> Vec<&Row> {
    let rows = figures.0["kernels"].rows.iter();
    rows.filter(|row| row.unit != Unit::Relative).collect()
}

fn headlines(figures: &Figures) -> String {
    let row = |table: &str, start: &str| {
        let mut rows = figures.0[table].rows.iter();
        let found = rows.find(|row| row.work.starts_with(start));
        found.unwrap_or_else(|| panic!("no row of `{table}` starts with `{start}`"))
    };
    let kernels = kernels(figures);
    let summary = |figure: fn(&Row) -> Option<f64>| {
        let Some(mean) = figure(row("kernels", "**Geometric mean**")) else {
            return "Not measured".to_owned();
        };
        let worst = kernels
            .iter()
            .filter_map(|row| figure(row))
            .fold(0.0, f64::max);
        let [mean, worst] = [mean, worst].map(ratio);
        format!("{mean} in the geometric mean, and {worst} at worst")
    };
    let paired = summary(|row| Some(row.figure()));
    let unpaired = summary(Row::unpaired_figure);
    let [triad, stencil, launches, compile] = [
        ("fortran", "A triad"),
        ("fortran", "A stencil"),
        ("launches", "1,000 dependent launches"),
        ("compile", "1,000 kernels, every preset: CPU time"),
    ]
    .map(|(table, start)| ratio(row(table, start).figure()));
    let count = kernels.len();
    let conditions = &figures.0["kernels"].conditions;
    format!(
        "{conditions}\n\n\
         | Work | Against | Time |\n\
         |---|---|---|\n\
         | {count} plain loop nests, from saxpy to conjugate gradients | Tuned WGSL | {paired} |\n\
         | The same, without the paired loads that only a software driver gains from \
         | Tuned WGSL | {unpaired} |\n\
         | A triad and a stencil in Fortran | The same loops in MLIR | {triad} and {stencil} |\n\
         | 1,000 dependent launches | wgpu alone | {launches} |\n\
         | Compiling 1,000 kernels for every preset, as is the default, in CPU time \
         | `mlir-opt`, for one target | {compile} |\n"
    )
}
