//! The patterns of messages that several collectives share.

mod fold;
mod tree;

use std::ops::Range;

pub use fold::{Fold, Seated};
use mpirage_base::Bytes;
pub use tree::Tree;

use super::Team;

/// 1, 2, 4 and so on, below `limit`.
pub fn doublings(limit: u32) -> impl DoubleEndedIterator<Item = u32> + Clone {
    (0..limit.next_power_of_two().ilog2()).map(|round| 1 << round)
}

/// The largest power of two that is not above `size`.
pub fn floor_power(size: u32) -> u32 {
    1 << size.ilog2()
}

/// A vector cut into pieces of whole elements, all full but the last.
#[derive(Clone, Copy)]
pub struct Segments {
    total: Bytes,
    each: Bytes,
}

impl Segments {
    pub fn whole(total: Bytes) -> Self {
        Self { total, each: total }
    }

    /// Of about `wanted` bytes; 0 leaves it whole.
    pub fn of(total: Bytes, element: Bytes, wanted: u64) -> Self {
        if wanted < element.0.max(1) || wanted >= total.0 {
            return Self::whole(total);
        }
        let element = element.0.max(1);
        Self { total, each: Bytes((wanted + (element - 1) / 2) / element * element) }
    }

    /// An empty vector has one.
    pub fn count(self) -> u64 {
        self.total.0.div_ceil(self.each.0.max(1)).max(1)
    }

    pub fn size(self, index: u64) -> Bytes {
        (self.total - self.each * index).min(self.each)
    }

    pub fn sizes(self) -> impl Iterator<Item = Bytes> {
        (0..self.count()).map(move |index| self.size(index))
    }
}

/// Recursive doubling among any number of members, numbered from `root`. `held` gives the size of
/// what a range of them has to pass on. Those who find no partner get their part second hand.
pub async fn double(team: &Team<'_>, root: u32, held: impl Fn(Range<u32>) -> Bytes) {
    let (me, size) = (team.behind(root), team.size());
    let member = |number: u32| (number + root) % size;
    for step in doublings(size) {
        let peer = me ^ step;
        let (own_first, peer_first) = (me / step * step, peer / step * step);
        let block = |first: u32| held(first.min(size)..(first + step).min(size));
        if peer < size {
            team.sendrecv(member(peer), block(own_first), member(peer)).await;
        }
        let served = size.saturating_sub(own_first + step);
        for reach in doublings(if served < step { step } else { 1 }).rev().filter(|_| me < peer) {
            let (other, edge) = (me ^ reach, me / (2 * reach) * (2 * reach) + served);
            if me < edge && edge <= other {
                team.send(member(other), block(peer_first)).await;
            } else if other < edge && edge <= me {
                team.recv(member(other)).await;
            }
        }
    }
}

/// Every block goes round the ring to the right, starting from its owner.
pub async fn circulate(team: &Team<'_>, block: impl Fn(u32) -> Bytes) {
    for step in 0..team.size() - 1 {
        team.sendrecv(team.ahead(1), block(team.behind(step)), team.behind(1)).await;
    }
}

/// The same with blocking sends, each after the receive that follows it is posted. A member starts
/// with the block of the one `lag` behind it.
pub async fn accumulate(team: &Team<'_>, lag: u32, block: impl Fn(u32) -> Bytes) {
    let mut incoming = team.batch();
    for step in 0..team.size() - 1 {
        incoming.recv(team.behind(1));
        if step > 0 {
            incoming.finish_oldest().await;
        }
        team.send(team.ahead(1), block(team.behind(step + lag))).await;
    }
    incoming.finish().await;
}

/// One exchange at a time, sending one step further ahead each time.
pub async fn shift(team: &Team<'_>, block: impl Fn(u32) -> Bytes) {
    for steps in 1..team.size() {
        team.sendrecv(team.ahead(steps), block(team.ahead(steps)), team.behind(steps)).await;
    }
}

/// One exchange at a time, with the member whose number differs by an exclusive or.
pub async fn pair_off(team: &Team<'_>, block: impl Fn(u32) -> Bytes) {
    for peer in (1..team.size()).map(|mask| team.me() ^ mask) {
        team.sendrecv(peer, block(peer), peer).await;
    }
}

/// A send to each other member and a receive from it, all at once.
pub async fn flood(team: &Team<'_>, block: impl Fn(u32) -> Bytes) {
    let mut batch = team.batch();
    for peer in team.others() {
        batch.send(peer, block(peer)).await;
        batch.recv(peer);
    }
    batch.finish().await;
}
