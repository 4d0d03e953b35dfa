//! The kernels' times as an SVG: bars that start from the tuned shader's time, on a logarithmic
//! axis.

use std::fmt::Write;

use super::table::Row;

const WIDTH: f64 = 800.0;
/// The edges of the plot.
const LEFT: f64 = 330.0;
const RIGHT: f64 = WIDTH - 50.0;
const TOP: f64 = 70.0;
const ROW_HEIGHT: f64 = 26.0;
const SERIES: [(&str, &str); 2] = [("Gangplank", "#0b6bcb"), ("Without pairs", "#d9822b")];

pub fn svg(kernels: &[&Row]) -> String {
    let ratios = |row: &&Row| [Some(row.figure()), row.unpaired_figure()];
    let powers = kernels.iter().flat_map(ratios).flatten().map(f64::log2);
    let (low, high) = powers.fold((-1.0, 1.0), |(low, high), power| {
        (power.floor().min(low), power.ceil().max(high))
    });
    let x = |power: f64| (LEFT + (power - low) / (high - low) * (RIGHT - LEFT)).round();
    let bottom = TOP + ROW_HEIGHT * kernels.len() as f64;

    let mut shapes = text(
        10.0,
        20.0,
        "start",
        "Time relative to tuned WGSL. Left is faster.",
    );
    for (at, (name, colour)) in [10.0, 110.0].into_iter().zip(SERIES) {
        shapes += &(rectangle([at, at + 10.0], [32.0, 42.0], colour)
            + &text(at + 14.0, 41.0, "start", name));
    }
    for power in low as i32..=high as i32 {
        let at = x(power.into());
        let colour = if power == 0 { "#333" } else { "#ddd" };
        shapes += &rectangle([at, at + 1.0], [TOP, bottom], colour);
        shapes += &text(at, TOP - 6.0, "middle", &format!("{}x", 2f64.powi(power)));
    }
    for (number, row) in kernels.iter().enumerate() {
        let top = TOP + ROW_HEIGHT * number as f64;
        shapes += &text(LEFT - 36.0, top + 17.0, "end", &row.work.replace('`', ""));
        for ((ratio, (_, colour)), top) in ratios(row)
            .into_iter()
            .zip(SERIES)
            .zip([top + 3.0, top + 13.0])
        {
            let Some(ratio) = ratio else { continue };
            let end = x(ratio.log2());
            let one = x(0.0);
            let (gap, anchor) = if ratio < 1.0 {
                (-4.0, "end")
            } else {
                (4.0, "start")
            };
            shapes += &rectangle([end.min(one), end.max(one) + 1.0], [top, top + 9.0], colour);
            let _ = writeln!(
                shapes,
                r#"<g font-size="10">{}</g>"#,
                text(end + gap, top + 8.0, anchor, &format!("{ratio:.2}"))
            );
        }
    }
    let size = format!("{WIDTH} {}", bottom + 10.0);
    let background = rectangle([0.0, WIDTH], [0.0, bottom + 10.0], "white");
    let style = r#"font-family="sans-serif" font-size="12""#;
    format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 0 {size}\" {style}>\n\
         {background}{shapes}</svg>\n"
    )
}

fn rectangle([left, right]: [f64; 2], [top, bottom]: [f64; 2], colour: &str) -> String {
    let width = right - left;
    let height = bottom - top;
    format!(
        "<rect x=\"{left}\" y=\"{top}\" width=\"{width}\" height=\"{height}\" fill=\"{colour}\"/>\n"
    )
}

fn text(x: f64, y: f64, anchor: &str, words: &str) -> String {
    let words = words.replace('&', "&amp;").replace('<', "&lt;");
    format!("<text x=\"{x}\" y=\"{y}\" text-anchor=\"{anchor}\">{words}</text>\n")
}
