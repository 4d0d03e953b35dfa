//! Finds the local scalars that only serve as temporaries. In `kernels`, keeping the last value of
//! one would stop most loop nests from being parallel.

use gangplank_frontend::dialects::acc;
use gangplank_frontend::{Attr, Ir, Op, Traits, Value};

use crate::fir;

/// Whether every read of the variable follows a write with no construct's start or end between
/// them.
pub fn is_scratch(ir: &Ir, declare: Op) -> bool {
    let memory = ir.operand(declare, 0);
    let variable = ir.result(declare);
    let has_launch = |op| {
        ir.has(op, Traits::LAUNCH)
            || ir
                .find(op, &mut |inner| ir.has(inner, Traits::LAUNCH))
                .is_some()
    };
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
        fir::STORE => ir.operand(op, 1) == variable,
        fir::IF => ir.regions(op).all(|branch| {
            ir.entry(branch)
                .is_some_and(|block| ir.ops(block).any(|inner| overwrites(ir, inner, variable)))
        }),
        fir::CALL => {
            let mut places = ir
                .operands(op)
                .iter()
                .enumerate()
                .filter(|place| *place.1 == variable)
                .peekable();
            places.peek().is_some()
                && places.all(|(number, _)| is_intent_out(ir, op, number).unwrap_or(false))
        }
        _ => false,
    }
}

/// `None` unless the procedure is in this file.
fn is_intent_out(ir: &Ir, call: Op, number: usize) -> Option<bool> {
    let name = fir::symbol(ir, call, "callee")?;
    let module = ir.ancestors(call).last()?;
    let callee = ir
        .children(module)
        .find(|&op| ir.symbol_name(op) == Some(name))?;
    let dummy = *ir.arguments(ir.entry(ir.region(callee, 0))?).get(number)?;
    let declare = ir
        .users(dummy)
        .find(|&user| ir.kind(user) == fir::DECLARE)?;
    Some(
        matches!(ir.attr(declare, "fortran_attrs")?, Attr::Opaque(text) if text.contains("intent_out")),
    )
}
