//! Floats as MLIR prints them: six digits if those read back to the same bits, or else enough
//! digits, or else hex.

use crate::types::FloatKind;

pub(super) fn text(bits: u64, kind: FloatKind) -> String {
    let value = kind.decode(bits);
    let reads_back = |text: &String| text.parse().is_ok_and(|read| kind.encode(read) == bits);
    let decimal = || {
        Some(six_digits(value))
            .filter(reads_back)
            .or_else(|| all_digits(value, kind).filter(reads_back))
    };
    value
        .is_finite()
        .then(decimal)
        .flatten()
        .unwrap_or_else(|| format!("0x{bits:X}"))
}

/// The first `count` significant digits, and the power of ten of the first.
fn digits(value: f64, count: usize) -> (String, i32) {
    let exact = format!("{:.*e}", count + 20, value.abs());
    let (mantissa, exponent) = exact
        .split_once('e')
        .expect("scientific notation has an exponent");
    let mantissa = mantissa.replace('.', "");
    let exponent = exponent.parse().expect("an exponent is an integer");
    let leading: u64 = mantissa[..count].parse().expect("these are digits");
    let rounds_up = mantissa.as_bytes()[count] >= b'5'
        && digits_seen(value, exponent, count as i32) > count as i32;
    let rounded = format!("{:0count$}", leading + u64::from(rounds_up));
    (
        rounded[..count].into(),
        exponent + (rounded.len() - count) as i32,
    )
}

/// MLIR writes the value as a whole number over a power of ten, and cuts that number short by an
/// estimate from its length in bits before it rounds. If that leaves no digit to spare, the result
/// is truncated and not rounded.
fn digits_seen(value: f64, exponent: i32, count: i32) -> i32 {
    let fraction = value.to_bits() & ((1 << 52) - 1);
    let biased = (value.to_bits() >> 52 & 0x7ff) as i32;
    let significand = if biased == 0 {
        fraction
    } else {
        fraction | 1 << 52
    };
    let decimals = (1075 - biased.max(1) - significand.trailing_zeros() as i32).max(0);
    let bits =
        (value.abs().log2() + f64::from(decimals) * std::f64::consts::LOG2_10).floor() as i32 + 1;
    let cut = (bits - (count * 196 + 58) / 59).max(0) * 59 / 196;
    exponent + 1 + decimals - cut
}

fn sign(value: f64) -> &'static str {
    if value.is_sign_negative() { "-" } else { "" }
}

fn six_digits(value: f64) -> String {
    let (digits, exponent) = digits(value, 6);
    format!(
        "{}{}.{}0e{exponent:+03}",
        sign(value),
        &digits[..1],
        &digits[1..]
    )
}

/// `None` for a whole number, which would read back as an integer.
fn all_digits(value: f64, kind: FloatKind) -> Option<String> {
    const MAX_PADDING: i32 = 3;
    let precision = if kind == FloatKind::F64 { 17 } else { 9 };
    let (digits, exponent) = digits(value, precision as usize);
    let digits = digits.trim_end_matches('0');
    let sign = sign(value);
    let trailing_zeros = exponent + 1 - digits.len() as i32;
    if trailing_zeros > MAX_PADDING || exponent >= precision || exponent < -MAX_PADDING {
        return Some(format!(
            "{sign}{}.{:0<1}E{exponent:+}",
            &digits[..1],
            &digits[1..]
        ));
    }
    match usize::try_from(exponent) {
        _ if trailing_zeros >= 0 => None,
        Ok(last_whole) => Some(format!(
            "{sign}{}.{}",
            &digits[..=last_whole],
            &digits[last_whole + 1..]
        )),
        Err(_) => Some(format!(
            "{sign}0.{}{digits}",
            "0".repeat((-exponent - 1) as usize)
        )),
    }
}
