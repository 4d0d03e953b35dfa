//! The control-flow graph (CFG) of a region, whose nodes are its blocks and whose edges are its
//! branches.

pub(crate) use gangplank_frontend::ir::dominance::Cfg;
use gangplank_frontend::{Block, Ir, Op, Region};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::graph::reverse_postorder;

/// Successor number `index` of the terminator `branch`.
#[derive(Clone, Copy)]
pub(crate) struct Edge {
    pub branch: Op,
    pub index: usize,
}

/// The blocks of `region` that can run, each after all that dominate it.
pub(crate) fn reachable_blocks(ir: &Ir, region: Region) -> Vec<Block> {
    let cfg = Cfg::new(ir, region);
    let order = reverse_postorder(&cfg.successors);
    order.into_iter().map(|number| cfg.blocks[number]).collect()
}

/// The edges into each block of `region` that has any.
pub(crate) fn incoming_edges(ir: &Ir, region: Region) -> FxHashMap<Block, SmallVec<[Edge; 2]>> {
    let mut incoming: FxHashMap<Block, SmallVec<[Edge; 2]>> = FxHashMap::default();
    for &block in ir.blocks(region) {
        let branch = ir.terminator(block);
        for (index, &target) in ir.successors(branch).iter().enumerate() {
            let edge = Edge { branch, index };
            incoming.entry(target).or_default().push(edge);
        }
    }
    incoming
}
