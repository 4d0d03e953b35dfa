//! Float ops done on the bits of their operands, which several passes need.

use gangplank_frontend::dialects::{arith, math};
use gangplank_frontend::enums::IntPredicate;
use gangplank_frontend::{Attr, Builder, Ir, Op, Result, Type, Value, Values};

use super::bits::Bits;
use super::library;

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

/// Calls a routine that takes and gives floats of one type as their bits.
pub(super) fn call_on_bits(b: &mut Builder, name: &str, floats: &[Value]) -> Value {
    let ty = b.ty(floats[0]);
    let bits: Values = floats.iter().map(|&float| b.bits_of(float)).collect();
    let result = library::call(b, name, ty, &bits)[0];
    b.reinterpret(result, ty)
}

/// Expands an `arith.truncf`.
pub(super) fn narrow(b: &mut Builder, op: Op) -> Result<Value> {
    if matches!(b.get::<i64>(op, "roundingmode"), Some(1..)) {
        return Err(b.op_error(op, "supports only `to_nearest_even` in a kernel"));
    }
    let value = b.operand(op, 0);
    let to = b.ty(b.result(op));
    let (name, format) = match to {
        _ if b.ty(value) == Type::F64 => ("from_double", to),
        _ if to == Type::F16 => ("single_to_half", Type::F32),
        _ => ("single_to_brain", Type::F32),
    };
    let bits = b.bits_of(value);
    let bits = library::call(b, name, format, &[bits])[0];
    Ok(b.reinterpret(bits, to))
}

/// Expands an `arith.sitofp` or `arith.uitofp`.
pub(super) fn from_integer(b: &mut Builder, op: Op) -> Value {
    let value = b.operand(op, 0);
    let to = b.ty(b.result(op));
    let signed = b.kind(op) == arith::SITOFP;
    let wide = b.resize(value, Type::I64, signed);
    let negative = if signed {
        b.is_negative(wide)
    } else {
        b.bool(false)
    };
    let bits = library::call(b, "from_integer", to, &[wide, negative])[0];
    b.reinterpret(bits, to)
}

/// Expands an `arith.fptosi` or `arith.fptoui`. They differ only where the result is poison.
pub(super) fn to_integer(b: &mut Builder, op: Op) -> Value {
    let value = b.operand(op, 0);
    let to = b.ty(b.result(op));
    let format = b.ty(value);
    let bits = b.bits_of(value);
    let wide = library::call(b, "to_integer", format, &[bits])[0];
    b.resize(wide, to, false)
}

/// The coefficients of a `gangplank.polynomial`, the highest first.
pub(super) fn coefficients(ir: &Ir, op: Op) -> Result<Vec<f64>> {
    let ty = ir.ty(ir.result(op));
    match (ir.attr(op, "coefficients"), ty.as_float()) {
        (Some(Attr::DenseArray(element, list)), Some(format))
            if *element == ty && !list.is_empty() =>
        {
            let decoded = list.iter().map(|&bits| format.decode(bits as u64));
            Ok(decoded.rev().collect())
        }
        _ => Err(ir.op_error(
            op,
            "needs `coefficients` to be a dense array of its own type",
        )),
    }
}
