//! `distribute`: turns each compute region into the launches that run it.
//!
//! ```mlir
//! scf.parallel (%i) = (%c0) to (%n) step (%c1) {
//!   memref.store %x, %a[%i] : memref<?xf32>
//! }
//! ```
//!
//! becomes
//!
//! ```mlir
//! %trips = arith.maxsi %n, %c0 : index
//! %blocks = arith.ceildivsi %trips, %c256 : index
//! gpu.launch blocks(...) in (... = %blocks, ...) threads(...) in (... = %c256, ...) {
//!   %i = gpu.global_id x
//!   %in_range = arith.cmpi slt, %i, %trips : index  // the last block may have threads to spare
//!   scf.if %in_range {
//!     memref.store %x, %a[%i] : memref<?xf32>
//!   }
//! }
//! ```
//!
//! Nothing orders the blocks of a launch, so the region is first cut into [phases](phases): each
//! loop over blocks is one, and so is each run of code between them. A phase gets a
//! [geometry](geometry), and its code is then [emitted](emit) as what one thread of that geometry
//! does. [`share`] gives each thread its iterations, and a [reducer](super::reducer) combines what
//! they reduce.

mod confine;
mod control;
mod emit;
mod geometry;
mod phases;
mod private;
mod share;
mod sides;
mod slots;
mod widths;

use gangplank_frontend::dialects::{acc, gangplank, gpu, memref, scf};
use gangplank_frontend::{Diagnostic, Ir, Op, Result, Traits};

use super::host;
use super::nest::Nest;
use crate::analysis::device_code::find_in_offloads;
use crate::analysis::dims::Dims;
use crate::transforms::capture;
use crate::transforms::serialize::serialize;
use crate::{Anchor, Pass, PassContext};

pub static PASS: Pass = Pass::new(
    "distribute",
    "Turns compute regions into gpu.launch ops",
    Anchor::Module,
    run,
);

fn run(ir: &mut Ir, module: Op, context: &mut PassContext) -> Result<()> {
    for region in find_in_offloads(ir, module, acc::COMPUTE_REGION) {
        check(ir, region)?;
        capture::open_region(ir, region);
        let nests = Nest::all(ir, region, |ir, op| !Dims::of(ir, op).blocks().is_empty());
        confine::confine_blocks(ir, region)?;
        let widths = widths::Widths::of_region(ir, region, context.target)?;
        normalize(ir, region)?;
        phases::launch_all(ir, region, &nests, &widths, context.target)?;
    }
    Ok(())
}

/// Refuses the ops that distribution has no translation for.
fn check(ir: &Ir, region: Op) -> Result<()> {
    for op in [region].into_iter().chain(ir.collect(region, |_| true)) {
        let is_replicate = |outer| ir.kind(outer) == gangplank::REPLICATE;
        let error = match ir.kind(op) {
            _ if ir.regions(op).any(|body| ir.blocks(body).len() > 1) => ir
                .op_error(op, "has unstructured control flow")
                .with_help("run lift-cf-to-scf first"),
            scf::PARALLEL if Dims::declared(ir, op).is_none() => ir
                .op_error(op, "has no parallel dimensions")
                .with_help("run assign-par-dims first"),
            gpu::BARRIER | gangplank::ALL_REDUCE if ir.ancestors(op).any(is_replicate) => continue,
            gpu::THREAD_ID | gpu::BLOCK_ID | gpu::GLOBAL_ID | gpu::BLOCK_DIM | gpu::GRID_DIM => {
                needs_explicit_launch(ir, op)
            }
            kind if kind.has(Traits::CONVERGENT) => needs_explicit_launch(ir, op),
            kind if kind.has(Traits::LAUNCH) && op != region => {
                ir.op_error(op, "is in device code, which can't launch kernels")
            }
            _ => continue,
        };
        return Err(error);
    }
    Ok(())
}

fn needs_explicit_launch(ir: &Ir, op: Op) -> Diagnostic {
    ir.op_error(
        op,
        "has no meaning in a parallel loop, whose iterations are not tied to threads",
    )
    .with_help("use it inside `gpu.launch`")
}

/// Leaves only the loops that are shared, and one kind of allocation.
fn normalize(ir: &mut Ir, region: Op) -> Result<()> {
    for op in ir.collect(region, |_| true) {
        match ir.kind(op) {
            scf::PARALLEL if Dims::of(ir, op).is_empty() => serialize(ir, scf::Parallel(op)),
            memref::ALLOC | memref::ALLOCA => private::prepare(ir, region, op)?,
            memref::DEALLOC => ir.erase(op),
            gangplank::IS_ALIGNED | gangplank::OVERLAP
                if !ir.is_erased(op) && !host::hoist(ir, region, &[ir.result(op)]) =>
            {
                return Err(ir.op_error(op, "asks about a memref that the host doesn't have"));
            }
            _ => {}
        }
    }
    Ok(())
}
