//! What flang's runtime library does with whole arrays. Its routines put their results in new
//! memory.

use gangplank_frontend::dialects::{arith, math};
use gangplank_frontend::enums::{FloatPredicate, IntPredicate};
use gangplank_frontend::{Attr, Builder, OpKind, Result, Type, Value, Values};

use super::Translator;
use super::value::{Axis, Descriptor, Meaning, Pointer, View};
use crate::fir::{DEFAULT_VALUE, FirType, scalar};

impl Translator<'_> {
    /// `norm2`, in units of the largest element so that no square overflows.
    pub(super) fn norm(&mut self, array: Value) -> Result<Value> {
        let view = self.view_of(array)?;
        let ty = scalar(&view.element).ok_or_else(|| self.unsupported_type(&view.element))?;
        let limit = if ty == Type::F64 { 1e300 } else { 1e30 };
        let [zero, least, most] =
            [0.0, 1.0 / limit, limit].map(|number| self.e.b().float(number, ty));
        let largest = self.fold(&view, least, arith::MAXNUMF, &|b, x| b.unary(math::ABSF, x))?;
        let unit = self.e.b().binary(arith::MINNUMF, largest, most);
        let squares = self.fold(&view, zero, arith::ADDF, &|b, x| {
            let scaled = b.binary(arith::DIVF, x, unit);
            b.binary(arith::MULF, scaled, scaled)
        })?;
        let root = self.e.b().unary(math::SQRT, squares);
        Ok(self.e.b().binary(arith::MULF, root, unit))
    }

    fn fold(
        &mut self,
        view: &View,
        start: Value,
        kind: OpKind,
        term: &dyn Fn(&mut Builder, Value) -> Value,
    ) -> Result<Value> {
        let total = self.e.cell(self.e.position, start);
        let ty = self.e.ir.ty(start);
        self.e.name(total, Attr::string("result"));
        self.for_each_index(&view.extents(), &mut |this, indices| {
            let element = this.load_element(view, indices, ty)?;
            let b = &mut this.e.b();
            let part = term(b, element);
            let old = b.load(total, &[]);
            let new = b.binary(kind, old, part);
            b.store(new, total, &[]);
            Ok(())
        })?;
        Ok(self.e.b().load(total, &[]))
    }

    pub(super) fn view_of(&mut self, value: Value) -> Result<View> {
        match self.pointer(value)? {
            Pointer::View(view) => Ok(view),
            _ => Err(self.unknown_shape()),
        }
    }

    /// Has the descriptor at `holder` describe a new array.
    pub(super) fn new_result(
        &mut self,
        holder: Value,
        element: &FirType,
        extents: &[Value],
    ) -> Result<View> {
        let result = self.local_root(element, extents)?;
        let holder = self.pointer(holder)?;
        let lower = Values::from_elem(self.e.index(1), extents.len());
        let pointer = Pointer::View(result.clone());
        self.store_descriptor(Descriptor { pointer, lower }, holder)?;
        Ok(result)
    }

    pub(super) fn element_type(&self, array: Value) -> FirType {
        let ty = self.original_type(array);
        ty.target().unwrap_or(&ty).element().clone()
    }

    /// `dimension` counts from 0. An empty one starts at 1.
    pub(super) fn lower_and_extent(
        &mut self,
        array: Value,
        dimension: Value,
    ) -> Result<[Value; 2]> {
        let [lower, extent, _] = self.dimension(array, dimension)?;
        let one = self.e.index(1);
        let has_elements = self.e.is_nonzero(extent);
        Ok([
            self.e.compute(|b| b.select(has_elements, lower, one)),
            extent,
        ])
    }

    /// `lbound` or `ubound` without `dim`, into an array of the caller's.
    pub(super) fn all_bounds(&mut self, result: Value, array: Value, is_upper: bool) -> Result<()> {
        let result = self.view_of(result)?;
        let ty = scalar(&result.element).ok_or_else(|| self.unsupported_type(&result.element))?;
        for number in 0..self.pointer(array)?.axes().len() as i64 {
            let number = self.e.index(number);
            let [lower, extent] = self.lower_and_extent(array, number)?;
            let last = self.e.offset(extent, -1);
            let bound = if is_upper {
                self.e.compute(|b| b.add(lower, last))
            } else {
                lower
            };
            let bound = self.convert_scalar(bound, ty, [false; 2]);
            self.element_of(&result, &[number])
                .and_then(|place| self.store_scalar(bound, &place))?;
        }
        Ok(())
    }

    pub(super) fn spread(&mut self, [holder, source, dim, copies]: [Value; 4]) -> Result<()> {
        let element = self.element_type(source);
        let mut source = self.pointer(source)?;
        let dimension = self.index(dim)?;
        let copies = self.index(copies)?;
        let zero = self.e.index(0);
        let mut extents = source.extents();
        let at = match self.e.constant(dimension) {
            Some(number @ 1..) if number as usize <= extents.len() + 1 => number as usize - 1,
            _ => {
                let message = "in device code, the `dim` of `spread` must be a constant";
                return Err(self.refusal(message));
            }
        };
        let copies = self.e.compute(|b| b.binary(arith::MAXSI, copies, zero));
        extents.insert(at, copies);
        if let Pointer::View(view) = &mut source
            && let Some(&any) = view.axes.first()
        {
            view.axes.insert(at, Axis::new(any.dimension, zero, copies));
        }
        let result = self.new_result(holder, &element, &extents)?;
        self.copy(source, Pointer::View(result), &element)
    }

    pub(super) fn findloc(&mut self, operands: &[Value], has_dim: bool) -> Result<()> {
        let &[holder, array, wanted, kind, .., mask, back] = operands else {
            unreachable!("flang's runtime takes these")
        };
        let element = self.element_type(array);
        let array = self.view_of(array)?;
        let kind = self.number(kind).map(|kind| self.e.constant(kind))?;
        let is_plain = self.element_type(wanted) == element;
        let (&[Axis { extent, .. }], Some(ty), Some(kind), true) =
            (&array.axes[..], scalar(&element), kind, is_plain)
        else {
            return Err(self.refusal(
                "in device code, `findloc` needs an array of rank 1 and a value of its type",
            ));
        };
        let wanted = self.pointer(wanted)?;
        let wanted = self.load_number(wanted, &element)?;
        let mask_type = self.element_type(mask);
        let mask = self.pointer(mask)?;
        let back = self.number(back)?;
        let zero = self.e.index(0);
        let one = self.e.index(1);
        let found = self.e.cell(self.e.position, zero);
        self.for_each_index(&[extent], &mut |this, index| {
            let value = this.load_element(&array, index, ty)?;
            let mut matches = if ty.is_float() {
                this.e.b().cmpf(FloatPredicate::Oeq, value, wanted)
            } else {
                this.e.compute(|b| b.cmpi(IntPredicate::Eq, value, wanted))
            };
            if !matches!(mask, Pointer::Null) {
                let flag = this.element(mask.clone(), &index[..mask.axes().len()])?;
                let flag = this.load_number(flag, &mask_type)?;
                let flag = this.e.is_nonzero(flag);
                matches = this.e.compute(|b| b.and(matches, flag));
            }
            let b = &mut this.e.b();
            let earlier = b.load(found, &[]);
            let here = b.add(index[0], one);
            let is_first = b.cmpi(IntPredicate::Eq, earlier, zero);
            let is_wanted = b.or(is_first, back);
            let is_taken = b.and(matches, is_wanted);
            let place = b.select(is_taken, here, earlier);
            b.store(place, found, &[]);
            Ok(())
        })?;
        let integer = Type::int(8 * kind as u32);
        let place = self.e.b().load(found, &[]);
        let extents: &[Value] = if has_dim { &[] } else { &[one] };
        let result = self.new_result(holder, &FirType::Number(integer), extents)?;
        let place = self.convert_scalar(place, integer, [false; 2]);
        self.store_scalar(place, &result)
    }

    pub(super) fn load_number(&mut self, pointer: Pointer, ty: &FirType) -> Result<Value> {
        match self.load(pointer, ty)? {
            Meaning::Data(parts) if parts.len() == 1 => Ok(parts[0]),
            _ => Err(self.unsupported_type(ty)),
        }
    }

    pub(super) fn start_constructor(&mut self, state: Value, holder: Value) -> Result<()> {
        let ty = self.original_type(holder);
        let holder = self.pointer(holder)?;
        let descriptor = self.load_descriptor(holder, ty.target().unwrap_or(&ty))?;
        let Pointer::View(array) = descriptor.pointer else {
            return Err(self.refusal(
                "in device code, the size of an array constructor must be known before its values",
            ));
        };
        let zero = self.e.index(0);
        let count = self.e.cell(self.e.position, zero);
        self.constructors.insert(state, (array, count));
        Ok(())
    }

    /// Adds a scalar or an array.
    pub(super) fn extend_constructor(&mut self, state: Value, values: Value) -> Result<()> {
        let known = self.constructors.get(&state).cloned();
        let (mut part, count) = known.ok_or_else(|| self.varying_pointer())?;
        let source = self.pointer(values)?;
        let element = part.element.clone();
        let one = self.e.index(1);
        if self.element_type(values) != element {
            return Err(self.refusal(
                "in device code, the strings of an array constructor must have one length",
            ));
        }
        let extents = source.extents();
        part.first[0] = self.e.b().load(count, &[]);
        part.axes = self.along(0, one, &extents);
        let size = self.e.compute(|b| b.product(extents));
        let end = self.e.compute(|b| b.add(part.first[0], size));
        self.e.b().store(end, count, &[]);
        self.copy(source, Pointer::View(part), &element)
    }

    /// Gives the components of each element their default values.
    pub(super) fn initialize(&mut self, variable: Pointer, element: &FirType) -> Result<()> {
        let FirType::Record(record) = element else {
            return Ok(());
        };
        let (scope, name) = record
            .rsplit_once('T')
            .ok_or_else(|| self.unsupported_type(element))?;
        if name.contains('K') {
            return Err(
                self.refusal("device code can't give a type with parameters its default values")
            );
        }
        for (number, field) in self.types.fields(record).iter().enumerate() {
            let symbol = format!("{scope}{DEFAULT_VALUE}{name}.{}", field.name);
            let ty = field.ty.element();
            let part = self.component(variable.clone(), element, number)?;
            if ty.is_box() {
                if let Pointer::View(view) = &part
                    && view.first.is_empty()
                    && self.variable(view.column.root).is_none()
                {
                    self.store(Meaning::Pointer(Pointer::Null), part, ty)?;
                }
            } else if self.units.get(self.frame.unit).symbol(&symbol).is_some() {
                let Meaning::Pointer(value) = self.global(&symbol)? else {
                    unreachable!("a global is an address")
                };
                let value = self.as_typed(value, &field.ty)?;
                let part = self.as_field(part, &field.ty)?;
                self.copy(value, part, ty)?;
            } else {
                self.as_field(part, &field.ty)
                    .and_then(|part| self.initialize(part, ty))?;
            }
        }
        Ok(())
    }

    /// A component of host memory has no axes yet.
    fn as_field(&mut self, part: Pointer, ty: &FirType) -> Result<Pointer> {
        if matches!(part, Pointer::Host(_)) {
            self.as_typed(part, ty)
        } else {
            Ok(part)
        }
    }
}
