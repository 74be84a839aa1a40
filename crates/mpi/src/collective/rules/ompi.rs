//! The choices of Open MPI 5.0.10: its `han` component where hosts hold several ranks, then
//! `tuned`, then `basic`; and `libnbc` for non-blocking calls.

use super::{tuned, usable};
use crate::CollectiveKind::*;
use crate::collective::algorithm::*;
use crate::collective::pattern::floor_power;
use crate::collective::{Args, Team};

/// From here on, `libnbc` takes a reduction to be bound by bandwidth.
const LONG_REDUCTION: u64 = 65_536;

pub fn choose(team: &Team, args: &Args) -> &'static Algorithm {
    let han = match args.kind {
        _ if !args.blocking => return non_blocking(team.size(), args),
        Barrier => Some(barrier::HAN),
        Bcast => Some(bcast::HAN),
        Gather => Some(gather::HAN),
        Scatter => Some(scatter::HAN),
        Reduce => Some(reduce::HAN),
        Allreduce => Some(allreduce::HAN),
        Allgather => Some(allgather::HAN),
        _ => None,
    };
    usable(han, team, args).unwrap_or_else(|| flat(team, args))
}

pub fn flat(team: &Team, args: &Args) -> &'static Algorithm {
    let chosen =
        tuned::choose(team.size(), args).filter(|_| !(args.in_place && is_all_to_all(args)));
    match (args.kind, usable(chosen, team, args)) {
        // Its recursive doubling needs a power of two, which ours does not.
        (Allgather, Some(chosen))
            if chosen.name() == allgather::RECURSIVE_DOUBLING.name()
                && !team.size().is_power_of_two() =>
        {
            allgather::BRUCK
        }
        (_, Some(chosen)) => chosen,
        (Reduce, _) => reduce::IN_TURN,
        (Allreduce, _) if chosen.is_some_and(|chosen| chosen.name() == allreduce::RING.name()) => {
            allreduce::RECURSIVE_DOUBLING
        }
        (Allreduce, _) => allreduce::IN_TURN,
        (Gatherv, _) => gather::IN_TURN,
        (Scatterv, _) => scatter::IN_TURN,
        (Alltoall | Alltoallv | Alltoallw, _) if args.in_place => alltoall::PAIRWISE,
        (Alltoallw, _) => alltoall::SPARSE,
        (Scan | Exscan, _) => scan::CHAIN,
        _ => neighbour::LINEAR,
    }
}

fn is_all_to_all(args: &Args) -> bool {
    matches!(args.kind, Alltoall | Alltoallv | Alltoallw)
}

pub fn non_blocking(ranks: u32, args: &Args) -> &'static Algorithm {
    let halves = || args.commutes() && args.count() >= floor_power(ranks).into();
    let is_long = || args.commutes() && args.size().0 >= LONG_REDUCTION;
    match args.kind {
        Barrier => barrier::DISSEMINATION,
        Bcast if ranks <= 4 => bcast::FLAT,
        Bcast => bcast::OMPI_BINOMIAL,
        Gather | Gatherv => gather::LINEAR,
        Scatter | Scatterv => scatter::LINEAR,
        Reduce if ranks > 2 && halves() => reduce::RABENSEIFNER,
        Reduce if ranks <= 4 && is_long() => reduce::CHAIN,
        Reduce => reduce::BINOMIAL,
        Allreduce if ranks < 4 || !is_long() => allreduce::BINOMIAL,
        Allreduce if args.in_place => allreduce::BINOMIAL,
        Allreduce if halves() => allreduce::RABENSEIFNER,
        Allreduce => allreduce::RING,
        Allgather | Allgatherv => allgather::LINEAR,
        Alltoall | Alltoallv | Alltoallw if args.in_place => alltoall::PAIRWISE,
        Alltoall | Alltoallv | Alltoallw => alltoall::SPARSE,
        ReduceScatter | ReduceScatterBlock => reduce_scatter::REDUCE_SCATTER,
        Scan | Exscan => scan::CHAIN,
        _ => neighbour::LINEAR,
    }
}
