//! Integers. naga takes signedness from the types and not from the opcode, and a signless type is
//! unsigned to it.

use gangplank_frontend::dialects::spirv;
use gangplank_frontend::types::Signedness;
use gangplank_frontend::{Builder, NewOp, Op, OpKind, Type, TypeKind, Value};

use ::spirv::{MemorySemantics, Scope};

use crate::to_spirv::opaque::any_lane;
use crate::to_spirv::rewrite::wrap_result;

/// Whether the op reads its integers as signed, and how many of its first operands that concerns.
fn signedness(kind: OpKind) -> Option<(bool, usize)> {
    Some(match kind {
        spirv::SDIV | spirv::SREM | spirv::GL_SMIN | spirv::GL_SMAX | spirv::GL_SCLAMP => (true, 3),
        spirv::UDIV | spirv::UMOD | spirv::GL_UMIN | spirv::GL_UMAX | spirv::GL_UCLAMP => {
            (false, 3)
        }
        spirv::SHIFTRIGHTARITHMETIC | spirv::BITFIELDSEXTRACT | spirv::GL_FINDSMSB => (true, 1),
        spirv::SHIFTRIGHTLOGICAL | spirv::BITFIELDUEXTRACT | spirv::GL_FINDUMSB => (false, 1),
        spirv::SCONVERT | spirv::CONVERTSTOF | spirv::CONVERTFTOS => (true, 1),
        spirv::UCONVERT | spirv::CONVERTUTOF | spirv::CONVERTFTOU => (false, 1),
        spirv::GROUPNONUNIFORMSMIN | spirv::GROUPNONUNIFORMSMAX => (true, 1),
        spirv::GROUPNONUNIFORMUMIN | spirv::GROUPNONUNIFORMUMAX => (false, 1),
        spirv::SNEGATE | spirv::GL_SABS | spirv::GL_SSIGN => (true, 1),
        _ => return None,
    })
}

pub fn legalize(b: &mut Builder, op: Op, function: Op) {
    match b.kind(op) {
        spirv::SDIV | spirv::UDIV | spirv::SREM | spirv::UMOD => avoid_zero_divisor(b, op),
        spirv::SMOD => {
            avoid_zero_divisor(b, op);
            modulo_by_remainder(b, op);
        }
        spirv::SHIFTLEFTLOGICAL | spirv::SHIFTRIGHTLOGICAL | spirv::SHIFTRIGHTARITHMETIC => {
            shift_by_word(b, op)
        }
        spirv::GROUPNONUNIFORMLOGICALAND => {
            reduce_as_words(b, op, spirv::GROUPNONUNIFORMBITWISEAND)
        }
        spirv::GROUPNONUNIFORMLOGICALOR => reduce_as_words(b, op, spirv::GROUPNONUNIFORMBITWISEOR),
        spirv::GROUPNONUNIFORMLOGICALXOR => {
            reduce_as_words(b, op, spirv::GROUPNONUNIFORMBITWISEXOR)
        }
        spirv::IEQUAL | spirv::INOTEQUAL => return test_of_exchange(b, op),
        spirv::ATOMICSMIN => return extremum(b, op, function, true, spirv::SLESSTHAN),
        spirv::ATOMICSMAX => return extremum(b, op, function, true, spirv::SGREATERTHAN),
        spirv::ATOMICUMIN => return extremum(b, op, function, false, spirv::ULESSTHAN),
        spirv::ATOMICUMAX => return extremum(b, op, function, false, spirv::UGREATERTHAN),
        _ => {}
    }
    if let Some((signed, operands)) = signedness(b.kind(op)) {
        for number in 0..operands.min(b.operands(op).len()) {
            let operand = b.operand(op, number);
            let cast = bitcast(b, operand, with_sign(b.ty(operand), signed));
            b.set_operand(op, number, cast);
        }
        let ty = b.ty(b.result(op));
        retype_result(b, op, with_sign(ty, signed), |b, result| {
            bitcast(b, result, ty)
        });
    }
}

/// The type that naga reads as signed or as unsigned. Any but an integer stays as it is.
fn with_sign(ty: Type, signed: bool) -> Type {
    let element = match *ty.element().kind() {
        TypeKind::Int(_, was) if (was == Signedness::Signed) == signed => return ty,
        TypeKind::Int(bits, _) if signed => Type::new(TypeKind::Int(bits, Signedness::Signed)),
        TypeKind::Int(bits, _) => Type::int(bits),
        _ => return ty,
    };
    ty.with_element(element)
}

fn bitcast(b: &mut Builder, value: Value, ty: Type) -> Value {
    b.cast(spirv::BITCAST, value, ty)
}

fn retype_result(
    b: &mut Builder,
    op: Op,
    ty: Type,
    restore: impl FnOnce(&mut Builder, Value) -> Value,
) {
    let result = b.result(op);
    if b.ty(result) != ty {
        b.set_type(result, ty);
        wrap_result(b, op, restore);
    }
}

/// naga refuses a constant divisor of zero, even in code that never runs.
fn avoid_zero_divisor(b: &mut Builder, op: Op) {
    let divisor = b.operand(op, 1);
    if any_lane(b, divisor, |bits| bits == 0) {
        let unsigned = bitcast(b, divisor, with_sign(b.ty(divisor), false));
        let nonzero = b.spirv_binary_word(spirv::GL_UMAX, unsigned, 1);
        let nonzero = bitcast(b, nonzero, b.ty(divisor));
        b.set_operand(op, 1, nonzero);
    }
}

/// naga computes `OpSMod` in floats.
fn modulo_by_remainder(b: &mut Builder, op: Op) {
    let divisor = b.operand(op, 1);
    let ty = b.ty(divisor);
    b.set_kind(op, spirv::SREM);
    wrap_result(b, op, |b, remainder| {
        let zero = b.spirv_constant(0, ty);
        let signs = b.op(spirv::BITWISEXOR, &[remainder, divisor], ty);
        let tests = [(spirv::INOTEQUAL, remainder), (spirv::SLESSTHAN, signs)];
        let [inexact, opposite] =
            tests.map(|(test, value)| b.op(test, &[value, zero], ty.with_element(Type::I1)));
        let adjust = b.binary(spirv::LOGICALAND, inexact, opposite);
        let adjusted = b.binary(spirv::IADD, remainder, divisor);
        b.op(spirv::SELECT, &[adjust, adjusted, remainder], ty)
    });
}

/// naga wants an amount of 32 bits, and a constant one to be in range.
fn shift_by_word(b: &mut Builder, op: Op) {
    let width = b.ty(b.result(op)).element().bits().unwrap_or(32);
    let mut amount = b.operand(op, 1);
    let ty = b.ty(amount);
    let out_of_range = any_lane(b, amount, |bits| bits >= width.into());
    if ty.element().bits() != Some(32) {
        amount = b.op(spirv::UCONVERT, &[amount], ty.with_element(Type::I32));
    }
    if out_of_range {
        amount = b.spirv_binary_word(spirv::BITWISEAND, amount, width - 1);
    }
    b.set_operand(op, 1, amount);
}

fn reduce_as_words(b: &mut Builder, op: Op, kind: OpKind) {
    let value = b.operand(op, 0);
    let bools = b.ty(value);
    let words = b.ty(value).with_element(Type::I32);
    let [one, zero] = [1, 0].map(|bits| b.spirv_constant(bits, words));
    let widened = b.op(spirv::SELECT, &[value, one, zero], words);
    b.set_kind(op, kind);
    b.set_operand(op, 0, widened);
    retype_result(b, op, words, |b, result| {
        b.op(spirv::INOTEQUAL, &[result, zero], bools)
    });
}

/// An atomic minimum or maximum on memory of the other signedness, to which no pointer can be cast.
///
/// It retries until it has stored, or reads a value that needs no change.
fn extremum(b: &mut Builder, op: Op, function: Op, signed: bool, improves: OpKind) {
    let &[pointer, value] = b.operands(op) else {
        unreachable!("the op was verified")
    };
    let ty = b.ty(value);
    if with_sign(ty, signed) == ty {
        return;
    }
    let start = b.start(b.body(function));
    let latest = b.at(start).spirv_variable(ty, None);
    let previous = b.at(start).spirv_variable(ty, None);
    let first = b.spirv_load(pointer);
    b.spirv_store(latest, first);
    b.spirv_store(previous, first);

    let header = b.create_block();
    let body = b.create_block();
    let [next_round, merge] = b.spirv_loop(header, body);
    let mut test = b.at_end(header);
    let expected = test.spirv_load(latest);
    let goes_on = test.op(improves, &[value, expected], Type::I1);
    test.spirv_branch_if(goes_on, body, merge);

    let scope = b.get(op, "memory_scope").unwrap_or(Scope::Device);
    let semantics = b.get(op, "semantics").unwrap_or(MemorySemantics::RELAXED);
    let mut attempt = b.at_end(body);
    let exchange = NewOp::new(spirv::ATOMICCOMPAREEXCHANGE)
        .operands(&[pointer, value, expected])
        .result(ty)
        .attr("memory_scope", scope)
        .attr("equal_semantics", semantics);
    let found = attempt.value(exchange.attr("unequal_semantics", MemorySemantics::RELAXED));
    let now = attempt.spirv_load(pointer);
    let exchanged = attempt.op(spirv::IEQUAL, &[found, expected], Type::I1);
    let seen = attempt.op(spirv::SELECT, &[exchanged, found, now], ty);
    attempt.spirv_store(previous, seen);
    let held = attempt.op(spirv::SELECT, &[exchanged, value, now], ty);
    attempt.spirv_store(latest, held);
    attempt.spirv_branch(next_round);

    let result = b.spirv_load(previous);
    b.replace(op, &[result]);
}

/// Whether a compare-exchange stored is asked as `found == expected`, which `gangplank-naga-reader`
/// knows how to mend.
fn test_of_exchange(b: &mut Builder, op: Op) {
    let &[lhs, rhs] = b.operands(op) else {
        unreachable!("the op was verified")
    };
    let is_test = |&[found, expected]: &[Value; 2]| {
        b.defined_by(found, spirv::ATOMICCOMPAREEXCHANGE)
            .is_some_and(|exchange| b.operand(exchange, 2) == expected)
    };
    let Some(operands) = [[lhs, rhs], [rhs, lhs]].into_iter().find(is_test) else {
        return;
    };
    let stored = b.op(spirv::IEQUAL, &operands, Type::I1);
    let answer = if b.kind(op) == spirv::IEQUAL {
        stored
    } else {
        b.unary(spirv::LOGICALNOT, stored)
    };
    b.replace(op, &[answer]);
}
