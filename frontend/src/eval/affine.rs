//! Affine expressions and sets.

use gangplank_abi::scalar::{ceil_div, floor_div};

use crate::affine::{AffineExpr, AffineOp, IntegerSet};

impl AffineOp {
    /// `None` for a division by zero, or a modulus that isn't positive.
    pub fn apply(self, a: i64, b: i64) -> Option<i64> {
        match self {
            Self::Add => Some(a.wrapping_add(b)),
            Self::Mul => Some(a.wrapping_mul(b)),
            Self::Mod => (b > 0).then(|| a.rem_euclid(b)),
            Self::FloorDiv => floor_div(a, b),
            Self::CeilDiv => ceil_div(a, b),
        }
    }
}

impl AffineExpr {
    /// `None` where [`AffineOp::apply`] is undefined.
    pub fn evaluate(&self, dims: &[i64], symbols: &[i64]) -> Option<i64> {
        match self {
            Self::Const(value) => Some(*value),
            Self::Dim(number) => Some(dims[*number as usize]),
            Self::Symbol(number) => Some(symbols[*number as usize]),
            Self::Binary(op, sides) => op.apply(
                sides[0].evaluate(dims, symbols)?,
                sides[1].evaluate(dims, symbols)?,
            ),
        }
    }
}

impl IntegerSet {
    /// `operands` are the dimensions, then the symbols.
    pub fn contains(&self, operands: &[i64]) -> Option<bool> {
        let (dims, symbols) = operands.split_at(self.dims as usize);
        self.constraints.iter().try_fold(true, |all, constraint| {
            let value = constraint.expr.evaluate(dims, symbols)?;
            Some(
                all && if constraint.equality {
                    value == 0
                } else {
                    value >= 0
                },
            )
        })
    }
}
