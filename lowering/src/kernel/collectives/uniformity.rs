//! Which structured ops may send the threads of a block different ways.

use gangplank_frontend::dialects::{gpu, memref, scf};
use gangplank_frontend::enums::AddressSpace;
use gangplank_frontend::ir::{Effects, Use};
use gangplank_frontend::{Ir, Op, Traits, Value};
use rustc_hash::FxHashSet;

use crate::analysis::flow::{channels, is_carrier};

/// The ops of `kernel` whose condition or bounds may differ between threads that reach them
/// together.
pub(super) fn divergent_ops(ir: &Ir, kernel: Op) -> FxHashSet<Op> {
    let mut pending = gpu::Func(kernel).private_attributions(ir).to_vec();
    ir.walk(kernel, &mut |op| {
        if varies_by_itself(ir, op) {
            pending.extend(ir.results(op));
        }
    });
    let mut varying = FxHashSet::default();
    let mut divergent = FxHashSet::default();
    while let Some(value) = pending.pop() {
        if varying.insert(value) {
            ir.uses(value)
                .for_each(|found| spread(ir, found, &mut divergent, &mut pending));
        }
    }
    divergent
}

/// Reading one address gives all threads one value, unless it is in private memory or the program
/// has a race.
fn varies_by_itself(ir: &Ir, op: Op) -> bool {
    match ir.kind(op) {
        gpu::THREAD_ID | gpu::GLOBAL_ID | gpu::LANE_ID | gpu::SUBGROUP_ID => true,
        gpu::ALL_REDUCE => false,
        memref::ALLOCA => ir
            .ty(ir.result(op))
            .as_memref()
            .is_none_or(|ty| ty.space != Some(AddressSpace::Workgroup.into())),
        _ => {
            ir.own_effects(op)
                .intersects(Effects::WRITES | Effects::ALLOCATES)
                || (ir.regions(op).len() != 0 && !is_carrier(ir, op))
        }
    }
}

fn spread(
    ir: &Ir,
    Use { op: user, index }: Use,
    divergent: &mut FxHashSet<Op>,
    varying: &mut Vec<Value>,
) {
    let op = if ir.has(user, Traits::TERMINATOR) {
        ir.parent_op(user).unwrap_or(user)
    } else {
        user
    };
    if !is_carrier(ir, op) {
        return varying.extend(ir.results(op).filter(|_| ir.kind(op) != gpu::ALL_REDUCE));
    }
    let channels = channels(ir, op);
    for channel in &channels {
        if let Some((_, first)) = channel
            .sources
            .iter()
            .find(|&&(source, first)| source == user && index >= first)
        {
            return varying.extend(channel.receivers(ir, index - first));
        }
    }
    if divergent.insert(op) {
        varying.extend(ir.results(op));
        varying.extend((ir.kind(op) == scf::FOR).then(|| ir.arguments(ir.body(op))[0]));
    }
}
