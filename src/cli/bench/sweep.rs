//! `--sweep`: the sizes to measure at, and the arguments that depend on them.

use serde::{Deserialize, Serialize};

/// Each size loads the program again.
const MAX_SIZES: usize = 1000;

#[derive(Clone)]
pub struct Sweep {
    name: String,
    values: Vec<u64>,
}

/// One step of a sweep.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Size {
    pub name: String,
    pub value: u64,
}

impl Sweep {
    pub fn parse(text: &str) -> Result<Self, String> {
        let wrong = || "expected a name and its sizes, as in n=100,200,500 or n=4K..16M".to_owned();
        let (name, list) = text.split_once('=').ok_or_else(wrong)?;
        if name.is_empty() || !name.chars().all(|it| it.is_alphanumeric() || it == '_') {
            return Err(wrong());
        }
        let mut values = Vec::new();
        for item in list.split(',') {
            let (first, last) = item.split_once("..").unwrap_or((item, item));
            let (first, last) = number(first).zip(number(last)).ok_or_else(wrong)?;
            if first > last {
                return Err(format!("the range {item} is empty"));
            }
            let doubled = std::iter::successors(Some(first), |size| size.checked_mul(2));
            values.extend(doubled.take_while(|&size| size < last).chain([last]));
        }
        values.sort_unstable();
        values.dedup();
        if values.len() > MAX_SIZES {
            return Err(format!("there are more than {MAX_SIZES} sizes"));
        }
        let name = name.to_owned();
        Ok(Self { name, values })
    }

    pub fn sizes(&self) -> impl Iterator<Item = Size> {
        self.values.iter().map(|&value| Size {
            name: self.name.clone(),
            value,
        })
    }
}

/// Above 0. `K`, `M` and `G` count in 1,024s.
fn number(text: &str) -> Option<u64> {
    let text = text.trim().to_uppercase();
    let scaled = |(suffix, bits)| Some((text.strip_suffix(suffix)?, bits));
    let suffixes = [('K', 10), ('M', 20), ('G', 30)].into_iter();
    let (digits, bits) = suffixes.filter_map(scaled).next().unwrap_or((&text, 0));
    let value = digits.parse::<u64>().ok()?.checked_mul(1 << bits);
    value.filter(|&value| value > 0)
}

impl Size {
    /// `text`, with the value of each `{n}` or `{n/64}` in its place.
    pub fn fill(&self, text: &str) -> Result<String, String> {
        let opening = format!("{{{}", self.name);
        let mut pieces = text.split(&opening);
        let mut filled = pieces.next().unwrap_or("").to_owned();
        for piece in pieces {
            let split = piece.split_once('}');
            let Some((value, rest)) = split.and_then(|it| Some((self.apply(it.0)?, it.1))) else {
                let Self { name, value } = self;
                return Err(format!(
                    "can't work out `{text}` for {name}={value}; write {{{name}}}, or one of \
                     + - * / and a number, as in {{{name}/64}}"
                ));
            };
            filled += &format!("{value}{rest}");
        }
        Ok(filled)
    }

    /// A division rounds up, as a grid must.
    fn apply(&self, operation: &str) -> Option<u64> {
        if operation.is_empty() {
            return Some(self.value);
        }
        let (operator, operand) = operation.split_at_checked(1)?;
        let operand = number(operand)?;
        match operator {
            "+" => self.value.checked_add(operand),
            "-" => self.value.checked_sub(operand),
            "*" => self.value.checked_mul(operand),
            "/" => Some(self.value.div_ceil(operand)),
            _ => None,
        }
    }
}

impl std::fmt::Display for Size {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}={}", self.name, self.value)
    }
}
