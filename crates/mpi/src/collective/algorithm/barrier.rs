//! Barriers.

use super::prelude::*;

algorithms! {
    /// Rank 0 hears from all, then answers all.
    LINEAR ["ompi_basic_linear"] => linear;
    /// Dissemination: in round k, a message to the rank 2^k ahead.
    DISSEMINATION ["ompi_bruck", "dissemination", "ompi_two_procs"] => dissemination;
    /// Recursive doubling; ranks past the last power of two report to one before it.
    RECURSIVE_DOUBLING ["ompi_recursivedoubling", "mvapich2_pair"] => recursive_doubling;
    /// A token goes round a ring twice.
    DOUBLE_RING ["ompi_doublering"] => double_ring;
    /// Up a binomial tree, and down again.
    TREE ["ompi_tree"] => tree;
    /// Within each host, among hosts, then a broadcast within each host.
    TWO_LEVEL ["mpich_smp"] if two_levels => async |team, args| two_level(team, args, Bcast, Bytes(1)).await;
    /// Within each host, among hosts, then within each host again.
    HAN ["ompi_han"] if two_levels => async |team, args| two_level(team, args, Barrier, Bytes::ZERO).await;
}

async fn linear(team: &Team<'_>, _: &Args) {
    if team.me() == 0 {
        team.exchange(team.others(), []).await;
        team.exchange([], team.others().map(|to| (to, Bytes::ZERO))).await;
    } else {
        team.send(0, Bytes::ZERO).await;
        team.recv(0).await;
    }
}

async fn dissemination(team: &Team<'_>, _: &Args) {
    for step in doublings(team.size()) {
        team.sendrecv(team.ahead(step), Bytes::ZERO, team.behind(step)).await;
    }
}

async fn recursive_doubling(team: &Team<'_>, _: &Args) {
    let (me, power) = (team.me(), floor_power(team.size()));
    if me >= power {
        return team.sendrecv(me - power, Bytes::ZERO, me - power).await;
    }
    let extra = (me + power < team.size()).then_some(me + power);
    team.exchange(extra, []).await;
    for step in doublings(power) {
        team.sendrecv(me ^ step, Bytes::ZERO, me ^ step).await;
    }
    if let Some(extra) = extra {
        team.send(extra, Bytes::ZERO).await;
    }
}

async fn double_ring(team: &Team<'_>, _: &Args) {
    let line = Tree::chains(team, 0, 1);
    for _ in 0..2 {
        line.down_in_turn(|_| Some(Bytes::ZERO)).await;
        team.pass(team.size() - 1, 0, Bytes::ZERO).await;
    }
}

async fn tree(team: &Team<'_>, _: &Args) {
    let tree = Tree::binomial(team, 0);
    tree.up_in_turn(Bytes::ZERO).await;
    tree.reversed().down_in_turn(|_| Some(Bytes::ZERO)).await;
}

async fn two_level(team: &Team<'_>, args: &Args, release: CollectiveKind, size: Bytes) {
    let levels = team.levels();
    levels.local.run(args).await;
    if let Some(leaders) = levels.row(0) {
        leaders.run(args).await;
    }
    levels.local.run(&args.like(release, size)).await;
}
