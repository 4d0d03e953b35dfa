//! `emulate-i64`: computes on `i64` in pairs of `i32` where the target lacks it.
//!
//! ```mlir
//! func.func @add(%a: i64, %b: i64) -> i64 {
//!   %sum = arith.addi %a, %b : i64
//! ```
//!
//! becomes
//!
//! ```mlir
//! func.func @add(%a_low: i32, %a_high: i32, %b_low: i32, %b_high: i32) -> (i32, i32) {
//!   %low = arith.addi %a_low, %b_low : i32
//!   %highs = arith.addi %a_high, %b_high : i32
//!   %wrapped = arith.cmpi ult, %low, %a_low : i32
//!   %carry = arith.extui %wrapped : i1 to i32
//!   %high = arith.addi %highs, %carry : i32
//! ```
//!
//! The earlier passes make `i64` of their own, as `emulate-f64` does, so this one comes last.

use gangplank_frontend::dialects::{arith, gangplank};
use gangplank_frontend::enums::IntPredicate;
use gangplank_frontend::{Attr, Builder, Ir, NewOp, Op, OpKind, Result, Type, Value};

use super::Native;
use super::bits::{Bits, multiply_high};
use super::expansion::{Parts, expand_types};
use super::needs::Needs;
use super::rewrite::{Replacement, expand_ops, for_to_while, induction_type, replaced_by, touches};
use crate::{Anchor, Pass, PassContext};

pub static PASS: Pass = Pass::new(
    "emulate-i64",
    "Computes on i64 in pairs of i32 where the target lacks it",
    Anchor::GpuModule,
    run,
);

/// The low word, then the high one.
type Pair = [Value; 2];

fn run(ir: &mut Ir, module: Op, context: &mut PassContext) -> Result<()> {
    if !Needs::I64.found_in(ir, module, context) || Native::of(context.target).i64() {
        context.preserve_analyses();
        return Ok(());
    }
    let narrow_index = context.index_bits(ir, module) == 32;
    expand_ops(ir, module, &mut |b, op| {
        Ok((induction_type(b, op) == Some(Type::I64)).then(|| for_to_while(b, op)))
    })?;
    let split = |ty| (ty == Type::I64).then_some((Type::I32, 2));
    expand_types(ir, module, "emulated i64", &split, &mut |b, parts, op| {
        if !narrow_index && touches(b, op, |ty| ty == Type::INDEX) {
            let error = b.op_error(op, "needs `index` to be 32 bits wide");
            return Err(error.with_help("run `narrow-index` first"));
        }
        expand(b, parts, op)
    })
}

fn expand(b: &mut Builder, parts: &Parts, op: Op) -> Replacement {
    let kind = b.kind(op);
    let signed = matches!(kind, arith::EXTSI | arith::INDEX_CAST);
    let pair = match (kind, &parts.operands(b, op)[..]) {
        (arith::CONSTANT, _) => {
            let Some(&Attr::Scalar(bits, _)) = b.attr(op, "value") else {
                return Ok(None);
            };
            [bits, bits >> 32].map(|word| b.int(word as i64, Type::I32))
        }
        (arith::EXTUI | arith::EXTSI | arith::INDEX_CAST | arith::INDEX_CASTUI, &[narrow]) => {
            let low = b.resize(narrow, Type::I32, signed);
            [low, extension(b, low, signed)]
        }
        (arith::TRUNCI | arith::INDEX_CAST | arith::INDEX_CASTUI, &[low, _]) => {
            let to = b.ty(b.result(op));
            return replaced_by(b.resize(low, to, signed));
        }
        (arith::BITCAST, &[low, high]) if b.ty(b.result(op)) == Type::I64 => [low, high],
        (arith::BITCAST, &[low, high]) => {
            return replaced_by(b.op(gangplank::FROM_WORDS, &[low, high], Type::F64));
        }
        (arith::BITCAST, &[double]) => {
            let words = NewOp::new(gangplank::TO_WORDS).operands(&[double]);
            let words = b.insert(words.results(&[Type::I32; 2]));
            [0, 1].map(|word| b.result_at(words, word))
        }
        (arith::CMPI, &[a0, a1, b0, b1]) => {
            let predicate = b.get(op, "predicate").expect("it has a predicate");
            return replaced_by(compare(b, predicate, [a0, a1], [b0, b1]));
        }
        (_, &[a0, a1, b0, b1]) => match binary(b, kind, [a0, a1], [b0, b1]) {
            Some(pair) => pair,
            None => return Ok(None),
        },
        _ => return Ok(None),
    };
    Ok(Some(pair[..].into()))
}

fn binary(b: &mut Builder, kind: OpKind, lhs: Pair, rhs: Pair) -> Option<Pair> {
    let choose = |b: &mut Builder, predicate| {
        let left = compare(b, predicate, lhs, rhs);
        select(b, left, lhs, rhs)
    };
    Some(match kind {
        arith::ANDI | arith::ORI | arith::XORI => {
            [0, 1].map(|word| b.binary(kind, lhs[word], rhs[word]))
        }
        arith::ADDI => {
            let [low, high] = [0, 1].map(|word| b.add(lhs[word], rhs[word]));
            let carry = is_below(b, low, lhs[0]);
            [low, b.add(high, carry)]
        }
        arith::SUBI => {
            let [low, high] = [0, 1].map(|word| b.sub(lhs[word], rhs[word]));
            let borrow = is_below(b, lhs[0], rhs[0]);
            [low, b.sub(high, borrow)]
        }
        arith::MULI => {
            let carried = multiply_high(b, lhs[0], rhs[0], 32);
            let crossed = [b.mul(lhs[0], rhs[1]), b.mul(lhs[1], rhs[0])];
            let low = b.mul(lhs[0], rhs[0]);
            let high = b.add(carried, crossed[0]);
            [low, b.add(high, crossed[1])]
        }
        arith::SHLI | arith::SHRUI | arith::SHRSI => shift(b, kind, lhs, rhs[0]),
        arith::MINSI => choose(b, IntPredicate::Slt),
        arith::MAXSI => choose(b, IntPredicate::Sgt),
        arith::MINUI => choose(b, IntPredicate::Ult),
        arith::MAXUI => choose(b, IntPredicate::Ugt),
        _ => return None,
    })
}

/// The word that extends `word` upwards.
fn extension(b: &mut Builder, word: Value, signed: bool) -> Value {
    if signed {
        b.sar(word, 31)
    } else {
        b.int(0, Type::I32)
    }
}

/// Gives 1 if `lhs` is less as an unsigned number, and otherwise 0.
fn is_below(b: &mut Builder, lhs: Value, rhs: Value) -> Value {
    let below = b.cmpi(IntPredicate::Ult, lhs, rhs);
    b.resize(below, Type::I32, false)
}

fn select(b: &mut Builder, condition: Value, then: Pair, otherwise: Pair) -> Pair {
    [0, 1].map(|word| b.select(condition, then[word], otherwise[word]))
}

fn compare(b: &mut Builder, predicate: IntPredicate, lhs: Pair, rhs: Pair) -> Value {
    use IntPredicate::*;
    let unsigned = match predicate {
        Slt => Ult,
        Sle => Ule,
        Sgt => Ugt,
        Sge => Uge,
        other => other,
    };
    let high = b.cmpi(predicate, lhs[1], rhs[1]);
    if matches!(unsigned, Ult | Uge) && b.constant_int(rhs[0]) == Some(0) {
        return high;
    }
    let low = b.cmpi(unsigned, lhs[0], rhs[0]);
    match predicate {
        Eq => b.and(low, high),
        Ne => b.or(low, high),
        _ => {
            let tied = b.cmpi(Eq, lhs[1], rhs[1]);
            b.select(tied, low, high)
        }
    }
}

fn shift(b: &mut Builder, kind: OpKind, [low, high]: Pair, count: Value) -> Pair {
    // Bits leave the `source` word for the `sink` word.
    let left = kind == arith::SHLI;
    let (source, sink) = if left { (low, high) } else { (high, low) };
    let (along, against) = if left {
        (arith::SHLI, arith::SHRUI)
    } else {
        (arith::SHRUI, arith::SHLI)
    };
    let vacated = extension(b, high, kind == arith::SHRSI);
    let [source, sink] = match b.constant_int(count).map(|count| count & 63) {
        Some(0) => [source, sink],
        Some(32) => [vacated, source],
        Some(count @ 33..) => [vacated, b.binary_int(kind, source, count - 32)],
        Some(count) => {
            let kept = b.binary_int(along, sink, count);
            let crossing = b.binary_int(against, source, 32 - count);
            [b.binary_int(kind, source, count), b.or(kept, crossing)]
        }
        None => {
            let within = b.mask(count, 31);
            // In two steps, since a shift by 32 is undefined.
            let crossing = b.binary_int(against, source, 1);
            let rest = b.binary_int(arith::XORI, within, 31);
            let kept = b.binary(along, sink, within);
            let crossing = b.binary(against, crossing, rest);
            let near = [b.binary(kind, source, within), b.or(kept, crossing)];
            let far = b.cmpi_int(IntPredicate::Ugt, count, 31);
            select(b, far, [vacated, near[0]], near)
        }
    };
    if left { [source, sink] } else { [sink, source] }
}
