//! Faster variants of a kernel, which the runtime takes when their guard holds.

use std::sync::Arc;

use gangplank_abi::{Expr, Inputs};
use gangplank_frontend::dialects::gangplank::{FALLBACK, GUARD, VARIANT_OF};
use gangplank_frontend::ir::SymbolTable;
use gangplank_frontend::{Attr, Ir, Mapping, Op, Position};

/// What a rewrite assumes about the launch.
#[derive(Default)]
pub(crate) struct Assumptions(Vec<Expr>);

impl Assumptions {
    pub(crate) fn add(&mut self, condition: Expr) {
        if !self.0.contains(&condition) {
            self.0.push(condition);
        }
    }

    pub(crate) fn extend(&mut self, other: Self) {
        other
            .0
            .into_iter()
            .for_each(|condition| self.add(condition));
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn hold_for(&self, launch: &impl Inputs) -> bool {
        self.0
            .iter()
            .all(|condition| condition.evaluate(launch) == Some(1))
    }

    /// Adds them to the guard of `variant`.
    pub(crate) fn guard(self, ir: &mut Ir, variant: Op) {
        let mut conditions: Vec<Expr> = ir
            .attr(variant, GUARD)
            .and_then(Attr::as_expr)
            .cloned()
            .into_iter()
            .collect();
        conditions.extend(self.0);
        if !conditions.is_empty() {
            ir.set_attr(variant, GUARD, Attr::Expr(Arc::new(Expr::all(&conditions))));
        }
    }
}

/// Whether another kernel takes over when the guard of `kernel` fails, so that the guard may grow.
pub(crate) fn has_fallback(ir: &Ir, kernel: Op) -> bool {
    ir.attr(kernel, VARIANT_OF).is_some()
}

/// Whether `kernel` runs only at unusual launches, and so is not worth variants.
pub(crate) fn is_rare(ir: &Ir, kernel: Op) -> bool {
    ir.attr(kernel, FALLBACK).is_some()
}

/// A copy of `kernel` that is tried just before it.
pub(crate) fn split_off(ir: &mut Ir, kernel: Op, suffix: &str, symbols: &mut SymbolTable) -> Op {
    let name = ir.symbol_name(kernel).unwrap_or_default().to_owned();
    let module = ir.parent_op(kernel).expect("a kernel is in a module");
    let variant = ir.clone_op(kernel, &mut Mapping::default(), Position::Before(kernel));
    symbols.name_uniquely(ir, module, variant, &format!("{name}_{suffix}"));
    ir.set_attr(variant, VARIANT_OF, Attr::symbol(&[&name]));
    variant
}
