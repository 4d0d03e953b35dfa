//! Algorithms on directed graphs whose nodes are numbered from 0. None of them recurses.

use smallvec::SmallVec;

/// The successors of each node.
pub(crate) type Graph = [SmallVec<[usize; 2]>];

const UNSEEN: usize = usize::MAX;

/// Appends the nodes that `start` reaches and that aren't `seen` yet, each after its successors.
fn postorder(graph: &Graph, start: usize, seen: &mut [bool], order: &mut Vec<usize>) {
    if std::mem::replace(&mut seen[start], true) {
        return;
    }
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
}

/// The nodes that node 0 reaches, each after all that dominate it.
pub(crate) fn reverse_postorder(graph: &Graph) -> Vec<usize> {
    let mut order = Vec::with_capacity(graph.len());
    postorder(graph, 0, &mut vec![false; graph.len()], &mut order);
    order.reverse();
    order
}

fn reversed(graph: &Graph) -> Vec<SmallVec<[usize; 2]>> {
    let mut predecessors = vec![SmallVec::new(); graph.len()];
    for (node, successors) in graph.iter().enumerate() {
        successors
            .iter()
            .for_each(|&successor| predecessors[successor].push(node));
    }
    predecessors
}

/// The strongly connected components, in topological order (Kosaraju). Node 0 must reach every
/// node.
pub(crate) fn components(graph: &Graph) -> Vec<Vec<usize>> {
    let predecessors = reversed(graph);
    let mut seen = vec![false; graph.len()];
    let component = |leader| {
        let mut members = Vec::new();
        postorder(&predecessors, leader, &mut seen, &mut members);
        members
    };
    reverse_postorder(graph)
        .into_iter()
        .map(component)
        .filter(|members| !members.is_empty())
        .collect()
}

/// The nodes that each node immediately dominates, in reverse postorder (Cooper, Harvey and
/// Kennedy).
pub(crate) fn dominator_tree(graph: &Graph) -> Vec<SmallVec<[usize; 2]>> {
    let order = reverse_postorder(graph);
    let mut predecessors = reversed(graph);
    let mut rank = vec![UNSEEN; graph.len()];
    order
        .iter()
        .enumerate()
        .for_each(|(position, &node)| rank[node] = position);
    // Deepest first, so that many branches to one block climb the tree only once between them.
    predecessors
        .iter_mut()
        .for_each(|nodes| nodes.sort_unstable_by_key(|&node| std::cmp::Reverse(rank[node])));
    let mut parent = vec![UNSEEN; graph.len()];
    parent[0] = 0;
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for &node in &order[1..] {
            let common = |mut a: usize, mut b: usize| {
                while a != b {
                    if rank[a] > rank[b] {
                        a = parent[a]
                    } else {
                        b = parent[b]
                    }
                }
                a
            };
            let reached = predecessors[node]
                .iter()
                .copied()
                .filter(|&predecessor| parent[predecessor] != UNSEEN);
            let dominator = reached
                .reduce(common)
                .expect("a predecessor comes earlier in the order");
            changed |= std::mem::replace(&mut parent[node], dominator) != dominator;
        }
    }
    let mut children = vec![SmallVec::new(); graph.len()];
    order[1..]
        .iter()
        .for_each(|&node| children[parent[node]].push(node));
    children
}
