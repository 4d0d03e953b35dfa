//! The instructions that rearrange or combine the scalars of composites.

use std::ops::Range;

use gangplank_frontend::dialects::arith;
use gangplank_frontend::enums::IntPredicate;
use gangplank_frontend::{Builder, NewOp, OpKind, Type, Value};
use spirv::Op;

use super::geometry::product;
use super::numbers::{regroup, resize};
use super::{Data, Operation, Raiser, unsupported};
use crate::binary::Result;
use crate::types::Kind;

/// In a shuffle: a lane that may hold anything.
const ANY_LANE: u32 = u32::MAX;

impl Raiser<'_> {
    pub(super) fn composite(&mut self, op: &Operation) -> Result<Vec<Value>> {
        Ok(match (op.opcode, op.operands) {
            (Op::Undef, _) => self.zeros(&op.ty)?,
            (Op::CopyLogical, &[source]) => self.scalars(source)?.to_vec(),
            (Op::CompositeConstruct, parts) => {
                let mut scalars = Vec::new();
                for &part in parts {
                    let part = self.scalars(part)?;
                    self.count(part.len())?;
                    scalars.extend(part.iter());
                }
                scalars
            }
            (Op::CompositeExtract, &[whole, ref path @ ..]) => {
                let whole = self.data(whole)?;
                whole.scalars[part(&whole, path)?].to_vec()
            }
            (Op::CompositeInsert, &[inserted, whole, ref path @ ..]) => {
                let whole = self.data(whole)?;
                let Range { start, end } = part(&whole, path)?;
                let inserted = self.scalars(inserted)?;
                [&whole.scalars[..start], &inserted, &whole.scalars[end..]].concat()
            }
            (Op::VectorShuffle, &[first, second, ref lanes @ ..]) => {
                let both = [self.scalars(first)?, self.scalars(second)?].concat();
                let lane = |&lane: &u32| match lane {
                    ANY_LANE => Some(both[0]),
                    _ => both.get(lane as usize).copied(),
                };
                let lanes: Option<_> = lanes.iter().map(lane).collect();
                lanes.ok_or("it names a lane that isn't there")?
            }
            (Op::VectorExtractDynamic, &[vector, index]) => {
                let lanes = self.scalars(vector)?;
                let index = self.scalar(index)?;
                vec![pick(&mut self.b, &lanes, index)]
            }
            (Op::VectorInsertDynamic, &[vector, inserted, index]) => {
                let lanes = self.scalars(vector)?;
                let inserted = self.scalar(inserted)?;
                let index = self.scalar(index)?;
                let lane = |(number, &old)| {
                    let is_here = self.b.cmpi_int(IntPredicate::Eq, index, number);
                    self.b.select(is_here, inserted, old)
                };
                (0..).zip(lanes.iter()).map(lane).collect()
            }
            (Op::Bitcast, &[source]) => {
                let scalars = self.scalars(source)?;
                regroup(&mut self.b, &scalars, op.scalar_type()?)
            }
            (Op::Any, &[vector]) => {
                let lanes = self.scalars(vector)?;
                vec![self.b.any(lanes.iter().copied())]
            }
            (Op::All, &[vector]) => {
                let lanes = self.scalars(vector)?;
                vec![self.b.all(lanes.iter().copied())]
            }
            (Op::Transpose, &[matrix]) => {
                let matrix = self.data(matrix)?;
                let rows = matrix.scalars.len() / columns(&matrix)?;
                let row = |row| matrix.scalars[row..].iter().step_by(rows).copied();
                (0..rows).flat_map(row).collect()
            }
            (
                Op::Dot
                | Op::OuterProduct
                | Op::VectorTimesMatrix
                | Op::MatrixTimesVector
                | Op::MatrixTimesMatrix,
                &[lhs, rhs],
            ) => {
                let lhs = self.data(lhs)?;
                let rhs = self.data(rhs)?;
                columns(&rhs)?;
                let inner = match op.opcode {
                    Op::OuterProduct => 1,
                    _ => columns(&lhs)?,
                };
                product(&mut self.b, &lhs.scalars, &rhs.scalars, inner)
            }
            (Op::IAddCarry | Op::ISubBorrow | Op::UMulExtended | Op::SMulExtended, &[x, y]) => {
                let [x, y] = [self.scalars(x)?, self.scalars(y)?];
                let lanes = x.iter().zip(y.iter());
                let (low, high): (Vec<_>, Vec<_>) = lanes
                    .map(|(&x, &y)| extended(&mut self.b, op.opcode, x, y))
                    .unzip();
                [low, high].concat()
            }
            (Op::SDot | Op::UDot | Op::SUDot, &[x, y, ref packing @ ..]) => {
                let [x_extension, y_extension] = match op.opcode {
                    Op::SDot => [arith::EXTSI; 2],
                    Op::UDot => [arith::EXTUI; 2],
                    _ => [arith::EXTSI, arith::EXTUI],
                };
                let ty = op.scalar_type()?;
                let [x, y] = [self.scalars(x)?, self.scalars(y)?];
                let b = &mut self.b;
                let x = widened(b, &x, !packing.is_empty(), x_extension, ty);
                let y = widened(b, &y, !packing.is_empty(), y_extension, ty);
                let mut sum = b.int(0, ty);
                for (x, y) in x.into_iter().zip(y) {
                    let product = b.mul(x, y);
                    sum = b.add(sum, product);
                }
                vec![sum]
            }
            _ => return Err(unsupported()),
        })
    }
}

/// The scalars of the part that `path` leads to.
fn part(whole: &Data, path: &[u32]) -> Result<Range<usize>> {
    let mut ty = whole.ty.clone();
    let mut start = 0;
    for &index in path {
        let (part, offset) = ty.part(index)?;
        ty = part;
        start += offset as usize;
    }
    Ok(start..start + ty.scalar_count() as usize)
}

/// A vector counts as one row.
pub(super) fn columns(matrix: &Data) -> Result<usize> {
    match *matrix.ty {
        Kind::Sequence {
            count: Some(count),
            is_array: false,
            ..
        } if matrix.scalars.len() <= 16 => Ok(count as usize),
        _ => Err("its operand must be a vector or a matrix".into()),
    }
}

/// The one of `choices` at `index`, or the first if there is none.
pub fn pick(b: &mut Builder, choices: &[Value], index: Value) -> Value {
    let mut picked = choices[0];
    for (number, &choice) in (0..).zip(choices).skip(1) {
        let is_this = b.cmpi_int(IntPredicate::Eq, index, number);
        picked = b.select(is_this, choice, picked);
    }
    picked
}

/// The result of an op, and what of it doesn't fit.
fn extended(b: &mut Builder, opcode: Op, x: Value, y: Value) -> (Value, Value) {
    let ty = b.ty(x);
    let (kind, second) = match opcode {
        Op::IAddCarry => (arith::ADDUI_EXTENDED, Type::I1),
        Op::ISubBorrow => (arith::SUBUI_EXTENDED, Type::I1),
        Op::UMulExtended => (arith::MULUI_EXTENDED, ty),
        _ => (arith::MULSI_EXTENDED, ty),
    };
    let op = b.insert(NewOp::new(kind).operands(&[x, y]).results(&[ty, second]));
    let [low, high] = [0, 1].map(|number| b.result_at(op, number));
    (low, b.cast(arith::EXTUI, high, ty))
}

/// The lanes of a factor of an integer dot product. One that `is_packed` has four bytes in a word.
fn widened(
    b: &mut Builder,
    factor: &[Value],
    is_packed: bool,
    extension: OpKind,
    to: Type,
) -> Vec<Value> {
    let lanes = if is_packed {
        regroup(b, factor, Type::int(8))
    } else {
        factor.to_vec()
    };
    let lanes = lanes.into_iter();
    lanes.map(|lane| resize(b, extension, lane, to)).collect()
}
