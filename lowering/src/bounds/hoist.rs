//! `hoist-kernel-checks`: has the launch check the subscripts that a kernel is sure to use.
//!
//! ```mlir
//! gpu.func @fill(%y: memref<?xf32>, %v: f32) kernel ...
//!   %i = gpu.thread_id x
//!   memref.store %v, %y[%i] : memref<?xf32>
//! ```
//!
//! The last thread of a block stores too, so a shorter `%y` is an error:
//!
//! ```mlir
//! gpu.func @fill(...) kernel ... gangplank.checks = ...    // the block fits in %y
//!   memref.store %v, %y[%i] {gangplank.settled} : memref<?xf32>
//! ```
//!
//! The launch plan takes over the checks. `check-kernel-bounds` passes over a settled access, so a
//! kernel that has no others needs no second variant.

use gangplank_frontend::dialects::{cf, func, gangplank};
use gangplank_frontend::{Attr, Ir, Op, Result};

use super::protect::{Options, Scope, protect};
use crate::analysis::device_code::{gpu_modules, kernels};
use crate::{Anchor, Pass, PassContext};

pub static PASS: Pass = Pass::new(
    "hoist-kernel-checks",
    "Has the launch check the subscripts that a kernel is sure to use",
    Anchor::Module,
    run,
);

fn run(ir: &mut Ir, module: Op, _: &mut PassContext) -> Result<()> {
    for gpu_module in gpu_modules(ir, module) {
        for kernel in kernels(ir, gpu_module) {
            let Some(mark) = ir.attr(kernel, gangplank::CHECK_BOUNDS) else {
                continue;
            };
            if may_end_early(ir, kernel) {
                continue;
            }
            let options = Options {
                has_sections: *mark == Attr::bool(true),
                scope: Scope::KernelAtLaunch,
                may_assume: false,
            };
            if let Some(checks) = protect(ir, kernel, options).checks() {
                ir.set_attr(kernel, gangplank::CHECKS, checks);
            }
        }
    }
    Ok(())
}

/// Whether a thread may leave ops of the kernel's body out. A failed assertion counts, since its
/// message says more than that of the access which it guards. A callee may hold one.
fn may_end_early(ir: &Ir, kernel: Op) -> bool {
    ir.blocks(ir.region(kernel, 0)).len() != 1
        || ir.any_inside(kernel, |op| matches!(ir.kind(op), cf::ASSERT | func::CALL))
}
