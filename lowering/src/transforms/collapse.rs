//! `collapse-parallel-loops`: makes one `scf.parallel` of each perfect nest, so that later passes
//! can order its loops.
//!
//! ```mlir
//! scf.parallel (%i) = (%c0) to (%m) step (%c1) {
//!   scf.parallel (%j) = (%c0) to (%n) step (%c1) {
//!     memref.store %x, %a[%i, %j] : memref<?x?xf32>
//!   }
//! }
//! ```
//!
//! becomes
//!
//! ```mlir
//! scf.parallel (%i, %j) = (%c0, %c0) to (%m, %n) step (%c1, %c1) {
//!   memref.store %x, %a[%i, %j] : memref<?x?xf32>
//! }
//! ```
//!
//! A nest is *perfect* if the inner loop is all the work of the outer one, and its bounds are the
//! same in every outer iteration.

use gangplank_frontend::dialects::{acc, scf};
use gangplank_frontend::{Builder, Ir, NewOp, Op, Position, Result, Value};

use crate::analysis::dims::is_unmapped;
use crate::transforms::licm;
use crate::transforms::serialize::forall_to_parallel;
use crate::{Anchor, Pass, PassContext};

pub static PASS: Pass = Pass::new(
    "collapse-parallel-loops",
    "Merges perfectly nested parallel loops",
    Anchor::Module,
    run,
);

fn run(ir: &mut Ir, module: Op, _: &mut PassContext) -> Result<()> {
    for region in ir.collect(module, |op| ir.kind(op) == acc::COMPUTE_REGION) {
        run_on(ir, region)?;
    }
    Ok(())
}

pub(crate) fn run_on(ir: &mut Ir, region: Op) -> Result<()> {
    for forall in ir.collect(region, |op| ir.kind(op) == scf::FORALL) {
        forall_to_parallel(ir, forall)?;
    }
    // Loops are merged only if their bounds are outside the nest.
    licm::run_on(ir, region);
    collapse_inside(ir, region);
    Ok(())
}

pub(crate) fn collapse_inside(ir: &mut Ir, parent: Op) {
    for mut op in ir.children(parent).collect::<Vec<_>>() {
        while ir.kind(op) == scf::PARALLEL
            && let Some(merged) = merge_with_inner(ir, scf::Parallel(op))
        {
            op = merged.0;
        }
        collapse_inside(ir, op);
    }
}

/// One loop for `outer` and the loop that is all the work in its body.
fn merge_with_inner(ir: &mut Ir, outer: scf::Parallel) -> Option<scf::Parallel> {
    let body = ir.body(outer.0);
    let inner = scf::Parallel(ir.previous_op(ir.terminator(body))?);
    let is_plain = |parallel: scf::Parallel| is_unmapped(ir, parallel.0) && !parallel.reduces(ir);
    let is_invariant = |&bound: &Value| !ir.is_defined_inside(bound, outer.0);
    let may_repeat = |op| op == inner.0 || ir.effects(op).is_pure();
    let mergeable = is_plain(outer)
        && is_plain(inner)
        && ir.operands(inner.0).iter().all(is_invariant)
        && ir.ops(body).all(may_repeat);
    if !mergeable {
        return None;
    }
    let bounds = [outer.bounds(ir), inner.bounds(ir)].concat();
    let mut b = Builder::before(ir, outer.0);
    let merged = scf::Parallel::create(&mut b, &bounds, &[]);
    let variables = merged.induction_variables(&b);
    let new_body = b.body(merged.0);
    let inner_body = b.body(inner.0);
    let (outer_variables, inner_variables) = variables.split_at(b.arguments(body).len());
    b.inline_block(body, outer_variables, Position::End(new_body));
    b.inline_block(inner_body, inner_variables, Position::End(new_body));
    b.at_end(new_body).insert(NewOp::new(scf::REDUCE));
    b.erase(inner.0);
    b.erase(outer.0);
    Some(merged)
}
