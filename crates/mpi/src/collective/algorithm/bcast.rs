//! Broadcasts.

use super::prelude::*;

algorithms! {
    /// A binomial tree, one child after another, largest subtree first.
    BINOMIAL ["binomial_tree"] => binomial;
    /// The root sends to all at once.
    FLAT ["flattree"] => super::scatter::linear;
    /// Open MPI's binomial tree, to all children at once.
    OMPI_BINOMIAL ["ompi_binomial"] => async |team, args| Tree::interleaved_binomial(team, args.root).down(args.whole()).await;
    /// A tree of radix 4, to all children at once.
    KNOMIAL ["knomial"] => async |team, args| Tree::quadrinomial(team, args.root).down(args.whole()).await;
    /// A binary tree, to both children at once.
    BINARY ["binary_tree"] => async |team, args| Tree::binary(team, args.root).down(args.whole()).await;
    /// A binary tree for each half of the data; the two sides then swap halves.
    SPLIT_BINARY ["split_binary_tree"] => async |team, args| split_binary(team, args, 0).await;
    /// The same, in segments of 1 KiB, or of 8 KiB from 370,728 bytes on.
    SEGMENTED_SPLIT_BINARY ["ompi_split_bintree"] => async |team, args| split_binary(team, args, if args.size().0 < 370_728 { 1024 } else { 8192 }).await;
    /// One chain.
    CHAIN ["chain"] => async |team, args| Tree::chains(team, args.root, 1).down(args.whole()).await;
    /// One chain, in segments of 16 to 128 KiB.
    PIPELINE ["ompi_pipeline"] => pipeline;
    /// One chain from rank 0, in segments of 8 KiB that are all posted at once.
    STREAMED_CHAIN ["NTSL", "NTSL_Isend"] => async |team, args| stream(Tree::chains(team, 0, 1), team, args).await;
    /// A binary tree from rank 0, in segments of 8 KiB that are all posted at once.
    STREAMED_HEAP ["NTSB"] => async |team, args| stream(Tree::heap(team), team, args).await;
    /// A binomial scatter, then an allgather by recursive doubling.
    SCATTER_DOUBLING ["scatter_rdb_allgather"] => scatter_doubling;
    /// A binomial scatter, then an allgather round a ring.
    SCATTER_RING ["scatter_LR_allgather"] => scatter_ring;
    /// To rank 0, then binomial trees among hosts and within each.
    BINOMIAL_LEVELS ["SMP_binomial"] if two_levels => binomial_levels;
    /// To the first rank of the root's host, among hosts, then within each host.
    TWO_LEVEL ["mpich_smp"] if two_levels => async |team, args| two_level(team, args, false).await;
    /// Within the root's host, among hosts, then within the others.
    ROOT_HOST_FIRST ["mpich_smp_local_first"] if two_levels => async |team, args| two_level(team, args, true).await;
    /// Among hosts and then within them, overlapped in segments of 64 KiB.
    HAN ["ompi_han"] if even_levels => han;
}

pub async fn binomial(team: &Team<'_>, args: &Args) {
    Tree::binomial(team, args.root).reversed().down_in_turn(|_| Some(args.size())).await;
}

async fn pipeline(team: &Team<'_>, args: &Args) {
    // Fitted lines that bound the rank count, by size, below which each segment size is best.
    const FITS: [(f64, f64, u64); 3] =
        [(1.6134e-6, 2.1102, 128), (2.3679e-6, 1.1787, 64), (3.2118e-6, 8.7936, 16)];
    let fit = FITS
        .iter()
        .find(|(slope, base, _)| f64::from(team.size()) < slope * args.size().0 as f64 + base);
    Tree::chains(team, args.root, 1).down(args.segments(fit.map_or(128, |fit| fit.2) << 10)).await;
}

async fn stream(tree: Tree<'_>, team: &Team<'_>, args: &Args) {
    team.pass(args.root, 0, args.size()).await;
    let (size, segment) = (args.size(), Bytes(8192));
    let rest = if size > segment { Bytes(size.0 % segment.0) } else { Bytes::ZERO };
    tree.stream_down(Segments::of(size - rest, Bytes(1), segment.0)).await;
    if rest > Bytes::ZERO {
        team.run(&args.like(Bcast, rest).rooted(args.root)).await;
    }
}

async fn split_binary(team: &Team<'_>, args: &Args, segment: u64) {
    let right = args.element.size() * (args.count() / 2);
    let halves = [right, args.size() - right];
    if right == Bytes::ZERO || segment > right.0 || team.size() < 3 {
        return Tree::chains(team, args.root, 1).down(args.segments(segment)).await;
    }
    // The left subtree holds the odd distances from the root, and the right one the even.
    let me = team.behind(args.root);
    let half =
        |distance: u32| Segments::of(halves[distance as usize % 2], args.element.size(), segment);
    let member = |distance: u32| (distance + args.root) % team.size();
    if me == 0 {
        for index in 0..half(1).count() {
            for child in [1, 2].into_iter().filter(|&child| index < half(child).count()) {
                team.send(member(child), half(child).size(index)).await;
            }
        }
    } else {
        Tree::binary(team, args.root).relay(half(me)).await;
    }
    let last = team.size() - 1;
    if me == 0 || me == last && last % 2 == 1 {
        team.pass(args.root, member(if last % 2 == 1 { last } else { 0 }), right).await;
    } else {
        let peer = member(if me % 2 == 1 { me + 1 } else { me - 1 });
        team.sendrecv(peer, halves[me as usize % 2], peer).await;
    }
}

/// Scatters equal shares, and gives the size of those of a range of distances from the root.
async fn scatter(team: &Team<'_>, args: &Args) -> impl Fn(Range<u32>) -> Bytes + use<> {
    let (total, share) = (args.size(), Bytes(args.size().0.div_ceil(team.size().into())));
    let shares = move |of: Range<u32>| total.min(share * of.end.into()) - share * of.start.into();
    let subtree =
        |member| Some(shares(team.binomial_subtree(args.root, member))).filter(|size| size.0 > 0);
    Tree::binomial(team, args.root).reversed().down_in_turn(subtree).await;
    shares
}

async fn scatter_doubling(team: &Team<'_>, args: &Args) {
    double(team, args.root, scatter(team, args).await).await;
}

async fn scatter_ring(team: &Team<'_>, args: &Args) {
    let shares = scatter(team, args).await;
    let distance = |member| team.distance(args.root, member);
    circulate(team, |member| shares(distance(member)..distance(member) + 1)).await;
}

async fn binomial_levels(team: &Team<'_>, args: &Args) {
    let (levels, step) = (team.levels(), args.rooted(0));
    team.pass(args.root, 0, args.size()).await;
    if let Some(leaders) = levels.row(0) {
        binomial(&leaders, &step).await;
    }
    binomial(&levels.local, &step).await;
}

async fn two_level(team: &Team<'_>, args: &Args, root_host_first: bool) {
    let levels = team.levels();
    let root = levels.layout.seat(args.root);
    let is_early = root_host_first && levels.seat.host == root.host && root.row != 0;
    if is_early {
        levels.local.run(&args.rooted(root.row)).await;
    } else if levels.seat.host == root.host {
        levels.local.pass(root.row, 0, args.size()).await;
    }
    if let Some(leaders) = levels.row(0) {
        leaders.run(&args.rooted(root.host)).await;
    }
    if !is_early {
        levels.local.run(&args.rooted(0)).await;
    }
}

async fn han(team: &Team<'_>, args: &Args) {
    let levels = team.levels();
    let root = levels.layout.seat(args.root);
    let (row, segments) = (levels.row(root.row), args.segments(HAN_SEGMENT));
    for next in 0..=segments.count() {
        let step = |index| args.like(Bcast, segments.size(index));
        let across = row.as_ref().filter(|_| next < segments.count());
        let across = across.map(|row| row.start([step(next).rooted(root.host)]));
        if next > 0 {
            levels.local.run(&step(next - 1).rooted(root.row)).await;
        }
        team.join(across).await;
    }
}
