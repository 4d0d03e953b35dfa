//! Which [`Operation`] each pure scalar op is, and folding with those.
//!
//! The arithmetic itself is in [`gangplank_abi::scalar`], since an application that runs a bundle's
//! host code needs it too. An `index` has as many bits as the data layout gives it.

mod affine;
mod combining;
mod fold;

use gangplank_abi::scalar::{Evaluator, Operation, Orderings, Rounding, TypedOperation};

pub use self::fold::{Folded, fold, identity_and_absorbing};
use crate::dialects::{Dialect, arith, index, math};
use crate::enums::{FloatPredicate, IndexPredicate, IntPredicate, RoundingMode};
use crate::{Ir, Op, OpKind, Type};

/// For result number `result` of an `arith`, `math` or `index` op; on vectors, for one lane of it.
/// `None` for constants, for ops of other dialects, and for types that don't fit 64 bits.
pub fn evaluator(ir: &Ir, op: Op, result: usize, index_bits: u32) -> Option<Evaluator> {
    let kind = ir.kind(op);
    if !matches!(
        kind.dialect(),
        Dialect::Arith | Dialect::Math | Dialect::Index
    ) {
        return None;
    }
    let to = ir.ty(ir.results(op).nth(result)?).element();
    let operation = match (kind, result) {
        (index::SIZEOF, _) => return at_types(Operation::SizeOf, [to; 3], index_bits),
        (arith::CMPI, _) => int_comparison(ir.get(op, "predicate")?),
        (index::CMP, _) => {
            int_comparison(IntPredicate::ALL[ir.get::<IndexPredicate>(op, "pred")? as usize])
        }
        (arith::CMPF, _) => float_comparison(ir.get(op, "predicate")?),
        (arith::TRUNCF, _) if ir.attr(op, "roundingmode").is_some() => {
            Operation::Convert(rounding(ir.get(op, "roundingmode")?))
        }
        (_, 0) => first_result(kind)?,
        _ => second_result(kind)?,
    };
    let operands = ir.operands(op);
    let [first, last] = [operands.first()?, operands.last()?].map(|&it| ir.ty(it).element());
    at_types(operation, [first, last, to], index_bits)
}

/// For an op without attributes whose operands and result are all of type `ty`, such as a combining
/// kind's.
pub fn evaluator_of_kind(kind: OpKind, ty: Type, index_bits: u32) -> Option<Evaluator> {
    at_types(first_result(kind)?, [ty; 3], index_bits)
}

/// The types are those of the first operand, the last operand and the result.
pub fn at_types(
    operation: Operation,
    [first, last, result]: [Type; 3],
    index_bits: u32,
) -> Option<Evaluator> {
    let bits = |ty: Type| match ty {
        ty if ty == Type::INDEX => u8::try_from(index_bits).ok(),
        ty => u8::try_from(ty.bits()?).ok(),
    };
    let typed = TypedOperation {
        operation,
        operand_bits: bits(last)?,
        result_bits: bits(result)?,
        from: first.as_float(),
        to: result.as_float(),
    };
    typed.try_into().ok()
}

fn first_result(kind: OpKind) -> Option<Operation> {
    use Operation::*;
    Some(match kind {
        arith::ADDI | arith::ADDUI_EXTENDED | index::ADD => AddI,
        arith::SUBI | arith::SUBUI_EXTENDED | index::SUB => SubI,
        arith::MULI | arith::MULSI_EXTENDED | arith::MULUI_EXTENDED | index::MUL => MulI,
        arith::DIVUI | index::DIVU => DivUI,
        arith::REMUI | index::REMU => RemUI,
        arith::CEILDIVUI | index::CEILDIVU => CeilDivUI,
        arith::DIVSI | index::DIVS => DivSI,
        arith::CEILDIVSI | index::CEILDIVS => CeilDivSI,
        arith::FLOORDIVSI | index::FLOORDIVS => FloorDivSI,
        arith::REMSI | index::REMS => RemSI,
        arith::ANDI | index::AND => AndI,
        arith::ORI | index::OR => OrI,
        arith::XORI | index::XOR => XorI,
        arith::SHLI | index::SHL => ShlI,
        arith::SHRUI | index::SHRU => ShrUI,
        arith::SHRSI | index::SHRS => ShrSI,
        arith::MAXUI | index::MAXU => MaxUI,
        arith::MINUI | index::MINU => MinUI,
        arith::MAXSI | index::MAXS => MaxSI,
        arith::MINSI | index::MINS => MinSI,
        arith::EXTSI | arith::INDEX_CAST | index::CASTS => SignExtend,
        arith::EXTUI | arith::TRUNCI | arith::INDEX_CASTUI | arith::BITCAST | index::CASTU => {
            ZeroExtend
        }
        arith::SELECT => Select,
        math::ABSI => AbsI,
        math::CTLZ => Ctlz,
        math::CTTZ => Cttz,
        math::CTPOP => Ctpop,
        math::IPOWI => IPowI,
        arith::EXTF | arith::TRUNCF => Convert(Rounding::ToNearestEven),
        arith::ADDF => AddF,
        arith::SUBF => SubF,
        arith::MULF => MulF,
        arith::DIVF => DivF,
        arith::REMF => RemF,
        arith::MAXIMUMF => MaximumF,
        arith::MINIMUMF => MinimumF,
        arith::MAXNUMF => MaxNumF,
        arith::MINNUMF => MinNumF,
        arith::NEGF => NegF,
        arith::SITOFP => SIToFP,
        arith::UITOFP => UIToFP,
        arith::FPTOSI => FPToSI,
        arith::FPTOUI => FPToUI,
        math::ABSF => AbsF,
        math::COPYSIGN => CopySign,
        math::FMA => Fma,
        math::CLAMPF => ClampF,
        math::FPOWI => FPowI,
        math::ISFINITE => IsFinite,
        math::ISINF => IsInf,
        math::ISNAN => IsNan,
        math::ISNORMAL => IsNormal,
        math::SINCOS => Sin,
        _ => return kind.def().operation,
    })
}

fn second_result(kind: OpKind) -> Option<Operation> {
    Some(match kind {
        arith::ADDUI_EXTENDED => Operation::Carry,
        arith::SUBUI_EXTENDED => Operation::Borrow,
        arith::MULUI_EXTENDED => Operation::MulHighUI,
        arith::MULSI_EXTENDED => Operation::MulHighSI,
        math::SINCOS => Operation::Cos,
        _ => return None,
    })
}

pub fn int_comparison(predicate: IntPredicate) -> Operation {
    use IntPredicate::*;
    let orderings = match predicate {
        Eq => Orderings::EQUAL,
        Ne => Orderings::LESS | Orderings::GREATER,
        Slt | Ult => Orderings::LESS,
        Sle | Ule => Orderings::LESS | Orderings::EQUAL,
        Sgt | Ugt => Orderings::GREATER,
        Sge | Uge => Orderings::GREATER | Orderings::EQUAL,
    };
    match predicate {
        Slt | Sle | Sgt | Sge => Operation::CompareSI(orderings),
        _ => Operation::CompareUI(orderings),
    }
}

pub fn float_comparison(predicate: FloatPredicate) -> Operation {
    use FloatPredicate::*;
    let mut orderings = match predicate {
        False | Uno => Orderings::empty(),
        Oeq | Ueq => Orderings::EQUAL,
        One | Une => Orderings::LESS | Orderings::GREATER,
        Olt | Ult => Orderings::LESS,
        Ole | Ule => Orderings::LESS | Orderings::EQUAL,
        Ogt | Ugt => Orderings::GREATER,
        Oge | Uge => Orderings::GREATER | Orderings::EQUAL,
        Ord | True => Orderings::LESS | Orderings::EQUAL | Orderings::GREATER,
    };
    if matches!(predicate, Ueq | Une | Ult | Ule | Ugt | Uge | Uno | True) {
        orderings |= Orderings::UNORDERED;
    }
    Operation::CompareF(orderings)
}

fn rounding(mode: RoundingMode) -> Rounding {
    match mode {
        RoundingMode::ToNearestEven => Rounding::ToNearestEven,
        RoundingMode::Downward => Rounding::Downward,
        RoundingMode::Upward => Rounding::Upward,
        RoundingMode::TowardZero => Rounding::TowardZero,
        RoundingMode::ToNearestAway => Rounding::ToNearestAway,
    }
}

#[cfg(test)]
mod tests;
