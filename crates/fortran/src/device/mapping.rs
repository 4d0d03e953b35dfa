//! How the host's variables get to the device.

use std::rc::Rc;

use gangplank_abi::{DataActions, entry};
use gangplank_frontend::enums::DefaultValue;
use gangplank_frontend::{Attr, Result, Type, Value, Values};
use gangplank_lowering::directives::{POOL, VARIABLE};

use super::Translator;
use super::emit::{Part, bytes_of, strided};
use super::storage::{ASSUMED_SIZE, Sharing};
use super::value::{Column, RootId};
use crate::fir::FirType;
use crate::launcher;

impl Translator<'_> {
    pub(super) fn mapped_memref(&mut self, column: &Column, ty: Type) -> Result<Value> {
        let start = self.device_address(column.root)?;
        let (mut sizes, strides, offset) = self.geometry(column)?;
        if self.is_open_ended(column.root) {
            sizes[0] = self.e.index(ASSUMED_SIZE);
        }
        let extents: Values = sizes.iter().copied().rev().collect();
        let dense = self.dense_strides(&FirType::Number(ty), &extents)?;
        if let Some(table) = self.table_of(column.root) {
            sizes[0] = self.ask_about_table(entry::POOL_UNITS, table);
        }
        let (shape, _) = self.e.split(&sizes);
        let in_elements =
            |&stride: &Value| self.e.constant(stride).map(|bytes| bytes / bytes_of(ty));
        let memref = if strides.iter().eq(dense.iter().rev()) {
            Type::memref(&shape, ty, None)
        } else {
            let strides: Vec<_> = strides.iter().map(in_elements).collect();
            strided(&shape, &strides, ty)
        };
        let origins = self.origins(column, sizes.len());
        let variable = self.variable(column.root).expect("it is the host's");
        let mut new = launcher::memref(memref, &sizes, &strides, &origins)
            .attr("name", Attr::string(&variable.name));
        if !variable.may_alias {
            let identity = format!("{}{:?}", variable.key, column.path);
            new = new.attr(VARIABLE, Attr::string(&identity));
        }
        if self.table_of(column.root).is_some() {
            new = new.attr(POOL, Attr::Unit);
        }
        let offset = self.e.index(offset);
        let mut b = self.e.in_part(Part::Memrefs);
        new.operands.insert(0, b.add(start, offset));
        Ok(b.value(new))
    }

    /// Old code declares an assumed size as 1. Such an array reaches as far as its data is present.
    pub(super) fn is_open_ended(&self, root: RootId) -> bool {
        let is_dummy = self
            .variable(root)
            .is_some_and(|variable| variable.is_dummy && variable.is_whole);
        let outermost = self.root(root).sizes.first();
        let is_of_one = outermost.is_some_and(|&size| self.e.constant(size) == Some(1));
        is_dummy && is_of_one && self.sharing(root) != Some(Sharing::Firstprivate)
    }

    fn device_address(&mut self, root: RootId) -> Result<Value> {
        if let Some(&(_, known)) = self.storage.mapped.iter().find(|mapped| mapped.0 == root) {
            return Ok(known);
        }
        if let Some(table) = self.table_of(root) {
            return Ok(self.ask_about_table(entry::POOL, table));
        }
        let entry = match self.sharing(root) {
            Some(Sharing::Firstprivate) => entry::SNAPSHOT,
            _ => entry::DEVICE_ADDRESS,
        };
        let (arguments, name) = self.describe(root, Part::Memrefs)?;
        let call = launcher::call(entry, arguments, [&self.site, &name]).result(Type::INDEX);
        let address = self.e.in_part(Part::Memrefs).value(call);
        self.storage.mapped.push((root, address));
        Ok(address)
    }

    /// Tells the runtime the dimensions of a host root. Gives its address and element size, and its
    /// name.
    fn describe(&mut self, root: RootId, part: Part) -> Result<([Value; 2], Rc<str>)> {
        let host = self.host_memory(root).expect("only the host's are mapped");
        let root = self.root(root);
        let address = host.address;
        let mut sizes = root.sizes.clone();
        let strides = root.strides.clone();
        let name = host.variable.name.clone();
        let bytes = self.size_of(&root.element)?;
        if host.is_assumed_size {
            if self.is_concurrent {
                return Err(self.refusal(format!(
                    "the size of `{name}` is assumed, so it can't be copied to the device"
                )));
            }
            sizes[0] = self.e.index(-1);
        }
        for (size, stride) in sizes.into_iter().zip(strides).rev() {
            let dimension = launcher::call(entry::DIMENSION, [size, stride], []);
            self.e.in_part(part).insert(dimension);
        }
        Ok(([address, self.e.index(bytes)], name))
    }

    /// Maps all that the kernels touch. Whatever a clause has mapped just gains a reference.
    pub(super) fn map_roots(&mut self, default: Option<DefaultValue>) -> Result<()> {
        let mut roots: Vec<RootId> = self.storage.mapped.iter().map(|mapped| mapped.0).collect();
        roots.retain(|&root| self.sharing(root) != Some(Sharing::Firstprivate));
        let is_constant = |&root: &RootId| {
            self.variable(root)
                .is_some_and(|variable| variable.is_constant)
        };
        let (constants, others): (Vec<_>, Vec<_>) = roots.into_iter().partition(is_constant);
        let has_tables = !self.tables.is_empty();
        for (group, verb, attaches) in [
            (constants, entry::KEEP, false),
            (others, entry::HOLD, has_tables),
        ] {
            if attaches {
                self.map_tables();
            }
            for &root in &group {
                let actions = self.actions(root, default);
                let ([address, bytes], name) = self.describe(root, Part::Mappings)?;
                let actions = self.e.index(actions.bits().into());
                let arguments = [address, bytes, actions];
                let clause = launcher::call(entry::CLAUSE, arguments, [&self.site, &name]);
                self.e.in_part(Part::Mappings).insert(clause);
            }
            if attaches || !group.is_empty() {
                let action = launcher::call(verb, [], []);
                self.e.in_part(Part::Mappings).insert(action);
            }
        }
        if has_tables {
            let gather = launcher::call(entry::GATHER, [], []);
            self.e.in_part(Part::Mappings).insert(gather);
        }
        Ok(())
    }

    fn actions(&self, root: RootId, default: Option<DefaultValue>) -> DataActions {
        let host = self.host_memory(root).expect("only the host's are mapped");
        let facts = &self.storage.facts;
        let is_exempt = host.variable.is_constant
            || self.root(root).sizes.is_empty()
            || facts.reduced.contains(&host.variable.key);
        let mut actions = DataActions::TO | DataActions::PARTIAL;
        if facts.written.contains(&host.variable.key) {
            actions |= DataActions::FROM;
        }
        if host.is_assumed_size || default == Some(DefaultValue::Present) && !is_exempt {
            actions |= DataActions::PRESENT;
        }
        actions
    }
}
