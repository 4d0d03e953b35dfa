//! From the locations in flang's output to the Fortran text.

use std::path::Path;

use gangplank_frontend::parse::origin;
use gangplank_frontend::{Diagnostic, Ir, Loc, Source};
use indexmap::IndexMap;

/// The Fortran files that ops have been traced to, laid end to end so that one [`Loc`] can point
/// into any of them.
#[derive(Default)]
pub struct Sources {
    files: IndexMap<String, File>,
    length: usize,
}

struct File {
    start: usize,
    text: String,
    line_starts: Vec<usize>,
}

/// Stands for a file that can no longer be read, so that its lines still have numbers.
const BLANK_LINES: usize = 1 << 20;

impl Sources {
    /// `loc` is that of an op in flang's output.
    pub fn locate(&mut self, ir: &Ir, loc: Loc) -> Loc {
        let Some(origin) = origin(ir, loc) else {
            return Loc::UNKNOWN;
        };
        let file = self.files.entry(origin.file).or_insert_with_key(|path| {
            let text =
                std::fs::read(path).map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
            let text = text.unwrap_or_else(|_| "\n".repeat(BLANK_LINES)) + "\n";
            let line_starts = [0]
                .into_iter()
                .chain(text.match_indices('\n').map(|(end, _)| end + 1))
                .collect();
            let start = self.length;
            self.length += text.len();
            File {
                start,
                text,
                line_starts,
            }
        });
        let line = (origin.line as usize).saturating_sub(1);
        let Some(&[start, end]) = file.line_starts.get(line..line + 2) else {
            return Loc::UNKNOWN;
        };
        let at = (start + origin.column as usize)
            .saturating_sub(1)
            .clamp(start, end - 1);
        Loc((file.start + file.text.floor_char_boundary(at)) as u32)
    }

    /// The place of an OpenACC `atomic` directive: the one that has `skipped` others between
    /// `start` and itself.
    pub fn atomic_directive(&self, start: Loc, skipped: usize) -> Option<Loc> {
        let at = start.0 as usize;
        let file = self.files.values().rfind(|file| file.start <= at)?;
        let lines = file.line_starts.windows(2);
        let later = lines.filter(|ends| file.start + ends[1] > at);
        let directive = |ends: &[usize]| {
            let line = file.text[ends[0]..ends[1]].to_ascii_lowercase();
            let (before, words) = line.split_once("$acc")?;
            let is_directive = before.trim_start().len() == 1;
            let is_atomic = is_directive && words.trim_start().starts_with("atomic");
            is_atomic.then(|| Loc((file.start + ends[0] + before.len() - 1) as u32))
        };
        later.filter_map(directive).nth(skipped)
    }

    /// The same error, at the Fortran text.
    pub fn relocate(&mut self, ir: &Ir, error: &Diagnostic) -> Diagnostic {
        let moved = Diagnostic::new(self.locate(ir, error.loc), &error.message);
        let noted = error.notes.iter().fold(moved, |moved, (loc, note)| {
            moved.with_note(self.locate(ir, *loc), note)
        });
        error.help.iter().fold(noted, Diagnostic::with_help)
    }

    /// `file:line` of a place that [`locate`](Self::locate) gave.
    pub fn site(&self, loc: Loc) -> String {
        let at = loc.0 as usize;
        let Some((path, file)) = self.files.iter().rfind(|(_, file)| file.start <= at) else {
            return String::new();
        };
        let is_passed = |&start: &usize| file.start + start <= at;
        let line = file.line_starts.partition_point(is_passed);
        format!("{}:{line}", shorten(path))
    }

    /// The file and the offset in it of a place that [`locate`](Self::locate) gave, which are the
    /// same for any `Sources`.
    pub fn place(&self, loc: Loc) -> Option<(String, usize)> {
        let at = loc.0 as usize;
        let (path, file) = self.files.iter().rfind(|(_, file)| file.start <= at)?;
        (loc != Loc::UNKNOWN).then(|| (path.clone(), at - file.start))
    }

    pub fn joined(&self) -> Source {
        let files = self.files.iter();
        Source::joined(files.map(|(path, file)| (shorten(path), &*file.text)))
    }
}

/// `file:line` of an op in flang's output, for a message at run time.
pub fn site(ir: &Ir, loc: Loc) -> String {
    origin(ir, loc).map_or_else(
        || "an unknown line".into(),
        |origin| format!("{}:{}", shorten(&origin.file), origin.line),
    )
}

/// flang makes every path absolute.
fn shorten(path: &str) -> String {
    let here = std::env::current_dir().unwrap_or_default();
    Path::new(path)
        .strip_prefix(here)
        .map_or_else(|_| path.to_owned(), |inside| inside.display().to_string())
}
