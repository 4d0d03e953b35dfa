//! Giving a loop that tests first its usual shape.
//!
//! Structuring makes every loop a do-while. One that left from its header then has its whole body
//! under the test: `do { if (c) body } while (c)`. That becomes `while (c) body`, in which a driver
//! can find the trip count and unroll.

use gangplank_frontend::dialects::scf::{self, If, While};
use gangplank_frontend::{Ir, Op, Value, Values};

use crate::transforms::carried::{append_operands, append_results};

/// Reshapes the loops inside `root`, and says whether there were any.
pub(super) fn run_on(ir: &mut Ir, root: Op) -> bool {
    let mut changed = false;
    for op in ir.collect(root, |op| ir.kind(op) == scf::WHILE) {
        if let Some(guard) = guarded_body(ir, While(op)) {
            move_to_second_region(ir, While(op), guard);
            changed = true;
        }
    }
    changed
}

/// The `scf.if` that ends the first region, if it does something only where the loop goes on.
fn guarded_body(ir: &Ir, op: While) -> Option<If> {
    let last = ir.previous_op(ir.terminator(op.before(ir)))?;
    let guard = If(last);
    if ir.kind(last) != scf::IF || guard.condition(ir) != op.condition(ir) {
        return None;
    }
    let has_else = guard
        .else_block(ir)
        .is_some_and(|block| ir.first_op(block) != ir.last_op(block));
    if has_else
        || captured(ir, op, guard)
            .iter()
            .any(|&it| ir.ty(it).is_memref())
    {
        return None;
    }
    Some(guard)
}

/// The values of the first region that the guard uses.
fn captured(ir: &Ir, op: While, guard: If) -> Vec<Value> {
    let mut values = ir.captures(guard.0);
    values.retain(|&value| ir.defining_block(value) == Some(op.before(ir)));
    values
}

fn move_to_second_region(ir: &mut Ir, op: While, guard: If) {
    let end = ir.terminator(op.before(ir));
    let after = op.after(ir);
    let skipped: Values = guard
        .else_block(ir)
        .map_or(&[][..], |it| ir.yielded(it))
        .into();
    let captured = captured(ir, op, guard);
    for &value in &captured {
        let argument = ir.add_argument(after, ir.ty(value));
        ir.replace_uses_inside(value, argument, guard.0);
    }
    let computed = ir.inline_block(guard.then_block(ir), &[], ir.start(after));
    for (position, forwarded) in Values::from(op.forwarded(ir)).into_iter().enumerate() {
        if let Some(number) = ir.results(guard.0).position(|result| result == forwarded) {
            ir.replace_uses(ir.arguments(after)[position], computed[number]);
        }
    }
    ir.replace(guard.0, &skipped);
    append_operands(ir, end, &captured);
    append_results(ir, op.0, &ir.types(&captured));
}
