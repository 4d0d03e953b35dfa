//! Float operations. The narrow types compute in `f64` and round once more, which for `+ - * /` and square
//! roots is the same as rounding once, since `f64` has more than twice their digits.

use half::{bf16, f16};
use serde::{Deserialize, Serialize};

use super::{Function, Operation, Rounding, TypedOperation};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum FloatKind {
    F16,
    BF16,
    F32,
    F64,
}

impl FloatKind {
    pub fn bits(self) -> u32 {
        match self {
            Self::F16 | Self::BF16 => 16,
            Self::F32 => 32,
            Self::F64 => 64,
        }
    }

    pub fn decode(self, bits: u64) -> f64 {
        match self {
            Self::F16 => f16::from_bits(bits as u16).into(),
            Self::BF16 => bf16::from_bits(bits as u16).into(),
            Self::F32 => f32::from_bits(bits as u32).into(),
            Self::F64 => f64::from_bits(bits),
        }
    }

    /// The bits of the nearest value of this kind.
    pub fn encode(self, value: f64) -> u64 {
        match self {
            Self::F16 => <f16 as Format>::encode(value),
            Self::BF16 => <bf16 as Format>::encode(value),
            Self::F32 => <f32 as Format>::encode(value),
            Self::F64 => <f64 as Format>::encode(value),
        }
    }
}

trait Format {
    const SIGN: u64;
    const LEAST_NORMAL: f64;

    fn decode(bits: u64) -> f64;
    /// To nearest, ties to even.
    fn encode(value: f64) -> u64;

    /// Rounds the exact sum of `value` and a remainder that is too small to change it as an `f64`.
    fn encode_inexact(value: f64, remainder: f64) -> u64 {
        let odd = round_to_odd(value.to_bits(), value, remainder);
        Self::encode(f64::from_bits(odd))
    }

    fn fma(a: f64, b: f64, c: f64) -> u64 {
        // The product is exact, and two-sum recovers what the addition loses.
        let product = a * b;
        let sum = a * b + c;
        let c_part = sum - product;
        Self::encode_inexact(sum, (product - (sum - c_part)) + (c - c_part))
    }
}

impl Format for f64 {
    const SIGN: u64 = 1 << 63;
    const LEAST_NORMAL: f64 = f64::MIN_POSITIVE;

    fn decode(bits: u64) -> f64 {
        f64::from_bits(bits)
    }

    fn encode(value: f64) -> u64 {
        value.to_bits()
    }

    fn encode_inexact(value: f64, _: f64) -> u64 {
        value.to_bits()
    }

    fn fma(a: f64, b: f64, c: f64) -> u64 {
        libm::fma(a, b, c).to_bits()
    }
}

impl Format for f32 {
    const SIGN: u64 = 1 << 31;
    const LEAST_NORMAL: f64 = f32::MIN_POSITIVE as f64;

    fn decode(bits: u64) -> f64 {
        f32::from_bits(bits as u32).into()
    }

    fn encode(value: f64) -> u64 {
        (value as f32).to_bits().into()
    }
}

macro_rules! half_formats {
    ($($half:ident),*) => {$(
        impl Format for $half {
            const SIGN: u64 = 1 << 15;
            const LEAST_NORMAL: f64 = $half::MIN_POSITIVE.to_f64_const();

            fn decode(bits: u64) -> f64 {
                $half::from_bits(bits as u16).into()
            }

            // `half`'s own conversion from `f64` rounds twice.
            fn encode(value: f64) -> u64 {
                let near = value as f32;
                let odd = round_to_odd(near.to_bits().into(), near.into(), value - f64::from(near));
                $half::from_f32(f32::from_bits(odd as u32)).to_bits().into()
            }
        }
    )*};
}
half_formats!(f16, bf16);

/// Of the two floats around `near + remainder`, the one whose last bit is set. Rounding that to a
/// narrower format gives what rounding the exact value would.
fn round_to_odd(bits: u64, near: f64, remainder: f64) -> u64 {
    if remainder == 0.0 || !near.is_finite() || bits & 1 == 1 {
        bits
    } else {
        step(bits, near, remainder > 0.0)
    }
}

/// The bits of the next float above or below `value`.
fn step(bits: u64, value: f64, up: bool) -> u64 {
    if up == value.is_sign_positive() {
        bits.wrapping_add(1)
    } else {
        bits.wrapping_sub(1)
    }
}

fn from_integer<F: Format>(value: i128, near: f64) -> u64 {
    // Only the sign of the remainder matters, and there is none below 2^53.
    let remainder = if near.abs() < 9e15 {
        0
    } else {
        value - near as i128
    };
    F::encode_inexact(near, remainder as i64 as f64)
}

/// Evaluates `$body` with `$format` standing for the [`Format`] of `$kind`.
macro_rules! with_format {
    ($format:ident = $kind:expr => $body:expr) => {
        with_format!($format, $kind, $body, F32 f32, F64 f64, F16 f16, BF16 bf16)
    };
    ($format:ident, $kind:expr, $body:expr, $($name:ident $rust:ty),*) => {
        match $kind {
            $(FloatKind::$name => {
                type $format = $rust;
                $body
            })*
        }
    };
}

pub(super) fn function(typed: TypedOperation) -> Option<Function> {
    let TypedOperation { from, to, .. } = typed;
    match typed.operation {
        Operation::Convert(mode) => {
            Some(with_format!(F = from? => with_format!(T = to? => conversion::<F, T>(mode))))
        }
        Operation::SIToFP | Operation::UIToFP => {
            with_format!(F = to? => function_of::<F>(typed.operation))
        }
        _ => with_format!(F = from? => function_of::<F>(typed.operation)),
    }
}

fn function_of<F: Format>(operation: Operation) -> Option<Function> {
    use Operation::*;
    macro_rules! unary {
        ($f:expr) => {
            |a, _, _, _| Some(F::encode($f(F::decode(a))))
        };
    }
    macro_rules! binary {
        ($f:expr) => {
            |a, b, _, _| Some(F::encode($f(F::decode(a), F::decode(b))))
        };
    }
    Some(match operation {
        AddF => binary!(|a, b| a + b),
        SubF => binary!(|a, b| a - b),
        MulF => binary!(|a, b| a * b),
        DivF => binary!(|a, b| a / b),
        RemF => binary!(libm::fmod),
        MaximumF => binary!(maximum),
        MinimumF => binary!(minimum),
        MaxNumF => binary!(|a, b| ignoring_nan(a, b, maximum)),
        MinNumF => binary!(|a, b| ignoring_nan(a, b, minimum)),
        NegF => |a, _, _, _| Some(a ^ F::SIGN),
        SIToFP => |a, _, _, op| Some(from_integer::<F>(op.signed(a).into(), op.signed(a) as f64)),
        UIToFP => |a, _, _, _| Some(from_integer::<F>(a.into(), a as f64)),
        FPToSI => |a, _, _, op| Some(op.wrap(F::decode(a) as i64 as u64)),
        FPToUI => |a, _, _, op| Some(op.wrap(F::decode(a) as u64)),
        AbsF => |a, _, _, _| Some(a & !F::SIGN),
        CopySign => |a, b, _, _| Some(a & !F::SIGN | b & F::SIGN),
        Fma => |a, b, c, _| Some(F::fma(F::decode(a), F::decode(b), F::decode(c))),
        ClampF => |a, b, c, _| {
            let [value, min, max] = [a, b, c].map(F::decode);
            Some(F::encode(maximum(minimum(value, max), min)))
        },
        FPowI => |a, b, _, op| Some(F::encode(integer_power(F::decode(a), op.signed(b)))),
        IsFinite => |a, _, _, _| Some(F::decode(a).is_finite().into()),
        IsInf => |a, _, _, _| Some(F::decode(a).is_infinite().into()),
        IsNan => |a, _, _, _| Some(F::decode(a).is_nan().into()),
        IsNormal => |a, _, _, _| {
            let magnitude = F::decode(a).abs();
            Some((F::LEAST_NORMAL..f64::INFINITY).contains(&magnitude).into())
        },
        CompareF(_) => |a, b, _, op| op.holds(F::decode(a).partial_cmp(&F::decode(b))),
        Ceil => unary!(libm::ceil),
        Floor => unary!(libm::floor),
        Round => unary!(libm::round),
        RoundEven => unary!(libm::roundeven),
        Trunc => unary!(libm::trunc),
        Sqrt => unary!(f64::sqrt),
        Rsqrt => unary!(|a: f64| 1.0 / a.sqrt()),
        Cbrt => unary!(libm::cbrt),
        Exp => unary!(libm::exp),
        Exp2 => unary!(libm::exp2),
        Expm1 => unary!(libm::expm1),
        Log => unary!(libm::log),
        Log2 => unary!(libm::log2),
        Log10 => unary!(libm::log10),
        Log1p => unary!(libm::log1p),
        Sin => unary!(libm::sin),
        Cos => unary!(libm::cos),
        Tan => unary!(libm::tan),
        Asin => unary!(libm::asin),
        Acos => unary!(libm::acos),
        Atan => unary!(libm::atan),
        Sinh => unary!(libm::sinh),
        Cosh => unary!(libm::cosh),
        Tanh => unary!(libm::tanh),
        Asinh => unary!(libm::asinh),
        Acosh => unary!(|a: f64| if a < 1.0 { f64::NAN } else { libm::acosh(a) }),
        Atanh => unary!(libm::atanh),
        Erf => unary!(libm::erf),
        Erfc => unary!(libm::erfc),
        Atan2 => binary!(libm::atan2),
        // The `pow` of `libm` is hundreds of ulps off for a base near 1 and a huge exponent.
        PowF => binary!(f64::powf),
        _ => return None,
    })
}

/// NaN wins, and -0 is less than +0.
fn maximum(a: f64, b: f64) -> f64 {
    if a.is_nan() || a > b || (a == b && a.is_sign_positive()) {
        a
    } else {
        b
    }
}

fn minimum(a: f64, b: f64) -> f64 {
    if a.is_nan() || a < b || (a == b && a.is_sign_negative()) {
        a
    } else {
        b
    }
}

fn ignoring_nan(a: f64, b: f64, choose: impl Fn(f64, f64) -> f64) -> f64 {
    match (a.is_nan(), b.is_nan()) {
        (true, _) => b,
        (_, true) => a,
        _ => choose(a, b),
    }
}

/// The sign comes from the integer, since a large odd exponent is even as an `f64`.
fn integer_power(base: f64, exponent: i64) -> f64 {
    let magnitude = base.abs().powf(exponent as f64);
    if exponent & 1 == 1 {
        magnitude.copysign(base)
    } else {
        magnitude
    }
}

fn conversion<F: Format, T: Format>(mode: Rounding) -> Function {
    match mode {
        Rounding::ToNearestEven => |a, _, _, _| Some(T::encode(F::decode(a))),
        Rounding::Downward => |a, _, _, _| Some(round_towards::<T>(F::decode(a), false)),
        Rounding::Upward => |a, _, _, _| Some(round_towards::<T>(F::decode(a), true)),
        Rounding::TowardZero => {
            |a, _, _, _| Some(round_towards::<T>(F::decode(a), F::decode(a) < 0.0))
        }
        Rounding::ToNearestAway => |a, _, _, _| {
            let value = F::decode(a);
            let outer = round_towards::<T>(value, value > 0.0);
            let inner = round_towards::<T>(value, value < 0.0);
            Some(if T::decode(outer) - value == value - T::decode(inner) {
                outer
            } else {
                T::encode(value)
            })
        },
    }
}

fn round_towards<T: Format>(value: f64, up: bool) -> u64 {
    let bits = T::encode(value);
    let near = T::decode(bits);
    if (up && near < value) || (!up && near > value) {
        step(bits, near, up)
    } else {
        bits
    }
}
