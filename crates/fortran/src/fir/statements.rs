//! The text of a statement or a directive, for the few things that flang's output doesn't show.

use gangplank_frontend::parse::origin;
use gangplank_frontend::{Ir, Loc};

/// In fixed form, the column before the statement marks a continuation line.
const FIXED_FORM_MARGIN: usize = 6;

/// What starts on the line of `loc`: in lower case, with its continuation lines, and without
/// blanks, comments, sentinels and the contents of strings.
pub fn statement_at(ir: &Ir, loc: Loc) -> Option<String> {
    let origin = origin(ir, loc)?;
    let bytes = std::fs::read(&origin.file).ok()?;
    let text = String::from_utf8_lossy(&bytes);
    let is_fixed = [".f", ".for", ".f77", ".ftn"]
        .iter()
        .any(|end| origin.file.to_lowercase().ends_with(end));
    let lines = text.lines().skip((origin.line as usize).checked_sub(1)?);
    Some(join(lines, is_fixed))
}

fn join<'a>(lines: impl Iterator<Item = &'a str>, is_fixed: bool) -> String {
    let mut statement = String::new();
    for line in lines.map(str::to_lowercase) {
        let Some((is_continuation, code)) = split_line(&line, is_fixed) else {
            continue;
        };
        if !(statement.is_empty() || is_continuation || statement.ends_with('&')) {
            break;
        }
        statement += &significant(code);
    }
    statement.replace('&', "")
}

/// Whether its margin marks it as a continuation, and what follows that. `None` for a line without
/// code.
fn split_line(line: &str, is_fixed: bool) -> Option<(bool, &str)> {
    if is_fixed {
        let is_directive = matches!(line.get(1..5), Some("$omp" | "$acc"));
        let (margin, code) = match line.split_at_checked(FIXED_FORM_MARGIN) {
            Some(parts) if !line.starts_with('\t') => parts,
            _ => (" ", line),
        };
        let is_comment = line.starts_with(['c', '*', '#']) || line.trim_start().starts_with('!');
        return (is_directive || !is_comment && !code.trim().is_empty())
            .then(|| (!margin.ends_with([' ', '0']), code));
    }
    let line = line.trim_start();
    let code = ["!$omp", "!$acc"]
        .iter()
        .find_map(|sentinel| line.strip_prefix(sentinel))
        .unwrap_or(line);
    (!code.is_empty() && !code.starts_with(['!', '#'])).then_some((false, code))
}

/// The code without blanks, strings and a comment.
fn significant(code: &str) -> String {
    let mut kept = String::new();
    let mut quote = None;
    for next in code.chars() {
        match quote {
            None if next == '!' => break,
            None if matches!(next, '"' | '\'') => quote = Some(next),
            None if !next.is_whitespace() => kept.push(next),
            Some(open) if open == next => quote = None,
            _ => {}
        }
    }
    kept
}

/// The items between the parenthesis that `text` comes just after and the one that closes it.
pub fn list_items(text: &str) -> Vec<&str> {
    let mut items = Vec::new();
    let mut start = 0;
    let mut depth = 0;
    for (at, next) in text.char_indices() {
        match next {
            '(' | '[' => depth += 1,
            ')' | ']' if depth > 0 => depth -= 1,
            ',' | ')' if depth == 0 => {
                items.push(&text[start..at]);
                start = at + 1;
                if next == ')' {
                    break;
                }
            }
            _ => {}
        }
    }
    items
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn continuation_lines_are_joined() {
        let free = "  !$OMP target & ! why\n\n  ! more\n  !$omp& firstprivate(A, b)\n  x = 1";
        assert_eq!(join(free.lines(), false), "targetfirstprivate(a,b)");
        let fixed = "      DO CONCURRENT (I=1:N,\nC why\n     & S(I) == '!,')\n      X = 1";
        assert_eq!(join(fixed.lines(), true), "doconcurrent(i=1:n,s(i)==)");
        assert_eq!(
            list_items("i=1:max(n,2),s(i)==)local(t)"),
            ["i=1:max(n,2)", "s(i)=="]
        );
    }
}
