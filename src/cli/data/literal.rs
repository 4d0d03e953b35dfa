//! Values written on the command line: `2.5`, `1,2,3`, `2x2:1,2,3,4`, or `1024x3:0` for one number
//! throughout.

use gangplank::session::array::{Array, Dtype, Kind, size_in_bytes, tuple};
use gangplank_frontend::types::FloatKind;
use num_complex::Complex64;

/// A filled array is refused past this size, which no device could bind.
const MAX_BYTES: usize = u32::MAX as usize;

/// Its numbers stay text until their type is known.
pub struct Literal<'a> {
    shape: Vec<u64>,
    numbers: Vec<&'a str>,
}

impl<'a> Literal<'a> {
    /// `None` for what can only be a file's name.
    pub fn parse(text: &'a str) -> Option<Self> {
        let (shape, list) = text
            .split_once(':')
            .map_or((None, text), |(shape, list)| (Some(shape), list));
        let numbers: Vec<&str> = list.split(',').map(str::trim).collect();
        let shape = match shape {
            Some(shape) => shape
                .split('x')
                .map(|size| size.parse().ok())
                .collect::<Option<_>>()?,
            None if numbers.len() == 1 => Vec::new(),
            None => vec![numbers.len() as u64],
        };
        let is_number = |text: &&str| {
            boolean(text).is_some() || integer(text).is_some() || complex(text).is_some()
        };
        numbers
            .iter()
            .all(is_number)
            .then_some(Self { shape, numbers })
    }

    pub fn shape(&self) -> &[u64] {
        &self.shape
    }

    pub fn to_array(&self, dtype: Dtype) -> Result<Array, String> {
        let shape = tuple(&self.shape);
        let size = size_in_bytes(dtype, &self.shape).filter(|&size| size <= MAX_BYTES);
        let size = size.ok_or_else(|| {
            format!("{dtype} of shape {shape} is over the limit of {MAX_BYTES} bytes")
        })?;
        let count = size / dtype.bytes;
        let given = self.numbers.len();
        if given != 1 && given != count {
            return Err(format!(
                "the shape {shape} takes {count} numbers, or one for all, and it has {given}"
            ));
        }
        let mut parts = Vec::new();
        for text in &self.numbers {
            encode(text, dtype, &mut parts)
                .ok_or_else(|| format!("{text} is not a value of {dtype}"))?;
        }
        let mut array = Array::from_parts(dtype, self.shape.clone(), &parts);
        array.bytes = array.bytes.repeat(count / given);
        Ok(array)
    }
}

fn encode(text: &str, dtype: Dtype, parts: &mut Vec<u64>) -> Option<()> {
    let bits = 8 * dtype.bytes as u32;
    match dtype.kind {
        Kind::Bool => parts.push(boolean(text)?.into()),
        Kind::Signed => {
            parts.push(integer(text).filter(|value| matches!(value >> (bits - 1), 0 | -1))? as u64)
        }
        Kind::Unsigned => parts.push(integer(text).filter(|value| value >> bits == 0)? as u64),
        Kind::Float | Kind::BrainFloat => parts.push(float(text, dtype.as_float()?)?),
        Kind::Complex => {
            let Complex64 { re, im } = complex(text)?;
            let kind = dtype.part().as_float()?;
            parts.extend([float(&re.to_string(), kind)?, float(&im.to_string(), kind)?]);
        }
    }
    Some(())
}

fn boolean(text: &str) -> Option<bool> {
    match text {
        "true" | "True" | "1" => Some(true),
        "false" | "False" | "0" => Some(false),
        _ => None,
    }
}

fn integer(text: &str) -> Option<i128> {
    match text.strip_prefix("0x") {
        Some(digits) => u64::from_str_radix(digits, 16).ok().map(i128::from),
        None => text.parse().ok(),
    }
}

fn complex(text: &str) -> Option<Complex64> {
    let real = text.parse::<f64>().ok().map(Complex64::from);
    real.or_else(|| {
        text.contains(|character: char| character.is_ascii_digit())
            .then(|| text.parse().ok())?
    })
}

/// The nearest float, unless the number is too large for its kind.
fn float(text: &str, kind: FloatKind) -> Option<u64> {
    // By way of a double it would be rounded twice.
    let bits = if kind == FloatKind::F32 {
        text.parse::<f32>().ok()?.to_bits().into()
    } else {
        kind.encode(text.parse().ok()?)
    };
    (!kind.decode(bits).is_infinite() || text.to_lowercase().contains("inf")).then_some(bits)
}
