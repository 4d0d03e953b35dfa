//! Arithmetic on the bounds of loops.

use crate::dialects::arith;
use crate::dialects::scf::{Bounds, Parallel};
use crate::enums::IntPredicate;
use crate::{Builder, Value};

impl Builder<'_> {
    /// How many iterations a loop with a positive step runs.
    pub fn trip_count(&mut self, [lower, upper, step]: Bounds) -> Value {
        let is_natural = self.constant_int(lower) >= Some(0);
        if !is_natural && self.constant_int(step) != Some(1) {
            return self.steps_between([lower, upper, step], false);
        }
        let upper = self.binary(arith::MAXSI, upper, lower);
        let span = self.sub(upper, lower);
        // The range analysis can't tell that a difference of two unknowns is not negative.
        let span = if is_natural {
            span
        } else {
            self.binary_int(arith::MAXSI, span, 0)
        };
        self.ceil_div(span, step)
    }

    /// The trip count of a loop whose bounds may be too far apart to subtract. Each is divided by
    /// the step first.
    pub fn steps_between(&mut self, [lower, upper, step]: Bounds, includes_upper: bool) -> Value {
        let [[first, first_rest], [last, last_rest]] = [lower, upper].map(|bound| {
            let quotient = self.binary(arith::FLOORDIVSI, bound, step);
            let whole = self.binary(arith::MULI, quotient, step);
            [quotient, self.binary(arith::SUBI, bound, whole)]
        });
        let reaches = if includes_upper {
            IntPredicate::Sle
        } else {
            IntPredicate::Slt
        };
        let zero = self.int_like(0, step);
        let one = self.int_like(1, step);
        let has_more = self.cmpi(reaches, first_rest, last_rest);
        let whole = self.binary(arith::SUBI, last, first);
        let more = self.select(has_more, one, zero);
        let trips = self.binary(arith::ADDI, whole, more);
        let runs = self.cmpi(reaches, lower, upper);
        let trips = self.binary(arith::MAXSI, trips, zero);
        self.select(runs, trips, zero)
    }

    /// Whether the present iteration of `parallel` is its last.
    pub fn is_last_iteration(&mut self, parallel: Parallel) -> Value {
        let mut is_last = self.bool(true);
        for (variable, [_, upper, step]) in parallel
            .induction_variables(self)
            .into_iter()
            .zip(parallel.bounds(self))
        {
            let next = self.add(variable, step);
            let ends = self.cmpi(IntPredicate::Sge, next, upper);
            is_last = self.and(is_last, ends);
        }
        is_last
    }
}
