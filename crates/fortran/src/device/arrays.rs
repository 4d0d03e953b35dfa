//! What flang's runtime library does with whole arrays. Its routines put their results in new
//! memory.

use gangplank_frontend::dialects::{arith, math};
use gangplank_frontend::enums::{FloatPredicate, IntPredicate};
use gangplank_frontend::{Attr, Builder, OpKind, Result, Type, Value, Values};

use super::Translator;
use super::value::{Axis, Descriptor, Meaning, Pointer, View, scalar};
use crate::fir::FirType;

/// What the name of the constant that holds a component's default value has after its scope.
pub const DEFAULT_VALUE: &str = "E.di.";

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
        self.for_each_index(
            &view.axes.iter().map(|axis| axis.extent).collect::<Values>(),
            &mut |this, indices| {
                let element = this
                    .element_of(view, indices)
                    .and_then(|element| this.load_scalar(&element, ty))?;
                let b = &mut this.e.b();
                let part = term(b, element);
                let old = b.load(total, &[]);
                let new = b.binary(kind, old, part);
                b.store(new, total, &[]);
                Ok(())
            },
        )?;
        Ok(self.e.b().load(total, &[]))
    }

    pub(super) fn view_of(&mut self, value: Value) -> Result<View> {
        match self.pointer(value)? {
            Pointer::View(view) => Ok(view),
            _ => Err(self.refusal("the shape of this array can't be found")),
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
        self.store(
            Meaning::Descriptor(Descriptor {
                pointer: Pointer::View(result.clone()),
                lower,
            }),
            holder,
            element,
        )?;
        Ok(result)
    }

    fn element_type(&self, array: Value) -> FirType {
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
        Ok([self.e.select(has_elements, lower, one), extent])
    }

    /// `lbound` or `ubound` without `dim`, into an array of the caller's.
    pub(super) fn all_bounds(&mut self, operands: &[Value], is_upper: bool) -> Result<()> {
        let result = self.view_of(operands[0])?;
        let ty = scalar(&result.element).ok_or_else(|| self.unsupported_type(&result.element))?;
        for number in 0..self.pointer(operands[1])?.axes().len() as i64 {
            let number = self.e.index(number);
            let [lower, extent] = self.lower_and_extent(operands[1], number)?;
            let last = self.e.offset(extent, -1);
            let bound = if is_upper {
                self.e.add(lower, last)
            } else {
                lower
            };
            let bound = self.convert_scalar(bound, ty, [false; 2]);
            self.element_of(&result, &[number])
                .and_then(|place| self.store_scalar(bound, &place))?;
        }
        Ok(())
    }

    pub(super) fn spread(&mut self, operands: &[Value]) -> Result<()> {
        let mut source = self.pointer(operands[1])?;
        let element = self.element_type(operands[1]);
        let dimension = self.index(operands[2])?;
        let copies = self.index(operands[3])?;
        let zero = self.e.index(0);
        let mut extents: Values = source.axes().iter().map(|axis| axis.extent).collect();
        let at = self
            .e
            .constant(dimension)
            .map(|number| number as usize)
            .filter(|at| (1..=extents.len() + 1).contains(at));
        let at = at.ok_or_else(|| {
            self.refusal("in device code, the `dim` of `spread` must be a constant")
        })? - 1;
        extents.insert(at, self.e.binary(arith::MAXSI, copies, zero));
        if let Pointer::View(view) = &mut source
            && let Some(&any) = view.axes.first()
        {
            view.axes.insert(
                at,
                Axis {
                    step: zero,
                    extent: extents[at],
                    ..any
                },
            );
        }
        let result = self.new_result(operands[0], &element, &extents)?;
        self.copy(source, Pointer::View(result), &element)
    }

    pub(super) fn findloc(&mut self, operands: &[Value], has_dim: bool) -> Result<()> {
        let array = self.view_of(operands[1])?;
        let element = self.element_type(operands[1]);
        let kind = self.number(operands[3])?;
        let &[mask, back] = operands.last_chunk().expect("they come last");
        let is_plain = self.element_type(operands[2]) == element;
        let (&[Axis { extent, .. }], Some(ty), Some(kind), true) = (
            &array.axes[..],
            scalar(&element),
            self.e.constant(kind),
            is_plain,
        ) else {
            return Err(self.refusal(
                "in device code, `findloc` needs an array of rank 1 and a value of its type",
            ));
        };
        let wanted = self
            .pointer(operands[2])
            .and_then(|wanted| self.load_number(wanted, &element))?;
        let mask_type = self.element_type(mask);
        let mask = self.pointer(mask)?;
        let back = self.number(back)?;
        let zero = self.e.index(0);
        let one = self.e.index(1);
        let found = self.e.cell(self.e.position, zero);
        self.for_each_index(&[extent], &mut |this, index| {
            let value = this
                .element_of(&array, index)
                .and_then(|at| this.load_scalar(&at, ty))?;
            let mut matches = match ty.is_float() {
                true => this.e.b().cmpf(FloatPredicate::Oeq, value, wanted),
                false => this.e.compare(IntPredicate::Eq, value, wanted),
            };
            if !matches!(mask, Pointer::Null) {
                let flag = this.element(mask.clone(), &index[..mask.axes().len()])?;
                let flag = this
                    .load_number(flag, &mask_type)
                    .map(|flag| this.e.is_nonzero(flag))?;
                matches = this.e.binary(arith::ANDI, matches, flag);
            }
            let earlier = this.e.b().load(found, &[]);
            let here = this.e.add(index[0], one);
            let is_first = this.e.compare(IntPredicate::Eq, earlier, zero);
            let is_wanted = this.e.binary(arith::ORI, is_first, back);
            let is_taken = this.e.binary(arith::ANDI, matches, is_wanted);
            let place = this.e.select(is_taken, here, earlier);
            this.e.b().store(place, found, &[]);
            Ok(())
        })?;
        let integer = Type::int(8 * kind as u32);
        let place = self.e.b().load(found, &[]);
        let result = self.new_result(
            operands[0],
            &FirType::Number(integer),
            &[one][..usize::from(!has_dim)],
        )?;
        let place = self.convert_scalar(place, integer, [false; 2]);
        self.store_scalar(place, &result)
    }

    pub(super) fn load_number(&mut self, pointer: Pointer, ty: &FirType) -> Result<Value> {
        match self.load(pointer, ty)? {
            Meaning::Data(parts) if parts.len() == 1 => Ok(parts[0]),
            _ => Err(self.unsupported_type(ty)),
        }
    }

    pub(super) fn start_constructor(&mut self, operands: &[Value]) -> Result<()> {
        let holder = self.pointer(operands[1])?;
        let ty = self.original_type(operands[1]);
        let Pointer::View(array) = self
            .load_descriptor(holder, ty.target().unwrap_or(&ty))?
            .pointer
        else {
            return Err(self.refusal(
                "in device code, the size of an array constructor must be known before its values",
            ));
        };
        let zero = self.e.index(0);
        self.constructors
            .insert(operands[0], (array, self.e.cell(self.e.position, zero)));
        Ok(())
    }

    /// Adds a scalar or an array.
    pub(super) fn extend_constructor(&mut self, operands: &[Value]) -> Result<()> {
        let (mut part, count) = self
            .constructors
            .get(&operands[0])
            .cloned()
            .ok_or_else(|| self.varying_pointer())?;
        let source = self.pointer(operands[1])?;
        let element = part.element.clone();
        let one = self.e.index(1);
        if self.element_type(operands[1]) != element {
            return Err(self.refusal(
                "in device code, the strings of an array constructor must have one length",
            ));
        }
        let extents: Values = source.axes().iter().map(|axis| axis.extent).collect();
        (part.first[0], part.axes) = (self.e.b().load(count, &[]), self.along(0, one, &extents));
        let size = extents
            .iter()
            .fold(one, |size, &extent| self.e.mul(size, extent));
        let end = self.e.add(part.first[0], size);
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
                if matches!(&part, Pointer::View(view) if view.first.is_empty() && self.variable(view.column.root).is_none())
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
