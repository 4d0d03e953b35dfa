//! The intrinsics of real numbers that have no op.

use std::f64::consts::{PI, TAU};

use gangplank_frontend::dialects::{arith, math};
use gangplank_frontend::enums::{FloatPredicate, IntPredicate};
use gangplank_frontend::{Builder, OpKind, Type, Value};

/// The bits of an IEEE number, as an integer of its width.
struct Bits {
    all: Value,
    /// Without the sign.
    magnitude: Value,
    /// How many are in the fraction.
    digits: i64,
    bias: i64,
}

impl Bits {
    fn of(b: &mut Builder, x: Value) -> Self {
        let ty = b.ty(x);
        let width = ty.bits().unwrap_or(64);
        let (digits, bias) = match ty {
            _ if ty == Type::F64 => (52, 1023),
            _ if ty == Type::F32 => (23, 127),
            _ if ty == Type::BF16 => (7, 127),
            _ => (10, 15),
        };
        let all = b.cast(arith::BITCAST, x, Type::int(width));
        Self {
            all,
            magnitude: b.binary_int(arith::ANDI, all, i64::MAX >> (64 - width)),
            digits,
            bias,
        }
    }

    fn infinity(&self) -> i64 {
        (2 * self.bias + 1) << self.digits
    }
}

fn with(b: &mut Builder, kind: OpKind, x: Value, constant: f64) -> Value {
    let constant = b.float(constant, b.ty(x));
    b.binary(kind, x, constant)
}

fn is(b: &mut Builder, x: Value, predicate: FloatPredicate, constant: f64) -> Value {
    let constant = b.float(constant, b.ty(x));
    b.cmpf(predicate, x, constant)
}

/// Converts between signed integers of any widths.
fn resize(b: &mut Builder, value: Value, to: Type) -> Value {
    if b.ty(value).bits() < to.bits() {
        b.cast(arith::EXTSI, value, to)
    } else {
        b.cast(arith::TRUNCI, value, to)
    }
}

/// `llvm.is.fpclass`. From the lowest, the bits of `classes` are for the two kinds of NaN, and then
/// for infinite, normal, subnormal and zero values, from the negative end to the positive.
pub fn is_in_classes(b: &mut Builder, x: Value, classes: i64) -> Value {
    let bits = Bits::of(b, x);
    let is_negative = b.cmpi_int(IntPredicate::Slt, bits.all, 0);
    let infinity = bits.infinity();
    let starts = [
        0,
        1,
        1 << bits.digits,
        infinity,
        infinity + 1,
        infinity + (1 << (bits.digits - 1)),
    ];
    let by_sign = [[5, 6], [4, 7], [3, 8], [2, 9], [0, 0], [1, 1]];
    let mut is_in = b.bool(false);
    for (start, pair) in starts.into_iter().zip(by_sign) {
        let [negative, positive] = pair.map(|class| b.bool(classes >> class & 1 == 1));
        let reaches = b.cmpi_int(IntPredicate::Sge, bits.magnitude, start);
        let wanted = b.select(is_negative, negative, positive);
        is_in = b.select(reaches, wanted, is_in);
    }
    is_in
}

/// The exponent as an `i32`, which is the largest for an infinity or a NaN.
pub fn exponent(b: &mut Builder, x: Value) -> Value {
    let bits = Bits::of(b, x);
    let width = i64::from(b.ty(x).bits().unwrap_or(64));
    let [field, zeros] = [
        b.binary_int(arith::SHRUI, bits.magnitude, bits.digits),
        b.unary(math::CTLZ, bits.magnitude),
    ]
    .map(|value| resize(b, value, Type::I32));
    let [zero, huge, top] =
        [0, i32::MAX.into(), width + 1 - bits.bias - bits.digits].map(|n| b.int(n, Type::I32));
    let normal = b.binary_int(arith::SUBI, field, bits.bias - 1);
    let subnormal = b.sub(top, zeros);
    let cases = [
        (1, subnormal),
        (1 << bits.digits, normal),
        (bits.infinity(), huge),
    ];
    cases.into_iter().fold(zero, |below, (start, value)| {
        let reaches = b.cmpi_int(IntPredicate::Sge, bits.magnitude, start);
        b.select(reaches, value, below)
    })
}

/// `x * 2**power`, in three steps since no one factor spans all the range.
pub fn scale(b: &mut Builder, x: Value, power: Value) -> Value {
    let ty = b.ty(x);
    let Bits {
        all, digits, bias, ..
    } = Bits::of(b, x);
    let mut scaled = x;
    let mut rest = power;
    for _ in 0..3 {
        let step = b.binary_int(arith::MINSI, rest, bias);
        let step = b.binary_int(arith::MAXSI, step, 1 - bias);
        let field = b.binary_int(arith::ADDI, step, bias);
        let field = resize(b, field, b.ty(all));
        let factor = b.binary_int(arith::SHLI, field, digits);
        let factor = b.cast(arith::BITCAST, factor, ty);
        scaled = b.binary(arith::MULF, scaled, factor);
        rest = b.sub(rest, step);
    }
    scaled
}

fn if_finite(b: &mut Builder, x: Value, value: Value) -> Value {
    let is_finite = b.op(math::ISFINITE, &[x], Type::I1);
    let nan = b.float(f64::NAN, b.ty(x));
    b.select(is_finite, value, nan)
}

pub fn fraction(b: &mut Builder, x: Value) -> Value {
    let power = exponent(b, x);
    let inverse = b.binary_int(arith::MULI, power, -1);
    let scaled = scale(b, x, inverse);
    if_finite(b, x, scaled)
}

pub fn spacing(b: &mut Builder, x: Value) -> Value {
    let bits @ Bits { digits, bias, .. } = Bits::of(b, x);
    let field = b.binary_int(arith::SHRUI, bits.magnitude, digits);
    let field = b.binary_int(arith::SUBI, field, digits);
    let field = b.binary_int(arith::MAXSI, field, 1);
    let one = b.float(1.0, b.ty(x));
    let power = b.binary_int(arith::SUBI, field, bias);
    let gap = scale(b, one, power);
    if_finite(b, x, gap)
}

pub fn rrspacing(b: &mut Builder, x: Value) -> Value {
    let digits = Bits::of(b, x).digits;
    let part = fraction(b, x);
    let part = b.unary(math::ABSF, part);
    with(b, arith::MULF, part, (2i64 << digits) as f64)
}

pub fn modulo(b: &mut Builder, x: Value, period: Value) -> Value {
    let rest = b.binary(arith::REMF, x, period);
    let [is_rest_negative, is_period_negative] =
        [rest, period].map(|number| is(b, number, FloatPredicate::Olt, 0.0));
    let signs_differ = b.binary(arith::XORI, is_rest_negative, is_period_negative);
    let is_left = is(b, rest, FloatPredicate::One, 0.0);
    let wraps = b.binary(arith::ANDI, signs_differ, is_left);
    let wrapped = b.binary(arith::ADDF, rest, period);
    b.select(wraps, wrapped, rest)
}

/// The coefficients of Stirling's series, which are enough for an `f64` from [`STIRLING_START`] on.
const STIRLING: [f64; 7] = [
    1.0 / 12.0,
    -1.0 / 360.0,
    1.0 / 1260.0,
    -1.0 / 1680.0,
    1.0 / 1188.0,
    -691.0 / 360_360.0,
    1.0 / 156.0,
];
const STIRLING_START: u8 = 10;
/// Below this, `log_gamma` is the logarithm of `gamma`, which keeps its zeros.
const SMALL: f64 = 20.0;
const OVERFLOW: f64 = 172.0;

/// A few terms are far less code than `exp`, where `f64` is emulated.
fn exp_of_small(b: &mut Builder, x: Value) -> Value {
    let one = b.float(1.0, Type::F64);
    (1..=6u8).rfold(one, |rest, number| {
        let term = b.binary(arith::MULF, rest, x);
        let factor = f64::from(number).recip();
        let term = with(b, arith::MULF, term, factor);
        b.binary(arith::ADDF, term, one)
    })
}

/// `gamma`, or with `is_logarithm` `log_gamma`.
pub fn gamma(b: &mut Builder, argument: Value, is_logarithm: bool) -> Value {
    let ty = b.ty(argument);
    let x = b.cast(arith::EXTF, argument, Type::F64);
    let one = b.float(1.0, Type::F64);
    let is_reflected = is(b, x, FloatPredicate::Olt, 0.0);
    let mut z = b.unary(math::ABSF, x);
    let mut product = one;
    let is_small = is(b, z, FloatPredicate::Olt, SMALL);
    let overflows = is(b, z, FloatPredicate::Ogt, OVERFLOW);
    for _ in 0..STIRLING_START {
        let is_low = is(b, z, FloatPredicate::Olt, STIRLING_START.into());
        let longer = b.binary(arith::MULF, product, z);
        let next = b.binary(arith::ADDF, z, one);
        (product, z) = (b.select(is_low, longer, product), b.select(is_low, next, z));
    }
    let inverse = b.binary(arith::DIVF, one, z);
    let square = b.binary(arith::MULF, inverse, inverse);
    let zero = b.float(0.0, Type::F64);
    let series = STIRLING.iter().rfold(zero, |sum, &coefficient| {
        let higher = b.binary(arith::MULF, sum, square);
        with(b, arith::ADDF, higher, coefficient)
    });
    let series = b.binary(arith::MULF, series, inverse);
    let power = with(b, arith::SUBF, z, 0.5);

    // The power comes in two halves, since it overflows before the result does.
    let half = with(b, arith::MULF, power, 0.5);
    let negated = b.unary(arith::NEGF, z);
    let root = b.binary(math::POWF, z, half);
    let constant = b.float(TAU.sqrt(), Type::F64);
    let factors = [
        b.unary(math::EXP, negated),
        root,
        exp_of_small(b, series),
        constant,
    ];
    let shifted = factors
        .into_iter()
        .fold(root, |all, factor| b.binary(arith::MULF, all, factor));
    let value = b.binary(arith::DIVF, shifted, product);
    let nearest = b.unary(math::ROUND, x);
    let is_factorial = b.cmpf(FloatPredicate::Oeq, x, nearest);
    let whole = b.unary(math::ROUND, value);
    let value = b.select(is_factorial, whole, value);

    // gamma(x) * gamma(-x) = -pi / (x * sin(pi * x)), where only the distance to an integer matters
    // but for the sign.
    let distance = b.binary(arith::SUBF, x, nearest);
    let parity = b.cast(arith::FPTOSI, nearest, Type::I32);
    let parity = b.binary_int(arith::ANDI, parity, 1);
    let angle = with(b, arith::MULF, distance, PI);
    let is_even = b.cmpi_int(IntPredicate::Eq, parity, 0);
    let sine = b.unary(math::SIN, angle);
    let [minus, plus] = [-PI, PI].map(|pi| b.float(pi, Type::F64));
    let numerator = b.select(is_even, minus, plus);
    let denominator = b.binary(arith::MULF, x, sine);
    let both = b.binary(arith::DIVF, numerator, denominator);

    let (positive, negative) = if is_logarithm {
        let logarithm = b.unary(math::LOG, z);
        let leading = b.binary(arith::MULF, power, logarithm);
        let rest = b.binary(arith::SUBF, series, z);
        let sum = b.binary(arith::ADDF, leading, rest);
        let large = with(b, arith::ADDF, sum, TAU.ln() / 2.0);
        let small = b.unary(math::LOG, value);
        let positive = b.select(is_small, small, large);
        let size = b.unary(math::ABSF, both);
        let size = b.unary(math::LOG, size);
        (positive, b.binary(arith::SUBF, size, positive))
    } else {
        let infinity = b.float(f64::INFINITY, Type::F64);
        let positive = b.select(overflows, infinity, value);
        (positive, b.binary(arith::DIVF, both, positive))
    };
    let result = b.select(is_reflected, negative, positive);
    b.cast(arith::TRUNCF, result, ty)
}
