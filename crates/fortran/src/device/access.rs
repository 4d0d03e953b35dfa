//! Loads, stores and copies, of numbers and of descriptors.

use gangplank_frontend::dialects::arith;
use gangplank_frontend::{Result, Type, Value, Values};

use super::Translator;
use super::value::{Address, Descriptor, Meaning, Pointer, Variable, View};
use crate::fir::{FirType, components, descriptor, scalar, scalars};

impl Translator<'_> {
    pub(super) fn load(&mut self, pointer: Pointer, ty: &FirType) -> Result<Meaning> {
        Ok(match ty {
            FirType::Box { .. } => {
                let copy = if ty.is_pointer() { 0 } else { pointer.copy() };
                self.read_descriptor(pointer, ty)?.map_descriptors(
                    &|Descriptor { pointer, lower }| {
                        let pointer = pointer.in_copy(copy);
                        Meaning::Descriptor(Descriptor { pointer, lower })
                    },
                )
            }
            FirType::Ref(_) | FirType::Heap(_) | FirType::Ptr(_) => {
                if let Pointer::View(view) = &pointer
                    && self.variable(view.column.root).is_none()
                {
                    let content = self.read_cell(view)?;
                    return Ok(content.map_descriptors(&|it| Meaning::Pointer(it.pointer)));
                }
                let holder = self.holder(pointer)?;
                let variable = Variable {
                    is_whole: true,
                    may_alias: true,
                    ..holder.variable.reach("*")
                };
                let address = Address::new(self.word(&holder, 0), variable);
                Meaning::Pointer(Pointer::Host(address))
            }
            _ => {
                let mut values = Values::new();
                let types = self.scalars_of(ty)?;
                for (element, ty) in self.elements(pointer, ty)?.into_iter().zip(types) {
                    values.push(match element {
                        Some(element) => self.load_scalar(&element, ty)?,
                        None => self.e.zero(ty),
                    });
                }
                Meaning::Data(values)
            }
        })
    }

    pub(super) fn store(&mut self, value: Meaning, pointer: Pointer, ty: &FirType) -> Result<()> {
        match value {
            Meaning::Descriptor(content) => self.associate(content, pointer, ty),
            Meaning::Pointer(content) => self.store_descriptor(content.into(), pointer),
            Meaning::Data(values) => {
                let mut pairs = self.elements(pointer, ty)?.into_iter().zip(values);
                pairs.try_for_each(|(element, value)| {
                    element.map_or(Ok(()), |element| self.store_scalar(value, &element))
                })
            }
            _ => Err(self.refusal("device memory can't hold an address")),
        }
    }

    pub(super) fn scalars_of(&self, ty: &FirType) -> Result<Vec<Type>> {
        scalars(self.types, ty).ok_or_else(|| self.unsupported_type(ty))
    }

    /// Where each scalar of a value lies. There is none behind an absent argument, which only dead
    /// code may touch.
    fn elements(&mut self, pointer: Pointer, ty: &FirType) -> Result<Vec<Option<View>>> {
        let count = self.scalars_of(ty)?.len();
        if matches!(pointer, Pointer::Null) {
            return Ok(vec![None; count]);
        }
        let mut all = Vec::new();
        if let Some((&outermost, inner)) = ty.extents().split_last() {
            let whole = self.as_typed(pointer, ty)?;
            let element = ty.element();
            let rows: Vec<i64> = inner.iter().flatten().copied().collect();
            for number in 0..rows.iter().product::<i64>() * outermost.unwrap_or(0) {
                let mut rest = number;
                let mut indices = Values::new();
                for row in &rows {
                    indices.push(self.e.index(rest % row));
                    rest /= row;
                }
                indices.push(self.e.index(rest));
                let pointer = self.element(whole.clone(), &indices)?;
                all.extend(self.elements(pointer, element)?);
            }
        } else if scalar(ty).is_some() {
            all.extend(self.columns(pointer, ty)?.into_iter().map(Some));
        } else {
            let parts = components(self.types, ty).expect("it is made of scalars");
            for (number, part) in parts.iter().enumerate() {
                let component = self.component(pointer.clone(), ty, number)?;
                all.extend(self.elements(component, part)?);
            }
        }
        Ok(all)
    }

    pub(super) fn load_scalar(&mut self, view: &View, ty: Type) -> Result<Value> {
        if let Some(argument) = self.as_argument(view, ty) {
            return Ok(argument);
        }
        let (memref, indices) = self.locate(view)?;
        let value = self.e.b().load(memref, &indices);
        self.name_subscripts(self.e.ir.defining_op(value).expect("it is a load"), view);
        Ok(value)
    }

    pub(super) fn store_scalar(&mut self, value: Value, view: &View) -> Result<()> {
        self.note_write(view, false);
        let (memref, indices) = self.locate(view)?;
        let store = self.e.b().store(value, memref, &indices);
        self.name_subscripts(store, view);
        Ok(())
    }

    /// The memref that holds the first element of `view`, and its indices there.
    pub(super) fn locate(&mut self, view: &View) -> Result<(Value, Values)> {
        let (memref, start) = self.memref(view)?;
        let ty = self.e.ir.ty(memref).as_memref().expect("it is ranked");
        let is_dense = ty.layout.is_none() && !self.storage.padded.contains(&view.column);
        if view.overruns && is_dense && start.is_none() {
            let element = self.e.element_past_bounds(memref, &view.first);
            return Ok((element, Values::new()));
        }
        let mut indices = view.first.clone();
        if view.overruns {
            let (sizes, ..) = self.geometry(&view.column)?;
            for dimension in view.array.clone().skip(1).rev() {
                let [index, size] = [&indices, &sizes].map(|list| list[dimension]);
                let rows = self.e.compute(|b| b.binary(arith::DIVSI, index, size));
                indices[dimension] = self.e.compute(|b| b.binary(arith::REMSI, index, size));
                indices[dimension - 1] = self.e.compute(|b| b.add(indices[dimension - 1], rows));
            }
        }
        for (index, start) in indices.iter_mut().zip(start.into_iter().flatten()) {
            *index = self.e.compute(|b| b.sub(*index, start));
        }
        Ok((memref, indices))
    }

    /// Assigns one variable to another of the same shape, or a scalar to each element.
    pub(super) fn copy(&mut self, from: Pointer, to: Pointer, element: &FirType) -> Result<()> {
        let sources = self.columns(from, element)?;
        let targets = self.columns(to, element)?;
        for (source, target) in sources.into_iter().zip(targets) {
            let ty = scalar(&target.element).expect("columns hold scalars");
            self.for_each_index(&target.extents(), &mut |this, indices| {
                let value = this.load_element(&source, indices, ty)?;
                let target = this.element_of(&target, indices)?;
                this.store_scalar(value, &target)
            })?;
        }
        Ok(())
    }

    pub(super) fn load_element(&mut self, view: &View, at: &[Value], ty: Type) -> Result<Value> {
        let element = self.element_of(view, at)?;
        self.load_scalar(&element, ty)
    }

    /// Any indices that are left over are ignored.
    pub(super) fn element_of(&mut self, view: &View, indices: &[Value]) -> Result<View> {
        let indices = &indices[..view.axes.len().min(indices.len())];
        match self.element(Pointer::View(view.clone()), indices)? {
            Pointer::View(element) => Ok(element),
            _ => unreachable!("an element of a view is a view"),
        }
    }

    /// Where the host keeps a descriptor or an address.
    fn holder(&mut self, pointer: Pointer) -> Result<Address> {
        let address = match &pointer {
            Pointer::Null => Some(Address::new(self.e.index(0), Variable::new(""))),
            Pointer::Host(address) => Some(address.clone()),
            Pointer::View(view) => self.host_address(view)?,
        };
        address.ok_or_else(|| {
            let message = "the allocatable or pointer that this reaches is only known on the \
                           device, whose memory holds no addresses";
            let help = "give it a name outside the region, or keep the data of all elements in \
                        one array";
            self.refusal(message).with_help(help)
        })
    }

    fn word(&mut self, holder: &Address, offset: i64) -> Value {
        let address = self.e.offset(holder.value, offset);
        let address = self.unless_null(holder.value, address);
        self.e.read(address, Type::INDEX, false)
    }

    pub(super) fn load_descriptor(&mut self, pointer: Pointer, ty: &FirType) -> Result<Descriptor> {
        match self.load(pointer, ty)? {
            Meaning::Descriptor(descriptor) => Ok(descriptor),
            Meaning::Choice(..) => Err(self.varying_pointer()),
            _ => Err(self.unsupported_type(ty)),
        }
    }

    fn read_descriptor(&mut self, pointer: Pointer, ty: &FirType) -> Result<Meaning> {
        self.note_use(&pointer, ty);
        if let Pointer::View(view) = &pointer {
            if self.variable(view.column.root).is_none() {
                return self.read_cell(view);
            }
            if self.host_address(view)?.is_none() {
                return self.read_table(view, ty).map(Meaning::Descriptor);
            }
        }
        let holder = self.holder(pointer)?;
        self.read_host_descriptor(&holder, ty)
            .map(Meaning::Descriptor)
    }

    fn read_host_descriptor(&mut self, holder: &Address, ty: &FirType) -> Result<Descriptor> {
        let (&FirType::Box { is_polymorphic, .. }, Some(target)) = (ty, ty.target()) else {
            return Err(self.unsupported_type(ty));
        };
        let may_alias = holder.variable.may_alias || ty.is_pointer();
        let variable = Variable {
            is_whole: false,
            may_alias,
            is_constant: false,
            ..holder.variable.reach("*")
        };
        let address = Address::new(self.word(holder, descriptor::BASE), variable);
        let [lower, extents, strides]: [Values; 3] = [0, 8, 16].map(|part| {
            let starts = (descriptor::DIMENSIONS..).step_by(descriptor::DIMENSION_BYTES as usize);
            starts
                .take(target.extents().len())
                .map(|start| self.word(holder, start + part))
                .collect()
        });
        if extents.is_empty() {
            return Ok(Pointer::Host(address).into());
        }
        let extents: Values = extents
            .into_iter()
            .map(|extent| self.unless_null(address.value, extent))
            .collect();
        let is_contiguous = ty.is_allocatable() && !is_polymorphic;
        let strides = (!is_contiguous).then_some(strides);
        let pointer =
            Pointer::View(self.host_root(&address, target.element(), &extents, strides)?);
        // The bounds of an assumed-shape array are those of its declaration.
        if ty.is_allocatable() || ty.is_pointer() {
            self.note_lower_bounds(&pointer, &lower);
        }
        Ok(Descriptor { pointer, lower })
    }
}
