//! The thresholds of Open MPI 5.0.10's `tuned` component.

use crate::CollectiveKind::*;
use crate::collective::Args;
use crate::collective::algorithm::*;

/// Rows by their first rank count; in each, algorithms by their first size in bytes.
type Table = &'static [(u64, &'static [(u64, &'static Algorithm)])];

/// `None` for the collectives that it leaves to other components.
pub fn choose(ranks: u32, args: &Args) -> Option<&'static Algorithm> {
    let by_operator = |free, in_order| if args.commutes() { free } else { in_order };
    let (table, size) = match args.kind {
        Barrier => (BARRIER, 0),
        Bcast => (BCAST, args.size().0),
        Gather => (GATHER, args.size().0),
        Scatter => (SCATTER, args.size().0),
        Reduce => (by_operator(REDUCE, REDUCE_IN_ORDER), args.size().0),
        Allreduce => (by_operator(ALLREDUCE, ALLREDUCE_IN_ORDER), args.size().0),
        Allgather => (ALLGATHER, args.size().0),
        Allgatherv => (ALLGATHERV, args.receive.total(ranks).0 / u64::from(ranks)),
        Alltoall => (ALLTOALL, args.size().0),
        Alltoallv => (ALLTOALLV, 0),
        ReduceScatter => {
            (by_operator(REDUCE_SCATTER, REDUCE_SCATTER_IN_ORDER), args.send.total(ranks).0)
        }
        ReduceScatterBlock => {
            (by_operator(REDUCE_SCATTER_BLOCK, REDUCE_SCATTER_BLOCK_IN_ORDER), args.size().0)
        }
        _ => return None,
    };
    Some(step_at(step_at(table, ranks.into()), size))
}

fn step_at<T: Copy>(steps: &[(u64, T)], at: u64) -> T {
    steps[steps.partition_point(|step| step.0 <= at).saturating_sub(1)].1
}

#[rustfmt::skip]
const BARRIER: Table = {
    use barrier::*;
    &[
        (2, &[(0, RECURSIVE_DOUBLING)]),
        (4, &[(0, LINEAR)]),
        (8, &[(0, RECURSIVE_DOUBLING)]),
        (64, &[(0, DISSEMINATION)]),
        (256, &[(0, TREE)]),
        (512, &[(0, DISSEMINATION)]),
        (1024, &[(0, TREE)]),
        (4096, &[(0, DISSEMINATION)]),
    ]
};

#[rustfmt::skip]
const BCAST: Table = {
    use bcast::*;
    &[
        (2, &[(0, CHAIN), (32, BINARY), (256, CHAIN), (512, KNOMIAL), (1024, FLAT), (32 << 10, BINARY), (128 << 10, CHAIN), (256 << 10, FLAT), (512 << 10, OMPI_BINOMIAL), (1 << 20, BINARY)]),
        (4, &[(0, BINARY), (64, OMPI_BINOMIAL), (128, BINARY), (2048, OMPI_BINOMIAL), (8 << 10, FLAT), (1 << 20, CHAIN)]),
        (8, &[(0, KNOMIAL), (8, BINARY), (64, KNOMIAL), (4096, BINARY), (16 << 10, OMPI_BINOMIAL), (32 << 10, FLAT)]),
        (16, &[(0, KNOMIAL), (4096, OMPI_BINOMIAL), (1 << 20, SCATTER_DOUBLING)]),
        (32, &[(0, OMPI_BINOMIAL), (2048, KNOMIAL)]),
        (64, &[(0, KNOMIAL)]),
        (128, &[(0, OMPI_BINOMIAL), (2, BINARY), (16 << 10, FLAT), (32 << 10, BINARY), (64 << 10, KNOMIAL)]),
        (256, &[(0, KNOMIAL), (16 << 10, SPLIT_BINARY), (32 << 10, KNOMIAL)]),
        (1024, &[(0, KNOMIAL), (512 << 10, SCATTER_DOUBLING)]),
        (2048, &[(0, KNOMIAL), (256 << 10, SCATTER_DOUBLING)]),
        (4096, &[(0, KNOMIAL), (8 << 10, BINARY), (16 << 10, KNOMIAL), (256 << 10, SCATTER_DOUBLING)]),
    ]
};

#[rustfmt::skip]
const GATHER: Table = {
    use gather::*;
    &[
        (2, &[(0, ON_DEMAND), (2, IN_TURN), (4, BINOMIAL), (32 << 10, IN_TURN), (64 << 10, BINOMIAL), (128 << 10, ON_DEMAND)]),
        (4, &[(0, BINOMIAL), (1024, IN_TURN), (8 << 10, BINOMIAL), (32 << 10, IN_TURN), (256 << 10, ON_DEMAND)]),
        (8, &[(0, BINOMIAL)]),
        (256, &[(0, BINOMIAL), (2048, IN_TURN), (8 << 10, BINOMIAL)]),
        (512, &[(0, BINOMIAL)]),
    ]
};

#[rustfmt::skip]
const SCATTER: Table = {
    use scatter::*;
    &[
        (2, &[(0, LINEAR), (2, IN_TURN), (128 << 10, LINEAR), (256 << 10, IN_TURN)]),
        (4, &[(0, BINOMIAL), (2048, IN_TURN), (4096, BINOMIAL), (8 << 10, IN_TURN), (32 << 10, LINEAR), (1 << 20, IN_TURN)]),
        (8, &[(0, BINOMIAL), (16 << 10, LINEAR), (1 << 20, IN_TURN)]),
        (16, &[(0, BINOMIAL), (16 << 10, IN_TURN), (32 << 10, LINEAR)]),
        (32, &[(0, BINOMIAL), (512, LINEAR), (8 << 10, BINOMIAL), (16 << 10, LINEAR)]),
        (64, &[(0, BINOMIAL), (512, LINEAR)]),
    ]
};

#[rustfmt::skip]
const REDUCE: Table = {
    use reduce::*;
    &[
        (2, &[(0, RABENSEIFNER), (8, BINARY), (16, CHAIN), (32, IN_TURN), (256 << 10, CHAIN)]),
        (4, &[(0, BINARY), (4096, CHAIN), (64 << 10, OVERLAPPED_BINOMIAL), (256 << 10, IN_TURN), (512 << 10, OVERLAPPED_BINOMIAL), (1 << 20, IN_TURN)]),
        (8, &[(0, BINARY), (8 << 10, OVERLAPPED_BINOMIAL)]),
        (16, &[(0, BINARY), (4096, OVERLAPPED_BINOMIAL)]),
        (32, &[(0, OVERLAPPED_BINOMIAL)]),
        (256, &[(0, OVERLAPPED_BINOMIAL), (8 << 10, IN_ORDER_BINARY), (16 << 10, OVERLAPPED_BINOMIAL)]),
        (512, &[(0, OVERLAPPED_BINOMIAL)]),
        (2048, &[(0, OVERLAPPED_BINOMIAL), (512, IN_ORDER_BINARY), (1024, OVERLAPPED_BINOMIAL), (8 << 10, IN_ORDER_BINARY), (16 << 10, OVERLAPPED_BINOMIAL)]),
        (4096, &[(0, OVERLAPPED_BINOMIAL), (16, IN_ORDER_BINARY), (32, OVERLAPPED_BINOMIAL), (1024, IN_ORDER_BINARY), (2048, OVERLAPPED_BINOMIAL), (8 << 10, IN_ORDER_BINARY), (16 << 10, OVERLAPPED_BINOMIAL)]),
    ]
};

#[rustfmt::skip]
const REDUCE_IN_ORDER: Table = {
    use reduce::*;
    &[
        (2, &[(0, IN_ORDER_BINARY), (8, IN_TURN)]),
        (4, &[(0, IN_TURN)]),
        (8, &[(0, IN_ORDER_BINARY), (1024, IN_TURN), (8 << 10, IN_ORDER_BINARY), (16 << 10, IN_TURN), (256 << 10, IN_ORDER_BINARY)]),
        (16, &[(0, IN_ORDER_BINARY)]),
        (128, &[(0, IN_ORDER_BINARY), (512, IN_TURN), (1024, IN_ORDER_BINARY)]),
        (256, &[(0, IN_ORDER_BINARY)]),
    ]
};

#[rustfmt::skip]
const ALLREDUCE: Table = {
    use allreduce::*;
    &[
        (2, &[(0, RING), (8, RECURSIVE_DOUBLING), (4096, RING), (8 << 10, RECURSIVE_DOUBLING), (16 << 10, RING), (256 << 10, RABENSEIFNER)]),
        (4, &[(0, RING), (16, RECURSIVE_DOUBLING), (8 << 10, RABENSEIFNER)]),
        (8, &[(0, RECURSIVE_DOUBLING), (8 << 10, RABENSEIFNER)]),
        (16, &[(0, RING), (64, RECURSIVE_DOUBLING), (4096, RABENSEIFNER)]),
        (32, &[(0, RING), (128, RABENSEIFNER)]),
        (64, &[(0, RECURSIVE_DOUBLING), (256 << 10, RABENSEIFNER)]),
        (128, &[(0, REDUCE_BCAST), (128 << 10, RECURSIVE_DOUBLING), (256 << 10, RABENSEIFNER)]),
        (256, &[(0, REDUCE_BCAST), (4096, RABENSEIFNER)]),
        (512, &[(0, REDUCE_BCAST), (2048, RECURSIVE_DOUBLING), (16 << 10, RABENSEIFNER)]),
        (2048, &[(0, REDUCE_BCAST), (2048, RING), (4096, RECURSIVE_DOUBLING), (16 << 10, RABENSEIFNER)]),
        (4096, &[(0, REDUCE_BCAST), (2048, RING), (16 << 10, RECURSIVE_DOUBLING), (32 << 10, RABENSEIFNER)]),
    ]
};

#[rustfmt::skip]
const ALLREDUCE_IN_ORDER: Table = {
    use allreduce::*;
    &[
        (2, &[(0, RECURSIVE_DOUBLING), (128 << 10, IN_TURN)]),
        (4, &[(0, RECURSIVE_DOUBLING)]),
        (8, &[(0, RECURSIVE_DOUBLING), (1 << 20, REDUCE_BCAST)]),
        (16, &[(0, RECURSIVE_DOUBLING)]),
        (128, &[(0, REDUCE_BCAST), (128 << 10, RECURSIVE_DOUBLING), (512 << 10, REDUCE_BCAST)]),
        (256, &[(0, REDUCE_BCAST), (4096, RECURSIVE_DOUBLING), (512 << 10, REDUCE_BCAST)]),
        (512, &[(0, REDUCE_BCAST), (2048, RECURSIVE_DOUBLING)]),
    ]
};

#[rustfmt::skip]
const ALLGATHER: Table = {
    use allgather::*;
    &[
        (2, &[(0, RING)]),
        (3, &[(0, RECURSIVE_DOUBLING)]),
        (32, &[(0, RECURSIVE_DOUBLING), (1024, NEIGHBOURS), (64 << 10, RING)]),
        (64, &[(0, RECURSIVE_DOUBLING), (512, NEIGHBOURS), (64 << 10, RING)]),
        (128, &[(0, RECURSIVE_DOUBLING), (512, NEIGHBOURS), (128 << 10, RING), (512 << 10, NEIGHBOURS), (1 << 20, RING)]),
        (256, &[(0, RECURSIVE_DOUBLING), (32, BRUCK), (128, RECURSIVE_DOUBLING), (1024, NEIGHBOURS), (128 << 10, RING), (512 << 10, NEIGHBOURS), (1 << 20, RING)]),
        (512, &[(0, RECURSIVE_DOUBLING), (64, BRUCK), (256, RECURSIVE_DOUBLING), (2048, NEIGHBOURS)]),
        (1024, &[(0, RECURSIVE_DOUBLING), (4, BRUCK), (8, RECURSIVE_DOUBLING), (16, BRUCK), (32, RECURSIVE_DOUBLING), (256, BRUCK), (512, RECURSIVE_DOUBLING), (4096, NEIGHBOURS)]),
        (2048, &[(0, BRUCK), (32, RECURSIVE_DOUBLING), (128, BRUCK), (512, RECURSIVE_DOUBLING), (4096, NEIGHBOURS)]),
        (4096, &[(0, RECURSIVE_DOUBLING), (2, BRUCK), (8, RECURSIVE_DOUBLING), (16, BRUCK), (512, RECURSIVE_DOUBLING), (4096, NEIGHBOURS)]),
    ]
};

#[rustfmt::skip]
const ALLGATHERV: Table = {
    use allgather::*;
    &[
        (2, &[(0, RING)]),
        (3, &[(0, GATHER_BCAST), (256, NEIGHBOURS), (4096, RING), (8 << 10, NEIGHBOURS), (16 << 10, BRUCK), (256 << 10, NEIGHBOURS)]),
        (8, &[(0, GATHER_BCAST), (1024, BRUCK)]),
        (16, &[(0, GATHER_BCAST), (128, BRUCK), (256 << 10, RING)]),
        (32, &[(0, GATHER_BCAST), (256, BRUCK), (8 << 10, RING)]),
        (64, &[(0, GATHER_BCAST), (256, BRUCK), (4096, RING)]),
        (128, &[(0, BRUCK), (1024, NEIGHBOURS), (64 << 10, RING)]),
        (256, &[(0, BRUCK), (1024, RING)]),
        (512, &[(0, BRUCK), (512, GATHER_BCAST), (1024, BRUCK), (4096, NEIGHBOURS), (1 << 20, RING)]),
        (1024, &[(0, BRUCK), (4096, NEIGHBOURS)]),
    ]
};

#[rustfmt::skip]
const ALLTOALL: Table = {
    use alltoall::*;
    &[
        (2, &[(0, PAIRWISE), (32 << 10, ROTATED), (256 << 10, PAIRWISE)]),
        (3, &[(0, ROTATED), (512 << 10, PAIRWISE), (1 << 20, ROTATED)]),
        (8, &[(0, ROTATED)]),
        (16, &[(0, ROTATED), (4, BRUCK), (512, ROTATED)]),
        (32, &[(0, BRUCK), (512, ROTATED)]),
        (64, &[(0, BRUCK), (1024, ROTATED), (256 << 10, PAIRWISE)]),
        (256, &[(0, BRUCK), (1024, ROTATED), (32 << 10, PAIRWISE)]),
        (512, &[(0, BRUCK), (512, ROTATED), (256 << 10, PAIRWISE)]),
        (1024, &[(0, BRUCK), (512, ROTATED)]),
        (2048, &[(0, BRUCK), (1024, ROTATED)]),
        (4096, &[(0, BRUCK), (2048, ROTATED)]),
    ]
};

#[rustfmt::skip]
const ALLTOALLV: Table = {
    use alltoall::*;
    &[
        (2, &[(0, PAIRWISE)]),
        (4, &[(0, SPARSE)]),
        (64, &[(0, PAIRWISE)]),
        (128, &[(0, SPARSE)]),
        (256, &[(0, PAIRWISE)]),
        (1024, &[(0, SPARSE)]),
    ]
};

#[rustfmt::skip]
const REDUCE_SCATTER: Table = {
    use reduce_scatter::*;
    &[
        (2, &[(0, RING), (64 << 10, BUTTERFLY), (128 << 10, RING)]),
        (4, &[(0, REDUCE_SCATTER), (8, RECURSIVE_HALVING), (256 << 10, RING)]),
        (8, &[(0, RECURSIVE_HALVING), (256 << 10, RING)]),
        (32, &[(0, REDUCE_SCATTER), (64, RECURSIVE_HALVING), (2048, BUTTERFLY), (512 << 10, RING)]),
        (64, &[(0, REDUCE_SCATTER), (256, RECURSIVE_HALVING), (512, BUTTERFLY), (2048, RECURSIVE_HALVING), (4096, BUTTERFLY)]),
        (128, &[(0, REDUCE_SCATTER), (256, RECURSIVE_HALVING), (512, BUTTERFLY)]),
        (256, &[(0, REDUCE_SCATTER), (256, RECURSIVE_HALVING), (1024, BUTTERFLY)]),
        (512, &[(0, REDUCE_SCATTER), (512, RECURSIVE_HALVING), (2048, BUTTERFLY), (8 << 10, RECURSIVE_HALVING), (16 << 10, BUTTERFLY)]),
        (1024, &[(0, REDUCE_SCATTER), (512, RECURSIVE_HALVING), (4096, BUTTERFLY), (16 << 10, RECURSIVE_HALVING), (32 << 10, BUTTERFLY)]),
        (2048, &[(0, REDUCE_SCATTER), (512, RECURSIVE_HALVING), (4096, BUTTERFLY)]),
        (4096, &[(0, REDUCE_SCATTER), (1024, RECURSIVE_HALVING), (8 << 10, BUTTERFLY)]),
    ]
};

#[rustfmt::skip]
const REDUCE_SCATTER_IN_ORDER: Table = {
    use reduce_scatter::*;
    &[
        (2, &[(0, REDUCE_SCATTER)]),
    ]
};

#[rustfmt::skip]
const REDUCE_SCATTER_BLOCK: Table = {
    use reduce_scatter::*;
    &[
        (2, &[(0, RECURSIVE_DOUBLING), (4, BUTTERFLY), (8, RECURSIVE_HALVING), (16, BUTTERFLY), (128, RECURSIVE_HALVING), (256, BUTTERFLY), (4096, RECURSIVE_HALVING), (8 << 10, BUTTERFLY), (128 << 10, REDUCE_SCATTER)]),
        (4, &[(0, RECURSIVE_HALVING), (8, RECURSIVE_DOUBLING), (32, BUTTERFLY), (256, RECURSIVE_HALVING), (8 << 10, BUTTERFLY), (16 << 10, RECURSIVE_HALVING), (1 << 20, REDUCE_SCATTER)]),
        (8, &[(0, REDUCE_SCATTER), (4, RECURSIVE_HALVING), (32, BUTTERFLY), (128, RECURSIVE_HALVING), (512 << 10, REDUCE_SCATTER), (4 << 20, BUTTERFLY)]),
        (16, &[(0, REDUCE_SCATTER), (32, RECURSIVE_HALVING), (512 << 10, REDUCE_SCATTER), (2 << 20, RECURSIVE_HALVING), (4 << 20, BUTTERFLY)]),
        (32, &[(0, RECURSIVE_HALVING), (4, REDUCE_SCATTER), (16, BUTTERFLY), (64 << 10, REDUCE_SCATTER), (256 << 10, BUTTERFLY)]),
    ]
};

#[rustfmt::skip]
const REDUCE_SCATTER_BLOCK_IN_ORDER: Table = {
    use reduce_scatter::*;
    &[
        (2, &[(0, REDUCE_SCATTER)]),
    ]
};
