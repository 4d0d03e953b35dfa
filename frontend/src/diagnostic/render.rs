//! A diagnostic as people read it.

use annotate_snippets::{Annotation, AnnotationKind, Group, Level, Origin, Renderer, Snippet};

use crate::parse::continues_suffix;
use crate::{Diagnostic, Loc, Source};

impl Diagnostic {
    /// The cause, `file:line:column`, the source line, the notes and the fix. It has no final
    /// newline.
    pub fn render(&self, source: &Source) -> String {
        self.render_as(Level::ERROR, source)
    }

    /// Renders a diagnostic that doesn't fail the command.
    pub fn render_warning(&self, source: &Source) -> String {
        self.render_as(Level::WARNING, source)
    }

    pub fn render_note(&self, source: &Source) -> String {
        self.render_as(Level::NOTE, source)
    }

    fn render_as(&self, level: Level, source: &Source) -> String {
        let title = Group::with_title(level.primary_title(&self.message));
        let mut groups = vec![match snippet(source, self.loc, AnnotationKind::Primary) {
            Some(snippet) => title.element(snippet),
            None => title.element(Origin::path(source.name())),
        }];
        for (loc, note) in &self.notes {
            let title = Group::with_title(Level::NOTE.primary_title(note));
            groups.push(title.elements(snippet(source, *loc, AnnotationKind::Context)));
        }
        groups.extend(
            self.help
                .iter()
                .map(|help| Group::with_title(Level::HELP.primary_title(help))),
        );
        Renderer::plain().render(&groups)
    }
}

/// The line that holds `loc`, with the token there marked.
fn snippet(source: &Source, loc: Loc, kind: AnnotationKind) -> Option<Snippet<'_, Annotation<'_>>> {
    let (number, _) = source.line_column(loc)?;
    let text = source.text();
    let at = loc.0 as usize;
    let start = text[..at].rfind('\n').map_or(0, |newline| newline + 1);
    let rest = text[at..].split(['\n', '\r']).next().unwrap_or_default();
    let first = rest.chars().next().map_or(0, char::len_utf8);
    let token = first
        + rest[first..]
            .bytes()
            .take_while(|&byte| continues_suffix(byte))
            .count();
    let snippet = Snippet::source(&text[start..at + rest.len()])
        .line_start(number)
        .path(source.file_at(loc).1);
    Some(snippet.annotation(kind.span(at - start..at - start + token)))
}
