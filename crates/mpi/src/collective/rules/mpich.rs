//! The choices of MPICH 5.0.1 with its default device, from its `generic.json` tuning files.

use super::usable;
use crate::CollectiveKind::*;
use crate::collective::algorithm::*;
use crate::collective::pattern::floor_power;
use crate::collective::{Args, Team};

const SHORT_BCAST: u64 = 12_288;
const SHORT_REDUCTION: u64 = 2048;
/// From here on, a broadcast, an allgather or a reduce-scatter is bound by bandwidth.
const LONG: u64 = 524_288;

pub fn choose(team: &Team, args: &Args) -> &'static Algorithm {
    usable(node_aware(team.size(), args), team, args).unwrap_or_else(|| flat(team.size(), args))
}

/// For a communicator with several ranks on some of its several hosts.
pub fn node_aware(ranks: u32, args: &Args) -> Option<&'static Algorithm> {
    let size = || args.size().0;
    match (args.kind, args.blocking) {
        (Barrier, true) => Some(barrier::TWO_LEVEL),
        (Bcast, blocking) if !blocking || ranks < 8 || size() < SHORT_BCAST => {
            Some(bcast::TWO_LEVEL)
        }
        (Bcast, _) if ranks.is_power_of_two() && size() < LONG => Some(bcast::ROOT_HOST_FIRST),
        (Reduce, true) if size() > SHORT_REDUCTION => Some(reduce::TWO_LEVEL),
        (Reduce, _) => Some(reduce::ROOT_HOST_LAST),
        (Allreduce, true) => Some(allreduce::TWO_LEVEL),
        (Scan, _) => Some(scan::TWO_LEVEL),
        _ => None,
    }
}

pub fn flat(ranks: u32, args: &Args) -> &'static Algorithm {
    let halves_above = |short: u64| {
        args.size().0 > short
            && args.has_predefined_operator()
            && args.count() >= floor_power(ranks).into()
    };
    match args.kind {
        Barrier => barrier::DISSEMINATION,
        Bcast => broadcast(ranks, args),
        Gather => gather::BINOMIAL,
        Gatherv => gather::SPARSE,
        Scatter => scatter::BINOMIAL,
        Scatterv => scatter::SPARSE,
        Reduce if halves_above(SHORT_REDUCTION) => reduce::RABENSEIFNER,
        Reduce => reduce::BINOMIAL,
        Allreduce if halves_above(if args.blocking { 8 } else { SHORT_REDUCTION }) => {
            allreduce::RABENSEIFNER
        }
        Allreduce => allreduce::RECURSIVE_DOUBLING,
        Allgather | Allgatherv => match (ranks.is_power_of_two(), args.receive.total(ranks).0) {
            (true, ..LONG) => allgather::RECURSIVE_DOUBLING,
            (false, ..81_920) => allgather::BRUCK,
            _ if args.kind == Allgatherv => allgather::SEGMENTED_RING,
            _ => allgather::RING,
        },
        Alltoall | Alltoallv | Alltoallw if args.in_place => alltoall::IN_PLACE,
        Alltoall => match args.size().0 {
            size if ranks >= 8 && size <= if args.blocking { 256 } else { 2048 } => alltoall::BRUCK,
            ..=32_768 => alltoall::SCATTERED,
            _ if ranks.is_power_of_two() => alltoall::PAIR,
            _ => alltoall::PAIRWISE,
        },
        Alltoallv | Alltoallw => alltoall::SCATTERED,
        ReduceScatter | ReduceScatterBlock => match (args.commutes(), args.send.total(ranks).0) {
            (true, ..LONG) => reduce_scatter::RECURSIVE_HALVING,
            (true, _) => reduce_scatter::PAIRWISE,
            _ if ranks.is_power_of_two() && args.send.are_even() => reduce_scatter::NONCOMMUTATIVE,
            _ => reduce_scatter::RECURSIVE_DOUBLING,
        },
        Scan | Exscan => scan::RECURSIVE_DOUBLING,
        _ => neighbour::LINEAR,
    }
}

fn broadcast(ranks: u32, args: &Args) -> &'static Algorithm {
    // The blocking call's bounds are inclusive, and the other's are not.
    let below = |bound: u64| args.size().0 < bound + u64::from(args.blocking);
    if ranks < 8 || below(SHORT_BCAST) {
        bcast::BINOMIAL
    } else if ranks.is_power_of_two() && below(LONG) {
        bcast::SCATTER_DOUBLING
    } else {
        bcast::SCATTER_RING
    }
}
