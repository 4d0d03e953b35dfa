//! Index arithmetic that the host does before a launch, so that it can size the grid.

use std::cmp::Ordering;

use gangplank_frontend::dialects::{acc, arith, memref};
use gangplank_frontend::enums::IntPredicate;
use gangplank_frontend::ir::Effects;
use gangplank_frontend::{Builder, Ir, Op, OpKind, Position, Type, Value, Values};

use crate::analysis::signed_operation;
use crate::offload::plan::is_expressible;

/// The most ops in the tree of one value: the runtime works all of them out at every launch.
const MAX_OPS: u32 = 200;

/// Whether the host can compute `value`, which the open compute region `region` uses.
pub(super) fn is_known(ir: &Ir, region: Op, value: Value) -> bool {
    is_known_within(ir, region, value, &mut { MAX_OPS })
}

fn is_known_within(ir: &Ir, region: Op, value: Value, budget: &mut u32) -> bool {
    let Some(op) = ir.defining_op(value) else {
        return !ir.is_defined_inside(value, region);
    };
    if !ir.is_inside(op, region) {
        return ir.kind(op) != acc::PAR_WIDTH;
    }
    *budget = budget.saturating_sub(1);
    *budget > 0
        && is_expressible(ir, op)
        && (ir.parent_op(op) == Some(region) || !ir.own_effects(op).contains(Effects::UNSPECULATABLE))
        && ir.operands(op).iter().all(|&operand| is_known_within(ir, region, operand, budget))
}

/// Moves the computation of `values` out of the open compute region `region`, if the host can do all of it.
pub(super) fn hoist(ir: &mut Ir, region: Op, values: &[Value]) -> bool {
    let known = values.iter().all(|&value| is_known(ir, region, value));
    if known {
        values.iter().for_each(|&value| move_out(ir, region, value));
    }
    known
}

fn move_out(ir: &mut Ir, region: Op, value: Value) {
    if let Some(op) = ir.defining_op(value).filter(|&op| ir.is_inside(op, region)) {
        Values::from(ir.operands(op)).into_iter().for_each(|operand| move_out(ir, region, operand));
        ir.place(op, Position::Before(region));
    }
}

/// Arithmetic that folds as it is built, since scheduling asks whether sizes are static.
pub(crate) trait Fold {
    fn fold(&mut self, kind: OpKind, lhs: Value, rhs: Value) -> Value;
    fn fold_int(&mut self, kind: OpKind, lhs: Value, rhs: i64) -> Value;
    /// For a `count` that is not negative.
    fn ceil_div(&mut self, count: Value, by: Value) -> Value;
    fn product(&mut self, factors: impl IntoIterator<Item = Value>) -> Value;
    fn as_index(&mut self, value: Value) -> Value;
    /// Of a ranked memref.
    fn sizes(&mut self, memref: Value) -> Values;
    /// For `Eq`, `Slt`, `Sle`, `Sgt` and `Sge`.
    fn compare(&mut self, predicate: IntPredicate, lhs: Value, rhs: Value) -> Value;
    fn compare_int(&mut self, predicate: IntPredicate, lhs: Value, rhs: i64) -> Value;
    fn choose(&mut self, condition: Value, then: Value, otherwise: Value) -> Value;
    fn negate(&mut self, condition: Value) -> Value;
    fn all(&mut self, conditions: impl IntoIterator<Item = Value>) -> Value;
    fn any(&mut self, conditions: impl IntoIterator<Item = Value>) -> Value;
}

impl Fold for Builder<'_> {
    fn fold(&mut self, kind: OpKind, lhs: Value, rhs: Value) -> Value {
        let folded = || signed_operation(kind)?.0.apply(self.constant_int(lhs)?, self.constant_int(rhs)?);
        match folded() {
            Some(value) => self.int_like(value, lhs),
            None => self.binary(kind, lhs, rhs),
        }
    }

    fn fold_int(&mut self, kind: OpKind, lhs: Value, rhs: i64) -> Value {
        let rhs = self.int_like(rhs, lhs);
        self.fold(kind, lhs, rhs)
    }

    fn ceil_div(&mut self, count: Value, by: Value) -> Value {
        if self.constant_int(by) == Some(1) { count } else { self.fold(arith::CEILDIVSI, count, by) }
    }

    fn product(&mut self, factors: impl IntoIterator<Item = Value>) -> Value {
        factors.into_iter().reduce(|product, factor| self.mul(product, factor)).unwrap_or_else(|| self.index(1))
    }

    fn as_index(&mut self, value: Value) -> Value {
        match self.constant_int(value).filter(|_| self.ty(value) != Type::INDEX) {
            Some(constant) => self.index(constant),
            None => self.cast(arith::INDEX_CAST, value, Type::INDEX),
        }
    }

    fn sizes(&mut self, memref: Value) -> Values {
        let shape = &self.ty(memref).as_memref().expect("it is ranked").shape;
        let size = |(at, size): (i64, &Option<i64>)| {
            let constant = self.index(size.unwrap_or(at));
            if size.is_some() { constant } else { self.op(memref::DIM, &[memref, constant], Type::INDEX) }
        };
        (0..).zip(shape).map(size).collect()
    }

    fn compare(&mut self, predicate: IntPredicate, lhs: Value, rhs: Value) -> Value {
        use IntPredicate::*;
        match self.constant_int(lhs).zip(self.constant_int(rhs)).map(|(lhs, rhs)| lhs.cmp(&rhs)) {
            Some(Ordering::Less) => self.bool(matches!(predicate, Slt | Sle)),
            Some(Ordering::Equal) => self.bool(matches!(predicate, Eq | Sle | Sge)),
            Some(Ordering::Greater) => self.bool(matches!(predicate, Sgt | Sge)),
            None => self.cmpi(predicate, lhs, rhs),
        }
    }

    fn compare_int(&mut self, predicate: IntPredicate, lhs: Value, rhs: i64) -> Value {
        let rhs = self.int_like(rhs, lhs);
        self.compare(predicate, lhs, rhs)
    }

    fn choose(&mut self, condition: Value, then: Value, otherwise: Value) -> Value {
        match self.constant_int(condition) {
            Some(0) => otherwise,
            Some(_) => then,
            None => self.select(condition, then, otherwise),
        }
    }

    fn negate(&mut self, condition: Value) -> Value {
        match self.defined_by(condition, arith::XORI).map(|op| self.operands(op)) {
            Some(&[opposite, one]) if self.constant_int(one) == Some(1) => opposite,
            _ => self.fold_int(arith::XORI, condition, 1),
        }
    }

    fn all(&mut self, conditions: impl IntoIterator<Item = Value>) -> Value {
        connect(self, arith::ANDI, true, conditions)
    }

    fn any(&mut self, conditions: impl IntoIterator<Item = Value>) -> Value {
        connect(self, arith::ORI, false, conditions)
    }
}

fn connect(b: &mut Builder, kind: OpKind, neutral: bool, conditions: impl IntoIterator<Item = Value>) -> Value {
    let open: Values = conditions.into_iter().filter(|&it| b.constant_int(it) != Some(neutral.into())).collect();
    let decisive = open.iter().copied().find(|&condition| b.constant(condition).is_some());
    decisive.or_else(|| balanced(b, kind, &open)).unwrap_or_else(|| b.bool(neutral))
}

/// A tree, since the expressions of a launch plan may be only so deep.
fn balanced(b: &mut Builder, kind: OpKind, values: &[Value]) -> Option<Value> {
    if values.len() < 2 {
        return values.first().copied();
    }
    let (left, right) = values.split_at(values.len() / 2);
    let (left, right) = (balanced(b, kind, left)?, balanced(b, kind, right)?);
    Some(b.binary(kind, left, right))
}
