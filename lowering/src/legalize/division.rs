//! `correct-division`: rounds quotients and square roots correctly, which Vulkan does not ask of a
//! driver.
//!
//! ```mlir
//! %quotient = arith.divf %a, %b : f32
//! ```
//!
//! becomes
//!
//! ```mlir
//! %trusted = gangplank.exact_division    // set by the runtime, for drivers that divide exactly
//! %quotient = scf.if %trusted -> (f32) {
//!   arith.divf %a, %b fastmath<afn> : f32
//! } else {
//!   %quick:2 = func.call @gangplank.quick_divide_single.f32(%a, %b)
//!   %is_right = arith.andi %quick#1, %driver_fuses : i1
//!   scf.if %is_right -> (f32) {
//!     scf.yield %quick#0 : f32
//!   } else {
//!     func.call @gangplank.divide_single.f32(...)    // in integers
//! ```
//!
//! A GPU multiplies by an approximate reciprocal, so that 49 / 49 may not be 1. A few fused
//! multiply-adds mend that (`library/divide.mlir`), and integer arithmetic takes the rare operands
//! that they can't. On a GPU, many quotients by one divisor [share](shared) most of that work.

mod shared;

use gangplank_frontend::dialects::{arith, gangplank, math};
use gangplank_frontend::enums::FastMath;
use gangplank_frontend::{Builder, Ir, Op, OpKind, Result, Type, Value, Values};
use smallvec::smallvec;

use super::floats::call_on_bits;
use super::needs::Needs;
use super::rewrite::{allows, array, expand_ops, with_flags};
use super::{Native, library};
use crate::analysis::target::{Profile, TargetInfo};
use crate::transforms::{canonicalize, cse, licm};
use crate::{Anchor, Pass, PassContext};

pub static PASS: Pass = Pass::new(
    "correct-division",
    "Rounds float division and square root correctly",
    Anchor::GpuModule,
    run,
);

/// On a division in the library: 2.5 ulp will do, and the divisor's magnitude is from 2^-125 to
/// 2^125.
const MODERATE: &str = "gangplank.moderate";

fn run(ir: &mut Ir, module: Op, context: &mut PassContext) -> Result<()> {
    let target = context.target;
    if !Needs::DIVISION.found_in(ir, module, context)
        || ir.find(module, &mut |op| is_due(ir, op, target)).is_none()
    {
        context.preserve_analyses();
        return Ok(());
    }
    // Once a division is calls and branches, it can't be merged with another or leave a loop, nor
    // can a load pass it.
    canonicalize::run_on(ir, module);
    licm::run_on(ir, module);
    cse::run_on(ir, module);
    let is_single_division = |op| {
        ir.kind(op) == arith::DIVF && ir.ty(ir.result(op)) == Type::F32 && is_due(ir, op, target)
    };
    let divisions = ir.collect(module, is_single_division);
    if divisions.len() >= shared::FEWEST_QUOTIENTS
        && !target.through_naga()
        && Profile::of(target).shares_float_work
    {
        shared::share_reciprocals(ir, &divisions);
    }
    expand_ops(ir, module, &mut |b, op| {
        Ok(is_due(b, op, target).then(|| smallvec![expand(b, op, target)]))
    })
}

/// Whether `op` asks for more than a driver promises. Emulated `f64` is correctly rounded as it is.
fn is_due(ir: &Ir, op: Op, target: &TargetInfo) -> bool {
    let approximate = match ir.kind(op) {
        arith::DIVF => allows(ir, op, FastMath::AFN) || allows(ir, op, FastMath::ARCP),
        math::SQRT => allows(ir, op, FastMath::AFN),
        _ => return false,
    };
    let ty = ir.ty(ir.result(op));
    !approximate
        && (ty == Type::F32 && ir.attr(op, MODERATE).is_none()
            || ty == Type::F64 && Native::of(target).f64())
}

fn expand(b: &mut Builder, op: Op, target: &TargetInfo) -> Value {
    let kind = b.kind(op);
    let operands = Values::from(b.operands(op));
    let ty = b.ty(b.result(op));
    let routines = Routines::of(kind, ty);
    let moderate = b.attr(op, MODERATE).is_some();
    let moderate_quotient =
        |b: &mut Builder| library::call(b, "moderate_quotient", ty, &operands)[0];
    // Through naga a multiply-add may be fused in one place and not in the next, so no probe can
    // tell.
    if target.through_naga() {
        return if moderate {
            moderate_quotient(b)
        } else {
            call_on_bits(b, routines.through_naga, &operands)
        };
    }
    let fuses = (!moderate).then(|| super::math::probe_fusion(b, ty));
    let corrected = |b: &mut Builder| {
        let Some(fuses) = fuses else {
            return moderate_quotient(b);
        };
        let [quick, is_right] = array(&library::call(b, routines.quick, ty, &operands));
        let found = b.and(is_right, fuses);
        let sure = |b: &mut Builder| call_on_bits(b, routines.sure, &operands);
        b.if_value(found, ty, |_| quick, sure)
    };
    let native = |b: &mut Builder| with_flags(b, kind, &operands, FastMath::AFN);
    let trusted = b.op(gangplank::EXACT_DIVISION, &[], Type::I1);
    b.if_value(trusted, ty, native, corrected)
}

/// The library's routines for one op at one type.
struct Routines {
    /// Gives a result, and whether that is right.
    quick: &'static str,
    /// In integer arithmetic, for any operands.
    sure: &'static str,
    /// The sure one, shortened for Metal and DX12, which flush `f32` subnormals anyway.
    through_naga: &'static str,
}

impl Routines {
    fn of(kind: OpKind, ty: Type) -> Self {
        let (quick, sure, through_naga) = match (kind, ty.bits()) {
            (arith::DIVF, Some(32)) => ("quick_divide_single", "divide_single", "divide_flushing"),
            (arith::DIVF, _) => ("quick_divide_double", "divide", "divide"),
            (_, Some(32)) => ("quick_sqrt_single", "sqrt_single", "sqrt_flushing"),
            _ => ("quick_sqrt_double", "sqrt", "sqrt"),
        };
        Self {
            quick,
            sure,
            through_naga,
        }
    }
}
