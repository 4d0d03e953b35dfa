//! Keeps every access inside its memref, and inside the section of it that is on the device.
//!
//! Each subscript gets the cheapest of four treatments that its [range](ranges) allows.
//!
//! ```text
//! for i in 0..64:
//!   y[i] = 0            proved while compiling, if y has 64 elements
//!   x[i] = 0            checked at launch: the loop is sure to reach 63, so a shorter x is an error
//!   if y[i] > 0:
//!     z[i] = 0          guarded at launch: a shorter z may be right, so then a second version runs, which tests it
//!   w[k[i]] = 0         tested on the device, in both versions
//! ```
//!
//! Loop nests are treated before they are scheduled, while their bounds are plain to see. Explicit
//! kernels, and nests with vector accesses, are treated as kernels.

pub mod expand;
mod launch;
mod linear;
mod protect;
mod ranges;
mod relevance;

use gangplank_frontend::dialects::{Dialect, acc, gangplank, gpu, scf};
use gangplank_frontend::ir::SymbolTable;
use gangplank_frontend::{Attr, Ir, Mapping, Op, Position, Result};

use self::launch::LaunchTests;
use self::protect::{Options, protect};
use crate::analysis::device_code::{find_in_host, gpu_modules, is_offload, kernels};
use crate::transforms::serialize::forall_to_parallel;
use crate::transforms::{capture, cse, dce, variant};
use crate::{Anchor, Pass, PassContext};

pub static PASS: Pass = Pass::new(
    "check-bounds",
    "Proves or checks that the accesses of loop nests are in bounds",
    Anchor::Module,
    run,
);

pub static KERNEL_PASS: Pass = Pass::new(
    "check-kernel-bounds",
    "Does the same in the kernels that check-bounds has left to it",
    Anchor::GpuModule,
    run_on_kernels,
);

fn run(ir: &mut Ir, module: Op, _: &mut PassContext) -> Result<()> {
    let has_sections = ir.attr(module, gangplank::SECTIONS).is_some()
        || ir
            .find(module, &mut |op| ir.kind(op) == gangplank::DATA_CLAUSE)
            .is_some();
    let mark = |ir: &mut Ir, function| {
        ir.set_attr(function, gangplank::CHECK_BOUNDS, Attr::bool(has_sections))
    };
    for gpu_module in gpu_modules(ir, module) {
        kernels(ir, gpu_module)
            .into_iter()
            .for_each(|kernel| mark(ir, kernel));
    }
    let mut symbols = SymbolTable::default();
    for offload in find_in_host(ir, module, &|op| is_offload(ir, op)) {
        let has_vectors =
            |op| ir.kind(op).dialect() == Dialect::Vector && ir.accesses(op).next().is_some();
        if ir
            .find(offload, &mut |op| {
                ir.kind(op) == gpu::LAUNCH || has_vectors(op)
            })
            .is_some()
        {
            mark(ir, offload);
        } else if ir
            .children(offload)
            .any(|op| ir.kind(op) == acc::COMPUTE_REGION)
        {
            for forall in ir.collect(offload, |op| ir.kind(op) == scf::FORALL) {
                forall_to_parallel(ir, forall)?;
            }
            check_offload(
                ir,
                offload,
                Options {
                    has_sections,
                    may_refuse: true,
                    may_assume: true,
                },
                &mut symbols,
            );
        }
    }
    Ok(())
}

fn check_offload(ir: &mut Ir, offload: Op, options: Options, symbols: &mut SymbolTable) {
    let tests = protect_regions(ir, offload, options);
    if let Some(guard) = tests.guard() {
        let checked = checked_copy(ir, offload, symbols);
        protect_regions(
            ir,
            checked,
            Options {
                may_assume: false,
                ..options
            },
        );
        tidy(ir, checked);
        ir.set_attr(offload, gangplank::GUARD, Attr::Expr(guard.into()));
        let name = Attr::symbol(&[ir.symbol_name(checked).unwrap_or_default()]);
        ir.set_attr(offload, gangplank::VARIANT_OF, name);
    }
    tidy(ir, offload);
    if let Some(checks) = tests.checks() {
        ir.set_attr(offload, gangplank::CHECKS, checks);
    }
}

fn protect_regions(ir: &mut Ir, offload: Op, options: Options) -> LaunchTests {
    let regions: Vec<Op> = ir
        .children(offload)
        .filter(|&op| ir.kind(op) == acc::COMPUTE_REGION)
        .collect();
    regions
        .iter()
        .for_each(|&region| capture::open_region(ir, region));
    let tests = protect(ir, offload, options);
    // Before the regions are closed, so that each limit is passed once.
    cse::run_on(ir, offload);
    regions
        .iter()
        .for_each(|&region| capture::close_region(ir, region));
    tests
}

/// The version for launches at which the guard fails. They are rare, so it is not worth tiles.
fn checked_copy(ir: &mut Ir, offload: Op, symbols: &mut SymbolTable) -> Op {
    let module = ir.parent_op(offload).expect("an offload is in a module");
    let name = format!(
        "{}_checked",
        ir.attr(offload, gangplank::OFFLOAD)
            .and_then(Attr::as_str)
            .unwrap_or_default()
    );
    let copy = ir.clone_op(offload, &mut Mapping::default(), Position::Before(offload));
    symbols.name_uniquely(ir, module, copy, &name);
    ir.set_attr(copy, gangplank::OFFLOAD, Attr::string(&name));
    for op in ir
        .collect(copy, |op| ir.kind(op) == scf::PARALLEL)
        .into_iter()
        .chain([copy])
    {
        ir.set_attr(op, gangplank::FALLBACK, Attr::Unit);
    }
    copy
}

fn tidy(ir: &mut Ir, function: Op) {
    for access in ir.collect(function, |op| ir.attr(op, gangplank::ARRAY).is_some()) {
        ir.remove_attr(access, gangplank::ARRAY);
    }
    dce::run_on(ir, function);
}

fn run_on_kernels(ir: &mut Ir, module: Op, _: &mut PassContext) -> Result<()> {
    let mut symbols = SymbolTable::default();
    for kernel in kernels(ir, module) {
        let Some(mark) = ir.remove_attr(kernel, gangplank::CHECK_BOUNDS) else {
            continue;
        };
        let options = Options {
            has_sections: mark == Attr::bool(true),
            may_refuse: false,
            may_assume: true,
        };
        if let Some(guard) = protect(ir, kernel, options).guard() {
            let unchecked = variant::split_off(ir, kernel, "in_bounds", &mut symbols);
            ir.set_attr(unchecked, gangplank::GUARD, Attr::Expr(guard.into()));
            ir.set_attr(kernel, gangplank::FALLBACK, Attr::Unit);
            protect(
                ir,
                kernel,
                Options {
                    may_assume: false,
                    ..options
                },
            );
        }
    }
    Ok(())
}
