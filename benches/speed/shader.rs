//! One variant of a baseline: WGSL from `benches/shaders`, the constants that it leaves open, and
//! its dispatches.

use std::fmt;

/// Binding n is the problem's array n, and the scratch buffers follow. If the function has a
/// result, it is the sum of the last of those, which the host reads.
#[derive(Clone)]
pub struct Shader {
    text: &'static str,
    constants: Vec<(&'static str, usize)>,
    /// In floats.
    pub scratch: Vec<usize>,
    /// Entry points and their grids, in order.
    pub dispatches: Vec<(&'static str, [usize; 3])>,
}

impl Shader {
    pub fn new(text: &'static str, constants: &[(&'static str, usize)]) -> Self {
        Self {
            text,
            constants: constants.into(),
            scratch: Vec::new(),
            dispatches: Vec::new(),
        }
    }

    pub fn with(mut self, constants: &[(&'static str, usize)]) -> Self {
        self.constants.extend(constants);
        self
    }

    pub fn scratch(mut self, floats: &[usize]) -> Self {
        self.scratch.extend(floats);
        self
    }

    pub fn dispatch(mut self, entry: &'static str, grid: &[usize]) -> Self {
        self.dispatches.push((
            entry,
            [0, 1, 2].map(|axis| grid.get(axis).copied().unwrap_or(1)),
        ));
        self
    }

    pub fn source(&self) -> String {
        let constants: String = self
            .constants
            .iter()
            .map(|(name, value)| format!("const {name} = {value}u;\n"))
            .collect();
        constants + &self.unroll(&self.text.lines().collect::<Vec<_>>())
    }

    /// WGSL has no way to ask for it, and register blocks depend on it. The loops that are unrolled
    /// start with `for (var NAME = 0u; NAME < BOUND; NAME++) { // unrolled`, and end at the next
    /// line with that indentation.
    fn unroll(&self, mut lines: &[&str]) -> String {
        let mut text = String::new();
        while let Some(&line) = lines.split_off_first() {
            let Some((indentation, header)) = line
                .split_once("for (var ")
                .filter(|_| line.ends_with("// unrolled"))
            else {
                text.extend([line, "\n"]);
                continue;
            };
            let words: Vec<&str> = header.split([' ', ';']).collect();
            let name = words[0];
            let bound = words[6];
            let named = self
                .constants
                .iter()
                .find(|constant| constant.0 == bound)
                .map(|constant| constant.1);
            let count = named.unwrap_or_else(|| bound.trim_end_matches('u').parse().expect(bound));
            let end = lines
                .iter()
                .position(|line| line.strip_prefix(indentation) == Some("}"))
                .unwrap();
            let body = self.unroll(&lines[..end]);
            text.extend((0..count).map(|value| format!("{{ const {name} = {value}u;\n{body}}}\n")));
            lines = &lines[end + 1..];
        }
        text
    }
}

impl fmt::Display for Shader {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.dispatches.last().map_or("", |dispatch| dispatch.0))?;
        self.constants
            .iter()
            .try_for_each(|(name, value)| write!(f, " {name}={value}"))
    }
}
