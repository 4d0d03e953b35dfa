//! The congruence domain: is an integer a multiple of a power of two?
//!
//! The answer depends only on the low bits, so it holds even where the arithmetic wraps around.

use gangplank_abi::BinaryOp::{Add, And, Max, Min, Mul, Shl, Sub};
use gangplank_frontend::{Ir, Value};

use super::formula::Formula;

/// How many definitions one proof may look at.
const BUDGET: u32 = 64;

/// Each value that must be checked at launch, with what it must be a multiple of.
type Checks = Vec<(Value, i64)>;

/// The checks under which `value` is a multiple of `factor`, a power of two. They are of values
/// that `can_check` accepts, and there are none if it is always a multiple.
pub(crate) fn prove_multiple(
    ir: &Ir,
    value: Value,
    factor: i64,
    can_check: &dyn Fn(Value) -> bool,
) -> Option<Checks> {
    let budget = BUDGET;
    Prover {
        ir,
        can_check,
        budget,
    }
    .prove(value, factor)
}

struct Prover<'a> {
    ir: &'a Ir,
    can_check: &'a dyn Fn(Value) -> bool,
    budget: u32,
}

impl Prover<'_> {
    fn prove(&mut self, value: Value, factor: i64) -> Option<Checks> {
        if factor == 1 {
            return Some(Vec::new());
        }
        if let Some(constant) = self.ir.constant_int(value) {
            return (constant % factor == 0).then(Vec::new);
        }
        match self.by_definition(value, factor) {
            Some(checks) if checks.is_empty() => Some(checks),
            // A check of the whole passes more often than checks of all its parts.
            _ if (self.can_check)(value) => Some(vec![(value, factor)]),
            checks => checks,
        }
    }

    fn by_definition(&mut self, value: Value, factor: i64) -> Option<Checks> {
        self.budget = self.budget.checked_sub(1)?;
        let ir = self.ir;
        // This is what remains to be proved once a product has gained some zero bits.
        let rest = |zeros: i64| factor >> zeros.clamp(0, factor.ilog2().into());
        match Formula::of(ir, value) {
            Formula::Induction([a, _, b])
            | Formula::UnsignedInduction([a, _, b])
            | Formula::Choice(_, [a, b])
            | Formula::Signed(Add | Sub | Min | Max, [a, b]) => {
                Some([self.prove(a, factor)?, self.prove(b, factor)?].concat())
            }
            Formula::Signed(Mul, [a, b] | [b, a]) if let Some(scale) = ir.constant_int(b) => {
                self.prove(a, rest(scale.trailing_zeros().into()))
            }
            Formula::Signed(Mul, [a, b]) => self.prove(b, factor).or_else(|| self.prove(a, factor)),
            Formula::Signed(Shl, [a, amount]) => self.prove(a, rest(ir.constant_int(amount)?)),
            Formula::Signed(And, [_, mask]) => {
                (ir.constant_int(mask)? % factor == 0).then(Vec::new)
            }
            _ => None,
        }
    }
}
