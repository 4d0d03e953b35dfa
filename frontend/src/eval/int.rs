//! Integer ops, at any width up to 64.

use super::{Function, TypedOp};
use crate::OpKind;
use crate::dialects::{arith, index, math};
use crate::enums::IntPredicate;

pub(super) fn function(kind: OpKind) -> Option<Function> {
    Some(match kind {
        arith::ADDI | arith::ADDUI_EXTENDED | index::ADD => {
            |a, b, _, op| Some(op.wrap(a.wrapping_add(b)))
        }
        arith::SUBI | arith::SUBUI_EXTENDED | index::SUB => {
            |a, b, _, op| Some(op.wrap(a.wrapping_sub(b)))
        }
        arith::MULI | arith::MULSI_EXTENDED | arith::MULUI_EXTENDED | index::MUL => {
            |a, b, _, op| Some(op.wrap(a.wrapping_mul(b)))
        }
        arith::DIVUI | index::DIVU => |a, b, _, _| a.checked_div(b),
        arith::REMUI | index::REMU => |a, b, _, _| a.checked_rem(b),
        arith::CEILDIVUI | index::CEILDIVU => |a, b, _, _| (b != 0).then(|| a.div_ceil(b)),
        arith::DIVSI | index::DIVS => |a, b, _, op| divide(a, b, op, i64::checked_div),
        arith::CEILDIVSI | index::CEILDIVS => |a, b, _, op| divide(a, b, op, ceil_div),
        arith::FLOORDIVSI | index::FLOORDIVS => |a, b, _, op| divide(a, b, op, floor_div),
        arith::REMSI | index::REMS => {
            |a, b, _, op| (b != 0).then(|| op.wrap(op.signed(a).wrapping_rem(op.signed(b)) as u64))
        }
        arith::ANDI | index::AND => |a, b, _, _| Some(a & b),
        arith::ORI | index::OR => |a, b, _, _| Some(a | b),
        arith::XORI | index::XOR => |a, b, _, _| Some(a ^ b),
        arith::SHLI | index::SHL => |a, b, _, op| Some(op.wrap(a.wrapping_shl(b as u32))),
        arith::SHRUI | index::SHRU => |a, b, _, _| Some(a.wrapping_shr(b as u32)),
        arith::SHRSI | index::SHRS => {
            |a, b, _, op| Some(op.wrap(op.signed(a).wrapping_shr(b as u32) as u64))
        }
        arith::MAXUI | index::MAXU => |a, b, _, _| Some(a.max(b)),
        arith::MINUI | index::MINU => |a, b, _, _| Some(a.min(b)),
        arith::MAXSI | index::MAXS => {
            |a, b, _, op| Some(if op.signed(a) > op.signed(b) { a } else { b })
        }
        arith::MINSI | index::MINS => {
            |a, b, _, op| Some(if op.signed(a) < op.signed(b) { a } else { b })
        }
        arith::EXTSI | arith::INDEX_CAST | index::CASTS => {
            |a, _, _, op| Some(op.wrap(op.signed(a) as u64))
        }
        arith::EXTUI | arith::TRUNCI | arith::INDEX_CASTUI | arith::BITCAST | index::CASTU => {
            |a, _, _, op| Some(op.wrap(a))
        }
        arith::SELECT => |condition, a, b, _| Some(if condition != 0 { a } else { b }),
        math::ABSI => |a, _, _, op| Some(op.wrap(op.signed(a).unsigned_abs())),
        math::CTLZ => |a, _, _, op| Some((a.leading_zeros() - u32::from(op.operand_spare)).into()),
        math::CTTZ => |a, _, _, op| Some(a.trailing_zeros().min(op.bits()).into()),
        math::CTPOP => |a, _, _, _| Some(a.count_ones().into()),
        math::IPOWI => |a, b, _, op| Some(op.wrap(power(op.signed(a), op.signed(b))? as u64)),
        _ => return None,
    })
}

pub(super) fn second_result(kind: OpKind) -> Option<Function> {
    Some(match kind {
        arith::ADDUI_EXTENDED => {
            |a, b, _, op| Some(((u128::from(a) + u128::from(b)) >> op.bits()) as u64)
        }
        arith::SUBUI_EXTENDED => |a, b, _, _| Some(u64::from(a < b)),
        arith::MULUI_EXTENDED => {
            |a, b, _, op| Some(((u128::from(a) * u128::from(b)) >> op.bits()) as u64)
        }
        arith::MULSI_EXTENDED => {
            |a, b, _, op| {
                Some(op.wrap(
                    ((i128::from(op.signed(a)) * i128::from(op.signed(b))) >> op.bits()) as u64,
                ))
            }
        }
        _ => return None,
    })
}

pub(super) fn comparison(predicate: IntPredicate) -> Function {
    match predicate {
        IntPredicate::Eq => |a, b, _, _| Some((a == b).into()),
        IntPredicate::Ne => |a, b, _, _| Some((a != b).into()),
        IntPredicate::Slt => |a, b, _, op| Some((op.signed(a) < op.signed(b)).into()),
        IntPredicate::Sle => |a, b, _, op| Some((op.signed(a) <= op.signed(b)).into()),
        IntPredicate::Sgt => |a, b, _, op| Some((op.signed(a) > op.signed(b)).into()),
        IntPredicate::Sge => |a, b, _, op| Some((op.signed(a) >= op.signed(b)).into()),
        IntPredicate::Ult => |a, b, _, _| Some((a < b).into()),
        IntPredicate::Ule => |a, b, _, _| Some((a <= b).into()),
        IntPredicate::Ugt => |a, b, _, _| Some((a > b).into()),
        IntPredicate::Uge => |a, b, _, _| Some((a >= b).into()),
    }
}

/// A signed division, which is undefined if the quotient doesn't fit.
#[inline]
fn divide(a: u64, b: u64, op: TypedOp, quotient: impl Fn(i64, i64) -> Option<i64>) -> Option<u64> {
    let quotient = quotient(op.signed(a), op.signed(b))?;
    (op.signed(quotient as u64) == quotient).then(|| op.wrap(quotient as u64))
}

pub(super) fn floor_div(a: i64, b: i64) -> Option<i64> {
    Some(a.checked_div(b)? - i64::from(a % b != 0 && (a < 0) != (b < 0)))
}

pub(super) fn ceil_div(a: i64, b: i64) -> Option<i64> {
    Some(a.checked_div(b)? + i64::from(a % b != 0 && (a < 0) == (b < 0)))
}

/// A negative exponent divides, rounding towards zero.
fn power(mut base: i64, exponent: i64) -> Option<i64> {
    if exponent < 0 {
        base = 1i64.checked_div(base)?;
    }
    let mut product = 1i64;
    let mut rest = exponent.unsigned_abs();
    while rest != 0 {
        if rest & 1 != 0 {
            product = product.wrapping_mul(base);
        }
        base = base.wrapping_mul(base);
        rest >>= 1;
    }
    Some(product)
}
