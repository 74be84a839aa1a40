//! A min-heap whose items can be found, moved and removed.

use crate::table::{Id, Table};

const ARITY: usize = 4;

/// Where each item is in its heap. Many heaps may share one, if no item is in two.
pub(crate) type Positions<I> = Table<I, u32>;
pub(crate) const ABSENT: u32 = u32::MAX;

pub(crate) struct Heap<I>(Vec<(f64, I)>);

impl<I> Default for Heap<I> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<I: Id> Heap<I> {
    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn items(&self) -> impl Iterator<Item = I> {
        self.0.iter().map(|&(_, item)| item)
    }

    #[inline]
    pub fn first(&self) -> Option<(f64, I)> {
        self.0.first().copied()
    }

    #[inline]
    pub fn first_key(&self) -> f64 {
        self.first().map_or(f64::INFINITY, |(key, _)| key)
    }

    /// Adds the item, or changes its key.
    #[inline]
    pub fn set(&mut self, item: I, key: f64, positions: &mut Positions<I>) {
        let mut hole = positions[item] as usize;
        if positions[item] == ABSENT {
            hole = self.0.len();
            self.0.push((key, item));
        }
        self.settle(hole, (key, item), positions);
    }

    /// Does nothing if the item is absent.
    #[inline]
    pub fn remove(&mut self, item: I, positions: &mut Positions<I>) {
        let hole = std::mem::replace(&mut positions[item], ABSENT);
        if hole != ABSENT
            && let Some(last) = self.0.pop()
            && last.1 != item
        {
            self.settle(hole as usize, last, positions);
        }
    }

    fn settle(&mut self, mut hole: usize, node: (f64, I), positions: &mut Positions<I>) {
        let nodes = self.0.as_mut_slice();
        let start = hole;
        let mut fill = |nodes: &mut [(f64, I)], hole: usize, node: (f64, I)| {
            nodes[hole] = node;
            positions[node.1] = hole as u32;
        };
        while hole > 0 && node.0 < nodes[(hole - 1) / ARITY].0 {
            let parent = (hole - 1) / ARITY;
            fill(nodes, hole, nodes[parent]);
            hole = parent;
        }
        if hole == start {
            while let Some(child) = least_child(nodes, hole).filter(|&at| nodes[at].0 < node.0) {
                fill(nodes, hole, nodes[child]);
                hole = child;
            }
        }
        fill(nodes, hole, node);
    }
}

#[inline]
fn least_child<I>(nodes: &[(f64, I)], parent: usize) -> Option<usize> {
    let first = parent * ARITY + 1;
    let children = nodes.get(first..)?;
    let lesser =
        |a: usize, b: usize| std::hint::select_unpredictable(children[b].0 < children[a].0, b, a);
    let least = match children.len() {
        ARITY.. => lesser(lesser(0, 1), lesser(2, 3)),
        count => (0..count).reduce(lesser)?,
    };
    Some(first + least)
}
