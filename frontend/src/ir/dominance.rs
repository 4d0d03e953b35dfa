//! The control-flow graph of a region, and its dominator tree.
//!
//! A block *dominates* another if every path from the entry to the other goes through it. The
//! nearest such block is the other's *immediate dominator*, and its parent in the tree.
//!
//! The verifier builds the tree for any input, so no graph may make that slow or overflow the
//! stack. The simple iterative algorithm takes quadratic time on some graphs. This is the algorithm
//! of Lengauer and Tarjan with path compression, which takes O(E log V), and it never recurses.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::{Block, Ir, Region};

/// A directed graph, as the successors of each node. Nodes are numbered from 0, which is the entry.
pub type Graph = [SmallVec<[usize; 2]>];

const NONE: usize = usize::MAX;

/// The control-flow graph of a region. Blocks are numbered by their place in the region.
pub struct Cfg {
    pub blocks: Vec<Block>,
    pub successors: Vec<SmallVec<[usize; 2]>>,
}

impl Cfg {
    /// Leaves out a branch to another region, so that the verifier can go on to report it.
    pub fn new(ir: &Ir, region: Region) -> Self {
        let blocks = ir.blocks(region).to_vec();
        let numbers: FxHashMap<Block, usize> = blocks.iter().copied().zip(0..).collect();
        let targets = |&block: &Block| {
            let targets = ir
                .last_op(block)
                .into_iter()
                .flat_map(|last| ir.successors(last));
            targets.filter_map(|to| numbers.get(to).copied()).collect()
        };
        let successors = blocks.iter().map(targets).collect();
        Self { blocks, successors }
    }
}

/// The blocks of `region` that can run, each with its depth in the dominator tree. The blocks that
/// a block dominates come right after it.
pub fn preorder(ir: &Ir, region: Region) -> Vec<(Block, usize)> {
    let cfg = Cfg::new(ir, region);
    let children = dominator_tree(&cfg.successors);
    let mut order = Vec::new();
    let mut pending = vec![(0, 0)];
    while let Some((node, depth)) = pending.pop() {
        order.push((cfg.blocks[node], depth));
        pending.extend(children[node].iter().rev().map(|&child| (child, depth + 1)));
    }
    order
}

/// The nodes that each node of `graph` immediately dominates.
pub fn dominator_tree(graph: &Graph) -> Vec<SmallVec<[usize; 2]>> {
    let search = Search::new(graph);
    let mut children = vec![SmallVec::new(); graph.len()];
    for (&node, dominator) in search
        .nodes
        .iter()
        .zip(search.immediate_dominators())
        .skip(1)
    {
        children[search.nodes[dominator]].push(node);
    }
    children
}

/// A depth-first search. It numbers the nodes afresh, in the order in which it reaches them.
#[derive(Default)]
struct Search {
    /// The number that each node has in the graph.
    nodes: Vec<usize>,
    parents: Vec<usize>,
    predecessors: Vec<Vec<usize>>,
}

impl Search {
    fn new(graph: &Graph) -> Self {
        let mut search = Self::default();
        let mut numbers = vec![NONE; graph.len()];
        let mut edges = vec![(NONE, 0)];
        while let Some((from, node)) = edges.pop() {
            if numbers[node] == NONE {
                numbers[node] = search.nodes.len();
                search.nodes.push(node);
                search.parents.push(from);
                search.predecessors.push(Vec::new());
                edges.extend(graph[node].iter().rev().map(|&to| (numbers[node], to)));
            }
            if from != NONE {
                search.predecessors[numbers[node]].push(from);
            }
        }
        search
    }

    /// First finds each node's *semidominator*: the earliest node from which a path leads to it
    /// through later nodes only. That is its immediate dominator too, unless a node between the two
    /// has an earlier semidominator, in which case it shares that node's immediate dominator.
    fn immediate_dominators(&self) -> Vec<usize> {
        let len = self.nodes.len();
        let mut forest = Forest {
            ancestors: vec![NONE; len],
            best: (0..len).collect(),
            semi: (0..len).collect(),
        };
        let mut dominators = vec![0; len];
        let mut buckets = vec![Vec::new(); len];
        for node in (1..len).rev() {
            for &predecessor in &self.predecessors[node] {
                let best = forest.evaluate(predecessor);
                forest.semi[node] = forest.semi[node].min(forest.semi[best]);
            }
            let parent = self.parents[node];
            buckets[forest.semi[node]].push(node);
            forest.ancestors[node] = parent;
            for waiting in std::mem::take(&mut buckets[parent]) {
                let best = forest.evaluate(waiting);
                dominators[waiting] = if forest.semi[best] < forest.semi[waiting] {
                    best
                } else {
                    parent
                };
            }
        }
        for node in 1..len {
            if dominators[node] != forest.semi[node] {
                dominators[node] = dominators[dominators[node]];
            }
        }
        dominators
    }
}

/// The part of the search tree that has been worked through.
struct Forest {
    ancestors: Vec<usize>,
    best: Vec<usize>,
    /// Each node's semidominator.
    semi: Vec<usize>,
}

impl Forest {
    /// The node with the least semidominator on the way from `node` up to, but without, the root
    /// of its tree.
    fn evaluate(&mut self, node: usize) -> usize {
        let linked = |&at: &usize| {
            Some(self.ancestors[at]).filter(|&up| up != NONE && self.ancestors[up] != NONE)
        };
        let path: Vec<_> = std::iter::successors(Some(node), linked).collect();
        for pair in path.windows(2).rev() {
            let lower = pair[0];
            let upper = pair[1];
            if self.semi[self.best[upper]] < self.semi[self.best[lower]] {
                self.best[lower] = self.best[upper];
            }
            self.ancestors[lower] = self.ancestors[upper];
        }
        self.best[node]
    }
}
