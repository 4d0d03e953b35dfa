//! Reports as text.

use gangplank::session::tuning::Tuned;

use super::{LineTimes, Rate, Report};
use crate::bench::compare::{Change, Verdict};
use crate::bench::measure::{Rounds, Spread};
use crate::bench::peaks::Peaks;
use crate::bench::stages::Stage;
use crate::table;

/// `reports` has every case of one size before those of the next.
pub fn tables(reports: &[Report]) -> String {
    let first = &reports[0];
    let Rounds { warmup, runs } = first.rounds;
    let is_alone = reports.iter().all(|report| report.label == first.label);
    let subject = if is_alone { &first.label } else { "In turn" };
    let mut parts = vec![format!(
        "{subject} on {} ({}). Runs: {runs}, after {warmup} to warm up.\n{}",
        first.device,
        first.backend,
        peaks(&first.peaks)
    )];
    if !first.tuned.is_empty() {
        let heading = [
            "Tuned offload",
            "Tile",
            "Block",
            "Strip",
            "Tried",
            "Rejected",
            "Before",
            "After",
        ];
        parts.push(table::render(heading, first.tuned.iter().map(tuned_row)));
    }
    if let Some(size) = &first.size {
        parts.push(sweep(reports, &size.name, is_alone));
    } else {
        for report in reports {
            if reports.len() > 1 {
                parts.push(format!("== {}\n", report.label));
            }
            parts.extend(stages(report));
            parts.push(kernels(report));
        }
    }
    let against_first = format!("Against {}", first.label);
    parts.extend(changes(&against_first, reports, |it| &it.against_first));
    parts.extend(changes("Against the baseline", reports, |it| {
        &it.against_baseline
    }));
    parts.join("\n")
}

fn peaks(peaks: &Peaks) -> String {
    let copying = peaks
        .bytes_per_second
        .map(|peak| format!("{} to copy", table::rate(peak, "B")));
    let computing = peaks.operations_per_second.into_iter().zip(["f32", "f64"]);
    let computing =
        computing.filter_map(|(peak, ty)| Some(format!("{} of {ty}", table::rate(peak?, "FLOP"))));
    let all: Vec<String> = copying.into_iter().chain(computing).collect();
    if all.is_empty() {
        return String::new();
    }
    format!("Measured peaks: {}.\n", all.join(", "))
}

fn stages(report: &Report) -> Option<String> {
    if report.stages.is_empty() {
        return None;
    }
    let row = |Stage { name, seconds }: &Stage| {
        [&[name.to_string()][..], &figures(Some(seconds))].concat()
    };
    let heading = ["Compile stage", "Median", "+/-", "Min", "Max"];
    Some(table::render_with(
        1,
        heading,
        report.stages.iter().map(row),
    ))
}

fn kernels(report: &Report) -> String {
    let row = |line: &LineTimes| {
        let names = [
            line.location.clone(),
            line.name.clone(),
            line.launches.to_string(),
        ];
        [
            &names[..],
            &figures(line.seconds.as_ref()),
            &rates(Some(line)),
        ]
        .concat()
    };
    let mut rows: Vec<_> = report.lines.iter().map(row).collect();
    if rows.len() > 1 {
        rows.extend(report.total.iter().map(row));
    }
    let names = ["(the whole run)", "", ""].map(str::to_owned);
    rows.push(
        [
            &names[..],
            &figures(Some(&report.run_seconds)),
            &rates(None),
        ]
        .concat(),
    );
    let heading = ["Line", "Kernel", "Launches", "Median", "+/-", "Min", "Max"];
    table::render_with(2, heading.into_iter().chain(RATES), rows)
}

/// A row for each case, with all its kernels together.
fn sweep(reports: &[Report], name: &str, is_alone: bool) -> String {
    let row = |report: &Report| {
        let label = if is_alone { "" } else { &report.label };
        let size = report.size.as_ref().map_or(0, |size| size.value);
        let mut row = vec![label.to_owned(), size.to_string()];
        match &report.total {
            Some(total) => row.extend(figures(total.seconds.as_ref()).into_iter().take(2)),
            None => row.extend([String::new(), String::new()]),
        }
        row.extend(rates(report.total.as_ref()));
        row.push(table::time(report.run_seconds.median));
        row
    };
    let heading = ["Case", name, "Kernels", "+/-"]
        .into_iter()
        .chain(RATES)
        .chain(["Whole run"]);
    table::render_with(1, heading, reports.iter().map(row))
}

fn changes(title: &str, reports: &[Report], pick: fn(&Report) -> &Vec<Change>) -> Option<String> {
    let percent = |ratio: f64| format!("{:+.1}%", 100.0 * (ratio - 1.0));
    let mut rows = Vec::new();
    for report in reports {
        let case = if reports.len() > 1 {
            report.title()
        } else {
            String::new()
        };
        for change in pick(report) {
            let interval = change.interval.map(|ends| ends.map(percent).join(" to "));
            let verdict = match change.verdict {
                Verdict::Slower => "slower",
                Verdict::Faster => "faster",
                Verdict::Same => "same",
                Verdict::Unclear => "unclear",
            };
            rows.push([
                change.what.clone(),
                case.clone(),
                table::time(change.old),
                table::time(change.new),
                percent(change.ratio),
                interval.unwrap_or("too few runs".into()),
                change.rounds.to_string(),
                verdict.into(),
            ]);
        }
    }
    let heading = [
        title, "Case", "There", "Here", "Change", "Interval", "Rounds", "Verdict",
    ];
    (!rows.is_empty()).then(|| table::render_with(2, heading, rows))
}

const RATES: [&str; 5] = ["Memory", "Of peak", "Arithmetic", "Of peak", "Bound by"];

fn rates(line: Option<&LineTimes>) -> [String; 5] {
    let cells = |rate: Option<Rate>, unit| {
        let share = rate.and_then(|it| it.share).map(table::percent);
        [rate.map(|it| table::rate(it.per_second, unit)), share]
    };
    let [bytes, of_copying] = cells(line.and_then(|it| it.memory), "B");
    let [operations, of_computing] = cells(line.and_then(|it| it.arithmetic), "FLOP");
    let bound = line.and_then(LineTimes::bound).map(str::to_owned);
    [bytes, of_copying, operations, of_computing, bound].map(Option::unwrap_or_default)
}

fn tuned_row(tuned: &Tuned) -> [String; 8] {
    let [tile, block] = [tuned.tile, tuned.block]
        .map(|pair| pair.map_or("default".into(), |[x, y]| format!("{x}x{y}")));
    let strip = tuned
        .strip
        .map_or("default".into(), |steps| steps.to_string());
    let [before, after] = [tuned.untuned_seconds, tuned.tuned_seconds].map(table::time);
    let [tried, rejected] = [tuned.tried, tuned.rejected].map(|count| count.to_string());
    let offload = tuned.offload.clone();
    [offload, tile, block, strip, tried, rejected, before, after]
}

fn figures(seconds: Option<&Spread>) -> [String; 4] {
    let Some(spread) = seconds else {
        return ["no timestamps", "-", "-", "-"].map(str::to_owned);
    };
    let [median, min, max] = [spread.median, spread.min, spread.max].map(table::time);
    let deviation = table::percent(spread.deviation / spread.median);
    [median, deviation, min, max]
}
