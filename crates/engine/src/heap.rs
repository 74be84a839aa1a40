//! A min-heap whose items can be found, moved and removed.

use std::hint::select_unpredictable;

use crate::table::Id;

const ARITY: usize = 4;

/// The position of an item that is in no heap.
pub(crate) const ABSENT: u32 = u32::MAX;

/// Padded with infinite keys, so that every parent has all its children.
///
/// Some methods keep `positions`, by item, up to date. Many heaps may share those, if no item is in
/// two. The others leave no record, and do not mix with them.
pub(crate) struct Heap<I>(Vec<(f64, I)>);

impl<I: Id> Default for Heap<I> {
    fn default() -> Self {
        let mut nodes = Vec::with_capacity(2 * ARITY);
        nodes.resize(ARITY, Self::padding());
        Self(nodes)
    }
}

impl<I: Id> Heap<I> {
    #[inline]
    fn padding() -> (f64, I) {
        (f64::INFINITY, I::new(ABSENT as usize))
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.0.len() - ARITY
    }

    #[inline]
    pub fn items(&self) -> impl Iterator<Item = I> {
        self.0[..self.len()].iter().map(|&(_, item)| item)
    }

    #[inline]
    pub fn first(&self) -> Option<(f64, I)> {
        (self.0.len() > ARITY).then(|| self.0[0])
    }

    /// Infinite if there is no item.
    #[inline]
    pub fn first_key(&self) -> f64 {
        self.0[0].0
    }

    /// `NONE` if there is no item.
    #[inline]
    pub fn first_item(&self) -> I {
        self.0[0].1
    }

    #[inline]
    pub fn push(&mut self, item: I, key: f64) {
        let hole = self.grow();
        rise(&mut self.0, hole, (key, item), |_, _| {});
    }

    #[inline]
    pub fn replace_first(&mut self, item: I, key: f64) {
        sink(&mut self.0, 0, (key, item), |_, _| {});
    }

    #[inline]
    pub fn drop_first(&mut self) {
        let last = self.take_last();
        if self.len() > 0 {
            self.replace_first(last.1, last.0);
        }
    }

    /// Adds an item that is absent.
    #[inline]
    pub fn insert(&mut self, item: I, key: f64, positions: &mut [u32]) {
        let hole = self.grow();
        rise(&mut self.0, hole, (key, item), |item, at| positions[item.index()] = at as u32);
    }

    /// Adds the item, or changes its key.
    #[inline]
    pub fn set(&mut self, item: I, key: f64, positions: &mut [u32]) {
        match positions[item.index()] {
            ABSENT => self.insert(item, key, positions),
            hole => self.settle(hole as usize, (key, item), positions),
        }
    }

    /// Does nothing if the item is absent.
    #[inline]
    pub fn remove(&mut self, item: I, positions: &mut [u32]) {
        let hole = std::mem::replace(&mut positions[item.index()], ABSENT);
        if hole != ABSENT {
            let last = self.take_last();
            if last.1 != item {
                self.settle(hole as usize, last, positions);
            }
        }
    }

    #[inline]
    fn grow(&mut self) -> usize {
        self.0.push(Self::padding());
        self.len() - 1
    }

    #[inline]
    fn take_last(&mut self) -> (f64, I) {
        self.0.pop();
        let last = self.len();
        std::mem::replace(&mut self.0[last], Self::padding())
    }

    #[inline]
    fn settle(&mut self, hole: usize, node: (f64, I), positions: &mut [u32]) {
        let note = |item: I, at: usize| positions[item.index()] = at as u32;
        if hole > 0 && node.0 < self.0[(hole - 1) / ARITY].0 {
            rise(&mut self.0, hole, node, note);
        } else {
            sink(&mut self.0, hole, node, note);
        }
    }
}

#[inline]
fn rise<I: Id>(
    nodes: &mut [(f64, I)],
    mut hole: usize,
    node: (f64, I),
    mut note: impl FnMut(I, usize),
) {
    while hole > 0 && node.0 < nodes[(hole - 1) / ARITY].0 {
        let parent = (hole - 1) / ARITY;
        nodes[hole] = nodes[parent];
        note(nodes[hole].1, hole);
        hole = parent;
    }
    nodes[hole] = node;
    note(node.1, hole);
}

#[inline]
fn sink<I: Id>(
    nodes: &mut [(f64, I)],
    mut hole: usize,
    node: (f64, I),
    mut note: impl FnMut(I, usize),
) {
    while let Some([a, b, c, d]) = nodes.get(hole * ARITY + 1..hole * ARITY + 1 + ARITY) {
        let (left, right) = (lesser(a.0, b.0), lesser(c.0, d.0));
        if lesser(left, right) >= node.0 {
            break;
        }
        let pairs = (usize::from(b.0 < a.0), 2 + usize::from(d.0 < c.0));
        let child = hole * ARITY + 1 + select_unpredictable(right < left, pairs.1, pairs.0);
        nodes[hole] = nodes[child];
        note(nodes[hole].1, hole);
        hole = child;
    }
    nodes[hole] = node;
    note(node.1, hole);
}

/// One instruction, where `f64::min` takes several to deal with NaN.
#[inline]
pub(crate) fn lesser(a: f64, b: f64) -> f64 {
    if a < b { a } else { b }
}

#[inline]
pub(crate) fn greater(a: f64, b: f64) -> f64 {
    if a > b { a } else { b }
}
