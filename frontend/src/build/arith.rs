//! Constants and arithmetic.
//!
//! Integer ops [fold] as they are built: `add(x, 0)` is `x`, and `add(2, 3)` is the constant 5. So
//! a pass can write the general formula, and then ask `constant_int` whether it came out static.
//! Float ops are built as they are asked for.

use crate::dialects::arith;
use crate::enums::{FloatPredicate, IntPredicate};
use crate::eval::{Folded, fold};
use crate::{Attr, Builder, NewOp, OpKind, Type, Value, Values};

impl Builder<'_> {
    /// A scalar constant from its bits.
    pub fn bits(&mut self, bits: u64, ty: Type) -> Value {
        self.value(
            NewOp::new(arith::CONSTANT)
                .attr("value", Attr::Scalar(bits, ty))
                .result(ty),
        )
    }

    pub fn int(&mut self, value: i64, ty: Type) -> Value {
        self.value(
            NewOp::new(arith::CONSTANT)
                .attr("value", Attr::int(value, ty))
                .result(ty),
        )
    }

    pub fn index(&mut self, value: i64) -> Value {
        self.int(value, Type::INDEX)
    }

    pub fn bool(&mut self, value: bool) -> Value {
        self.int(value.into(), Type::I1)
    }

    pub fn float(&mut self, value: f64, ty: Type) -> Value {
        self.bits(ty.as_float().expect("a float type").encode(value), ty)
    }

    /// An op whose result has the type of its operand.
    pub fn unary(&mut self, kind: OpKind, value: Value) -> Value {
        let ty = self.ty(value);
        self.op(kind, &[value], ty)
    }

    /// An op whose result has the type of its first operand.
    pub fn binary(&mut self, kind: OpKind, lhs: Value, rhs: Value) -> Value {
        let ty = self.ty(lhs);
        self.fold_or_build(kind, &[lhs, rhs], ty)
    }

    /// [`binary`](Self::binary) with an integer constant on the right.
    pub fn binary_int(&mut self, kind: OpKind, lhs: Value, rhs: i64) -> Value {
        let ty = self.ty(lhs);
        let rhs = self.int(rhs, ty);
        self.binary(kind, lhs, rhs)
    }

    /// Does nothing to a value that already has the type.
    pub fn cast(&mut self, kind: OpKind, value: Value, to: Type) -> Value {
        if self.ty(value) == to {
            value
        } else {
            self.fold_or_build(kind, &[value], to)
        }
    }

    pub fn add(&mut self, lhs: Value, rhs: Value) -> Value {
        self.binary(arith::ADDI, lhs, rhs)
    }

    pub fn sub(&mut self, lhs: Value, rhs: Value) -> Value {
        self.binary(arith::SUBI, lhs, rhs)
    }

    pub fn mul(&mut self, lhs: Value, rhs: Value) -> Value {
        self.binary(arith::MULI, lhs, rhs)
    }

    pub fn ceil_div(&mut self, lhs: Value, rhs: Value) -> Value {
        self.binary(arith::CEILDIVSI, lhs, rhs)
    }

    pub fn and(&mut self, lhs: Value, rhs: Value) -> Value {
        self.binary(arith::ANDI, lhs, rhs)
    }

    pub fn or(&mut self, lhs: Value, rhs: Value) -> Value {
        self.binary(arith::ORI, lhs, rhs)
    }

    pub fn xor(&mut self, lhs: Value, rhs: Value) -> Value {
        self.binary(arith::XORI, lhs, rhs)
    }

    pub fn product(&mut self, factors: impl IntoIterator<Item = Value>) -> Value {
        factors
            .into_iter()
            .reduce(|product, factor| self.mul(product, factor))
            .unwrap_or_else(|| self.index(1))
    }

    /// Converts a signed integer to `index`.
    pub fn as_index(&mut self, value: Value) -> Value {
        self.cast(arith::INDEX_CAST, value, Type::INDEX)
    }

    /// An integer constant of the type of `like`.
    pub fn int_like(&mut self, value: i64, like: Value) -> Value {
        let ty = self.ty(like);
        self.int(value, ty)
    }

    pub fn not(&mut self, value: Value) -> Value {
        match self
            .defined_by(value, arith::XORI)
            .map(|op| self.operands(op))
        {
            Some(&[opposite, mask]) if self.constant(mask) == Some(&Attr::bool(true)) => opposite,
            _ => self.binary_int(arith::XORI, value, -1),
        }
    }

    pub fn cmpi(&mut self, predicate: IntPredicate, lhs: Value, rhs: Value) -> Value {
        let ty = self.ty(lhs).with_element(Type::I1);
        self.folded(arith::CMPI, &[lhs, rhs], Some(predicate), ty)
            .unwrap_or_else(|| {
                self.value(
                    NewOp::new(arith::CMPI)
                        .operands(&[lhs, rhs])
                        .attr("predicate", predicate)
                        .result(ty),
                )
            })
    }

    /// [`cmpi`](Self::cmpi) with a constant on the right.
    pub fn cmpi_int(&mut self, predicate: IntPredicate, lhs: Value, rhs: i64) -> Value {
        let rhs = self.int_like(rhs, lhs);
        self.cmpi(predicate, lhs, rhs)
    }

    pub fn cmpf(&mut self, predicate: FloatPredicate, lhs: Value, rhs: Value) -> Value {
        let ty = self.ty(lhs).with_element(Type::I1);
        self.value(
            NewOp::new(arith::CMPF)
                .operands(&[lhs, rhs])
                .attr("predicate", predicate)
                .result(ty),
        )
    }

    pub fn select(&mut self, condition: Value, then: Value, otherwise: Value) -> Value {
        let ty = self.ty(then);
        self.fold_or_build(arith::SELECT, &[condition, then, otherwise], ty)
    }

    /// Whether all of `conditions` hold.
    pub fn all(&mut self, conditions: impl IntoIterator<Item = Value>) -> Value {
        self.connect(arith::ANDI, true, &Values::from_iter(conditions))
    }

    /// Whether any of `conditions` holds.
    pub fn any(&mut self, conditions: impl IntoIterator<Item = Value>) -> Value {
        self.connect(arith::ORI, false, &Values::from_iter(conditions))
    }

    /// Builds a balanced tree, since the expressions of a launch plan may be only so deep.
    fn connect(&mut self, kind: OpKind, identity: bool, conditions: &[Value]) -> Value {
        match conditions {
            [] => self.bool(identity),
            [only] => *only,
            _ => {
                let (left, right) = conditions.split_at(conditions.len() / 2);
                let left = self.connect(kind, identity, left);
                let right = self.connect(kind, identity, right);
                self.binary(kind, left, right)
            }
        }
    }

    fn fold_or_build(&mut self, kind: OpKind, operands: &[Value], ty: Type) -> Value {
        self.folded(kind, operands, None, ty)
            .unwrap_or_else(|| self.op(kind, operands, ty))
    }

    fn folded(
        &mut self,
        kind: OpKind,
        operands: &[Value],
        predicate: Option<IntPredicate>,
        ty: Type,
    ) -> Option<Value> {
        Some(match fold(self, kind, operands, predicate, ty)? {
            Folded::Value(value) => value,
            Folded::Constant(constant) => self.int(constant, ty),
        })
    }
}
