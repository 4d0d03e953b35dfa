//! Identities of float arithmetic: those that are exact, and others only as the op's `fastmath`
//! flags allow.

use gangplank_frontend::dialects::arith::*;
use gangplank_frontend::dialects::math;
use gangplank_frontend::enums::FastMath;
use gangplank_frontend::types::FloatKind;
use gangplank_frontend::{NewOp, Op, Value};

use super::Rewriter;

pub(super) fn simplify(r: &mut Rewriter, op: Op, lhs: Value, rhs: Value) -> Option<Value> {
    let kind = r.kind(op);
    if lhs == rhs && matches!(kind, MINIMUMF | MAXIMUMF | MINNUMF | MAXNUMF) {
        return Some(lhs);
    }
    let format = r.ty(rhs).element().as_float()?;
    let constant = format.decode(r.splat(rhs)?);
    let flags: FastMath = r.get(op, "fastmath").unwrap_or_default();
    match kind {
        MULF | DIVF if constant == 1.0 => Some(lhs),
        // Adding +0 turns -0 into +0.
        ADDF | SUBF if constant == 0.0 => {
            let is_exact = constant.is_sign_negative() == (kind == ADDF);
            (is_exact || flags.contains(FastMath::NSZ)).then_some(lhs)
        }
        MULF if constant == 0.0 && flags.contains(FastMath::NNAN | FastMath::NSZ) => Some(rhs),
        MINNUMF | MAXNUMF if constant.is_nan() => Some(lhs),
        MINIMUMF if constant == f64::INFINITY => Some(lhs),
        MAXIMUMF if constant == f64::NEG_INFINITY => Some(lhs),
        DIVF => {
            let bits = reciprocal(constant, format, flags.contains(FastMath::ARCP))?;
            let factor = r.result_splat(op, bits)?;
            let product = NewOp::new(MULF).operands(&[lhs, factor]);
            Some(r.build(op, product.attrs(r.attrs(op)).result(r.ty(lhs))))
        }
        _ => None,
    }
}

/// A second power is one product, which is correctly rounded and needs no routine.
pub(super) fn square(r: &mut Rewriter, op: Op) -> Option<Value> {
    let (math::FPOWI, &[base, exponent]) = (r.kind(op), r.operands(op)) else {
        return None;
    };
    if r.signed(exponent)? != 2 {
        return None;
    }
    let product = NewOp::new(MULF).operands(&[base, base]);
    Some(r.build(op, product.attrs(r.attrs(op)).result(r.ty(base))))
}

/// The bits of `1 / value`, if that is exact or may be `rounded`, and no device would flush it to
/// zero.
fn reciprocal(value: f64, format: FloatKind, rounded: bool) -> Option<u64> {
    let least_normal = match format {
        FloatKind::F16 => 2f64.powi(-14),
        FloatKind::BF16 | FloatKind::F32 => f32::MIN_POSITIVE.into(),
        FloatKind::F64 => f64::MIN_POSITIVE,
    };
    let is_power_of_two = value.to_bits() << 12 == 0;
    ((rounded || is_power_of_two) && (least_normal..=1.0 / least_normal).contains(&value.abs()))
        .then(|| format.encode(1.0 / value))
}
