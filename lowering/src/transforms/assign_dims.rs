//! `assign-par-dims`: decides which parallel dimensions share each loop of a compute region.
//!
//! ```mlir
//! scf.parallel (%i) = (%c0) to (%m) step (%c1) {
//!   %x = memref.load %s[%i] : memref<?xf32>
//!   scf.parallel (%j) = (%c0) to (%n) step (%c1) {
//!     memref.store %x, %a[%i, %j] : memref<?x?xf32>
//!   }
//! }
//! ```
//!
//! becomes
//!
//! ```mlir
//! scf.parallel (%i) = (%c0) to (%m) step (%c1) {
//!   %x = memref.load %s[%i] : memref<?xf32>
//!   scf.parallel (%j) = (%c0) to (%n) step (%c1) {
//!     memref.store %x, %a[%i, %j] : memref<?x?xf32>
//!   } {acc.par_dims = #acc<par_dims[thread_x]>}  // the threads of a block share a row
//! } {acc.par_dims = #acc<par_dims[block_x]>}     // each block takes a row
//! ```
//!
//! A mapping that the input gives is kept. Otherwise perfectly nested loops are merged, the
//! outermost loop gets blocks, and threads go to the innermost loop that has enough iterations for
//! them.

use gangplank_frontend::dialects::{acc, scf};
use gangplank_frontend::enums::Axis;
use gangplank_frontend::{Ir, Op, Result};

use crate::analysis::dims::{Dims, is_unmapped};
use crate::transforms::collapse;
use crate::{Anchor, Pass, PassContext};

pub static PASS: Pass = Pass::new(
    "assign-par-dims",
    "Maps parallel loops to blocks and threads",
    Anchor::Module,
    run,
);

/// A loop with fewer iterations leaves most of a subgroup idle, and is better run by one thread.
const FEWEST_THREADS: i64 = 16;

fn run(ir: &mut Ir, module: Op, _: &mut PassContext) -> Result<()> {
    for region in ir.collect(module, |op| ir.kind(op) == acc::COMPUTE_REGION) {
        collapse::run_on(ir, region)?;
        assign(ir, region, Dims::all());
    }
    Ok(())
}

pub(crate) fn assign_inside(ir: &mut Ir, parent: Op, free: Dims) {
    collapse::collapse_inside(ir, parent);
    assign(ir, parent, free);
}

/// Gives dimensions out of `free` to each loop inside `parent` that has none.
fn assign(ir: &mut Ir, parent: Op, free: Dims) {
    for op in ir.children(parent).collect::<Vec<_>>() {
        if ir.kind(op) == scf::PARALLEL && Dims::declared(ir, op).is_none() {
            let dims = choose(ir, scf::Parallel(op), free & Dims::inside(ir, op).above());
            ir.set_attr(op, acc::PAR_DIMS, dims.attr());
        }
        assign(ir, op, free & Dims::of(ir, op).below());
    }
}

fn choose(ir: &Ir, parallel: scf::Parallel, free: Dims) -> Dims {
    let mapped = |op| -> Option<Dims> {
        let mapping = scf::Parallel(op).mapping(ir)?;
        Some(mapping.into_iter().map(Dims::from).collect())
    };
    if let Some(dims) = mapped(parallel.0) {
        return dims & free;
    }
    let inner = ir.collect(parallel.0, |op| ir.kind(op) == scf::PARALLEL);
    let free = inner
        .iter()
        .filter_map(|&op| mapped(op))
        .fold(free, |free, dims| free & dims.above());
    let fills_threads = |op| {
        let mut trips = scf::Parallel(op).static_trips(ir);
        trips
            .try_fold(1i64, |all, trips| all.checked_mul(trips?))
            .is_none_or(|all| all >= FEWEST_THREADS)
    };
    let inner_has_threads = inner
        .iter()
        .any(|&op| is_unmapped(ir, op) && fills_threads(op));
    let axes: Dims = Axis::ALL
        .iter()
        .take(parallel.induction_variables(ir).len())
        .map(|&axis| Dims::along(axis))
        .collect();
    let blocks = axes.blocks() & free;
    if inner_has_threads
        || !free.contains(Dims::THREAD_X)
        || blocks.is_empty() && !fills_threads(parallel.0)
    {
        blocks
    } else {
        blocks | (axes.threads() - Dims::THREAD_Z) & free
    }
}
