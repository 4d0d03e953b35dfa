//! Index arithmetic that the host does before a launch, so that it can size the grid.

use gangplank_frontend::dialects::acc;
use gangplank_frontend::ir::Effects;
use gangplank_frontend::{Ir, Op, Position, Value, Values};

use crate::analysis::launch_expr::is_expressible;

/// The most ops in the tree of one value: the runtime works all of them out at every launch.
const MAX_OPS: u32 = 200;

/// Whether the host can compute `value`, which the open compute region `region` uses.
pub(super) fn is_known(ir: &Ir, region: Op, value: Value) -> bool {
    is_known_within(ir, region, value, &mut { MAX_OPS })
}

fn is_known_within(ir: &Ir, region: Op, value: Value, budget: &mut u32) -> bool {
    let Some(op) = ir.defining_op(value) else {
        return !ir.is_defined_inside(value, region);
    };
    if !ir.is_inside(op, region) {
        return ir.kind(op) != acc::PAR_WIDTH;
    }
    *budget = budget.saturating_sub(1);
    *budget > 0
        && is_expressible(ir, op)
        && (ir.parent_op(op) == Some(region)
            || !ir.own_effects(op).contains(Effects::UNSPECULATABLE))
        && ir
            .operands(op)
            .iter()
            .all(|&operand| is_known_within(ir, region, operand, budget))
}

/// Moves the computation of `values` out of the open compute region `region`, if the host can do
/// all of it.
pub(super) fn hoist(ir: &mut Ir, region: Op, values: &[Value]) -> bool {
    let known = values.iter().all(|&value| is_known(ir, region, value));
    if known {
        values.iter().for_each(|&value| move_out(ir, region, value));
    }
    known
}

fn move_out(ir: &mut Ir, region: Op, value: Value) {
    if let Some(op) = ir.defining_op(value).filter(|&op| ir.is_inside(op, region)) {
        Values::from(ir.operands(op))
            .into_iter()
            .for_each(|operand| move_out(ir, region, operand));
        ir.place(op, Position::Before(region));
    }
}
