//! `emulate-narrow-floats`: computes on `bf16`, and on `f16` where the target lacks it, in `f32`.
//!
//! ```mlir
//! func.func @add(%a: bf16, %b: bf16) -> bf16 {
//!   %sum = arith.addf %a, %b : bf16
//! ```
//!
//! becomes
//!
//! ```mlir
//! func.func @add(%a: i16, %b: i16) -> i16 {    // only the bits are passed around
//!   %a_word = arith.extui %a : i16 to i32
//!   %a_bits = arith.shli %a_word, ... : i32    // a bf16 is the top half of an f32
//!   %a_wide = arith.bitcast %a_bits : i32 to f32
//!   ...
//!   %sum = arith.addf %a_wide, %b_wide : f32
//!   %sum_bits = arith.bitcast %sum : f32 to i32
//!   %rounded = call @gangplank.single_to_brain.f32(%sum_bits)
//! ```
//!
//! `f32` has more than twice their precision, so rounding its sum or product again gives the
//! correctly rounded result.

use gangplank_frontend::dialects::{Dialect, arith, math};
use gangplank_frontend::enums::FastMath;
use gangplank_frontend::{Builder, Ir, Op, Result, Type, Value, Values};

use super::bits::Bits;
use super::expansion::floats_to_bits;
use super::needs::Needs;
use super::rewrite::{Replacement, allows, expand_ops, redo, replaced_by, touches};
use super::{Native, floats, library};
use crate::{Anchor, Pass, PassContext};

pub static PASS: Pass = Pass::new(
    "emulate-narrow-floats",
    "Computes on bf16, and on f16 where the target lacks it, in f32",
    Anchor::GpuModule,
    run,
);

fn run(ir: &mut Ir, module: Op, context: &mut PassContext) -> Result<()> {
    if !Needs::NARROW_FLOATS.found_in(ir, module, context) {
        return Ok(());
    }
    let has_f16 = Native::of(context.target).f16();
    let emulated = |ty| ty == Type::BF16 || ty == Type::F16 && !has_f16;
    expand_ops(ir, module, &mut |b, op| {
        expand(b, op, !touches(b, op, emulated))
    })?;
    floats_to_bits(ir, module, "16-bit floats", emulated)
}

fn is_narrow(ty: Type) -> bool {
    ty == Type::F16 || ty == Type::BF16
}

fn expand(b: &mut Builder, op: Op, native: bool) -> Replacement {
    let kind = b.kind(op);
    if !matches!(kind.dialect(), Dialect::Arith | Dialect::Math) || !touches(b, op, is_narrow) {
        return Ok(None);
    }
    let operands = Values::from(b.operands(op));
    let to = b.ty(b.result(op));
    match kind {
        arith::CONSTANT | arith::BITCAST | arith::SELECT => Ok(None),
        arith::ADDF | arith::SUBF | arith::MULF | arith::NEGF | arith::CMPF if native => Ok(None),
        arith::EXTF if native && to == Type::F32 => Ok(None),
        arith::EXTF => {
            let single = if native {
                b.cast(arith::EXTF, operands[0], Type::F32)
            } else {
                widen(b, operands[0])
            };
            replaced_by(b.cast(arith::EXTF, single, to))
        }
        // Even where there is a conversion: Vulkan lets it round towards zero, and lavapipe does.
        arith::TRUNCF => replaced_by(floats::narrow(b, op)?),
        // Through `f32` these would be rounded twice. An integer that `f32` must round is beyond
        // `f16` anyway.
        arith::SITOFP | arith::UITOFP if to == Type::BF16 => {
            replaced_by(floats::from_integer(b, op))
        }
        math::FMA if !allows(b, op, FastMath::CONTRACT) => {
            replaced_by(floats::call_on_bits(b, "fma", &operands))
        }
        // Expanded on their own bits, these see the subnormals that `f32` would take for normal
        // numbers or flush.
        arith::NEGF | math::ABSF | math::COPYSIGN | math::ISNORMAL => {
            Ok(floats::on_bits(b, op).map(|value| [value][..].into()))
        }
        _ => Ok(Some(in_single_precision(b, op))),
    }
}

fn in_single_precision(b: &mut Builder, op: Op) -> Values {
    let mut operands = Values::from(b.operands(op));
    for operand in &mut operands {
        if is_narrow(b.ty(*operand)) {
            *operand = b.cast(arith::EXTF, *operand, Type::F32);
        }
    }
    let widened = |ty| if is_narrow(ty) { Type::F32 } else { ty };
    let results = redo(b, op, &operands, widened);
    let types = b.result_types(op);
    results
        .into_iter()
        .zip(types)
        .map(|(result, ty)| b.cast(arith::TRUNCF, result, ty))
        .collect()
}

fn widen(b: &mut Builder, value: Value) -> Value {
    let ty = b.ty(value);
    let bits = b.bits_of(value);
    let bits = b.resize(bits, Type::I32, false);
    if ty == Type::F16 {
        return library::call(b, "half_to_single", Type::F32, &[bits])[0];
    }
    let bits = b.shl(bits, 16);
    b.reinterpret(bits, Type::F32)
}
