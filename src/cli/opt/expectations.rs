//! `--verify-diagnostics`: comments such as `// expected-error @+1 {{text}}` say what must be
//! reported, and where.

use std::ops::Range;
use std::sync::LazyLock;

use gangplank_frontend::{Diagnostic, Loc, Source};
use regex_lite::{Captures, Regex};

static COMMENT: LazyLock<Regex> = LazyLock::new(|| {
    let severity = "expected-(error|note|warning|remark)(-re)?";
    let place = "(?:@([+-][0-9]+|above|below|unknown))?";
    Regex::new(&[severity, place, r"\{\{(.*)\}\}"].join(" *")).expect("it is well formed")
});

struct Expectation<'a> {
    comment: Loc,
    severity: &'a str,
    /// `None` for a diagnostic without a location.
    line: Option<usize>,
    text: &'a str,
    pattern: Result<Regex, regex_lite::Error>,
}

/// What is wrong, given that this `part` of `source` led to `error`. A note that nobody expected is
/// let through.
pub fn check(source: &Source, part: Range<usize>, error: Option<&Diagnostic>) -> Vec<Diagnostic> {
    let mut unmet = expectations(source, part);
    let mut complaints = Vec::new();
    let mut meet = |severity, loc, message: &str| {
        let line = source.line_column(loc).map(|(line, _)| line);
        let fits = |expected: &Expectation| {
            (expected.severity, expected.line) == (severity, line)
                && expected
                    .pattern
                    .as_ref()
                    .is_ok_and(|pattern| pattern.is_match(message))
        };
        unmet
            .iter()
            .position(fits)
            .map(|position| unmet.remove(position))
            .is_some()
    };
    if let Some(error) = error {
        if !meet("error", error.loc, &error.message) {
            complaints.push(Diagnostic::new(
                error.loc,
                format!("unexpected error: {}", error.message),
            ));
        }
        for (loc, note) in &error.notes {
            meet("note", *loc, note);
        }
    }
    for expected in unmet {
        let Expectation { severity, text, .. } = expected;
        let problem = match expected.pattern {
            Ok(_) => format!("expected {severity} \"{text}\" was not produced"),
            Err(error) => format!("invalid regular expression: {error}"),
        };
        complaints.push(Diagnostic::new(expected.comment, problem));
    }
    complaints
}

fn expectations(source: &Source, part: Range<usize>) -> Vec<Expectation<'_>> {
    let first_line = source
        .line_column(Loc(part.start as u32))
        .map_or(1, |(line, _)| line);
    let mut found = Vec::new();
    let mut offset = part.start;
    let lines = source.text()[part].split_inclusive('\n');
    let comments = lines
        .clone()
        .map(|line| line.contains("expected-").then(|| COMMENT.captures(line))?);
    let comments: Vec<Option<Captures>> = comments.collect();
    for (index, (line, comment)) in lines.zip(&comments).enumerate() {
        if let Some(comment) = comment {
            let group = |number| comment.get(number).map_or("", |found| found.as_str());
            let is_code = |&index: &usize| comments[index].is_none();
            let guilty = match group(3) {
                "unknown" => None,
                "above" => (0..index).rfind(is_code),
                "below" => (index..comments.len()).find(is_code),
                distance => Some(index.saturating_add_signed(distance.parse().unwrap_or(0))),
            };
            let pattern = if group(2).is_empty() {
                regex_lite::escape(group(4))
            } else {
                with_embedded_patterns(group(4))
            };
            let start = offset + comment.get(0).map_or(0, |found| found.start());
            found.push(Expectation {
                comment: Loc(start as u32),
                severity: group(1),
                line: guilty.map(|index| index + first_line),
                text: group(4),
                pattern: Regex::new(&pattern),
            });
        }
        offset += line.len();
    }
    found
}

/// Plain text, but for regular expressions between `{{` and `}}`.
fn with_embedded_patterns(text: &str) -> String {
    let piece = |piece: &str| match piece.split_once("}}") {
        Some((pattern, plain)) => format!("(?:{pattern}){}", regex_lite::escape(plain)),
        None => regex_lite::escape(piece),
    };
    text.split("{{").map(piece).collect()
}
