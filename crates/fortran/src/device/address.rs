//! Following pointers: to components, elements and sections, and to the same memory under another
//! shape or type.

use gangplank_frontend::enums::IntPredicate;
use gangplank_frontend::{Result, Type, Value, Values};

use super::Translator;
use super::value::{Axis, Pointer, View};
use crate::fir::{FirType, component_offset, components, scalar};

/// How an array that a pointer is to become relates to the one that it is in.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Association {
    /// It is a contiguous section, so each subscript stays in its dimension.
    Section,
    /// It takes the elements in the order of memory, as an explicit-shape dummy argument does.
    Sequence,
}

/// One subscript of a section, counted from 0.
pub struct Subscript {
    pub first: Value,
    /// The extent and the step, unless it picks one element.
    pub range: Option<[Value; 2]>,
}

impl Translator<'_> {
    pub(super) fn static_extents(&mut self, ty: &FirType) -> Result<Values> {
        let extents = ty.extents().iter().map(|&it| Some(self.e.index(it?)));
        let extents: Option<Values> = extents.collect();
        extents.ok_or_else(|| self.unknown_shape())
    }

    /// `pointer` as one to elements of this type, in an array of these extents.
    pub(super) fn shaped(
        &mut self,
        pointer: Pointer,
        element: &FirType,
        extents: &[Value],
        association: Association,
    ) -> Result<Pointer> {
        Ok(match self.retyped(pointer, element)? {
            Pointer::Host(address) if !extents.is_empty() => {
                Pointer::View(self.host_root(&address, element, extents, None)?)
            }
            Pointer::View(view)
                if !extents.is_empty() && view.element != *element && scalar(element).is_none() =>
            {
                return Err(self.refusal(
                    "an array of strings with another length than its actual argument is not \
                     supported",
                ));
            }
            Pointer::View(view) => Pointer::View(self.reshaped(view, extents, association)?),
            other => other,
        })
    }

    /// The characters of a string serve for any other string.
    fn retyped(&mut self, pointer: Pointer, wanted: &FirType) -> Result<Pointer> {
        let Pointer::View(view) = &pointer else {
            return Ok(pointer);
        };
        let is_alike = match (&view.element, wanted) {
            (found, _) if found == wanted => true,
            (_, FirType::Other(name)) => &**name == "none",
            (found, FirType::Character { .. }) if found.is_letter() => true,
            (found, _) => scalar(found).is_some() && scalar(found) == scalar(wanted),
        };
        if is_alike {
            return Ok(pointer);
        }
        if self.starts_with(&view.element, wanted) {
            let element = view.element.clone();
            let inner = self.component(pointer, &element, 0)?;
            return self.retyped(inner, wanted);
        }
        let mut address = self
            .host_address(view)?
            .ok_or_else(|| self.refusal("this uses memory under two types"))?;
        let written = View {
            copy: 0,
            ..view.clone()
        };
        // Either name may be the one that is written.
        self.note_write(&written, false);
        address.variable.may_alias = true;
        Ok(Pointer::Host(address))
    }

    /// The string at `pointer` as an array of characters, unless it is known to be just one.
    pub(super) fn letters(
        &mut self,
        pointer: Pointer,
        bytes: u32,
        length: Value,
    ) -> Result<Pointer> {
        let letter = FirType::letter(bytes);
        let extents: &[Value] = match &pointer {
            Pointer::View(view) if view.element == letter && view.array.is_empty() => &[],
            _ => &[length],
        };
        self.shaped(pointer, &letter, extents, Association::Section)
    }

    fn starts_with(&self, outer: &FirType, inner: &FirType) -> bool {
        match (outer, inner) {
            (FirType::Character { .. }, FirType::Character { .. }) => true,
            (FirType::Number(_), _) => false,
            _ => components(self.types, outer).is_some_and(|all| {
                let first = all.first().map(FirType::element);
                first.is_some_and(|first| first == inner || self.starts_with(first, inner))
            }),
        }
    }

    fn reshaped(
        &mut self,
        mut view: View,
        extents: &[Value],
        association: Association,
    ) -> Result<View> {
        let zero = self.e.index(0);
        let one = self.unit_step(&view)?;
        // flang makes one row of a whole array to fill it.
        let is_section = association == Association::Section && view.axes.len() <= extents.len();
        if !view.axes.is_empty() {
            view.taken_from = view.axes.drain(..).map(|axis| (axis, zero)).collect();
        }
        if extents.is_empty() {
            return Ok(view);
        }
        if view.array.is_empty() {
            return Err(self.refusal("a scalar is used as an array here"));
        }
        let mut source = std::mem::take(&mut view.taken_from);
        if source.is_empty() {
            let (sizes, ..) = self.geometry(&view.column)?;
            let whole = |at: usize| (Axis::new(at, one, sizes[at]), view.first[at]);
            source = view.array.clone().rev().map(whole).collect();
        }
        view.axes = source.iter().map(|part| part.0).collect();
        if extents.len() <= source.len() && (is_section || self.stays_in_rows(&source, extents)) {
            view.axes.truncate(extents.len());
            for (axis, &extent) in view.axes.iter_mut().zip(extents) {
                self.note_section(extent, std::mem::replace(&mut axis.extent, extent));
            }
            return Ok(view);
        }
        let dimension = view.axes[0].dimension;
        let step = view.axes[0].step;
        let even = self.along(dimension, step, &view.extents());
        if view.axes == even {
            return Ok(View {
                axes: self.along(dimension, step, extents),
                ..view
            });
        }
        let is_contiguous = self.is_contiguous(&view)?;
        self.assert(
            is_contiguous,
            "an array that is not contiguous is passed to a dummy argument of another shape",
        );
        Ok(View {
            axes: self.along(view.array.end - 1, one, extents),
            overruns: view.array.len() > 1,
            ..view
        })
    }

    /// Whether an array of `extents` that starts at these indices along these axes is sure to be a
    /// section.
    fn stays_in_rows(&self, source: &[(Axis, Value)], extents: &[Value]) -> bool {
        let fits = |(number, (&(axis, index), &extent)): (usize, (&(Axis, Value), &Value))| {
            let is_last = number + 1 == extents.len();
            let sizes = self.e.constant(extent).zip(self.e.constant(axis.extent));
            let is_shorter = sizes.is_some_and(|(a, b)| (0..=b).contains(&a));
            let starts_row = self.e.constant(index) == Some(0);
            is_last && number + 1 == source.len()
                || starts_row && (extent == axis.extent || is_last && is_shorter)
        };
        source.iter().zip(extents).enumerate().all(fits)
    }

    /// The axes of an array whose elements, in Fortran's order, are `step` apart in one dimension.
    pub(super) fn along(
        &mut self,
        dimension: usize,
        mut step: Value,
        extents: &[Value],
    ) -> Vec<Axis> {
        let axis = |&extent: &Value| {
            let axis = Axis::new(dimension, step, extent);
            step = self.e.compute(|b| b.mul(step, extent));
            axis
        };
        extents.iter().map(axis).collect()
    }

    /// The distance in bytes between neighbours along each axis.
    pub(super) fn byte_strides(&mut self, view: &View) -> Result<Values> {
        let (_, strides, _) = self.geometry(&view.column)?;
        let stride = |axis: &Axis| {
            self.e
                .compute(|b| b.mul(axis.step, strides[axis.dimension]))
        };
        Ok(view.axes.iter().map(stride).collect())
    }

    pub(super) fn is_contiguous(&mut self, view: &View) -> Result<Value> {
        let extents = view.extents();
        let found = self.byte_strides(view)?;
        let dense = self.dense_strides(&view.element, &extents)?;
        let mut all = self.e.int(1, Type::I1);
        let two = self.e.index(2);
        for ((found, dense), extent) in found.into_iter().zip(dense).zip(extents) {
            if found != dense {
                all = self.e.compute(|b| {
                    let agrees = b.cmpi(IntPredicate::Eq, found, dense);
                    let is_moot = b.cmpi(IntPredicate::Slt, extent, two);
                    let holds = b.or(agrees, is_moot);
                    b.and(all, holds)
                });
            }
        }
        Ok(all)
    }

    /// One of the [`components`] of each element. The axes of an array component come before any
    /// that there are.
    pub(super) fn component(
        &mut self,
        pointer: Pointer,
        of: &FirType,
        number: usize,
    ) -> Result<Pointer> {
        let ty = components(self.types, of)
            .and_then(|all| all.into_iter().nth(number))
            .ok_or_else(|| self.unsupported_type(of))?;
        match self.retyped(pointer, of)? {
            Pointer::Null => Ok(Pointer::Null),
            Pointer::Host(mut address) => {
                let offset = component_offset(self.types, of, number)
                    .ok_or_else(|| self.unsupported_type(of))?;
                let variable = &mut address.variable;
                *variable = variable.reach(&format!(".{number}"));
                if let FirType::Record(record) = of {
                    let field = &self.types.fields(record)[number].name;
                    variable.name = format!("{}%{field}", variable.name).into();
                    variable.is_whole = false;
                }
                let inside = self.e.offset(address.value, offset);
                address.value = self.unless_null(address.value, inside);
                Ok(Pointer::Host(address))
            }
            Pointer::View(view) if view.element != *of => {
                let extents = self.static_extents(&ty)?;
                self.reshaped(view, &extents, Association::Sequence)
                    .map(Pointer::View)
            }
            Pointer::View(mut view) => {
                let extents = self.static_extents(&ty)?;
                let zero = self.e.index(0);
                let step = self.e.index(1);
                view.column.path.push(number);
                view.element = ty.element().clone();
                if !extents.is_empty() {
                    view.array = view.first.len()..view.first.len() + extents.len();
                    view.first.resize(view.array.end, zero);
                    let inner = view.array.clone().rev().zip(extents);
                    let inner = inner.map(|(at, extent)| Axis::new(at, step, extent));
                    view.axes.splice(..0, inner);
                }
                Ok(Pointer::View(view))
            }
        }
    }

    /// Applies `subscripts` to the first axes.
    pub(super) fn section(
        &mut self,
        pointer: Pointer,
        subscripts: &[Subscript],
    ) -> Result<Pointer> {
        let mut view = match pointer {
            Pointer::View(view) if view.axes.len() >= subscripts.len() => view,
            Pointer::Null => return Ok(pointer),
            // The only character of a string.
            Pointer::View(ref view) if view.element.is_letter() => return Ok(pointer),
            _ if subscripts.is_empty() => return Ok(pointer),
            _ => return Err(self.unknown_shape()),
        };
        if !subscripts.is_empty() {
            let indices = subscripts.iter().map(|subscript| subscript.first);
            view.taken_from = view.axes.iter().copied().zip(indices).collect();
        }
        let mut kept = Vec::new();
        let axes: Vec<Axis> = view.axes.drain(..subscripts.len()).collect();
        for (axis, subscript) in axes.into_iter().zip(subscripts) {
            if subscript.range.is_none() {
                self.check_in_pool(&view, &axis, subscript.first);
            }
            let first = &mut view.first[axis.dimension];
            *first = self.e.advance(*first, subscript.first, axis.step);
            if let Some([extent, by]) = subscript.range {
                self.note_section(extent, axis.extent);
                let step = self.e.compute(|b| b.mul(axis.step, by));
                kept.push(Axis::new(axis.dimension, step, extent));
            }
        }
        view.axes.splice(..0, kept);
        Ok(Pointer::View(view))
    }

    /// `indices` count from 0.
    pub(super) fn element(&mut self, pointer: Pointer, indices: &[Value]) -> Result<Pointer> {
        let subscripts: Vec<_> = indices
            .iter()
            .map(|&first| Subscript { first, range: None })
            .collect();
        self.section(pointer, &subscripts)
    }

    /// `pointer` with the axes that its type gives it, unless it has some.
    pub(super) fn as_typed(&mut self, pointer: Pointer, ty: &FirType) -> Result<Pointer> {
        if pointer.axes().len() >= ty.extents().len() && !pointer.axes().is_empty() {
            return self.retyped(pointer, ty.element());
        }
        if let (Pointer::View(_), [None | Some(1)]) = (&pointer, ty.extents())
            && let &FirType::Character { bytes, .. } = ty.element()
            && ty.element().is_letter()
        {
            let unknown = self.e.index(-1);
            return self.letters(pointer, bytes, unknown);
        }
        let extents = self.static_extents(ty)?;
        self.shaped(pointer, ty.element(), &extents, Association::Section)
    }

    /// A view for each column of numbers in the variable of type `ty` at `pointer`, with an axis
    /// for each dimension.
    pub(super) fn columns(&mut self, pointer: Pointer, ty: &FirType) -> Result<Vec<View>> {
        let pointer = if ty.extents().is_empty() {
            pointer
        } else {
            self.as_typed(pointer, ty)?
        };
        let element = ty.element();
        if scalar(element).is_some() {
            return Ok(match self.retyped(pointer, element)? {
                Pointer::Null => Vec::new(),
                Pointer::Host(address) => vec![self.host_root(&address, element, &[], None)?],
                Pointer::View(view) => vec![view],
            });
        }
        let mut all = Vec::new();
        let parts =
            components(self.types, element).ok_or_else(|| self.unsupported_type(element))?;
        for (number, part) in parts.iter().enumerate() {
            let component = self.component(pointer.clone(), element, number)?;
            all.extend(self.columns(component, part)?);
        }
        Ok(all)
    }
}
