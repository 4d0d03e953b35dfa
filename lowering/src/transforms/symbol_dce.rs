//! `symbol-dce`: removes the private symbols that no public one can reach.
//!
//! ```mlir
//! func.func private @unused()
//! func.func private @used()
//! func.func @main() {
//!   call @used() : () -> ()
//! ```
//!
//! Nothing refers to `@unused`, so this is all that is left of the module:
//!
//! ```mlir
//! module {
//!   func.func private @used()
//!   func.func @main() {
//!     call @used() : () -> ()
//! ```

use gangplank_frontend::ir::SymbolTable;
use gangplank_frontend::{Attr, Ir, Op, Traits};
use rustc_hash::FxHashSet;

use crate::{Anchor, Pass};

pub static PASS: Pass = Pass::new(
    "symbol-dce",
    "Remove private symbols that nothing uses",
    Anchor::Any,
    |ir, op, _| {
        erase_unused(ir, op, is_private);
        Ok(())
    },
);

pub(super) fn is_private(ir: &Ir, symbol: Op) -> bool {
    ir.attr(symbol, "sym_visibility").and_then(Attr::as_str) == Some("private")
}

/// Erases each `removable` symbol in the symbol table `root`, or in one nested in it, that the rest
/// doesn't reach.
pub fn erase_unused(ir: &mut Ir, root: Op, removable: impl Fn(&Ir, Op) -> bool) {
    let mut candidates = Vec::new();
    find_candidates(ir, root, &removable, &mut candidates);
    if candidates.is_empty() {
        return;
    }
    let mut search = Search {
        ir,
        unreached: candidates.iter().copied().collect(),
        symbols: SymbolTable::default(),
        pending: vec![root],
    };
    while let Some(op) = search.pending.pop() {
        for (_, attr) in ir.attrs(op) {
            search.follow(op, attr);
        }
        let is_reached = |child: &Op| !search.unreached.contains(child);
        search.pending.extend(ir.children(op).filter(is_reached));
    }
    candidates.retain(|symbol| search.unreached.contains(symbol));
    for symbol in candidates {
        ir.erase(symbol);
    }
}

fn find_candidates(ir: &Ir, table: Op, removable: &impl Fn(&Ir, Op) -> bool, found: &mut Vec<Op>) {
    if !ir.has(table, Traits::SYMBOL_TABLE) {
        return;
    }
    for symbol in ir.children(table) {
        if ir.has(symbol, Traits::SYMBOL) && removable(ir, symbol) {
            found.push(symbol);
        }
        find_candidates(ir, symbol, removable, found);
    }
}

struct Search<'a> {
    ir: &'a Ir,
    unreached: FxHashSet<Op>,
    symbols: SymbolTable,
    /// Ops that stay, whose references are yet to be followed.
    pending: Vec<Op>,
}

impl Search<'_> {
    fn follow(&mut self, user: Op, attr: &Attr) {
        match attr {
            Attr::Array(items) => {
                for item in items.iter() {
                    self.follow(user, item);
                }
            }
            Attr::Dictionary(entries) => {
                for (_, value) in entries.iter() {
                    self.follow(user, value);
                }
            }
            Attr::Symbol(path) => self.reach(user, path),
            // All that can be told of an unknown attribute is that it may name any symbol after an
            // `@`.
            Attr::Opaque(text) => {
                let ends = |c: char| !c.is_alphanumeric() && !"_$.".contains(c);
                for rest in text.split('@').skip(1) {
                    let name = rest.trim_start_matches('"').split(ends).next();
                    self.reach(user, name.as_slice());
                }
            }
            _ => {}
        }
    }

    /// Looks in every table around `user`, and in `user` itself, since keeping too much is
    /// harmless.
    fn reach(&mut self, user: Op, path: &[impl AsRef<str>]) {
        let ir = self.ir;
        let around = ir.self_and_ancestors(user);
        for mut table in around.filter(|&op| ir.has(op, Traits::SYMBOL_TABLE)) {
            for name in path {
                let Some(symbol) = self.symbols.lookup(ir, table, name.as_ref()) else {
                    break;
                };
                if self.unreached.remove(&symbol) {
                    self.pending.push(symbol);
                }
                table = symbol;
            }
        }
    }
}
