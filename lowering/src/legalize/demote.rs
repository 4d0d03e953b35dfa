//! `demote-f64`: computes on `f64` in `f32`, for a user who asks for that.
//!
//! ```mlir
//! %x = memref.load %data[%i] : memref<?xf64>
//! %square = arith.mulf %x, %x : f64
//! memref.store %square, %data[%i] : memref<?xf64>
//! ```
//!
//! becomes
//!
//! ```mlir
//! %wide = memref.load %data[%i] : memref<?xf64>
//! %x = arith.truncf %wide : f64 to f32
//! %square = arith.mulf %x, %x : f32
//! %stored = arith.extf %square : f32 to f64
//! memref.store %stored, %data[%i] : memref<?xf64>
//! ```
//!
//! Memory and parameters still hold `f64`, so the host sees no change but the precision.

use gangplank_frontend::dialects::{Dialect, arith, gpu};
use gangplank_frontend::{Attr, Builder, Ir, Op, Result, Type};

use super::expansion::{Parts, expand_types};
use super::needs::Needs;
use super::rewrite::{Replacement, redo, replaced_by};
use crate::{Anchor, Pass, PassContext};

pub static PASS: Pass = Pass::new(
    "demote-f64",
    "Computes on f64 in f32; memory and parameters stay f64",
    Anchor::GpuModule,
    run,
);

fn run(ir: &mut Ir, module: Op, context: &mut PassContext) -> Result<()> {
    if !Needs::F64.found_in(ir, module, context) {
        return Ok(());
    }
    let split = |ty| (ty == Type::F64).then_some((Type::F32, 1));
    expand_types(ir, module, "demoted f64", &split, &mut expand)
}

fn expand(b: &mut Builder, parts: &Parts, op: Op) -> Replacement {
    let kind = b.kind(op);
    let mut operands = parts.operands(b, op);
    let demoted = |ty| if ty == Type::F64 { Type::F32 } else { ty };
    match (kind, b.attr(op, "value").and_then(Attr::as_float)) {
        (arith::CONSTANT, Some(value)) => return replaced_by(b.float(value, Type::F32)),
        (arith::EXTF | arith::TRUNCF, _) => {
            let to = demoted(b.ty(b.result(op)));
            return replaced_by(b.cast(kind, operands[0], to));
        }
        (arith::BITCAST, _) => {}
        _ if matches!(kind.dialect(), Dialect::Arith | Dialect::Math)
            || matches!(kind, gpu::SUBGROUP_REDUCE | gpu::SHUFFLE) =>
        {
            return Ok(Some(redo(b, op, &operands, demoted)));
        }
        _ if b.regions(op).len() != 0 => return Ok(None),
        _ => {}
    }
    // What is left moves `f64` to or from memory, or looks at its bits.
    for (operand, ty) in operands.iter_mut().zip(b.types(b.operands(op))) {
        *operand = b.cast(arith::EXTF, *operand, ty);
    }
    let narrowed = redo(b, op, &operands, |ty| ty).into_iter().map(|result| {
        let ty = demoted(b.ty(result));
        b.cast(arith::TRUNCF, result, ty)
    });
    Ok(Some(narrowed.collect()))
}
