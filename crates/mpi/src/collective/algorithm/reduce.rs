//! Reductions to a root.

use super::prelude::*;

algorithms! {
    /// The root receives from all at once.
    LINEAR ["linear"] => super::gather::linear;
    /// The root receives from one after another, last rank first.
    IN_TURN ["ompi_basic_linear", "flat_tree"] => in_turn;
    /// A binomial tree, one child after another.
    BINOMIAL ["binomial"] => binomial;
    /// A binomial tree, two children at a time.
    OVERLAPPED_BINOMIAL ["overlapped_binomial"] if commutes => async |team, args| Tree::binomial(team, args.root).up(args.whole()).await;
    /// The same, in segments of 1 KiB for middling sizes.
    SEGMENTED_BINOMIAL ["ompi_binomial"] if commutes => segmented_binomial;
    /// A binary tree.
    BINARY ["binary_tree"] if commutes => async |team, args| Tree::binary(team, args.root).up(args.whole()).await;
    /// The same, in segments of 32 KiB.
    SEGMENTED_BINARY ["ompi_binary"] if commutes => async |team, args| Tree::binary(team, args.root).up(args.segments(32 << 10)).await;
    /// A binary tree that keeps the order of the ranks, under the last one.
    IN_ORDER_BINARY ["ompi_in_order_binary"] => in_order_binary;
    /// One chain.
    CHAIN ["chain"] if commutes => async |team, args| Tree::chains(team, args.root, 1).up(args.whole()).await;
    /// One chain, in segments of 1 to 64 KiB.
    PIPELINE ["ompi_pipeline"] if commutes => pipeline;
    /// Up to 32 chains, in segments of 64 KiB.
    CHAINS ["ompi_chain"] if commutes => async |team, args| Tree::chains(team, args.root, (team.size() / 2).min(32)).up(args.segments(64 << 10)).await;
    /// Rabenseifner's: a reduce-scatter by recursive halving, then a gather.
    RABENSEIFNER ["scatter_gather"] if can_be_halved => rabenseifner;
    /// Within each host, among hosts to rank 0, then to the root.
    TWO_LEVEL ["mpich_smp"] if commutes_on_two_levels => async |team, args| two_level(team, args, 0).await;
    /// Within each host, among hosts to the root's, then to the root.
    VIA_ROOT_HOST ["mvapich2_two_level"] if commutes_on_two_levels => async |team, args| two_level(team, args, team.levels().layout.seat(args.root).host).await;
    /// Within the other hosts, among hosts, then within the root's.
    ROOT_HOST_LAST ["mpich_smp_local_last"] if commutes_on_two_levels => root_host_last;
    /// Within hosts and then among them, overlapped in segments of 64 KiB.
    HAN ["ompi_han"] if even_levels => han;
}

async fn in_turn(team: &Team<'_>, args: &Args) {
    if team.me() != args.root {
        return team.send(args.root, args.size()).await;
    }
    for from in team.others().rev() {
        team.recv(from).await;
    }
}

pub async fn binomial(team: &Team<'_>, args: &Args) {
    // Only the tree under rank 0 combines the ranks in order.
    let top = if args.commutes() { args.root } else { 0 };
    Tree::binomial(team, top).up_in_turn(args.size()).await;
    team.pass(top, args.root, args.size()).await;
}

/// Whether the rank count is above a line that is fitted against the size in KiB.
fn is_above(team: &Team, args: &Args, slope: f64, base: f64) -> bool {
    f64::from(team.size()) > slope * args.size().0 as f64 / 1024.0 + base
}

async fn segmented_binomial(team: &Team<'_>, args: &Args) {
    let is_small = args.size().0 < if team.size() < 8 { 20_480 } else { 2048 };
    let segment = if !is_small && is_above(team, args, 0.6016, 1.3496) { 1024 } else { 0 };
    Tree::binomial(team, args.root).up(args.segments(segment)).await;
}

async fn pipeline(team: &Team<'_>, args: &Args) {
    let fits = [(0.041, 9.7128, 1), (0.0033, 1.6761, 32)];
    let fit = fits.into_iter().find(|&(slope, base, _)| is_above(team, args, slope, base));
    Tree::chains(team, args.root, 1).up(args.segments(fit.map_or(64, |fit| fit.2) << 10)).await;
}

async fn in_order_binary(team: &Team<'_>, args: &Args) {
    Tree::in_order(team).up(args.whole()).await;
    team.pass(team.size() - 1, args.root, args.size()).await;
}

async fn rabenseifner(team: &Team<'_>, args: &Args) {
    let fold = Fold::new(team, Seated::First);
    let (parts, mut seat) = (args.parts(fold.seats), fold.enter(args.size()).await);
    if let Some(seat) = seat {
        fold.halve(seat, &parts).await;
    }
    // A root that sat out takes over seat 0 for the gather.
    let mut root = fold.seat_of(args.root);
    if fold.holder(root) != args.root {
        team.pass(0, args.root, parts(0..1)).await;
        root = 0;
        seat = if team.me() == args.root { Some(0) } else { seat.filter(|&seat| seat != 0) };
    }
    let Some(seat) = seat else { return };
    for step in doublings(fold.seats).rev() {
        let peer = if seat ^ step == root { args.root } else { fold.holder(seat ^ step) };
        if (seat ^ root) & step != 0 {
            return team.send(peer, parts(fold.kept(seat, 2 * step))).await;
        }
        team.recv(peer).await;
    }
}

/// `top_host` is the first host or the root's.
async fn two_level(team: &Team<'_>, args: &Args, top_host: u32) {
    let levels = team.levels();
    levels.local.run(&args.rooted(0)).await;
    if let Some(leaders) = levels.row(0) {
        leaders.run(&args.rooted(top_host)).await;
    }
    let root = levels.layout.seat(args.root);
    if root.host != top_host {
        team.pass(0, args.root, args.size()).await;
    } else if levels.seat.host == top_host {
        levels.local.pass(0, root.row, args.size()).await;
    }
}

async fn root_host_last(team: &Team<'_>, args: &Args) {
    let levels = team.levels();
    let root = levels.layout.seat(args.root);
    if levels.seat.host != root.host {
        levels.local.run(&args.rooted(0)).await;
    }
    if let Some(leaders) = levels.row(0) {
        leaders.run(&args.rooted(root.host)).await;
    }
    if levels.seat.host == root.host {
        levels.local.run(&args.rooted(root.row)).await;
    }
}

async fn han(team: &Team<'_>, args: &Args) {
    let levels = team.levels();
    let root = levels.layout.seat(args.root);
    let (row, mut across) = (levels.row(root.row), None);
    for size in args.segments(HAN_SEGMENT).sizes() {
        let step = args.like(Reduce, size);
        levels.local.run(&step.rooted(root.row)).await;
        team.join(across).await;
        across = row.as_ref().map(|row| row.start([step.rooted(root.host)]));
    }
    team.join(across).await;
}
