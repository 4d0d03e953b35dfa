//! The `vector` ops that reach memory. Each is a list of lanes, with the indices that each lane
//! goes to.

use gangplank_abi::host::{Extents, Int, Reg, positions};
use gangplank_abi::scalar::Operation;
use gangplank_frontend::Op;
use gangplank_frontend::affine::AffineExpr;
use gangplank_frontend::dialects::{arith, vector};

use crate::slot::Slot;
use crate::{Access, AccessKind as Kind, Compiled, Compiler, Extension};

/// One element's worth of a vector.
struct Lane {
    value: Reg,
    /// Added to the op's indices.
    offsets: Extents,
    mask: Option<Reg>,
    /// What a load gives where it reads nothing.
    fallback: Option<Reg>,
}

/// Where a lane's element is, beyond its offsets.
enum Addressing {
    /// It may run past the end of a row, and so into the next, as a load or store does under LLVM.
    Consecutive,
    /// The active lanes take consecutive elements.
    Packed,
    /// Lane by lane, this many elements further along the last dimension.
    Indexed(Int),
    /// It is skipped if it is out of bounds in one of these dimensions.
    Clipped(Vec<bool>),
}

impl<E: Extension> Compiler<'_, '_, E> {
    /// The shape of `value` in elements of `memref`, which may be vectors themselves.
    fn shape_in_elements(&self, value: Slot, memref: Slot) -> &'static [i64] {
        let inner = memref
            .ty
            .element()
            .as_vector()
            .map_or(0, |vector| vector.shape.len());
        &value.shape()[..value.shape().len().saturating_sub(inner)]
    }

    /// The lanes of `value`, laid over the trailing dimensions of `memref`.
    fn consecutive_lanes(&self, value: Slot, memref: Slot, rank: usize) -> Compiled<Vec<Lane>> {
        let shape = self.shape_in_elements(value, memref);
        let width = self.element(memref).lanes as usize;
        let (leading, shape) = shape.split_at(shape.len().saturating_sub(rank));
        if leading.iter().any(|&size| size != 1) {
            return Err(format!(
                "a `{}` does not fit in a `{}`",
                value.ty, memref.ty
            ));
        }
        let lane = |(number, mut offsets): (usize, Extents)| {
            offsets.insert_many(0, std::iter::repeat_n(0, rank - shape.len()));
            Lane {
                value: value.reg.at(number * width),
                offsets,
                mask: None,
                fallback: None,
            }
        };
        Ok(positions(shape).enumerate().map(lane).collect())
    }

    fn access_lanes(
        &mut self,
        memref: Slot,
        indices: Vec<Int>,
        lanes: Vec<Lane>,
        addressing: Addressing,
        is_store: bool,
    ) {
        let clipped = match &addressing {
            Addressing::Clipped(clipped) => &clipped[..],
            _ => &[],
        };
        let is_contiguous = lanes.iter().all(|it| it.mask.is_none()) && !clipped.contains(&true);
        let start = self.all_wide(&indices);
        let [sizes, _] = memref.extents();
        // How many lanes have been active so far.
        let taken = self.register();
        let one = self.constant(1);
        self.set(taken, 0);
        for (part, lane) in lanes.into_iter().enumerate() {
            let shift = |(&index, &offset)| match offset {
                0 => index,
                _ => self.apply_constant(Operation::AddI, index, offset),
            };
            let mut position: Vec<_> = start.iter().zip(&lane.offsets).map(shift).collect();
            if let Some((last, &first)) = position.last_mut().zip(start.last()) {
                match addressing {
                    Addressing::Packed => *last = self.apply(Operation::AddI, first, taken),
                    Addressing::Indexed(Int { reg, bits }) => {
                        let reg = reg.at(part);
                        let distance = self.wide(Int { reg, bits });
                        *last = self.apply(Operation::AddI, *last, distance);
                    }
                    _ => {}
                }
            }
            let mut conditions = Vec::from_iter(lane.mask);
            for dimension in (0..clipped.len()).filter(|&dimension| clipped[dimension]) {
                conditions.push(self.is_inside(position[dimension], sizes[dimension]));
            }
            let access = Access {
                kind: if is_store { Kind::Write } else { Kind::Read },
                memref,
                indices: position.into_iter().map(Int::wide).collect(),
                value: lane.value,
                part,
                is_contiguous,
                crosses_rows: !matches!(addressing, Addressing::Clipped(_)),
            };
            if conditions.is_empty() {
                self.emit_access(access);
                continue;
            }
            if let Some(fallback) = lane.fallback {
                for number in 0..self.element(memref).lanes as usize {
                    self.copy(lane.value.at(number), fallback.at(number));
                }
            }
            let is_active = self.all(&conditions);
            self.when(is_active, |this| {
                this.emit_access(access);
                if let Addressing::Packed = addressing {
                    this.apply_into(taken, Operation::AddI, taken, one);
                }
            });
        }
    }

    pub fn access_vector_or_element(
        &mut self,
        memref: Slot,
        indices: Vec<Int>,
        value: Slot,
        is_store: bool,
    ) -> Compiled {
        if value.ty == memref.ty.element() {
            self.access(memref, indices, value, is_store);
        } else {
            let lanes = self.consecutive_lanes(value, memref, indices.len())?;
            self.access_lanes(memref, indices, lanes, Addressing::Consecutive, is_store);
        }
        Ok(())
    }

    /// The memref, the vector and whether it is stored.
    fn ends(&mut self, op: Op) -> (Slot, Slot, bool) {
        let memref = self.operand(op, "base");
        match self.results(op)[..] {
            [loaded] => (memref, loaded, false),
            _ => (memref, self.operand(op, "valueToStore"), true),
        }
    }

    /// Gives each lane its own lane of the op's mask and, in a load, of its `pass_thru`.
    fn mask_lanes(&mut self, op: Op, lanes: &mut [Lane], mask: Slot, is_store: bool) {
        let fallback = (!is_store).then(|| self.operand(op, "pass_thru"));
        for (number, lane) in lanes.iter_mut().enumerate() {
            lane.mask = Some(mask.lane(number));
            lane.fallback = fallback.map(|fallback| fallback.lane(number));
        }
    }

    pub fn load_or_store(&mut self, op: Op) -> Compiled {
        let (memref, value, is_store) = self.ends(op);
        let indices = self.int_operands(op, "indices");
        let addressing = match self.ir.kind(op) {
            vector::LOAD | vector::STORE => {
                return self.access_vector_or_element(memref, indices, value, is_store);
            }
            vector::MASKEDLOAD | vector::MASKEDSTORE => Addressing::Consecutive,
            _ => Addressing::Packed,
        };
        let mut lanes = self.consecutive_lanes(value, memref, indices.len())?;
        let mask = self.operand(op, "mask");
        self.mask_lanes(op, &mut lanes, mask, is_store);
        self.access_lanes(memref, indices, lanes, addressing, is_store);
        Ok(())
    }

    pub fn gather_or_scatter(&mut self, op: Op, outer_mask: Option<Slot>) -> Compiled {
        let (memref, value, is_store) = self.ends(op);
        let indices = self.int_operands(op, "offsets");
        let mut mask = self.operand(op, "mask");
        if let Some(outer) = outer_mask {
            let both = self.temporary(mask.ty);
            self.lanewise(self.evaluator(arith::ANDI, mask.ty)?, both, &[mask, outer]);
            mask = both;
        }
        let lane = |value| Lane {
            value,
            offsets: smallvec::smallvec![0; indices.len()],
            mask: None,
            fallback: None,
        };
        let mut lanes: Vec<_> = value.regs().map(lane).collect();
        self.mask_lanes(op, &mut lanes, mask, is_store);
        let addressing = Addressing::Indexed(self.int(self.ir.named_operand(op, "indices")));
        self.access_lanes(memref, indices, lanes, addressing, is_store);
        Ok(())
    }

    pub fn transfer(&mut self, op: Op, outer_mask: Option<Slot>) -> Compiled {
        let (memref, value, is_store) = self.ends(op);
        let indices = self.int_operands(op, "indices");
        let mask = self.optional_operand(op, "mask").or(outer_mask);
        let width = self.element(memref).lanes as usize;
        let fallback = (!is_store).then(|| self.operand(op, "padding").reg);
        let shape = self.shape_in_elements(value, memref);
        if memref.ty.element().element() != value.ty.element()
            || shape.iter().product::<i64>() as usize * width != value.width
        {
            let sides = format!("a `{}` and a `{}`", memref.ty, value.ty);
            return Err(format!("a transfer between {sides} cannot be run"));
        }
        // Pairs of a memref dimension and the vector dimension that runs along it, in the order of
        // the mask's.
        let mut pairs = Vec::new();
        for (axis, expr) in (0..shape.len()).zip(&self.map(op, "permutation_map").results) {
            if let AffineExpr::Dim(dimension) = *expr {
                pairs.push((dimension as usize, axis));
            }
        }
        pairs.sort_unstable();

        let in_bounds = self.integers(op, "in_bounds");
        let mut clipped = vec![false; indices.len()];
        for &(dimension, axis) in &pairs {
            clipped[dimension] = in_bounds.get(axis).is_none_or(|&is| is == 0);
        }
        let lane = |(number, position): (usize, Extents)| {
            let mut offsets: Extents = smallvec::smallvec![0; indices.len()];
            for &(dimension, axis) in &pairs {
                offsets[dimension] = position[axis];
            }
            let in_mask: Extents = pairs.iter().map(|&(_, axis)| position[axis]).collect();
            Lane {
                value: value.reg.at(number * width),
                offsets,
                mask: mask.map(|mask| mask.at(&in_mask)),
                fallback,
            }
        };
        let lanes = positions(shape).enumerate().map(lane).collect();
        let addressing = Addressing::Clipped(clipped);
        self.access_lanes(memref, indices, lanes, addressing, is_store);
        Ok(())
    }
}
