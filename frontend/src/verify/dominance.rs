//! The dominator tree of a region, by the algorithm of Lengauer and Tarjan with path compression.
//! Nothing recurses, since a region may have any number of blocks.

use rustc_hash::FxHashMap;

use crate::{Block, Ir};

const NONE: usize = usize::MAX;

/// The blocks that `entry` reaches, each with its depth in the tree, in an order in which a block's
/// subtree follows it.
pub(super) fn preorder(ir: &Ir, entry: Block) -> Vec<(Block, usize)> {
    let graph = Graph::search(ir, entry);
    let mut children = vec![Vec::new(); graph.blocks.len()];
    for (block, dominator) in graph.immediate_dominators().into_iter().enumerate().skip(1) {
        children[dominator].push(block);
    }
    let mut order = Vec::new();
    let mut pending = vec![(0, 0)];
    while let Some((block, depth)) = pending.pop() {
        order.push((graph.blocks[block], depth));
        pending.extend(
            children[block]
                .iter()
                .rev()
                .map(|&child| (child, depth + 1)),
        );
    }
    order
}

/// Blocks are numbered in the order of a depth-first search.
#[derive(Default)]
struct Graph {
    blocks: Vec<Block>,
    parents: Vec<usize>,
    predecessors: Vec<Vec<usize>>,
}

impl Graph {
    fn search(ir: &Ir, entry: Block) -> Self {
        let mut graph = Self::default();
        let mut numbers = FxHashMap::default();
        let mut edges = vec![(NONE, entry)];
        while let Some((from, block)) = edges.pop() {
            let number = *numbers.entry(block).or_insert(graph.blocks.len());
            if number == graph.blocks.len() {
                graph.blocks.push(block);
                graph.parents.push(from);
                graph.predecessors.push(Vec::new());
                let successors = ir
                    .last_op(block)
                    .map_or(&[][..], |last| ir.successors(last));
                edges.extend(
                    successors
                        .iter()
                        .rev()
                        .map(|&successor| (number, successor)),
                );
            }
            graph.predecessors[number].extend((from != NONE).then_some(from));
        }
        graph
    }

    fn immediate_dominators(&self) -> Vec<usize> {
        let len = self.blocks.len();
        let mut forest = Forest {
            ancestors: vec![NONE; len],
            best: (0..len).collect(),
            semi: (0..len).collect(),
        };
        let mut dominators = vec![0; len];
        let mut buckets = vec![Vec::new(); len];
        for block in (1..len).rev() {
            for &predecessor in &self.predecessors[block] {
                let best = forest.evaluate(predecessor);
                forest.semi[block] = forest.semi[block].min(forest.semi[best]);
            }
            let parent = self.parents[block];
            buckets[forest.semi[block]].push(block);
            forest.ancestors[block] = parent;
            for waiting in std::mem::take(&mut buckets[parent]) {
                let best = forest.evaluate(waiting);
                dominators[waiting] = if forest.semi[best] < forest.semi[waiting] {
                    best
                } else {
                    parent
                };
            }
        }
        for block in 1..len {
            if dominators[block] != forest.semi[block] {
                dominators[block] = dominators[dominators[block]];
            }
        }
        dominators
    }
}

struct Forest {
    ancestors: Vec<usize>,
    best: Vec<usize>,
    /// Each block's semidominator.
    semi: Vec<usize>,
}

impl Forest {
    /// The block with the least semidominator on the way from `block` up to, but without, the root
    /// of its tree.
    fn evaluate(&mut self, block: usize) -> usize {
        let linked = |&at: &usize| {
            Some(self.ancestors[at]).filter(|&up| up != NONE && self.ancestors[up] != NONE)
        };
        let path: Vec<_> = std::iter::successors(Some(block), linked).collect();
        for pair in path.windows(2).rev() {
            let lower = pair[0];
            let upper = pair[1];
            if self.semi[self.best[upper]] < self.semi[self.best[lower]] {
                self.best[lower] = self.best[upper];
            }
            self.ancestors[lower] = self.ancestors[upper];
        }
        self.best[block]
    }
}
