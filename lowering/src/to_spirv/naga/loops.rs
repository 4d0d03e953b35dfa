//! Loops that `convert-to-spirv` did not make.
//!
//! Where a continue block uses a value that the body loaded, naga's HLSL and GLSL read the variable
//! again, although it may have changed. So such a value gets a variable that nothing else writes.
//! Phis are variables to naga too.

use gangplank_frontend::dialects::spirv;
use gangplank_frontend::{Block, Builder, Ir, Op, Position, Value, ValueDef};
use rustc_hash::FxHashMap;

pub fn legalize(b: &mut Builder, op: Op, function: Op) {
    let &[_, header, .., next_round, _] = b.blocks(b.region(op, 0)) else {
        return;
    };
    demote_arguments(b, header, function);
    let users: Vec<Op> = b
        .ops(next_round)
        .flat_map(|op| std::iter::once(op).chain(b.collect(op, |_| true)))
        .collect();
    let mut reloaded = FxHashMap::default();
    for user in users {
        for number in 0..b.operands(user).len() {
            let value = b.operand(user, number);
            if comes_from_body(b, value, op, next_round) {
                let copy = *reloaded
                    .entry(value)
                    .or_insert_with(|| reload(b, value, next_round, function));
                b.set_operand(user, number, copy);
            }
        }
    }
}

fn comes_from_body(ir: &Ir, value: Value, looping: Op, next_round: Block) -> bool {
    let in_body = |block| block != next_round && ir.block_owner(block) == Some(looping);
    ir.defining_block(value).is_some_and(in_body)
        && ir.constant(value).is_none()
        && ir.ty(value).as_pointer().is_none()
}

pub fn new_variable(b: &mut Builder, like: Value, function: Op) -> Value {
    let start = b.start(b.body(function));
    let ty = b.ty(like);
    b.at(start).spirv_variable(ty, None)
}

fn reload(b: &mut Builder, value: Value, block: Block, function: Op) -> Value {
    let variable = new_variable(b, value, function);
    let defined = match b.def(value) {
        ValueDef::Result(op, _) => b.after(op),
        ValueDef::Argument(block, _) => b.start(block),
    };
    b.at(defined).spirv_store(variable, value);
    let start = b.start(block);
    b.at(start).spirv_load(variable)
}

/// Passes the header's arguments through variables, which its predecessors store.
fn demote_arguments(b: &mut Builder, header: Block, function: Op) {
    let region = b.parent_region(header).expect("the header is in its loop");
    let mut edges = Vec::new();
    for branch in b.blocks(region).iter().map(|&block| b.terminator(block)) {
        for (edge, &target) in b.successors(branch).iter().enumerate() {
            if target == header {
                edges.push((branch, edge));
            }
        }
    }
    if edges
        .iter()
        .any(|&(branch, _)| b.kind(branch) == spirv::SWITCH)
    {
        return;
    }
    let arguments = b.arguments(header).to_vec();
    let variables: Vec<Value> = arguments
        .iter()
        .map(|&argument| new_variable(b, argument, function))
        .collect();
    for (branch, edge) in edges {
        let passed = b.successor_operands(branch, edge).to_vec();
        for (&variable, value) in variables.iter().zip(passed) {
            b.at(Position::Before(branch)).spirv_store(variable, value);
        }
        let field = if b.kind(branch) == spirv::BRANCH {
            "targetOperands"
        } else {
            ["trueTargetOperands", "falseTargetOperands"][edge]
        };
        b.set_operand_group(branch, field, &[]);
    }
    for (number, (argument, variable)) in arguments.into_iter().zip(variables).enumerate().rev() {
        let start = b.start(header);
        let loaded = b.at(start).spirv_load(variable);
        b.replace_uses(argument, loaded);
        b.remove_argument(header, number);
    }
}
