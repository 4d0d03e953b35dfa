//! Keeps a nested loop in one block when something depends on its order, since blocks can't wait
//! for each other.

use gangplank_frontend::dialects::{acc, gangplank, scf};
use gangplank_frontend::ir::Effects;
use gangplank_frontend::op_def::AccessKind;
use gangplank_frontend::{Ir, Op, Result, Value};

use crate::analysis::dims::Dims;

pub(super) fn confine_blocks(ir: &mut Ir, region: Op) -> Result<()> {
    for top in ir.children(region).collect::<Vec<_>>() {
        for op in ir.collect(top, |op| !Dims::of(ir, op).blocks().is_empty()) {
            let own = Dims::of(ir, op).blocks() - replicated_around(ir, op);
            if own.is_empty() || is_alone(ir, op, top) {
                continue;
            }
            if ir.kind(op) != scf::PARALLEL {
                let message =
                    "is replicated over blocks, but code around it would have to wait for them";
                return Err(ir.op_error(op, message));
            }
            ir.set_attr(op, acc::PAR_DIMS, (Dims::of(ir, op) - own).attr());
        }
    }
    Ok(())
}

/// The dimensions of the replicated regions that enclose `op`.
pub(super) fn replicated_around(ir: &Ir, op: Op) -> Dims {
    ir.ancestors(op)
        .filter(|&outer| ir.kind(outer) == gangplank::REPLICATE)
        .map(|outer| Dims::of(ir, outer))
        .collect()
}

/// Whether the rest of `top` can be repeated by every block, and neither feeds on `op` nor races
/// with it.
fn is_alone(ir: &Ir, op: Op, top: Op) -> bool {
    let mut written: Vec<Value> = Vec::new();
    ir.walk(op, &mut |inner| {
        let writes = ir.accesses(inner).filter(|it| it.0 != AccessKind::Read);
        written.extend(writes.map(|(_, memref)| ir.view_root(memref)));
    });
    let interferes = |other: Op| {
        let effects = ir.own_effects(other);
        effects.intersects(Effects::WRITES | Effects::ALLOCATES)
            || ir
                .accesses(other)
                .any(|(_, memref)| written.contains(&ir.view_root(memref)))
            || !Dims::of(ir, other).blocks().is_empty() && !ir.is_inside(op, other)
    };
    let is_outside = |other| other != op && !ir.is_inside(other, op);
    ir.self_and_ancestors(op)
        .take_while(|&outer| Some(outer) != ir.parent_op(top))
        .all(|outer| ir.results(outer).len() == 0)
        && !ir.any_inside(top, |other| is_outside(other) && interferes(other))
}
