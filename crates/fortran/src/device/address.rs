//! Following pointers: to components, elements and sections, and to the same memory under another
//! shape or type.

use gangplank_frontend::dialects::arith;
use gangplank_frontend::enums::IntPredicate;
use gangplank_frontend::{Result, Type, Value, Values};

use super::Translator;
use super::value::{Address, Axis, Pointer, Variable, View, component_offset, components, scalar};
use crate::fir::FirType;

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
        let extents = ty
            .extents()
            .iter()
            .map(|&extent| Some(self.e.index(extent?)))
            .collect::<Option<_>>();
        extents.ok_or_else(|| self.refusal("the shape of this array can't be found"))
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
                return Err(
                    self.refusal("an array of strings with another length than its actual argument is not supported")
                );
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
            (
                FirType::Character {
                    length: Some(1), ..
                },
                FirType::Character { .. },
            ) => true,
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
        let letter = FirType::Character {
            bytes,
            length: Some(1),
        };
        let is_one = matches!(&pointer, Pointer::View(view) if view.element == letter && view.array.is_empty());
        self.shaped(
            pointer,
            &letter,
            if is_one {
                &[]
            } else {
                std::slice::from_ref(&length)
            },
            Association::Section,
        )
    }

    fn starts_with(&self, outer: &FirType, inner: &FirType) -> bool {
        let are_strings = matches!(
            (outer, inner),
            (FirType::Character { .. }, FirType::Character { .. })
        );
        let is_complex = matches!(outer, FirType::Number(_));
        let first = components(self.types, outer)
            .and_then(|all| all.into_iter().next())
            .filter(|_| !is_complex);
        are_strings
            || first.is_some_and(|first| {
                first.element() == inner || self.starts_with(first.element(), inner)
            })
    }

    fn reshaped(
        &mut self,
        mut view: View,
        extents: &[Value],
        association: Association,
    ) -> Result<View> {
        let zero = self.e.index(0);
        let one = self.e.index(1);
        // flang makes one row of a whole array to fill it.
        let association = if view.axes.len() > extents.len() {
            Association::Sequence
        } else {
            association
        };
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
            let whole = |dimension| {
                (
                    Axis {
                        dimension,
                        step: one,
                        extent: sizes[dimension],
                    },
                    view.first[dimension],
                )
            };
            source = view.array.clone().rev().map(whole).collect();
        }
        view.axes = source.iter().map(|part| part.0).collect();
        if extents.len() <= source.len()
            && (association == Association::Section || self.stays_in_rows(&source, extents))
        {
            view.axes.truncate(extents.len());
            for (axis, &extent) in view.axes.iter_mut().zip(extents) {
                self.note_section(extent, std::mem::replace(&mut axis.extent, extent));
            }
            return Ok(view);
        }
        let Axis {
            dimension, step, ..
        } = view.axes[0];
        let even = self.along(
            dimension,
            step,
            &view.axes.iter().map(|axis| axis.extent).collect::<Values>(),
        );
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
            let is_shorter = self
                .e
                .constant(extent)
                .zip(self.e.constant(axis.extent))
                .is_some_and(|(a, b)| (0..=b).contains(&a));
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
            let axis = Axis {
                dimension,
                step,
                extent,
            };
            step = self.e.mul(step, extent);
            axis
        };
        extents.iter().map(axis).collect()
    }

    /// The distance in bytes between neighbours along each axis.
    pub(super) fn byte_strides(&mut self, view: &View) -> Result<Values> {
        let (_, strides, _) = self.geometry(&view.column)?;
        Ok(view
            .axes
            .iter()
            .map(|axis| self.e.mul(axis.step, strides[axis.dimension]))
            .collect())
    }

    pub(super) fn is_contiguous(&mut self, view: &View) -> Result<Value> {
        let extents: Values = view.axes.iter().map(|axis| axis.extent).collect();
        let found = self.byte_strides(view)?;
        let dense = self.dense_strides(&view.element, &extents)?;
        let mut all = self.e.int(1, Type::I1);
        let two = self.e.index(2);
        for ((found, dense), extent) in found.into_iter().zip(dense).zip(extents) {
            if found != dense {
                let agrees = self.e.compare(IntPredicate::Eq, found, dense);
                let is_moot = self.e.compare(IntPredicate::Slt, extent, two);
                let holds = self.e.binary(arith::ORI, agrees, is_moot);
                all = self.e.binary(arith::ANDI, all, holds);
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
            Pointer::Host(Address {
                value,
                variable,
                copy,
            }) => {
                let offset = component_offset(self.types, of, number)
                    .ok_or_else(|| self.unsupported_type(of))?;
                let mut variable = variable.reach(&format!(".{number}"));
                if let FirType::Record(record) = of {
                    let name = format!(
                        "{}%{}",
                        variable.name,
                        self.types.fields(record)[number].name
                    )
                    .into();
                    variable = Variable {
                        name,
                        is_whole: false,
                        ..variable
                    };
                }
                let inside = self.e.offset(value, offset);
                Ok(Pointer::Host(Address {
                    value: self.unless_null(value, inside),
                    variable,
                    copy,
                }))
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
                    let inner = view
                        .array
                        .clone()
                        .rev()
                        .zip(extents)
                        .map(|(dimension, extent)| Axis {
                            dimension,
                            step,
                            extent,
                        });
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
            Pointer::View(View {
                element:
                    FirType::Character {
                        length: Some(1), ..
                    },
                ..
            }) => return Ok(pointer),
            _ if subscripts.is_empty() => return Ok(pointer),
            _ => return Err(self.refusal("the shape of this array can't be found")),
        };
        if !subscripts.is_empty() {
            view.taken_from = view
                .axes
                .iter()
                .zip(subscripts)
                .map(|(&axis, at)| (axis, at.first))
                .collect();
        }
        let mut kept = Vec::new();
        for (
            Axis {
                dimension,
                step,
                extent: whole,
            },
            subscript,
        ) in view.axes.drain(..subscripts.len()).zip(subscripts)
        {
            view.first[dimension] = self.e.advance(view.first[dimension], subscript.first, step);
            if let Some([extent, by]) = subscript.range {
                self.note_section(extent, whole);
                kept.push(Axis {
                    dimension,
                    step: self.e.mul(step, by),
                    extent,
                });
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
        if let (
            Pointer::View(_),
            [None | Some(1)],
            &FirType::Character {
                bytes,
                length: Some(1),
            },
        ) = (&pointer, ty.extents(), ty.element())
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
        for (number, part) in components(self.types, element)
            .ok_or_else(|| self.unsupported_type(element))?
            .iter()
            .enumerate()
        {
            let component = self.component(pointer.clone(), element, number)?;
            all.extend(self.columns(component, part)?);
        }
        Ok(all)
    }
}
