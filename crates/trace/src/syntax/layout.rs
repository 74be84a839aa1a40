//! The fields of each collective, in SimGrid's order.

use mpirage_mpi::CollectiveKind;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    Send,
    Receive,
    Both,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Field {
    Count(Side),
    /// One count for each peer.
    Counts(Side),
    /// The sum of the counts that follow. Readers pass over it.
    Total(Side),
    Flops,
    Root,
    Type(Side),
}

pub fn layout(kind: CollectiveKind) -> &'static [Field] {
    use CollectiveKind::*;
    use Field::*;
    use Side::*;
    match kind {
        Barrier => &[],
        Bcast => &[Count(Both), Root, Type(Both)],
        Reduce => &[Count(Both), Flops, Root, Type(Both)],
        Allreduce | Scan | Exscan | ReduceScatterBlock => &[Count(Both), Flops, Type(Both)],
        ReduceScatter => &[Counts(Both), Flops, Type(Both)],
        Gather | Scatter => &[Count(Send), Count(Receive), Root, Type(Send), Type(Receive)],
        Gatherv => &[Count(Send), Counts(Receive), Root, Type(Send), Type(Receive)],
        Scatterv => &[Counts(Send), Count(Receive), Root, Type(Send), Type(Receive)],
        Allgather | Alltoall | NeighborAllgather | NeighborAlltoall => {
            &[Count(Send), Count(Receive), Type(Send), Type(Receive)]
        }
        Allgatherv | NeighborAllgatherv => {
            &[Count(Send), Counts(Receive), Type(Send), Type(Receive)]
        }
        Alltoallv | Alltoallw | NeighborAlltoallv | NeighborAlltoallw => {
            &[Total(Send), Counts(Send), Total(Receive), Counts(Receive), Type(Send), Type(Receive)]
        }
    }
}
