//! What a condition says about the values that it compares. Inside `if i + 1 < n`, the sum is at
//! most `n - 1`, and so `i` is at most `n - 2`.

use gangplank_abi::{BinaryOp, Expr};
use gangplank_frontend::dialects::arith;
use gangplank_frontend::enums::IntPredicate::{self, *};
use gangplank_frontend::{Ir, Type, Value};
use rustc_hash::FxHashMap;

use super::range::{End, Range, shifted};
use super::{MAX_CONDITION_DEPTH, SymbolicRanges};
use crate::analysis::ranges::formula::Formula;
use crate::analysis::ranges::linear::{add, mul, offset, sub};

impl SymbolicRanges {
    /// The ranges where each condition has the given value.
    pub fn given(&mut self, ir: &Ir, conditions: &[(Value, bool)]) -> Self {
        let mut inner = Self {
            facts: self.facts.clone(),
            known: FxHashMap::default(),
            ..*self
        };
        for &(condition, holds) in conditions {
            if !self.compares_unknowns(ir, condition) {
                inner.learn(ir, condition, holds, MAX_CONDITION_DEPTH);
            }
        }
        inner
    }

    /// Whether `condition` compares two values of which nothing is known, such as loaded ones. It
    /// teaches nothing, and finding that out afresh for each link of a chain would take long.
    pub(super) fn compares_unknowns(&mut self, ir: &Ir, condition: Value) -> bool {
        ir.defined_by(condition, arith::CMPI).is_some_and(|op| {
            ir.operands(op).iter().all(|&operand| {
                let range = self.of(ir, operand);
                range.low.is_none() && range.high.is_none()
            })
        })
    }

    fn learn(&mut self, ir: &Ir, condition: Value, holds: bool, depth: u32) {
        let Some(op) = ir.defining_op(condition) else {
            return;
        };
        match (ir.kind(op), ir.operands(op), holds) {
            _ if depth == 0 => {}
            (arith::ANDI, &[a, b], true) | (arith::ORI, &[a, b], false) => {
                self.learn(ir, a, holds, depth - 1);
                self.learn(ir, b, holds, depth - 1);
            }
            (arith::XORI, &[opposite, one], _) if ir.constant_int(one) == Some(1) => {
                self.learn(ir, opposite, !holds, depth - 1);
            }
            (arith::CMPI, &[lhs, rhs], _) if ir.ty(lhs) != Type::I1 => {
                let predicate: IntPredicate = ir.get(op, "predicate").expect("the row requires it");
                match (predicate, holds) {
                    (Slt, true) | (Sge, false) => self.learn_order(ir, lhs, rhs, 1),
                    (Sle, true) | (Sgt, false) => self.learn_order(ir, lhs, rhs, 0),
                    (Sgt, true) | (Sle, false) => self.learn_order(ir, rhs, lhs, 1),
                    (Sge, true) | (Slt, false) => self.learn_order(ir, rhs, lhs, 0),
                    (Ult, true) | (Uge, false) => self.learn_unsigned_order(ir, lhs, rhs, 1),
                    (Ule, true) | (Ugt, false) => self.learn_unsigned_order(ir, lhs, rhs, 0),
                    (Ugt, true) | (Ule, false) => self.learn_unsigned_order(ir, rhs, lhs, 1),
                    (Uge, true) | (Ult, false) => self.learn_unsigned_order(ir, rhs, lhs, 0),
                    (Eq, true) | (Ne, false) => {
                        self.learn_order(ir, lhs, rhs, 0);
                        self.learn_order(ir, rhs, lhs, 0);
                    }
                    (Ne, true) | (Eq, false) => {
                        self.learn_difference(ir, lhs, rhs);
                        self.learn_difference(ir, rhs, lhs);
                    }
                }
            }
            _ => {}
        }
    }

    /// Learns that `less + gap <= greater`.
    fn learn_order(&mut self, ir: &Ir, less: Value, greater: Value, gap: i64) {
        let [below, above] = [less, greater].map(|value| self.of(ir, value).unwrapped());
        let high = shifted(&above.high, -gap);
        self.restrict(ir, less, above.with_ends(None, high));
        let low = shifted(&below.low, gap);
        self.restrict(ir, greater, below.with_ends(low, None));
    }

    /// Below a value that is not negative, the unsigned order is the signed one from 0 on.
    fn learn_unsigned_order(&mut self, ir: &Ir, less: Value, greater: Value, gap: i64) {
        let above = self.of(ir, greater).unwrapped();
        if let (Some(least), Some(high)) = (above.low.clone(), shifted(&above.high, -gap)) {
            let limits = above.with_ends(Some(Expr::Const(0)), Some(high));
            self.restrict(ir, less, limits.assuming_natural(&least));
            let below = self.of(ir, less).unwrapped();
            let low = shifted(&below.low, gap);
            self.restrict(ir, greater, below.with_ends(low, None));
        }
    }

    /// A value that differs from one of its ends, as `i` does from 1 in `if (i /= 1)`, stops short
    /// of that.
    fn learn_difference(&mut self, ir: &Ir, value: Value, other: Value) {
        let range = self.of(ir, value).unwrapped();
        let Some(excluded) = self.point(ir, other) else {
            return;
        };
        let step = |end: &End, by| {
            let end = end.as_ref()?;
            Some(match sub(end, &excluded) {
                Expr::Const(0) => offset(end, by),
                Expr::Const(_) => end.clone(),
                _ => {
                    let is_excluded = Expr::binary(BinaryOp::Eq, end.clone(), excluded.clone());
                    add(end, &mul(&is_excluded, &Expr::Const(by)))
                }
            })
        };
        let low = step(&range.low, 1);
        let high = step(&range.high, -1);
        self.restrict(ir, value, range.with_ends(low, high));
    }

    /// Narrows the range of `value`, and of what it is a cast of or a fixed distance from.
    fn restrict(&mut self, ir: &Ir, value: Value, mut limits: Range) {
        let before = self.of(ir, value).unwrapped();
        let after = before.intersection(&limits);
        let says_nothing = limits.low.is_none() && limits.high.is_none();
        if before.as_point().is_some() || says_nothing || !after.is_affordable() {
            return;
        }
        limits.assumes = after.assumes.clone();
        self.facts.insert(value, after);
        self.known.clear();
        // With both ends known, `before` assumes that nothing wraps.
        let is_known = before.low.is_some() && before.high.is_some();
        match Formula::of(ir, value) {
            Formula::Cast(source)
                if ir.ty(source) != Type::I1
                    && (is_known || self.bits(ir, source) <= self.bits(ir, value)) =>
            {
                self.restrict(ir, source, limits);
            }
            Formula::Signed(operation @ (BinaryOp::Add | BinaryOp::Sub), [lhs, rhs])
                if is_known =>
            {
                let terms = [lhs, rhs].map(|term| self.point(ir, term).map(Range::point));
                match (operation, terms) {
                    (BinaryOp::Add, [_, Some(term)]) => self.restrict(ir, lhs, limits.minus(&term)),
                    (BinaryOp::Add, [Some(term), _]) => self.restrict(ir, rhs, limits.minus(&term)),
                    (BinaryOp::Sub, [_, Some(term)]) => self.restrict(ir, lhs, limits.plus(&term)),
                    _ => {}
                }
            }
            _ => {}
        }
    }
}
