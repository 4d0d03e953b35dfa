//! Constant tensors, as constant globals.

use gangplank_frontend::dialects::memref;
use gangplank_frontend::ir::SymbolTable;
use gangplank_frontend::{Attr, Builder, NewOp, Op, Position, Result, Traits, Value};
use rustc_hash::FxHashMap;

use crate::tensors::memory::buffer_type;

#[derive(Default)]
pub(super) struct Constants {
    symbols: SymbolTable,
    /// The reference to the global for some elements, in each symbol table.
    globals: FxHashMap<(Op, Attr), Attr>,
}

impl Constants {
    /// A memref with the elements of the constant `op`. The global of a resource has its name.
    pub(super) fn get(&mut self, b: &mut Builder, op: Op) -> Result<Value> {
        let ty = buffer_type(b, op, b.ty(b.result(op)))?;
        let elements = b.attr(op, "value").expect("the row requires it").clone();
        let mut around = b.ancestors(op).zip(b.self_and_ancestors(op));
        let found = around.find(|&(outer, _)| b.has(outer, Traits::SYMBOL_TABLE));
        let (table, function) = found.expect("every op is in a module");
        drop(around);

        let count = self.globals.len();
        let entry = self.globals.entry((table, elements.clone()));
        let reference = entry.or_insert_with(|| {
            let name = match &elements {
                Attr::Resource(_, resource) => resource.name.to_string(),
                _ => format!("constant_{count}"),
            };
            let global = NewOp::new(memref::GLOBAL)
                .attr("sym_visibility", Attr::string("private"))
                .attr("constant", Attr::Unit)
                .attr("type", Attr::Type(ty))
                .attr("initial_value", elements);
            let global = b.at(Position::Before(function)).insert(global);
            Attr::symbol(&[&self.symbols.name_uniquely(b, table, global, &name)])
        });
        let get = NewOp::new(memref::GET_GLOBAL).attr("name", reference.clone());
        Ok(b.value(get.result(ty)))
    }
}
