//! At most how many iterations a loop of a nest runs, as an `i64` that the host works out before
//! the nest starts.
//!
//! The bounds of a loop may depend on the loops around it, as in `for j in i..n`. So the distance
//! between them is read as a polynomial, and each induction variable in that is replaced by the end
//! of its own range that makes the distance greatest.

use gangplank_frontend::dialects::{arith, scf};
use gangplank_frontend::{Builder, Ir, OpKind, Type, Value, ValueDef};

use super::trial::Trial;
use crate::analysis::flow::induction_bounds;
use crate::analysis::polynomial::Polynomial;
use crate::analysis::subscripts::{Overflow, Subscripts};

/// The most values that are looked into for one loop.
const MAX_STEPS: u32 = 256;

pub(super) fn most_trips(ir: &mut Ir, trial: Trial, bounds: scf::Bounds) -> Option<Value> {
    let [lower, upper, step] = bounds;
    let mut estimator = Estimator {
        b: trial.host(ir),
        trial,
        subscripts: Subscripts::new(trial.body, Overflow::AssumedAbsent),
        steps_left: MAX_STEPS,
    };
    let distance = estimator.distance(lower, upper)?;
    let step = estimator.extreme_of_value(step, End::Least);
    let mut b = estimator.b;
    let one = b.int(1, Type::I64);
    let step = b.binary(arith::MAXSI, step.unwrap_or(one), one);
    let distance = b.binary_int(arith::MAXSI, distance, 0);
    Some(b.ceil_div(distance, step))
}

#[derive(Clone, Copy, PartialEq)]
enum End {
    Least,
    Greatest,
}

impl End {
    fn opposite(self) -> Self {
        match self {
            Self::Least => Self::Greatest,
            Self::Greatest => Self::Least,
        }
    }
}

struct Estimator<'a> {
    b: Builder<'a>,
    trial: Trial,
    subscripts: Subscripts,
    steps_left: u32,
}

impl Estimator<'_> {
    fn is_inside(&self, value: Value) -> bool {
        self.b.is_defined_inside(value, self.trial.body)
    }

    /// The two operands of the op inside the nest that gives `value`, if it is of this kind.
    fn sides(&self, value: Value, kind: OpKind) -> Option<[Value; 2]> {
        if !self.is_inside(value) {
            return None;
        }
        let op = self.b.defined_by(value, kind)?;
        self.b.operands(op).try_into().ok()
    }

    /// The greatest `upper - lower`. In a tile's `i..min(i + 32, n)`, that is 32.
    fn distance(&mut self, lower: Value, upper: Value) -> Option<Value> {
        self.steps_left = self.steps_left.checked_sub(1)?;
        let limits = if let Some(uppers) = self.sides(upper, arith::MINSI) {
            uppers.map(|upper| self.distance(lower, upper))
        } else if let Some(lowers) = self.sides(lower, arith::MAXSI) {
            lowers.map(|lower| self.distance(lower, upper))
        } else {
            let [lower, upper] = [lower, upper].map(|it| self.subscripts.read(&self.b, it));
            return self.extreme(&upper.minus(&lower)?, End::Greatest);
        };
        let limits = limits.into_iter().flatten();
        limits.reduce(|one, other| self.b.binary(arith::MINSI, one, other))
    }

    fn extreme_of_value(&mut self, value: Value, end: End) -> Option<Value> {
        let polynomial = self.subscripts.read(&self.b, value);
        self.extreme(&polynomial, end)
    }

    fn extreme(&mut self, polynomial: &Polynomial, end: End) -> Option<Value> {
        let mut sum = self.b.int(0, Type::I64);
        for (factors, coefficient) in polynomial.terms() {
            let mut term = self.b.int(coefficient, Type::I64);
            for &factor in factors {
                let factor = if !self.is_inside(factor) {
                    widen(&mut self.b, factor)
                } else if factors.len() == 1 {
                    let end = if coefficient > 0 { end } else { end.opposite() };
                    self.extreme_of_symbol(factor, end)?
                } else {
                    return None;
                };
                term = self.b.mul(term, factor);
            }
            sum = self.b.add(sum, term);
        }
        Some(sum)
    }

    fn extreme_of_symbol(&mut self, symbol: Value, end: End) -> Option<Value> {
        self.steps_left = self.steps_left.checked_sub(1)?;
        if let ValueDef::Argument(block, at) = self.b.def(symbol) {
            let bounds = induction_bounds(&self.b, self.b.block_owner(block)?);
            let [lower, upper, _] = *bounds.get(at as usize)?;
            if end == End::Least {
                return self.extreme_of_value(lower, end);
            }
            let upper = self.extreme_of_value(upper, end)?;
            return Some(self.b.binary_int(arith::SUBI, upper, 1));
        }
        let kind = self.b.kind(self.b.defining_op(symbol)?);
        let [lhs, rhs] = self.sides(symbol, kind)?;
        // Each of these ops never falls when an operand that is looked into rises.
        let rhs = match kind {
            arith::MINSI | arith::MAXSI => self.extreme_of_value(rhs, end)?,
            arith::DIVSI | arith::FLOORDIVSI | arith::CEILDIVSI | arith::SHRSI => {
                let constant = self.b.constant_int(rhs).filter(|&it| it > 0)?;
                self.b.int(constant, Type::I64)
            }
            _ => return None,
        };
        let lhs = self.extreme_of_value(lhs, end)?;
        Some(self.b.binary(kind, lhs, rhs))
    }
}

fn widen(b: &mut Builder, value: Value) -> Value {
    let kind = if b.ty(value) == Type::INDEX {
        arith::INDEX_CAST
    } else {
        arith::EXTSI
    };
    b.cast(kind, value, Type::I64)
}
