//! Prefix reductions.

use super::prelude::*;
use crate::Operator;

algorithms! {
    /// Every rank sends its vector to every later rank at once.
    LINEAR ["linear"] => linear;
    /// Each rank passes its result to the next.
    CHAIN ["chain"] => async |team, args| Tree::chains(team, 0, 1).down_in_turn(|_| Some(args.size())).await;
    /// Recursive doubling.
    RECURSIVE_DOUBLING ["rdb"] => recursive_doubling;
    /// Within each host, among hosts, then a broadcast within each host.
    TWO_LEVEL ["mpich_smp"] if consecutive_levels => two_level;
}

async fn linear(team: &Team<'_>, args: &Args) {
    let mut batch = team.batch();
    (0..team.me()).for_each(|from| batch.recv(from));
    for to in team.me() + 1..team.size() {
        batch.send(to, args.size()).await;
    }
    // SimGrid replays a scan, whose operator a trace does not give, as if it did not commute.
    if args.blocking && !args.operator.is_some_and(Operator::commutes) {
        for _ in team.others() {
            batch.finish_oldest().await;
        }
    }
    batch.finish().await;
}

async fn recursive_doubling(team: &Team<'_>, args: &Args) {
    for peer in
        doublings(team.size()).map(|step| team.me() ^ step).filter(|&peer| peer < team.size())
    {
        team.sendrecv(peer, args.size(), peer).await;
    }
}

fn consecutive_levels(team: &Team, _: &Args) -> bool {
    team.layout().is_some_and(|layout| layout.is_consecutive)
}

async fn two_level(team: &Team<'_>, args: &Args) {
    let (levels, scan) = (team.levels(), args.like(Scan, args.size()));
    levels.local.run(&scan).await;
    levels.local.pass(levels.local.size() - 1, 0, args.size()).await;
    if let Some(leaders) = levels.row(0) {
        leaders.run(&scan).await;
        let next = (leaders.me() + 1 < leaders.size()).then_some((leaders.me() + 1, args.size()));
        leaders.exchange(leaders.me().checked_sub(1), next).await;
    }
    // A flag tells the others whether any host comes before theirs.
    levels.local.run(&args.like(Bcast, Bytes(4))).await;
    if levels.seat.host > 0 {
        levels.local.run(&args.like(Bcast, args.size())).await;
    }
}
