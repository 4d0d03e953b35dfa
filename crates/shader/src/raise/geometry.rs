//! Formulas on vectors and matrices of floats. A matrix is a list of its columns' scalars.

use gangplank_frontend::dialects::{arith, math};
use gangplank_frontend::enums::FloatPredicate;
use gangplank_frontend::{Builder, OpKind, Value};

use super::memory::or_zero;
use super::numbers::{float_like, with_float};

/// A float op on each pair of lanes.
pub fn each(b: &mut Builder, kind: OpKind, x: &[Value], y: &[Value]) -> Vec<Value> {
    x.iter()
        .zip(y)
        .map(|(&x, &y)| b.binary(kind, x, y))
        .collect()
}

fn scale(b: &mut Builder, x: &[Value], factor: Value) -> Vec<Value> {
    each(b, arith::MULF, x, &vec![factor; x.len()])
}

fn dot(b: &mut Builder, x: &[Value], y: &[Value]) -> Value {
    let products = each(b, arith::MULF, x, y).into_iter();
    let sum = products.reduce(|sum, product| b.binary(arith::ADDF, sum, product));
    sum.expect("a vector has a lane")
}

/// `lhs` has `inner` columns, and `rhs` has as many rows.
pub fn product(b: &mut Builder, lhs: &[Value], rhs: &[Value], inner: usize) -> Vec<Value> {
    let rows = lhs.len() / inner;
    let mut result = Vec::new();
    for column in rhs.chunks(inner) {
        for row in 0..rows {
            let row: Vec<Value> = lhs[row..].iter().step_by(rows).copied().collect();
            result.push(dot(b, &row, column));
        }
    }
    result
}

pub fn length(b: &mut Builder, x: &[Value]) -> Value {
    if let &[only] = x {
        return b.unary(math::ABSF, only);
    }
    let square = dot(b, x, x);
    b.unary(math::SQRT, square)
}

pub fn normalize(b: &mut Builder, x: &[Value]) -> Vec<Value> {
    let length = length(b, x);
    each(b, arith::DIVF, x, &vec![length; x.len()])
}

pub fn cross(b: &mut Builder, x: [Value; 3], y: [Value; 3]) -> Vec<Value> {
    let turned = |vector: [Value; 3], by| [0, 1, 2].map(|lane: usize| vector[(lane + by) % 3]);
    let positive = each(b, arith::MULF, &turned(x, 1), &turned(y, 2));
    let negative = each(b, arith::MULF, &turned(x, 2), &turned(y, 1));
    each(b, arith::SUBF, &positive, &negative)
}

pub fn face_forward(b: &mut Builder, normal: &[Value], x: &[Value], y: &[Value]) -> Vec<Value> {
    let alignment = dot(b, x, y);
    let [zero, one, minus_one] = [0.0, 1.0, -1.0].map(|it| float_like(b, it, alignment));
    let faces = b.cmpf(FloatPredicate::Olt, alignment, zero);
    let sign = b.select(faces, one, minus_one);
    scale(b, normal, sign)
}

pub fn reflect(b: &mut Builder, incident: &[Value], normal: &[Value]) -> Vec<Value> {
    let cosine = dot(b, normal, incident);
    let twice = with_float(b, arith::MULF, cosine, 2.0);
    let bounce = scale(b, normal, twice);
    each(b, arith::SUBF, incident, &bounce)
}

/// Snell's law, with `ratio` for that of the refractive indices.
pub fn refract(b: &mut Builder, incident: &[Value], normal: &[Value], ratio: Value) -> Vec<Value> {
    let [zero, one] = [0.0, 1.0].map(|it| float_like(b, it, ratio));
    let cosine_in = dot(b, normal, incident);
    let squared = b.binary(arith::MULF, cosine_in, cosine_in);
    let sine_in_squared = b.binary(arith::SUBF, one, squared);
    let ratio_squared = b.binary(arith::MULF, ratio, ratio);
    let sine_out_squared = b.binary(arith::MULF, ratio_squared, sine_in_squared);
    let cosine_out_squared = b.binary(arith::SUBF, one, sine_out_squared);
    let passes = b.cmpf(FloatPredicate::Oge, cosine_out_squared, zero);
    let cosine_out = b.unary(math::SQRT, cosine_out_squared);
    let bend = b.binary(arith::MULF, ratio, cosine_in);
    let bend = b.binary(arith::ADDF, bend, cosine_out);
    let along = scale(b, incident, ratio);
    let across = scale(b, normal, bend);
    let lanes = each(b, arith::SUBF, &along, &across).into_iter();
    lanes.map(|lane| or_zero(b, passes, lane)).collect()
}

/// Expands a square matrix along its first column.
pub fn determinant(b: &mut Builder, matrix: &[Value]) -> Value {
    let size = matrix.len().isqrt();
    if size == 1 {
        return matrix[0];
    }
    let cofactors: Vec<Value> = (0..size).map(|row| cofactor(b, matrix, row, 0)).collect();
    dot(b, &matrix[..size], &cofactors)
}

fn cofactor(b: &mut Builder, matrix: &[Value], row: usize, column: usize) -> Value {
    let size = matrix.len().isqrt();
    let kept = (0..size * size).filter(|at| at % size != row && at / size != column);
    let minor = determinant(b, &kept.map(|at| matrix[at]).collect::<Vec<_>>());
    if (row + column).is_multiple_of(2) {
        minor
    } else {
        b.unary(arith::NEGF, minor)
    }
}

/// The transposed cofactors over the determinant.
pub fn inverse(b: &mut Builder, matrix: &[Value]) -> Vec<Value> {
    let size = matrix.len().isqrt();
    let determinant = determinant(b, matrix);
    let entry = |at| {
        let cofactor = cofactor(b, matrix, at / size, at % size);
        b.binary(arith::DIVF, cofactor, determinant)
    };
    (0..size * size).map(entry).collect()
}
