//! Numbers as C's `printf` writes them.

use gangplank_abi::ScalarType;

/// A width or precision beyond this is refused.
const MAX_FIELD: usize = 4096;

#[derive(Clone, Copy)]
pub enum Number {
    /// The bits, and how many there are.
    Int(u64, u32),
    Float(f64),
}

impl From<(ScalarType, u64)> for Number {
    fn from((ty, bits): (ScalarType, u64)) -> Self {
        match ty {
            ScalarType::F32 => Self::Float(f32::from_bits(bits as u32).into()),
            ScalarType::F64 => Self::Float(f64::from_bits(bits)),
            _ => Self::Int(bits, 8 * ty.bytes()),
        }
    }
}

/// `%g`.
pub fn general(value: f64) -> String {
    let spec = Spec {
        flags: "",
        width: 0,
        precision: None,
        length: "",
        conversion: 'g',
    };
    spec.float(value)
}

/// The outcome need not be UTF-8, since `%c` prints any byte.
pub fn printf(
    format: &str,
    arguments: impl IntoIterator<Item = Number>,
) -> Result<Vec<u8>, String> {
    let mut text = Vec::new();
    let mut rest = format;
    let mut arguments = arguments.into_iter();
    while let Some((before, after)) = rest.split_once('%') {
        text.extend(before.bytes());
        let (spec, after) =
            Spec::parse(after).ok_or_else(|| format!("the format {format:?} is malformed"))?;
        rest = after;
        let field = match spec.conversion {
            '%' => "%".to_owned(),
            _ => spec.apply(
                arguments
                    .next()
                    .ok_or_else(|| format!("the format {format:?} needs more arguments"))?,
            )?,
        };
        // Each character of a field stands for one byte.
        text.extend(field.chars().map(|character| character as u8));
    }
    text.extend(rest.bytes());
    Ok(text)
}

/// What follows a `%`.
struct Spec<'a> {
    flags: &'a str,
    width: usize,
    precision: Option<usize>,
    length: &'a str,
    conversion: char,
}

impl<'a> Spec<'a> {
    fn parse(text: &'a str) -> Option<(Self, &'a str)> {
        let run = |text: &'a str, of: &str| {
            text.split_at(text.find(|c| !of.contains(c)).unwrap_or(text.len()))
        };
        let number = |text: &'a str| {
            let (digits, rest) = run(text, "0123456789");
            let value = if digits.is_empty() {
                0
            } else {
                digits.parse().ok().filter(|&value| value <= MAX_FIELD)?
            };
            Some((value, rest))
        };
        let (flags, rest) = run(text, "-+ #0");
        let (width, rest) = number(rest)?;
        let (precision, rest) = match rest.strip_prefix('.') {
            Some(rest) => number(rest).map(|(precision, rest)| (Some(precision), rest))?,
            None => (None, rest),
        };
        let (length, rest) = run(rest, "hljztL");
        let mut rest = rest.chars();
        Some((
            Self {
                flags,
                width,
                precision,
                length,
                conversion: rest.next()?,
            },
            rest.as_str(),
        ))
    }

    fn apply(&self, number: Number) -> Result<String, String> {
        match (self.conversion, number) {
            ('d' | 'i' | 'u' | 'x' | 'X' | 'o' | 'c', Number::Int(bits, width)) => {
                Ok(self.int(bits, width))
            }
            ('f' | 'F' | 'e' | 'E' | 'g' | 'G', Number::Float(value)) => Ok(self.float(value)),
            (conversion, Number::Int(..)) => {
                Err(format!("`%{conversion}` cannot print an integer"))
            }
            (conversion, Number::Float(_)) => Err(format!("`%{conversion}` cannot print a float")),
        }
    }

    fn int(&self, bits: u64, width: u32) -> String {
        let promoted = if width <= 1 {
            bits
        } else {
            sign_extend(bits, width) as u64
        };
        let shown = match self.length {
            "hh" => 8,
            "h" => 16,
            "" => 32,
            _ => 64,
        };
        let signed = sign_extend(promoted, shown);
        let unsigned = truncate(promoted, shown);
        let alternate = |prefix| {
            if self.flags.contains('#') && unsigned != 0 {
                prefix
            } else {
                ""
            }
        };
        let (prefix, digits) = match self.conversion {
            'c' => return self.pad("", &char::from(bits as u8).to_string(), false),
            'u' => ("", unsigned.to_string()),
            'x' => (alternate("0x"), format!("{unsigned:x}")),
            'X' => (alternate("0X"), format!("{unsigned:X}")),
            'o' => (alternate("0"), format!("{unsigned:o}")),
            _ => (self.sign(signed < 0), signed.unsigned_abs().to_string()),
        };
        let least = self.precision.unwrap_or(1);
        self.pad(
            prefix,
            &format!("{:0>least$}", digits.trim_start_matches('0')),
            self.precision.is_none(),
        )
    }

    fn float(&self, value: f64) -> String {
        let magnitude = value.abs();
        let precision = self.precision.unwrap_or(6);
        let digits = match self.conversion.to_ascii_lowercase() {
            _ if value.is_nan() => "nan".to_owned(),
            _ if value.is_infinite() => "inf".to_owned(),
            'f' => format!("{magnitude:.precision$}"),
            'e' => with_exponent(scientific(magnitude, precision)),
            _ => self.shortest(magnitude, precision.max(1)),
        };
        let digits = if self.conversion.is_ascii_uppercase() {
            digits.to_uppercase()
        } else {
            digits
        };
        self.pad(
            self.sign(value.is_sign_negative()),
            &digits,
            value.is_finite(),
        )
    }

    /// `%g`: fixed or scientific by the exponent after rounding, without trailing zeros.
    fn shortest(&self, magnitude: f64, significant: usize) -> String {
        let trim = |digits: String| match digits.contains('.') && !self.flags.contains('#') {
            true => digits
                .trim_end_matches('0')
                .trim_end_matches('.')
                .to_owned(),
            false => digits,
        };
        let (mantissa, exponent) = scientific(magnitude, significant - 1);
        if (-4..significant as i32).contains(&exponent) {
            trim(format!(
                "{magnitude:.*}",
                (significant as i32 - 1 - exponent) as usize
            ))
        } else {
            with_exponent((trim(mantissa), exponent))
        }
    }

    fn sign(&self, is_negative: bool) -> &'static str {
        if is_negative {
            "-"
        } else {
            ["+", " "]
                .into_iter()
                .find(|flag| self.flags.contains(flag))
                .unwrap_or("")
        }
    }

    fn pad(&self, prefix: &str, digits: &str, allows_zeros: bool) -> String {
        let missing = self.width.saturating_sub(prefix.len() + digits.len());
        if self.flags.contains('-') {
            [prefix, digits, &" ".repeat(missing)].concat()
        } else if self.flags.contains('0') && allows_zeros {
            [prefix, &"0".repeat(missing), digits].concat()
        } else {
            [&" ".repeat(missing), prefix, digits].concat()
        }
    }
}

fn sign_extend(bits: u64, width: u32) -> i64 {
    (bits << (64 - width)) as i64 >> (64 - width)
}

fn truncate(bits: u64, width: u32) -> u64 {
    bits & u64::MAX >> (64 - width)
}

fn scientific(magnitude: f64, precision: usize) -> (String, i32) {
    let text = format!("{magnitude:.precision$e}");
    let (mantissa, exponent) = text
        .split_once('e')
        .expect("a finite number has an exponent");
    (
        mantissa.to_owned(),
        exponent.parse().expect("an exponent is an integer"),
    )
}

fn with_exponent((mantissa, exponent): (String, i32)) -> String {
    format!("{mantissa}e{exponent:+03}")
}

#[cfg(test)]
mod tests {
    use std::process::Command;

    use super::*;

    /// What the system's `printf` makes of it. Floats go as hexadecimal, since it reads them with
    /// more precision.
    fn system(format: &str, arguments: &[String]) -> String {
        let output = Command::new("printf")
            .env("LC_ALL", "C")
            .arg(format)
            .args(arguments)
            .output()
            .unwrap();
        String::from_utf8(output.stdout).unwrap()
    }

    #[test]
    fn floats_print_as_in_c() {
        let values = [
            0.5, 2.5, -1.0, 0.1, 1e-5, 0.0001, 999_999.5, 123_456.5, 1e21, -3.25e-300, 100_000.0,
        ];
        let hexadecimal = values.map(|value: f64| {
            let sign = if value < 0.0 { "-" } else { "" };
            let bits = value.abs().to_bits();
            format!(
                "{sign}0x1.{:013x}p{}",
                truncate(bits, 52),
                (bits >> 52) as i64 - 1023
            )
        });
        for format in [
            "%g|", "%f|", "%e|", "%.0f|", "%+12.3E|", "%-9.2g|", "%010.1f|", "%.17g|", "% G|",
        ] {
            let ours: Vec<u8> = values
                .iter()
                .flat_map(|&value| printf(format, [Number::Float(value)]).unwrap())
                .collect();
            assert_eq!(
                String::from_utf8_lossy(&ours),
                system(format, &hexadecimal),
                "{format}"
            );
        }
    }

    #[test]
    fn integers_print_as_in_c() {
        let values = [0i64, 7, -7, 255, i64::MIN];
        for format in [
            "%ld|", "%5ld%%", "%-5li|", "%05ld|", "%+.3ld|", "%.0ld|", "%lu|", "%#lx|", "%lX|",
            "%#lo|",
        ] {
            let ours: Vec<u8> = values
                .iter()
                .flat_map(|&bits| printf(format, [Number::Int(bits as u64, 64)]).unwrap())
                .collect();
            assert_eq!(
                String::from_utf8_lossy(&ours),
                system(format, &values.map(|value| value.to_string())),
                "{format}"
            );
        }
    }
}
