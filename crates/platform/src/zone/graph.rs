//! Paths of fewest links over the declared routes of a Floyd or Dijkstra zone.
//!
//! Invariant: loading is linear in the routes. The tree of paths from a source is searched on first
//! use, and breaks ties as the named algorithm would. Tests compare it with SimGrid's.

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

#[derive(Debug)]
pub(crate) struct Graph {
    pub tie_break: TieBreak,
    numbers: FxHashMap<Node, u32>,
    vertices: Vec<Vertex>,
    kept_entries: AtomicUsize,
}

#[derive(Debug)]
struct Vertex {
    node: Node,
    /// Each neighbour, and the number of links to it.
    arcs: Vec<(u32, u32)>,
    /// The predecessor of each vertex on its path from this one.
    tree: OnceLock<Box<[u32]>>,
}

impl Graph {
    pub fn new(tie_break: TieBreak) -> Self {
        let (numbers, vertices, kept_entries) = Default::default();
        Self { tie_break, numbers, vertices, kept_entries }
    }

    pub fn add_member(&mut self, node: Node) {
        if self.tie_break == TieBreak::Floyd {
            self.number(node);
        }
    }

    pub fn add_arc(&mut self, ends: [Node; 2], links: u32) {
        let [from, to] = ends.map(|node| self.number(node));
        if from != to {
            self.vertices[from as usize].arcs.push((to, links));
        }
    }

    fn number(&mut self, node: Node) -> u32 {
        *self.numbers.entry(node).or_insert_with(|| {
            self.vertices.push(Vertex { node, arcs: Vec::new(), tree: OnceLock::new() });
            self.vertices.len() as u32 - 1
        })
    }

    /// The nodes on the path between two different ones, both included.
    pub fn path(&self, from: Node, to: Node) -> Option<Vec<Node>> {
        let (source, target) = (*self.numbers.get(&from)?, *self.numbers.get(&to)?);
        // Hosts that hang off one switch share its tree.
        let root = match self.vertices[source as usize].arcs[..] {
            [(only, _)] => only,
            _ => source,
        };
        let passing;
        let tree = match self.kept_tree(root) {
            Some(kept) => kept,
            None => {
                passing = self.search(root);
                &passing
            }
        };
        let (mut path, mut here) = (vec![to], target);
        while here != root {
            here = tree[here as usize];
            path.push(self.vertices.get(here as usize)?.node);
        }
        path.extend((root != source).then_some(from));
        path.reverse();
        Some(path)
    }

    fn kept_tree(&self, root: u32) -> Option<&[u32]> {
        let tree = &self.vertices[root as usize].tree;
        let has_room =
            || self.kept_entries.fetch_add(self.vertices.len(), Ordering::Relaxed) < KEPT_ENTRIES;
        (tree.get().is_some() || has_room()).then(|| &**tree.get_or_init(|| self.search(root)))
    }

    fn search(&self, root: u32) -> Box<[u32]> {
        let mut costs = vec![u64::MAX; self.vertices.len()];
        let mut tree = vec![UNREACHED; self.vertices.len()];
        let mut queue = BinaryHeap::from([Reverse((0, root))]);
        costs[root as usize] = 0;
        while let Some(Reverse((cost, here))) = queue.pop() {
            if cost > costs[here as usize] {
                continue;
            }
            for &(next, links) in &self.vertices[here as usize].arcs {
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
        tree.into()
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
