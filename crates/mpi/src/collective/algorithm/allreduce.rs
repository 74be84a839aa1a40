//! Reductions whose result every rank gets.

use super::{Algorithm, Args, Team, doublings, floor_power};
use crate::CollectiveKind::{Bcast, Reduce};

algorithms! {
    /// A reduce to rank 0, then a broadcast.
    REDUCE_BCAST ["redbcast"] => reduce_bcast;
    /// Recursive doubling.
    RECURSIVE_DOUBLING ["rdb"] => recursive_doubling;
    /// Every rank sends its vector to every other at once.
    LINEAR ["linear"] => super::allgather::linear;
}

async fn reduce_bcast(team: &Team<'_>, args: &Args) {
    team.run(&args.like(Reduce, args.size())).await;
    team.run(&args.like(Bcast, args.size())).await;
}

pub async fn recursive_doubling(team: &Team<'_>, args: &Args) {
    let (me, size) = (team.me(), args.size());
    let power = floor_power(team.size());
    let extra = team.size() - power;
    if me < 2 * extra && me % 2 == 0 {
        return {
            team.send(me + 1, size).await;
            team.recv(me + 1).await
        };
    }
    let seat = if me < 2 * extra {
        team.recv(me - 1).await;
        me / 2
    } else {
        me - extra
    };
    for step in doublings(power) {
        let peer = seat ^ step;
        let peer = if peer < extra { peer * 2 + 1 } else { peer + extra };
        team.sendrecv(peer, size, peer).await;
    }
    if me < 2 * extra {
        team.send(me - 1, size).await;
    }
}
