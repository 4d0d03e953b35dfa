//! The source of a binary, and the places in it.

use gangplank_frontend::Loc;

/// What the binary was made from.
pub enum Origin<'a> {
    Binary,
    #[cfg_attr(not(feature = "wgsl"), allow(dead_code))]
    Wgsl {
        text: &'a str,
        line_starts: Vec<usize>,
        entry_point: Loc,
    },
}

impl<'a> Origin<'a> {
    #[cfg_attr(not(feature = "wgsl"), allow(dead_code))]
    pub fn wgsl(text: &'a str, entry: &str) -> Self {
        let line_ends = text.match_indices('\n').map(|(end, _)| end + 1);
        let is_definition = |&start: &usize| {
            text[..start].trim_end().ends_with("fn")
                && text[start + entry.len()..].trim_start().starts_with('(')
        };
        let mut mentions = text.match_indices(entry).map(|(start, _)| start);
        let definition = mentions.find(is_definition);
        Self::Wgsl {
            text,
            line_starts: std::iter::once(0).chain(line_ends).collect(),
            entry_point: definition.map_or(Loc::UNKNOWN, |start| Loc(start as u32)),
        }
    }

    /// The place that an `OpLine` names. naga counts columns in bytes.
    pub(super) fn locate(&self, line: u32, column: u32) -> Option<Loc> {
        let Self::Wgsl {
            text, line_starts, ..
        } = self
        else {
            return None;
        };
        let start = line_starts.get((line as usize).checked_sub(1)?)?;
        let offset = start + (column as usize).saturating_sub(1);
        Some(Loc(text.floor_char_boundary(offset) as u32))
    }
}
