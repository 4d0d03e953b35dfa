//! The ops that move vectors to and from memory. Plain ones stay 128 bits wide where they can.

use gangplank_frontend::affine::AffineExpr;
use gangplank_frontend::dialects::{Dialect, arith, gangplank, memref, vector};
use gangplank_frontend::enums::IntPredicate;
use gangplank_frontend::{Attr, Builder, Ir, NewOp, Type, Value, Values};

use super::super::bits::Bits;

use super::{Lanes, Position, Unroller, extract_lane, positions, shape_of};

const PIECE_BITS: u32 = 128;

/// The element of one lane, and the condition under which it may be touched, if there is one.
struct Place {
    indices: Values,
    condition: Option<Value>,
}

/// The parts that all the ops here have.
struct VectorAccess {
    base: Value,
    start: Values,
    shape: &'static [i64],
    /// `None` for a read.
    stored: Option<Values>,
}

impl Unroller<'_> {
    /// A load or store of an element that is itself a vector or a complex number.
    pub(super) fn whole_element(&self, b: &mut Builder) -> Values {
        let access = memref::Access(self.op);
        let base = access.memref(b);
        let indices = Values::from(access.indices(b));
        let Some(stored) = access.stored(b) else {
            let whole = b.load(base, &indices);
            return b.take_apart(whole);
        };
        let ty = b.ty(stored);
        let whole = b.put_together(self.parts.of(&stored), ty);
        b.store(whole, base, &indices);
        Values::new()
    }

    /// `None` for an access to anything but a memref of scalars.
    pub(super) fn access(&self, b: &mut Builder) -> Option<Values> {
        let kind = b.kind(self.op);
        if kind.dialect() != Dialect::Vector {
            return None;
        }
        let base = b.named_operand(self.op, "base");
        if b.ty(base).as_memref()?.element.as_vector().is_some() {
            return matches!(kind, vector::LOAD | vector::STORE).then(|| self.whole_element(b));
        }
        let start = match kind {
            vector::GATHER | vector::SCATTER => b.operand_group(self.op, "offsets"),
            _ => b.operand_group(self.op, "indices"),
        };
        let stored =
            (b.results(self.op).len() == 0).then(|| b.named_operand(self.op, "valueToStore"));
        let shape = shape_of(b.ty(stored.unwrap_or_else(|| b.result(self.op))));
        let access = VectorAccess {
            base,
            start: start.into(),
            shape,
            stored: stored.map(|value| self.parts.of(&value).into()),
        };
        let (places, fallback) = match kind {
            vector::LOAD | vector::STORE => return Some(self.contiguous(b, &access)),
            vector::TRANSFER_READ | vector::TRANSFER_WRITE => {
                let axes = self.transfer_axes(b)?;
                if self.is_plain_transfer(b, &access, &axes) {
                    return Some(self.contiguous(b, &access));
                }
                (self.transfer_places(b, &access, &axes)?, "padding")
            }
            _ => (self.masked_places(b, &access), "pass_thru"),
        };
        let fallback = if stored.is_none() {
            self.parts.of(&b.named_operand(self.op, fallback)).into()
        } else {
            Values::new()
        };
        Some(access.by_lanes(b, places, &fallback))
    }

    fn contiguous(&self, b: &mut Builder, access: &VectorAccess) -> Values {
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
                Some(stored) => {
                    let value = b.put_together(&stored[number..][..len as usize], piece);
                    NewOp::new(vector::STORE).operands(&[value])
                }
                None => NewOp::new(vector::LOAD).result(piece),
            };
            // The promise is about the start of the first row.
            let is_in_first_row = position.iter().rev().skip(1).all(|&place| place == 0);
            if is_in_first_row && let Some(bytes) = alignment {
                let bytes = bytes.min((PIECE_BITS / 8).into());
                new = new.attr("alignment", Attr::int(bytes, Type::I64));
            }
            if let Some(rank) = b.attr(self.op, gangplank::ALIGNED_ROWS) {
                new = new.attr(gangplank::ALIGNED_ROWS, rank.clone());
            }
            let op = b.insert(new.operands(&[access.base]).operands(&indices));
            for loaded in b.results(op) {
                lanes.extend((0..len).map(|lane| extract_lane(b, loaded, &[lane])));
            }
        }
        lanes
    }

    /// The 128-bit vector into which the rows of `access` divide, if they do.
    fn piece_type(&self, b: &Builder, access: &VectorAccess) -> Option<Type> {
        let base = b.ty(access.base).as_memref()?;
        let len = PIECE_BITS / base.element.bits().filter(|bits| matches!(bits, 32 | 64))?;
        let fits = self
            .target
            .ask(|it| it.device.max_vector_op_width >= PIECE_BITS)
            && access.shape.last()? % i64::from(len) == 0;
        (fits && *base.strided()?.strides.last()? == Some(1))
            .then(|| Type::vector(len as usize, base.element))
    }

    fn masked_places(&self, b: &mut Builder, access: &VectorAccess) -> Vec<Place> {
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

    /// The dimension of the memref along each of the vector's, or `None` for one that is broadcast.
    fn transfer_axes(&self, ir: &Ir) -> Option<Vec<Option<usize>>> {
        let map = ir.attr(self.op, "permutation_map")?.as_affine_map()?;
        let axis = |result: &AffineExpr| match *result {
            AffineExpr::Dim(axis) => Some(axis as usize),
            _ => None,
        };
        Some(map.results.iter().map(axis).collect())
    }

    fn transfer_mask(&self, ir: &Ir) -> Option<Lanes<'_>> {
        let own = ir.operand_group(self.op, "mask").first();
        own.map(|&mask| self.lanes(ir, mask)).or(self.mask)
    }

    fn may_leave_bounds(&self, ir: &Ir, dimension: usize) -> bool {
        self.integers(ir, "in_bounds").get(dimension) != Some(&1)
    }

    /// Whether a transfer is no more than a load or store.
    fn is_plain_transfer(&self, ir: &Ir, access: &VectorAccess, axes: &[Option<usize>]) -> bool {
        let rank = access.start.len();
        let minor = (rank.saturating_sub(axes.len())..rank).map(Some);
        self.transfer_mask(ir).is_none()
            && !(0..axes.len()).any(|dimension| self.may_leave_bounds(ir, dimension))
            && axes.iter().copied().eq(minor)
    }

    fn transfer_places(
        &self,
        b: &mut Builder,
        access: &VectorAccess,
        axes: &[Option<usize>],
    ) -> Option<Vec<Place>> {
        // The size of each dimension of the memref that a lane may leave.
        let mut sizes = vec![None; access.start.len()];
        for (dimension, &axis) in axes.iter().enumerate() {
            if self.may_leave_bounds(b, dimension)
                && let Some(axis) = axis
            {
                *sizes.get_mut(axis)? = Some(access.size(b, axis));
            }
        }
        let mask = self.transfer_mask(b);
        let place = |position: Position| {
            let along = |axis| Some(position[axes.iter().position(|&it| it == Some(axis))?]);
            let offsets = (0..access.start.len()).map(along);
            let distances: Position = offsets.clone().map(|it| it.unwrap_or(0)).collect();
            let indices = access.indices(b, &distances);
            // The mask has the memref's dimensions, less those that the vector lacks.
            let mut condition = mask.map(|mask| mask.at(&offsets.flatten().collect::<Position>()));
            for (&index, &size) in indices.iter().zip(&sizes) {
                if let Some(size) = size {
                    let inside = b.cmpi(IntPredicate::Slt, index, size);
                    condition = Some(condition.map_or(inside, |before| b.and(before, inside)));
                }
            }
            Place { indices, condition }
        };
        Some(positions(access.shape).map(place).collect())
    }
}

impl VectorAccess {
    /// `position` is for the trailing dimensions.
    fn indices(&self, b: &mut Builder, position: &[i64]) -> Values {
        let mut indices = self.start.clone();
        for (index, &place) in indices.iter_mut().rev().zip(position.iter().rev()) {
            if place != 0 {
                *index = b.binary_int(arith::ADDI, *index, place);
            }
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
            let load = |b: &mut Builder| b.load(self.base, &indices);
            match (&self.stored, condition) {
                (Some(stored), None) => _ = b.store(stored[lane], self.base, &indices),
                (Some(stored), Some(condition)) => b.when(condition, |b| {
                    _ = b.store(stored[lane], self.base, &indices)
                }),
                (None, None) => lanes.push(load(b)),
                (None, Some(condition)) => {
                    let element = b.ty(self.base).element();
                    let fallback = fallback[lane % fallback.len()];
                    lanes.push(b.if_value(condition, element, load, |_| fallback));
                }
            }
        }
        lanes
    }
}
