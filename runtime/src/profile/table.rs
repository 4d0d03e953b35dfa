//! Figures for people to read.

use crate::stats::Line;

/// The first column is set to the left, and the others to the right.
pub fn render<const COLUMNS: usize>(
    heading: [&str; COLUMNS],
    rows: impl IntoIterator<Item = [String; COLUMNS]>,
) -> String {
    render_with(1, heading, rows)
}

/// So many columns are set to the `left`. A column with nothing under its heading is left out.
pub fn render_with<Row: AsRef<[String]>>(
    left: usize,
    heading: impl IntoIterator<Item = impl AsRef<str>>,
    rows: impl IntoIterator<Item = Row>,
) -> String {
    let rows: Vec<Row> = rows.into_iter().collect();
    let mut lines = vec![String::new(); 1 + rows.len()];
    for (column, title) in heading.into_iter().enumerate() {
        let cells = rows.iter().map(|row| row.as_ref()[column].as_str());
        if !rows.is_empty() && cells.clone().all(str::is_empty) {
            continue;
        }
        let cells = [title.as_ref()].into_iter().chain(cells);
        let widths = cells.clone().map(|cell| cell.chars().count());
        let width = widths.max().unwrap_or(0);
        for (line, cell) in lines.iter_mut().zip(cells) {
            // Names come from the user's files, and must not drive a terminal.
            let cell = cell.replace(char::is_control, "\u{fffd}");
            *line += &if column < left {
                format!("{cell:width$}  ")
            } else {
                format!("{cell:>width$}  ")
            };
        }
    }
    let ended = lines.iter().flat_map(|line| [line.trim_end(), "\n"]);
    ended.collect()
}

/// To three or four digits.
pub fn time(seconds: f64) -> String {
    scaled(seconds, &[(1.0, "s"), (1e-3, "ms"), (1e-6, "us")])
}

pub fn size(bytes: u64) -> String {
    let units = [(30, "GiB"), (20, "MiB"), (10, "KiB")];
    match units.into_iter().find(|unit| bytes >> unit.0 > 0) {
        Some((bits, unit)) => format!("{:.2} {unit}", bytes as f64 / f64::from(1 << bits)),
        None => format!("{bytes} B"),
    }
}

/// So many of `unit` a second, with a prefix that counts in thousands.
pub fn rate(per_second: f64, unit: &str) -> String {
    let prefixes = [(1e12, "T"), (1e9, "G"), (1e6, "M"), (1e3, "k")];
    format!("{}{unit}/s", scaled(per_second, &prefixes))
}

/// The bytes and the float operations of a line in a second. One that is unknown or 0 is empty.
pub fn rates(line: &Line) -> [String; 2] {
    let operations = line.operations.map_or(0, |[a, b]| a.saturating_add(b));
    [(line.bytes, "B"), (operations, "FLOP")].map(|(amount, unit)| match line.seconds {
        Some(seconds) if seconds > 0.0 && amount > 0 => rate(amount as f64 / seconds, unit),
        _ => String::new(),
    })
}

pub fn percent(share: f64) -> String {
    if share.is_finite() {
        format!("{:.1}%", 100.0 * share)
    } else {
        "-".into()
    }
}

/// In the first of `units` that it fills, or else in the last.
fn scaled(value: f64, units: &[(f64, &str)]) -> String {
    let filled = units.iter().find(|unit| value >= unit.0);
    let (scale, unit) = filled.or(units.last()).expect("there is a unit");
    let value = value / scale;
    format!("{value:.*} {unit}", if value < 10.0 { 2 } else { 1 })
}
