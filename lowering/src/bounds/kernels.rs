//! `check-kernel-bounds`: keeps the subscripts of a kernel in bounds.
//!
//! ```mlir
//! gpu.func @fill(%y: memref<?xf32>, %v: f32) kernel ...
//!   %i = gpu.thread_id x
//!   memref.store %v, %y[%i] : memref<?xf32>
//! ```
//!
//! By now the launch plans are final, so no check can be added to them. What `hoist-kernel-checks`
//! has not settled gets a guarded variant, and the kernel tests its subscripts itself:
//!
//! ```mlir
//! gpu.func @fill_in_bounds(...) kernel ... gangplank.guard = ...  // the block fits in %y
//!   memref.store %v, %y[%i] : memref<?xf32>
//! gpu.func @fill(...) kernel ...
//!   %valid = gangplank.in_bounds ...
//!   memref.store %v, %y[%valid] : memref<?xf32>
//! ```

use gangplank_frontend::dialects::gangplank;
use gangplank_frontend::dialects::memref::Access;
use gangplank_frontend::ir::SymbolTable;
use gangplank_frontend::{Attr, Ir, Op, Result};

use super::protect::{Options, Scope, protect};
use crate::analysis::device_code::kernels;
use crate::transforms::variant;
use crate::{Anchor, Pass, PassContext};

pub static PASS: Pass = Pass::new(
    "check-kernel-bounds",
    "Does the same in the kernels that check-bounds has left to it",
    Anchor::GpuModule,
    run,
);

fn run(ir: &mut Ir, module: Op, _: &mut PassContext) -> Result<()> {
    let mut symbols = SymbolTable::default();
    for kernel in kernels(ir, module) {
        let Some(mark) = ir.remove_attr(kernel, gangplank::CHECK_BOUNDS) else {
            continue;
        };
        let has_sections = mark == Attr::bool(true);
        let options = |may_assume| Options {
            has_sections,
            scope: Scope::Kernel,
            may_assume,
        };
        ir.remove_attr(kernel, gangplank::CHECKS);
        let accesses = ir.collect(kernel, |op| Access::of_any(ir, op).is_some());
        let is_settled = |&op: &Op| ir.attr(op, gangplank::SETTLED).is_some();
        let mut versions = vec![kernel];
        if !accesses.iter().all(is_settled)
            && let Some(guard) = protect(ir, kernel, options(true)).guard()
        {
            let unchecked = variant::split_off(ir, kernel, "in_bounds", &mut symbols);
            ir.set_attr(unchecked, gangplank::GUARD, Attr::Expr(guard.into()));
            ir.set_attr(kernel, gangplank::FALLBACK, Attr::Unit);
            protect(ir, kernel, options(false));
            versions.push(unchecked);
        }
        for version in versions {
            for op in ir.collect(version, |op| ir.attr(op, gangplank::SETTLED).is_some()) {
                ir.remove_attr(op, gangplank::SETTLED);
            }
        }
    }
    Ok(())
}
