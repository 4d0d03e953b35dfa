//! The ops that move vectors to and from memory. Plain ones stay 128 bits wide where they can.

use gangplank_frontend::affine::AffineExpr;
use gangplank_frontend::dialects::{complex, memref, vector};
use gangplank_frontend::enums::IntPredicate;
use gangplank_frontend::{Attr, Builder, NewOp, Type, Value, Values};
use smallvec::smallvec;

use super::super::bits::Bits;
use super::super::memory::offset;
use super::{Lanes, Position, Unroller, extract_lane, positions, shape_of};

const PIECE_BITS: u32 = 128;

/// The element of one lane, and the condition under which it may be touched, if there is one.
struct Place {
    indices: Values,
    condition: Option<Value>,
}

/// What all accesses have.
struct Access {
    base: Value,
    start: Values,
    shape: &'static [i64],
    /// `None` for a read.
    stored: Option<Values>,
}

impl Unroller<'_> {
    /// A load or store of an element that is itself a vector or a complex number.
    pub(super) fn whole_element(&self, b: &mut Builder) -> Values {
        let operands = Values::from(b.operands(self.op));
        if b.results(self.op).len() == 0 {
            let ty = b.ty(operands[0]);
            let parts = self.values(b, 0);
            let whole = b.op(
                if ty.as_vector().is_some() {
                    vector::FROM_ELEMENTS
                } else {
                    complex::CREATE
                },
                &parts,
                ty,
            );
            b.store(whole, operands[1], &operands[2..]);
            return Values::new();
        }
        let ty = self.result_type(b);
        let whole = b.load(operands[0], &operands[1..]);
        match ty.as_composite() {
            Some((part, _)) if ty.as_vector().is_none() => {
                [complex::RE, complex::IM].map(|kind| b.op(kind, &[whole], part))[..].into()
            }
            _ => positions(shape_of(ty))
                .map(|position| extract_lane(b, whole, &position))
                .collect(),
        }
    }

    /// `None` for an access to anything but a memref of scalars.
    pub(super) fn access(&self, b: &mut Builder) -> Option<Values> {
        let kind = b.kind(self.op);
        if kind.dialect() != vector::LOAD.dialect() {
            return None;
        }
        let base = b.named_operand(self.op, "base");
        if b.ty(base).as_memref()?.element.as_vector().is_some() {
            return matches!(kind, vector::LOAD | vector::STORE).then(|| self.whole_element(b));
        }
        let start = b.operand_group(
            self.op,
            if matches!(kind, vector::GATHER | vector::SCATTER) {
                "offsets"
            } else {
                "indices"
            },
        );
        let stored =
            (b.results(self.op).len() == 0).then(|| b.named_operand(self.op, "valueToStore"));
        let shape = shape_of(b.ty(stored.unwrap_or_else(|| b.result(self.op))));
        let access = Access {
            base,
            start: start.into(),
            shape,
            stored: stored.map(|value| self.parts.of(&value).into()),
        };
        let (places, fallback) = match kind {
            vector::LOAD | vector::STORE => return Some(self.contiguous(b, &access)),
            vector::TRANSFER_READ | vector::TRANSFER_WRITE => match self.transfer(b, &access)? {
                Some(places) => (places, "padding"),
                None => return Some(self.contiguous(b, &access)),
            },
            _ => (self.masked_places(b, &access), "pass_thru"),
        };
        let fallback = if stored.is_none() {
            self.parts.of(&b.named_operand(self.op, fallback)).into()
        } else {
            Values::new()
        };
        Some(access.by_lanes(b, places, &fallback))
    }

    fn contiguous(&self, b: &mut Builder, access: &Access) -> Values {
        let Some(piece) = self.piece_type(b, access) else {
            let places = positions(access.shape)
                .map(|position| Place {
                    indices: access.indices(b, &position),
                    condition: None,
                })
                .collect();
            return access.by_lanes(b, places, &[]);
        };
        let len = shape_of(piece)[0];
        let mut lanes = Values::new();
        let alignment = b.get::<i64>(self.op, "alignment");
        for (number, position) in positions(access.shape).enumerate().step_by(len as usize) {
            let indices = access.indices(b, &position);
            let mut new = match &access.stored {
                Some(stored) => NewOp::new(vector::STORE).operands(&[b.op(
                    vector::FROM_ELEMENTS,
                    &stored[number..][..len as usize],
                    piece,
                )]),
                None => NewOp::new(vector::LOAD).result(piece),
            };
            // The promise is about the start of the first row.
            if let Some(bytes) =
                alignment.filter(|_| position.iter().rev().skip(1).all(|&place| place == 0))
            {
                new = new.attr(
                    "alignment",
                    Attr::int(bytes.min((PIECE_BITS / 8).into()), Type::I64),
                );
            }
            let op = b.insert(new.operands(&[access.base]).operands(&indices));
            for loaded in b.results(op) {
                lanes.extend((0..len).map(|lane| extract_lane(b, loaded, &[lane])));
            }
        }
        lanes
    }

    /// The 128-bit vector into which the rows of `access` divide, if they do.
    fn piece_type(&self, b: &Builder, access: &Access) -> Option<Type> {
        let base = b.ty(access.base).as_memref()?;
        let len = PIECE_BITS / base.element.bits().filter(|bits| matches!(bits, 32 | 64))?;
        let fits = self.target.device.max_vector_op_width >= PIECE_BITS
            && access.shape.last()? % i64::from(len) == 0;
        (fits && *base.strided()?.strides.last()? == Some(1))
            .then(|| Type::vector(len as usize, base.element))
    }

    fn masked_places(&self, b: &mut Builder, access: &Access) -> Vec<Place> {
        let kind = b.kind(self.op);
        let mask = self.lanes(b, b.named_operand(self.op, "mask"));
        let offsets = matches!(kind, vector::GATHER | vector::SCATTER)
            .then(|| self.lanes(b, b.named_operand(self.op, "indices")));
        // The number of lanes so far that were on.
        let mut packed =
            matches!(kind, vector::EXPANDLOAD | vector::COMPRESSSTORE).then(|| b.index(0));
        let place = |position: Position| {
            let on = mask.at(&position);
            let indices = match packed.or(offsets.map(|offsets| offsets.at(&position))) {
                Some(distance) => access.further(b, distance),
                None => access.indices(b, &position),
            };
            if let Some(count) = &mut packed {
                let step = b.resize(on, Type::INDEX, false);
                *count = b.add(*count, step);
            }
            Place {
                indices,
                condition: Some(self.mask.map_or(on, |outer| b.and(on, outer.at(&position)))),
            }
        };
        positions(access.shape).map(place).collect()
    }

    /// The places of a transfer, or `Some(None)` if it is no more than a plain load or store.
    fn transfer(&self, b: &mut Builder, access: &Access) -> Option<Option<Vec<Place>>> {
        // The dimension of the memref along each of the vector's; `None` for one that is broadcast.
        let axes: Vec<Option<usize>> = (b
            .attr(self.op, "permutation_map")?
            .as_affine_map()?
            .results
            .iter())
        .map(|result| {
            if let &AffineExpr::Dim(axis) = result {
                Some(axis as usize)
            } else {
                None
            }
        })
        .collect();
        let in_bounds = self.integers(b, "in_bounds");
        let is_checked = |dimension: usize| in_bounds.get(dimension) != Some(&1);
        let mask = b
            .operand_group(self.op, "mask")
            .first()
            .map(|&mask| self.lanes(b, mask))
            .or(self.mask);
        let minor = (0..access.start.len())
            .rev()
            .take(axes.len())
            .rev()
            .map(Some);
        if mask.is_none() && !(0..axes.len()).any(is_checked) && axes.iter().copied().eq(minor) {
            return Some(None);
        }
        let mut sizes = vec![None; access.start.len()];
        for (_, axis) in axes
            .iter()
            .enumerate()
            .filter(|(dimension, _)| is_checked(*dimension))
        {
            if let &Some(axis) = axis {
                *sizes.get_mut(axis)? = Some(access.size(b, axis));
            }
        }
        let place = |position: Position| {
            let along = |axis| {
                axes.iter()
                    .position(|&found| found == Some(axis))
                    .map(|dimension| position[dimension])
            };
            let offsets: Vec<Option<i64>> = (0..access.start.len()).map(along).collect();
            transfer_place(b, access, &offsets, &sizes, mask)
        };
        Some(Some(positions(access.shape).map(place).collect()))
    }
}

/// `offsets` and `sizes` are by dimension of the memref, and so is the mask, less the dimensions
/// that have no offset.
fn transfer_place(
    b: &mut Builder,
    access: &Access,
    offsets: &[Option<i64>],
    sizes: &[Option<Value>],
    mask: Option<Lanes>,
) -> Place {
    let indices = access.indices(
        b,
        &offsets
            .iter()
            .map(|offset| offset.unwrap_or(0))
            .collect::<Position>(),
    );
    let mut condition =
        mask.map(|mask| mask.at(&offsets.iter().flatten().copied().collect::<Position>()));
    for (&index, size) in indices.iter().zip(sizes) {
        if let &Some(size) = size {
            let inside = b.cmpi(IntPredicate::Slt, index, size);
            condition = Some(condition.map_or(inside, |condition| b.and(condition, inside)));
        }
    }
    Place { indices, condition }
}

impl Access {
    /// `position` is for the trailing dimensions.
    fn indices(&self, b: &mut Builder, position: &[i64]) -> Values {
        let mut indices = self.start.clone();
        for (index, &place) in indices
            .iter_mut()
            .rev()
            .zip(position.iter().rev())
            .filter(|(_, place)| **place != 0)
        {
            *index = offset(b, *index, place);
        }
        indices
    }

    /// The indices `distance` elements on, along the last dimension.
    fn further(&self, b: &mut Builder, distance: Value) -> Values {
        let mut indices = self.start.clone();
        let distance = b.resize(distance, Type::INDEX, true);
        if let Some(last) = indices.last_mut() {
            *last = b.add(*last, distance);
        }
        indices
    }

    fn size(&self, b: &mut Builder, axis: usize) -> Value {
        if let Some(size) = b.ty(self.base).as_memref().and_then(|ty| ty.shape[axis]) {
            return b.index(size);
        }
        let axis = b.index(axis as i64);
        b.op(memref::DIM, &[self.base, axis], Type::INDEX)
    }

    /// A lane that may not be read takes its value from `fallback`, which has one for each lane or
    /// one for all.
    fn by_lanes(&self, b: &mut Builder, places: Vec<Place>, fallback: &[Value]) -> Values {
        let mut lanes = Values::new();
        for (lane, Place { indices, condition }) in places.into_iter().enumerate() {
            let load = |b: &mut Builder| -> Values { smallvec![b.load(self.base, &indices)] };
            match (&self.stored, condition) {
                (Some(stored), None) => _ = b.store(stored[lane], self.base, &indices),
                (Some(stored), Some(condition)) => b.when(condition, |b| {
                    _ = b.store(stored[lane], self.base, &indices)
                }),
                (None, None) => lanes.extend(load(b)),
                (None, Some(condition)) => {
                    let element = b.ty(self.base).element();
                    let fallback = fallback[lane % fallback.len()];
                    lanes.extend(b.if_else(condition, &[element], load, |_| smallvec![fallback]));
                }
            }
        }
        lanes
    }
}
