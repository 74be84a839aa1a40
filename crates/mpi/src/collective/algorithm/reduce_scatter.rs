//! Reductions whose result is scattered.

use super::{Algorithm, Args, Team, doublings};
use crate::CollectiveKind::Reduce;

algorithms! {
    /// A reduce to rank 0, which then sends each rank its block.
    REDUCE_SCATTERV ["reduce_scatterv"] => reduce_scatterv;
    /// Every rank sends every other its block at once.
    LINEAR ["linear"] => linear;
    /// One exchange at a time, sending one step further ahead each time.
    PAIRWISE ["mpich_pair"] => super::alltoall::ring;
    /// Recursive doubling, sending all but the blocks of the own subtree.
    RECURSIVE_DOUBLING ["mpich_rdb"] => recursive_doubling;
}

async fn reduce_scatterv(team: &Team<'_>, args: &Args) {
    team.run(&args.like(Reduce, args.send.total(team.size()))).await;
    super::scatter::linear(team, args).await;
}

async fn linear(team: &Team<'_>, args: &Args) {
    let mut batch = team.batch();
    for peer in team.others() {
        batch.send(peer, args.send.of(peer)).await;
        batch.recv(peer);
    }
    batch.finish().await;
}

async fn recursive_doubling(team: &Team<'_>, args: &Args) {
    let (me, size) = (team.me(), team.size());
    let total = args.send.total(size);
    for step in doublings(size) {
        let peer = me ^ step;
        let outside = |rank: u32| {
            let first = rank / step * step;
            total - args.send.sum(first.min(size)..(first + step).min(size))
        };
        if peer < size {
            team.sendrecv(peer, outside(me), peer).await;
        }
        let (own_first, peer_first) = (me / step * step, peer / step * step);
        if peer_first + step > size {
            let served = size.saturating_sub(own_first + step);
            for reach in doublings(step).rev() {
                let (other, edge) = (me ^ reach, me / (2 * reach) * (2 * reach) + served);
                if me < other && me < edge && edge <= other {
                    team.send(other, outside(peer)).await;
                } else if other < me && other < edge && edge <= me {
                    team.recv(other).await;
                }
            }
        }
    }
}
