//! `--chart`: curves over the sizes of a sweep, or else a bar for each line of the source.

mod svg;

use self::svg::{CHARACTER, Canvas, FAINT, GRID, INK, Scale, round, time_tick};
use super::measure::Spread;
use super::report::{LineTimes, Rate, Report};
use crate::table;

/// People who are blind to some colours can tell these apart.
const COLOURS: [&str; 6] = [
    "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9",
];
const WIDTH: f64 = 900.0;
const MARGIN: f64 = 16.0;
const ROW: f64 = 22.0;
/// Of each case. The rest are too small to see.
const MAX_BARS: usize = 20;

/// The reports of one case, at each size.
struct Series<'a> {
    colour: &'static str,
    reports: Vec<&'a Report>,
}

pub fn svg(reports: &[Report]) -> String {
    let first = &reports[0];
    let cases = reports.iter().filter(|it| it.size == first.size).count();
    let series = |(number, &colour)| Series {
        colour,
        reports: reports.iter().skip(number).step_by(cases).collect(),
    };
    let series: Vec<Series> = (0..cases).zip(COLOURS.iter().cycle()).map(series).collect();

    let mut canvas = Canvas::default();
    canvas.heading(
        [MARGIN, 24.0],
        &format!("{} ({})", first.device, first.backend),
    );
    let mut top = 34.0;
    for Series { colour, reports } in &series {
        canvas.rectangle([MARGIN, top], [11.0, 11.0], colour);
        canvas.text([MARGIN + 17.0, top + 10.0], "start", INK, &reports[0].label);
        top += 18.0;
    }
    let bottom = match first.size {
        Some(_) => curves(&mut canvas, &series, top),
        None => bars(&mut canvas, &series, top),
    };
    canvas.finish([WIDTH, bottom])
}

/// The device's time where that is known, and otherwise the whole run's.
fn time_of(report: &Report) -> &Spread {
    let on_device = report.total.as_ref().and_then(|it| it.seconds.as_ref());
    on_device.unwrap_or(&report.run_seconds)
}

/// Draws from `top` down, and gives the bottom.
fn bars(canvas: &mut Canvas, series: &[Series], top: f64) -> f64 {
    let mut rows: Vec<(&str, &str, &Spread, String)> = Vec::new();
    for Series { colour, reports } in series {
        let report = reports[0];
        let count = rows.len();
        for line in report.lines.iter().take(MAX_BARS) {
            if let Some(seconds) = &line.seconds {
                rows.push((line.place(), colour, seconds, shares(line)));
            }
        }
        if rows.len() == count {
            rows.push((
                "(the whole run)",
                colour,
                &report.run_seconds,
                String::new(),
            ));
        }
    }
    // The cases of one line go together.
    let places: Vec<&str> = rows.iter().map(|row| row.0).collect();
    rows.sort_by_key(|row| places.iter().position(|place| *place == row.0));

    let longest = places
        .iter()
        .map(|place| shorten(place).chars().count())
        .max();
    let left = 2.0 * MARGIN + CHARACTER * longest.unwrap_or(0) as f64;
    let right = WIDTH - 340.0;
    let most = rows.iter().map(|row| row.2.median + row.2.deviation);
    let scale = Scale::linear(most.fold(0.0, f64::max), [left, right]);
    canvas.heading(
        [MARGIN, top + 20.0],
        "Time of a run: the median, and the median distance from it",
    );
    let top = top + 32.0;
    let bottom = top + ROW * rows.len() as f64;
    for &tick in &scale.ticks {
        let x = scale.place(tick);
        canvas.line(&[[x, top], [x, bottom]], GRID, 1.0);
        canvas.text([x, bottom + 16.0], "middle", FAINT, &time_tick(tick));
    }
    for (number, (place, colour, seconds, shares)) in rows.into_iter().enumerate() {
        let y = top + ROW * (number as f64 + 0.5);
        canvas.text([left - 8.0, y + 4.0], "end", INK, &shorten(place));
        canvas.rectangle(
            [left, y - 8.0],
            [scale.place(seconds.median) - left, 16.0],
            colour,
        );
        let ends =
            [-1.0, 1.0].map(|side| [scale.place(seconds.median + side * seconds.deviation), y]);
        canvas.line(&ends, INK, 1.0);
        canvas.text(
            [right + 66.0, y + 4.0],
            "end",
            INK,
            &table::time(seconds.median),
        );
        canvas.text([right + 76.0, y + 4.0], "start", FAINT, &shares);
    }
    bottom + 30.0
}

/// The end of a long path.
fn shorten(place: &str) -> String {
    const MOST: usize = 40;
    match place.char_indices().nth_back(MOST) {
        Some((at, _)) => format!("…{}", &place[at..]),
        None => place.to_owned(),
    }
}

/// The rate that is nearer to its peak.
fn shares(line: &LineTimes) -> String {
    let share = |rate: &Rate| rate.share.unwrap_or(0.0);
    let rates = [
        (line.arithmetic, "FLOP", "the peak"),
        (line.memory, "B", "a copy"),
    ];
    let known = rates
        .into_iter()
        .filter_map(|(rate, unit, peak)| Some((rate?, unit, peak)));
    let Some((rate, unit, peak)) = known.max_by(|a, b| share(&a.0).total_cmp(&share(&b.0))) else {
        return String::new();
    };
    let figure = table::rate(rate.per_second, unit);
    match rate.share {
        Some(share) => format!("{figure}, {:.0}% of {peak}", 100.0 * share),
        None => figure,
    }
}

/// One quantity over the sizes.
struct Panel {
    title: &'static str,
    /// That of a rate. A time has none.
    unit: Option<&'static str>,
    value: fn(&Report) -> Option<f64>,
    peak: fn(&Report) -> Option<f64>,
}

fn peak_of(rate: Option<Rate>) -> Option<f64> {
    Some(rate?.per_second / rate?.share?)
}

const PANELS: [Panel; 3] = [
    Panel {
        title: "Time",
        unit: None,
        value: |report| Some(time_of(report).median),
        peak: |_| None,
    },
    Panel {
        title: "Memory",
        unit: Some("B"),
        value: |report| Some(report.total.as_ref()?.memory?.per_second),
        peak: |report| peak_of(report.total.as_ref()?.memory),
    },
    Panel {
        title: "Arithmetic",
        unit: Some("FLOP"),
        value: |report| Some(report.total.as_ref()?.arithmetic?.per_second),
        peak: |report| peak_of(report.total.as_ref()?.arithmetic),
    },
];

/// Draws a panel under another from `top` down, and gives the bottom.
fn curves(canvas: &mut Canvas, series: &[Series], mut top: f64) -> f64 {
    const HEIGHT: f64 = 170.0;
    let [left, right] = [110.0, WIDTH - 40.0];
    let size = |report: &Report| report.size.as_ref().map_or(1, |it| it.value);
    let all = || series.iter().flat_map(|it| it.reports.iter().copied());
    let across = Scale::logarithmic(2.0, all().map(|it| size(it) as f64), [left, right]);
    let name = all()
        .find_map(|it| it.size.as_ref())
        .map_or("", |it| &it.name);

    for panel in &PANELS {
        let values = || all().filter_map(panel.value);
        if values().next().is_none() {
            continue;
        }
        canvas.heading([MARGIN, top + 20.0], panel.title);
        top += 38.0;
        let bottom = top + HEIGHT;
        // A peak that is far above would flatten the curves.
        let most = values().fold(0.0, f64::max);
        let peak = all().filter_map(panel.peak).next_back();
        let peak = peak.filter(|&peak| peak <= 5.0 * most);
        let up = match panel.unit {
            Some(_) => Scale::linear(most.max(peak.unwrap_or(0.0)), [bottom, top]),
            None => Scale::logarithmic(10.0, values(), [bottom, top]),
        };
        for &tick in &up.ticks {
            let y = up.place(tick);
            let label = panel
                .unit
                .map_or(time_tick(tick), |it| round(&table::rate(tick, it)));
            canvas.line(&[[left, y], [right, y]], GRID, 1.0);
            canvas.text([left - 8.0, y + 4.0], "end", FAINT, &label);
        }
        for &tick in across.ticks.iter().step_by(across.ticks.len().div_ceil(16)) {
            let x = across.place(tick);
            canvas.line(&[[x, top], [x, bottom]], GRID, 1.0);
            canvas.text([x, bottom + 16.0], "middle", FAINT, &size_tick(tick));
        }
        if let Some(peak) = peak {
            let y = up.place(peak);
            canvas.dashed_line(&[[left, y], [right, y]], INK);
            canvas.text([right - 6.0, y - 5.0], "end", INK, "measured peak");
        }
        for Series { colour, reports } in series {
            let point = |&report: &&Report| {
                Some([
                    across.place(size(report) as f64),
                    up.place((panel.value)(report)?),
                ])
            };
            let points: Vec<_> = reports.iter().filter_map(point).collect();
            canvas.line(&points, colour, 2.0);
            for point in points {
                canvas.dot(point, colour);
            }
        }
        top = bottom + 22.0;
    }
    canvas.text([(left + right) / 2.0, top + 14.0], "middle", INK, name);
    top + 28.0
}

/// A power of two, as `--sweep` takes it.
fn size_tick(size: f64) -> String {
    let size = size as u64;
    let units = [(30, "G"), (20, "M"), (10, "K")];
    match units.into_iter().find(|unit| size >> unit.0 > 0) {
        Some((bits, unit)) => format!("{}{unit}", size >> bits),
        None => size.to_string(),
    }
}
