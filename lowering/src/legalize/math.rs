//! `expand-math`: expands the float ops that SPIR-V lacks, or that Vulkan lets be inaccurate or
//! wrong at the edges.
//!
//! ```mlir
//! %exact = math.exp %x : f32
//! %rough = math.exp %x fastmath<afn> : f32
//! %cube = math.fpowi %x, %c3 : f32, i32
//! ```
//!
//! becomes
//!
//! ```mlir
//! %exact = call @gangplank.exp_single.f32(%x)  // from library/single.mlir
//! %rough = math.exp %x fastmath<afn> : f32    // the driver's own will do
//! %square = arith.mulf %x, %x : f32
//! %cube = arith.mulf %x, %square : f32
//! ```
//!
//! This file has no list of the ops that become calls. An op becomes one if the library has a
//! routine of its name, so a new `math` op needs only its row in the dialect and that routine.

mod extremes;

use gangplank_abi::{Expr, Workarounds};
use gangplank_frontend::dialects::{arith, gangplank, math};
use gangplank_frontend::enums::FloatPredicate::{Oeq, Ogt, Olt, One};
use gangplank_frontend::enums::{FastMath, IntPredicate};
use gangplank_frontend::{Attr, Builder, Ir, NewOp, Op, OpKind, Result, Type, Value, Values};
use smallvec::smallvec;

use super::bits::Bits;
use super::needs::Needs;
use super::rewrite::{Replacement, allows, array, expand_ops, fast_math, replaced_by, with_flags};
use super::{Native, floats, library};
use crate::analysis::target::TargetInfo;
use crate::{Anchor, Pass, PassContext};

pub static PASS: Pass = Pass::new(
    "expand-math",
    "Replaces the float ops that drivers lack or get wrong by arithmetic and library calls",
    Anchor::GpuModule,
    run,
);

/// On a `math.fma`: it runs only where the driver has been seen to fuse.
const PROBED: &str = "gangplank.probed";

fn run(ir: &mut Ir, module: Op, context: &mut PassContext) -> Result<()> {
    if !Needs::MATH.found_in(ir, module, context) {
        return Ok(());
    }
    extremes::merge_trees(ir, module, context.target);
    expand_ops(ir, module, &mut |b, op| expand(b, op, context.target))
}

fn expand(b: &mut Builder, op: Op, target: &TargetInfo) -> Replacement {
    let kind = b.kind(op);
    let operands = Values::from(b.operands(op));
    let ty = match operands.first() {
        Some(&first) if [Type::F32, Type::F64].contains(&b.ty(first)) => b.ty(first),
        _ => return Ok(None),
    };
    let single_allows = |flags| ty == Type::F32 && allows(b, op, flags);
    let approximate = single_allows(FastMath::AFN);
    replaced_by(match kind {
        math::EXP | math::EXP2 | math::LOG | math::LOG2 | math::SIN | math::COS if approximate => {
            return Ok(None);
        }
        math::SIN => library::call(b, "sincos", ty, &operands)[0],
        math::COS => library::call(b, "sincos", ty, &operands)[1],
        math::RSQRT if ty == Type::F64 => {
            let root = with_flags_of(b, op, math::SQRT, &operands);
            reciprocal(b, op, root)
        }
        math::ROUNDEVEN if ty == Type::F64 && target.works_around(Workarounds::ROUND_EVEN) => {
            floats::call_on_bits(b, "roundeven", &operands)
        }
        math::FMA if !allows(b, op, FastMath::CONTRACT) && b.attr(op, PROBED).is_none() => {
            fused(b, op, target)
        }
        gangplank::POLYNOMIAL if ty == Type::F32 || Native::of(target).f64() => horner(b, op)?,
        math::FPOWI => integer_power(b, op, operands[0], operands[1]),
        math::CLAMPF => {
            let capped = b.binary(arith::MINIMUMF, operands[0], operands[2]);
            b.binary(arith::MAXIMUMF, capped, operands[1])
        }
        arith::MAXNUMF | arith::MINNUMF if single_allows(FastMath::NNAN) => return Ok(None),
        arith::MAXIMUMF | arith::MINIMUMF if single_allows(FastMath::NNAN | FastMath::NSZ) => {
            return Ok(None);
        }
        arith::MAXIMUMF | arith::MINIMUMF | arith::MAXNUMF | arith::MINNUMF => {
            min_or_max(b, op, operands[0], operands[1])
        }
        arith::REMF => floats::call_on_bits(b, "remainder", &operands),
        arith::NEGF => return Ok(None),
        // Mesa drops the absolute value of what it knows is not below zero, as -0 is not.
        math::ABSF if allows(b, op, FastMath::NSZ) => return Ok(None),
        _ => match library::routine_for(kind, ty) {
            Some(routine) => return Ok(Some(library::call(b, routine, ty, &operands))),
            None => return Ok(floats::on_bits(b, op).map(|value| smallvec![value])),
        },
    })
}

/// Vulkan's own minimum and maximum promise nothing about NaN or the sign of zero.
fn min_or_max(b: &mut Builder, op: Op, lhs: Value, rhs: Value) -> Value {
    let kind = b.kind(op);
    let greatest = matches!(kind, arith::MAXIMUMF | arith::MAXNUMF);
    let nan_wins = matches!(kind, arith::MAXIMUMF | arith::MINIMUMF);
    let beats = if greatest { Ogt } else { Olt };
    let mut left = b.cmpf(beats, lhs, rhs);
    if !allows(b, op, FastMath::NNAN) {
        let nan = b.op(math::ISNAN, &[if nan_wins { lhs } else { rhs }], Type::I1);
        left = b.or(left, nan);
    }
    let chosen = b.select(left, lhs, rhs);
    if !nan_wins || allows(b, op, FastMath::NSZ) {
        return chosen;
    }
    // Equal operands have the same bits, but for the signs of zeros.
    let ty = b.ty(lhs);
    let equal = b.cmpf(Oeq, lhs, rhs);
    let [lhs, rhs] = [lhs, rhs].map(|operand| b.bits_of(operand));
    let merged = if greatest {
        b.and(lhs, rhs)
    } else {
        b.or(lhs, rhs)
    };
    let merged = b.reinterpret(merged, ty);
    b.select(equal, merged, chosen)
}

/// A multiply-add with one rounding: the driver's if that is fused, and otherwise the library's.
fn fused(b: &mut Builder, op: Op, target: &TargetInfo) -> Value {
    let operands = Values::from(b.operands(op));
    let ty = b.ty(operands[0]);
    if target.through_naga() || ty == Type::F64 && !Native::of(target).f64() {
        return floats::call_on_bits(b, "fma", &operands);
    }
    let fuses = probe_fusion(b, ty);
    let in_software = |b: &mut Builder| floats::call_on_bits(b, "fma", &operands);
    b.if_value(fuses, ty, |b| probed_fma(b, &operands), in_software)
}

/// Whether the driver's multiply-add rounds once.
///
/// Vulkan lets `Fma` round twice, but has it do the same throughout a shader. So the kernel tries
/// it on an operand that the driver cannot see. naga drops what makes that promise hold.
pub(super) fn probe_fusion(b: &mut Builder, ty: Type) -> Value {
    let three = b.launch_parameter(Expr::Const(3f32.to_bits().into()), Type::F32);
    let three = b.cast(arith::EXTF, three, ty);
    // No float is a third, but three times the nearest one rounds to 1.
    let [third, minus_one, zero] = [1.0 / 3.0, -1.0, 0.0].map(|value| b.float(value, ty));
    let residue = probed_fma(b, &[three, third, minus_one]);
    b.cmpf(One, residue, zero)
}

fn probed_fma(b: &mut Builder, operands: &[Value]) -> Value {
    let ty = b.ty(operands[0]);
    let fma = NewOp::new(math::FMA).operands(operands).result(ty);
    b.value(fma.attr(PROBED, Attr::Unit))
}

fn horner(b: &mut Builder, op: Op) -> Result<Value> {
    let x = b.operand(op, 0);
    let ty = b.ty(b.result(op));
    let terms: Values = floats::coefficients(b, op)?
        .into_iter()
        .map(|coefficient| b.float(coefficient, ty))
        .collect();
    // The order does not matter here, and saying so spares each step the guards of strict
    // arithmetic.
    let free = FastMath::CONTRACT | FastMath::REASSOC;
    Ok(terms[1..].iter().fold(terms[0], |sum, &term| {
        with_flags(b, math::FMA, &[sum, x, term], free)
    }))
}

/// A part of the expansion of `op`, which may be as approximate as `op` may.
fn with_flags_of(b: &mut Builder, op: Op, kind: OpKind, operands: &[Value]) -> Value {
    let flags = fast_math(b, op) & (FastMath::AFN | FastMath::ARCP);
    with_flags(b, kind, operands, flags)
}

fn reciprocal(b: &mut Builder, op: Op, value: Value) -> Value {
    let ty = b.ty(value);
    let one = b.float(1.0, ty);
    with_flags_of(b, op, arith::DIVF, &[one, value])
}

fn integer_power(b: &mut Builder, op: Op, base: Value, exponent: Value) -> Value {
    let ty = b.ty(base);
    let one = b.float(1.0, ty);
    let power = power_of_magnitude(b, arith::MULF, one, base, exponent);
    match b.constant_int(exponent) {
        Some(0..) => power,
        _ => {
            let negative = b.is_negative(exponent);
            let inverse = reciprocal(b, op, power);
            b.select(negative, inverse, power)
        }
    }
}

/// `base` to the power of the magnitude of `exponent`, by squaring, in the order that LLVM's
/// runtime multiplies.
pub(super) fn power_of_magnitude(
    b: &mut Builder,
    multiply: OpKind,
    one: Value,
    base: Value,
    exponent: Value,
) -> Value {
    if let Some(exponent) = b.constant_int(exponent) {
        let mut power = one;
        let mut square = base;
        let mut rest = exponent.unsigned_abs();
        loop {
            if rest & 1 != 0 {
                power = if power == one {
                    square
                } else {
                    b.binary(multiply, power, square)
                };
            }
            rest >>= 1;
            if rest == 0 {
                return power;
            }
            square = b.binary(multiply, square, square);
        }
    }
    let magnitude = b.unary(math::ABSI, exponent);
    b.do_while(&[one, base, magnitude], |b, carried| {
        let [power, square, rest] = array(carried);
        let odd = b.resize(rest, Type::I1, false);
        let product = b.binary(multiply, power, square);
        let next: Values = smallvec![
            b.select(odd, product, power),
            b.binary(multiply, square, square),
            b.shr(rest, 1)
        ];
        (b.cmpi_int(IntPredicate::Ugt, rest, 1), next)
    })[0]
}
