//! Faster variants of a kernel, which the runtime takes when their guard holds. The literature
//! calls this *versioning*.

use gangplank_abi::Expr;
use gangplank_frontend::dialects::gangplank::{FALLBACK, GUARD, OTHERWISE, VARIANT_OF};
use gangplank_frontend::ir::SymbolTable;
use gangplank_frontend::{Attr, Ir, Mapping, Op, Position};

use crate::analysis::launch_expr::Assumptions;

/// Adds `assumptions` to the guard of `variant`.
pub(crate) fn guard(ir: &mut Ir, variant: Op, assumptions: Assumptions) {
    let earlier = ir.attr(variant, GUARD).and_then(Attr::as_expr).cloned();
    let conditions: Vec<Expr> = earlier.into_iter().chain(assumptions).collect();
    if !conditions.is_empty() {
        ir.set_attr(variant, GUARD, Attr::Expr(Expr::all(&conditions).into()));
    }
}

/// Whether another kernel takes over when the guard of `kernel` fails, so that the guard may grow.
pub(crate) fn has_fallback(ir: &Ir, kernel: Op) -> bool {
    ir.attr(kernel, VARIANT_OF).is_some() || ir.attr(kernel, OTHERWISE).is_some()
}

/// Whether `kernel` runs only at unusual launches, and so is not worth variants.
pub(crate) fn is_rare(ir: &Ir, kernel: Op) -> bool {
    ir.attr(kernel, FALLBACK).is_some()
}

/// A copy of `kernel` that is tried just before it.
pub(crate) fn split_off(ir: &mut Ir, kernel: Op, suffix: &str, symbols: &mut SymbolTable) -> Op {
    let name = ir
        .symbol_name(kernel)
        .expect("a kernel has a name")
        .to_owned();
    let module = ir.parent_op(kernel).expect("a kernel is in a module");
    let variant = ir.clone_op(kernel, &mut Mapping::default(), Position::Before(kernel));
    symbols.name_uniquely(ir, module, variant, &format!("{name}_{suffix}"));
    ir.set_attr(variant, VARIANT_OF, Attr::symbol(&[&name]));
    variant
}
