//! The `vector` ops that reach memory. Each is a list of lanes, with the indices that each lane
//! goes to.

use gangplank_frontend::Op;
use gangplank_frontend::affine::AffineExpr;
use gangplank_frontend::dialects::{arith, vector};

use super::Compiler;
use crate::MemRef;
use crate::check::Kind;
use crate::check::probe::{Probe, Transfer};
use crate::context::{Context, Int, get_all};
use crate::failure::Outcome;
use crate::memref::{Element, Extents, out_of_bounds, positions};
use crate::register::{Reg, Slot};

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

struct VectorAccess {
    memref: Slot,
    element: Element,
    indices: Vec<Int>,
    lanes: Vec<Lane>,
    addressing: Addressing,
    is_store: bool,
    probe: Option<Probe>,
}

impl VectorAccess {
    fn run(&self, cx: &mut Context) -> Outcome {
        let memref = cx.memref(self.memref);
        let start = get_all(&self.indices, cx);
        let width = self.element.lanes;
        let mut taken = 0;
        for (number, lane) in self.lanes.iter().enumerate() {
            let mut position: Extents = start
                .iter()
                .zip(&lane.offsets)
                .map(|(a, b)| a.wrapping_add(*b))
                .collect();
            if let Some(last) = position.last_mut() {
                match self.addressing {
                    Addressing::Packed => *last = last.wrapping_add(taken - number as i64),
                    Addressing::Indexed(first) => {
                        let reg = first.reg.at(number);
                        *last = last.wrapping_add(Int { reg, ..first }.get(cx));
                    }
                    _ => {}
                }
            }
            let is_active = lane.mask.is_none_or(|mask| cx[mask] != 0);
            if is_active && let Some(at) = self.locate(&memref, &position)? {
                if let Some(probe) = &self.probe {
                    let transfer = Transfer {
                        buffer: memref.buffer,
                        at,
                        element: self.element,
                        indices: &position,
                        value: lane.value,
                        part: number,
                    };
                    probe.observe(cx, &transfer)?;
                }
                let words = &mut cx.frame[lane.value.number()..][..width];
                let memory = &mut cx.world.memory;
                self.element
                    .transfer(memory, memref.buffer, at, words, self.is_store)?;
                taken += 1;
            } else if let Some(fallback) = lane.fallback {
                let from = fallback.number()..fallback.number() + width;
                cx.frame.copy_within(from, lane.value.number());
            }
        }
        Ok(())
    }

    /// The byte of the element at `position`; `None` if it is skipped.
    fn locate(&self, memref: &MemRef, position: &[i64]) -> Outcome<Option<u64>> {
        let bytes = self.element.bytes();
        let Addressing::Clipped(clipped) = &self.addressing else {
            let at = memref.byte_at(position, bytes);
            let is_inside = memref.span(bytes)?.contains(&(at as i64));
            return if is_inside {
                Ok(Some(at))
            } else {
                Err(out_of_bounds(position, &memref.sizes))
            };
        };
        let mut dimensions = position.iter().zip(&memref.sizes).zip(clipped);
        let is_skipped =
            dimensions.any(|((index, &size), &clipped)| clipped && !(0..size).contains(index));
        if is_skipped {
            Ok(None)
        } else {
            memref.checked_byte_at(position, bytes).map(Some)
        }
    }
}

impl Compiler<'_, '_> {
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
    fn consecutive_lanes(&self, value: Slot, memref: Slot, rank: usize) -> Outcome<Vec<Lane>> {
        let shape = self.shape_in_elements(value, memref);
        let width = self.element(memref).lanes;
        let (leading, shape) = shape.split_at(shape.len().saturating_sub(rank));
        if leading.iter().any(|&size| size != 1) {
            return Err(format!("a `{}` does not fit in a `{}`", value.ty, memref.ty).into());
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

    fn emit_access(
        &mut self,
        memref: Slot,
        indices: Vec<Int>,
        lanes: Vec<Lane>,
        addressing: Addressing,
        is_store: bool,
    ) {
        let is_contiguous = lanes.iter().all(|lane| lane.mask.is_none())
            && !matches!(&addressing, Addressing::Clipped(clipped) if clipped.contains(&true));
        let kind = if is_store { Kind::Write } else { Kind::Read };
        let probe = self.probe(kind, is_contiguous);
        let access = VectorAccess {
            memref,
            element: self.element(memref),
            indices,
            lanes,
            addressing,
            is_store,
            probe,
        };
        self.step(move |cx| access.run(cx));
    }

    pub fn access_vector_or_element(
        &mut self,
        memref: Slot,
        indices: Vec<Int>,
        value: Slot,
        is_store: bool,
    ) -> Outcome {
        if value.ty == memref.ty.element() {
            self.access(memref, indices, value, is_store);
        } else {
            let lanes = self.consecutive_lanes(value, memref, indices.len())?;
            self.emit_access(memref, indices, lanes, Addressing::Consecutive, is_store);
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

    pub fn load_or_store(&mut self, op: Op) -> Outcome {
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
        self.emit_access(memref, indices, lanes, addressing, is_store);
        Ok(())
    }

    pub fn gather_or_scatter(&mut self, op: Op, outer_mask: Option<Slot>) -> Outcome {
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
        self.emit_access(memref, indices, lanes, addressing, is_store);
        Ok(())
    }

    pub fn transfer(&mut self, op: Op, outer_mask: Option<Slot>) -> Outcome {
        let (memref, value, is_store) = self.ends(op);
        let indices = self.int_operands(op, "indices");
        let mask = self.optional_operand(op, "mask").or(outer_mask);
        let width = self.element(memref).lanes;
        let fallback = (!is_store).then(|| self.operand(op, "padding").reg);
        let shape = self.shape_in_elements(value, memref);
        if memref.ty.element().element() != value.ty.element()
            || shape.iter().product::<i64>() as usize * width != value.width
        {
            let sides = format!("a `{}` and a `{}`", memref.ty, value.ty);
            return Err(format!("a transfer between {sides} cannot be run").into());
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
        self.emit_access(memref, indices, lanes, addressing, is_store);
        Ok(())
    }
}
