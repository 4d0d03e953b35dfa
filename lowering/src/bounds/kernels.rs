//! `check-kernel-bounds`: keeps the subscripts of a kernel in bounds.
//!
//! ```mlir
//! gpu.func @fill(%y: memref<?xf32>, %v: f32) kernel ...
//!   %i = gpu.thread_id x
//!   memref.store %v, %y[%i] : memref<?xf32>
//! ```
//!
//! The runtime cannot refuse one dispatch in the middle of a plan. So where `check-bounds` would
//! check at launch, this pass guards a variant, and the kernel tests its subscripts itself:
//!
//! ```mlir
//! gpu.func @fill_in_bounds(...) kernel ... gangplank.guard = ...  // the block fits in %y
//!   memref.store %v, %y[%i] : memref<?xf32>
//! gpu.func @fill(...) kernel ...
//!   %valid = gangplank.in_bounds ...
//!   memref.store %v, %y[%valid] : memref<?xf32>
//! ```

use gangplank_frontend::dialects::gangplank;
use gangplank_frontend::ir::SymbolTable;
use gangplank_frontend::{Attr, Ir, Op, Result};

use super::protect::{Options, protect};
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
            may_refuse: false,
            may_assume,
        };
        if let Some(guard) = protect(ir, kernel, options(true)).guard() {
            let unchecked = variant::split_off(ir, kernel, "in_bounds", &mut symbols);
            ir.set_attr(unchecked, gangplank::GUARD, Attr::Expr(guard.into()));
            ir.set_attr(kernel, gangplank::FALLBACK, Attr::Unit);
            protect(ir, kernel, options(false));
        }
    }
    Ok(())
}
