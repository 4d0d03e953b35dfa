//! `expand-arith`: expands the integer ops that SPIR-V lacks, that naga cannot read, or that Vulkan
//! leaves undefined in part.
//!
//! ```mlir
//! %rest = arith.remsi %a, %b : i32
//! ```
//!
//! Vulkan's signed remainder is undefined for negative operands, so that becomes
//!
//! ```mlir
//! %quotient = arith.divsi %a, %b : i32
//! %multiple = arith.muli %quotient, %b : i32
//! %rest = arith.subi %a, %multiple : i32
//! ```
//!
//! Where the target lacks `i64`, its divisions and conversions become calls of the library, since
//! they are too long for `emulate-i64` to write in line.

use gangplank_frontend::dialects::{arith, math};
use gangplank_frontend::enums::IntPredicate;
use gangplank_frontend::{Builder, Ir, Op, OpKind, Result, Type, Value, Values};
use smallvec::smallvec;

use super::bits::{Bits, multiply_high};
use super::needs::Needs;
use super::rewrite::{Replacement, array, expand_ops, replaced_by, touches};
use super::{Native, floats, library};
use crate::{Anchor, Pass, PassContext};

pub static PASS: Pass = Pass::new(
    "expand-arith",
    "Replaces the integer ops that the target lacks by simpler ones",
    Anchor::GpuModule,
    run,
);

fn run(ir: &mut Ir, module: Op, context: &mut PassContext) -> Result<()> {
    if !(Needs::COMPOUND_ARITH | Needs::MATH | Needs::I64).found_in(ir, module, context) {
        return Ok(());
    }
    let native = Native::of(context.target);
    let index_bits = context.index_bits(ir, module);
    expand_ops(ir, module, &mut |b, op| {
        if touches(b, op, |ty| ty == Type::I64)
            && !native.i64()
            && let Some(result) = without_i64(b, op)
        {
            return replaced_by(result);
        }
        expand(b, op, index_bits)
    })
}

fn expand(b: &mut Builder, op: Op, index_bits: u32) -> Replacement {
    let kind = b.kind(op);
    let operands = b.operands(op);
    let (Some(&lhs), Some(&rhs)) = (operands.first(), operands.last()) else {
        return Ok(None);
    };
    let ty = b.ty(lhs);
    if !ty.is_int_or_index() {
        return Ok(None);
    }
    let width = ty.bits().unwrap_or(index_bits);
    replaced_by(match kind {
        // Vulkan leaves `OpSRem` undefined for negative operands.
        arith::REMSI => divide(b, lhs, rhs)[1],
        arith::CEILDIVSI | arith::FLOORDIVSI => rounded_quotient(b, kind, lhs, rhs),
        arith::CEILDIVUI => {
            let nonzero = b.cmpi_int(IntPredicate::Ne, lhs, 0);
            let below = b.binary_int(arith::SUBI, lhs, 1);
            let quotient = b.binary(arith::DIVUI, below, rhs);
            let quotient = b.binary_int(arith::ADDI, quotient, 1);
            b.select(nonzero, quotient, lhs)
        }
        arith::ADDUI_EXTENDED => {
            let sum = b.add(lhs, rhs);
            return Ok(Some(smallvec![sum, b.cmpi(IntPredicate::Ult, sum, lhs)]));
        }
        arith::SUBUI_EXTENDED => {
            let difference = b.sub(lhs, rhs);
            let borrow = b.cmpi(IntPredicate::Ult, lhs, rhs);
            return Ok(Some(smallvec![difference, borrow]));
        }
        arith::MULUI_EXTENDED | arith::MULSI_EXTENDED if width.is_multiple_of(2) => {
            return Ok(Some(full_product(b, kind, lhs, rhs, width)));
        }
        math::ABSI if width == 64 => {
            let negative = b.is_negative(lhs);
            let negated = negate(b, lhs);
            b.select(negative, negated, lhs)
        }
        math::CTLZ | math::CTTZ | math::CTPOP if width == 64 => count_in_words(b, kind, lhs),
        math::IPOWI => power(b, lhs, rhs),
        _ => return Ok(None),
    })
}

fn negate(b: &mut Builder, value: Value) -> Value {
    let zero = b.int_like(0, value);
    b.sub(zero, value)
}

fn signs_differ(b: &mut Builder, lhs: Value, rhs: Value) -> Value {
    let signs = b.xor(lhs, rhs);
    b.is_negative(signs)
}

/// The signed quotient and remainder.
fn divide(b: &mut Builder, lhs: Value, rhs: Value) -> [Value; 2] {
    let quotient = b.binary(arith::DIVSI, lhs, rhs);
    let multiple = b.mul(quotient, rhs);
    [quotient, b.sub(lhs, multiple)]
}

fn rounded_quotient(b: &mut Builder, kind: OpKind, lhs: Value, rhs: Value) -> Value {
    let [quotient, remainder] = divide(b, lhs, rhs);
    let inexact = b.cmpi_int(IntPredicate::Ne, remainder, 0);
    let negative = signs_differ(b, lhs, rhs);
    let (wrong_way, step) = if kind == arith::FLOORDIVSI {
        (negative, -1)
    } else {
        (b.not(negative), 1)
    };
    let adjust = b.and(inexact, wrong_way);
    let adjusted = b.binary_int(arith::ADDI, quotient, step);
    b.select(adjust, adjusted, quotient)
}

fn full_product(b: &mut Builder, kind: OpKind, lhs: Value, rhs: Value, width: u32) -> Values {
    let mut high = multiply_high(b, lhs, rhs, width);
    if kind == arith::MULSI_EXTENDED {
        // Read as unsigned, a negative factor is 2^width too great.
        for (factor, other) in [(lhs, rhs), (rhs, lhs)] {
            let sign = b.sar(factor, width - 1);
            let excess = b.and(sign, other);
            high = b.sub(high, excess);
        }
    }
    smallvec![b.mul(lhs, rhs), high]
}

/// Vulkan counts bits only in 32-bit integers.
fn count_in_words(b: &mut Builder, kind: OpKind, value: Value) -> Value {
    let ty = b.ty(value);
    let [low, high] = b.split(value);
    let (first, second) = if kind == math::CTLZ {
        (high, low)
    } else {
        (low, high)
    };
    let [near, far] = [first, second].map(|word| b.unary(kind, word));
    let mut count = b.add(near, far);
    if kind != math::CTPOP {
        let empty = b.cmpi_int(IntPredicate::Eq, first, 0);
        count = b.select(empty, count, near);
    }
    b.resize(count, ty, false)
}

/// To a negative power, only 1 and -1 give anything but 0.
fn power(b: &mut Builder, base: Value, exponent: Value) -> Value {
    let [zero, one] = [0, 1].map(|value| b.int_like(value, base));
    let power = super::math::power_of_magnitude(b, arith::MULI, one, base, exponent);
    let shifted = b.add(base, one);
    let large = b.cmpi_int(IntPredicate::Ugt, shifted, 2);
    let negative = b.is_negative(exponent);
    let fraction = b.and(large, negative);
    b.select(fraction, zero, power)
}

/// Expands what is too long to do on pairs of words in line.
fn without_i64(b: &mut Builder, op: Op) -> Option<Value> {
    let kind = b.kind(op);
    Some(match kind {
        arith::DIVUI | arith::REMUI => {
            let [lhs, rhs] = array(b.operands(op));
            let divisor = b.constant_int(rhs).map(|divisor| divisor as u64);
            match (divisor.filter(|divisor| divisor.is_power_of_two()), kind) {
                (Some(divisor), arith::DIVUI) => b.shr(lhs, divisor.ilog2()),
                (Some(divisor), _) => b.mask(lhs, (divisor - 1) as i64),
                (None, _) => library::call(b, "divide_unsigned", Type::F32, &[lhs, rhs])
                    [usize::from(kind == arith::REMUI)],
            }
        }
        arith::DIVSI => {
            let [lhs, rhs] = array(b.operands(op));
            let [dividend, divisor] = [lhs, rhs].map(|operand| b.unary(math::ABSI, operand));
            let quotient = b.binary(arith::DIVUI, dividend, divisor);
            let negative = signs_differ(b, lhs, rhs);
            let negated = negate(b, quotient);
            b.select(negative, negated, quotient)
        }
        arith::SITOFP | arith::UITOFP => floats::from_integer(b, op),
        arith::FPTOSI | arith::FPTOUI => floats::to_integer(b, op),
        _ => return None,
    })
}
