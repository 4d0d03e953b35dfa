//! Expands the float ops that SPIR-V lacks, or that Vulkan lets be inaccurate or wrong at the
//! edges.

use gangplank_abi::{Expr, Target, Workarounds};
use gangplank_frontend::dialects::{arith, gangplank, math};
use gangplank_frontend::enums::{FastMath, FloatPredicate, IntPredicate};
use gangplank_frontend::{Attr, Builder, Ir, NewOp, Op, OpKind, Result, Type, Value, Values};
use smallvec::smallvec;

use super::bits::Bits;
use super::rewrite::{Replacement, allows, expand_ops, replaced_by};
use super::survey::Survey;
use super::{Native, float64, library};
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
    if !Survey::MATH.found_in(ir, module, context) {
        return Ok(());
    }
    expand_ops(ir, module, &mut |b, op| expand(b, op, context.target))
}

fn expand(b: &mut Builder, op: Op, target: &Target) -> Replacement {
    let Some(ty) = b
        .operands(op)
        .first()
        .map(|&first| b.ty(first))
        .filter(|&ty| ty == Type::F32 || ty == Type::F64)
    else {
        return Ok(None);
    };
    let kind = b.kind(op);
    let operands = Values::from(b.operands(op));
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
            float64::call_on_bits(b, "roundeven", &operands)
        }
        math::FMA if !allows(b, op, FastMath::CONTRACT) && b.attr(op, PROBED).is_none() => {
            fused(b, op, target)
        }
        gangplank::POLYNOMIAL if ty == Type::F32 || Native::of(target).f64 => horner(b, op)?,
        math::FPOWI => integer_power(b, op),
        math::CLAMPF => {
            let capped = b.binary(arith::MINIMUMF, operands[0], operands[2]);
            b.binary(arith::MAXIMUMF, capped, operands[1])
        }
        arith::MAXNUMF | arith::MINNUMF if single_allows(FastMath::NNAN) => return Ok(None),
        arith::MAXIMUMF | arith::MINIMUMF if single_allows(FastMath::NNAN | FastMath::NSZ) => {
            return Ok(None);
        }
        arith::MAXIMUMF | arith::MINIMUMF | arith::MAXNUMF | arith::MINNUMF => extreme(b, op),
        arith::REMF => float64::call_on_bits(b, "remainder", &operands),
        arith::NEGF => return Ok(None),
        // Mesa drops the absolute value of what it knows is not below zero, as -0 is not.
        math::ABSF if allows(b, op, FastMath::NSZ) => return Ok(None),
        _ => match library::routine_for(kind) {
            Some(routine) => return Ok(Some(library::call(b, routine, ty, &operands))),
            None => return Ok(on_bits(b, op).map(|value| smallvec![value])),
        },
    })
}

/// Expands an op that only looks at the sign or the class of a float. No driver's fast math can
/// fold these away.
pub(super) fn on_bits(b: &mut Builder, op: Op) -> Option<Value> {
    let kind = b.kind(op);
    let (arith::NEGF
    | math::ABSF
    | math::COPYSIGN
    | math::ISNAN
    | math::ISINF
    | math::ISFINITE
    | math::ISNORMAL) = kind
    else {
        return None;
    };
    let value = b.operand(op, 0);
    let ty = b.ty(value);
    let format = ty.as_float()?;
    let sign = format.encode(-0.0) as i64;
    let infinity = format.encode(f64::INFINITY) as i64;
    let bits = b.bits_of(value);
    if kind == arith::NEGF {
        let flipped = b.binary_int(arith::XORI, bits, sign);
        return Some(b.reinterpret(flipped, ty));
    }
    let magnitude = b.mask(bits, !sign);
    Some(match kind {
        math::ABSF => b.reinterpret(magnitude, ty),
        math::COPYSIGN => {
            let source = b.operand(op, 1);
            let source = b.bits_of(source);
            let sign = b.mask(source, sign);
            let signed = b.or(magnitude, sign);
            b.reinterpret(signed, ty)
        }
        math::ISNAN => b.cmpi_int(IntPredicate::Ugt, magnitude, infinity),
        math::ISINF => b.cmpi_int(IntPredicate::Eq, magnitude, infinity),
        math::ISFINITE => b.cmpi_int(IntPredicate::Ult, magnitude, infinity),
        _ => {
            let least_normal = 1 << infinity.trailing_zeros();
            let excess = b.binary_int(arith::SUBI, magnitude, least_normal);
            b.cmpi_int(IntPredicate::Ult, excess, infinity - least_normal)
        }
    })
}

fn extreme(b: &mut Builder, op: Op) -> Value {
    let kind = b.kind(op);
    let lhs = b.operand(op, 0);
    let rhs = b.operand(op, 1);
    let greatest = matches!(kind, arith::MAXIMUMF | arith::MAXNUMF);
    let nan_wins = matches!(kind, arith::MAXIMUMF | arith::MINIMUMF);
    let mut left = b.cmpf(
        if greatest {
            FloatPredicate::Ogt
        } else {
            FloatPredicate::Olt
        },
        lhs,
        rhs,
    );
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
    let equal = b.cmpf(FloatPredicate::Oeq, lhs, rhs);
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
fn fused(b: &mut Builder, op: Op, target: &Target) -> Value {
    let operands = Values::from(b.operands(op));
    let ty = b.ty(operands[0]);
    if target.device.through_naga || ty == Type::F64 && !Native::of(target).f64 {
        return float64::call_on_bits(b, "fma", &operands);
    }
    let fuses = probe_fusion(b, ty);
    b.if_else(
        fuses,
        &[ty],
        |b| smallvec![probed_fma(b, &operands)],
        |b| smallvec![float64::call_on_bits(b, "fma", &operands)],
    )[0]
}

/// Whether the driver's multiply-add rounds once.
///
/// Vulkan lets `Fma` round twice, but has it do the same throughout a shader. So the kernel tries
/// it on an operand that the driver cannot see. naga drops what makes that promise hold.
pub(super) fn probe_fusion(b: &mut Builder, ty: Type) -> Value {
    let three = Attr::Expr(Expr::Const(3f32.to_bits().into()).into());
    let three = b.value(
        NewOp::new(gangplank::PARAMETER)
            .attr("value", three)
            .result(Type::F32),
    );
    let three = b.cast(arith::EXTF, three, ty);
    // No float is a third, but three times the nearest one rounds to 1.
    let [third, minus_one, zero] = [1.0 / 3.0, -1.0, 0.0].map(|value| b.float(value, ty));
    let residue = probed_fma(b, &[three, third, minus_one]);
    b.cmpf(FloatPredicate::One, residue, zero)
}

fn probed_fma(b: &mut Builder, operands: &[Value]) -> Value {
    let ty = b.ty(operands[0]);
    b.value(
        NewOp::new(math::FMA)
            .operands(operands)
            .attr(PROBED, Attr::Unit)
            .result(ty),
    )
}

/// The coefficients of a `gangplank.polynomial`, the highest first.
pub(super) fn coefficients(ir: &Ir, op: Op) -> Result<Vec<f64>> {
    match (ir.attr(op, "coefficients"), ir.ty(ir.result(op)).as_float()) {
        (Some(Attr::DenseArray(ty, list)), Some(format))
            if ty.as_float() == Some(format) && !list.is_empty() =>
        {
            Ok(list
                .iter()
                .rev()
                .map(|&bits| format.decode(bits as u64))
                .collect())
        }
        _ => Err(ir.op_error(
            op,
            "needs `coefficients` to be a dense array of its own type",
        )),
    }
}

fn horner(b: &mut Builder, op: Op) -> Result<Value> {
    let x = b.operand(op, 0);
    let ty = b.ty(b.result(op));
    let terms: Values = coefficients(b, op)?
        .into_iter()
        .map(|coefficient| b.float(coefficient, ty))
        .collect();
    let step = |sum, term| NewOp::new(math::FMA).operands(&[sum, x, term]).result(ty);
    // The order does not matter here, and saying so spares each step the guards of strict
    // arithmetic.
    let free = FastMath::CONTRACT | FastMath::REASSOC;
    Ok(terms[1..].iter().fold(terms[0], |sum, &term| {
        b.value(step(sum, term).attr("fastmath", free))
    }))
}

/// A part of the expansion of `op`, which may be as approximate as `op` may.
fn with_flags_of(b: &mut Builder, op: Op, kind: OpKind, operands: &[Value]) -> Value {
    let flags =
        b.get::<FastMath>(op, "fastmath").unwrap_or_default() & (FastMath::AFN | FastMath::ARCP);
    let ty = b.ty(operands[0]);
    b.value(
        NewOp::new(kind)
            .operands(operands)
            .attr("fastmath", flags)
            .result(ty),
    )
}

fn reciprocal(b: &mut Builder, op: Op, value: Value) -> Value {
    let ty = b.ty(value);
    let one = b.float(1.0, ty);
    with_flags_of(b, op, arith::DIVF, &[one, value])
}

fn integer_power(b: &mut Builder, op: Op) -> Value {
    let base = b.operand(op, 0);
    let exponent = b.operand(op, 1);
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
        let power = carried[0];
        let square = carried[1];
        let rest = carried[2];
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
