//! Ops that only compute: arith, math, and the vector ops beside wide loads and stores.

use gangplank_abi::Workarounds;
use gangplank_frontend::attr::truncate;
use gangplank_frontend::dialects::{arith, gangplank, math, spirv, ub, vector};
use gangplank_frontend::enums::{FastMath, FloatPredicate, IntPredicate};
use gangplank_frontend::{Attr, Builder, Op, OpKind, Result, Type, Value, Values};

use crate::analysis::target::TargetInfo;
use crate::to_spirv::opaque::{NO_NANS, fast_math, is_strict};
use crate::to_spirv::rewrite::{convert_in_place, unsupported};

/// The op that does the same to the same operands, where those are not booleans.
fn counterpart(kind: OpKind, operand: Type) -> Option<OpKind> {
    let bits = operand.element().bits().unwrap_or(0);
    Some(match kind {
        arith::ADDI => spirv::IADD,
        arith::SUBI => spirv::ISUB,
        arith::MULI => spirv::IMUL,
        arith::DIVSI => spirv::SDIV,
        arith::DIVUI => spirv::UDIV,
        arith::REMUI => spirv::UMOD,
        arith::ANDI => spirv::BITWISEAND,
        arith::ORI => spirv::BITWISEOR,
        arith::XORI => spirv::BITWISEXOR,
        arith::SHLI => spirv::SHIFTLEFTLOGICAL,
        arith::SHRSI => spirv::SHIFTRIGHTARITHMETIC,
        arith::SHRUI => spirv::SHIFTRIGHTLOGICAL,
        arith::MINSI => spirv::GL_SMIN,
        arith::MINUI => spirv::GL_UMIN,
        arith::MAXSI => spirv::GL_SMAX,
        arith::MAXUI => spirv::GL_UMAX,
        arith::ADDF => spirv::FADD,
        arith::SUBF => spirv::FSUB,
        arith::MULF => spirv::FMUL,
        arith::DIVF => spirv::FDIV,
        arith::NEGF => spirv::FNEGATE,
        arith::EXTSI | arith::INDEX_CAST => spirv::SCONVERT,
        arith::EXTUI | arith::INDEX_CASTUI | arith::TRUNCI => spirv::UCONVERT,
        arith::EXTF | arith::TRUNCF => spirv::FCONVERT,
        arith::SITOFP => spirv::CONVERTSTOF,
        arith::UITOFP => spirv::CONVERTUTOF,
        arith::FPTOSI => spirv::CONVERTFTOS,
        arith::FPTOUI => spirv::CONVERTFTOU,
        arith::BITCAST => spirv::BITCAST,
        math::ABSF => spirv::GL_FABS,
        math::ABSI => spirv::GL_SABS,
        math::CEIL => spirv::GL_CEIL,
        math::FLOOR => spirv::GL_FLOOR,
        math::ROUNDEVEN => spirv::GL_ROUNDEVEN,
        math::FMA => spirv::GL_FMA,
        math::SQRT => spirv::GL_SQRT,
        math::RSQRT => spirv::GL_INVERSESQRT,
        math::ISNAN => spirv::ISNAN,
        math::ISINF => spirv::ISINF,
        math::CTPOP if bits == 32 => spirv::BITCOUNT,
        // GLSL.std.450 has the rest for no wider float.
        _ if bits > 32 => return None,
        math::EXP => spirv::GL_EXP,
        math::EXP2 => spirv::GL_EXP2,
        math::LOG => spirv::GL_LOG,
        math::LOG2 => spirv::GL_LOG2,
        math::POWF => spirv::GL_POW,
        math::SIN => spirv::GL_SIN,
        math::COS => spirv::GL_COS,
        math::TAN => spirv::GL_TAN,
        math::ASIN => spirv::GL_ASIN,
        math::ACOS => spirv::GL_ACOS,
        math::ATAN => spirv::GL_ATAN,
        math::SINH => spirv::GL_SINH,
        math::COSH => spirv::GL_COSH,
        math::TANH => spirv::GL_TANH,
        math::ASINH => spirv::GL_ASINH,
        math::ACOSH => spirv::GL_ACOSH,
        math::ATANH => spirv::GL_ATANH,
        _ => return None,
    })
}

pub fn constant_of_type(bits: u64, ty: Type) -> Attr {
    Attr::Scalar(truncate(bits, ty.bits().unwrap_or(64)), ty)
}

/// Converts `op`, whose operands and results have their SPIR-V types already.
pub fn convert(b: &mut Builder, op: Op, target: &TargetInfo) -> Result<()> {
    let kind = b.kind(op);
    let Some(ty) = b.results(op).next().map(|result| b.ty(result)) else {
        return Err(unsupported(b, op));
    };
    let converted = match kind {
        arith::CONSTANT => return constant(b, op, ty),
        ub::POISON => spirv::UNDEF,
        arith::CMPF => return compare_floats(b, op, ty, target),
        arith::SELECT if b.ty(b.operand(op, 0)).spirv_lanes() == ty.spirv_lanes() => spirv::SELECT,
        vector::FROM_ELEMENTS => spirv::COMPOSITECONSTRUCT,
        gangplank::TO_WORDS | gangplank::FROM_WORDS => return cast_words(b, op),
        arith::MULF if fuse(b, op) => return Ok(()),
        _ => return compute(b, op, ty, target),
    };
    convert_in_place(b, op, converted);
    Ok(())
}

fn cast_words(b: &mut Builder, op: Op) -> Result<()> {
    let operands = Values::from(b.operands(op));
    let pair = Type::vector(2, Type::I32);
    let results: Values = if let [double] = operands[..] {
        let words = b.op(spirv::BITCAST, &[double], pair);
        (0..2).map(|lane| b.spirv_extract(words, lane)).collect()
    } else {
        let words = b.op(spirv::COMPOSITECONSTRUCT, &operands, pair);
        smallvec::smallvec![b.op(spirv::BITCAST, &[words], Type::F64)]
    };
    b.replace(op, &results);
    Ok(())
}

fn compute(b: &mut Builder, op: Op, ty: Type, target: &TargetInfo) -> Result<()> {
    let kind = b.kind(op);
    let Some(&operand) = b.operands(op).first() else {
        return Err(unsupported(b, op));
    };
    let from = b.ty(operand);
    let no_nans = || fast_math(b, op).contains(FastMath::NNAN);
    let no_signed_zeros = || fast_math(b, op).contains(FastMath::NSZ);
    let avoids_sconvert = (from, ty) == (Type::I32, Type::I64)
        && matches!(kind, arith::EXTSI | arith::INDEX_CAST)
        && target.works_around(Workarounds::SIGN_EXTENSION);
    let converted = match kind {
        arith::INDEX_CAST | arith::INDEX_CASTUI | arith::BITCAST if from == ty => None,
        arith::EXTSI | arith::INDEX_CAST if avoids_sconvert => None,
        vector::EXTRACT => None,
        arith::CMPI => compare_integers(b.get(op, "predicate").expect("it has a predicate"), from),
        arith::ANDI if from.element() == Type::I1 => Some(spirv::LOGICALAND),
        arith::ORI if from.element() == Type::I1 => Some(spirv::LOGICALOR),
        arith::XORI if from.element() == Type::I1 => Some(spirv::LOGICALNOTEQUAL),
        math::ISNAN | math::ISINF => counterpart(kind, from),
        _ if from.element() == Type::I1 || ty.element() == Type::I1 => None,
        arith::TRUNCF if matches!(b.get::<i64>(op, "roundingmode"), Some(1..)) => None,
        arith::MINNUMF if no_nans() => Some(spirv::GL_FMIN),
        arith::MAXNUMF if no_nans() => Some(spirv::GL_FMAX),
        arith::MINIMUMF if no_nans() && no_signed_zeros() => Some(spirv::GL_FMIN),
        arith::MAXIMUMF if no_nans() && no_signed_zeros() => Some(spirv::GL_FMAX),
        _ => counterpart(kind, from),
    };
    if let Some(converted) = converted {
        let strict = is_strict(b, op);
        convert_in_place(b, op, converted);
        if strict {
            b.set_attr(op, spirv::NO_CONTRACTION, Attr::Unit);
        }
        return Ok(());
    }
    let value = expand(b, op, operand, ty).ok_or_else(|| unsupported(b, op))?;
    b.replace(op, &[value]);
    Ok(())
}

/// The ops that take no instruction, or a few.
fn expand(b: &mut Builder, op: Op, operand: Value, ty: Type) -> Option<Value> {
    let kind = b.kind(op);
    let from = b.ty(operand);
    let choose = |b: &mut Builder, if_true: u64| {
        let [if_true, if_false] = [if_true, 0].map(|bits| b.spirv_constant(bits, ty));
        b.op(spirv::SELECT, &[operand, if_true, if_false], ty)
    };
    Some(match kind {
        arith::INDEX_CAST | arith::INDEX_CASTUI | arith::BITCAST if from == ty => operand,
        vector::EXTRACT => {
            let position = b.attr(op, "static_position")?.as_dense_array()?;
            match (position, b.operands(op)) {
                (&[lane], [_]) => b.spirv_extract(operand, u32::try_from(lane).ok()?),
                ([_], &[_, lane]) => b.op(spirv::VECTOREXTRACTDYNAMIC, &[operand, lane], ty),
                _ => return None,
            }
        }
        arith::EXTUI | arith::INDEX_CASTUI if from.element() == Type::I1 => choose(b, 1),
        arith::EXTSI | arith::INDEX_CAST if from.element() == Type::I1 => choose(b, u64::MAX),
        _ if from.element() == Type::I1 => match kind {
            arith::UITOFP => choose(b, ty.element().as_float()?.encode(1.0)),
            arith::SITOFP => choose(b, ty.element().as_float()?.encode(-1.0)),
            _ => return None,
        },
        // Only for `Workarounds::SIGN_EXTENSION`.
        arith::EXTSI | arith::INDEX_CAST if ty == Type::I64 => {
            let wide = b.op(spirv::UCONVERT, &[operand], ty);
            let half = b.spirv_constant(32, ty);
            let raised = b.op(spirv::SHIFTLEFTLOGICAL, &[wide, half], ty);
            b.op(spirv::SHIFTRIGHTARITHMETIC, &[raised, half], ty)
        }
        arith::TRUNCI | arith::INDEX_CAST | arith::INDEX_CASTUI => low_bit(b, operand),
        arith::FPTOSI | arith::FPTOUI => {
            let integer = b.op(spirv::CONVERTFTOS, &[operand], ty.with_element(Type::I32));
            low_bit(b, integer)
        }
        // Vulkan leaves OpSRem undefined for negative operands.
        arith::REMSI => {
            let divisor = b.operand(op, 1);
            let quotient = b.op(spirv::SDIV, &[operand, divisor], ty);
            let multiple = b.op(spirv::IMUL, &[quotient, divisor], ty);
            b.op(spirv::ISUB, &[operand, multiple], ty)
        }
        // Both searches give -1 for 0.
        math::CTLZ if ty == Type::I32 => {
            let top = b.spirv_word(31);
            let highest = b.op(spirv::GL_FINDUMSB, &[operand], ty);
            b.op(spirv::ISUB, &[top, highest], ty)
        }
        math::CTTZ if ty == Type::I32 => {
            let lowest = b.op(spirv::GL_FINDILSB, &[operand], ty);
            b.spirv_binary_word(spirv::GL_UMIN, lowest, 32)
        }
        // MLIR's dialect has no GL.Trunc.
        math::TRUNC => {
            let zero = b.spirv_constant(0, ty);
            let bools = ty.with_element(Type::I1);
            let negative = b.op(spirv::FORDLESSTHAN, &[operand, zero], bools);
            let [up, down] =
                [spirv::GL_CEIL, spirv::GL_FLOOR].map(|kind| b.op(kind, &[operand], ty));
            b.op(spirv::SELECT, &[negative, up, down], ty)
        }
        _ => return None,
    })
}

fn low_bit(b: &mut Builder, value: Value) -> Value {
    let ty = b.ty(value);
    let one = b.spirv_constant(1, ty);
    let bit = b.op(spirv::BITWISEAND, &[value, one], ty);
    b.op(spirv::IEQUAL, &[bit, one], ty.with_element(Type::I1))
}

fn constant(b: &mut Builder, op: Op, ty: Type) -> Result<()> {
    let value = match b.attr(op, "value") {
        Some(&Attr::Scalar(bits, _)) => constant_of_type(bits, ty),
        Some(Attr::Dense(_, lanes)) => {
            let width = ty.element().bits().unwrap_or(64);
            Attr::Dense(
                ty,
                lanes.iter().map(|&bits| truncate(bits, width)).collect(),
            )
        }
        _ => return Err(unsupported(b, op)),
    };
    convert_in_place(b, op, spirv::CONSTANT);
    b.set_attr(op, "value", value);
    Ok(())
}

/// Folds a product into the sum that alone uses it, where both may be contracted but the driver
/// can't be left to.
fn fuse(b: &mut Builder, product: Op) -> bool {
    let only_contracts = |op| is_strict(b, op) && fast_math(b, op).contains(FastMath::CONTRACT);
    let mut uses = b.uses(b.result(product));
    let (Some(sole), None) = (uses.next(), uses.next()) else {
        return false;
    };
    drop(uses);
    if !matches!(b.kind(sole.op), arith::ADDF | arith::SUBF)
        || !only_contracts(product)
        || !only_contracts(sole.op)
    {
        return false;
    }
    let &[lhs, rhs] = b.operands(product) else {
        return false;
    };
    let mut operands = [lhs, rhs, b.operand(sole.op, 1 - sole.index)];
    if b.kind(sole.op) == arith::SUBF {
        let negated = &mut operands[if sole.index == 0 { 2 } else { 0 }];
        *negated = Builder::before(b, sole.op).unary(spirv::FNEGATE, *negated);
    }
    b.set_kind(sole.op, math::FMA);
    b.set_operands(sole.op, &operands);
    b.erase(product);
    true
}

fn compare_integers(predicate: IntPredicate, operand: Type) -> Option<OpKind> {
    let is_bool = operand.element() == Type::I1;
    Some(match predicate {
        IntPredicate::Eq if is_bool => spirv::LOGICALEQUAL,
        IntPredicate::Ne if is_bool => spirv::LOGICALNOTEQUAL,
        _ if is_bool => return None,
        IntPredicate::Eq => spirv::IEQUAL,
        IntPredicate::Ne => spirv::INOTEQUAL,
        IntPredicate::Slt => spirv::SLESSTHAN,
        IntPredicate::Sle => spirv::SLESSTHANEQUAL,
        IntPredicate::Sgt => spirv::SGREATERTHAN,
        IntPredicate::Sge => spirv::SGREATERTHANEQUAL,
        IntPredicate::Ult => spirv::ULESSTHAN,
        IntPredicate::Ule => spirv::ULESSTHANEQUAL,
        IntPredicate::Ugt => spirv::UGREATERTHAN,
        IntPredicate::Uge => spirv::UGREATERTHANEQUAL,
    })
}

fn compare_floats(b: &mut Builder, op: Op, ty: Type, target: &TargetInfo) -> Result<()> {
    use FloatPredicate::*;
    let kind = match b.get(op, "predicate").expect("it has a predicate") {
        Oeq => spirv::FORDEQUAL,
        Ogt => spirv::FORDGREATERTHAN,
        Oge => spirv::FORDGREATERTHANEQUAL,
        Olt => spirv::FORDLESSTHAN,
        Ole => spirv::FORDLESSTHANEQUAL,
        One => spirv::FORDNOTEQUAL,
        Ueq => spirv::FUNORDEQUAL,
        Ugt => spirv::FUNORDGREATERTHAN,
        Uge => spirv::FUNORDGREATERTHANEQUAL,
        Ult => spirv::FUNORDLESSTHAN,
        Ule => spirv::FUNORDLESSTHANEQUAL,
        Une => spirv::FUNORDNOTEQUAL,
        predicate @ (False | True) => {
            let value = b.spirv_constant((predicate == True).into(), ty);
            b.replace(op, &[value]);
            return Ok(());
        }
        // OpOrdered and OpUnordered are for OpenCL only.
        predicate @ (Ord | Uno) => {
            let nans = [b.operand(op, 0), b.operand(op, 1)]
                .map(|operand| b.op(spirv::ISNAN, &[operand], ty));
            let unordered = b.op(spirv::LOGICALOR, &nans, ty);
            let value = if predicate == Ord {
                b.op(spirv::LOGICALNOT, &[unordered], ty)
            } else {
                unordered
            };
            b.replace(op, &[value]);
            return Ok(());
        }
    };
    let no_nans = fast_math(b, op).contains(FastMath::NNAN) && target.through_naga();
    convert_in_place(b, op, kind);
    if no_nans {
        b.set_attr(op, NO_NANS, Attr::Unit);
    }
    Ok(())
}
