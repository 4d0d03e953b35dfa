//! Adding and removing the values that control flow carries: through the channels of structured
//! ops, and along branches.

use gangplank_frontend::dialects::{Dialect, cf};
use gangplank_frontend::{Attr, Block, Ir, Op, Region, Type, Value, Values};
use rustc_hash::FxHashSet;

use crate::analysis::cfg::reachable_blocks;
use crate::analysis::flow::Channel;

/// Drops the lanes of `channel` that aren't `kept`, and gives `owner` or the op that replaces it.
pub(super) fn retain_lanes(ir: &mut Ir, owner: Op, channel: &Channel, kept: &[bool]) -> Op {
    for &(op, first) in &channel.sources {
        let (fixed, lanes) = ir.operands(op).split_at(first);
        ir.set_operands(op, &[fixed, &retained(lanes, kept)].concat());
    }
    if let Some((block, first)) = channel.arguments {
        for lane in (0..kept.len()).rev().filter(|&lane| !kept[lane]) {
            ir.remove_argument(block, first + lane);
        }
    }
    if channel.results.is_none() {
        return owner;
    }
    let results = retained(&ir.results(owner).collect::<Values>(), kept);
    rebuild_with_results(ir, owner, &results, &[])
}

fn retained(values: &[Value], kept: &[bool]) -> Values {
    let lanes = (0..values.len()).filter(|&lane| kept[lane]);
    lanes.map(|lane| values[lane]).collect()
}

pub(crate) fn append_operands(ir: &mut Ir, op: Op, values: &[Value]) {
    ir.set_operands(op, &[ir.operands(op), values].concat());
}

/// Replaces `op` by one that also has results of these types.
pub(crate) fn append_results(ir: &mut Ir, op: Op, types: &[Type]) -> Op {
    rebuild_with_results(ir, op, &ir.results(op).collect::<Values>(), types)
}

/// Replaces `op` by one whose results are those that are `kept`, and then some that are `added`.
fn rebuild_with_results(ir: &mut Ir, op: Op, kept: &[Value], added: &[Type]) -> Op {
    let types = [&ir.types(kept), added].concat();
    let rebuilt = ir.rebuild(op, &Values::from(ir.operands(op)), &types);
    for (&old, new) in kept.iter().zip(ir.results(rebuilt)) {
        ir.replace_uses(old, new);
    }
    rebuilt
}

/// Whether every branch in `region` is of the `cf` dialect, so that we know what it passes to each
/// successor.
pub(super) fn has_plain_branches(ir: &Ir, region: Region) -> bool {
    let plain = |last| ir.successors(last).is_empty() || ir.kind(last).dialect() == Dialect::Cf;
    let mut blocks = ir.blocks(region).iter();
    blocks.all(|&block| ir.last_op(block).is_some_and(plain))
}

/// Whether `region` has several blocks, and [`has_plain_branches`] between them.
pub(super) fn is_plain_cfg(ir: &Ir, region: Region) -> bool {
    ir.blocks(region).len() > 1 && has_plain_branches(ir, region)
}

/// Removes arguments of the blocks after the entry, and what the branches pass for them.
pub(super) fn remove_block_arguments(ir: &mut Ir, region: Region, removed: impl Fn(Value) -> bool) {
    let blocks = ir.blocks(region).to_vec();
    for &block in &blocks {
        edit_branch(ir, ir.terminator(block), |ir, target, passed| {
            let kept = ir.arguments(target).iter().map(|&value| !removed(value));
            *passed = retained(passed, &kept.collect::<Vec<_>>());
        });
    }
    for &block in &blocks[1..] {
        for index in (0..ir.arguments(block).len()).rev() {
            if removed(ir.arguments(block)[index]) {
                ir.remove_argument(block, index);
            }
        }
    }
}

/// Lets `edit` change what a `cf` branch passes to each successor, given that block. A return has
/// none.
pub(super) fn edit_branch(ir: &mut Ir, branch: Op, mut edit: impl FnMut(&Ir, Block, &mut Values)) {
    let mut passed: Vec<Values> = Vec::new();
    for (index, &block) in ir.successors(branch).iter().enumerate() {
        passed.push(ir.successor_operands(branch, index).into());
        edit(ir, block, &mut passed[index]);
    }
    match ir.kind(branch) {
        _ if passed.is_empty() => {}
        cf::BR => ir.set_operands(branch, &passed[0]),
        cf::COND_BR => {
            ir.set_operand_group(branch, "trueDestOperands", &passed[0]);
            ir.set_operand_group(branch, "falseDestOperands", &passed[1]);
        }
        _ => {
            ir.set_operand_group(branch, "defaultOperands", &passed[0]);
            ir.set_operand_group(branch, "caseOperands", &passed[1..].concat());
            let sizes = passed[1..].iter().map(|values| values.len() as i64);
            ir.set_attr(branch, "case_operand_segments", Attr::i32_array(sizes));
        }
    }
}

/// Erases the blocks that can't run, and says whether there were any.
pub(super) fn erase_unreachable_blocks(ir: &mut Ir, region: Region) -> bool {
    let reachable: FxHashSet<Block> = reachable_blocks(ir, region).into_iter().collect();
    if reachable.len() == ir.blocks(region).len() {
        return false;
    }
    for block in ir.take_blocks(region) {
        if reachable.contains(&block) {
            ir.append_block(region, block)
        } else {
            ir.clear_block(block)
        }
    }
    true
}
