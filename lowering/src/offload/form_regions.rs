//! `form-compute-regions`: puts each outermost parallel loop of host code in an `acc.compute_region`.

use gangplank_frontend::dialects::{acc, affine, gpu, scf};
use gangplank_frontend::ir::SymbolTable;
use gangplank_frontend::{Builder, Ir, NewOp, Op, Position, Result, Traits, Values};

use super::{capture, find_in_host};
use crate::transforms::inline::inline_calls;
use crate::transforms::lower_affine;
use crate::{Anchor, Pass, PassContext};

pub static PASS: Pass =
    Pass::new("form-compute-regions", "Offloads the outermost parallel loops of host code", Anchor::Module, run);

fn run(ir: &mut Ir, module: Op, _: &mut PassContext) -> Result<()> {
    // First, or a function that device code calls would bring a compute region of its own along.
    let mut symbols = SymbolTable::default();
    for op in find_in_host(ir, module, &|op| is_device_loop(ir, op) || ir.has(op, Traits::LAUNCH)) {
        inline_calls(ir, op, &mut symbols)?;
        // Some of its results may be the host's to make, such as a memref.
        if ir.kind(op) == affine::PARALLEL && ir.results(op).len() != 0 {
            lower_affine::lower(ir, op)?;
        }
    }
    for op in find_in_host(ir, module, &|op| is_device_loop(ir, op)) {
        wrap(ir, op);
    }
    Ok(())
}

/// A loop that launches kernels itself is host code.
fn is_device_loop(ir: &Ir, op: Op) -> bool {
    matches!(ir.kind(op), scf::PARALLEL | scf::FORALL | affine::PARALLEL)
        && ir.find(op, &mut |inner| ir.has(inner, Traits::LAUNCH) || ir.kind(inner) == gpu::LAUNCH_FUNC).is_none()
}

fn wrap(ir: &mut Ir, parallel: Op) {
    let results: Values = ir.results(parallel).collect();
    let mut b = Builder::before(ir, parallel);
    let types = b.types(&results);
    let region = b.insert(NewOp::new(acc::COMPUTE_REGION).groups(&[]).results(&types).regions(1));
    let (body, _) = b.open_region(region, 0, &[]);
    for (&inner, outer) in results.iter().zip(b.results(region)) {
        b.replace_uses(inner, outer);
    }
    b.place(parallel, Position::End(body));
    b.at_end(body).statement(acc::YIELD, &results);
    capture::close_region(ir, region);
}
