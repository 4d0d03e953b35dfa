//! Removing the symbols that nothing can reach.

use gangplank_frontend::ir::SymbolTable;
use gangplank_frontend::{Attr, Ir, Op, Traits};
use rustc_hash::FxHashSet;

use crate::{Anchor, Pass};

pub static PASS: Pass = Pass::new(
    "symbol-dce",
    "Remove private symbols that nothing uses",
    Anchor::Any,
    |ir, op, _| {
        run_on(ir, op);
        Ok(())
    },
);

pub fn run_on(ir: &mut Ir, op: Op) {
    erase_unused(ir, op, is_private);
}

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
        ir.attrs(op)
            .iter()
            .for_each(|(_, attr)| search.follow(op, attr));
        let children = ir
            .children(op)
            .filter(|child| !search.unreached.contains(child));
        search.pending.extend(children);
    }
    let unreached = search.unreached;
    candidates
        .into_iter()
        .filter(|symbol| unreached.contains(symbol))
        .for_each(|symbol| ir.erase(symbol));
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
            Attr::Array(items) => items.iter().for_each(|item| self.follow(user, item)),
            Attr::Dictionary(entries) => entries
                .iter()
                .for_each(|(_, value)| self.follow(user, value)),
            Attr::Symbol(path) => self.reach(user, path),
            // All that can be told of an unknown attribute is that it may name any symbol after an
            // `@`.
            Attr::Opaque(text) => {
                let ends = |c: char| !c.is_alphanumeric() && !"_$.".contains(c);
                let names = text
                    .split('@')
                    .skip(1)
                    .filter_map(|rest| rest.trim_start_matches('"').split(ends).next());
                names.for_each(|name| self.reach(user, &[name]));
            }
            _ => {}
        }
    }

    /// Looks in every table around `user`, and in `user` itself, since keeping too much is
    /// harmless.
    fn reach(&mut self, user: Op, path: &[impl AsRef<str>]) {
        let ir = self.ir;
        for mut table in std::iter::once(user)
            .chain(ir.ancestors(user))
            .filter(|&op| ir.has(op, Traits::SYMBOL_TABLE))
        {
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
