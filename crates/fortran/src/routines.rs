//! The routines of OpenMP and OpenACC that the runtime has under their C names.
//!
//! LLVM's OpenMP library has routines of the same names, and the program takes those about threads
//! from there. So ours have a prefix, which is the one that the linker's `--wrap` gives.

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

/// Whether it is one of OpenMP's routines that have nothing to do with devices.
pub fn is_about_threads(name: &str) -> bool {
    // The clock waits for the devices.
    const FOR_DEVICES: [&str; 4] = [
        "device",
        "omp_target_",
        "omp_get_mapped_ptr",
        "omp_get_wtime",
    ];
    name.starts_with("omp_") && !FOR_DEVICES.iter().any(|part| name.contains(part))
}

/// Whether the runtime's routine of this name is the one to call.
pub fn is_ours(name: &str, has_threads: bool) -> bool {
    is_standard(name) && !(has_threads && is_about_threads(name))
}

/// Turns the module's uses of the routines to ours.
pub fn redirect(ir: &mut Ir, module: Op, has_threads: bool) {
    let mut renamed = FxHashSet::default();
    for op in ir.children(module).collect::<Vec<_>>() {
        let name = fir::text(ir, op, "sym_name").to_owned();
        if ir.kind(op) == func::FUNC
            && ir.entry(ir.region(op, 0)).is_none()
            && is_ours(&name, has_threads)
        {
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
