//! Launch expressions as sums, so that `(n - 1) + 1` is `n` and `n - 1 < n` is known while
//! compiling.

use gangplank_abi::{BinaryOp, Expr, Input};

/// How many `min`s and `max`es a proof may split into cases.
const MAX_CASES: u32 = 4;

/// A constant, and multiples of expressions that are no sums themselves.
#[derive(Clone, Default)]
pub(super) struct Linear {
    terms: Vec<(Expr, i64)>,
    constant: i64,
}

impl Linear {
    pub fn of(expr: &Expr) -> Self {
        Self::default().plus(expr, 1)
    }

    pub fn plus(mut self, expr: &Expr, factor: i64) -> Self {
        match expr {
            Expr::Const(value) => {
                self.constant = self.constant.wrapping_add(value.wrapping_mul(factor))
            }
            Expr::Binary(BinaryOp::Add, parts) => {
                return self.plus(&parts[0], factor).plus(&parts[1], factor);
            }
            Expr::Binary(BinaryOp::Sub, parts) => {
                return self
                    .plus(&parts[0], factor)
                    .plus(&parts[1], factor.wrapping_neg());
            }
            Expr::Binary(BinaryOp::Mul, parts) if let Expr::Const(by) = parts[1] => {
                return self.plus(&parts[0], factor.wrapping_mul(by));
            }
            _ => match self.terms.iter_mut().find(|(term, _)| term == expr) {
                Some((_, coefficient)) => *coefficient = coefficient.wrapping_add(factor),
                None => self.terms.push((expr.clone(), factor)),
            },
        }
        self.terms.retain(|&(_, coefficient)| coefficient != 0);
        self
    }

    /// All but the constant, and that.
    pub fn split(self) -> (Expr, i64) {
        let constant = self.constant;
        (
            Self {
                constant: 0,
                ..self
            }
            .expr(),
            constant,
        )
    }

    pub fn expr(mut self) -> Expr {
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

    /// Whether it is at least 0 at every launch.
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
        let sum = self
            .terms
            .iter()
            .try_fold(self.constant, |sum, term| sum.checked_add(least(term)?));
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

pub(super) fn add(a: &Expr, b: &Expr) -> Expr {
    Linear::of(a).plus(b, 1).expr()
}

pub(super) fn sub(a: &Expr, b: &Expr) -> Expr {
    Linear::of(a).plus(b, -1).expr()
}

pub(super) fn offset(a: &Expr, by: i64) -> Expr {
    add(a, &Expr::Const(by))
}

pub(super) fn mul(a: &Expr, b: &Expr) -> Expr {
    match (a, b) {
        (other, &Expr::Const(factor)) | (&Expr::Const(factor), other) => {
            Linear::default().plus(other, factor).expr()
        }
        _ => Expr::binary(BinaryOp::Mul, a.clone(), b.clone()),
    }
}

pub(super) fn min(a: &Expr, b: &Expr) -> Expr {
    ordered(a, b).map_or_else(
        || Expr::binary(BinaryOp::Min, a.clone(), b.clone()),
        |[least, _]| least.clone(),
    )
}

pub(super) fn max(a: &Expr, b: &Expr) -> Expr {
    ordered(a, b).map_or_else(
        || Expr::binary(BinaryOp::Max, a.clone(), b.clone()),
        |[_, greatest]| greatest.clone(),
    )
}

fn ordered<'a>(a: &'a Expr, b: &'a Expr) -> Option<[&'a Expr; 2]> {
    [[a, b], [b, a]]
        .into_iter()
        .find(|[least, greatest]| is_at_most(least, greatest))
}

/// Whether `a <= b` at every launch.
pub(super) fn is_at_most(a: &Expr, b: &Expr) -> bool {
    match (a, b) {
        (Expr::Const(a), Expr::Const(b)) => a <= b,
        // Near the ends of `i64`, a difference says nothing.
        (Expr::Const(far), _) | (_, Expr::Const(far)) if far.unsigned_abs() > 1 << 60 => false,
        _ => Linear::of(b).plus(a, -1).is_natural(MAX_CASES),
    }
}

pub(super) fn is_natural(a: &Expr) -> bool {
    is_at_most(&Expr::Const(0), a)
}

/// The low bits of `value`, as a signed integer of that width.
pub(super) fn wrapped(value: Expr, bits: u32) -> Expr {
    let shift = Expr::Const((64 - bits).into());
    Expr::binary(
        BinaryOp::Shr,
        Expr::binary(BinaryOp::Shl, value, shift.clone()),
        shift,
    )
}

/// The nodes of its tree, which is what the runtime pays for at each launch.
pub(super) fn size(expr: &Expr) -> usize {
    1 + expr.operands().iter().map(size).sum::<usize>()
}
