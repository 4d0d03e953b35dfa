//! Hiding a float from a driver's compiler, which would otherwise simplify the arithmetic around
//! it.

use gangplank_abi::{Expr, Word};
use gangplank_frontend::dialects::{arith, func, math, spirv};
use gangplank_frontend::enums::FastMath;
use gangplank_frontend::{Attr, Builder, Ir, Op, OpKind, Type, Value};

/// A parameter that is 0, which a driver's compiler can't know.
pub const OPAQUE_ZERO: Word = Word {
    value: Expr::Const(0),
    high: false,
};

/// On a comparison, for `legalize-for-naga`: no operand is NaN.
pub const NO_NANS: &str = "gangplank.no_nans";

pub fn fast_math(ir: &Ir, op: Op) -> FastMath {
    ir.get(op, "fastmath").unwrap_or(FastMath::empty())
}

/// Whether `op` is float arithmetic that a driver must leave as it is. SPIR-V can't allow fusing
/// without reordering.
pub fn is_strict(ir: &Ir, op: Op) -> bool {
    matches!(
        ir.kind(op),
        arith::ADDF | arith::SUBF | arith::MULF | arith::DIVF | math::FMA
    ) && !is_free(ir, op)
}

/// Whether the flags of `op` let a driver rearrange it.
fn is_free(ir: &Ir, op: Op) -> bool {
    fast_math(ir, op).contains(FastMath::REASSOC | FastMath::CONTRACT)
}

/// The operands of float arithmetic that invite a shortcut such as `x * 0 = 0` or `x - x = 0`.
///
/// Unless a module has `SignedZeroInfNanPreserve`, Vulkan allows those even under `NoContraction`.
pub fn tempting_operands(ir: &Ir, op: Op) -> impl Iterator<Item = usize> {
    (0..ir.operands(op).len()).filter(move |&number| {
        let operand = ir.operand(op, number);
        let format = ir.ty(operand).element().as_float();
        let is_special = |bits| format.is_some_and(|format| !format.decode(bits).is_normal());
        let cancels = number == 1
            && operand == ir.operand(op, 0)
            && matches!(ir.kind(op), arith::SUBF | arith::DIVF);
        // Once it has inlined a call, such as the one that widens an `f16`, a driver may see
        // either.
        let is_call = |source| matches!(ir.kind(source), func::CALL | spirv::FUNCTIONCALL);
        let may_be_seen = |source| {
            is_call(source)
                && (matches!(ir.kind(op), arith::SUBF | arith::DIVF)
                    || !takes_differences(ir, source))
        };
        cancels
            || ir.defining_op(operand).is_some_and(may_be_seen)
            || any_lane(ir, operand, is_special)
    })
}

/// Whether the arguments of `call` come straight from sums or differences, as in `exp(x - max)`. A
/// driver knows those no better than we do, and so can't find the result constant.
fn takes_differences(ir: &Ir, call: Op) -> bool {
    let is_difference = |&argument: &Value| {
        let kind = ir.defining_op(argument).map(|source| ir.kind(source));
        matches!(
            kind,
            Some(arith::ADDF | arith::SUBF | spirv::FADD | spirv::FSUB)
        )
    };
    ir.operands(call).iter().all(is_difference)
}

/// Whether `op` is a conversion that rounds, and that a driver could cancel against a later one.
/// Mesa does, even across a store and a load, and `NoContraction` is only for arithmetic.
pub fn invites_round_trip(ir: &Ir, op: Op) -> bool {
    let converts_again =
        |user| matches!(ir.kind(user), arith::FPTOSI | arith::FPTOUI | arith::TRUNCF);
    match ir.kind(op) {
        arith::TRUNCF => !is_free(ir, op),
        // These are too common to hide them all.
        arith::SITOFP | arith::UITOFP => {
            ir.ty(ir.operand(op, 0)).element() != Type::I1
                && ir.users(ir.result(op)).any(converts_again)
        }
        _ => false,
    }
}

/// Whether `value` is a constant, and `test` holds for the bits of any of its lanes.
pub fn any_lane(ir: &Ir, value: Value, test: impl Fn(u64) -> bool) -> bool {
    match ir.constant(value) {
        Some(&Attr::Scalar(bits, _)) => test(bits),
        Some(Attr::Dense(_, lanes)) => lanes.iter().any(|&bits| test(bits)),
        _ => false,
    }
}

/// What a hidden value is to the arithmetic that it is hidden from.
#[derive(Clone, Copy)]
pub enum Role {
    Result,
    Operand(usize),
}

/// A copy of `value` about which a compiler knows nothing.
///
/// Each role has a zero of its own, so two operands never show as one value, even where both are 0.
/// And an operand may be the hidden result of an inlined call, which a second exclusive or would
/// lay bare.
pub fn hide(b: &mut Builder, value: Value, zero: Value, role: Role) -> Value {
    let (mix, mut zero) = match role {
        Role::Result => (spirv::BITWISEXOR, zero),
        Role::Operand(number) => {
            let own = b.spirv_binary_word(spirv::SHIFTLEFTLOGICAL, zero, number as u32 + 1);
            (spirv::IADD, own)
        }
    };
    let ty = b.ty(value);
    let words = ty.with_element(Type::I32);
    if words != Type::I32 {
        let lanes = vec![zero; ty.spirv_lanes() as usize];
        zero = b.op(spirv::COMPOSITECONSTRUCT, &lanes, words);
    }
    if ty.element() == Type::F32 {
        let bits = b.op(spirv::BITCAST, &[value], words);
        let same = b.op(mix, &[bits, zero], words);
        return b.op(spirv::BITCAST, &[same], ty);
    }
    // The target may have no integer of this width.
    let always = compare_word(b, spirv::IEQUAL, zero, 0);
    let other = b.op(spirv::CONVERTUTOF, &[zero], ty);
    b.op(spirv::SELECT, &[always, value, other], ty)
}

pub fn compare_word(b: &mut Builder, test: OpKind, lhs: Value, rhs: u32) -> Value {
    let ty = b.ty(lhs);
    let rhs = b.spirv_constant(rhs.into(), ty);
    b.op(test, &[lhs, rhs], ty.with_element(Type::I1))
}
