//! Reductions whose result is scattered.

use super::prelude::*;

algorithms! {
    /// A reduce to rank 0, which then scatters.
    REDUCE_SCATTER ["non_overlapping"] => reduce_then_scatter;
    /// Every rank sends every other its block at once.
    LINEAR ["linear"] => async |team, args| flood(team, |to| args.send.of(to)).await;
    /// One exchange at a time, sending one step further ahead each time.
    PAIRWISE ["mpich_pair"] => async |team, args| shift(team, |to| args.send.of(to)).await;
    /// Each block goes round a ring, and ends at its owner.
    RING ["ompi_ring"] if commutes => async |team, args| accumulate(team, 1, |member| args.send.of(member)).await;
    /// Recursive doubling, sending all but the blocks of the own subtree.
    RECURSIVE_DOUBLING ["mpich_rdb"] => recursive_doubling;
    /// Recursive halving, furthest partner first.
    RECURSIVE_HALVING ["ompi_basic_recursivehalving", "recursive_halving"] if commutes => recursive_halving;
    /// Recursive halving, nearest partner first, on blocks that are reordered beforehand.
    NONCOMMUTATIVE ["mpich_noncomm"] if is_regular => async |team, args| _ = halve(&Fold::new(team, Seated::Second), team, args).await;
    /// Recursive halving, nearest partner first; a last exchange puts the blocks in order.
    BUTTERFLY ["ompi_butterfly"] => butterfly;
}

fn is_regular(team: &Team, args: &Args) -> bool {
    team.size().is_power_of_two() && args.send.are_even()
}

async fn reduce_then_scatter(team: &Team<'_>, args: &Args) {
    team.run(&args.like(Reduce, args.send.total(team.size()))).await;
    let kind = if args.kind == ReduceScatter { Scatterv } else { Scatter };
    team.run(&Args { kind, ..args.clone() }).await;
}

async fn recursive_doubling(team: &Team<'_>, args: &Args) {
    let total = args.send.total(team.size());
    double(team, 0, |members| total - args.send.sum(members)).await;
}

async fn recursive_halving(team: &Team<'_>, args: &Args) {
    let fold = Fold::new(team, Seated::Second);
    let seat = fold.enter(args.send.total(team.size())).await;
    if let Some(seat) = seat {
        for step in doublings(fold.seats).rev() {
            let half = |seat: u32| {
                args.send.sum(fold.members(seat / step * step..seat / step * step + step))
            };
            let (peer, theirs) = (fold.holder(seat ^ step), half(seat ^ step));
            team.exchange(
                (half(seat).0 > 0).then_some(peer),
                (theirs.0 > 0).then_some((peer, theirs)),
            )
            .await;
        }
    }
    fold.leave(seat, |member| args.send.of(member)).await;
}

/// Gives this member's seat, if it has one.
async fn halve(fold: &Fold<'_>, team: &Team<'_>, args: &Args) -> Option<u32> {
    let seat = fold.enter(args.send.total(team.size())).await?;
    fold.halve(seat, |seats| args.send.sum(fold.members(seats))).await;
    Some(seat)
}

async fn butterfly(team: &Team<'_>, args: &Args) {
    let fold = Fold::new(team, Seated::Second);
    // Halving leaves each seat with the blocks of the one that mirrors it.
    let mirror = fold.mirrored(fold.seat_of(team.me()));
    let (owners, holder) = (fold.members(mirror..mirror + 1), fold.holder(mirror));
    if halve(&fold, team, args).await.is_none() {
        return team.recv(holder).await;
    }
    if owners.start != holder {
        team.send(owners.start, args.send.of(owners.start)).await;
    }
    if holder != team.me() {
        team.sendrecv(holder, args.send.of(holder), holder).await;
    }
}
