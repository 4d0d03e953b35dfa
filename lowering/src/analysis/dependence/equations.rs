//! The dependence tests: GCD, Banerjee and SIV.
//!
//! Suppose that one reference runs in iteration `i` with the subscript `a(i)`, and another in
//! iteration `i'` with `b(i')`. They touch the same element only if the *dependence equation*
//! `a(i) = b(i')` holds in every dimension. Solving such equations exactly is integer programming,
//! so each test here looks for one cheap reason why there is no solution with `i != i'`. A test
//! that fails proves nothing.

use gangplank_frontend::Value;
use gangplank_frontend::dialects::arith;

use super::{Dependences, Reference};
use crate::analysis::polynomial::{Polynomial, gcd};

/// The two sides of a dependence equation.
type Equation<'a> = [&'a Polynomial; 2];

/// The most induction variables that are replaced in finding one bound.
const MAX_REPLACEMENTS: u32 = 64;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Bound {
    Lower,
    Upper,
}

impl Dependences<'_> {
    /// Whether the two never touch the same element, or do so only within one iteration.
    pub(super) fn are_independent(&mut self, a: &Reference, b: &Reference) -> bool {
        if a.memref != b.memref {
            return false;
        }
        let dimensions = a.subscripts.iter().zip(&b.subscripts);
        let mut equations: Vec<Equation> = dimensions
            .filter_map(|(a, b)| Some([a.as_ref()?, b.as_ref()?]))
            .collect();
        for &equation in &equations {
            if self.banerjee_test(equation) || self.gcd_test(equation) {
                return true;
            }
        }
        // Where two equations hold, so does their sum. For `x[k, i]` and `x[i, k]` only that has
        // one slope on both sides.
        let sum = match equations[..] {
            [.., [a, b], [c, d]] => a.plus(c, 1).zip(b.plus(d, 1)),
            _ => None,
        };
        equations.extend(sum.as_ref().map(|(a, b)| [a, b]));
        // Each induction variable that is shown to be equal on both sides helps with the next. In
        // `x[i * n + j]`, the test succeeds for `j` only once it has for `i`.
        let mut open = self.variables.clone();
        let mut equal = Vec::new();
        while let Some(at) = open.iter().position(|&variable| {
            let test = |&equation: &Equation| {
                self.siv_test(equation, variable, &equal) || self.tile_test(equation, variable)
            };
            equations.iter().any(test)
        }) {
            equal.push(open.remove(at));
        }
        open.is_empty()
    }

    /// The *GCD test*: `p * i + c = q * i' + d` has a solution in integers only if `gcd(p, q)`
    /// divides `d - c`. Succeeds if it doesn't.
    ///
    /// So `x[2 * i]` never meets `x[2 * i + 1]`: 2 does not divide 1.
    fn gcd_test(&mut self, equation: Equation) -> bool {
        let [Some(a), Some(b)] = equation.map(|side| self.normalized(side)) else {
            return false;
        };
        let (p, c) = a.stride_and_offset();
        let (q, d) = b.stride_and_offset();
        let remainder = c.abs_diff(d).checked_rem(gcd(p, q));
        remainder.is_some_and(|remainder| remainder != 0)
    }

    /// The *Banerjee test*: `a = b` has a solution within the loops' bounds only if
    /// `min(a - b) <= 0 <= max(a - b)`. Succeeds if one side is always below the other.
    ///
    /// So for `i` in `0..n`, `x[i]` never meets `x[i + n]`: the greatest difference is
    /// `(n - 1) - (0 + n)`, which is -1. With no induction variable at all, this is the *ZIV test*.
    fn banerjee_test(&mut self, [a, b]: Equation) -> bool {
        let zero = Polynomial::default();
        self.differ_by_less(a, b, &zero, &[]) || self.differ_by_less(b, a, &zero, &[])
    }

    /// The *strong SIV test*, for a single induction variable with one slope on both sides:
    /// `s * i + r = s * i' + r'` means `s * (i - i') = r' - r`. In different iterations the left
    /// side is at least `|s * step|` from zero. So if `|r - r'| < |s * step|`, then `i = i'`, and
    /// the test succeeds. The variables in `equal` are already known to be the same on both sides.
    ///
    /// So `x[i]` meets `x[i]` only in one iteration, while for `x[i + 1]` the test fails. Letting
    /// `r` vary with other loops gives the *range test*: for `x[n * i + j]` with `j` in `0..n`,
    /// `|j - j'|` is at most `n - 1`, which is less than `n`.
    fn siv_test(&mut self, equation: Equation, variable: Value, equal: &[Value]) -> bool {
        let [Some((slope, a)), Some((other_slope, b))] = equation.map(|it| it.split(variable))
        else {
            return false;
        };
        if slope != other_slope || slope.symbols().any(|it| self.loop_bounds(it).is_some()) {
            return false;
        }
        let [_, _, step] = self.loop_bounds(variable).expect("it is the loop's own");
        let Some(stride) = self.polynomial(step).and_then(|step| step.times(&slope)) else {
            return false;
        };
        // The sign of the stride is not known, so either may be its magnitude.
        let magnitudes = [Polynomial::default().minus(&stride), Some(stride)];
        magnitudes.iter().flatten().any(|limit| {
            self.differ_by_less(&a, &b, limit, equal) && self.differ_by_less(&b, &a, limit, equal)
        })
    }

    /// The test for a loop over tiles, whose variable `t` is in no subscript. If `i` runs from `t`
    /// to at most `t + step`, then equal values of `i` are in the same tile. Succeeds if the
    /// equation says that two such variables are equal.
    fn tile_test(&mut self, equation: Equation, tile: Value) -> bool {
        let [a, b] = equation.map(|side| {
            let point = side.symbols().find(|&it| self.stays_in_tile(it, tile))?;
            let (slope, rest) = side.split(point)?;
            let is_fixed = rest.symbols().all(|it| self.loop_bounds(it).is_none());
            is_fixed.then_some((slope.as_constant()?, rest))
        });
        a.is_some() && a == b
    }

    /// Whether `point` is an induction variable that stays within one step of `tile`.
    fn stays_in_tile(&mut self, point: Value, tile: Value) -> bool {
        let ir = self.ir;
        let (Some([lower, upper, _]), Some([_, _, step])) =
            (self.loop_bounds(point), self.loop_bounds(tile))
        else {
            return false;
        };
        let Some(step) = ir.constant_int(step) else {
            return false;
        };
        let minimum = ir.defined_by(upper, arith::MINSI);
        let limits = minimum.map_or(std::slice::from_ref(&upper), |op| ir.operands(op));
        lower == tile
            && limits.iter().any(|&limit| {
                let width = self
                    .polynomial(limit)
                    .and_then(|it| it.minus(&Polynomial::symbol(tile)));
                width
                    .and_then(|it| it.as_constant())
                    .is_some_and(|width| width <= step)
            })
    }

    /// Whether `max(a) - min(b) < limit`, whatever the loop-invariant symbols are.
    fn differ_by_less(
        &mut self,
        a: &Polynomial,
        b: &Polynomial,
        limit: &Polynomial,
        fixed: &[Value],
    ) -> bool {
        let mut excess = || {
            let greatest = self.bound(a, Bound::Upper, fixed)?;
            let least = self.bound(b, Bound::Lower, fixed)?;
            greatest.minus(&least)?.minus(limit)?.as_constant()
        };
        excess().is_some_and(|excess| excess < 0)
    }

    /// *Banerjee's bound* on `subscript`, over all values of the induction variables that are not
    /// `fixed`. What is linear in a variable is least at one end of its loop and greatest at the
    /// other, so each variable in turn is replaced by the end that the sign of its slope picks.
    pub(super) fn bound(
        &mut self,
        subscript: &Polynomial,
        bound: Bound,
        fixed: &[Value],
    ) -> Option<Polynomial> {
        // A loop that reaches the access isn't empty, so its extent is positive.
        let positives: Vec<_> = subscript
            .symbols()
            .filter_map(|it| self.extent(it))
            .collect();
        let mut result = subscript.clone();
        for _ in 0..MAX_REPLACEMENTS {
            let varying = result
                .symbols()
                .filter(|symbol| !fixed.contains(symbol))
                .find_map(|symbol| Some((symbol, self.loop_bounds(symbol)?)));
            let Some((variable, [lower, upper, _])) = varying else {
                return Some(result);
            };
            let (slope, _) = result.split(variable)?;
            let reaches =
                |positive| slope.minus(positive).and_then(|it| it.as_constant()) >= Some(0);
            let rises = match slope.as_constant() {
                Some(slope) => slope > 0,
                None if positives.iter().any(reaches) => true,
                None => return None,
            };
            let end = if rises == (bound == Bound::Upper) {
                self.polynomial(upper)?.minus(&Polynomial::constant(1))?
            } else {
                self.polynomial(lower)?
            };
            result = result.with(variable, &end)?;
        }
        None
    }

    /// `upper - lower`, for the loop of an induction variable.
    fn extent(&mut self, variable: Value) -> Option<Polynomial> {
        let [lower, upper, _] = self.loop_bounds(variable)?;
        self.polynomial(upper)?.minus(&self.polynomial(lower)?)
    }

    /// *Loop normalization*: `subscript` with `lower + step * i` for each induction variable `i` of
    /// the loop itself, which then counts 0, 1, 2 and so on. This shows the step to the GCD test.
    fn normalized(&mut self, subscript: &Polynomial) -> Option<Polynomial> {
        let mut result = subscript.clone();
        for variable in self.variables.clone() {
            let [lower, _, step] = self.loop_bounds(variable)?;
            let distance = Polynomial::symbol(variable).times(&self.polynomial(step)?)?;
            result = result.with(variable, &distance.plus(&self.polynomial(lower)?, 1)?)?;
        }
        Some(result)
    }
}
