//! Symbols and their look-up.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::{Ir, Op};
use crate::types::FunctionType;
use crate::{Attr, Traits, Type};

impl Ir {
    pub fn symbol_name(&self, op: Op) -> Option<&str> {
        self.attr(op, "sym_name")?.as_str()
    }

    /// The signature of an op with [`Traits::FUNCTION`].
    pub fn function_type(&self, op: Op) -> &'static FunctionType {
        self.get(op, "function_type")
            .and_then(Type::as_function)
            .expect("a function has a function type")
    }
}

/// Resolves symbol references, indexing each symbol table when it is first searched.
#[derive(Default)]
pub struct SymbolTable {
    tables: FxHashMap<Op, FxHashMap<Arc<str>, Op>>,
}

impl SymbolTable {
    /// The symbol called `name` directly inside `table`.
    pub fn lookup(&mut self, ir: &Ir, table: Op, name: &str) -> Option<Op> {
        self.index(ir, table)
            .get(name)
            .copied()
            .filter(|&op| !ir.is_erased(op))
    }

    /// What the symbol reference in `user`'s attribute `attr` names, starting at the nearest table
    /// around `user`.
    pub fn resolve(&mut self, ir: &Ir, user: Op, attr: &str) -> Option<Op> {
        self.resolve_reference(ir, user, ir.attr(user, attr)?)
    }

    /// [`resolve`](Self::resolve) for a reference that is not an attribute of its own.
    pub fn resolve_reference(&mut self, ir: &Ir, user: Op, reference: &Attr) -> Option<Op> {
        let table = ir
            .ancestors(user)
            .find(|&op| ir.has(op, Traits::SYMBOL_TABLE))?;
        reference
            .as_symbol()?
            .iter()
            .try_fold(table, |table, name| self.lookup(ir, table, name))
    }

    /// Names `symbol`, which goes in `table`, with the first of `name`, `name_1`, `name_2`, ...
    /// that is free.
    pub fn name_uniquely(&mut self, ir: &mut Ir, table: Op, symbol: Op, name: &str) -> Arc<str> {
        let index = self.index(ir, table);
        let mut unique: Arc<str> = name.into();
        let mut suffix = 0;
        while index.contains_key(&unique) {
            suffix += 1;
            unique = format!("{name}_{suffix}").into();
        }
        index.insert(unique.clone(), symbol);
        ir.set_attr(symbol, "sym_name", Attr::String(unique.clone()));
        unique
    }

    fn index(&mut self, ir: &Ir, table: Op) -> &mut FxHashMap<Arc<str>, Op> {
        self.tables.entry(table).or_insert_with(|| {
            let named = |op| {
                if let Attr::String(name) = ir.attr(op, "sym_name")? {
                    Some((name.clone(), op))
                } else {
                    None
                }
            };
            ir.children(table).filter_map(named).collect()
        })
    }
}
