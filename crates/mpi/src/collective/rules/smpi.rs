//! SimGrid's default choices.

use crate::CollectiveKind::*;
use crate::collective::algorithm::*;
use crate::collective::{Args, Team};

/// Above so many elements, uneven blocks are reduced pairwise.
const LONG_VECTOR: u64 = 524_288;

pub fn choose(team: &Team, args: &Args) -> &'static Algorithm {
    match args.kind {
        Barrier => barrier::LINEAR,
        Bcast if args.blocking => bcast::BINOMIAL,
        Bcast => bcast::FLAT,
        Gather | Gatherv => gather::LINEAR,
        Scatter | Scatterv => scatter::LINEAR,
        Reduce if args.blocking && (!args.commutes() || args.is_derived()) => reduce::IN_TURN,
        Reduce => reduce::LINEAR,
        Allreduce if !args.blocking => allreduce::LINEAR,
        Allreduce if args.is_derived() => super::ompi::flat(team, args),
        Allreduce => allreduce::REDUCE_BCAST,
        Allgather | Allgatherv => allgather::LINEAR,
        Alltoall if args.blocking => alltoall(team.size(), args.size().0),
        Alltoall => alltoall::ROTATED,
        Alltoallv | Alltoallw => alltoall::LINEAR,
        Scan | Exscan => scan::LINEAR,
        ReduceScatter | ReduceScatterBlock => reduce_scatter(team.size(), args),
        _ => neighbour::LINEAR,
    }
}

fn alltoall(ranks: u32, block: u64) -> &'static Algorithm {
    match (ranks, block) {
        (2, ..2 | 4..16 | 64..256 | 4096..32_768 | 1_048_576..)
        | (3..8, 524_288..1_048_576)
        | (64..256 | 512..1024, 262_144..)
        | (256..512, 32_768..) => {
            if ranks.is_power_of_two() {
                alltoall::PAIR
            } else {
                alltoall::PAIRWISE
            }
        }
        (16..32, 4..512)
        | (32..64 | 512..2048, ..512)
        | (64..512 | 2048..4096, ..1024)
        | (4096.., ..2048) => alltoall::BRUCK,
        _ => alltoall::ROTATED,
    }
}

fn reduce_scatter(ranks: u32, args: &Args) -> &'static Algorithm {
    if !args.blocking {
        reduce_scatter::LINEAR
    } else if args.send.are_even() {
        reduce_scatter::REDUCE_SCATTER
    } else if args.commutes() && args.element.count_in(args.send.total(ranks)) > LONG_VECTOR {
        reduce_scatter::PAIRWISE
    } else {
        reduce_scatter::RECURSIVE_DOUBLING
    }
}
