//! Collectives between the two sides of an intercommunicator.
//!
//! Small or reduced data passes through each side's first rank, as in MPICH. Blocks that differ by
//! pair go straight from sender to receiver.

use mpirage_base::Bytes;

use super::algorithm::{Algorithm, always};
use super::{Args, Team};
use crate::{CollectiveKind, Root, Sizes};

pub(super) const THROUGH_LEADERS: &Algorithm = &Algorithm {
    names: &["intercommunicator"],
    description: "",
    run: |team, args| Box::pin(run(team, args)),
    applies: always,
};

struct Sides<'a> {
    both: &'a Team<'a>,
    local: Team<'a>,
    /// The numbers, in `both`, of the other side.
    remote: std::ops::Range<u32>,
}

async fn run(both: &Team<'_>, args: &Args) {
    use CollectiveKind::*;
    let split = both.first.len();
    let sides = match both.me().checked_sub(split) {
        None => Sides {
            both,
            local: both.within(both.first.clone(), both.me()),
            remote: split..both.size(),
        },
        Some(me) => Sides { both, local: both.within(both.second.clone(), me), remote: 0..split },
    };
    let (local, remote) = (&sides.local, sides.remote.clone());
    let (own, theirs) = (args.send.total(local.size()), args.receive.total(remote.len() as u32));
    match args.kind {
        Bcast | Reduce | Gather | Gatherv | Scatter | Scatterv => sides.rooted(args).await,
        Barrier => both.barrier().await,
        Allreduce => {
            local.run(&args.like(Reduce, args.size())).await;
            sides.swap(args.size()).await;
            local.run(&args.like(Bcast, args.size())).await;
        }
        Allgather | Allgatherv => {
            let sources = if local.me() == 0 { remote.clone() } else { 0..0 };
            both.exchange(sources, [(remote.start, args.size())]).await;
            local.run(&args.like(Bcast, theirs)).await;
        }
        ReduceScatter | ReduceScatterBlock => {
            local.run(&args.like(Reduce, own)).await;
            sides.swap(own).await;
            local.run(&Args { kind: Scatterv, root: 0, ..args.clone() }).await;
        }
        _ => both.exchange(remote.clone(), sides.blocks(&args.send)).await,
    }
}

impl Sides<'_> {
    fn blocks(&self, sizes: &Sizes) -> impl Iterator<Item = (u32, Bytes)> {
        self.remote.clone().zip(0..).map(|(to, rank)| (to, sizes.of(rank)))
    }

    async fn swap(&self, size: Bytes) {
        if self.local.me() == 0 {
            self.both.sendrecv(self.remote.start, size, self.remote.start).await;
        }
    }

    async fn rooted(&self, args: &Args) {
        use CollectiveKind::*;
        let (both, leader, is_leader) = (self.both, self.remote.start, self.local.me() == 0);
        match (args.side_root, args.kind) {
            (Root::None, _) => {}
            (Root::Here, Bcast) => both.send(leader, args.size()).await,
            (Root::Here, Reduce) => both.recv(leader).await,
            (Root::Here, Gather | Gatherv) => both.exchange(self.remote.clone(), []).await,
            (Root::Here, _) => both.exchange([], self.blocks(&args.send)).await,
            (Root::Rank(root), Bcast) => {
                both.exchange(is_leader.then_some(leader + root.0), []).await;
                self.local.run(&args.like(Bcast, args.size())).await;
            }
            (Root::Rank(root), Reduce) => {
                self.local.run(&args.like(Reduce, args.size())).await;
                both.exchange([], is_leader.then_some((leader + root.0, args.size()))).await;
            }
            (Root::Rank(root), Gather | Gatherv) => both.send(leader + root.0, args.size()).await,
            (Root::Rank(root), _) => both.recv(leader + root.0).await,
        }
    }
}
