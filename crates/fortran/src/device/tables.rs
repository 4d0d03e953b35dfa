//! Allocatable and pointer components that the device picks, as `f` is in `q(v)%f(i)`.
//!
//! The runtime gathers the data of all the `q(:)%f` in one array, their *pool*, and makes a
//! [*table*](table) of their descriptors. The kernel then reads
//!
//! ```text
//! pool[table[v, OFFSET] + (i - table[v, LOWER]) * table[v, STRIDE]]
//! ```
//!
//! Offsets and strides count in *units* of the alignment of an element.

use gangplank_abi::DataActions;
use gangplank_abi::entry::{self, Entry, Word, table};
use gangplank_frontend::dialects::arith;
use gangplank_frontend::enums::IntPredicate;
use gangplank_frontend::{Attr, Result, Type, Value, Values};
use gangplank_lowering::directives::VARIABLE;

use super::Translator;
use super::emit::Part;
use super::storage::{ASSUMED_SIZE, Home, HostMemory, Root};
use super::value::{Axis, Column, Descriptor, Pointer, RootId, Variable, View};
use crate::fir::FirType;
use crate::launcher;

pub struct Table {
    /// The column of descriptors.
    holders: Column,
    rank: usize,
    memref: Value,
    pool: RootId,
}

impl Translator<'_> {
    /// The number of the table whose pool is this root.
    pub(super) fn table_of(&self, root: RootId) -> Option<usize> {
        self.host_memory(root)?.table
    }

    /// The size of an element, and its unit.
    fn units(&self, element: &FirType) -> Result<[i64; 2]> {
        let layout = self.types.layout(element).filter(|&(bytes, _)| bytes > 0);
        layout
            .map(Into::into)
            .ok_or_else(|| self.unsupported_type(element))
    }

    /// The distance between neighbours in the innermost dimension of the array that `view` is in.
    pub(super) fn unit_step(&mut self, view: &View) -> Result<Value> {
        if self.table_of(view.column.root).is_none() || view.array != (0..1) {
            return Ok(self.e.index(1));
        }
        let [bytes, unit] = self.units(&self.root(view.column.root).element)?;
        Ok(self.e.index(bytes / unit))
    }

    /// Reads the descriptor of type `ty` that `holder` is the place of.
    pub(super) fn read_table(&mut self, holder: &View, ty: &FirType) -> Result<Descriptor> {
        let known = self
            .tables
            .iter()
            .position(|it| it.holders == holder.column);
        let number = known.map_or_else(|| self.add_table(&holder.column, ty), Ok)?;
        let Table {
            rank, memref, pool, ..
        } = self.tables[number];
        let mut row = holder.first.clone();
        if self.table_of(holder.column.root).is_some() {
            let [bytes, unit] = self.units(&self.root(holder.column.root).element)?;
            row[0] = self
                .e
                .compute(|b| b.binary_int(arith::DIVSI, row[0], bytes / unit));
        }
        let read = |this: &mut Self, word: usize| {
            let at = [&row[..], &[this.e.index(word as i64)]].concat();
            let value = this.e.b().load(memref, &at);
            this.e.as_index(value)
        };
        let mut view = self.whole(pool);
        view.first[0] = read(self, 0);
        let is_present = self
            .e
            .compute(|b| b.cmpi_int(IntPredicate::Ne, view.first[0], table::ABSENT.into()));
        let name = self.column_name(&view.column);
        self.assert(
            is_present,
            &format!("`{name}`: the data is not present on the device"),
        );
        let mut column = |word| (0..rank).map(|at| read(self, 1 + 3 * at + word)).collect();
        let [lower, extents]: [Values; 2] = [column(0), column(1)];
        view.axes = if ty.is_allocatable()
            && !matches!(
                ty,
                FirType::Box {
                    is_polymorphic: true,
                    ..
                }
            ) {
            let step = self.unit_step(&view)?;
            self.along(0, step, &extents)
        } else {
            let steps: Values = column(2);
            let axis = |(step, extent)| Axis::new(0, step, extent);
            steps.into_iter().zip(extents).map(axis).collect()
        };
        let pointer = Pointer::View(view);
        Ok(Descriptor { pointer, lower })
    }

    fn add_table(&mut self, holders: &Column, ty: &FirType) -> Result<usize> {
        let number = self.tables.len();
        let target = ty.target().ok_or_else(|| self.unsupported_type(ty))?;
        let element = target.element().clone();
        let [_, unit] = self.units(&element)?;
        let name = self.column_name(holders);
        let owner = self
            .host_memory(holders.root)
            .expect("the host has the descriptors");
        if owner.is_assumed_size {
            let message = format!("device code can't pick among `{name}`: their number is assumed");
            return Err(self.refusal(message));
        }
        // It is the variable that the component is where the host picks it.
        let variable = Variable {
            name: name.as_str().into(),
            is_whole: false,
            may_alias: owner.variable.may_alias || ty.is_pointer(),
            is_constant: false,
            ..owner.variable.reach(&format!("{:?}*", holders.path))
        };
        let home = Home::Host(HostMemory {
            address: self.e.index(1),
            variable,
            is_assumed_size: false,
            table: Some(number),
        });
        let [sizes, strides] =
            [ASSUMED_SIZE, unit].map(|it| Values::from_elem(self.e.index(it), 1));
        let rank = target.extents().len();
        self.attach(holders, rank, &element)?;
        self.storage.roots.push(Root {
            element,
            sizes,
            strides,
            home,
        });
        let pool = RootId(self.storage.roots.len() - 1);

        let (mut sizes, ..) = self.geometry(holders)?;
        sizes.push(self.e.index(table::row_length(rank) as i64));
        let extents: Values = sizes.iter().copied().rev().collect();
        let mut strides = self.dense_strides(&FirType::Number(Type::I32), &extents)?;
        strides.reverse();
        if self.table_of(holders.root).is_some() {
            sizes[0] = self.ask_about_table(entry::TABLE_ROWS, number);
        }
        let origins = self.origins(holders, sizes.len());
        let ty = Type::memref(&self.e.split(&sizes).0, Type::I32, None);
        let mut new = launcher::memref(ty, &sizes, &strides, &origins)
            .attr("name", Attr::string(&name))
            .attr(VARIABLE, Attr::string(&format!("table {number}")));
        new.operands
            .insert(0, self.ask_about_table(entry::TABLE, number));
        let memref = self.e.in_part(Part::Memrefs).value(new);
        let holders = holders.clone();
        self.tables.push(Table {
            holders,
            rank,
            memref,
            pool,
        });
        Ok(number)
    }

    /// Has the launcher ask, once its data is mapped.
    pub(super) fn ask_about_table(&mut self, entry: Entry<1, Word>, number: usize) -> Value {
        let call = launcher::call(entry, [self.e.index(number as i64)], []);
        self.e
            .in_part(Part::Memrefs)
            .value(call.result(Type::INDEX))
    }

    /// The pool has the data of other components on both sides, so its own bounds are no guard.
    pub(super) fn check_in_pool(&mut self, view: &View, axis: &Axis, index: Value) {
        // Old code declares an assumed size as 1.
        let is_open = matches!(self.e.constant(axis.extent), Some(-1 | 1));
        if self.table_of(view.column.root).is_some() && axis.dimension == 0 && !is_open {
            let name = self.column_name(&view.column);
            let is_inside = self
                .e
                .compute(|b| b.cmpi(IntPredicate::Ult, index, axis.extent));
            self.assert(
                is_inside,
                &format!("a subscript of `{name}` is out of bounds"),
            );
        }
    }

    /// Tells the runtime where the descriptors of the latest table lie.
    fn attach(&mut self, holders: &Column, rank: usize, element: &FirType) -> Result<()> {
        let (sizes, strides, offset) = self.geometry(holders)?;
        let parent = self.table_of(holders.root);
        let first = match parent {
            Some(_) => self.e.index(offset),
            None => self.start_of_column(holders.root, offset),
        };
        let [bytes, unit] = self.units(element)?;
        let number = parent.map_or(-1, |number| number as i64);
        let [number, rank, bytes, unit] =
            [number, rank as i64, bytes, unit].map(|it| self.e.index(it));
        let texts = [&*self.site, &self.column_name(holders)];
        let attach = launcher::call(entry::ATTACH, [number, first, rank, bytes, unit], texts);
        let mut b = self.e.in_part(Part::Values);
        let dimensions = sizes.into_iter().zip(strides).skip(parent.iter().count());
        for (size, stride) in dimensions.rev() {
            b.insert(launcher::call(entry::DIMENSION, [size, stride], []));
        }
        b.insert(attach);
        Ok(())
    }

    /// The largest or the least that a load from `memref` can give, if that is a table.
    pub(super) fn extreme_in_table(
        &mut self,
        memref: Value,
        word: Value,
        is_largest: bool,
    ) -> Option<Value> {
        let number = self.tables.iter().position(|it| it.memref == memref)?;
        // Offsets and strides bound no size.
        if self.e.constant(word)? % 3 == 0 {
            return None;
        }
        let arguments = [
            self.e.index(number as i64),
            word,
            self.e.index(is_largest.into()),
        ];
        Some(
            self.e
                .share(launcher::call(entry::TABLE_EXTREME, arguments, []).result(Type::INDEX)),
        )
    }

    /// Adds the pending clauses for the data of every table.
    pub(super) fn map_tables(&mut self) {
        for number in 0..self.tables.len() {
            let variable = self
                .variable(self.tables[number].pool)
                .expect("it is the host's");
            let mut actions = DataActions::TO | DataActions::PARTIAL;
            actions.set(
                DataActions::FROM,
                self.storage.facts.written.contains(&variable.key),
            );
            let arguments = [number as i64, actions.bits().into()].map(|it| self.e.index(it));
            let clauses = launcher::call(entry::TABLE_CLAUSES, arguments, []);
            self.e.in_part(Part::Mappings).insert(clauses);
        }
    }
}
