//! GLSL.std.450, the instruction set that has the built-in functions of shaders.

use std::f64::consts::PI;

use gangplank_frontend::dialects::{arith, math};
use gangplank_frontend::enums::{FastMath, FloatPredicate, IntPredicate};
use gangplank_frontend::{Builder, NewOp, OpKind, Type, Value};
use spirv::GlslStd450Op as Gl;

use super::lanewise::Rule;
use super::memory::or_zero;
use super::numbers::{
    as_integer, float_like, from_integer, from_normalized, regroup, resize, to_normalized, width,
    with_float,
};
use super::{Operation, Raiser, composites, geometry};
use crate::binary::{Id, Result};

fn rule(function: Gl) -> Option<Rule> {
    use Rule::*;
    Some(match function {
        Gl::Round | Gl::RoundEven => Unary(math::ROUNDEVEN),
        Gl::Trunc => Unary(math::TRUNC),
        Gl::Floor => Unary(math::FLOOR),
        Gl::Ceil => Unary(math::CEIL),
        Gl::FAbs => Unary(math::ABSF),
        Gl::SAbs => Unary(math::ABSI),
        Gl::Sin => Unary(math::SIN),
        Gl::Cos => Unary(math::COS),
        Gl::Tan => Unary(math::TAN),
        Gl::Asin => Unary(math::ASIN),
        Gl::Acos => Unary(math::ACOS),
        Gl::Atan => Unary(math::ATAN),
        Gl::Sinh => Unary(math::SINH),
        Gl::Cosh => Unary(math::COSH),
        Gl::Tanh => Unary(math::TANH),
        Gl::Asinh => Unary(math::ASINH),
        Gl::Acosh => Unary(math::ACOSH),
        Gl::Atanh => Unary(math::ATANH),
        Gl::Exp => Unary(math::EXP),
        Gl::Log => Unary(math::LOG),
        Gl::Exp2 => Unary(math::EXP2),
        Gl::Log2 => Unary(math::LOG2),
        Gl::Sqrt => Unary(math::SQRT),
        Gl::InverseSqrt => Unary(math::RSQRT),
        Gl::Atan2 => Binary(math::ATAN2),
        Gl::Pow => Binary(math::POWF),
        Gl::UMin => Binary(arith::MINUI),
        Gl::SMin => Binary(arith::MINSI),
        Gl::NMin => Binary(arith::MINNUMF),
        Gl::UMax => Binary(arith::MAXUI),
        Gl::SMax => Binary(arith::MAXSI),
        Gl::NMax => Binary(arith::MAXNUMF),
        Gl::FMin => Formula(2, |b, x| without_nans(b, arith::MINNUMF, x[0], x[1])),
        Gl::FMax => Formula(2, |b, x| without_nans(b, arith::MAXNUMF, x[0], x[1])),
        Gl::FClamp => Formula(3, |b, x| {
            let raised = without_nans(b, arith::MAXNUMF, x[0], x[1]);
            without_nans(b, arith::MINNUMF, raised, x[2])
        }),
        Gl::UClamp => Formula(3, |b, x| clamp(b, [arith::MAXUI, arith::MINUI], x)),
        Gl::SClamp => Formula(3, |b, x| clamp(b, [arith::MAXSI, arith::MINSI], x)),
        Gl::NClamp => Formula(3, |b, x| clamp(b, [arith::MAXNUMF, arith::MINNUMF], x)),
        Gl::SSign => Formula(1, |b, x| {
            let raised = b.binary_int(arith::MAXSI, x[0], -1);
            b.binary_int(arith::MINSI, raised, 1)
        }),
        Gl::FSign => Formula(1, |b, x| sign(b, x[0])),
        Gl::Fract => Formula(1, |b, x| {
            let whole = b.unary(math::FLOOR, x[0]);
            b.binary(arith::SUBF, x[0], whole)
        }),
        Gl::Radians => Formula(1, |b, x| with_float(b, arith::MULF, x[0], PI / 180.0)),
        Gl::Degrees => Formula(1, |b, x| with_float(b, arith::MULF, x[0], 180.0 / PI)),
        Gl::FMix => Formula(3, |b, x| mix(b, x[0], x[1], x[2])),
        Gl::Step => Formula(2, |b, x| {
            let is_past = b.cmpf(FloatPredicate::Uge, x[1], x[0]);
            let one = float_like(b, 1.0, x[1]);
            or_zero(b, is_past, one)
        }),
        Gl::SmoothStep => Formula(3, |b, x| smooth_step(b, x[0], x[1], x[2])),
        Gl::Fma => Formula(3, |b, x| {
            let ty = b.ty(x[0]);
            b.op(math::FMA, x, ty)
        }),
        Gl::FindILsb => Count(lowest_bit),
        Gl::FindUMsb => Count(highest_bit),
        Gl::FindSMsb => Count(|b, x| {
            let last = width(b.ty(x)) - 1;
            let signs = b.binary_int(arith::SHRSI, x, last.into());
            let unlike_sign = b.xor(x, signs);
            highest_bit(b, unlike_sign)
        }),
        _ => return None,
    })
}

impl Raiser<'_> {
    pub(super) fn glsl(&mut self, op: &Operation) -> Result<Vec<Value>> {
        let [set, number] = op.first()?;
        let function = Gl::from_u32(number).filter(|_| Some(set) == self.binary.glsl);
        let function = function.ok_or_else(super::unsupported)?;
        let ids = &op.operands[2..];
        if let Some(rule) = rule(function) {
            return self.lanewise(rule, op, ids);
        }
        match (function, ids) {
            (Gl::Ldexp, _) => {
                let rule = Rule::Formula(2, |b, x| times_power_of_two(b, x[0], x[1]));
                self.strictly(|this| this.lanewise(rule, op, ids))
            }
            (Gl::Modf | Gl::ModfStruct | Gl::Frexp | Gl::FrexpStruct, &[x, ref pointer @ ..]) => {
                self.strictly(|this| this.split(function, x, pointer.first().copied()))
            }
            (Gl::Determinant | Gl::MatrixInverse, &[matrix]) => {
                let matrix = self.data(matrix)?;
                if composites::columns(&matrix)?.pow(2) != matrix.scalars.len() {
                    return Err("its operand must be a square matrix".into());
                }
                Ok(match function {
                    Gl::Determinant => vec![geometry::determinant(&mut self.b, &matrix.scalars)],
                    _ => geometry::inverse(&mut self.b, &matrix.scalars),
                })
            }
            _ => {
                let operands = ids.iter().map(|&id| self.scalars(id));
                let operands = operands.collect::<Result<Vec<_>>>()?;
                let operands: Vec<&[Value]> = operands.iter().map(|it| &**it).collect();
                on_vectors(&mut self.b, function, &operands)
                    .ok_or_else(|| format!("{function:?} is not supported on these operands"))
            }
        }
    }

    /// Splits floats in two. The second parts go to `pointer`, or else follow the first.
    fn split(&mut self, function: Gl, floats: Id, pointer: Option<Id>) -> Result<Vec<Value>> {
        let floats = self.scalars(floats)?;
        let b = &mut self.b;
        let split = |&x: &Value| match function {
            Gl::Modf | Gl::ModfStruct => {
                let whole = b.unary(math::TRUNC, x);
                (b.binary(arith::SUBF, x, whole), whole)
            }
            _ => significand_and_exponent(b, x),
        };
        let (first, second): (Vec<_>, Vec<_>) = floats.iter().map(split).unzip();
        let Some(pointer) = pointer else {
            return Ok([first, second].concat());
        };
        let pointer = self.pointer(pointer)?;
        self.store(&pointer, &second)?;
        Ok(first)
    }
}

/// The functions whose lanes depend on each other.
fn on_vectors(b: &mut Builder, function: Gl, operands: &[&[Value]]) -> Option<Vec<Value>> {
    let byte = Type::int(8);
    let short = Type::int(16);
    Some(match (function, operands) {
        (Gl::Length, [x]) => vec![geometry::length(b, x)],
        (Gl::Distance, [x, y]) => {
            let difference = geometry::each(b, arith::SUBF, x, y);
            vec![geometry::length(b, &difference)]
        }
        (Gl::Normalize, [x]) => geometry::normalize(b, x),
        (Gl::Cross, &[x, y]) => geometry::cross(b, x.try_into().ok()?, y.try_into().ok()?),
        (Gl::FaceForward, [normal, x, y]) => geometry::face_forward(b, normal, x, y),
        (Gl::Reflect, [incident, normal]) => geometry::reflect(b, incident, normal),
        (Gl::Refract, &[incident, normal, &[ratio]]) => {
            let ty = b.ty(incident[0]);
            let ratio = resize(b, arith::EXTF, ratio, ty);
            geometry::refract(b, incident, normal, ratio)
        }
        (Gl::PackSnorm4x8, [x]) => pack(b, x, |b, x| to_normalized(b, x, true, byte)),
        (Gl::PackUnorm4x8, [x]) => pack(b, x, |b, x| to_normalized(b, x, false, byte)),
        (Gl::PackSnorm2x16, [x]) => pack(b, x, |b, x| to_normalized(b, x, true, short)),
        (Gl::PackUnorm2x16, [x]) => pack(b, x, |b, x| to_normalized(b, x, false, short)),
        (Gl::PackHalf2x16, [x]) => pack(b, x, |b, x| b.op(arith::TRUNCF, &[x], Type::F16)),
        (Gl::PackDouble2x32, [x]) => regroup(b, x, Type::F64),
        (Gl::UnpackSnorm4x8, [x]) => unpack(b, x, byte, true),
        (Gl::UnpackUnorm4x8, [x]) => unpack(b, x, byte, false),
        (Gl::UnpackSnorm2x16, [x]) => unpack(b, x, short, true),
        (Gl::UnpackUnorm2x16, [x]) => unpack(b, x, short, false),
        (Gl::UnpackHalf2x16, [x]) => {
            let halves = regroup(b, x, Type::F16).into_iter();
            halves
                .map(|it| b.op(arith::EXTF, &[it], Type::F32))
                .collect()
        }
        (Gl::UnpackDouble2x32, [x]) => regroup(b, x, Type::I32),
        _ => return None,
    })
}

fn pack(b: &mut Builder, x: &[Value], narrow: impl Fn(&mut Builder, Value) -> Value) -> Vec<Value> {
    let parts: Vec<Value> = x.iter().map(|&lane| narrow(b, lane)).collect();
    regroup(b, &parts, Type::I32)
}

fn unpack(b: &mut Builder, word: &[Value], part: Type, is_signed: bool) -> Vec<Value> {
    let parts = regroup(b, word, part).into_iter();
    parts
        .map(|it| from_normalized(b, it, is_signed, Type::F32))
        .collect()
}

/// A minimum or maximum that may give either operand if one is NaN.
fn without_nans(b: &mut Builder, kind: OpKind, x: Value, y: Value) -> Value {
    let op = NewOp::new(kind).operands(&[x, y]).result(b.ty(x));
    b.value(op.attr("fastmath", FastMath::NNAN))
}

fn clamp(b: &mut Builder, [maximum, minimum]: [OpKind; 2], operands: &[Value]) -> Value {
    let raised = b.binary(maximum, operands[0], operands[1]);
    b.binary(minimum, raised, operands[2])
}

fn sign(b: &mut Builder, x: Value) -> Value {
    let [zero, one, minus_one] = [0.0, 1.0, -1.0].map(|it| float_like(b, it, x));
    let is_positive = b.cmpf(FloatPredicate::Ogt, x, zero);
    let is_negative = b.cmpf(FloatPredicate::Olt, x, zero);
    let rest = b.select(is_negative, minus_one, zero);
    b.select(is_positive, one, rest)
}

/// `x * (1 - share) + y * share`.
pub fn mix(b: &mut Builder, x: Value, y: Value, share: Value) -> Value {
    let one = float_like(b, 1.0, share);
    let rest = b.binary(arith::SUBF, one, share);
    let of_x = b.binary(arith::MULF, x, rest);
    let of_y = b.binary(arith::MULF, y, share);
    b.binary(arith::ADDF, of_x, of_y)
}

/// `t * t * (3 - 2 * t)`, where `t` goes from 0 at `low` to 1 at `high`.
fn smooth_step(b: &mut Builder, low: Value, high: Value, x: Value) -> Value {
    let way = b.binary(arith::SUBF, x, low);
    let span = b.binary(arith::SUBF, high, low);
    let t = b.binary(arith::DIVF, way, span);
    let t = with_float(b, arith::MAXNUMF, t, 0.0);
    let t = with_float(b, arith::MINNUMF, t, 1.0);
    let falling = with_float(b, arith::MULF, t, -2.0);
    let falling = with_float(b, arith::ADDF, falling, 3.0);
    let square = b.binary(arith::MULF, t, t);
    b.binary(arith::MULF, square, falling)
}

/// The number of the lowest bit that is set, or -1.
pub fn lowest_bit(b: &mut Builder, x: Value) -> Value {
    let is_zero = b.cmpi_int(IntPredicate::Eq, x, 0);
    let none = b.int_like(-1, x);
    let zeros = b.unary(math::CTTZ, x);
    b.select(is_zero, none, zeros)
}

/// The number of the highest bit that is set, or -1.
pub fn highest_bit(b: &mut Builder, x: Value) -> Value {
    let last = width(b.ty(x)) - 1;
    let last = b.int_like(last.into(), x);
    let zeros = b.unary(math::CTLZ, x);
    b.sub(last, zeros)
}

/// The bits of a float's fraction, and the bias of its exponent.
fn format(ty: Type) -> (i64, i64) {
    match width(ty) {
        16 => (10, 15),
        64 => (52, 1023),
        _ => (23, 127),
    }
}

/// Multiplies by three powers of two, since a single one may not fit in a float.
fn times_power_of_two(b: &mut Builder, mut x: Value, exponent: Value) -> Value {
    let ty = b.ty(x);
    let (fraction_bits, bias) = format(ty);
    let mut rest = resize(b, arith::EXTSI, exponent, Type::I32);
    for _ in 0..3 {
        let step = b.binary_int(arith::MAXSI, rest, 1 - bias);
        let step = b.binary_int(arith::MINSI, step, bias);
        rest = b.sub(rest, step);
        let biased = b.binary_int(arith::ADDI, step, bias);
        let biased = resize(b, arith::EXTUI, biased, Type::int(width(ty)));
        let bits = b.binary_int(arith::SHLI, biased, fraction_bits);
        let power = from_integer(b, bits, ty);
        x = b.binary(arith::MULF, x, power);
    }
    x
}

/// C's `frexp`. A subnormal number counts as zero, as it may in a shader.
fn significand_and_exponent(b: &mut Builder, x: Value) -> (Value, Value) {
    let ty = b.ty(x);
    let (fraction_bits, bias) = format(ty);
    let bits = as_integer(b, x);
    let exponent_mask = (2 * bias + 1) << fraction_bits;
    let field = b.binary_int(arith::ANDI, bits, exponent_mask);
    let is_normal = b.cmpi_int(IntPredicate::Ne, field, 0);
    let others = b.xor(bits, field);
    let halved = b.binary_int(arith::ORI, others, (bias - 1) << fraction_bits);
    let significand = from_integer(b, halved, ty);
    let biased = b.binary_int(arith::SHRUI, field, fraction_bits);
    let biased = resize(b, arith::EXTUI, biased, Type::I32);
    let exponent = b.binary_int(arith::SUBI, biased, bias - 1);
    (
        or_zero(b, is_normal, significand),
        or_zero(b, is_normal, exponent),
    )
}
