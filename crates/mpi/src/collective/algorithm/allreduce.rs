//! Reductions whose result every rank gets.

use super::prelude::*;
use super::{bcast, reduce};

algorithms! {
    /// A reduce to rank 0, then a broadcast.
    REDUCE_BCAST ["redbcast"] => reduce_bcast;
    /// Up a binomial tree, and down again.
    BINOMIAL ["binomial"] => binomial;
    /// Every rank sends its vector to every other at once.
    LINEAR ["linear"] => super::allgather::linear;
    /// The same, by one rank after another.
    IN_TURN ["ompi_basic_linear"] => in_turn;
    /// Recursive doubling.
    RECURSIVE_DOUBLING ["rdb"] => recursive_doubling;
    /// Rabenseifner's: a reduce-scatter by recursive halving, then an allgather by doubling.
    RABENSEIFNER ["rab_rdb", "mvapich2_rs"] if can_be_halved => rabenseifner;
    /// A reduce-scatter round a ring, then an allgather round it.
    RING ["ring"] if fills_a_ring => async |team, args| ring(team, args, 1).await;
    /// The same, with the reduce-scatter in segments of 1 MiB; `lr` below 1 MiB a rank.
    SEGMENTED_RING ["ompi_ring_segmented"] if commutes => segmented_ring;
    /// A ring for equal blocks, then a reduce and a broadcast for the elements that are left.
    EVEN_RING ["lr"] => even_ring;
    /// An alltoall of equal blocks, then an allgather.
    ALLTOALL_ALLGATHER ["rab2"] => alltoall_allgather;
    /// Binomial trees within each host and among hosts, up and then down.
    BINOMIAL_LEVELS ["smp_binomial"] if commutes_on_two_levels => async |team, args| binomial_levels(team, args, BINOMIAL).await;
    /// The same, with recursive doubling among hosts.
    DOUBLING_LEVELS ["smp_rdb"] if commutes_on_two_levels => async |team, args| binomial_levels(team, args, RECURSIVE_DOUBLING).await;
    /// An allreduce within each host, recursive doubling among hosts, then a broadcast within each.
    LOCAL_ALLREDUCE ["mvapich2_two_level"] if commutes_on_two_levels => local_allreduce;
    /// A reduce within each host, an allreduce among hosts, then a broadcast within each.
    TWO_LEVEL ["mpich_smp"] if commutes_on_two_levels => two_level;
    /// The same with a reduce and a broadcast among hosts, overlapped in segments of 64 KiB.
    HAN ["ompi_han"] if commutes_on_two_levels => han;
}

async fn reduce_bcast(team: &Team<'_>, args: &Args) {
    team.run(&args.like(Reduce, args.size())).await;
    team.run(&args.like(Bcast, args.size())).await;
}

async fn binomial(team: &Team<'_>, args: &Args) {
    reduce::binomial(team, args).await;
    bcast::binomial(team, args).await;
}

async fn in_turn(team: &Team<'_>, args: &Args) {
    (reduce::IN_TURN.run)(team, args).await;
    (bcast::FLAT.run)(team, args).await;
}

pub async fn recursive_doubling(team: &Team<'_>, args: &Args) {
    let fold = Fold::new(team, Seated::Second);
    let seat = fold.enter(args.size()).await;
    if let Some(seat) = seat {
        for step in doublings(fold.seats) {
            fold.swap(seat ^ step, args.size()).await;
        }
    }
    fold.leave(seat, |_| args.size()).await;
}

async fn rabenseifner(team: &Team<'_>, args: &Args) {
    let fold = Fold::new(team, Seated::Second);
    let seat = fold.enter(args.size()).await;
    if let Some(seat) = seat {
        let parts = args.parts(fold.seats);
        fold.halve(seat, &parts).await;
        for step in doublings(fold.seats).rev() {
            fold.swap(seat ^ step, parts(fold.kept(seat, 2 * step))).await;
        }
    }
    fold.leave(seat, |_| args.size()).await;
}

fn fills_a_ring(team: &Team, args: &Args) -> bool {
    args.commutes() && args.count() >= team.size().into()
}

async fn ring(team: &Team<'_>, args: &Args, phases: u64) {
    let parts = args.parts(team.size());
    for _ in 0..phases {
        accumulate(team, 0, |member| Bytes(parts(member..member + 1).0.div_ceil(phases))).await;
    }
    circulate(team, |member| parts(member..member + 1)).await;
}

async fn segmented_ring(team: &Team<'_>, args: &Args) {
    let round = u64::from(team.size()) << 20;
    if args.size().0 < round {
        return even_ring(team, args).await;
    }
    ring(team, args, (args.size().0 + round / 2) / round).await;
}

async fn even_ring(team: &Team<'_>, args: &Args) {
    let even = args.element.size() * (args.count() - args.count() % u64::from(team.size()));
    if even > Bytes::ZERO {
        ring(team, &args.like(Allreduce, even), 1).await;
    }
    if even == Bytes::ZERO || even < args.size() {
        reduce_bcast(team, &args.like(Allreduce, args.size() - even)).await;
    }
}

async fn alltoall_allgather(team: &Team<'_>, args: &Args) {
    let block = args.element.size() * args.count().div_ceil(team.size().into());
    team.run(&args.like(Alltoall, block)).await;
    team.run(&args.like(Allgather, block)).await;
}

async fn binomial_levels(team: &Team<'_>, args: &Args, across: &Algorithm) {
    let levels = team.levels();
    reduce::binomial(&levels.local, args).await;
    if let Some(leaders) = levels.row(0) {
        (across.run)(&leaders, args).await;
    }
    bcast::binomial(&levels.local, args).await;
}

async fn local_allreduce(team: &Team<'_>, args: &Args) {
    let levels = team.levels();
    levels.local.run(args).await;
    if let Some(leaders) = levels.row(0) {
        recursive_doubling(&leaders, args).await;
    }
    levels.local.run(&args.like(Bcast, args.size())).await;
}

async fn two_level(team: &Team<'_>, args: &Args) {
    let levels = team.levels();
    levels.local.run(&args.like(Reduce, args.size())).await;
    if let Some(leaders) = levels.row(0) {
        leaders.run(args).await;
    }
    levels.local.run(&args.like(Bcast, args.size())).await;
}

async fn han(team: &Team<'_>, args: &Args) {
    let levels = team.levels();
    let (leaders, segments) = (levels.row(0), args.segments(HAN_SEGMENT));
    let step = |kind, index: Option<u64>| {
        index
            .filter(|&index| index < segments.count())
            .map(|index| args.like(kind, segments.size(index)))
    };
    // While one segment crosses the network, the next is reduced and the last is broadcast.
    for next in 0..segments.count() + 2 {
        let crossing = step(Reduce, next.checked_sub(1)).zip(step(Bcast, next.checked_sub(1)));
        let across =
            leaders.as_ref().zip(crossing).map(|(leaders, (up, down))| leaders.start([up, down]));
        for local in
            [step(Reduce, Some(next)), step(Bcast, next.checked_sub(2))].into_iter().flatten()
        {
            levels.local.run(&local).await;
        }
        team.join(across).await;
    }
}
