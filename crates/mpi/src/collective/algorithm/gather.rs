//! Gathers.

use super::prelude::*;

algorithms! {
    /// The root receives from all at once.
    LINEAR ["linear"] => linear;
    /// The same, without the empty blocks.
    SPARSE ["mpich_linear"] => sparse;
    /// The root receives from one after another.
    IN_TURN ["ompi_basic_linear"] => in_turn;
    /// A binomial tree.
    BINOMIAL ["ompi_binomial", "binomial"] if same_sizes => binomial;
    /// The root calls for each block in turn.
    ON_DEMAND ["linear_sync"] if same_sizes => async |team, args| on_demand(team, args, 0).await;
    /// The same, but it calls for the next once the first 1 or 32 KiB of a block are in.
    OVERLAPPED ["ompi_linear_sync"] if same_sizes => overlapped;
    /// Within each host, then among hosts.
    HAN ["ompi_han"] if even_levels => han;
}

pub async fn linear(team: &Team<'_>, args: &Args) {
    if team.me() == args.root {
        team.exchange(team.others(), []).await;
    } else {
        team.exchange([], [(args.root, args.size())]).await;
    }
}

async fn sparse(team: &Team<'_>, args: &Args) {
    if team.me() == args.root {
        team.exchange(team.others().filter(|&from| args.expects(from)), []).await;
    } else if args.size() > Bytes::ZERO {
        team.send(args.root, args.size()).await;
    }
}

async fn in_turn(team: &Team<'_>, args: &Args) {
    if team.me() != args.root {
        return sparse(team, args).await;
    }
    for from in team.others().filter(|&from| args.expects(from)) {
        team.recv(from).await;
    }
}

async fn binomial(team: &Team<'_>, args: &Args) {
    let blocks = team.binomial_subtree(args.root, team.me()).len() as u64;
    Tree::binomial(team, args.root).up_in_turn(args.size() * blocks).await;
}

async fn overlapped(team: &Team<'_>, args: &Args) {
    on_demand(team, args, if args.size().0 > 92_160 { 32_768 } else { 1024 }).await;
}

async fn on_demand(team: &Team<'_>, args: &Args, first_segment: u64) {
    if team.me() != args.root {
        let first = args.segments(first_segment).size(0);
        team.recv(args.root).await;
        team.send(args.root, first).await;
        return team.send(args.root, args.size() - first).await;
    }
    let (mut first, mut rests) = (team.batch(), team.batch());
    for from in team.others() {
        first.recv(from);
        team.send(from, Bytes::ZERO).await;
        rests.recv(from);
        first.finish().await;
    }
    rests.finish().await;
}

async fn han(team: &Team<'_>, args: &Args) {
    let levels = team.levels();
    let root = levels.layout.seat(args.root);
    levels.local.run(&args.rooted(root.row)).await;
    if let Some(row) = levels.row(root.row) {
        row.run(&args.like(Gather, args.size() * levels.local.size().into()).rooted(root.host))
            .await;
    }
}
