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
    /// Where each file starts and what it is called, if the text is that of several.
    files: Vec<(usize, String)>,
    line_starts: OnceLock<Vec<usize>>,
}

impl Source {
    pub fn new(name: impl Into<String>, text: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            text: text.into(),
            files: Vec::new(),
            line_starts: OnceLock::new(),
        }
    }

    /// Several files end to end, each of which ends in a newline. The whole is named after the
    /// first.
    pub fn joined<'a>(files: impl IntoIterator<Item = (String, &'a str)>) -> Self {
        let mut whole = Self::new("", "");
        for (name, text) in files {
            whole.files.push((whole.text.len(), name));
            whole.text += text;
        }
        whole.name = whole.file_at(Loc(0)).1.to_owned();
        whole
    }

    /// Where the file that holds `loc` starts, and its name.
    pub fn file_at(&self, loc: Loc) -> (usize, &str) {
        let file = self.files.iter().rfind(|file| file.0 <= loc.0 as usize);
        file.map_or((0, &self.name), |file| (file.0, &file.1))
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
            std::iter::once(0)
                .chain(memchr::memchr_iter(b'\n', self.text.as_bytes()).map(|end| end + 1))
                .collect()
        });
        let line = starts.partition_point(|&start| start <= before.len());
        let file_start = self.file_at(loc).0;
        let earlier_lines = starts.partition_point(|&start| start < file_start);
        Some((
            line - earlier_lines,
            before[starts[line - 1]..].chars().count() + 1,
        ))
    }

    /// `file:line`, or the file alone for an unknown location.
    pub fn describe_line(&self, loc: Loc) -> String {
        match self.line_column(loc) {
            Some((line, _)) => format!("{}:{line}", self.file_at(loc).1),
            None => self.name.clone(),
        }
    }

    /// The name of a value, such as `%x`, if one starts at `loc`.
    pub fn value_name(&self, loc: Loc) -> Option<&str> {
        let text = self.text.get(loc.0 as usize..)?;
        let is_in_name = |it: char| it.is_ascii_alphanumeric() || "_$.-".contains(it);
        let rest = text.strip_prefix('%')?.trim_start_matches(is_in_name);
        Some(&text[..text.len() - rest.len()])
    }

    /// `file:line:column`, or the file alone for an unknown location.
    pub fn describe(&self, loc: Loc) -> String {
        match self.line_column(loc) {
            Some((line, column)) => format!("{}:{line}:{column}", self.file_at(loc).1),
            None => self.name.clone(),
        }
    }
}
