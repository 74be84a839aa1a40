//! Trees, and the ways in which data flows up and down them.

use mpirage_base::Bytes;
use smallvec::SmallVec;

use super::{Segments, doublings, floor_power};
use crate::collective::Team;

/// One member's place in a tree.
pub struct Tree<'a> {
    team: &'a Team<'a>,
    parent: Option<u32>,
    children: SmallVec<[u32; 6]>,
}

impl<'a> Tree<'a> {
    /// The closures take and give distances from the root.
    fn new<I: IntoIterator<Item = u32>>(
        team: &'a Team<'a>,
        root: u32,
        parent: impl FnOnce(u32) -> u32,
        children: impl FnOnce(u32) -> I,
    ) -> Self {
        let (me, size) = (team.behind(root), team.size());
        let member = |distance: u32| (distance + root) % size;
        let children = children(me).into_iter().filter(|&child| child < size).map(member).collect();
        Self { team, parent: (me > 0).then(|| member(parent(me))), children }
    }

    /// Each subtree is a range of members. The nearest child comes first.
    pub fn binomial(team: &'a Team<'a>, root: u32) -> Self {
        let span = |me: u32| if me == 0 { team.size() } else { 1 << me.trailing_zeros() };
        Self::new(
            team,
            root,
            |me| me & (me - 1),
            |me| doublings(span(me)).map(move |step| me + step),
        )
    }

    /// Open MPI's binomial tree for broadcasts, whose subtrees are interleaved.
    pub fn interleaved_binomial(team: &'a Team<'a>, root: u32) -> Self {
        let children =
            |me| doublings(team.size()).filter(move |&step| step > me).map(move |step| me + step);
        Self::new(team, root, |me| me - floor_power(me), children)
    }

    /// Like a binomial tree, in base 4. The furthest children come first.
    pub fn quadrinomial(team: &'a Team<'a>, root: u32) -> Self {
        let span = |me: u32| if me == 0 { team.size() } else { 1 << (me.trailing_zeros() & !1) };
        let steps = |me| doublings(span(me)).rev().filter(|step| step.ilog2() % 2 == 0);
        let children =
            |me| steps(me).flat_map(move |step| (1..4).map(move |times| me + times * step));
        Self::new(team, root, |me| me - me % (4 * span(me)), children)
    }

    /// Open MPI's binary tree, filled level by level, left children before right ones.
    pub fn binary(team: &'a Team<'a>, root: u32) -> Self {
        let width = |me: u32| floor_power(me + 1);
        let parent = |me| width(me) / 2 - 1 + (me + 1 - width(me)) % (width(me) / 2);
        Self::new(team, root, parent, |me| [me + width(me), me + 2 * width(me)])
    }

    /// A binary tree that is laid out like a heap.
    pub fn heap(team: &'a Team<'a>) -> Self {
        Self::new(team, 0, |me| (me - 1) / 2, |me| [2 * me + 1, 2 * me + 2])
    }

    /// A binary tree under the last member, in which each subtree is a range of members.
    pub fn in_order(team: &'a Team<'a>) -> Self {
        let (mut range, mut parent) = (0..team.size(), None);
        loop {
            let (top, middle) = (range.end - 1, range.start + range.len() as u32 / 2);
            let halves = [middle.min(top)..top, range.start..middle];
            match halves.iter().find(|half| half.contains(&team.me())) {
                Some(half) => (range, parent) = (half.clone(), Some(top)),
                None => {
                    let children =
                        halves.iter().filter(|half| !half.is_empty()).map(|half| half.end - 1);
                    return Self { team, parent, children: children.collect() };
                }
            }
        }
    }

    /// `count` chains hang from the root, the longer ones first.
    pub fn chains(team: &'a Team<'a>, root: u32, count: u32) -> Self {
        let others = team.size() - 1;
        let count = count.clamp(1, others.max(1));
        let (length, longer) = (others / count, others % count);
        let head = move |chain: u32| 1 + chain * length + chain.min(longer);
        let is_head = move |me: u32| (0..=count).any(|chain| head(chain) == me);
        let children = |me| match me {
            0 => (0..count).map(head).collect(),
            _ => Vec::from_iter((!is_head(me + 1)).then_some(me + 1)),
        };
        Self::new(team, root, |me| if is_head(me) { 0 } else { me - 1 }, children)
    }

    pub fn reversed(mut self) -> Self {
        self.children.reverse();
        self
    }

    /// Blocking sends to one child after another. `size` is given the child; `None` skips it.
    pub async fn down_in_turn(&self, size: impl Fn(u32) -> Option<Bytes>) {
        if let (Some(parent), Some(_)) = (self.parent, size(self.team.me())) {
            self.team.recv(parent).await;
        }
        for &child in &self.children {
            if let Some(size) = size(child) {
                self.team.send(child, size).await;
            }
        }
    }

    /// Blocking receives from one child after another, then a send.
    pub async fn up_in_turn(&self, size: Bytes) {
        for &child in &self.children {
            self.team.recv(child).await;
        }
        if let Some(parent) = self.parent {
            self.team.send(parent, size).await;
        }
    }

    /// Each segment goes to all children at once, while the next one is awaited.
    pub async fn down(&self, segments: Segments) {
        self.descend(segments, false).await;
    }

    /// The same, but with blocking sends to one child after another, and blocking receives in leaves.
    pub async fn relay(&self, segments: Segments) {
        if self.children.is_empty() {
            for size in segments.sizes() {
                self.down_in_turn(|_| Some(size)).await;
            }
            return;
        }
        self.descend(segments, true).await;
    }

    async fn descend(&self, segments: Segments, in_turn: bool) {
        let (mut incoming, mut outgoing) = (self.team.batch(), self.team.batch());
        self.parent.inspect(|&parent| incoming.recv(parent));
        for (size, next) in segments.sizes().zip(1..) {
            if let Some(parent) = self.parent {
                if next < segments.count() {
                    incoming.recv(parent);
                }
                incoming.finish_oldest().await;
            }
            for &child in &self.children {
                if in_turn {
                    self.team.send(child, size).await
                } else {
                    outgoing.send(child, size).await
                }
            }
            outgoing.finish().await;
        }
    }

    /// Every receive is posted at the start, and each segment is passed on as it comes.
    pub async fn stream_down(&self, segments: Segments) {
        if segments.count() == 1 {
            return self.down_in_turn(|_| Some(segments.size(0))).await;
        }
        let (mut incoming, mut outgoing) = (self.team.batch(), self.team.batch());
        self.parent.inspect(|&parent| segments.sizes().for_each(|_| incoming.recv(parent)));
        for size in segments.sizes() {
            incoming.finish_oldest().await;
            for &child in &self.children {
                outgoing.send(child, size).await;
            }
        }
        outgoing.finish().await;
    }

    /// Two receives are posted at a time, and each segment goes up once all children have sent it.
    pub async fn up(&self, segments: Segments) {
        let mut incoming = self.team.batch();
        let mut sources = segments.sizes().flat_map(|_| &self.children);
        sources.next().inspect(|&&child| incoming.recv(child));
        for size in segments.sizes() {
            for _ in &self.children {
                sources.next().inspect(|&&child| incoming.recv(child));
                incoming.finish_oldest().await;
            }
            if let Some(parent) = self.parent {
                self.team.send(parent, size).await;
            }
        }
    }
}
