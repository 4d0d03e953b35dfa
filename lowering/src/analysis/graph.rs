//! Algorithms on directed graphs whose nodes are numbered from 0. None of them recurses.

pub(crate) use gangplank_frontend::ir::dominance::Graph;
use smallvec::SmallVec;

/// The nodes that `start` reaches and that aren't `seen` yet, each after its successors.
fn postorder(graph: &Graph, start: usize, seen: &mut [bool]) -> Vec<usize> {
    let mut order = Vec::new();
    seen[start] = true;
    // Visiting the last successor first puts the first one first when the order is reversed.
    let mut path = vec![(start, graph[start].iter().rev())];
    while let Some((node, successors)) = path.last_mut() {
        match successors.next() {
            Some(&next) if !std::mem::replace(&mut seen[next], true) => {
                path.push((next, graph[next].iter().rev()))
            }
            Some(_) => {}
            None => {
                order.push(*node);
                path.pop();
            }
        }
    }
    order
}

/// The nodes that node 0 reaches, each after all that dominate it.
pub fn reverse_postorder(graph: &Graph) -> Vec<usize> {
    let mut order = postorder(graph, 0, &mut vec![false; graph.len()]);
    order.reverse();
    order
}

/// The strongly connected components, in topological order, by Kosaraju's algorithm. Node 0 must
/// reach every node.
pub(crate) fn components(graph: &Graph) -> Vec<Vec<usize>> {
    let mut predecessors = vec![SmallVec::new(); graph.len()];
    for (node, successors) in graph.iter().enumerate() {
        for &successor in successors {
            predecessors[successor].push(node);
        }
    }
    let mut seen = vec![false; graph.len()];
    let mut components = Vec::new();
    for leader in reverse_postorder(graph) {
        if !seen[leader] {
            components.push(postorder(&predecessors, leader, &mut seen));
        }
    }
    components
}
