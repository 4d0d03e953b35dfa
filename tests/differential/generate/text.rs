//! Writes ops. Nothing here but [`Generator::edge_constant`] draws a random number.

use std::fmt::{self, Display, Write};

use super::Generator;
use crate::types::{Scalar, Type};

#[derive(Clone, Copy, PartialEq)]
pub struct Value {
    pub number: u32,
    pub ty: Type,
}

impl Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "%{}", self.number)
    }
}

pub fn list(items: impl IntoIterator<Item = impl Display>) -> String {
    items
        .into_iter()
        .map(|item| item.to_string())
        .collect::<Vec<_>>()
        .join(", ")
}

pub fn types_of(values: &[Value]) -> String {
    list(values.iter().map(|value| value.ty))
}

/// `%a, %b : i32, f32`, or nothing.
pub fn typed(values: &[Value]) -> String {
    if values.is_empty() {
        String::new()
    } else {
        format!("{} : {}", list(values), types_of(values))
    }
}

/// `%a: i32, %b: f32`
pub fn parameters(values: &[Value]) -> String {
    list(values.iter().map(|value| format!("{value}: {}", value.ty)))
}

/// `%a = %x, %b = %y`
pub fn bindings(names: &[Value], values: &[Value]) -> String {
    list(
        names
            .iter()
            .zip(values)
            .map(|(name, value)| format!("{name} = {value}")),
    )
}

/// `%a, %b = `, or nothing.
pub fn defining(results: &[Value]) -> String {
    if results.is_empty() {
        String::new()
    } else {
        format!("{} = ", list(results))
    }
}

impl Generator<'_> {
    pub(super) fn line(&mut self, text: impl Display) {
        writeln!(self.text, "{:1$}{text}", "", 2 * self.indent).unwrap();
    }

    pub(super) fn name(&mut self, ty: impl Into<Type>) -> Value {
        self.names += 1;
        Value {
            number: self.names,
            ty: ty.into(),
        }
    }

    pub(super) fn names(&mut self, types: &[Type]) -> Vec<Value> {
        types.iter().map(|&ty| self.name(ty)).collect()
    }

    pub(super) fn emit(&mut self, ty: impl Into<Type>, op: impl Display) -> Value {
        let result = self.name(ty);
        self.line(format!("{result} = {op}"));
        result
    }

    /// `lanes` has one element for a scalar or a splat.
    pub(super) fn constant(&mut self, ty: Type, lanes: &[u64]) -> Value {
        let literal = list(lanes.iter().map(|&bits| ty.element.literal(bits)));
        let attribute = match (ty.lanes, lanes.len()) {
            (None, _) if ty.element == Scalar::I1 => literal,
            (None, _) => format!("{literal} : {ty}"),
            (_, 1) => format!("dense<{literal}> : {ty}"),
            _ => format!("dense<[{literal}]> : {ty}"),
        };
        self.emit(ty, format!("arith.constant {attribute}"))
    }

    pub(super) fn edge_constant(&mut self, ty: Type) -> Value {
        let count = if self.chance(30) { 1 } else { ty.len() };
        let lanes: Vec<_> = (0..count).map(|_| ty.element.edge(&mut self.rng)).collect();
        self.constant(ty, &lanes)
    }

    pub(super) fn number(&mut self, ty: Type, number: f64) -> Value {
        self.constant(ty, &[ty.element.encode(number)])
    }

    pub(super) fn index(&mut self, number: usize) -> Value {
        self.constant(Scalar::Index.into(), &[number as u64])
    }

    /// An op whose operands and result have one type.
    pub(super) fn apply(&mut self, op: &str, operands: &[Value]) -> Value {
        let ty = operands[0].ty;
        self.emit(ty, format!("{op} {} : {ty}", list(operands)))
    }

    pub(super) fn arith(&mut self, op: &str, a: Value, b: Value) -> Value {
        self.apply(&format!("arith.{op}"), &[a, b])
    }

    pub(super) fn with_number(&mut self, op: &str, a: Value, number: f64) -> Value {
        let b = self.number(a.ty, number);
        self.arith(op, a, b)
    }

    /// `a * scale + offset`
    pub(super) fn linear(&mut self, a: Value, scale: usize, offset: usize) -> Value {
        let scaled = if scale == 1 {
            a
        } else {
            self.with_number("muli", a, scale as f64)
        };
        if offset == 0 {
            scaled
        } else {
            self.with_number("addi", scaled, offset as f64)
        }
    }

    pub(super) fn cast(&mut self, op: &str, value: Value, to: Scalar) -> Value {
        let to = value.ty.of(to);
        self.emit(to, format!("{op} {value} : {} to {to}", value.ty))
    }

    pub(super) fn lane(&mut self, vector: Value, lane: usize) -> Value {
        let Type { element, .. } = vector.ty;
        self.emit(
            element,
            format!(
                "vector.extract {vector}[{lane}] : {element} from {}",
                vector.ty
            ),
        )
    }

    pub(super) fn bits_of(&mut self, value: Value) -> Value {
        match value.ty.element {
            Scalar::Index => self.cast("arith.index_cast", value, Scalar::I64),
            ty if ty.is_float() => self.cast("arith.bitcast", value, ty.as_integer()),
            _ => value,
        }
    }

    pub(super) fn compare(&mut self, predicate: &str, a: Value, b: Value) -> Value {
        let op = if a.ty.element.is_float() {
            "cmpf"
        } else {
            "cmpi"
        };
        self.emit(
            a.ty.of(Scalar::I1),
            format!("arith.{op} {predicate}, {a}, {b} : {}", a.ty),
        )
    }

    pub(super) fn compare_with(&mut self, predicate: &str, a: Value, number: f64) -> Value {
        let b = self.number(a.ty, number);
        self.compare(predicate, a, b)
    }

    pub(super) fn select(&mut self, condition: Value, a: Value, b: Value) -> Value {
        let types = if condition.ty.lanes.is_some() {
            types_of(&[condition, a])
        } else {
            a.ty.to_string()
        };
        self.emit(
            a.ty,
            format!("arith.select {condition}, {a}, {b} : {types}"),
        )
    }
}
