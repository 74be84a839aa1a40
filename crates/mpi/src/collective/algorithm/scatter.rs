//! Scatters.

use super::prelude::*;

algorithms! {
    /// The root sends to all at once.
    LINEAR ["linear", "ompi_linear_nb"] => linear;
    /// The same, without the empty blocks.
    SPARSE ["mpich_linear"] => sparse;
    /// The root sends to one after another.
    IN_TURN ["ompi_basic_linear"] => in_turn;
    /// A binomial tree, largest subtree first.
    BINOMIAL ["binomial"] if same_sizes => async |team, args| down(Tree::binomial(team, args.root).reversed(), team, args).await;
    /// A binomial tree, smallest subtree first.
    BINOMIAL_NEAREST_FIRST ["ompi_binomial"] if same_sizes => async |team, args| down(Tree::binomial(team, args.root), team, args).await;
    /// Among hosts, then within each host.
    HAN ["ompi_han"] if even_levels => han;
}

pub async fn linear(team: &Team<'_>, args: &Args) {
    if team.me() == args.root {
        team.exchange([], team.others().map(|to| (to, args.send.of(to)))).await;
    } else {
        team.recv(args.root).await;
    }
}

async fn sparse(team: &Team<'_>, args: &Args) {
    if team.me() == args.root {
        team.exchange([], args.blocks_for(team.others())).await;
    } else if args.expects(team.me()) {
        team.recv(args.root).await;
    }
}

async fn in_turn(team: &Team<'_>, args: &Args) {
    if team.me() != args.root {
        return sparse(team, args).await;
    }
    for (to, size) in args.blocks_for(team.others()) {
        team.send(to, size).await;
    }
}

async fn down(tree: Tree<'_>, team: &Team<'_>, args: &Args) {
    tree.down_in_turn(|member| {
        Some(args.size() * team.binomial_subtree(args.root, member).len() as u64)
    })
    .await;
}

async fn han(team: &Team<'_>, args: &Args) {
    let levels = team.levels();
    let root = levels.layout.seat(args.root);
    if let Some(row) = levels.row(root.row) {
        row.run(&args.like(Scatter, args.size() * levels.local.size().into()).rooted(root.host))
            .await;
    }
    levels.local.run(&args.rooted(root.row)).await;
}
