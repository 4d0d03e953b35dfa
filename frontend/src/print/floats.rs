//! Floats as MLIR prints them: six digits if those read back to the same bits, or else enough digits, or else hex.

use crate::types::FloatKind;

pub(super) fn text(bits: u64, kind: FloatKind) -> String {
    let value = kind.decode(bits);
    let decimal = value.is_finite().then(|| six_digits(value, bits, kind).or_else(|| all_digits(value, kind)));
    decimal.flatten().unwrap_or_else(|| format!("0x{bits:X}"))
}

/// The first `count` significant digits, and the power of ten of the first.
fn digits(value: f64, count: usize) -> (String, i32) {
    let text = format!("{:.*e}", count - 1, value.abs());
    let (mantissa, exponent) = text.split_once('e').expect("scientific notation has an exponent");
    (mantissa.replace('.', ""), exponent.parse().expect("an exponent is an integer"))
}

fn sign(value: f64) -> &'static str {
    if value.is_sign_negative() { "-" } else { "" }
}

fn six_digits(value: f64, bits: u64, kind: FloatKind) -> Option<String> {
    let (digits, exponent) = digits(value, 6);
    let text = format!("{}{}.{}0e{exponent:+03}", sign(value), &digits[..1], &digits[1..]);
    (kind.encode(text.parse().ok()?) == bits).then_some(text)
}

/// `None` for a whole number, which would read back as an integer.
fn all_digits(value: f64, kind: FloatKind) -> Option<String> {
    const MAX_PADDING: i32 = 3;
    let precision = if kind == FloatKind::F64 { 17 } else { 9 };
    let (digits, exponent) = digits(value, precision as usize);
    let (digits, sign) = (digits.trim_end_matches('0'), sign(value));
    let trailing_zeros = exponent + 1 - digits.len() as i32;
    if trailing_zeros > MAX_PADDING || exponent >= precision || exponent < -MAX_PADDING {
        return Some(format!("{sign}{}.{:0<1}E{exponent:+}", &digits[..1], &digits[1..]));
    }
    match usize::try_from(exponent) {
        _ if trailing_zeros >= 0 => None,
        Ok(last_whole) => Some(format!("{sign}{}.{}", &digits[..=last_whole], &digits[last_whole + 1..])),
        Err(_) => Some(format!("{sign}0.{}{digits}", "0".repeat((-exponent - 1) as usize))),
    }
}
