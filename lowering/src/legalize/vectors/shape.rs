//! The ops that only pick, move or make lanes.

use gangplank_frontend::attr::DYNAMIC;
use gangplank_frontend::dialects::vector;
use gangplank_frontend::enums::IntPredicate;
use gangplank_frontend::{Builder, Type, Value, Values};

use super::super::bits::{Bits, bits_type};
use super::{Position, Unroller, lane_number, positions, shape_of};

impl Unroller<'_> {
    /// `None` for any other op.
    pub(super) fn rearrange(&self, b: &mut Builder) -> Option<Values> {
        let ty = b.ty(b.results(self.op).next()?);
        let shape = shape_of(ty);
        let all = self.parts.operands(b, self.op);
        Some(match b.kind(self.op) {
            vector::FROM_ELEMENTS | vector::TO_ELEMENTS | vector::SHAPE_CAST => all,
            vector::BROADCAST => {
                let from = shape_of(b.ty(b.operand(self.op, 0)));
                let source = |position: Position| -> Position {
                    let trailing = position[shape.len() - from.len()..].iter().zip(from);
                    trailing.map(|(place, size)| place % size).collect()
                };
                positions(shape)
                    .map(|position| all[lane_number(from, &source(position))])
                    .collect()
            }
            vector::EXTRACT => self.extract(b, ty),
            vector::INSERT => self.insert(b),
            vector::EXTRACT_STRIDED_SLICE => {
                let source = self.operand(b, 0);
                let offsets = self.integers(b, "offsets");
                positions(shape)
                    .map(|position| source.at(&shifted(position, &offsets)))
                    .collect()
            }
            vector::INSERT_STRIDED_SLICE => {
                let slice = self.operand(b, 0);
                let mut lanes = self.values(b, 1);
                let offsets = self.integers(b, "offsets");
                for (mut position, &lane) in positions(slice.shape).zip(slice.values) {
                    position
                        .insert_many(0, std::iter::repeat_n(0, shape.len() - slice.shape.len()));
                    lanes[lane_number(shape, &shifted(position, &offsets))] = lane;
                }
                lanes
            }
            vector::SHUFFLE => {
                let rows: Vec<_> = all
                    .chunks(shape[1..].iter().product::<i64>() as usize)
                    .collect();
                // A row numbered -1 is poison, for which any will do.
                let row = |number: i64| rows[number.max(0) as usize].iter().copied();
                self.integers(b, "mask").into_iter().flat_map(row).collect()
            }
            vector::INTERLEAVE => self
                .values(b, 0)
                .into_iter()
                .zip(self.values(b, 1))
                .flat_map(<[_; 2]>::from)
                .collect(),
            vector::DEINTERLEAVE => all
                .iter()
                .step_by(2)
                .chain(all[1..].iter().step_by(2))
                .copied()
                .collect(),
            vector::TRANSPOSE => {
                let source = self.operand(b, 0);
                let permutation = self.integers(b, "permutation");
                let lane = |position: Position| {
                    let mut original = position.clone();
                    for (&dimension, place) in permutation.iter().zip(position) {
                        original[dimension as usize] = place;
                    }
                    source.at(&original)
                };
                positions(shape).map(lane).collect()
            }
            vector::BITCAST => regroup_bits(b, &all, ty.element())?,
            vector::STEP => positions(shape)
                .map(|position| b.int(position[0], ty.element()))
                .collect(),
            vector::CONSTANT_MASK => {
                let sizes = self.integers(b, "mask_dim_sizes");
                let inside = |position: Position| {
                    (0..sizes.len()).all(|axis| *position.get(axis).unwrap_or(&0) < sizes[axis])
                };
                positions(shape)
                    .map(|position| b.bool(inside(position)))
                    .collect()
            }
            vector::CREATE_MASK => positions(shape)
                .map(|position| below_all(b, &position, &all))
                .collect(),
            _ => return None,
        })
    }

    /// The rows that an extract or insert may name, each with the condition under which it does,
    /// unless it is certain. A position outside the vector gives poison, so any row will do for
    /// that.
    fn rows(&self, b: &mut Builder, shape: &[i64]) -> Vec<(usize, Option<Value>)> {
        let places = self.integers(b, "static_position");
        let dynamic = Values::from(b.operand_group(self.op, "dynamic_position"));
        let mut rows = Vec::new();
        for (row, position) in positions(&shape[..places.len()]).enumerate() {
            let pairs = || places.iter().copied().zip(position.iter().copied());
            if pairs().all(|(place, actual)| place == DYNAMIC || place.max(0) == actual) {
                let tested = pairs().filter(|pair| pair.0 == DYNAMIC).zip(&dynamic);
                let tests: Values = tested
                    .map(|((_, actual), &index)| b.cmpi_int(IntPredicate::Eq, index, actual))
                    .collect();
                rows.push((row, tests.into_iter().reduce(|all, test| b.and(all, test))));
            }
        }
        rows
    }

    fn extract(&self, b: &mut Builder, ty: Type) -> Values {
        let source = self.operand(b, 0);
        let len = shape_of(ty).iter().product::<i64>() as usize;
        let mut lanes = Values::from(&source.values[..len]);
        for (row, condition) in self.rows(b, source.shape) {
            // The first row is there already.
            if row != 0 {
                overwrite(b, condition, &mut lanes, &source.values[row * len..]);
            }
        }
        lanes
    }

    fn insert(&self, b: &mut Builder) -> Values {
        let new = self.values(b, 0);
        let mut lanes = self.values(b, 1);
        let shape = self.operand(b, 1).shape;
        for (row, condition) in self.rows(b, shape) {
            overwrite(b, condition, &mut lanes[row * new.len()..], &new);
        }
        lanes
    }
}

fn overwrite(b: &mut Builder, condition: Option<Value>, lanes: &mut [Value], new: &[Value]) {
    for (lane, &new) in lanes.iter_mut().zip(new) {
        *lane = condition.map_or(new, |condition| b.select(condition, new, *lane));
    }
}

/// `offsets` are for the leading dimensions.
fn shifted(mut position: Position, offsets: &[i64]) -> Position {
    for (place, offset) in position.iter_mut().zip(offsets) {
        *place += offset;
    }
    position
}

/// A vector of rank 0 has one bound, as if it had one dimension.
fn below_all(b: &mut Builder, position: &[i64], bounds: &[Value]) -> Value {
    let places = position.iter().chain(&[0]);
    let tests: Values = bounds
        .iter()
        .zip(places)
        .map(|(&bound, &place)| b.cmpi_int(IntPredicate::Sgt, bound, place))
        .collect();
    tests
        .into_iter()
        .reduce(|all, test| b.and(all, test))
        .expect("a mask has a bound")
}

/// The lanes of type `ty` that hold the same bits as `lanes`, the first lane lowest. `None` for
/// `index`.
pub(super) fn regroup_bits(b: &mut Builder, lanes: &[Value], ty: Type) -> Option<Values> {
    let from = b.ty(lanes[0]).bits()? as usize;
    let to = ty.bits()? as usize;
    let bits: Values = lanes.iter().map(|&lane| b.bits_of(lane)).collect();
    let lane = |start: usize| {
        let mut merged = None;
        for source in start / from..(start + to).div_ceil(from) {
            let piece = b.shr(bits[source], start.saturating_sub(source * from) as u32);
            let piece = b.resize(piece, bits_type(ty), false);
            let piece = b.shl(piece, (source * from).saturating_sub(start) as u32);
            merged = Some(merged.map_or(piece, |merged| b.or(merged, piece)));
        }
        Some(b.reinterpret(merged?, ty))
    };
    (0..lanes.len() * from).step_by(to).map(lane).collect()
}
