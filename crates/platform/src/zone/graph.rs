//! Paths of fewest links over the declared routes of a Floyd or Dijkstra zone.
//!
//! Invariant: loading is linear in the routes. The tree of paths from a source is searched on first
//! use, and breaks ties as the named algorithm would. Tests compare it with SimGrid's.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use rustc_hash::FxHashMap;

use super::Node;

/// Entries in all the trees that one zone keeps: 256 MiB. Later trees are searched at each use.
const KEPT_ENTRIES: usize = 1 << 26;
const UNREACHED: u32 = u32::MAX;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum TieBreak {
    /// Vertices are numbered as declared, and the path that avoids the highest one wins.
    Floyd,
    /// Vertices are numbered as routes name them, and the path found first wins.
    Dijkstra,
}

/// For each vertex, its neighbours and the number of links to each.
type Arcs = Vec<Vec<(u32, u32)>>;

#[derive(Debug)]
pub(crate) struct Graph {
    pub tie_break: TieBreak,
    numbers: FxHashMap<Node, u32>,
    nodes: Vec<Node>,
    arcs: Arcs,
    core: OnceLock<Core>,
}

/// The graph without its leaves, which no path crosses. Most hosts are leaves of a few switches.
#[derive(Debug)]
struct Core {
    tie_break: TieBreak,
    /// For each vertex of the whole graph, the one here that it is or hangs from.
    anchors: Vec<u32>,
    /// In the order of the whole graph, which decides ties.
    nodes: Vec<Node>,
    arcs: Arcs,
    /// From each vertex, the predecessor of every other.
    trees: Vec<OnceLock<Vec<u32>>>,
    kept_entries: AtomicUsize,
}

impl Graph {
    pub fn new(tie_break: TieBreak) -> Self {
        let (numbers, nodes, arcs, core) = Default::default();
        Self { tie_break, numbers, nodes, arcs, core }
    }

    pub fn add_member(&mut self, node: Node) {
        if self.tie_break == TieBreak::Floyd {
            self.number(node);
        }
    }

    pub fn add_arc(&mut self, ends: [Node; 2], links: u32) {
        let [from, to] = ends.map(|node| self.number(node));
        if from != to {
            self.arcs[from as usize].push((to, links));
        }
    }

    fn number(&mut self, node: Node) -> u32 {
        *self.numbers.entry(node).or_insert_with(|| {
            self.nodes.push(node);
            self.arcs.push(Vec::new());
            self.nodes.len() as u32 - 1
        })
    }

    /// The nodes on the path between two different ones, both included.
    pub fn path(&self, from: Node, to: Node) -> Option<Vec<Node>> {
        let core = self.core.get_or_init(|| Core::of(self));
        let anchor = |node| Some(core.anchors[*self.numbers.get(&node)? as usize]);
        let (root, mut here) = (anchor(from)?, anchor(to)?);
        let tree =
            core.kept_tree(root).map_or_else(|| Cow::Owned(core.search(root)), Cow::Borrowed);
        let mut path = vec![to, core.nodes[here as usize]];
        while here != root {
            here = tree[here as usize];
            path.push(*core.nodes.get(here as usize)?);
        }
        path.push(from);
        path.dedup();
        path.reverse();
        Some(path)
    }

    /// For each leaf, the only vertex that its arcs lead to and come from.
    fn stems(&self) -> Vec<Option<u32>> {
        let stem = |arcs: &Vec<_>| match arcs[..] {
            [(only, _)] if self.arcs[only as usize].len() > 1 => Some(only),
            _ => None,
        };
        let mut stems: Vec<_> = self.arcs.iter().map(stem).collect();
        let mut is_entered = vec![false; stems.len()];
        for (from, arcs) in (0..).zip(&self.arcs) {
            for &(to, _) in arcs {
                stems[to as usize].take_if(|stem| *stem != from);
                is_entered[to as usize] = true;
            }
        }
        stems.into_iter().zip(is_entered).map(|(stem, entered)| stem.filter(|_| entered)).collect()
    }
}

impl Core {
    fn of(graph: &Graph) -> Self {
        let stems = graph.stems();
        let members: Vec<_> = (0..stems.len()).filter(|&vertex| stems[vertex].is_none()).collect();
        let place =
            |vertex: u32| members.binary_search(&(vertex as usize)).map(|at| at as u32).ok();
        let inner_arcs = |&member: &usize| {
            graph.arcs[member].iter().filter_map(|&(to, links)| Some((place(to)?, links))).collect()
        };
        let anchors = (0..).zip(&stems).filter_map(|(vertex, stem)| place(stem.unwrap_or(vertex)));
        Self {
            tie_break: graph.tie_break,
            anchors: anchors.collect(),
            nodes: members.iter().map(|&member| graph.nodes[member]).collect(),
            arcs: members.iter().map(inner_arcs).collect(),
            trees: vec![OnceLock::new(); members.len()],
            kept_entries: AtomicUsize::new(0),
        }
    }

    fn kept_tree(&self, root: u32) -> Option<&[u32]> {
        let tree = &self.trees[root as usize];
        let has_room =
            || self.kept_entries.fetch_add(self.nodes.len(), Ordering::Relaxed) < KEPT_ENTRIES;
        (tree.get().is_some() || has_room()).then(|| &**tree.get_or_init(|| self.search(root)))
    }

    fn search(&self, root: u32) -> Vec<u32> {
        let mut costs = vec![u64::MAX; self.nodes.len()];
        let mut tree = vec![UNREACHED; self.nodes.len()];
        let mut queue = BinaryHeap::from([Reverse((0, root))]);
        costs[root as usize] = 0;
        while let Some(Reverse((cost, here))) = queue.pop() {
            if cost > costs[here as usize] {
                continue;
            }
            for &(next, links) in &self.arcs[here as usize] {
                let (cost, known) = (cost + u64::from(links), costs[next as usize]);
                if cost < known {
                    (costs[next as usize], tree[next as usize]) = (cost, here);
                    queue.push(Reverse((cost, next)));
                } else if cost == known
                    && self.tie_break == TieBreak::Floyd
                    && has_lower_peak(here, tree[next as usize], &tree, &costs)
                {
                    tree[next as usize] = here;
                }
            }
        }
        tree
    }
}

/// Whether the highest vertex on the path to `a` is below that to `b`, where the two paths differ.
fn has_lower_peak(mut a: u32, mut b: u32, tree: &[u32], costs: &[u64]) -> bool {
    let (mut peak_a, mut peak_b) = (None, None);
    while a != b {
        if costs[a as usize] >= costs[b as usize] {
            (peak_a, a) = (peak_a.max(Some(a)), tree[a as usize]);
        } else {
            (peak_b, b) = (peak_b.max(Some(b)), tree[b as usize]);
        }
    }
    peak_a < peak_b
}
