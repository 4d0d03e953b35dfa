//! Giving an op an arena of its own, so that threads share nothing.

use gangplank_frontend::dialects::builtin;
use gangplank_frontend::{Ir, Module, NewOp, Op, Position};

/// About how many ops the way to SPIR-V makes of each.
const GROWTH: usize = 6;

/// Makes room in an extracted module for all that lowering it will add, so that its arenas need not
/// move. Room that stays unused is never backed by memory.
pub fn reserve_for_lowering(ir: &mut Ir) {
    /// Bounds checks and library routines add about this many ops, however small the kernel.
    const FIXED: usize = 768;
    ir.reserve(FIXED + GROWTH * ir.op_count());
}

/// Copies `op`, which is isolated from above, into a new `builtin.module` with the attributes of
/// the modules around it (the nearest wins). Gives that module and the copy.
pub fn extract(ir: &Ir, op: Op) -> (Module, Op) {
    let mut wrapper = NewOp::new(builtin::MODULE).regions(1);
    let modules = ir
        .ancestors(op)
        .filter(|&op| ir.kind(op) == builtin::MODULE);
    for (name, value) in modules.flat_map(|op| ir.attrs(op)) {
        if !name.starts_with("sym_") && wrapper.attrs.iter().all(|attr| attr.0 != *name) {
            wrapper.attrs.push((name, value.clone()));
        }
    }
    let mut own = Ir::default();
    let mut ops = 0;
    ir.walk(op, &mut |_| ops += 1);
    own.reserve(ops + 2);
    let root = own.create(wrapper, ir.loc(op));
    let body = own.add_block(own.region(root, 0), &[]);
    let copy = own.import(ir, op);
    own.place(copy, Position::End(body));
    (Module { ir: own, root }, copy)
}
