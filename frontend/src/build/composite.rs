//! Vectors and complex numbers, as their scalars.

use crate::dialects::{builtin, complex, vector};
use crate::{Attr, Builder, NewOp, Type, TypeKind, Value, Values};

impl Builder<'_> {
    /// The scalars of a vector or complex number; any other value is its own only part.
    pub fn take_apart(&mut self, value: Value) -> Values {
        match self.ty(value).kind() {
            TypeKind::Complex(part) => [complex::RE, complex::IM]
                .into_iter()
                .map(|kind| self.op(kind, &[value], *part))
                .collect(),
            TypeKind::Vector(vector) => (0..vector.lanes() as i64)
                .map(|lane| {
                    let stride =
                        |dimension: usize| vector.shape[dimension + 1..].iter().product::<i64>();
                    let position = vector
                        .shape
                        .iter()
                        .enumerate()
                        .map(|(dimension, size)| lane / stride(dimension) % size);
                    let extract = NewOp::new(vector::EXTRACT)
                        .operands(&[value])
                        .attr("static_position", Attr::i64_array(position));
                    self.value(extract.result(vector.element))
                })
                .collect(),
            _ => Values::from_elem(value, 1),
        }
    }

    pub fn put_together(&mut self, parts: &[Value], ty: Type) -> Value {
        match ty.kind() {
            TypeKind::Complex(_) => self.op(complex::CREATE, parts, ty),
            TypeKind::Vector(_) => self.op(vector::FROM_ELEMENTS, parts, ty),
            _ => parts[0],
        }
    }

    /// `value` as a `ty`, which differs from its type at most in signedness.
    pub fn with_signedness(&mut self, value: Value, ty: Type) -> Value {
        if self.ty(value) == ty {
            value
        } else {
            self.op(builtin::UNREALIZED_CONVERSION_CAST, &[value], ty)
        }
    }
}
