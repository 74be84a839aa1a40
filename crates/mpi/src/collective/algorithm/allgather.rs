//! Gathers whose result every rank gets.

use super::prelude::*;

algorithms! {
    /// Every rank sends its block to every other at once.
    LINEAR ["linear"] => linear;
    /// The same, with all receives first, and from the next rank on.
    SPREAD ["spreading_simple"] => spread;
    /// Bruck's: twice as many blocks go twice as far back in each round.
    BRUCK ["bruck", "ompi_bruck"] => bruck;
    /// Recursive doubling.
    RECURSIVE_DOUBLING ["rdb", "mpich_rdb"] => async |team, args| double(team, 0, |members| args.receive.sum(members)).await;
    /// Each block goes round a ring, from neighbour to neighbour.
    RING ["logical_ring", "NTSLR"] => async |team, args| circulate(team, |member| args.receive.of(member)).await;
    /// The same, in segments of 32 KiB and without the empty blocks.
    SEGMENTED_RING ["mpich_segmented_ring"] => async |team, args| segmented_ring(team, args, 32 << 10).await;
    /// The same, in segments of 256 KiB, or of the smallest block if that is larger.
    COARSE_RING ["mpich_ring"] => coarse_ring;
    /// A ring with every receive posted at the start.
    POSTED_RING ["NTSLR_NB"] => posted_ring;
    /// One exchange at a time, sending the own block one step further ahead each time.
    SHIFT ["ring"] => async |team, args| shift(team, |_| args.size()).await;
    /// One exchange at a time, with the rank whose number differs by an exclusive or.
    PAIR ["pair"] if power_of_two => async |team, args| pair_off(team, |_| args.size()).await;
    /// Two blocks at a time, swapped with each of the two neighbours in turn; a ring for an odd rank count.
    NEIGHBOURS ["ompi_neighborexchange"] => neighbours;
    /// A gather to rank 0, then a broadcast.
    GATHER_BCAST ["GB"] => gather_bcast;
    /// A gather within each host, an allgather among hosts, then a broadcast within each.
    HAN ["ompi_han"] if even_levels => han;
}

pub async fn linear(team: &Team<'_>, args: &Args) {
    flood(team, |_| args.size()).await;
}

pub async fn bruck(team: &Team<'_>, args: &Args) {
    let (me, size) = (team.me(), team.size());
    for step in doublings(size) {
        let end = me + step.min(size - step);
        let blocks =
            args.receive.sum(me..end.min(size)) + args.receive.sum(0..end.saturating_sub(size));
        team.sendrecv(team.behind(step), blocks, team.ahead(step)).await;
    }
}

async fn spread(team: &Team<'_>, args: &Args) {
    let others = (1..team.size()).map(|steps| team.ahead(steps));
    team.exchange(others.clone(), others.map(|to| (to, args.size()))).await;
}

async fn posted_ring(team: &Team<'_>, args: &Args) {
    let mut incoming = team.batch();
    team.others().for_each(|_| incoming.recv(team.behind(1)));
    for steps in 0..team.size() - 1 {
        team.exchange([], [(team.ahead(1), args.receive.of(team.behind(steps)))]).await;
        incoming.finish_oldest().await;
    }
}

async fn coarse_ring(team: &Team<'_>, args: &Args) {
    let smallest = (0..team.size()).map(|member| args.receive.of(member).0).min();
    segmented_ring(team, args, smallest.unwrap_or(0).max(256 << 10)).await;
}

async fn segmented_ring(team: &Team<'_>, args: &Args, segment: u64) {
    let pieces = |lag: u32| {
        let blocks = (lag..lag + team.size() - 1).map(|steps| args.receive.of(team.behind(steps)));
        blocks.map(|block| Segments::of(block, args.element.size(), segment))
    };
    let mut batch = team.batch();
    // A block is passed on only once all of it is in, so the two streams advance block by block.
    for (outgoing, incoming) in pieces(0).zip(pieces(1)) {
        for index in 0..outgoing.count().max(incoming.count()) {
            if outgoing.size(index) > Bytes::ZERO {
                batch.send(team.ahead(1), outgoing.size(index)).await;
            }
            if incoming.size(index) > Bytes::ZERO {
                batch.recv(team.behind(1));
            }
            batch.finish().await;
        }
    }
}

async fn neighbours(team: &Team<'_>, args: &Args) {
    if !team.size().is_multiple_of(2) {
        return (RING.run)(team, args).await;
    }
    let (pairs, own_pair, is_second) = (team.size() / 2, team.me() / 2, team.me() % 2 == 1);
    let (partner, other) = (team.me() ^ 1, if is_second { team.ahead(1) } else { team.behind(1) });
    team.sendrecv(partner, args.size(), partner).await;
    for round in 1..pairs {
        // It passes on the pair that came in last, which alternates between the two directions.
        let (distance, is_outward) = (round / 2, round % 2 == 1);
        let pair = (if is_outward == is_second {
            own_pair + pairs - distance
        } else {
            own_pair + distance
        }) % pairs;
        let peer = if is_outward { other } else { partner };
        team.sendrecv(peer, args.receive.sum(2 * pair..2 * pair + 2), peer).await;
    }
}

async fn gather_bcast(team: &Team<'_>, args: &Args) {
    let kind = if args.kind == Allgather { Gather } else { Gatherv };
    team.run(&Args { kind, ..args.clone() }).await;
    team.run(&args.like(Bcast, args.receive.total(team.size()))).await;
}

async fn han(team: &Team<'_>, args: &Args) {
    let levels = team.levels();
    levels.local.run(&args.like(Gather, args.size())).await;
    if let Some(leaders) = levels.row(0) {
        leaders.run(&args.like(Allgather, args.size() * levels.local.size().into())).await;
    }
    levels.local.run(&args.like(Bcast, args.size() * team.size().into())).await;
}
