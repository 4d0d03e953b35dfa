//! The output statements of device code. A kernel only records their items, and flang's runtime
//! then carries each statement out, so it writes just what it would on the host.
//!
//! A record is a list of words, each a letter and its content:
//!
//! | Word | Meaning |
//! |---|---|
//! | `u6` | The unit |
//! | `f`, `a` | The format starts, or the value of `advance=` |
//! | `s` | An item that is a string starts |
//! | `t41` | More of the latest of those three, in hexadecimal |
//! | `i4:12`, `r8:0.5`, `c4:1:2`, `l1` | An item that is a number of this kind, or a logical |
//! | `e` | The statement ends |
//!
//! A statement with a loop in it takes several records, between which may come those of other
//! threads. Each of them starts with `#` and a number that is the statement's own.

use std::ffi::{c_char, c_int, c_void};
use std::str::FromStr;

use rustc_hash::FxHashMap;

use crate::failure::Result;

type Cookie = *mut c_void;

unsafe extern "C" {
    fn _FortranAioBeginExternalListOutput(unit: c_int, file: *const c_char, line: c_int) -> Cookie;
    fn _FortranAioBeginExternalFormattedOutput(
        format: *const u8,
        length: usize,
        descriptor: *const c_void,
        unit: c_int,
        file: *const c_char,
        line: c_int,
    ) -> Cookie;
    fn _FortranAioEnableHandlers(
        statement: Cookie,
        status: bool,
        err: bool,
        end: bool,
        eor: bool,
        message: bool,
    );
    fn _FortranAioSetAdvance(statement: Cookie, value: *const u8, length: usize) -> bool;
    fn _FortranAioOutputInteger8(statement: Cookie, value: i8) -> bool;
    fn _FortranAioOutputInteger16(statement: Cookie, value: i16) -> bool;
    fn _FortranAioOutputInteger32(statement: Cookie, value: i32) -> bool;
    fn _FortranAioOutputInteger64(statement: Cookie, value: i64) -> bool;
    fn _FortranAioOutputReal32(statement: Cookie, value: f32) -> bool;
    fn _FortranAioOutputReal64(statement: Cookie, value: f64) -> bool;
    fn _FortranAioOutputComplex32(statement: Cookie, real: f32, imaginary: f32) -> bool;
    fn _FortranAioOutputComplex64(statement: Cookie, real: f64, imaginary: f64) -> bool;
    fn _FortranAioOutputLogical(statement: Cookie, value: bool) -> bool;
    fn _FortranAioOutputAscii(statement: Cookie, text: *const u8, length: usize) -> bool;
    fn _FortranAioGetIoMsg(statement: Cookie, text: *mut u8, length: usize);
    fn _FortranAioEndIoStatement(statement: Cookie) -> c_int;
}

enum Item {
    Format(Vec<u8>),
    Advance(Vec<u8>),
    String(Vec<u8>),
    /// Numbers have their kinds first.
    Integer(u8, i64),
    Real(u8, f64),
    Complex(u8, f64, f64),
    Logical(bool),
}

#[derive(Default)]
struct Statement {
    unit: c_int,
    items: Vec<Item>,
}

/// The statements that have not ended yet, by their numbers.
#[derive(Default)]
pub struct Output(FxHashMap<String, Statement>);

fn parse<T: FromStr>(word: &str, field: usize) -> Option<T> {
    word.get(1..)?.split(':').nth(field)?.parse().ok()
}

impl Output {
    pub fn add(&mut self, record: &[u8]) -> Result {
        let record = String::from_utf8_lossy(record);
        let mut words = record.split_whitespace().peekable();
        let number = words.next_if(|word| word.starts_with('#')).unwrap_or("");
        let mut statement = self.0.remove(number).unwrap_or_default();
        for word in words {
            if word == "e" {
                return statement.write();
            }
            let added = statement.add(word);
            added.ok_or_else(|| format!("device code has printed `{word}`, which is no item"))?;
        }
        self.0.insert(number.into(), statement);
        Ok(())
    }
}

impl Statement {
    fn add(&mut self, word: &str) -> Option<()> {
        let item = match word.chars().next()? {
            'u' => {
                self.unit = parse(word, 0)?;
                return Some(());
            }
            't' => {
                let (Item::Format(text) | Item::Advance(text) | Item::String(text)) =
                    self.items.last_mut()?
                else {
                    return None;
                };
                for digits in word.as_bytes()[1..].chunks(2) {
                    text.push(u8::from_str_radix(str::from_utf8(digits).ok()?, 16).ok()?);
                }
                return Some(());
            }
            'f' => Item::Format(Vec::new()),
            'a' => Item::Advance(Vec::new()),
            's' => Item::String(Vec::new()),
            'i' => Item::Integer(parse(word, 0)?, parse(word, 1)?),
            'r' => Item::Real(parse(word, 0)?, parse(word, 1)?),
            'c' => Item::Complex(parse(word, 0)?, parse(word, 1)?, parse(word, 2)?),
            'l' => Item::Logical(parse::<i64>(word, 0)? != 0),
            _ => return None,
        };
        self.items.push(item);
        Some(())
    }

    fn write(&self) -> Result {
        let file = c"device code".as_ptr();
        let mut message = [b' '; 200];
        // SAFETY: these are the calls that flang makes of a `write` with `iostat` and `iomsg`, and
        // each text comes with its length.
        let status = unsafe {
            let statement = match self.items.first() {
                Some(Item::Format(text)) => _FortranAioBeginExternalFormattedOutput(
                    text.as_ptr(),
                    text.len(),
                    std::ptr::null(),
                    self.unit,
                    file,
                    0,
                ),
                _ => _FortranAioBeginExternalListOutput(self.unit, file, 0),
            };
            _FortranAioEnableHandlers(statement, true, false, false, false, true);
            for item in &self.items {
                if !item.write(statement) {
                    break;
                }
            }
            _FortranAioGetIoMsg(statement, message.as_mut_ptr(), message.len());
            _FortranAioEndIoStatement(statement)
        };
        if status != 0 {
            let message = String::from_utf8_lossy(message.trim_ascii_end());
            return Err(format!("an output statement in device code failed: {message}").into());
        }
        Ok(())
    }
}

impl Item {
    /// # Safety
    ///
    /// The statement must have begun, and not have ended.
    unsafe fn write(&self, statement: Cookie) -> bool {
        // SAFETY: the caller vouches for the statement.
        unsafe {
            match *self {
                Self::Format(_) => true,
                Self::Advance(ref text) => {
                    _FortranAioSetAdvance(statement, text.as_ptr(), text.len())
                }
                Self::String(ref text) => {
                    _FortranAioOutputAscii(statement, text.as_ptr(), text.len())
                }
                Self::Integer(1, value) => _FortranAioOutputInteger8(statement, value as i8),
                Self::Integer(2, value) => _FortranAioOutputInteger16(statement, value as i16),
                Self::Integer(4, value) => _FortranAioOutputInteger32(statement, value as i32),
                Self::Integer(_, value) => _FortranAioOutputInteger64(statement, value),
                Self::Real(8, value) => _FortranAioOutputReal64(statement, value),
                Self::Real(_, value) => _FortranAioOutputReal32(statement, value as f32),
                Self::Complex(8, real, imaginary) => {
                    _FortranAioOutputComplex64(statement, real, imaginary)
                }
                Self::Complex(_, real, imaginary) => {
                    _FortranAioOutputComplex32(statement, real as f32, imaginary as f32)
                }
                Self::Logical(value) => _FortranAioOutputLogical(statement, value),
            }
        }
    }
}
