//! `form-compute-regions`: puts the outermost parallel loops of host code in `acc.compute_region`s,
//! one for each run of neighbouring loops.
//!
//! ```mlir
//! scf.forall (%i) in (8) {
//!   memref.store %v, %x[%i] : memref<8xf32>
//! }
//! ```
//!
//! A compute region runs on the device, and names all that it takes from the host:
//!
//! ```mlir
//! acc.compute_region ins(%y = %x, %w = %v) : (memref<8xf32>, f32) {
//!   scf.forall (%i) in (8) {
//!     memref.store %w, %y[%i] : memref<8xf32>
//!   }
//!   acc.yield
//! }
//! ```

mod neighbours;

use gangplank_frontend::dialects::{acc, affine, scf};
use gangplank_frontend::ir::SymbolTable;
use gangplank_frontend::{
    Builder, Ir, Mapping, NewOp, Op, Position, Result, Traits, Value, Values,
};

use self::neighbours::Run;
use crate::analysis::device_code::{find_in_host, is_launch};
use crate::transforms::inline::inline_calls;
use crate::transforms::{capture, lower_affine};
use crate::{Anchor, Pass, PassContext};

pub static PASS: Pass = Pass::new(
    "form-compute-regions",
    "Offloads the outermost parallel loops of host code",
    Anchor::Module,
    run,
);

fn run(ir: &mut Ir, module: Op, _: &mut PassContext) -> Result<()> {
    // Calls are inlined first, or a function that device code calls would bring a compute region of
    // its own along.
    let mut symbols = SymbolTable::default();
    let is_offloaded = |op| is_device_loop(ir, op) || ir.has(op, Traits::LAUNCH);
    for op in find_in_host(ir, module, &is_offloaded) {
        inline_calls(ir, op, &mut symbols)?;
        // Some of its results may be the host's to make, such as a memref.
        if ir.kind(op) == affine::PARALLEL && ir.results(op).len() != 0 {
            lower_affine::lower(ir, op)?;
        }
    }
    for op in find_in_host(ir, module, &|op| is_device_loop(ir, op)) {
        // The loop may have joined the run of an earlier one.
        if ir.parent_op(op).map(|parent| ir.kind(parent)) != Some(acc::COMPUTE_REGION) {
            wrap(ir, &Run::starting_at(ir, op));
        }
    }
    Ok(())
}

/// A loop that launches kernels itself is host code.
fn is_device_loop(ir: &Ir, op: Op) -> bool {
    matches!(ir.kind(op), scf::PARALLEL | scf::FORALL | affine::PARALLEL)
        && !ir.any_inside(op, |inner| is_launch(ir, inner))
}

fn wrap(ir: &mut Ir, run: &Run) {
    let first = run.loops[0];
    for &op in &run.independent {
        ir.place(op, Position::Before(first));
    }
    let region =
        Builder::before(ir, first).insert(NewOp::new(acc::COMPUTE_REGION).groups(&[]).regions(1));
    let body = ir.add_block(ir.region(region, 0), &[]);
    let mut copies = Mapping::default();
    for &op in &run.dependent {
        if run.loops.contains(&op) {
            ir.place(op, Position::End(body));
        } else if run.arithmetic.contains(&op) {
            ir.clone_op(op, &mut copies, Position::End(body));
        }
    }
    // The host keeps the arithmetic whose results it uses too.
    let last_first = run.dependent.iter().rev();
    for &op in last_first.filter(|op| run.arithmetic.contains(op)) {
        for result in ir.results(op) {
            ir.replace_uses_inside(result, copies.get(result), region);
        }
        if ir.results(op).all(|result| !ir.is_used(result)) {
            ir.erase(op);
        }
    }

    let is_wanted = |&result: &Value| ir.users(result).any(|user| !ir.is_inside(user, region));
    let results = run.loops.iter().flat_map(|&op| ir.results(op));
    let results: Values = results.filter(is_wanted).collect();
    let region = ir.rebuild(region, &[], &ir.types(&results));
    for (&inner, outer) in results.iter().zip(ir.results(region)) {
        ir.replace_uses_if(inner, outer, |ir, found| !ir.is_inside(found.op, region));
    }
    let body = ir.body(region);
    Builder::before(ir, region)
        .at_end(body)
        .statement(acc::YIELD, &results);
    capture::close_region(ir, region);
}
