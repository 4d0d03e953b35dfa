//! How the host's variables get to the device.

use std::rc::Rc;

use gangplank_abi::DataActions;
use gangplank_frontend::enums::DefaultValue;
use gangplank_frontend::{Attr, Result, Type, Value, Values};
use gangplank_lowering::directives::VARIABLE;

use super::Translator;
use super::emit::{Part, bytes_of, strided};
use super::storage::{Home, Root, Sharing};
use super::value::{Column, RootId};
use crate::fir::FirType;
use crate::launcher;

impl Translator<'_> {
    pub(super) fn mapped_memref(&mut self, column: &Column, ty: Type) -> Result<Value> {
        let (start, (sizes, strides, offset)) = (self.device_address(column.root)?, self.geometry(column)?);
        let dense = self.dense_strides(&FirType::Number(ty), &sizes.iter().copied().rev().collect::<Values>())?;
        let (shape, _) = self.e.split(&sizes);
        let in_elements = |&stride: &Value| self.e.constant(stride).map(|bytes| bytes / bytes_of(ty));
        let memref = match strides.iter().eq(dense.iter().rev()) {
            true => Type::memref(&shape, ty, None),
            false => strided(&shape, &strides.iter().map(in_elements).collect::<Vec<_>>(), ty),
        };
        let variable = self.variable(column.root).expect("it is the host's").clone();
        let mut new = launcher::memref(memref, &sizes, &strides).attr("name", Attr::string(&variable.name));
        if !variable.may_alias {
            new = new.attr(VARIABLE, Attr::string(&format!("{}{:?}", variable.key, column.path)));
        }
        let offset = self.e.index(offset);
        let mut b = self.e.in_part(Part::Memrefs);
        new.operands.insert(0, b.add(start, offset));
        Ok(b.value(new))
    }

    fn device_address(&mut self, root: RootId) -> Result<Value> {
        if let Some(&(_, known)) = self.storage.mapped.iter().find(|mapped| mapped.0 == root) {
            return Ok(known);
        }
        let is_private = self.sharing(root) == Some(Sharing::Firstprivate);
        let (arguments, name) = self.describe(root, Part::Memrefs)?;
        let call =
            launcher::call(if is_private { "snapshot" } else { "device_address" }, &arguments, &[&self.site, &name]);
        let address = self.e.in_part(Part::Memrefs).value(call.result(Type::INDEX));
        self.storage.mapped.push((root, address));
        Ok(address)
    }

    /// Tells the runtime the dimensions of a host root. Gives its address and element size, and its name.
    fn describe(&mut self, root: RootId, part: Part) -> Result<([Value; 2], Rc<str>)> {
        let Root { element, sizes, strides, home } = self.root(root);
        let Home::Host { address, ref variable, is_assumed_size } = *home else {
            unreachable!("only those are mapped")
        };
        let (mut sizes, strides, name, bytes) =
            (sizes.clone(), strides.clone(), variable.name.clone(), self.size_of(element)?);
        if is_assumed_size {
            sizes[0] = self.e.index(-1);
        }
        for (size, stride) in sizes.into_iter().zip(strides).rev() {
            self.e.in_part(part).insert(launcher::call("dimension", &[size, stride], &[]));
        }
        Ok(([address, self.e.index(bytes)], name))
    }

    /// Maps all that the kernels touch. Whatever a clause has mapped just gains a reference.
    pub(super) fn map_roots(&mut self, default: Option<DefaultValue>) -> Result<()> {
        let mut roots: Vec<RootId> = self.storage.mapped.iter().map(|mapped| mapped.0).collect();
        roots.retain(|&root| self.sharing(root) != Some(Sharing::Firstprivate));
        let is_constant = |&root: &RootId| self.variable(root).is_some_and(|variable| variable.is_constant);
        let (constants, others): (Vec<_>, Vec<_>) = roots.into_iter().partition(is_constant);
        for (group, verb) in [(constants, "keep"), (others, "hold")] {
            for &root in &group {
                let actions = self.actions(root, default);
                let (([address, bytes], name), actions) =
                    (self.describe(root, Part::Mappings)?, self.e.index(actions.bits().into()));
                let clause = launcher::call("clause", &[address, bytes, actions], &[&self.site, &name]);
                self.e.in_part(Part::Mappings).insert(clause);
            }
            if !group.is_empty() {
                self.e.in_part(Part::Mappings).insert(launcher::call(verb, &[], &[]));
            }
        }
        Ok(())
    }

    fn actions(&self, root: RootId, default: Option<DefaultValue>) -> DataActions {
        let Root { sizes, home: Home::Host { variable, is_assumed_size, .. }, .. } = self.root(root) else {
            return DataActions::empty();
        };
        let is_exempt = variable.is_constant || sizes.is_empty() || self.storage.facts.reduced.contains(&variable.key);
        let mut actions = DataActions::TO | DataActions::PARTIAL;
        actions.set(DataActions::FROM, self.storage.facts.written.contains(&variable.key));
        actions.set(DataActions::PRESENT, *is_assumed_size || default == Some(DefaultValue::Present) && !is_exempt);
        actions
    }
}
