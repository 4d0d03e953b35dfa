//! The few shapes and scales that the charts are made of.

use crate::table;

pub const INK: &str = "#222";
pub const FAINT: &str = "#666";
pub const GRID: &str = "#e2e2e2";
/// The width that a character takes, at about the most.
pub const CHARACTER: f64 = 6.8;

#[derive(Default)]
pub struct Canvas(String);

impl Canvas {
    /// `anchor` is `start`, `middle` or `end`.
    pub fn text(&mut self, [x, y]: [f64; 2], anchor: &str, colour: &str, text: &str) {
        self.0 += &format!(
            "<text x=\"{x:.1}\" y=\"{y:.1}\" text-anchor=\"{anchor}\" fill=\"{colour}\">{}</text>\n",
            escape(text)
        );
    }

    pub fn heading(&mut self, [x, y]: [f64; 2], text: &str) {
        self.0 += "<g font-weight=\"bold\" font-size=\"13\">";
        self.text([x, y], "start", INK, text);
        self.0 += "</g>\n";
    }

    pub fn rectangle(&mut self, [x, y]: [f64; 2], [width, height]: [f64; 2], colour: &str) {
        self.0 += &format!(
            "<rect x=\"{x:.1}\" y=\"{y:.1}\" width=\"{width:.1}\" height=\"{height:.1}\" \
             fill=\"{colour}\"/>\n"
        );
    }

    pub fn dot(&mut self, [x, y]: [f64; 2], colour: &str) {
        self.0 += &format!("<circle cx=\"{x:.1}\" cy=\"{y:.1}\" r=\"3\" fill=\"{colour}\"/>\n");
    }

    pub fn line(&mut self, points: &[[f64; 2]], colour: &str, width: f64) {
        let points: Vec<_> = points
            .iter()
            .map(|[x, y]| format!("{x:.1},{y:.1}"))
            .collect();
        self.0 += &format!(
            "<polyline points=\"{}\" fill=\"none\" stroke=\"{colour}\" stroke-width=\"{width}\"/>\n",
            points.join(" ")
        );
    }

    pub fn dashed_line(&mut self, points: &[[f64; 2]], colour: &str) {
        self.0 += "<g stroke-dasharray=\"5 4\">";
        self.line(points, colour, 1.0);
        self.0 += "</g>\n";
    }

    pub fn finish(self, [width, height]: [f64; 2]) -> String {
        format!(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width:.0}\" height=\"{height:.0}\" \
             viewBox=\"0 0 {width:.0} {height:.0}\" font-family=\"sans-serif\" font-size=\"12\">\n\
             <rect width=\"100%\" height=\"100%\" fill=\"white\"/>\n{}</svg>\n",
            self.0
        )
    }
}

fn escape(text: &str) -> String {
    let text = text.replace(char::is_control, "\u{fffd}");
    text.replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
}

/// Maps values to places on the canvas.
pub struct Scale {
    /// The round values that are marked. The first and the last are its ends.
    pub ticks: Vec<f64>,
    is_logarithmic: bool,
    places: [f64; 2],
}

impl Scale {
    /// From 0 to a round number of at least `most`.
    pub fn linear(most: f64, places: [f64; 2]) -> Self {
        const MOST_STEPS: f64 = 6.0;
        let most = most.max(f64::EPSILON);
        let power = 10f64.powf((most / MOST_STEPS).log10().floor());
        let steps = [1.0, 2.0, 5.0].map(|factor| factor * power);
        let step = steps.into_iter().find(|step| most / step <= MOST_STEPS);
        let step = step.unwrap_or(10.0 * power);
        let count = (most / step).ceil() as u32;
        Self {
            ticks: (0..=count).map(|at| f64::from(at) * step).collect(),
            is_logarithmic: false,
            places,
        }
    }

    /// Over the powers of `base` around `values`, of which there is at least one.
    pub fn logarithmic(base: f64, values: impl Iterator<Item = f64>, places: [f64; 2]) -> Self {
        let powers = values.map(|value| value.max(f64::EPSILON).log2() / base.log2());
        let (low, high) = powers.fold((i32::MAX, i32::MIN), |(low, high), power| {
            (low.min(power.floor() as i32), high.max(power.ceil() as i32))
        });
        Self {
            ticks: (low..=high.max(low + 1)).map(|it| base.powi(it)).collect(),
            is_logarithmic: true,
            places,
        }
    }

    pub fn place(&self, value: f64) -> f64 {
        let [low, high] = [self.ticks[0], self.ticks[self.ticks.len() - 1]];
        let share = if self.is_logarithmic {
            (value.max(low) / low).ln() / (high / low).ln()
        } else {
            (value - low) / (high - low)
        };
        self.places[0] + share * (self.places[1] - self.places[0])
    }
}

/// A figure of [`table`]'s, without the zeros after its point.
pub fn round(figure: &str) -> String {
    let (number, unit) = figure.split_once(' ').unwrap_or((figure, ""));
    match number.trim_end_matches('0').trim_end_matches('.') {
        "0" => "0".into(),
        number => format!("{number} {unit}"),
    }
}

/// The label of a tick. It is made a little larger, so that rounding can't cost it its unit.
pub fn time_tick(seconds: f64) -> String {
    round(&table::time(seconds * (1.0 + 1e-9)))
}
