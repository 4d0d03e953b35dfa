//! Arithmetic on launch expressions that keeps them in a normal form, as sums. So `(n - 1) + 1` is
//! `n`, and `n - 1 < n` is known while compiling.

use gangplank_abi::{BinaryOp, Expr, Input};
use smallvec::SmallVec;

/// How many `min`s and `max`es a proof may split into cases.
const MAX_CASES: u32 = 4;

/// A constant, and multiples of expressions that are no sums themselves.
#[derive(Clone, Default)]
struct Linear {
    terms: SmallVec<[(Expr, i64); 4]>,
    constant: i64,
}

impl Linear {
    fn of(expr: &Expr) -> Self {
        Self::default().plus(expr, 1)
    }

    fn plus(mut self, expr: &Expr, factor: i64) -> Self {
        self.accumulate(expr, factor);
        self
    }

    fn accumulate(&mut self, expr: &Expr, factor: i64) {
        match expr {
            Expr::Const(value) => {
                self.constant = self.constant.wrapping_add(value.wrapping_mul(factor))
            }
            Expr::Binary(BinaryOp::Add, parts) => {
                self.accumulate(&parts[0], factor);
                self.accumulate(&parts[1], factor);
            }
            Expr::Binary(BinaryOp::Sub, parts) => {
                self.accumulate(&parts[0], factor);
                self.accumulate(&parts[1], factor.wrapping_neg());
            }
            Expr::Binary(BinaryOp::Mul, parts) if let Expr::Const(by) = parts[1] => {
                self.accumulate(&parts[0], factor.wrapping_mul(by));
            }
            _ => {
                match self.terms.iter_mut().find(|(term, _)| term == expr) {
                    Some((_, coefficient)) => *coefficient = coefficient.wrapping_add(factor),
                    None => self.terms.push((expr.clone(), factor)),
                }
                self.terms.retain(|&mut (_, coefficient)| coefficient != 0);
            }
        }
    }

    fn expr(mut self) -> Expr {
        self.terms.sort_by_key(|&(_, coefficient)| coefficient < 0);
        let mut sum = None;
        for (term, coefficient) in self.terms {
            sum = Some(match (sum, coefficient) {
                (Some(sum), -1) => Expr::binary(BinaryOp::Sub, sum, term),
                (Some(sum), _) => Expr::binary(BinaryOp::Add, sum, times(term, coefficient)),
                (None, _) => times(term, coefficient),
            });
        }
        match (sum, self.constant) {
            (None, constant) => Expr::Const(constant),
            (Some(sum), 0) => sum,
            (Some(sum), constant) => Expr::binary(BinaryOp::Add, sum, Expr::Const(constant)),
        }
    }

    /// Whether the sum is at least 0 at every launch. The proof may try both operands of as many
    /// `min`s and `max`es as `cases` says.
    fn is_natural(&self, cases: u32) -> bool {
        let least = |(term, coefficient): &(Expr, i64)| match term {
            Expr::Input(Input::Size(..) | Input::FirstValid(..) | Input::EndValid(..))
                if *coefficient > 0 =>
            {
                Some(0)
            }
            Expr::Input(Input::Grid(_) | Input::Block(_)) if *coefficient > 0 => Some(*coefficient),
            _ => None,
        };
        let add_least = |sum: i64, term| sum.checked_add(least(term)?);
        let sum = self.terms.iter().try_fold(self.constant, add_least);
        if sum.is_some_and(|sum| sum >= 0) {
            return true;
        }
        let holds_by_cases = |(term, coefficient): &(Expr, i64)| {
            let Expr::Binary(op @ (BinaryOp::Min | BinaryOp::Max), parts) = term else {
                return false;
            };
            let rest = self.clone().plus(term, coefficient.wrapping_neg());
            let holds = |part: &Expr| rest.clone().plus(part, *coefficient).is_natural(cases - 1);
            let takes_the_better = (*op == BinaryOp::Max) == (*coefficient > 0);
            if takes_the_better {
                parts.iter().any(holds)
            } else {
                parts.iter().all(holds)
            }
        };
        cases > 0 && self.terms.iter().any(holds_by_cases)
    }
}

fn times(term: Expr, coefficient: i64) -> Expr {
    if coefficient == 1 {
        term
    } else {
        Expr::binary(BinaryOp::Mul, term, Expr::Const(coefficient))
    }
}

/// Splits a sum into all but its constant, and the constant.
pub(crate) fn split_constant(expr: &Expr) -> (Expr, i64) {
    let mut sum = Linear::of(expr);
    let constant = std::mem::take(&mut sum.constant);
    (sum.expr(), constant)
}

pub(crate) fn add(a: &Expr, b: &Expr) -> Expr {
    Linear::of(a).plus(b, 1).expr()
}

pub(crate) fn sub(a: &Expr, b: &Expr) -> Expr {
    Linear::of(a).plus(b, -1).expr()
}

pub(crate) fn offset(a: &Expr, by: i64) -> Expr {
    add(a, &Expr::Const(by))
}

pub(crate) fn mul(a: &Expr, b: &Expr) -> Expr {
    match (a, b) {
        (other, &Expr::Const(factor)) | (&Expr::Const(factor), other) => {
            Linear::default().plus(other, factor).expr()
        }
        _ => Expr::binary(BinaryOp::Mul, a.clone(), b.clone()),
    }
}

pub(crate) fn min(a: &Expr, b: &Expr) -> Expr {
    match ordered(a, b) {
        Some([least, _]) => least.clone(),
        None => Expr::binary(BinaryOp::Min, a.clone(), b.clone()),
    }
}

pub(crate) fn max(a: &Expr, b: &Expr) -> Expr {
    match ordered(a, b) {
        Some([_, greatest]) => greatest.clone(),
        None => Expr::binary(BinaryOp::Max, a.clone(), b.clone()),
    }
}

/// The two expressions with the lesser first, if it is the same one at every launch.
fn ordered<'a>(a: &'a Expr, b: &'a Expr) -> Option<[&'a Expr; 2]> {
    let mut orders = [[a, b], [b, a]].into_iter();
    orders.find(|[least, greatest]| is_at_most(least, greatest))
}

/// Whether `a <= b` at every launch.
pub(crate) fn is_at_most(a: &Expr, b: &Expr) -> bool {
    match (a, b) {
        (Expr::Const(a), Expr::Const(b)) => a <= b,
        // Near the ends of `i64`, a difference says nothing.
        (Expr::Const(far), _) | (_, Expr::Const(far)) if far.unsigned_abs() > 1 << 60 => false,
        _ => Linear::of(b).plus(a, -1).is_natural(MAX_CASES),
    }
}

/// Whether `a >= 0` at every launch.
pub(crate) fn is_natural(a: &Expr) -> bool {
    is_at_most(&Expr::Const(0), a)
}

/// The low bits of `value`, as a signed integer of that width.
pub(crate) fn wrapped(value: Expr, bits: u32) -> Expr {
    let shift = Expr::Const((64 - bits).into());
    let raised = Expr::binary(BinaryOp::Shl, value, shift.clone());
    Expr::binary(BinaryOp::Shr, raised, shift)
}

/// How many nodes the tree of `expr` has, which is what the runtime pays for at each launch.
pub(crate) fn size(expr: &Expr) -> usize {
    1 + expr.operands().iter().map(size).sum::<usize>()
}
