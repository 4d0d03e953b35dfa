//! Loads, stores and copies, of numbers and of descriptors.

use gangplank_frontend::dialects::arith;
use gangplank_frontend::{Block, Result, Type, Value, Values};

use super::Translator;
use super::storage::{Cell, Home};
use super::value::{
    Address, Descriptor, Meaning, Pointer, Variable, View, components, scalar, scalars,
};
use crate::fir::{FirType, descriptor};

impl Translator<'_> {
    pub(super) fn load(&mut self, pointer: Pointer, ty: &FirType) -> Result<Meaning> {
        Ok(match ty {
            FirType::Box { .. } => Meaning::Descriptor(self.load_descriptor(pointer, ty)?),
            FirType::Ref(_) | FirType::Heap(_) | FirType::Ptr(_) => {
                if let Pointer::View(view) = &pointer
                    && self.variable(view.column.root).is_none()
                {
                    return self
                        .read_cell(view)
                        .map(|content| Meaning::Pointer(content.pointer));
                }
                let holder = self.holder(pointer)?;
                let variable = Variable {
                    is_whole: true,
                    may_alias: true,
                    ..holder.variable.reach("*")
                };
                Meaning::Pointer(Pointer::Host(Address {
                    value: self.word(&holder, 0),
                    variable,
                    copy: 0,
                }))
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
            Meaning::Descriptor(content) => self.store_descriptor(content, pointer),
            Meaning::Pointer(content) => self.store_descriptor(
                Descriptor {
                    pointer: content,
                    lower: Values::new(),
                },
                pointer,
            ),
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
                let mut indices: Vec<i64> =
                    rows.iter().map(|row| (rest % row, rest /= row).0).collect();
                indices.push(rest);
                let indices: Values = indices
                    .into_iter()
                    .map(|index| self.e.index(index))
                    .collect();
                let pointer = self.element(whole.clone(), &indices)?;
                all.extend(self.elements(pointer, element)?);
            }
        } else if scalar(ty).is_some() {
            all.extend(self.columns(pointer, ty)?.into_iter().map(Some));
        } else {
            for (number, part) in components(self.types, ty)
                .unwrap_or_default()
                .iter()
                .enumerate()
            {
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
        let is_dense = self
            .e
            .ir
            .ty(memref)
            .as_memref()
            .is_some_and(|ty| ty.layout.is_none())
            && start.is_none();
        if view.overruns && is_dense {
            return Ok((
                self.e.element_past_bounds(memref, &view.first),
                Values::new(),
            ));
        }
        let mut indices = view.first.clone();
        if view.overruns {
            let (sizes, ..) = self.geometry(&view.column)?;
            for dimension in view.array.clone().skip(1).rev() {
                let rows = self
                    .e
                    .binary(arith::DIVSI, indices[dimension], sizes[dimension]);
                indices[dimension] =
                    self.e
                        .binary(arith::REMSI, indices[dimension], sizes[dimension]);
                indices[dimension - 1] = self.e.add(indices[dimension - 1], rows);
            }
        }
        for (index, start) in indices.iter_mut().zip(start.into_iter().flatten()) {
            *index = self.e.sub(*index, start);
        }
        Ok((memref, indices))
    }

    /// Assigns one variable to another of the same shape, or a scalar to each element.
    pub(super) fn copy(&mut self, from: Pointer, to: Pointer, element: &FirType) -> Result<()> {
        let sources = self.columns(from, element)?;
        let targets = self.columns(to, element)?;
        for (source, target) in sources.into_iter().zip(targets) {
            let ty = scalar(&target.element).expect("columns hold scalars");
            let extents: Values = target.axes.iter().map(|axis| axis.extent).collect();
            self.for_each_index(&extents, &mut |this, indices| {
                let value = this
                    .element_of(&source, indices)
                    .and_then(|source| this.load_scalar(&source, ty))?;
                this.element_of(&target, indices)
                    .and_then(|target| this.store_scalar(value, &target))
            })?;
        }
        Ok(())
    }

    /// Any indices that are left over are ignored.
    pub(super) fn element_of(&mut self, view: &View, indices: &[Value]) -> Result<View> {
        match self.element(
            Pointer::View(view.clone()),
            &indices[..view.axes.len().min(indices.len())],
        )? {
            Pointer::View(element) => Ok(element),
            _ => unreachable!("an element of a view is a view"),
        }
    }

    /// Where the host keeps a descriptor or an address.
    fn holder(&mut self, pointer: Pointer) -> Result<Address> {
        let address = match &pointer {
            Pointer::Null => Some(Address {
                value: self.e.index(0),
                variable: Variable::new(""),
                copy: 0,
            }),
            Pointer::Host(address) => Some(address.clone()),
            Pointer::View(view) => self.host_address(view)?,
        };
        address.ok_or_else(|| {
            self.refusal("the allocatable or pointer that this reaches is only known on the device, whose memory holds no addresses")
                .with_help("give it a name outside the region, or keep the data of all elements in one array")
        })
    }

    fn word(&mut self, holder: &Address, offset: i64) -> Value {
        let address = self.e.offset(holder.value, offset);
        let address = self.unless_null(holder.value, address);
        self.e.read(address, Type::INDEX, false)
    }

    pub(super) fn load_descriptor(&mut self, pointer: Pointer, ty: &FirType) -> Result<Descriptor> {
        let is_pointer =
            matches!(ty, FirType::Box { content, .. } if matches!(**content, FirType::Ptr(_)));
        let copy = if is_pointer { 0 } else { pointer.copy() };
        let Descriptor { pointer, lower } = match pointer {
            Pointer::View(view) if matches!(self.root(view.column.root).home, Home::Local(_)) => {
                self.read_cell(&view)?
            }
            _ => self
                .holder(pointer)
                .and_then(|holder| self.read_host_descriptor(&holder, ty))?,
        };
        Ok(Descriptor {
            pointer: pointer.in_copy(copy),
            lower,
        })
    }

    fn read_host_descriptor(&mut self, holder: &Address, ty: &FirType) -> Result<Descriptor> {
        let (
            FirType::Box {
                content,
                is_polymorphic,
            },
            Some(target),
        ) = (ty, ty.target())
        else {
            return Err(self.unsupported_type(ty));
        };
        let may_alias = holder.variable.may_alias || matches!(**content, FirType::Ptr(_));
        let variable = Variable {
            is_whole: false,
            may_alias,
            is_constant: false,
            ..holder.variable.reach("*")
        };
        let address = Address {
            value: self.word(holder, descriptor::BASE),
            variable,
            copy: 0,
        };
        let [lower, extents, strides]: [Values; 3] = [0, 8, 16].map(|part| {
            let starts = (descriptor::DIMENSIONS..).step_by(descriptor::DIMENSION_BYTES as usize);
            starts
                .take(target.extents().len())
                .map(|start| self.word(holder, start + part))
                .collect()
        });
        if extents.is_empty() {
            return Ok(Descriptor {
                pointer: Pointer::Host(address),
                lower,
            });
        }
        let extents: Values = extents
            .into_iter()
            .map(|extent| self.unless_null(address.value, extent))
            .collect();
        let is_contiguous = matches!(**content, FirType::Heap(_)) && !is_polymorphic;
        let view = self.host_root(
            &address,
            target.element(),
            &extents,
            (!is_contiguous).then_some(strides),
        )?;
        let pointer = Pointer::View(view);
        // The bounds of an assumed-shape array are those of its declaration.
        if content.target().is_some() {
            self.note_lower_bounds(&pointer, &lower);
        }
        Ok(Descriptor { pointer, lower })
    }

    /// Blocks that must have been entered on the way to the present position.
    fn dominating_blocks(&self) -> Vec<Block> {
        let ir = &self.e.ir;
        let around = std::iter::successors(Some(self.e.block()), |&block| {
            ir.parent_block(ir.block_owner(block)?)
        });
        around
            .flat_map(|block| {
                [
                    Some(block),
                    ir.parent_region(block).and_then(|region| ir.entry(region)),
                ]
            })
            .flatten()
            .collect()
    }

    fn read_cell(&mut self, view: &View) -> Result<Descriptor> {
        let dominating = self.dominating_blocks();
        let cell = self
            .storage
            .cells
            .get_mut(&view.column)
            .filter(|cell| dominating.contains(&cell.stored_in));
        let content = cell.map(|cell| {
            cell.read_from.push(cell.stored_in);
            cell.content.clone()
        });
        content.ok_or_else(|| self.varying_pointer())
    }

    fn store_descriptor(&mut self, content: Descriptor, pointer: Pointer) -> Result<()> {
        let column = match pointer {
            Pointer::View(view)
                if self.variable(view.column.root).is_none() && view.first.is_empty() =>
            {
                view.column
            }
            _ => {
                let error = self.refusal(
                    "device code can't allocate or associate a variable that the host shares",
                );
                return Err(error.with_help("do it before the region"));
            }
        };
        let stored_in = self.e.block();
        // A loop could bring this store round to an earlier load.
        let read_from = self
            .storage
            .cells
            .remove(&column)
            .map_or_else(Vec::new, |cell| cell.read_from);
        if self
            .dominating_blocks()
            .iter()
            .any(|&block| block != stored_in && read_from.contains(&block))
        {
            return Err(self.varying_pointer());
        }
        self.storage.cells.insert(
            column,
            Cell {
                content,
                stored_in,
                read_from,
            },
        );
        Ok(())
    }

    pub(super) fn varying_pointer(&self) -> gangplank_frontend::Diagnostic {
        self.refusal(
            "which array this stands for depends on the path taken, but device code has no addresses to choose between",
        )
    }
}
