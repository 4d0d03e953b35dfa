//! Input text and positions in it.

use std::sync::OnceLock;

/// A byte offset into the [`Source`]. An op made by a pass keeps that of the op it came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Loc(pub u32);

impl Loc {
    pub const UNKNOWN: Self = Self(u32::MAX);
}

#[derive(Debug)]
pub struct Source {
    name: String,
    text: String,
    line_starts: OnceLock<Vec<usize>>,
}

impl Source {
    pub fn new(name: impl Into<String>, text: impl Into<String>) -> Self {
        Self { name: name.into(), text: text.into(), line_starts: OnceLock::new() }
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// Both count from 1; the column counts characters.
    pub fn line_column(&self, loc: Loc) -> Option<(usize, usize)> {
        let before = self.text.get(..loc.0 as usize)?;
        let starts = self.line_starts.get_or_init(|| {
            std::iter::once(0).chain(memchr::memchr_iter(b'\n', self.text.as_bytes()).map(|end| end + 1)).collect()
        });
        let line = starts.partition_point(|&start| start <= before.len());
        Some((line, before[starts[line - 1]..].chars().count() + 1))
    }

    /// `file:line:column`, or the file alone for an unknown location.
    pub fn describe(&self, loc: Loc) -> String {
        match self.line_column(loc) {
            Some((line, column)) => format!("{}:{line}:{column}", self.name),
            None => self.name.clone(),
        }
    }
}
