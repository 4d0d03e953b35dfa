//! The instructions that work on each scalar of their operands by itself.

use gangplank_frontend::dialects::{arith, math};
use gangplank_frontend::enums::{FloatPredicate, IntPredicate};
use gangplank_frontend::{Builder, OpKind, Type, Value};
use spirv::Op;

use super::numbers::{negate, resize, width};
use super::{Operation, Raiser};
use crate::binary::{Id, Result};

/// How one scalar of a result is made.
#[derive(Clone, Copy)]
pub enum Rule {
    /// An op of the IR on one operand, or on two.
    Unary(OpKind),
    Binary(OpKind),
    /// The same for a conversion between integers and floats.
    Convert(OpKind),
    /// A change of width, with the op that widens.
    Resize(OpKind),
    Shift(OpKind),
    CompareIntegers(IntPredicate),
    CompareFloats(FloatPredicate),
    /// A formula on this many operands.
    Formula(usize, fn(&mut Builder, &[Value]) -> Value),
    /// One on an operand whose result may have another width.
    Count(fn(&mut Builder, Value) -> Value),
}

pub fn rule(opcode: Op) -> Option<Rule> {
    use FloatPredicate as F;
    use IntPredicate as I;
    use Rule::*;
    Some(match opcode {
        Op::IAdd => Binary(arith::ADDI),
        Op::ISub => Binary(arith::SUBI),
        Op::IMul => Binary(arith::MULI),
        Op::UDiv => Binary(arith::DIVUI),
        Op::SDiv => Binary(arith::DIVSI),
        Op::UMod => Binary(arith::REMUI),
        Op::SRem => Binary(arith::REMSI),
        Op::SMod => Formula(2, |b, x| modulo(b, x[0], x[1])),
        Op::SNegate => Formula(1, |b, x| negate(b, x[0])),
        Op::BitwiseAnd | Op::LogicalAnd => Binary(arith::ANDI),
        Op::BitwiseOr | Op::LogicalOr => Binary(arith::ORI),
        Op::BitwiseXor => Binary(arith::XORI),
        Op::Not | Op::LogicalNot => Formula(1, |b, x| b.not(x[0])),
        Op::ShiftLeftLogical => Shift(arith::SHLI),
        Op::ShiftRightLogical => Shift(arith::SHRUI),
        Op::ShiftRightArithmetic => Shift(arith::SHRSI),
        Op::BitCount => Count(|b, x| b.unary(math::CTPOP, x)),
        Op::BitReverse => Formula(1, |b, x| reverse_bits(b, x[0])),
        Op::BitFieldUExtract => Formula(3, |b, x| extract_bits(b, arith::SHRUI, x)),
        Op::BitFieldSExtract => Formula(3, |b, x| extract_bits(b, arith::SHRSI, x)),
        Op::BitFieldInsert => Formula(4, insert_bits),
        Op::Select => Formula(3, |b, x| b.select(x[0], x[1], x[2])),

        Op::FAdd => Binary(arith::ADDF),
        Op::FSub => Binary(arith::SUBF),
        Op::FMul | Op::VectorTimesScalar | Op::MatrixTimesScalar => Binary(arith::MULF),
        Op::FDiv => Binary(arith::DIVF),
        Op::FRem => Formula(2, |b, x| remainder(b, math::TRUNC, x[0], x[1])),
        Op::FMod => Formula(2, |b, x| remainder(b, math::FLOOR, x[0], x[1])),
        Op::FNegate => Unary(arith::NEGF),
        Op::IsNan => Formula(1, |b, x| b.op(math::ISNAN, x, Type::I1)),
        Op::IsInf => Formula(1, |b, x| b.op(math::ISINF, x, Type::I1)),
        Op::QuantizeToF16 => Formula(1, |b, x| {
            let half = b.op(arith::TRUNCF, x, Type::F16);
            b.op(arith::EXTF, &[half], Type::F32)
        }),

        Op::UConvert => Resize(arith::EXTUI),
        Op::SConvert => Resize(arith::EXTSI),
        Op::FConvert => Resize(arith::EXTF),
        Op::ConvertUToF => Convert(arith::UITOFP),
        Op::ConvertSToF => Convert(arith::SITOFP),
        Op::ConvertFToU => Convert(arith::FPTOUI),
        Op::ConvertFToS => Convert(arith::FPTOSI),

        Op::IEqual | Op::LogicalEqual => CompareIntegers(I::Eq),
        Op::INotEqual | Op::LogicalNotEqual => CompareIntegers(I::Ne),
        Op::ULessThan => CompareIntegers(I::Ult),
        Op::ULessThanEqual => CompareIntegers(I::Ule),
        Op::UGreaterThan => CompareIntegers(I::Ugt),
        Op::UGreaterThanEqual => CompareIntegers(I::Uge),
        Op::SLessThan => CompareIntegers(I::Slt),
        Op::SLessThanEqual => CompareIntegers(I::Sle),
        Op::SGreaterThan => CompareIntegers(I::Sgt),
        Op::SGreaterThanEqual => CompareIntegers(I::Sge),
        Op::FOrdEqual => CompareFloats(F::Oeq),
        Op::FOrdNotEqual => CompareFloats(F::One),
        Op::FOrdLessThan => CompareFloats(F::Olt),
        Op::FOrdLessThanEqual => CompareFloats(F::Ole),
        Op::FOrdGreaterThan => CompareFloats(F::Ogt),
        Op::FOrdGreaterThanEqual => CompareFloats(F::Oge),
        Op::FUnordEqual => CompareFloats(F::Ueq),
        Op::FUnordNotEqual => CompareFloats(F::Une),
        Op::FUnordLessThan => CompareFloats(F::Ult),
        Op::FUnordLessThanEqual => CompareFloats(F::Ule),
        Op::FUnordGreaterThan => CompareFloats(F::Ugt),
        Op::FUnordGreaterThanEqual => CompareFloats(F::Uge),
        _ => return None,
    })
}

impl Raiser<'_> {
    /// An operand that is a single scalar goes with each scalar of the others.
    pub(super) fn lanewise(
        &mut self,
        rule: Rule,
        op: &Operation,
        ids: &[Id],
    ) -> Result<Vec<Value>> {
        let operands = ids.iter().map(|&id| self.scalars(id));
        let operands = operands.collect::<Result<Vec<_>>>()?;
        let mut results = Vec::new();
        for (lane, ty) in op.ty.scalar_types()?.into_iter().enumerate() {
            let scalar = |all: &[Value]| all.get(if all.len() == 1 { 0 } else { lane }).copied();
            let scalars: Option<Vec<Value>> = operands.iter().map(|all| scalar(all)).collect();
            let result = scalars.and_then(|scalars| rule.apply(&mut self.b, &scalars, ty));
            results.push(result.ok_or("it lacks an operand")?);
        }
        Ok(results)
    }
}

impl Rule {
    fn apply(self, b: &mut Builder, operands: &[Value], ty: Type) -> Option<Value> {
        Some(match (self, operands) {
            (Self::Unary(kind), &[x]) => b.unary(kind, x),
            (Self::Binary(kind), &[x, y]) => b.binary(kind, x, y),
            (Self::Convert(kind), &[x]) => b.op(kind, &[x], ty),
            (Self::Resize(extension), &[x]) => resize(b, extension, x, ty),
            (Self::Shift(kind), &[x, amount]) => shift(b, kind, x, amount),
            (Self::CompareIntegers(predicate), &[x, y]) => b.cmpi(predicate, x, y),
            (Self::CompareFloats(predicate), &[x, y]) => b.cmpf(predicate, x, y),
            (Self::Formula(count, formula), _) if operands.len() == count => formula(b, operands),
            (Self::Count(formula), &[x]) => {
                let counted = formula(b, x);
                resize(b, arith::EXTSI, counted, ty)
            }
            _ => return None,
        })
    }
}

/// The amount may have any width, and counts modulo that of `value`, as WGSL says.
pub fn shift(b: &mut Builder, kind: OpKind, value: Value, amount: Value) -> Value {
    let ty = b.ty(value);
    let amount = resize(b, arith::EXTUI, amount, ty);
    let amount = b.binary_int(arith::ANDI, amount, (width(ty) - 1).into());
    b.binary(kind, value, amount)
}

/// The remainder that has the sign of the divisor.
pub fn modulo(b: &mut Builder, dividend: Value, divisor: Value) -> Value {
    let remainder = b.binary(arith::REMSI, dividend, divisor);
    let signs = b.xor(remainder, divisor);
    let is_inexact = b.cmpi_int(IntPredicate::Ne, remainder, 0);
    let is_opposite = b.cmpi_int(IntPredicate::Slt, signs, 0);
    let needs_more = b.and(is_inexact, is_opposite);
    let more = b.add(remainder, divisor);
    b.select(needs_more, more, remainder)
}

/// `x - y * rounding(x / y)`, which is how GLSL and WGSL define it.
fn remainder(b: &mut Builder, rounding: OpKind, x: Value, y: Value) -> Value {
    let quotient = b.binary(arith::DIVF, x, y);
    let quotient = b.unary(rounding, quotient);
    let whole = b.binary(arith::MULF, y, quotient);
    b.binary(arith::SUBF, x, whole)
}

/// Swaps halves, then the halves of those, and so on down to bits.
fn reverse_bits(b: &mut Builder, mut value: Value) -> Value {
    for round in (0..width(b.ty(value)).ilog2()).rev() {
        let distance = 1 << round;
        let lower_halves = (u64::MAX / ((1 << distance) + 1)) as i64;
        let lower = b.binary_int(arith::ANDI, value, lower_halves);
        let lower = b.binary_int(arith::SHLI, lower, distance);
        let upper = b.binary_int(arith::SHRUI, value, distance);
        let upper = b.binary_int(arith::ANDI, upper, lower_halves);
        value = b.or(lower, upper);
    }
    value
}

/// `value` where `count` is not 0. A shift by the whole width would leave it as it is.
fn unless_empty(b: &mut Builder, count: Value, value: Value) -> Value {
    let has_bits = b.cmpi_int(IntPredicate::Ne, count, 0);
    super::memory::or_zero(b, has_bits, value)
}

/// Moves the field to the top, and then down by `right_shift`.
fn extract_bits(b: &mut Builder, right_shift: OpKind, operands: &[Value]) -> Value {
    let &[base, offset, count] = operands else {
        unreachable!("the rule has three operands")
    };
    let [offset, count] = [offset, count].map(|it| resize(b, arith::EXTUI, it, Type::I32));
    let spare = negate(b, count);
    let above = b.sub(spare, offset);
    let at_top = shift(b, arith::SHLI, base, above);
    let field = shift(b, right_shift, at_top, spare);
    unless_empty(b, count, field)
}

fn insert_bits(b: &mut Builder, operands: &[Value]) -> Value {
    let &[base, inserted, offset, count] = operands else {
        unreachable!("the rule has four operands")
    };
    let ones = b.int_like(-1, base);
    let spare = negate(b, count);
    let mask = shift(b, arith::SHRUI, ones, spare);
    let mask = unless_empty(b, count, mask);
    let mask = shift(b, arith::SHLI, mask, offset);
    let moved = shift(b, arith::SHLI, inserted, offset);
    let differences = b.xor(base, moved);
    let differences = b.and(differences, mask);
    b.xor(base, differences)
}
