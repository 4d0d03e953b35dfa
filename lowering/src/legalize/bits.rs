//! Shorthand for bit manipulation.

use gangplank_frontend::dialects::arith;
use gangplank_frontend::enums::IntPredicate;
use gangplank_frontend::{Builder, Type, Value};

/// The integer type that holds the bits of a scalar. `index` is 32 bits wide by the time that its
/// bits matter.
pub(super) fn bits_type(ty: Type) -> Type {
    ty.bits().map_or(Type::I32, Type::int)
}

/// A mask of the low `width` bits, from 1 to 64.
pub(super) fn low_bits(width: u32) -> i64 {
    (u64::MAX >> (64 - width)) as i64
}

pub(super) trait Bits {
    fn mask(&mut self, value: Value, mask: i64) -> Value;
    fn shl(&mut self, value: Value, count: u32) -> Value;
    fn shr(&mut self, value: Value, count: u32) -> Value;
    fn sar(&mut self, value: Value, count: u32) -> Value;
    fn is_negative(&mut self, value: Value) -> Value;
    /// Truncates or extends an integer.
    fn resize(&mut self, value: Value, to: Type, signed: bool) -> Value;
    fn bits_of(&mut self, scalar: Value) -> Value;
    /// The scalar that the low bits of an integer spell.
    fn reinterpret(&mut self, bits: Value, to: Type) -> Value;
    /// The low and high words of an `i64`.
    fn split(&mut self, value: Value) -> [Value; 2];
    fn join(&mut self, words: [Value; 2]) -> Value;
}

impl Bits for Builder<'_> {
    fn mask(&mut self, value: Value, mask: i64) -> Value {
        self.binary_int(arith::ANDI, value, mask)
    }

    fn shl(&mut self, value: Value, count: u32) -> Value {
        self.binary_int(arith::SHLI, value, count.into())
    }

    fn shr(&mut self, value: Value, count: u32) -> Value {
        self.binary_int(arith::SHRUI, value, count.into())
    }

    fn sar(&mut self, value: Value, count: u32) -> Value {
        self.binary_int(arith::SHRSI, value, count.into())
    }

    fn is_negative(&mut self, value: Value) -> Value {
        self.cmpi_int(IntPredicate::Slt, value, 0)
    }

    fn resize(&mut self, value: Value, to: Type, signed: bool) -> Value {
        let from = self.ty(value);
        let kind = match (from.bits().zip(to.bits()), signed) {
            (None, true) => arith::INDEX_CAST,
            (None, false) => arith::INDEX_CASTUI,
            (Some((from, to)), _) if from > to => arith::TRUNCI,
            (_, true) => arith::EXTSI,
            (_, false) => arith::EXTUI,
        };
        self.cast(kind, value, to)
    }

    fn bits_of(&mut self, scalar: Value) -> Value {
        let ty = self.ty(scalar);
        if ty.is_float() {
            self.cast(arith::BITCAST, scalar, bits_type(ty))
        } else {
            self.resize(scalar, bits_type(ty), true)
        }
    }

    fn reinterpret(&mut self, bits: Value, to: Type) -> Value {
        let bits = self.resize(bits, bits_type(to), false);
        if to.is_float() {
            self.cast(arith::BITCAST, bits, to)
        } else {
            self.resize(bits, to, true)
        }
    }

    fn split(&mut self, value: Value) -> [Value; 2] {
        [value, self.shr(value, 32)].map(|half| self.resize(half, Type::I32, false))
    }

    fn join(&mut self, words: [Value; 2]) -> Value {
        let [low, high] = words.map(|word| self.resize(word, Type::I64, false));
        let high = self.shl(high, 32);
        self.or(high, low)
    }
}

/// The high half of the unsigned product of two integers of `width` bits, from products of their
/// halves.
pub(super) fn multiply_high(b: &mut Builder, lhs: Value, rhs: Value, width: u32) -> Value {
    let half = width / 2;
    let [[a0, a1], [b0, b1]] =
        [lhs, rhs].map(|factor| [b.mask(factor, low_bits(half)), b.shr(factor, half)]);
    let [low, left, right, high] =
        [(a0, b0), (a1, b0), (a0, b1), (a1, b1)].map(|(x, y)| b.mul(x, y));
    let carry = b.shr(low, half);
    let left = b.add(left, carry);
    let carry = b.mask(left, low_bits(half));
    let right = b.add(right, carry);
    [left, right].into_iter().fold(high, |sum, middle| {
        let carry = b.shr(middle, half);
        b.add(sum, carry)
    })
}
