//! `check-bounds`: proves that the subscripts of a loop nest are in bounds, or has them checked.
//!
//! ```mlir
//! scf.forall (%i) in (%n) {
//!   %key = memref.load %keys[%i] : memref<?xindex>
//!   memref.store %v, %y[%key] : memref<?xf32>
//! }
//! ```
//!
//! The runtime compares `%n - 1` with the size of `%keys` once for each launch. Only the device can
//! test `%key`:
//!
//! ```mlir
//! func.func private @scatter_offload(...) attributes {gangplank.checks = ...
//!   scf.parallel (%i) = ...
//!     %key = memref.load %keys[%i] : memref<?xindex>
//!     %valid = gangplank.in_bounds %key in %c0 to %size ...
//!     memref.store %v, %y[%valid] : memref<?xf32>
//! ```
//!
//! The pass also marks the kernels and offloads that it leaves to `check-kernel-bounds`.

use gangplank_frontend::dialects::{Dialect, acc, gangplank, gpu, scf};
use gangplank_frontend::ir::SymbolTable;
use gangplank_frontend::{Attr, Ir, Mapping, Op, Position, Result};

use super::launch::LaunchTests;
use super::protect::{Options, Scope, protect};
use crate::analysis::device_code::{gpu_modules, kernels, offloads};
use crate::transforms::serialize::forall_to_parallel;
use crate::transforms::{capture, cse, dce};
use crate::{Anchor, Pass, PassContext};

pub static PASS: Pass = Pass::new(
    "check-bounds",
    "Proves or checks that the accesses of loop nests are in bounds",
    Anchor::Module,
    run,
);

fn run(ir: &mut Ir, module: Op, _: &mut PassContext) -> Result<()> {
    let has_sections = ir.attr(module, gangplank::SECTIONS).is_some()
        || ir.any_inside(module, |op| ir.kind(op) == gangplank::DATA_CLAUSE);
    for gpu_module in gpu_modules(ir, module) {
        for kernel in kernels(ir, gpu_module) {
            if ir.attr(kernel, gangplank::COMPILER_MADE).is_none() {
                ir.set_attr(kernel, gangplank::CHECK_BOUNDS, Attr::bool(has_sections));
            }
        }
    }
    let mut symbols = SymbolTable::default();
    for offload in offloads(ir, module) {
        if ir.any_inside(offload, |op| is_left_to_kernel(ir, op)) {
            ir.set_attr(offload, gangplank::CHECK_BOUNDS, Attr::bool(has_sections));
        } else if !compute_regions(ir, offload).is_empty() {
            for forall in ir.collect(offload, |op| ir.kind(op) == scf::FORALL) {
                forall_to_parallel(ir, forall)?;
            }
            check_offload(ir, offload, has_sections, &mut symbols);
        }
    }
    Ok(())
}

fn is_left_to_kernel(ir: &Ir, op: Op) -> bool {
    ir.kind(op) == gpu::LAUNCH
        || ir.kind(op).dialect() == Dialect::Vector && ir.accesses(op).next().is_some()
}

fn compute_regions(ir: &Ir, offload: Op) -> Vec<Op> {
    let is_region = |&op: &Op| ir.kind(op) == acc::COMPUTE_REGION;
    ir.children(offload).filter(is_region).collect()
}

fn check_offload(ir: &mut Ir, offload: Op, has_sections: bool, symbols: &mut SymbolTable) {
    let options = |may_assume| Options {
        has_sections,
        scope: Scope::Offload,
        may_assume,
    };
    let tests = protect_regions(ir, offload, options(true));
    if let Some(guard) = tests.guard() {
        let checked = checked_copy(ir, offload, symbols);
        protect_regions(ir, checked, options(false));
        tidy(ir, checked);
        ir.set_attr(offload, gangplank::GUARD, Attr::Expr(guard.into()));
    }
    tidy(ir, offload);
    if let Some(checks) = tests.checks() {
        ir.set_attr(offload, gangplank::CHECKS, checks);
    }
}

fn protect_regions(ir: &mut Ir, offload: Op, options: Options) -> LaunchTests {
    let regions = compute_regions(ir, offload);
    for &region in &regions {
        capture::open_region(ir, region);
    }
    let tests = protect(ir, offload, options);
    // Equal limits are merged before the regions are closed, so that each is passed only once.
    cse::run_on(ir, offload);
    for &region in &regions {
        capture::close_region(ir, region);
    }
    tests
}

/// Gives `offload` a version for the launches at which its guard fails. Those are rare, so the
/// version is not worth tiles.
fn checked_copy(ir: &mut Ir, offload: Op, symbols: &mut SymbolTable) -> Op {
    let module = ir.parent_op(offload).expect("an offload is in a module");
    let name = ir.attr(offload, gangplank::OFFLOAD).and_then(Attr::as_str);
    let name = format!("{}_checked", name.unwrap_or_default());
    let copy = ir.clone_op(offload, &mut Mapping::default(), Position::Before(offload));
    let symbol = symbols.name_uniquely(ir, module, copy, &name);
    ir.set_attr(offload, gangplank::VARIANT_OF, Attr::symbol(&[&symbol]));
    ir.set_attr(copy, gangplank::OFFLOAD, Attr::string(&name));
    ir.set_attr(copy, gangplank::FALLBACK, Attr::Unit);
    for parallel in ir.collect(copy, |op| ir.kind(op) == scf::PARALLEL) {
        ir.set_attr(parallel, gangplank::FALLBACK, Attr::Unit);
    }
    copy
}

fn tidy(ir: &mut Ir, function: Op) {
    for access in ir.collect(function, |op| ir.attr(op, gangplank::ARRAY).is_some()) {
        ir.remove_attr(access, gangplank::ARRAY);
    }
    dce::run_on(ir, function);
}
