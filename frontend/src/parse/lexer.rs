//! Tokens, read on demand. The position is always at the start of one, or at the end of the text.

use std::borrow::Cow;
use std::fmt::Display;

use crate::{Diagnostic, Loc, Result};

/// Copy it to look ahead.
#[derive(Clone, Copy)]
pub struct Lexer<'a> {
    text: &'a str,
    position: usize,
    /// Where the token before ended.
    last_end: usize,
}

/// A numeric literal, before its type is known.
#[derive(Clone, Copy)]
pub(super) struct Number<'a> {
    pub(super) negative: bool,
    /// Without the sign.
    pub(super) digits: &'a str,
    pub(super) loc: Loc,
}

impl Number<'_> {
    pub(super) fn is_float(&self) -> bool {
        self.digits.contains('.')
    }

    pub(super) fn magnitude(&self) -> Option<u128> {
        match self.digits.strip_prefix("0x") {
            Some(digits) => u128::from_str_radix(digits, 16).ok(),
            None => self.digits.parse().ok(),
        }
    }

    pub(super) fn value(&self) -> Option<i128> {
        let magnitude = i128::try_from(self.magnitude()?).ok()?;
        Some(if self.negative { -magnitude } else { magnitude })
    }
}

pub(crate) fn continues_identifier(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | b'.')
}

/// In a name after `%`, `^`, `#` or `!`.
pub(crate) fn continues_suffix(byte: u8) -> bool {
    continues_identifier(byte) || byte == b'-'
}

impl<'a> Lexer<'a> {
    pub(super) fn new(text: &'a str, start: usize) -> Self {
        let mut lexer = Self {
            text,
            position: start,
            last_end: start,
        };
        lexer.advance(if text[start..].starts_with('\u{feff}') {
            3
        } else {
            0
        });
        lexer
    }

    pub fn loc(&self) -> Loc {
        Loc(self.position as u32)
    }

    pub fn at_end(&self) -> bool {
        self.position == self.text.len()
    }

    pub(super) fn rest(&self) -> &'a str {
        &self.text[self.position..]
    }

    /// The text from `start` to the end of the last token.
    pub fn since(&self, start: Loc) -> &'a str {
        &self.text[start.0 as usize..self.last_end.max(start.0 as usize)]
    }

    /// Whether the next token follows the last without a gap.
    pub fn is_adjacent(&self) -> bool {
        self.position == self.last_end
    }

    /// The next byte, or 0 at the end.
    pub fn peek(&self) -> u8 {
        self.byte(self.position)
    }

    fn byte(&self, at: usize) -> u8 {
        self.text.as_bytes().get(at).copied().unwrap_or(0)
    }

    fn end_of_run(&self, mut at: usize, wanted: impl Fn(u8) -> bool) -> usize {
        while wanted(self.byte(at)) {
            at += 1;
        }
        at
    }

    /// Takes `len` bytes as a token, and skips the blanks and comments after it.
    pub(super) fn advance(&mut self, len: usize) -> &'a str {
        let token = &self.text[self.position..self.position + len];
        self.last_end = self.position + len;
        let mut at = self.last_end;
        loop {
            at = self.end_of_run(at, |byte| matches!(byte, b' ' | b'\n' | b'\t' | b'\r'));
            if self.byte(at) != b'/' || self.byte(at + 1) != b'/' {
                self.position = at;
                return token;
            }
            at = memchr::memchr2(b'\n', b'\r', &self.text.as_bytes()[at..])
                .map_or(self.text.len(), |len| at + len);
        }
    }

    pub fn error(&self, message: impl Into<String>) -> Diagnostic {
        Diagnostic::new(self.loc(), message)
    }

    /// If the next token is on a later line, what is missing belongs at the end of this one.
    #[cold]
    pub fn expected(&self, what: impl Display) -> Diagnostic {
        let on_later_line =
            self.last_end > 0 && self.text[self.last_end..self.position].contains('\n');
        let at = if on_later_line {
            self.last_end
        } else {
            self.position
        };
        Diagnostic::new(Loc(at as u32), format!("expected {what}"))
    }

    /// Whether this keyword or punctuation is next.
    #[inline]
    pub fn at(&self, token: &str) -> bool {
        let token = token.as_bytes();
        let rest = &self.text.as_bytes()[self.position..];
        rest.first() == token.first()
            && if token.len() == 1 {
                token[0] != b'{' || !rest.starts_with(b"{-#")
            } else {
                rest.starts_with(token)
            }
            && !(continues_identifier(token[0])
                && continues_identifier(self.byte(self.position + token.len())))
    }

    #[inline]
    pub fn eat(&mut self, token: &str) -> bool {
        let found = self.at(token);
        if found {
            self.advance(token.len());
        }
        found
    }

    #[inline]
    pub fn expect(&mut self, token: &str) -> Result<()> {
        if self.eat(token) {
            Ok(())
        } else {
            Err(self.expected(format_args!("'{token}'")))
        }
    }

    /// The identifier that is next, or an empty string.
    pub fn peek_keyword(&self) -> &'a str {
        let starts = self.peek().is_ascii_alphabetic() || self.peek() == b'_';
        if starts {
            &self.text[self.position..self.end_of_run(self.position, continues_identifier)]
        } else {
            ""
        }
    }

    pub fn keyword(&mut self) -> Result<&'a str> {
        self.keyword_if_any()
            .ok_or_else(|| self.expected("a keyword"))
    }

    pub fn keyword_if_any(&mut self) -> Option<&'a str> {
        let len = self.peek_keyword().len();
        (len > 0).then(|| self.advance(len))
    }

    pub fn keyword_or_string(&mut self) -> Result<Cow<'a, str>> {
        if self.peek() == b'"' {
            self.string()
        } else {
            self.keyword().map(Cow::Borrowed)
        }
    }

    /// A name with its `sigil`, such as `%x` or `^bb0`.
    pub(super) fn prefixed(&mut self, sigil: u8, what: &str) -> Result<&'a str> {
        let start = self.position + 1;
        let end = match self.byte(start) {
            b'0'..=b'9' => self.end_of_run(start, |byte| byte.is_ascii_digit()),
            _ => self.end_of_run(start, continues_suffix),
        };
        if self.peek() != sigil || end == start {
            Err(self.expected(what))
        } else {
            Ok(self.advance(end - self.position))
        }
    }

    /// `@name` or `@"any text"`.
    pub fn symbol_name(&mut self) -> Result<Cow<'a, str>> {
        if !self.eat("@") {
            return Err(self.expected("a symbol name, such as '@name'"));
        }
        self.keyword_or_string()
    }

    pub(super) fn number(&mut self) -> Result<Number<'a>> {
        let loc = self.loc();
        let negative = self.eat("-");
        let digits_from = |at| self.end_of_run(at, |byte| byte.is_ascii_digit());
        let mut end = digits_from(self.position);
        if end == self.position {
            return Err(self.expected("a number"));
        }
        if self.rest().starts_with("0x") && self.byte(end + 1).is_ascii_hexdigit() {
            end = self.end_of_run(end + 1, |byte| byte.is_ascii_hexdigit());
        } else if self.byte(end) == b'.' {
            end = digits_from(end + 1);
            let exponent = end + 1 + usize::from(matches!(self.byte(end + 1), b'+' | b'-'));
            if matches!(self.byte(end), b'e' | b'E') && self.byte(exponent).is_ascii_digit() {
                end = digits_from(exponent);
            }
        }
        Ok(Number {
            negative,
            digits: self.advance(end - self.position),
            loc,
        })
    }

    pub fn at_integer(&self) -> bool {
        matches!(self.peek(), b'0'..=b'9' | b'-')
    }

    pub fn integer<T: TryFrom<i128>>(&mut self) -> Result<T> {
        if !self.at_integer() {
            return Err(self.expected("an integer"));
        }
        let number = self.number()?;
        let problem = if number.is_float() {
            "expected an integer"
        } else {
            "this integer is out of range"
        };
        number
            .value()
            .and_then(|value| value.try_into().ok())
            .ok_or_else(|| Diagnostic::new(number.loc, problem))
    }

    /// A size in a shape, where `0x4` is not hexadecimal.
    pub fn dimension(&mut self) -> Result<i64> {
        let loc = self.loc();
        let len = self.end_of_run(self.position, |byte| byte.is_ascii_digit()) - self.position;
        self.advance(len)
            .parse()
            .map_err(|_| Diagnostic::new(loc, "invalid dimension"))
    }

    /// The `x` after a size in a shape.
    pub fn times(&mut self) -> Result<()> {
        if self.peek() != b'x' {
            return Err(self.expected("'x' in dimension list"));
        }
        self.advance(1);
        Ok(())
    }

    /// Where the string that opens at `start` ends, after its closing quote.
    fn end_of_string(&self, start: usize) -> Result<usize> {
        let mut at = start + 1;
        loop {
            let rest = self.text.as_bytes().get(at..).unwrap_or_default();
            match memchr::memchr3(b'"', b'\\', b'\n', rest).map(|len| (len, rest[len])) {
                Some((len, b'"')) => return Ok(at + len + 1),
                Some((len, b'\\')) => at += len + 2,
                _ => {
                    return Err(Diagnostic::new(
                        Loc(start as u32),
                        "expected '\"' to end this string",
                    ));
                }
            }
        }
    }

    /// The bytes that a string literal stands for.
    pub(super) fn string_bytes(&mut self) -> Result<Cow<'a, [u8]>> {
        if self.peek() != b'"' {
            return Err(self.expected("a string"));
        }
        let loc = self.loc();
        let token = self
            .advance(self.end_of_string(self.position)? - self.position)
            .as_bytes();
        let mut rest = &token[1..token.len() - 1];
        if !rest.contains(&b'\\') {
            return Ok(rest.into());
        }
        let mut bytes = Vec::with_capacity(rest.len());
        while !rest.is_empty() {
            let (byte, len) = match *rest {
                [b'\\', b'n', ..] => (Some(b'\n'), 2),
                [b'\\', b't', ..] => (Some(b'\t'), 2),
                [b'\\', plain @ (b'"' | b'\\'), ..] => (Some(plain), 2),
                [b'\\', ..] => (rest.get(1..3).and_then(hex_byte), 3),
                _ => (Some(rest[0]), 1),
            };
            bytes.push(
                byte.ok_or_else(|| Diagnostic::new(loc, "unknown escape in string literal"))?,
            );
            rest = &rest[len..];
        }
        Ok(bytes.into())
    }

    /// The bytes that `"0x.."` spells. A model's weights are most of its text, so the loop has no
    /// branch: a bad digit sets high bits, which are tested at the end.
    pub(super) fn hex_string(&mut self) -> Result<Vec<u8>> {
        const VALUES: [u8; 256] = {
            let mut values = [u8::MAX; 256];
            let mut digit = 0;
            while digit < 16 {
                values[b"0123456789abcdef"[digit] as usize] = digit as u8;
                values[b"0123456789ABCDEF"[digit] as usize] = digit as u8;
                digit += 1;
            }
            values
        };
        let loc = self.loc();
        let text = self.string_bytes()?;
        let (pairs, odd) = text.get(2..).unwrap_or_default().as_chunks::<2>();
        let mut seen = 0;
        let byte = |pair: &[u8; 2]| {
            let high = VALUES[usize::from(pair[0])];
            let low = VALUES[usize::from(pair[1])];
            seen |= high | low;
            high << 4 | low
        };
        let bytes = pairs.iter().map(byte).collect();
        if !text.starts_with(b"0x") || !odd.is_empty() || seen > 0xf {
            let message = "expected a string of hex digits that starts with `0x`";
            return Err(Diagnostic::new(loc, message));
        }
        Ok(bytes)
    }

    pub fn string(&mut self) -> Result<Cow<'a, str>> {
        let loc = self.loc();
        let text = match self.string_bytes()? {
            Cow::Borrowed(bytes) => str::from_utf8(bytes).ok().map(Cow::Borrowed),
            Cow::Owned(bytes) => String::from_utf8(bytes).ok().map(Cow::Owned),
        };
        text.ok_or_else(|| Diagnostic::new(loc, "this string must be valid UTF-8"))
    }

    /// Skips from the bracket that is next to the one that closes it.
    pub fn skip_brackets(&mut self) -> Result<()> {
        let mut at = self.position;
        let mut closers = Vec::new();
        loop {
            match self.byte(at) {
                b'"' => at = self.end_of_string(at)? - 1,
                b'-' if self.byte(at + 1) == b'>' => at += 1,
                b'>' if self.byte(at + 1) == b'=' && closers.last() == Some(&b')') => {}
                b'<' if self.byte(at + 1) == b'=' => {}
                b'(' => closers.push(b')'),
                open @ (b'<' | b'[' | b'{') => closers.push(open + 2),
                close if closers.last() == Some(&close) => closers.truncate(closers.len() - 1),
                b'>' | b']' | b'}' | b')' | 0 => {
                    return Err(self.error("this bracket is never closed"));
                }
                _ => {}
            }
            at += 1;
            if closers.is_empty() {
                self.advance(at - self.position);
                return Ok(());
            }
        }
    }
}

fn hex_byte(digits: &[u8]) -> Option<u8> {
    let [high, low] = *digits else { return None };
    Some((char::from(high).to_digit(16)? << 4 | char::from(low).to_digit(16)?) as u8)
}
