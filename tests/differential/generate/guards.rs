//! Keeps programs away from what is undefined, poison or left to the device.
//!
//! A guard replaces such a value by a harmless one. It also hides from the compiler how ops follow
//! each other, so a program has only the guards that its probe, run on the CPU reference, shows to
//! change something.

use super::text::Value;
use super::{Form, Generator};
use crate::types::{Scalar, Type};

impl Generator<'_> {
    /// `safe` must not draw random numbers, since it doesn't run in every form.
    pub(super) fn guard(&mut self, value: Value, safe: impl FnOnce(&mut Self) -> Value) -> Value {
        self.guards += 1;
        let number = self.guards;
        if let Form::Offloaded(needed) | Form::Upstream(needed) = self.form {
            return if needed.contains(&number) {
                safe(self)
            } else {
                value
            };
        }
        let safe = safe(self);
        let before = self.bits_of(value);
        let after = self.bits_of(safe);
        let mut differs = self.compare("ne", before, after);
        if value.ty.lanes.is_some() {
            differs = self.emit(
                Scalar::I1,
                format!("vector.reduction <or>, {differs} : {} into i1", differs.ty),
            );
        }
        let number = self.index(number as usize);
        self.line(format!(
            "scf.if {differs} {{ vector.print {number} : index }}"
        ));
        safe
    }

    /// `value`, or `instead` where `is_bad` holds.
    pub(super) fn unless(
        &mut self,
        value: Value,
        instead: f64,
        is_bad: impl FnOnce(&mut Self) -> Value,
    ) -> Value {
        self.guard(value, |g| {
            let is_bad = is_bad(g);
            let instead = g.number(value.ty, instead);
            g.select(is_bad, instead, value)
        })
    }

    /// For where a NaN's sign or payload would show.
    pub(super) fn without_nan(&mut self, value: Value) -> Value {
        if value.ty.element.is_float() {
            self.unless(value, -1.5, |g| g.compare("uno", value, value))
        } else {
            value
        }
    }

    /// For `minnumf` and `maxnumf`, which may give either of two zeros.
    pub(super) fn without_zero(&mut self, value: Value) -> Value {
        self.unless(value, 1.0, |g| g.compare_with("oeq", value, 0.0))
    }

    /// The least normal goes too, since a device may flush what would round up to it.
    pub(super) fn without_subnormal(&mut self, value: Value) -> Value {
        if value.ty.element.flushes() {
            self.flushed_up_to(value, value.ty.element.least_normal())
        } else {
            value
        }
    }

    pub(super) fn flushed_up_to(&mut self, value: Value, limit: f64) -> Value {
        self.guard(value, |g| {
            let size = g.apply("math.absf", &[value]);
            let zero = g.number(value.ty, 0.0);
            let is_tiny = g.compare_with("ole", size, limit);
            let signed_zero = g.apply("math.copysign", &[zero, value]);
            g.select(is_tiny, signed_zero, value)
        })
    }

    pub(super) fn divisible(&mut self, a: Value, b: Value, is_signed: bool) -> [Value; 2] {
        let b = self.unless(b, 1.0, |g| g.compare_with("eq", b, 0.0));
        let overflows = |g: &mut Self| {
            let least = g.constant(a.ty, &[a.ty.element.sign_bit()]);
            let is_least = g.compare("eq", a, least);
            let negates = g.compare_with("eq", b, -1.0);
            g.arith("andi", is_least, negates)
        };
        [
            if is_signed {
                self.unless(a, 0.0, overflows)
            } else {
                a
            },
            b,
        ]
    }

    pub(super) fn shift_amount(&mut self, amount: Value) -> Value {
        self.guard(amount, |g| {
            g.with_number("andi", amount, f64::from(amount.ty.element.bits() - 1))
        })
    }

    /// A float whose whole part fits the integer type `to`.
    pub(super) fn convertible(&mut self, value: Value, to: Scalar, is_signed: bool) -> Value {
        let end = f64::from(to.bits() - u32::from(is_signed)).exp2();
        let start = if is_signed {
            -end.min(value.ty.element.greatest())
        } else {
            0.0
        };
        self.unless(value, 0.5, |g| {
            // `start - 1` may round to `start`, which fits.
            let below = g.compare_with("ult", value, start);
            let well_below = g.compare_with("ule", value, start - 1.0);
            let too_low = g.arith("andi", below, well_below);
            let too_high = g.compare_with("uge", value, end);
            g.arith("ori", too_low, too_high)
        })
    }

    /// A whole number from -4 to 3. Sums of these are exact, so their order and fusion don't show.
    pub(super) fn small_whole(&mut self, ty: Type) -> Value {
        let source = self
            .scalar_type_where(|ty| !ty.is_float() && !matches!(ty, Scalar::I1 | Scalar::Index))
            .unwrap();
        let any = self.value(ty.of(source));
        let small = self.with_number("shrsi", any, f64::from(source.bits() - 3));
        self.cast("arith.sitofp", small, ty.element)
    }
}
