//! The FIR ops that name variables and their parts, and that make and read descriptors.

use std::ops::Range;

use gangplank_frontend::enums::IntPredicate;
use gangplank_frontend::{Attr, Op, Result, Type, Value, Values};

use super::Translator;
use super::address::{Association, Subscript};
use super::value::{Address, Descriptor, Meaning, Pointer, Variable};
use crate::fir::{self, FirType, components};

/// Among the `field_indices` of a `fir.coordinate_of`: the next operand.
const DYNAMIC_INDEX: i64 = i32::MIN as i64;

impl Translator<'_> {
    pub(super) fn declare(&mut self, op: Op) -> Result<Meaning> {
        let ir = self.fir();
        let declared = ir.named_operand(op, "memref");
        let ty = self.type_of(ir.result(op));
        let (Meaning::Pointer(mut pointer), Some(target)) = (self.meaning(declared)?, ty.target())
        else {
            return self.meaning(declared);
        };
        let name = fir::declared_name(ir, op);
        if let Pointer::View(view) = &pointer {
            let known = self.storage.local_names.entry(view.column.root);
            known.or_insert_with(|| name.into());
        }
        if let Pointer::Host(Address { variable, .. }) = &mut pointer {
            let is_target = fir::declares(ir, op, "target");
            variable.may_alias |=
                is_target || matches!(ty, FirType::Ptr(_)) || self.is_overlaid(op, target)?;
            variable.is_dummy |= !ir.operand_group(op, "dummy_scope").is_empty();
            variable.is_declared |= ir.attr(op, "acc.declare").is_some();
            if variable.name.is_empty() {
                variable.name = name.into();
            }
        }
        if let &FirType::Character { bytes, length } = target
            && let (None, &[length]) = (length, ir.operand_group(op, "typeparams"))
        {
            let length = self.index(length)?;
            return self.letters(pointer, bytes, length).map(Meaning::Pointer);
        }
        if matches!(pointer, Pointer::Null) {
            return Ok(Meaning::Pointer(pointer));
        }
        let (lower, extents) = self.shape(ir.operand_group(op, "shape"), target)?;
        let is_dummy = self.frame.callers > 0 && !ir.operand_group(op, "dummy_scope").is_empty();
        let association = if is_dummy {
            Association::Sequence
        } else {
            Association::Section
        };
        let pointer = self.shaped(pointer, target.element(), &extents, association)?;
        self.note_lower_bounds(&pointer, &lower);
        Ok(Meaning::Pointer(pointer))
    }

    /// Whether `declare` is of a variable in a COMMON block that the region's procedures divide in
    /// different ways.
    fn is_overlaid(&mut self, declare: Op, ty: &FirType) -> Result<bool> {
        let ir = self.fir();
        let &[block] = ir.operand_group(declare, "storage") else {
            return Ok(false);
        };
        let Pointer::Host(block) = self.pointer(block)? else {
            return Ok(false);
        };
        let key = block.variable.key;
        let start = ir.get(declare, "storage_offset").unwrap_or(0);
        let layout = self.types.layout(ty);
        let end = layout.map_or(i64::MAX, |(bytes, _)| start + bytes);
        let storage = &mut self.storage;
        let members = storage.members.entry(key.clone()).or_default();
        // Members that start at one place count as one variable anyway.
        let overlaps = |it: &Range<i64>| it.start != start && it.start < end && start < it.end;
        if members.iter().any(overlaps) {
            storage.is_stale |= storage.facts.overlaid.insert(key.clone());
        }
        members.insert(start..end);
        Ok(storage.facts.overlaid.contains(&key))
    }

    /// A parameter of the region.
    pub(super) fn parameter(
        &mut self,
        address: Value,
        variable: Variable,
        ty: &FirType,
    ) -> Result<Meaning> {
        let pointer = Pointer::Host(Address::new(address, variable));
        if ty.is_box() {
            self.load(pointer, ty)
        } else {
            Ok(Meaning::Pointer(pointer))
        }
    }

    /// The lower bounds and the extents that a shape operand gives an array. Extents that it lacks
    /// come from the type.
    fn shape(&mut self, operand: &[Value], ty: &FirType) -> Result<(Values, Values)> {
        let (lower, mut extents) = self.bounds(operand, ty.extents().len())?;
        if extents.is_empty() {
            extents = self.static_extents(ty)?;
        }
        Ok((lower, extents))
    }

    fn bounds(&mut self, operand: &[Value], rank: usize) -> Result<(Values, Values)> {
        let shape = operand.first().map(|&shape| self.meaning(shape));
        let (mut lower, extents) = match shape.transpose()? {
            Some(Meaning::Shape { lower, extents }) => (lower, extents),
            _ => Default::default(),
        };
        lower.resize(rank.max(lower.len()).max(extents.len()), self.e.index(1));
        Ok((lower, extents))
    }

    /// The array that `op` takes as its first operand, and the lower bounds that its second gives
    /// it.
    fn array_operand(&mut self, op: Op) -> Result<(Pointer, Values, FirType)> {
        let ir = self.fir();
        let base = ir.operand(op, 0);
        let shape = ir.operand_group(op, "shape");
        let ty = self.type_of(base);
        let target = ty.target().ok_or_else(|| self.unsupported_type(&ty))?;
        let pointer = self.pointer(base)?;
        let (pointer, lower) = if ty.is_box() {
            (pointer, self.bounds(shape, target.extents().len())?.0)
        } else {
            let (lower, extents) = self.shape(shape, target)?;
            let array = self.shaped(pointer, target.element(), &extents, Association::Section)?;
            (array, lower)
        };
        self.note_lower_bounds(&pointer, &lower);
        Ok((pointer, lower, target.clone()))
    }

    /// `fir.embox` and `fir.rebox`.
    pub(super) fn describe_array(&mut self, op: Op) -> Result<Meaning> {
        let ir = self.fir();
        let (mut pointer, mut lower, ty) = self.array_operand(op)?;
        if let Some(slice) = self.slice_of(op)? {
            let mut subscripts = Vec::new();
            for (triple, &lower) in ir.operand_group(slice, "triples").chunks(3).zip(&lower) {
                let first = self.index(triple[0])?;
                let range = self
                    .range_of(triple)?
                    .map(|[last, step]| [self.e.trip_count([first, last, step]), step]);
                subscripts.push(Subscript {
                    first: self.e.compute(|b| b.sub(first, lower)),
                    range,
                });
            }
            pointer = self.section(pointer, &subscripts)?;
            pointer = self.follow_path(pointer, slice, ty.element())?;
            lower = self.bounds(&[], pointer.axes().len())?.0;
        } else if ir.kind(op) == fir::REBOX {
            let (_, extents) = self.bounds(ir.operand_group(op, "shape"), 0)?;
            if !extents.is_empty() {
                pointer = self.shaped(pointer, ty.element(), &extents, Association::Sequence)?;
                lower.truncate(extents.len());
            }
        }
        Ok(Meaning::Descriptor(Descriptor { pointer, lower }))
    }

    pub(super) fn array_element(&mut self, op: Op) -> Result<Meaning> {
        let ir = self.fir();
        let (pointer, lower, ty) = self.array_operand(op)?;
        let slice = self.slice_of(op)?;
        let mut indices = Values::new();
        let subscripts = ir.operand_group(op, "indices");
        for (number, (&subscript, &lower)) in subscripts.iter().zip(&lower).enumerate() {
            let subscript = self.index(subscript)?;
            let mut index = self.e.compute(|b| b.sub(subscript, lower));
            if let Some(triple) =
                slice.and_then(|slice| ir.operand_group(slice, "triples").chunks(3).nth(number))
                && let Some([_, step]) = self.range_of(triple)?
            {
                let first = self.index(triple[0])?;
                let skipped = self.e.compute(|b| b.sub(first, lower));
                index = self.e.advance(skipped, index, step);
            }
            indices.push(index);
        }
        let mut element = self.element(pointer, &indices)?;
        if let Some(slice) = slice {
            element = self.follow_path(element, slice, ty.element())?;
        }
        Ok(Meaning::Pointer(element))
    }

    fn slice_of(&self, op: Op) -> Result<Option<Op>> {
        let ir = self.fir();
        let slice = fir::clause(ir, op, "slice").and_then(|it| ir.defined_by(it, fir::SLICE));
        match slice {
            Some(slice) if !ir.operand_group(slice, "substr").is_empty() => {
                Err(self.refusal("an array of substrings is not supported"))
            }
            _ => Ok(slice),
        }
    }

    /// The upper bound and the step of a triple, unless it is a single subscript.
    fn range_of(&mut self, triple: &[Value]) -> Result<Option<[Value; 2]>> {
        if self.fir().defined_by(triple[1], fir::UNDEFINED).is_some() {
            return Ok(None);
        }
        Ok(Some([self.index(triple[1])?, self.index(triple[2])?]))
    }

    /// The components that a slice names after its triples, as in `particles%position(1)`.
    fn follow_path(&mut self, pointer: Pointer, slice: Op, element: &FirType) -> Result<Pointer> {
        let path = self.fir().operand_group(slice, "fields");
        let steps = vec![DYNAMIC_INDEX; path.len()];
        self.descend(pointer, element.clone(), &steps, path)
    }

    pub(super) fn coordinate(&mut self, op: Op) -> Result<Meaning> {
        let ir = self.fir();
        let (&base, operands) = ir.operands(op).split_first().expect("it has a base");
        let pointer = self.pointer(base)?;
        let ty = self.type_of(base);
        let target = ty.target().ok_or_else(|| self.unsupported_type(&ty))?;
        // The variables of a common block or an equivalence lie at offsets into an array of bytes.
        if let (Pointer::Host(block), &[offset]) = (&pointer, operands)
            && *target.element() == FirType::Number(Type::I8)
            && let Some(offset) = ir.constant_int(offset)
        {
            let mut member = block.clone();
            member.value = self.e.offset(block.value, offset);
            member.variable = block.variable.reach(&format!("+{offset}"));
            member.variable.name = "".into();
            return Ok(Meaning::Pointer(Pointer::Host(member)));
        }
        let stated = ir.attr(op, "field_indices").and_then(Attr::as_dense_array);
        let steps = stated.map_or_else(|| vec![DYNAMIC_INDEX; operands.len()], Vec::from);
        self.descend(pointer, target.clone(), &steps, operands)
            .map(Meaning::Pointer)
    }

    /// Takes a component or an element for each of `steps`, with subscripts that count from 0.
    fn descend(
        &mut self,
        mut pointer: Pointer,
        mut ty: FirType,
        mut steps: &[i64],
        mut operands: &[Value],
    ) -> Result<Pointer> {
        let ir = self.fir();
        while let Some(&step) = steps.first() {
            let rank = ty.extents().len();
            if rank > 0 {
                let subscripts = operands
                    .split_off(..rank)
                    .ok_or_else(|| self.unsupported_type(&ty))?;
                let indices = self.indices(subscripts)?;
                let array = self.as_typed(pointer, &ty)?;
                pointer = self.element(array, &indices)?;
                ty = ty.element().clone();
                steps = steps.get(rank..).unwrap_or_default();
                continue;
            }
            let number = match (step, &ty) {
                (0.., _) => Some(step as usize),
                (_, record) => operands.split_off_first().and_then(|&operand| {
                    match (ir.defined_by(operand, fir::FIELD_INDEX), record) {
                        (Some(field), FirType::Record(record)) => {
                            self.field_number(record, ir.attr(field, "field_id")?)
                        }
                        _ => ir.constant_int(operand).map(|number| number as usize),
                    }
                }),
            };
            let number = number.ok_or_else(|| self.unsupported_type(&ty))?;
            pointer = self.component(pointer, &ty, number)?;
            ty = components(self.types, &ty).expect("it has parts")[number].clone();
            steps = &steps[1..];
        }
        Ok(pointer)
    }

    pub(super) fn field_number(&self, record: &str, name: &Attr) -> Option<usize> {
        self.types
            .fields(record)
            .iter()
            .position(|field| Some(&*field.name) == name.as_str())
    }

    /// A lower bound, an extent and a stride in bytes. `wanted` counts from 0.
    pub(super) fn dimension(&mut self, array: Value, wanted: Value) -> Result<[Value; 3]> {
        let Descriptor { pointer, lower } = self.descriptor(array)?;
        let zero = self.e.index(0);
        let one = self.e.index(1);
        let Pointer::View(view) = pointer else {
            return Ok([one, zero, zero]);
        };
        let mut chosen = [one, zero, zero];
        let dimensions = lower.iter().zip(&view.axes).zip(self.byte_strides(&view)?);
        for (number, ((&lower, axis), stride)) in (0..).zip(dimensions) {
            let number = self.e.index(number);
            let is_it = self.e.compute(|b| b.cmpi(IntPredicate::Eq, wanted, number));
            for (chosen, part) in chosen.iter_mut().zip([lower, axis.extent, stride]) {
                *chosen = self.e.compute(|b| b.select(is_it, part, *chosen));
            }
        }
        Ok(chosen)
    }
}
