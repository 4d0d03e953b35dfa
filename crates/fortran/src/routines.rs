//! The routines of OpenMP and OpenACC that the runtime has under their C names.
//!
//! A program may also hold C code that uses another OpenMP runtime, and neither side must get the
//! other's routines. So ours have a prefix, which is the one that the linker's `--wrap` gives.

use gangplank_frontend::dialects::func;
use gangplank_frontend::{Attr, Ir, Op};
use rustc_hash::FxHashSet;

use crate::fir;

pub const PREFIX: &str = "__wrap_";
pub const OPENACC_HEADER: &str = include_str!("openacc_lib.h");

/// OpenMP reserves its prefix, whereas `acc_` is common in programs.
pub fn is_standard(name: &str) -> bool {
    let words =
        |text: &'static str| text.split(|next: char| !next.is_ascii_alphanumeric() && next != '_');
    name.starts_with("omp_")
        || (name.starts_with("acc_") && words(OPENACC_HEADER).any(|word| word == name))
}

/// Turns the module's uses of the routines to ours.
pub fn redirect(ir: &mut Ir, module: Op) {
    let mut renamed = FxHashSet::default();
    for op in ir.children(module).collect::<Vec<_>>() {
        let name = fir::text(ir, op, "sym_name").to_owned();
        if ir.kind(op) == func::FUNC && ir.entry(ir.region(op, 0)).is_none() && is_standard(&name) {
            ir.set_attr(op, "sym_name", Attr::string(&format!("{PREFIX}{name}")));
            renamed.insert(name);
        }
    }
    for (kind, key) in [(fir::CALL, "callee"), (fir::ADDRESS_OF, "symbol")] {
        for op in ir.collect(module, |op| ir.kind(op) == kind) {
            let Some(name) = fir::symbol(ir, op, key).filter(|&name| renamed.contains(name)) else {
                continue;
            };
            let ours = Attr::symbol(&[&format!("{PREFIX}{name}")]);
            ir.set_attr(op, key, ours);
        }
    }
}
