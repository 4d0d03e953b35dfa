//! One level of the loop nest: a region or a loop's body, as an acyclic graph of blocks and inner
//! loops.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::analysis::dominance::dominator_tree;
use crate::analysis::graph::{Graph, components};

/// Blocks are named by their numbers in the region's graph.
pub(super) struct Node {
    /// The blocks at which control can enter. An irreducible loop has several.
    pub entries: Vec<usize>,
    /// All its blocks, if it is a loop.
    pub loop_body: Option<Vec<usize>>,
    pub incoming_edges: usize,
    /// The nodes that it immediately dominates.
    pub dominated: SmallVec<[usize; 2]>,
}

pub(super) struct Level {
    /// The nodes in topological order, after a first one that stands for the start of the level.
    pub nodes: Vec<Node>,
    /// The node of each block that can be branched to within one pass over the level.
    pub node_of: FxHashMap<usize, usize>,
}

impl Level {
    /// Edges to `entries`, and out of `blocks`, are left to the levels around this one.
    pub(super) fn new(graph: &Graph, blocks: &[usize], entries: &[usize]) -> Self {
        let mut local: FxHashMap<usize, usize> = blocks.iter().copied().zip(1..).collect();
        let start: SmallVec<[usize; 2]> = entries
            .iter()
            .filter_map(|entry| local.remove(entry))
            .collect();
        let within = |&block: &usize| {
            graph[block]
                .iter()
                .filter_map(|to| local.get(to).copied())
                .collect()
        };
        let edges: Vec<SmallVec<[usize; 2]>> = std::iter::once(start)
            .chain(blocks.iter().map(within))
            .collect();

        let components = components(&edges);
        let mut component_of = vec![0; edges.len()];
        let mut nodes = Vec::with_capacity(components.len());
        for (number, members) in components.iter().enumerate() {
            for &member in members {
                component_of[member] = number;
            }
            let is_loop = members.len() > 1 || edges[members[0]].contains(&members[0]);
            let loop_body =
                is_loop.then(|| members.iter().map(|member| blocks[member - 1]).collect());
            nodes.push(Node {
                entries: Vec::new(),
                loop_body,
                incoming_edges: 0,
                dominated: SmallVec::new(),
            });
        }
        let mut between = vec![SmallVec::new(); nodes.len()];
        for (from, targets) in edges.iter().enumerate() {
            for &to in targets {
                if component_of[to] != component_of[from] {
                    between[component_of[from]].push(component_of[to]);
                    nodes[component_of[to]].entries.push(blocks[to - 1]);
                }
            }
        }
        for (node, dominated) in nodes.iter_mut().zip(dominator_tree(&between)) {
            node.incoming_edges = node.entries.len();
            node.dominated = dominated;
            node.entries.sort_unstable();
            node.entries.dedup();
        }
        for member in local.values_mut() {
            *member = component_of[*member];
        }
        Self {
            nodes,
            node_of: local,
        }
    }
}
