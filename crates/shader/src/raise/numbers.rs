//! Shorthands for scalars: constants, changes of width, and numbers as bits.

use gangplank_frontend::dialects::{arith, math};
use gangplank_frontend::{Builder, OpKind, Type, Value};

pub fn word(b: &mut Builder, value: u32) -> Value {
    b.int(value.into(), Type::I32)
}

/// The bits of a scalar type.
pub fn width(ty: Type) -> u32 {
    ty.bits().expect("it is a scalar's type")
}

/// A float constant of the type of `like`. If that is no float, the verifier will object to its use.
pub fn float_like(b: &mut Builder, value: f64, like: Value) -> Value {
    let ty = b.ty(like);
    b.bits(ty.as_float().map_or(0, |kind| kind.encode(value)), ty)
}

/// A float op with a constant on the right.
pub fn with_float(b: &mut Builder, kind: OpKind, lhs: Value, rhs: f64) -> Value {
    let rhs = float_like(b, rhs, lhs);
    b.binary(kind, lhs, rhs)
}

pub fn negate(b: &mut Builder, integer: Value) -> Value {
    let zero = b.int_like(0, integer);
    b.sub(zero, integer)
}

/// Widens a number by `extension`, or narrows it.
pub fn resize(b: &mut Builder, extension: OpKind, value: Value, to: Type) -> Value {
    let kind = match extension {
        _ if width(b.ty(value)) < width(to) => extension,
        arith::EXTF => arith::TRUNCF,
        _ => arith::TRUNCI,
    };
    b.cast(kind, value, to)
}

pub fn as_integer(b: &mut Builder, value: Value) -> Value {
    let ty = Type::int(width(b.ty(value)));
    b.cast(arith::BITCAST, value, ty)
}

pub fn from_integer(b: &mut Builder, bits: Value, ty: Type) -> Value {
    b.cast(arith::BITCAST, bits, ty)
}

/// The same bits as scalars of another type. Lower bits come first.
pub fn regroup(b: &mut Builder, values: &[Value], to: Type) -> Vec<Value> {
    let from_width = width(b.ty(values[0]));
    let to_width = width(to);
    if from_width == to_width {
        return values.iter().map(|&it| from_integer(b, it, to)).collect();
    }
    let integer = Type::int(to_width);
    let mut regrouped = Vec::new();
    if from_width > to_width {
        for &value in values {
            let whole = as_integer(b, value);
            for shift in (0..from_width).step_by(to_width as usize) {
                let shifted = b.binary_int(arith::SHRUI, whole, shift.into());
                regrouped.push(b.cast(arith::TRUNCI, shifted, integer));
            }
        }
    } else {
        for parts in values.chunks((to_width / from_width) as usize) {
            let mut whole = b.int(0, integer);
            for (number, &part) in (0..).zip(parts) {
                let part = as_integer(b, part);
                let part = b.cast(arith::EXTUI, part, integer);
                let part = b.binary_int(arith::SHLI, part, number * i64::from(from_width));
                whole = b.or(whole, part);
            }
            regrouped.push(whole);
        }
    }
    regrouped
        .into_iter()
        .map(|it| from_integer(b, it, to))
        .collect()
}

/// The integer that stands for 1.0 in a *normalized* format, whose integers are fractions from 0 or
/// from -1.
fn greatest(integer: Type, is_signed: bool) -> f64 {
    (u64::MAX >> (64 - width(integer) + u32::from(is_signed)).min(63)) as f64
}

pub fn from_normalized(b: &mut Builder, bits: Value, is_signed: bool, to: Type) -> Value {
    let greatest = greatest(b.ty(bits), is_signed);
    let conversion = if is_signed {
        arith::SITOFP
    } else {
        arith::UITOFP
    };
    let whole = b.op(conversion, &[bits], to);
    let fraction = with_float(b, arith::DIVF, whole, greatest);
    if is_signed {
        with_float(b, arith::MAXNUMF, fraction, -1.0)
    } else {
        fraction
    }
}

pub fn to_normalized(b: &mut Builder, fraction: Value, is_signed: bool, to: Type) -> Value {
    let least = if is_signed { -1.0 } else { 0.0 };
    let fraction = with_float(b, arith::MAXNUMF, fraction, least);
    let fraction = with_float(b, arith::MINNUMF, fraction, 1.0);
    let scaled = with_float(b, arith::MULF, fraction, greatest(to, is_signed));
    let rounded = b.unary(math::ROUNDEVEN, scaled);
    let whole = b.op(arith::FPTOSI, &[rounded], Type::I32);
    b.cast(arith::TRUNCI, whole, to)
}
