//! The bodies of the named ops, which custom syntax leaves out and the parser puts back.

use crate::dialects::{arith, complex, linalg, math};
use crate::enums::{ElementwiseKind, TypeFn};
use crate::{Attr, Builder, NewOp, Type, TypeKind, Value};

/// What a named op computes from one element of each operand. All but the elementwise ones first
/// convert their inputs to the type of the output.
#[derive(Clone, Copy)]
pub enum Body {
    /// `out = in`.
    Copy,
    /// `out = kind(ins..)`.
    Elementwise(ElementwiseKind),
    /// The same, with the op's attribute `kind`.
    OfKind,
    /// `out += lhs * rhs`.
    Product,
    /// `out += (lhs - lhs_zero) * (rhs - rhs_zero)`.
    QuantizedProduct,
    /// `out = kind(out, in)`. The second input only gives the size of the window.
    Pooling(ElementwiseKind),
    /// A hash of the position and a seed, scaled to lie between two bounds.
    Random,
}

impl Body {
    /// Builds the value to yield, unless the `arguments` don't suit the op in number or type.
    /// `cast` and `kind` are the op's attributes.
    pub(crate) fn build(
        self,
        b: &mut Builder,
        arguments: &[Value],
        cast: Option<TypeFn>,
        kind: Option<ElementwiseKind>,
    ) -> Option<Value> {
        use ElementwiseKind::{Add, MaxUnsigned, MinUnsigned, Mul, Sub};
        let (&out, inputs) = arguments.split_last()?;
        let ty = b.ty(out);
        let cast = cast.unwrap_or(TypeFn::Signed);
        match (self, inputs) {
            (Self::Copy, &[input]) => convert(b, input, ty, cast),
            (Self::Elementwise(kind), _) => apply(b, kind, inputs),
            (Self::OfKind, _) => apply(b, kind?, inputs),
            (Self::Product, &[lhs, rhs]) => {
                let factors = [convert(b, lhs, ty, cast)?, convert(b, rhs, ty, cast)?];
                let product = apply(b, Mul, &factors)?;
                apply(b, Add, &[out, product])
            }
            (Self::QuantizedProduct, &[lhs, rhs, lhs_zero, rhs_zero]) => {
                let mut centred = |value, zero| {
                    let pair = [convert(b, value, ty, cast)?, convert(b, zero, ty, cast)?];
                    apply(b, Sub, &pair)
                };
                let factors = [centred(lhs, lhs_zero)?, centred(rhs, rhs_zero)?];
                let product = apply(b, Mul, &factors)?;
                apply(b, Add, &[out, product])
            }
            (Self::Pooling(kind), &[input, _]) => {
                let cast = match kind {
                    MaxUnsigned | MinUnsigned => TypeFn::Unsigned,
                    _ => TypeFn::Signed,
                };
                let input = convert(b, input, ty, cast)?;
                apply(b, kind, &[out, input])
            }
            (Self::Random, &[low, high, seed]) => {
                if b.types(inputs) != [Type::F64, Type::F64, Type::I32] {
                    return None;
                }
                let number = random(b, low, high, seed);
                convert(b, number, ty, cast)
            }
            _ => None,
        }
    }
}

fn convert(b: &mut Builder, value: Value, to: Type, cast: TypeFn) -> Option<Value> {
    let from = b.ty(value);
    if from == to {
        return Some(value);
    }
    let is_wider = to.any_bits() > from.any_bits();
    let [signed, unsigned] = match (from.kind(), to.kind()) {
        (TypeKind::Index, TypeKind::Int(..)) | (TypeKind::Int(..), TypeKind::Index) => {
            [arith::INDEX_CAST; 2]
        }
        (TypeKind::Int(..), TypeKind::Int(..)) if is_wider => [arith::EXTSI, arith::EXTUI],
        (TypeKind::Int(..), TypeKind::Int(..)) => [arith::TRUNCI; 2],
        (TypeKind::Int(..), _) if to.is_any_float() => [arith::SITOFP, arith::UITOFP],
        (_, TypeKind::Int(..)) if from.is_any_float() => [arith::FPTOSI, arith::FPTOUI],
        (_, &TypeKind::Complex(part)) => {
            let [real, imaginary] = match *b.take_apart(value) {
                [real] if part.is_float() => [real, b.float(0.0, part)],
                [real, imaginary] => [real, imaginary],
                _ => return None,
            };
            let real = convert(b, real, part, cast)?;
            let imaginary = convert(b, imaginary, part, cast)?;
            return Some(b.put_together(&[real, imaginary], to));
        }
        _ if !from.is_any_float() || !to.is_any_float() => return None,
        _ if is_wider => [arith::EXTF; 2],
        _ => [arith::TRUNCF; 2],
    };
    let kind = match cast {
        TypeFn::Signed => signed,
        TypeFn::Unsigned => unsigned,
    };
    Some(b.op(kind, &[value], to))
}

fn apply(b: &mut Builder, kind: ElementwiseKind, operands: &[Value]) -> Option<Value> {
    use ElementwiseKind::*;
    let ty = b.ty(*operands.last()?);
    let is_complex = matches!(ty.kind(), TypeKind::Complex(_));
    let is_float = ty.is_any_float();
    let op = match (kind, operands) {
        (Square, &[value]) => return apply(b, Mul, &[value, value]),
        (Reciprocal, &[value]) if ty.is_float() => {
            let one = b.float(1.0, ty);
            return apply(b, Div, &[one, value]);
        }
        (Exp, [_]) => math::EXP,
        (Log, [_]) => math::LOG,
        (Abs, [_]) => math::ABSF,
        (Ceil, [_]) => math::CEIL,
        (Floor, [_]) => math::FLOOR,
        (Negf, [_]) => arith::NEGF,
        (Round, [_]) => math::ROUND,
        (Sqrt, [_]) => math::SQRT,
        (Rsqrt, [_]) => math::RSQRT,
        (Tanh, [_]) => math::TANH,
        (Erf, [_]) => math::ERF,
        (Select, [_, _, _]) => arith::SELECT,
        (_, [_, _]) => match kind {
            Add if is_complex => complex::ADD,
            Sub if is_complex => complex::SUB,
            Mul if is_complex => complex::MUL,
            Div if is_complex => complex::DIV,
            Add if is_float => arith::ADDF,
            Sub if is_float => arith::SUBF,
            Mul if is_float => arith::MULF,
            Div if is_float => arith::DIVF,
            MaxSigned | MaxUnsigned if is_float => arith::MAXIMUMF,
            MinSigned | MinUnsigned if is_float => arith::MINIMUMF,
            Powf => math::POWF,
            Add if ty == Type::I1 => arith::ORI,
            Mul if ty == Type::I1 => arith::ANDI,
            Add => arith::ADDI,
            Sub => arith::SUBI,
            Mul => arith::MULI,
            Div => arith::DIVSI,
            DivUnsigned => arith::DIVUI,
            MaxSigned => arith::MAXSI,
            MinSigned => arith::MINSI,
            MaxUnsigned => arith::MAXUI,
            MinUnsigned => arith::MINUI,
            _ => return None,
        },
        _ => return None,
    };
    Some(b.op(op, operands, ty))
}

/// Two steps of a linear congruential generator, one for each induction variable. The ops are
/// MLIR's own, in its order, so that the generic form reads as it does there.
fn random(b: &mut Builder, low: Value, high: Value, seed: Value) -> Value {
    let constant = |b: &mut Builder, value, kind, ty| {
        let wide = b.int(value, Type::I64);
        b.op(kind, &[wide], ty)
    };
    let middle = constant(b, i32::MAX.into(), arith::SITOFP, Type::F64);
    let [column, row] = [1, 0].map(|dim| {
        let index = NewOp::new(linalg::INDEX).attr("dim", Attr::int(dim, Type::I64));
        let index = b.value(index.result(Type::INDEX));
        b.cast(arith::INDEX_CAST, index, Type::I32)
    });
    let mut state = seed;
    for index in [row, column] {
        let mixed = b.add(index, state);
        let factor = constant(b, 1_103_515_245, arith::TRUNCI, Type::I32);
        let scaled = b.mul(mixed, factor);
        let increment = constant(b, 12_345, arith::TRUNCI, Type::I32);
        state = b.add(scaled, increment);
    }
    let state = b.op(arith::SITOFP, &[state], Type::F64);
    let positive = b.binary(arith::ADDF, middle, state);
    let range = b.binary(arith::SUBF, high, low);
    let per_state = b.float(2.328_306_4e-10, Type::F64);
    let scale = b.binary(arith::MULF, range, per_state);
    let scaled = b.binary(arith::MULF, positive, scale);
    b.binary(arith::ADDF, scaled, low)
}
