//! `collapse-parallel-loops`: makes one `scf.parallel` of each perfect nest, so that later passes
//! can order its loops.

use gangplank_frontend::dialects::{acc, scf};
use gangplank_frontend::ir::Effects;
use gangplank_frontend::{Builder, Ir, NewOp, Op, Position, Result};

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
    ir.collect(module, |op| ir.kind(op) == acc::COMPUTE_REGION)
        .into_iter()
        .try_for_each(|region| run_on(ir, region))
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
    let mergeable = is_plain(outer)
        && is_plain(inner)
        && ir
            .operands(inner.0)
            .iter()
            .all(|&bound| !ir.is_defined_inside(bound, outer.0))
        && ir
            .ops(body)
            .all(|op| op == inner.0 || Effects::UNSPECULATABLE.contains(ir.effects(op)));
    if !mergeable {
        return None;
    }
    let bounds = [outer.bounds(ir), inner.bounds(ir)].concat();
    let mut b = Builder::before(ir, outer.0);
    let merged = scf::Parallel::create(&mut b, &bounds, &[]);
    let counters = merged.induction_variables(&b);
    let new_body = b.body(merged.0);
    let inner_body = b.body(inner.0);
    let (outer_counters, inner_counters) = counters.split_at(b.arguments(body).len());
    b.inline_block(body, outer_counters, Position::End(new_body));
    b.inline_block(inner_body, inner_counters, Position::End(new_body));
    b.at_end(new_body).insert(NewOp::new(scf::REDUCE));
    b.erase(inner.0);
    b.erase(outer.0);
    Some(merged)
}
