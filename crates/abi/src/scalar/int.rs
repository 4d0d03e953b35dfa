//! Integer operations, at any width up to 64.

use super::{Function, Operation, TypedOperation};

pub(super) fn function(operation: Operation) -> Option<Function> {
    use Operation::*;
    Some(match operation {
        AddI => |a, b, _, op| Some(op.wrap(a.wrapping_add(b))),
        SubI => |a, b, _, op| Some(op.wrap(a.wrapping_sub(b))),
        MulI => |a, b, _, op| Some(op.wrap(a.wrapping_mul(b))),
        DivUI => |a, b, _, _| a.checked_div(b),
        RemUI => |a, b, _, _| a.checked_rem(b),
        CeilDivUI => |a, b, _, _| (b != 0).then(|| a.div_ceil(b)),
        DivSI => |a, b, _, op| divide(a, b, op, i64::checked_div),
        CeilDivSI => |a, b, _, op| divide(a, b, op, ceil_div),
        FloorDivSI => |a, b, _, op| divide(a, b, op, floor_div),
        RemSI => |a, b, _, op| {
            let divisor = op.signed(b);
            (divisor != 0).then(|| op.wrap(op.signed(a).wrapping_rem(divisor) as u64))
        },
        Modulo => |a, b, _, op| divide(a, b, op, i64::checked_rem_euclid),
        AndI => |a, b, _, _| Some(a & b),
        OrI => |a, b, _, _| Some(a | b),
        XorI => |a, b, _, _| Some(a ^ b),
        ShlI => |a, b, _, op| Some(op.wrap(a.wrapping_shl(b as u32))),
        ShrUI => |a, b, _, _| Some(a.wrapping_shr(b as u32)),
        ShrSI => |a, b, _, op| Some(op.wrap(op.signed(a).wrapping_shr(b as u32) as u64)),
        MaxUI => |a, b, _, _| Some(a.max(b)),
        MinUI => |a, b, _, _| Some(a.min(b)),
        MaxSI => |a, b, _, op| Some(if op.signed(a) > op.signed(b) { a } else { b }),
        MinSI => |a, b, _, op| Some(if op.signed(a) < op.signed(b) { a } else { b }),
        SignExtend => |a, _, _, op| Some(op.wrap(op.signed(a) as u64)),
        ZeroExtend => |a, _, _, op| Some(op.wrap(a)),
        Select => |condition, a, b, _| Some(if condition != 0 { a } else { b }),
        AbsI => |a, _, _, op| Some(op.wrap(op.signed(a).unsigned_abs())),
        Ctlz => |a, _, _, op| Some(a.leading_zeros().saturating_sub(64 - op.bits()).into()),
        Cttz => |a, _, _, op| Some(a.trailing_zeros().min(op.bits()).into()),
        Ctpop => |a, _, _, _| Some(a.count_ones().into()),
        IPowI => |a, b, _, op| Some(op.wrap(power(op.signed(a), op.signed(b))? as u64)),
        Carry => |a, b, _, op| Some(((u128::from(a) + u128::from(b)) >> op.bits()) as u64),
        Borrow => |a, b, _, _| Some(u64::from(a < b)),
        MulHighUI => |a, b, _, op| Some(((u128::from(a) * u128::from(b)) >> op.bits()) as u64),
        MulHighSI => |a, b, _, op| {
            let product = i128::from(op.signed(a)) * i128::from(op.signed(b));
            Some(op.wrap((product >> op.bits()) as u64))
        },
        CompareUI(_) => |a, b, _, op| op.holds(a.partial_cmp(&b)),
        CompareSI(_) => |a, b, _, op| op.holds(op.signed(a).partial_cmp(&op.signed(b))),
        SizeOf => |_, _, _, op| Some(op.bits().into()),
        _ => return None,
    })
}

/// A signed division, which is undefined if the quotient doesn't fit.
#[inline]
fn divide(
    a: u64,
    b: u64,
    op: TypedOperation,
    quotient: impl Fn(i64, i64) -> Option<i64>,
) -> Option<u64> {
    let quotient = quotient(op.signed(a), op.signed(b))?;
    (op.signed(quotient as u64) == quotient).then(|| op.wrap(quotient as u64))
}

pub fn floor_div(a: i64, b: i64) -> Option<i64> {
    Some(a.checked_div(b)? - i64::from(a % b != 0 && (a < 0) != (b < 0)))
}

pub fn ceil_div(a: i64, b: i64) -> Option<i64> {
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
