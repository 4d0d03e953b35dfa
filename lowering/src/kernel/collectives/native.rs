//! Reductions over the device's own subgroups, for every type, from those on 32-bit words. They
//! need no lane to be active.

use gangplank_abi::{SUBGROUP_SIZES, Workarounds};
use gangplank_frontend::attr::sign_extend;
use gangplank_frontend::dialects::{arith, gpu};
use gangplank_frontend::enums::IntPredicate;
use gangplank_frontend::{Builder, NewOp, Type, Value};
use spirv::Capability;

use super::shape::Shape;
use super::words::{Words, from_halves, halves};
use crate::analysis::target::{TargetInfo, has_f64};
use crate::transforms::combiner::Combiner;
use crate::transforms::combiner::Combiner::*;

/// The widest subgroup of a software driver.
const SOFTWARE_SIZE: i64 = 16;

/// What the target's subgroups can do for one kernel.
#[derive(Clone, Copy)]
pub(super) struct Hardware {
    /// Whether the ids can be trusted, with only the block's last subgroup short of threads.
    pub has_ids: bool,
    /// Whether `gpu.num_subgroups` can be trusted.
    pub counts_subgroups: bool,
    pub has_arithmetic: bool,
    pub has_shuffles: bool,
    has_f64: bool,
    pub least_size: i64,
    pub greatest_size: i64,
}

impl Hardware {
    /// `is_on_f64` says whether any of the kernel's collectives takes an `f64`.
    pub(super) fn of(target: &TargetInfo, shape: Shape, is_on_f64: bool) -> Self {
        let (least_size, greatest_size) = target.ask(|it| {
            let limits = &it.env.limits;
            let usual_least = SUBGROUP_SIZES.0.min(limits.subgroup_size);
            let least = limits.min_subgroup_size.unwrap_or(usual_least);
            let greatest = limits.max_subgroup_size.unwrap_or(SUBGROUP_SIZES.1);
            (i64::from(least.max(1)), i64::from(greatest.max(1)))
        });
        let rows_are_safe = !target.works_around(Workarounds::SUBGROUP_ROWS)
            || shape
                .sizes
                .is_some_and(|[x, ..]| x % greatest_size.min(SOFTWARE_SIZE) == 0);
        // naga refuses the ids in any block of more than one row.
        let has_ids = target.has(Capability::GroupNonUniform)
            && (shape.is_one_row() || (rows_are_safe && !target.through_naga()));
        Self {
            has_ids,
            counts_subgroups: !target.works_around(Workarounds::SUBGROUP_COUNT),
            has_arithmetic: target.has(Capability::GroupNonUniformArithmetic),
            has_shuffles: has_ids && target.has(Capability::GroupNonUniformShuffle),
            has_f64: is_on_f64 && has_f64(target),
            least_size,
            greatest_size,
        }
    }

    pub(super) fn can_reduce(self, words: Words, combiner: Combiner, ty: Type) -> bool {
        self.has_arithmetic
            && match combiner {
                MulI => words.bits(ty) <= 32,
                AddF | MulF => words.bits(ty) <= 32 || self.has_f64,
                _ => true,
            }
    }
}

/// Reduces a scalar for which [`Hardware::can_reduce`] holds. Only with `keeps_sign` is a sum
/// of negative zeros negative.
pub(super) fn reduce(
    b: &mut Builder,
    words: Words,
    combiner: Combiner,
    value: Value,
    keeps_sign: bool,
) -> Value {
    let ty = b.ty(value);
    if matches!(combiner, AddF | MulF) {
        let wide = if ty == Type::F64 {
            value
        } else {
            b.cast(arith::EXTF, value, Type::F32)
        };
        let reduced = if combiner == AddF && keeps_sign {
            float_sum(b, words, wide)
        } else {
            instruction(b, combiner, wide)
        };
        return b.cast(arith::TRUNCF, reduced, ty);
    }
    let bits = words.integer_of(b, value);
    let reduced = if ty.is_float() {
        float_extreme(b, combiner, bits, ty)
    } else {
        integer(b, combiner, bits)
    };
    words.scalar_of(b, reduced, ty)
}

fn instruction(b: &mut Builder, combiner: Combiner, value: Value) -> Value {
    let ty = b.ty(value);
    let reduce = NewOp::new(gpu::SUBGROUP_REDUCE).operands(&[value]);
    b.value(reduce.attr("op", combiner.operation()).result(ty))
}

/// SPIR-V's sum starts from +0, and so is never -0. A sum has the sign bit that all its terms have.
fn float_sum(b: &mut Builder, words: Words, value: Value) -> Value {
    let ty = b.ty(value);
    let bits = words.integer_of(b, value);
    let int = b.ty(bits);
    let sign_place = i64::from(words.bits(ty)) - 1;
    let sign = b.binary_int(arith::SHRUI, bits, sign_place);
    let sign = b.cast(arith::TRUNCI, sign, Type::I32);
    let sum = instruction(b, AddF, value);
    let common_sign = instruction(b, And, sign);
    let common_sign = b.cast(arith::EXTUI, common_sign, int);
    let sum = words.integer_of(b, sum);
    let sign_bit = b.binary_int(arith::SHLI, common_sign, sign_place);
    let signed = b.or(sum, sign_bit);
    words.scalar_of(b, signed, ty)
}

/// The outcome is an `i32` or an `i64`.
fn integer(b: &mut Builder, combiner: Combiner, value: Value) -> Value {
    let extension = if matches!(combiner, MinSi | MaxSi) {
        arith::EXTSI
    } else {
        arith::EXTUI
    };
    if b.ty(value).bits() <= Some(32) {
        let word = b.cast(extension, value, Type::I32);
        return instruction(b, combiner, word);
    }
    let wide = b.cast(extension, value, Type::I64);
    let [low, high] = halves(b, wide);
    let reduced_high = instruction(b, combiner, high);
    let [low, high] = match combiner {
        AddI => add_low_words(b, low, reduced_high),
        // Only the lanes that hold the best high word compete with their low one.
        MinSi | MinUi | MaxSi | MaxUi => {
            let unsigned = if matches!(combiner, MinSi | MinUi) {
                MinUi
            } else {
                MaxUi
            };
            let competes = b.cmpi(IntPredicate::Eq, high, reduced_high);
            let loses = unsigned.identity(b, Type::I32);
            let candidate = b.select(competes, low, loses);
            [instruction(b, unsigned, candidate), reduced_high]
        }
        _ => [instruction(b, combiner, low), reduced_high],
    };
    from_halves(b, low, high)
}

/// Sums the low words 16 bits at a time, which leaves room for the carries.
fn add_low_words(b: &mut Builder, low: Value, high_sum: Value) -> [Value; 2] {
    let parts = [
        b.binary_int(arith::ANDI, low, 0xffff),
        b.binary_int(arith::SHRUI, low, 16),
    ];
    let [bottom, middle] = parts.map(|part| instruction(b, AddI, part));
    let shifted = b.binary_int(arith::SHLI, middle, 16);
    let bottom_carry = b.binary_int(arith::SHRUI, bottom, 16);
    let middle = b.add(middle, bottom_carry);
    let carry = b.binary_int(arith::SHRUI, middle, 16);
    [b.add(bottom, shifted), b.add(high_sum, carry)]
}

/// SPIR-V's float minimum leaves the sign of zero open, and NaNs too if there is nothing else. So
/// this compares integers that order as the floats do, with NaNs at the end that wins or the end
/// that loses. Both ends read back as NaN.
fn float_extreme(b: &mut Builder, combiner: Combiner, bits: Value, ty: Type) -> Value {
    let format = ty.as_float().expect("a float");
    let int = b.ty(bits);
    let (order, nan_loses_to) = match combiner {
        MinNumF => (MinSi, MinSi),
        MaxNumF => (MaxSi, MaxSi),
        MinimumF => (MinSi, MaxSi),
        _ => (MaxSi, MinSi),
    };
    let magnitude_mask = MinSi.identity(b, int);
    let flip_if_negative = |b: &mut Builder, bits: Value| {
        let sign = b.binary_int(arith::SHRSI, bits, (format.bits() - 1).into());
        let mask = b.and(sign, magnitude_mask);
        b.xor(bits, mask)
    };
    let magnitude = b.and(bits, magnitude_mask);
    let infinity = sign_extend(format.encode(f64::INFINITY), format.bits());
    let is_nan = b.cmpi_int(IntPredicate::Ugt, magnitude, infinity);
    let nan_key = nan_loses_to.identity(b, int);
    let key = flip_if_negative(b, bits);
    let key = b.select(is_nan, nan_key, key);
    let best = integer(b, order, key);
    let best = b.cast(arith::TRUNCI, best, int);
    flip_if_negative(b, best)
}
