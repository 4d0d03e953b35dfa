//! `assign-par-dims`: decides which parallel dimensions share each loop of a compute region.
//!
//! A mapping that the input gives is kept. Otherwise perfectly nested loops are merged, the outermost loop gets
//! blocks, and threads go to the innermost loop that has enough iterations for them.

use gangplank_frontend::dialects::{acc, scf};
use gangplank_frontend::enums::Axis;
use gangplank_frontend::ir::Effects;
use gangplank_frontend::{Builder, Ir, NewOp, Op, Position, Result};

use super::dims::Dims;
use super::parallel_loop::ParallelLoop;
use super::serialize::forall_to_parallel;
use crate::transforms::licm;
use crate::{Anchor, Pass, PassContext};

pub static PASS: Pass = Pass::new("assign-par-dims", "Maps parallel loops to blocks and threads", Anchor::Module, run);

/// A loop with fewer iterations leaves most of a subgroup idle, and is better run by one thread.
const FEWEST_THREADS: i64 = 16;

fn run(ir: &mut Ir, module: Op, _: &mut PassContext) -> Result<()> {
    for region in ir.collect(module, |op| ir.kind(op) == acc::COMPUTE_REGION) {
        for forall in ir.collect(region, |op| ir.kind(op) == scf::FORALL) {
            forall_to_parallel(ir, forall)?;
        }
        // Loops are merged only if their bounds are outside the nest.
        licm::run_on(ir, region);
        assign_inside(ir, region, Dims::all());
    }
    Ok(())
}

pub(crate) fn assign_inside(ir: &mut Ir, parent: Op, free: Dims) {
    for mut op in ir.children(parent).collect::<Vec<_>>() {
        if ir.kind(op) == scf::PARALLEL && Dims::declared(ir, op).is_none() {
            while let Some(merged) = merge_with_inner(ir, ParallelLoop(op)) {
                op = merged.0;
            }
            let dims = choose(ir, ParallelLoop(op), free & Dims::inside(ir, op).above());
            ir.set_attr(op, acc::PAR_DIMS, dims.attr());
        }
        assign_inside(ir, op, free & Dims::of(ir, op).below());
    }
}

fn is_unmapped(ir: &Ir, op: Op) -> bool {
    ir.kind(op) == scf::PARALLEL && Dims::declared(ir, op).is_none() && ParallelLoop(op).mapping(ir).is_none()
}

fn choose(ir: &Ir, parallel: ParallelLoop, free: Dims) -> Dims {
    let mapped = |op| Some(ParallelLoop(op).mapping(ir)?.into_iter().map(Dims::from).collect::<Dims>());
    if let Some(dims) = mapped(parallel.0) {
        return dims & free;
    }
    let inner = ir.collect(parallel.0, |op| ir.kind(op) == scf::PARALLEL);
    let free = inner.iter().filter_map(|&op| mapped(op)).fold(free, |free, dims| free & dims.above());
    let fills_threads = |op| {
        let mut trips = ParallelLoop(op).static_trips(ir);
        trips.try_fold(1i64, |all, trips| all.checked_mul(trips?)).is_none_or(|all| all >= FEWEST_THREADS)
    };
    let inner_has_threads = inner.iter().any(|&op| is_unmapped(ir, op) && fills_threads(op));
    let axes: Dims = Axis::ALL.iter().take(parallel.counters(ir).len()).map(|&axis| Dims::along(axis)).collect();
    let blocks = axes.blocks() & free;
    if inner_has_threads || !free.contains(Dims::THREAD_X) || blocks.is_empty() && !fills_threads(parallel.0) {
        blocks
    } else {
        blocks | (axes.threads() - Dims::THREAD_Z) & free
    }
}

/// One loop for `outer` and the loop that is all the work in its body.
fn merge_with_inner(ir: &mut Ir, outer: ParallelLoop) -> Option<ParallelLoop> {
    let body = ir.body(outer.0);
    let inner = ParallelLoop(ir.previous_op(ir.terminator(body))?);
    let is_plain = |parallel: ParallelLoop| is_unmapped(ir, parallel.0) && !parallel.reduces(ir);
    let mergeable = is_plain(outer)
        && is_plain(inner)
        && ir.operands(inner.0).iter().all(|&bound| !ir.is_defined_inside(bound, outer.0))
        && ir.ops(body).all(|op| op == inner.0 || Effects::UNSPECULATABLE.contains(ir.effects(op)));
    if !mergeable {
        return None;
    }
    let bounds = [outer.bounds(ir), inner.bounds(ir)].concat();
    let mut b = Builder::before(ir, outer.0);
    let merged = ParallelLoop::create(&mut b, &bounds, &[]);
    let (counters, new_body, inner_body) = (merged.counters(&b), b.body(merged.0), b.body(inner.0));
    let (outer_counters, inner_counters) = counters.split_at(b.arguments(body).len());
    b.inline_block(body, outer_counters, Position::End(new_body));
    b.inline_block(inner_body, inner_counters, Position::End(new_body));
    b.at_end(new_body).insert(NewOp::new(scf::REDUCE));
    b.erase(inner.0);
    b.erase(outer.0);
    Some(merged)
}
