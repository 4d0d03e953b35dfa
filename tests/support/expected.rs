//! The whole programs, and whether a run printed what their `.expected` files hold.

use std::path::Path;

pub const FOLDERS: [&str; 3] = ["tests/programs", "examples", "benches/suite"];
const FLOAT_TOLERANCE: f64 = 1e-4;

pub fn is_expected(program: &Path, printed: &str) -> Result<(), String> {
    let expected = std::fs::read_to_string(program.with_extension("expected"))
        .map_err(|error| error.to_string())?;
    let words = |text: &'_ str| -> Vec<String> {
        text.split_inclusive([' ', ',', '\n', ']'])
            .map(Into::into)
            .collect()
    };
    let found = words(printed);
    let wanted = words(&expected);
    match found.len() == wanted.len()
        && found
            .iter()
            .zip(&wanted)
            .all(|(found, wanted)| agree(found, wanted))
    {
        true => Ok(()),
        false => Err(format!("it printed\n{printed}\ninstead of\n{expected}")),
    }
}

/// Integers must be equal, and floats close.
fn agree(found: &str, wanted: &str) -> bool {
    let number = |word: &str| {
        word.trim_end_matches([' ', ',', '\n', ']'])
            .parse::<f64>()
            .ok()
            .filter(|value| value.is_finite())
    };
    let is_float = |word: &str| word.contains(['.', 'e']);
    let is_close = |(a, b): (f64, f64)| (a - b).abs() <= FLOAT_TOLERANCE * b.abs();
    found == wanted
        || (is_float(found) || is_float(wanted))
            && number(found).zip(number(wanted)).is_some_and(is_close)
}
