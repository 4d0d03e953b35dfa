//! Float ops. The narrow types compute in `f64` and round once more, which for `+ - * /` and square
//! roots is the same as rounding once, since `f64` has more than twice their digits.

use half::{bf16, f16};

use super::Function;
use crate::dialects::{arith, math};
use crate::enums::{FloatPredicate, RoundingMode};
use crate::op_def::RealFunction;
use crate::types::FloatKind;
use crate::{OpKind, Type};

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

impl FloatKind {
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
        bits + 1
    } else {
        bits - 1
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

/// Evaluates `$body` with `$format` standing for the [`Format`] of `$ty`.
macro_rules! with_format {
    ($format:ident = $ty:expr => $body:expr) => {
        with_format!($format, $ty, $body, F32 f32, F64 f64, F16 f16, BF16 bf16)
    };
    ($format:ident, $ty:expr, $body:expr, $($name:ident $rust:ty),*) => {
        $(if $ty == Type::$name {
            type $format = $rust;
            $body
        } else)* {
            None
        }
    };
}

pub(super) fn function(kind: OpKind, from: Type, to: Type) -> Option<Function> {
    match kind {
        arith::EXTF | arith::TRUNCF => with_format!(F = from => with_format!(T = to => {
            Some((|a, _, _, _| Some(T::encode(F::decode(a)))) as Function)
        })),
        arith::SITOFP | arith::UITOFP => with_format!(F = to => function_of::<F>(kind)),
        _ => with_format!(F = from => function_of::<F>(kind)),
    }
}

fn function_of<F: Format>(kind: OpKind) -> Option<Function> {
    macro_rules! binary {
        ($f:expr) => {
            |a, b, _, _| Some(F::encode($f(F::decode(a), F::decode(b))))
        };
    }
    Some(match kind {
        arith::ADDF => binary!(|a, b| a + b),
        arith::SUBF => binary!(|a, b| a - b),
        arith::MULF => binary!(|a, b| a * b),
        arith::DIVF => binary!(|a, b| a / b),
        arith::REMF => binary!(libm::fmod),
        arith::MAXIMUMF => binary!(maximum),
        arith::MINIMUMF => binary!(minimum),
        arith::MAXNUMF => binary!(|a, b| ignoring_nan(a, b, maximum)),
        arith::MINNUMF => binary!(|a, b| ignoring_nan(a, b, minimum)),
        arith::NEGF => |a, _, _, _| Some(a ^ F::SIGN),
        arith::SITOFP => {
            |a, _, _, op| Some(from_integer::<F>(op.signed(a).into(), op.signed(a) as f64))
        }
        arith::UITOFP => |a, _, _, _| Some(from_integer::<F>(a.into(), a as f64)),
        arith::FPTOSI => |a, _, _, op| Some(op.wrap(F::decode(a) as i64 as u64)),
        arith::FPTOUI => |a, _, _, op| Some(op.wrap(F::decode(a) as u64)),
        math::ABSF => |a, _, _, _| Some(a & !F::SIGN),
        math::COPYSIGN => |a, b, _, _| Some(a & !F::SIGN | b & F::SIGN),
        math::FMA => |a, b, c, _| Some(F::fma(F::decode(a), F::decode(b), F::decode(c))),
        math::CLAMPF => |a, b, c, _| {
            let [value, min, max] = [a, b, c].map(F::decode);
            Some(F::encode(maximum(minimum(value, max), min)))
        },
        math::FPOWI => |a, b, _, op| Some(F::encode(integer_power(F::decode(a), op.signed(b)))),
        math::ISFINITE => |a, _, _, _| Some(F::decode(a).is_finite().into()),
        math::ISINF => |a, _, _, _| Some(F::decode(a).is_infinite().into()),
        math::ISNAN => |a, _, _, _| Some(F::decode(a).is_nan().into()),
        math::ISNORMAL => |a, _, _, _| {
            let magnitude = F::decode(a).abs();
            Some((F::LEAST_NORMAL..f64::INFINITY).contains(&magnitude).into())
        },
        _ if kind.def().evaluator.is_some() => |a, b, _, op| {
            Some(F::encode(match op.kind.def().evaluator? {
                RealFunction::Unary(function) => function(F::decode(a)),
                RealFunction::Binary(function) => function(F::decode(a), F::decode(b)),
            }))
        },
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

pub(super) fn comparison(predicate: FloatPredicate, ty: Type) -> Option<Function> {
    with_format!(F = ty => Some(comparison_of::<F>(predicate)))
}

fn comparison_of<F: Format>(predicate: FloatPredicate) -> Function {
    use std::cmp::Ordering::{Equal, Greater, Less};
    macro_rules! holds_for {
        ($order:pat) => {
            |a, b, _, _| Some(matches!(F::decode(a).partial_cmp(&F::decode(b)), $order).into())
        };
    }
    match predicate {
        FloatPredicate::False => |_, _, _, _| Some(0),
        FloatPredicate::Oeq => holds_for!(Some(Equal)),
        FloatPredicate::Ogt => holds_for!(Some(Greater)),
        FloatPredicate::Oge => holds_for!(Some(Greater | Equal)),
        FloatPredicate::Olt => holds_for!(Some(Less)),
        FloatPredicate::Ole => holds_for!(Some(Less | Equal)),
        FloatPredicate::One => holds_for!(Some(Less | Greater)),
        FloatPredicate::Ord => holds_for!(Some(Less | Equal | Greater)),
        FloatPredicate::Ueq => holds_for!(None | Some(Equal)),
        FloatPredicate::Ugt => holds_for!(None | Some(Greater)),
        FloatPredicate::Uge => holds_for!(None | Some(Greater | Equal)),
        FloatPredicate::Ult => holds_for!(None | Some(Less)),
        FloatPredicate::Ule => holds_for!(None | Some(Less | Equal)),
        FloatPredicate::Une => holds_for!(None | Some(Less | Greater)),
        FloatPredicate::Uno => {
            |a, b, _, _| Some((F::decode(a).is_nan() || F::decode(b).is_nan()).into())
        }
        FloatPredicate::True => |_, _, _, _| Some(1),
    }
}

pub(super) fn directed_truncation(mode: RoundingMode, from: Type, to: Type) -> Option<Function> {
    with_format!(F = from => with_format!(T = to => Some(directed_truncation_of::<F, T>(mode))))
}

fn directed_truncation_of<F: Format, T: Format>(mode: RoundingMode) -> Function {
    match mode {
        RoundingMode::ToNearestEven => |a, _, _, _| Some(T::encode(F::decode(a))),
        RoundingMode::Downward => |a, _, _, _| Some(round_towards::<T>(F::decode(a), false)),
        RoundingMode::Upward => |a, _, _, _| Some(round_towards::<T>(F::decode(a), true)),
        RoundingMode::TowardZero => {
            |a, _, _, _| Some(round_towards::<T>(F::decode(a), F::decode(a) < 0.0))
        }
        RoundingMode::ToNearestAway => |a, _, _, _| {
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
