//! Many `f32` quotients by one divisor, as in the last pass of a softmax.
//!
//! ```text
//! y = 1 / b                              // correctly rounded, and only once
//! if all operands are moderate {
//!   for each a { q = a * y;  q - (b * q - a) * y }    // two fused multiply-adds
//! } else {
//!   for each a { a / b }
//! }
//! ```
//!
//! With a correctly rounded reciprocal, that one step gives the correctly rounded quotient, as long
//! as nothing is near overflow or underflow. This is Markstein's method.

use gangplank_frontend::dialects::{arith, func};
use gangplank_frontend::enums::IntPredicate::{Ugt, Ult};
use gangplank_frontend::{Builder, Ir, Mapping, Op, Position, Type, Value, Values};
use indexmap::IndexMap;
use rustc_hash::FxHashSet;

use crate::legalize::bits::Bits;
use crate::legalize::library;
use crate::legalize::math::probe_fusion;
use crate::legalize::rewrite::{array, fold, fold_keys, multiply_add};

/// Fewer would hardly repay the reciprocal and the test.
pub(super) const FEWEST_QUOTIENTS: usize = 8;
/// The bits of 2^-100 and of 2^125. From the first on, a residue that underflows is too small to
/// matter.
const TINY: i64 = 0x0D80_0000;
const HUGE: i64 = 0x7E00_0000;
/// What a factor of 2^124 adds to the bits. A quotient may be that far from 1.
const REACH: i64 = 124 << 23;
const MAGNITUDE: i64 = 0x7FFF_FFFF;

/// Rewrites those of the `divisions`, which are in the order of the text, that share a divisor.
pub(super) fn share_reciprocals(ir: &mut Ir, divisions: &[Op]) {
    let mut by_divisor: IndexMap<_, Vec<Op>> = IndexMap::new();
    for &op in divisions {
        let [_, divisor] = array(ir.operands(op));
        let key = (ir.parent_block(op), divisor);
        by_divisor.entry(key).or_default().push(op);
    }
    for all in by_divisor.values() {
        let mut left = &all[..];
        while left.len() >= FEWEST_QUOTIENTS {
            let (count, users) = independent(ir, left);
            if count >= FEWEST_QUOTIENTS {
                rewrite(ir, &left[..count], &users);
            }
            left = &left[count..];
        }
    }
}

/// How many of the first `divisions` can be done where the last of them is, and the ops that must
/// then follow, since they use a quotient before that.
fn independent(ir: &Ir, divisions: &[Op]) -> (usize, Vec<Op>) {
    let mut waiting = FxHashSet::default();
    let mut users = Vec::new();
    let mut found = (0, 0);
    let mut next = Some(divisions[0]);
    while let Some(op) = next
        && found.0 < divisions.len()
    {
        let mut inputs = ir.operands(op).iter().copied().chain(ir.captures(op));
        let waits = inputs.any(|input| waiting.contains(&input));
        let is_member = op == divisions[found.0];
        // The only calls that are left are those of the library, which just computes.
        let can_move = ir.effects(op).is_pure() || ir.kind(op) == func::CALL;
        if waits && (is_member || !can_move) {
            break;
        } else if is_member {
            found = (found.0 + 1, users.len());
            waiting.extend(ir.results(op));
        } else if waits {
            users.push(op);
            waiting.extend(ir.results(op));
        }
        next = ir.next_op(op);
    }
    users.truncate(found.1);
    (found.0, users)
}

fn rewrite(ir: &mut Ir, divisions: &[Op], users: &[Op]) {
    let last = divisions[divisions.len() - 1];
    let [_, divisor] = array(ir.operands(last));
    let dividends: Values = divisions.iter().map(|&op| ir.operand(op, 0)).collect();
    let mut b = Builder::before(ir, last);
    let one = b.float(1.0, Type::F32);
    let attempt = library::call(&mut b, "quick_divide_single", Type::F32, &[one, divisor]);
    let [reciprocal, is_rounded] = array(&attempt);
    // As a call's result, it would be hidden from the driver again at each use.
    let reciprocal = b.select(is_rounded, reciprocal, one);
    let fuses = probe_fusion(&mut b, Type::F32);
    let can_correct = b.and(fuses, is_rounded);
    let cannot_correct = b.not(can_correct);
    let has_extreme = has_extreme(&mut b, &dividends, divisor);
    let is_unsafe = b.or(cannot_correct, has_extreme);
    let quick = |b: &mut Builder| {
        let quotient = |&dividend: &Value| {
            let estimate = b.binary(arith::MULF, dividend, reciprocal);
            let minus_dividend = b.unary(arith::NEGF, dividend);
            let excess = multiply_add(b, &[divisor, estimate, minus_dividend]);
            let lack = b.unary(arith::NEGF, excess);
            multiply_add(b, &[lack, reciprocal, estimate])
        };
        dividends.iter().map(quotient).collect()
    };
    let each_alone = |b: &mut Builder| {
        let quotient = |&op: &Op| {
            let copy = b.copy(op, &mut Mapping::default());
            b.result(copy)
        };
        divisions.iter().map(quotient).collect()
    };
    let types = b.types(&dividends);
    // With the rare side first, AMD's compiler moves no registers on the common one.
    let quotients = b.if_else(is_unsafe, &types, each_alone, quick);
    for &user in users {
        ir.place(user, Position::Before(last));
    }
    for (&op, quotient) in divisions.iter().zip(quotients) {
        ir.replace(op, &[quotient]);
    }
}

/// The condition that a dividend or its quotient is near overflow or underflow. A zero doesn't
/// count if the divisor is positive, since its sign then comes out right.
fn has_extreme(b: &mut Builder, dividends: &[Value], divisor: Value) -> Value {
    let divisor = b.bits_of(divisor);
    let size = b.mask(divisor, MAGNITUDE);
    let least = b.binary_int(arith::SUBI, size, REACH);
    let least = b.binary_int(arith::MAXSI, least, TINY);
    let most = b.binary_int(arith::ADDI, size, REACH);
    let most = b.binary_int(arith::MINUI, most, HUGE);

    let bits: Values = dividends.iter().map(|&it| b.bits_of(it)).collect();
    // One of these is the largest positive dividend, and the other the largest negative one.
    let largest = [arith::MAXSI, arith::MAXUI].map(|kind| {
        let extreme = fold(b, kind, &bits);
        b.mask(extreme, MAGNITUDE)
    });
    let largest = fold(b, arith::MAXUI, &largest);
    // Doubling drops the sign. If the divisor is positive, -1 then makes a zero the greatest of all.
    let flipped = b.binary_int(arith::XORI, divisor, -1);
    let bias = b.sar(flipped, 31);
    let smallest = fold_keys(b, arith::MINUI, &bits, |b, bits| {
        let doubled = b.shl(bits, 1);
        b.add(doubled, bias)
    });
    let least = b.shl(least, 1);
    let has_tiny = b.cmpi(Ult, smallest, least);
    let has_huge = b.cmpi(Ugt, largest, most);
    b.or(has_tiny, has_huge)
}
