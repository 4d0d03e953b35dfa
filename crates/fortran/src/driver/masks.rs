//! Inside an OpenACC region, flang drops the mask of a `do concurrent` and leaves no trace of it.
//! So the mask is repeated as a statement, in the text that flang's preprocessor gives.
//!
//! ```text
//! do concurrent (i = 1:n, a(i) > 0)                                ! before
//! do concurrent (i = 1:n, a(i) > 0); if (.not. (a(i) > 0)) cycle   ! after
//! ```
//!
//! A mask has no side effects, so that changes nothing for the other loops.

use regex_lite::Regex;

/// The preprocessor's lines suit both source forms: a statement goes on with a `&` after this many
/// columns.
const WIDTH: usize = 72;
/// The next line then starts with this.
const CONTINUATION: &str = "     &";

/// Whether the preprocessor could make a `do concurrent` of this source.
pub fn may_have_masks(source: &str) -> bool {
    let source = source.to_ascii_lowercase();
    source.contains("concurrent") || source.contains("include")
}

/// `None` if no loop has a mask.
pub fn repeat_masks(preprocessed: &str) -> Option<String> {
    let header =
        Regex::new(r"(?i)(^|;)[ \d]*(\w+ *: *)?do[ \d]*,? *concurrent *\(").expect("it is valid");
    let mut lines = preprocessed.lines();
    let mut text = String::new();
    let mut number = 1;
    let mut is_changed = false;
    while let Some(line) = lines.next() {
        let mut original = format!("{line}\n");
        let mut statement = line.to_owned();
        number = line
            .strip_prefix("#line ")
            .and_then(|rest| rest.rsplit(' ').next()?.parse().ok())
            .unwrap_or(number + 1);
        let is_code = !line.starts_with(['!', '#']);
        while is_code
            && let Some(start) = statement.strip_suffix('&')
            && let Some(next) = lines.next()
        {
            statement = format!("{start}{}", next.strip_prefix(CONTINUATION).unwrap_or(next));
            original += &format!("{next}\n");
            number += 1;
        }
        if is_code && let Some(guarded) = with_guards(&statement, &header) {
            text += &format!("{}\n#line {number}\n", wrapped(&guarded));
            is_changed = true;
        } else {
            text += &original;
        }
    }
    is_changed.then_some(text)
}

fn with_guards(line: &str, header: &Regex) -> Option<String> {
    let code = without_strings(line);
    let mut guarded = line.to_owned();
    let headers: Vec<_> = header.find_iter(&code).collect();
    // The last is changed first, so that the places of the others hold.
    for found in headers.into_iter().rev() {
        let items = crate::fir::list_items(&code[found.end()..]);
        let (last, ranges) = items.split_last()?;
        if !is_range(last) {
            let start = found.end() + ranges.iter().map(|range| range.len() + 1).sum::<usize>();
            let end = code[start..]
                .find(';')
                .map_or(code.len(), |length| start + length);
            let mask = &line[start..start + last.len()];
            guarded.insert_str(end, &format!(";if(.not.({mask}))cycle"));
        }
    }
    (guarded != line).then_some(guarded)
}

/// Only a range has a colon outside all brackets.
fn is_range(item: &str) -> bool {
    let mut depth = 0;
    for next in item.chars() {
        match next {
            '(' | '[' => depth += 1,
            ')' | ']' => depth -= 1,
            ':' if depth == 0 => return true,
            _ => {}
        }
    }
    false
}

/// The line with a blank for each byte of its strings.
fn without_strings(line: &str) -> String {
    let mut quote = None;
    let blank = |byte: u8| {
        match quote {
            None if matches!(byte, b'"' | b'\'') => quote = Some(byte),
            None if byte.is_ascii() => return char::from(byte),
            Some(open) if open == byte => quote = None,
            _ => {}
        }
        ' '
    };
    line.bytes().map(blank).collect()
}

fn wrapped(line: &str) -> String {
    let characters: Vec<char> = line.chars().collect();
    let (first, rest) = characters.split_at(WIDTH.min(characters.len()));
    let pieces = std::iter::once(first).chain(rest.chunks(WIDTH - CONTINUATION.len()));
    pieces
        .map(String::from_iter)
        .collect::<Vec<_>>()
        .join(&format!("&\n{CONTINUATION}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_masks_are_repeated() {
        assert_eq!(
            repeat_masks(
                "      do concurrent(i=1:n,j=1:f(a,b))\n      s='do concurrent(i=1:2,m)'\n"
            ),
            None
        );
        let given =
            "#line \"a.f90\" 7\n      x: do 10,concurrent(i=1:n,s(i:i)==';'); a(i)=1\n      end\n";
        let head = "      x: do 10,concurrent(i=1:n,s(i:i)==';');if(.not.(s(i:i)==';'))cycle";
        let tail = "; a(i)=1";
        let expected = format!("#line \"a.f90\" 7\n{head}&\n     &{tail}\n#line 8\n      end\n");
        assert_eq!(repeat_masks(given).unwrap(), expected);
    }
}
