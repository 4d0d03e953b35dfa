//! The control-flow graph of a region.

use gangplank_frontend::{Block, Ir, Op, Region};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// Successor number `index` of the terminator `branch`.
#[derive(Clone, Copy)]
pub(crate) struct Edge {
    pub branch: Op,
    pub index: usize,
}

/// Blocks are numbered by their place in the region.
pub(crate) struct Cfg {
    pub blocks: Vec<Block>,
    pub successors: Vec<SmallVec<[usize; 2]>>,
}

impl Cfg {
    pub(crate) fn new(ir: &Ir, region: Region) -> Self {
        let blocks = ir.blocks(region).to_vec();
        let numbers: FxHashMap<Block, usize> = blocks.iter().copied().zip(0..).collect();
        let targets = |&block: &Block| {
            ir.last_op(block)
                .map_or(&[][..], |last| ir.successors(last))
        };
        let successors = blocks
            .iter()
            .map(|block| targets(block).iter().map(|to| numbers[to]).collect())
            .collect();
        Self { blocks, successors }
    }

    /// The blocks that can run, each after all that dominate it.
    pub(crate) fn reachable(&self) -> Vec<Block> {
        super::graph::reverse_postorder(&self.successors)
            .into_iter()
            .map(|number| self.blocks[number])
            .collect()
    }
}

/// The edges into each block of `region` that has any.
pub(crate) fn incoming_edges(ir: &Ir, region: Region) -> FxHashMap<Block, SmallVec<[Edge; 2]>> {
    let mut incoming: FxHashMap<Block, SmallVec<[Edge; 2]>> = FxHashMap::default();
    for branch in ir
        .blocks(region)
        .iter()
        .filter_map(|&block| ir.last_op(block))
    {
        for (index, &target) in ir.successors(branch).iter().enumerate() {
            incoming
                .entry(target)
                .or_default()
                .push(Edge { branch, index });
        }
    }
    incoming
}
