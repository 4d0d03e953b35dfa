//! `emulate-narrow-ints`: computes on integers of any width up to 64 in `i32` or `i64`.
//!
//! ```mlir
//! func.func @add(%a: i8, %b: i8) -> i8 {
//!   %sum = arith.addi %a, %b : i8
//! ```
//!
//! becomes
//!
//! ```mlir
//! func.func @add(%a: i32, %b: i32) -> i32 {
//!   %low_byte = arith.constant 255 : i32
//!   %wide = arith.addi %a, %b : i32
//!   %sum = arith.andi %wide, %low_byte : i32
//! ```
//!
//! First each op is *promoted*: it is redone on extended operands, and its result is truncated.
//! What is left only extends, truncates and passes values on, and is given values that are
//! zero-extended to the wider type. `i1` stays, for logic.

use gangplank_frontend::dialects::{Dialect, arith, math, memref};
use gangplank_frontend::enums::IntPredicate;
use gangplank_frontend::{Attr, Builder, Ir, Op, Result, Type, TypeKind, Value, Values};
use smallvec::smallvec;

use super::bits::{Bits, low_bits};
use super::expansion::{Parts, expand_types};
use super::needs::{Needs, takes_booleans};
use super::rewrite::{
    Replacement, expand_ops, for_to_while, induction_type, redo, replaced_by, touches,
};
use crate::{Anchor, Pass, PassContext};

pub static PASS: Pass = Pass::new(
    "emulate-narrow-ints",
    "Computes on integers of other widths in i32 and i64",
    Anchor::GpuModule,
    run,
);

fn run(ir: &mut Ir, module: Op, context: &mut PassContext) -> Result<()> {
    if !Needs::NARROW_INTS.found_in(ir, module, context) {
        return Ok(());
    }
    if let Some(op) = ir.find(module, &mut |op| touches(ir, op, |ty| ty.bits() > Some(64))) {
        let message = "uses an integer of more than 64 bits, which a kernel cannot";
        let help = "keep it in several i64, with `arith.addui_extended` and `arith.mului_extended`";
        return Err(ir.op_error(op, message).with_help(help));
    }
    expand_ops(ir, module, &mut promote)?;
    let split = |ty| (is_narrow(ty) && ty != Type::I1).then(|| (container(ty), 1));
    expand_types(ir, module, "integers of this width", &split, &mut widen)
}

fn is_narrow(ty: Type) -> bool {
    matches!(ty.kind(), TypeKind::Int(width, _) if !matches!(width, 32 | 64))
}

/// The type in which `ty` is computed.
fn container(ty: Type) -> Type {
    match ty.kind() {
        TypeKind::Int(..=32, _) => Type::I32,
        TypeKind::Int(..) => Type::I64,
        _ => ty,
    }
}

fn width(ty: Type) -> u32 {
    ty.bits().unwrap_or(32)
}

fn promote(b: &mut Builder, op: Op) -> Replacement {
    let kind = b.kind(op);
    if induction_type(b, op).is_some_and(is_narrow) {
        return Ok(Some(for_to_while(b, op)));
    }
    let booleans_stay = takes_booleans(b, op);
    let promoted = |ty| is_narrow(ty) && !(ty == Type::I1 && booleans_stay);
    if !matches!(kind.dialect(), Dialect::Arith | Dialect::Math) || !touches(b, op, promoted) {
        return Ok(None);
    }
    let to = b.ty(b.result(op));
    match kind {
        arith::TRUNCI if to == Type::I1 => {
            let value = b.operand(op, 0);
            let word = b.resize(value, Type::I32, false);
            let bit = b.mask(word, 1);
            return replaced_by(b.cmpi_int(IntPredicate::Ne, bit, 0));
        }
        arith::BITCAST if to == Type::I1 => return replaced_by(b.operand(op, 0)),
        arith::CONSTANT
        | arith::SELECT
        | arith::BITCAST
        | arith::EXTUI
        | arith::EXTSI
        | arith::TRUNCI => {
            return Ok(None);
        }
        _ => {}
    }
    let signed = is_signed(b, op);
    let mut operands = Values::from(b.operands(op));
    for operand in &mut operands {
        let ty = container(b.ty(*operand));
        if ty.is_int_or_index() {
            *operand = b.resize(*operand, ty, signed);
        }
    }
    let mut results = in_container(b, op, &operands);
    for (result, ty) in results.iter_mut().zip(b.result_types(op)) {
        *result = b.cast(arith::TRUNCI, *result, ty);
    }
    Ok(Some(results))
}

fn is_signed(ir: &Ir, op: Op) -> bool {
    use IntPredicate::*;
    match ir.kind(op) {
        arith::DIVSI
        | arith::REMSI
        | arith::CEILDIVSI
        | arith::FLOORDIVSI
        | arith::MAXSI
        | arith::MINSI => true,
        arith::SHRSI | arith::MULSI_EXTENDED | arith::SITOFP | arith::INDEX_CAST => true,
        math::ABSI | math::IPOWI | math::FPOWI => true,
        arith::CMPI => matches!(ir.get(op, "predicate"), Some(Slt | Sle | Sgt | Sge)),
        _ => false,
    }
}

/// The results of `op`, in the low bits of values computed from its extended `operands`.
fn in_container(b: &mut Builder, op: Op, operands: &[Value]) -> Values {
    let kind = b.kind(op);
    let ty = b.ty(b.result(op));
    let spare = width(container(ty)) - width(ty);
    let width = width(ty);
    match kind {
        arith::CMPI => redo(b, op, operands, |ty| ty),
        math::CTLZ => {
            let zeros = b.unary(kind, operands[0]);
            smallvec![b.binary_int(arith::SUBI, zeros, spare.into())]
        }
        math::CTTZ => {
            let stopped = b.binary_int(arith::ORI, operands[0], 1 << width);
            smallvec![b.unary(kind, stopped)]
        }
        arith::ADDUI_EXTENDED => {
            let sum = b.add(operands[0], operands[1]);
            smallvec![sum, b.shr(sum, width)]
        }
        arith::SUBUI_EXTENDED => {
            let difference = b.sub(operands[0], operands[1]);
            smallvec![difference, b.shr(difference, width)]
        }
        arith::MULSI_EXTENDED | arith::MULUI_EXTENDED if width <= spare => {
            let product = b.mul(operands[0], operands[1]);
            smallvec![product, b.shr(product, width)]
        }
        arith::MULSI_EXTENDED | arith::MULUI_EXTENDED => {
            let halves = redo(b, op, operands, container);
            let lower = b.shr(halves[0], width);
            let upper = b.shl(halves[1], spare);
            smallvec![halves[0], b.or(upper, lower)]
        }
        _ => {
            // The flags are promises about the narrow type.
            b.remove_attr(op, "overflowFlags");
            redo(b, op, operands, container)
        }
    }
}

fn widen(b: &mut Builder, parts: &Parts, op: Op) -> Replacement {
    let kind = b.kind(op);
    let operands = parts.operands(b, op);
    match (kind, b.attr(op, "value")) {
        (arith::CONSTANT, Some(&Attr::Scalar(bits, ty))) => {
            replaced_by(b.bits(bits, container(ty)))
        }
        (arith::EXTUI | arith::EXTSI | arith::TRUNCI, _) => {
            let from = b.ty(b.operand(op, 0));
            let to = b.ty(b.result(op));
            let mut value = operands[0];
            if kind == arith::EXTSI {
                let spare = width(b.ty(value)) - width(from);
                value = b.shl(value, spare);
                value = b.sar(value, spare);
            }
            let value = b.resize(value, container(to), kind == arith::EXTSI);
            replaced_by(if kind == arith::EXTUI {
                value
            } else {
                b.mask(value, low_bits(width(to)))
            })
        }
        (arith::BITCAST, _) if !touches(b, op, Type::is_float) => replaced_by(operands[0]),
        // The earlier passes leave these only where the target has 16-bit storage or floats.
        (arith::BITCAST | memref::LOAD | memref::STORE, _)
            if touches(b, op, |ty| ty == Type::I16) =>
        {
            let types = b.types(b.operands(op));
            let operands: Values = operands
                .into_iter()
                .zip(types)
                .map(|(part, ty)| b.cast(arith::TRUNCI, part, ty))
                .collect();
            let results = redo(b, op, &operands, |ty| ty);
            let widened = results.into_iter().map(|result| {
                let ty = container(b.ty(result));
                b.cast(arith::EXTUI, result, ty)
            });
            Ok(Some(widened.collect()))
        }
        _ => Ok(None),
    }
}
