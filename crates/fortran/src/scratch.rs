//! Finds the local scalars that only serve as temporaries. In `kernels`, keeping the last value of
//! one would stop most loop nests from being parallel.

use gangplank_frontend::dialects::acc;
use gangplank_frontend::{Ir, Op, Traits, Value};

use crate::fir;

/// Whether every read of the variable follows a write with no construct's start or end between
/// them.
pub fn is_scratch(ir: &Ir, declare: Op) -> bool {
    let memory = ir.named_operand(declare, "memref");
    let variable = ir.result(declare);
    let is_launch = |op| ir.has(op, Traits::LAUNCH);
    let has_launch = |op| is_launch(op) || !ir.collect(op, is_launch).is_empty();
    let follows_write = |op| {
        let earlier = std::iter::successors(ir.previous_op(op), |&op| ir.previous_op(op));
        earlier
            .take_while(|&op| !has_launch(op))
            .any(|op| overwrites(ir, op, variable))
    };
    let is_fresh = |read| {
        ir.self_and_ancestors(read)
            .take_while(|&op| !has_launch(op))
            .any(follows_write)
    };
    let is_harmless = |user| {
        overwrites(ir, user, variable)
            || ir.kind(user) == acc::PRIVATE
            || matches!(ir.kind(user), fir::LOAD | fir::CALL) && is_fresh(user)
    };
    ir.defined_by(memory, fir::ALLOCA).is_some()
        && ir.users(memory).all(|user| user == declare)
        && ir.attr(declare, "fortran_attrs").is_none()
        && ir.users(variable).all(is_harmless)
}

/// Whether `op` is sure to leave nothing of the variable's value.
fn overwrites(ir: &Ir, op: Op, variable: Value) -> bool {
    match ir.kind(op) {
        fir::STORE => fir::stored_to(ir, op) == variable,
        fir::IF => ir.regions(op).all(|branch| {
            ir.entry(branch)
                .is_some_and(|block| ir.ops(block).any(|inner| overwrites(ir, inner, variable)))
        }),
        fir::CALL => {
            let operands = ir.operands(op);
            let mut places = (0..operands.len()).filter(|&at| operands[at] == variable);
            operands.contains(&variable) && places.all(|at| is_intent_out(ir, op, at) == Some(true))
        }
        _ => false,
    }
}

/// `None` unless the procedure is in this file.
fn is_intent_out(ir: &Ir, call: Op, number: usize) -> Option<bool> {
    let name = fir::callee(ir, call)?;
    let module = ir.ancestors(call).last()?;
    let callee = ir
        .children(module)
        .find(|&op| ir.symbol_name(op) == Some(name))?;
    let dummy = *ir.arguments(ir.entry(ir.region(callee, 0))?).get(number)?;
    let declare = fir::users(ir, dummy, fir::DECLARE).next()?;
    Some(fir::declares(ir, declare, "intent_out"))
}
