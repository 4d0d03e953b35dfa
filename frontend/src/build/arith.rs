//! Constants and arithmetic. The integer helpers skip identities, so that address code needs no clean-up.

use crate::dialects::arith;
use crate::enums::{FloatPredicate, IntPredicate};
use crate::{Attr, Builder, NewOp, OpKind, Type, Value};

impl Builder<'_> {
    /// A scalar constant from its bits.
    pub fn bits(&mut self, bits: u64, ty: Type) -> Value {
        self.value(NewOp::new(arith::CONSTANT).attr("value", Attr::Scalar(bits, ty)).result(ty))
    }

    pub fn int(&mut self, value: i64, ty: Type) -> Value {
        self.value(NewOp::new(arith::CONSTANT).attr("value", Attr::int(value, ty)).result(ty))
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
        self.op(kind, &[lhs, rhs], ty)
    }

    /// [`binary`](Self::binary) with an integer constant on the right.
    pub fn binary_int(&mut self, kind: OpKind, lhs: Value, rhs: i64) -> Value {
        let ty = self.ty(lhs);
        let rhs = self.int(rhs, ty);
        self.binary(kind, lhs, rhs)
    }

    /// Does nothing to a value that already has the type.
    pub fn cast(&mut self, kind: OpKind, value: Value, to: Type) -> Value {
        if self.ty(value) == to { value } else { self.op(kind, &[value], to) }
    }

    pub fn add(&mut self, lhs: Value, rhs: Value) -> Value {
        match (self.constant_int(lhs), self.constant_int(rhs)) {
            (Some(0), _) => rhs,
            (_, Some(0)) => lhs,
            (Some(a), Some(b)) => self.int_like(a.wrapping_add(b), lhs),
            _ => self.binary(arith::ADDI, lhs, rhs),
        }
    }

    pub fn sub(&mut self, lhs: Value, rhs: Value) -> Value {
        match (self.constant_int(lhs), self.constant_int(rhs)) {
            (_, Some(0)) => lhs,
            (Some(a), Some(b)) => self.int_like(a.wrapping_sub(b), lhs),
            _ => self.binary(arith::SUBI, lhs, rhs),
        }
    }

    pub fn mul(&mut self, lhs: Value, rhs: Value) -> Value {
        match (self.constant_int(lhs), self.constant_int(rhs)) {
            (Some(1), _) | (_, Some(0)) => rhs,
            (_, Some(1)) | (Some(0), _) => lhs,
            (Some(a), Some(b)) => self.int_like(a.wrapping_mul(b), lhs),
            _ => self.binary(arith::MULI, lhs, rhs),
        }
    }

    /// An integer constant of the type of `like`.
    pub fn int_like(&mut self, value: i64, like: Value) -> Value {
        let ty = self.ty(like);
        self.int(value, ty)
    }

    pub fn not(&mut self, value: Value) -> Value {
        self.binary_int(arith::XORI, value, -1)
    }

    pub fn cmpi(&mut self, predicate: IntPredicate, lhs: Value, rhs: Value) -> Value {
        let ty = self.ty(lhs).with_element(Type::I1);
        self.value(NewOp::new(arith::CMPI).operands(&[lhs, rhs]).attr("predicate", predicate).result(ty))
    }

    /// [`cmpi`](Self::cmpi) with a constant on the right.
    pub fn cmpi_int(&mut self, predicate: IntPredicate, lhs: Value, rhs: i64) -> Value {
        let rhs = self.int_like(rhs, lhs);
        self.cmpi(predicate, lhs, rhs)
    }

    pub fn cmpf(&mut self, predicate: FloatPredicate, lhs: Value, rhs: Value) -> Value {
        let ty = self.ty(lhs).with_element(Type::I1);
        self.value(NewOp::new(arith::CMPF).operands(&[lhs, rhs]).attr("predicate", predicate).result(ty))
    }

    pub fn select(&mut self, condition: Value, then: Value, otherwise: Value) -> Value {
        let ty = self.ty(then);
        self.op(arith::SELECT, &[condition, then, otherwise], ty)
    }
}
