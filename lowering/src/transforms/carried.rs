//! The values that control flow carries: into and out of structured ops, and along branches.

use gangplank_frontend::dialects::{Dialect, cf, memref, scf};
use gangplank_frontend::{Attr, Block, Ir, Op, Region, Type, Value, Values};
use rustc_hash::FxHashSet;
use smallvec::{SmallVec, smallvec};

use crate::analysis::cfg::Cfg;

/// A list of values that flows from some operands to some block arguments and results. Each place
/// in it is a lane.
pub(crate) struct Channel {
    /// Each op whose operands, from this one on, send the values.
    pub sources: SmallVec<[(Op, usize); 2]>,
    /// The block whose arguments, from this one on, receive them.
    pub arguments: Option<(Block, usize)>,
    /// The op whose results receive them.
    pub results: Option<Op>,
}

impl Channel {
    pub(super) fn lanes(&self, ir: &Ir) -> usize {
        self.sources
            .first()
            .map_or(0, |&(op, first)| ir.operands(op).len() - first)
    }

    pub(super) fn sent(&self, ir: &Ir, lane: usize) -> impl Iterator<Item = Value> {
        self.sources
            .iter()
            .map(move |&(op, first)| ir.operand(op, first + lane))
    }

    pub(crate) fn receivers(&self, ir: &Ir, lane: usize) -> impl Iterator<Item = Value> + use<> {
        let argument = self
            .arguments
            .map(|(block, first)| ir.arguments(block)[first + lane]);
        argument
            .into_iter()
            .chain(self.results.map(|op| ir.result_at(op, lane)))
    }

    /// Drops the lanes that aren't `kept`, and gives `owner` or the op that replaces it.
    pub(super) fn retain(&self, ir: &mut Ir, owner: Op, kept: &[bool]) -> Op {
        for &(op, first) in &self.sources {
            let (fixed, lanes) = ir.operands(op).split_at(first);
            let operands: Values = fixed
                .iter()
                .copied()
                .chain(retained(lanes.iter().copied(), kept))
                .collect();
            ir.set_operands(op, &operands);
        }
        if let Some((block, first)) = self.arguments {
            (0..kept.len())
                .rev()
                .filter(|&lane| !kept[lane])
                .for_each(|lane| ir.remove_argument(block, first + lane));
        }
        if self.results.is_none() {
            return owner;
        }
        let results: Values = retained(ir.results(owner), kept).collect();
        let rebuilt = ir.rebuild(
            owner,
            &Values::from(ir.operands(owner)),
            &ir.types(&results),
        );
        results
            .into_iter()
            .zip(ir.results(rebuilt))
            .for_each(|(old, new)| ir.replace_uses(old, new));
        rebuilt
    }
}

pub(super) fn retained(
    values: impl Iterator<Item = Value>,
    kept: &[bool],
) -> impl Iterator<Item = Value> {
    values
        .zip(kept)
        .filter(|(_, kept)| **kept)
        .map(|(value, _)| value)
}

/// Whether `op` runs its single-block regions in order on one thread, and can be given more values
/// to carry.
pub(crate) fn is_carrier(ir: &Ir, op: Op) -> bool {
    match ir.kind(op) {
        scf::FOR | scf::WHILE | scf::IF | scf::INDEX_SWITCH | memref::ALLOCA_SCOPE => true,
        scf::EXECUTE_REGION => {
            matches!(ir.blocks(ir.region(op, 0)), &[only] if ir.kind(ir.terminator(only)) == scf::YIELD)
        }
        _ => false,
    }
}

/// The channels of an op that [`is_carrier`]. The one with its results is last.
pub(crate) fn channels(ir: &Ir, op: Op) -> SmallVec<[Channel; 2]> {
    let blocks: SmallVec<[Block; 2]> = ir
        .regions(op)
        .filter_map(|region| ir.entry(region))
        .collect();
    let end = |number: usize, first| (ir.terminator(blocks[number]), first);
    let results = Some(op);
    match ir.kind(op) {
        scf::FOR => {
            smallvec![Channel {
                sources: smallvec![(op, 3), end(0, 0)],
                arguments: Some((blocks[0], 1)),
                results
            }]
        }
        scf::WHILE => smallvec![
            Channel {
                sources: smallvec![(op, 0), end(1, 0)],
                arguments: Some((blocks[0], 0)),
                results: None
            },
            Channel {
                sources: smallvec![end(0, 1)],
                arguments: Some((blocks[1], 0)),
                results
            },
        ],
        _ => smallvec![Channel {
            sources: (0..blocks.len()).map(|number| end(number, 0)).collect(),
            arguments: None,
            results
        }],
    }
}

/// The value that all of `values` are, if there is one.
pub(super) fn only_value(mut values: impl Iterator<Item = Value>) -> Option<Value> {
    values
        .next()
        .filter(|&first| values.all(|value| value == first))
}

pub(super) fn append_operands(ir: &mut Ir, op: Op, values: &[Value]) {
    let operands: Values = ir.operands(op).iter().chain(values).copied().collect();
    ir.set_operands(op, &operands);
}

/// Replaces `op` by one that also has results of these types.
pub(super) fn append_results(ir: &mut Ir, op: Op, types: &[Type]) -> Op {
    let all: Vec<Type> = ir
        .results(op)
        .map(|result| ir.ty(result))
        .chain(types.iter().copied())
        .collect();
    let rebuilt = ir.rebuild(op, &Values::from(ir.operands(op)), &all);
    ir.results(op)
        .zip(ir.results(rebuilt))
        .for_each(|(old, new)| ir.replace_uses(old, new));
    rebuilt
}

/// Whether every branch in `region` is of the `cf` dialect, so that we know what it passes to each
/// successor.
pub(super) fn has_plain_branches(ir: &Ir, region: Region) -> bool {
    let plain = |last| ir.successors(last).is_empty() || ir.kind(last).dialect() == Dialect::Cf;
    ir.blocks(region)
        .iter()
        .all(|&block| ir.last_op(block).is_some_and(plain))
}

/// Lets `edit` change what a `cf` branch passes to each successor, given that block. A return has
/// none.
pub(super) fn edit_branch(ir: &mut Ir, branch: Op, mut edit: impl FnMut(&Ir, Block, &mut Values)) {
    let passed = |(index, &block): (usize, &Block)| {
        let mut values = ir.successor_operands(branch, index).into();
        edit(ir, block, &mut values);
        values
    };
    let passed: Vec<Values> = ir
        .successors(branch)
        .iter()
        .enumerate()
        .map(passed)
        .collect();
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
    let reachable: FxHashSet<Block> = Cfg::new(ir, region).reachable().into_iter().collect();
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
