//! Collective operations.

use std::ops::Range;
use std::sync::Arc;

use mpirage_base::{Bytes, Flops};
use serde::{Deserialize, Serialize};

use crate::{CommId, CommRank, Element, Operator};

/// Sizes say what `MPI_IN_PLACE` and arguments that only the root gives leave out:
///
/// | Kind | `send` | `receive` |
/// |---|---|---|
/// | barrier | 0 | 0 |
/// | bcast, reduce, allreduce, scans | the vector | the same |
/// | gather, scatter, reduce_scatter_block | one block | the same |
/// | allgather, alltoall | one block | one block: the same, but for an intercommunicator |
/// | gatherv | the own block | the root: each rank's; the others: 0 |
/// | scatterv | the root: each rank's; the others: 0 | the own block |
/// | allgatherv | the own block | each rank's |
/// | alltoallv, alltoallw | to each rank | from each rank |
/// | reduce_scatter | each rank's block (of the local group) | the same |
/// | neighbourhood kinds | to each target | from each source |
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Collective {
    pub kind: CollectiveKind,
    pub comm: CommId,
    pub root: Root,
    pub send: Sizes,
    pub receive: Sizes,
    pub element: Element,
    /// `None` unless it reduces, or if a trace does not say: then it commutes.
    pub operator: Option<Operator>,
    pub in_place: bool,
    /// Computed after the messages; only traces give any.
    pub flops: Flops,
    pub neighbours: Option<Arc<Neighbours>>,
}

impl Collective {
    /// One with no root, whose sizes are all `size`.
    pub fn new(kind: CollectiveKind, comm: CommId, size: Bytes) -> Self {
        Self {
            kind,
            comm,
            root: Root::None,
            send: Sizes::Same(size),
            receive: Sizes::Same(size),
            element: Element::BYTE,
            operator: None,
            in_place: false,
            flops: Flops::ZERO,
            neighbours: None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Root {
    /// The kind has no root; or `MPI_PROC_NULL` on an intercommunicator.
    None,
    Rank(CommRank),
    /// `MPI_ROOT` on an intercommunicator.
    Here,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Sizes {
    Same(Bytes),
    Each(Arc<[Bytes]>),
}

impl Sizes {
    #[inline]
    pub fn of(&self, peer: u32) -> Bytes {
        match self {
            Self::Same(size) => *size,
            Self::Each(sizes) => sizes[peer as usize],
        }
    }

    pub fn total(&self, peers: u32) -> Bytes {
        match self {
            Self::Same(size) => *size * peers.into(),
            Self::Each(sizes) => sizes.iter().copied().sum(),
        }
    }

    pub(crate) fn sum(&self, peers: Range<u32>) -> Bytes {
        match self {
            Self::Same(size) => *size * peers.len() as u64,
            Self::Each(_) => peers.map(|peer| self.of(peer)).sum(),
        }
    }

    pub(crate) fn are_even(&self) -> bool {
        match self {
            Self::Same(_) => true,
            Self::Each(sizes) => sizes.windows(2).all(|pair| pair[0] == pair[1]),
        }
    }
}

/// A rank's neighbours in its communicator's topology, without `MPI_PROC_NULL`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Neighbours {
    pub sources: Vec<CommRank>,
    pub targets: Vec<CommRank>,
}

macro_rules! collective_kinds {
    ($($variant:ident = $initial:literal $lower:literal $rest:literal,)*) => {
        #[derive(
            Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
        )]
        pub enum CollectiveKind {
            $($variant,)*
        }

        impl CollectiveKind {
            pub const ALL: &[Self] = &[$(Self::$variant,)*];

            /// In lower case, as in `reduce_scatter`.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => concat!($lower, $rest),)*
                }
            }

            pub fn names(self) -> [&'static str; 3] {
                match self {
                    $(Self::$variant => [
                        concat!("MPI_", $initial, $rest),
                        concat!("MPI_I", $lower, $rest),
                        concat!("MPI_", $initial, $rest, "_init"),
                    ],)*
                }
            }
        }
    };
}

collective_kinds! {
    Barrier = "B" "b" "arrier",
    Bcast = "B" "b" "cast",
    Gather = "G" "g" "ather",
    Gatherv = "G" "g" "atherv",
    Scatter = "S" "s" "catter",
    Scatterv = "S" "s" "catterv",
    Allgather = "A" "a" "llgather",
    Allgatherv = "A" "a" "llgatherv",
    Alltoall = "A" "a" "lltoall",
    Alltoallv = "A" "a" "lltoallv",
    Alltoallw = "A" "a" "lltoallw",
    Reduce = "R" "r" "educe",
    Allreduce = "A" "a" "llreduce",
    ReduceScatter = "R" "r" "educe_scatter",
    ReduceScatterBlock = "R" "r" "educe_scatter_block",
    Scan = "S" "s" "can",
    Exscan = "E" "e" "xscan",
    NeighborAllgather = "N" "n" "eighbor_allgather",
    NeighborAllgatherv = "N" "n" "eighbor_allgatherv",
    NeighborAlltoall = "N" "n" "eighbor_alltoall",
    NeighborAlltoallv = "N" "n" "eighbor_alltoallv",
    NeighborAlltoallw = "N" "n" "eighbor_alltoallw",
}

impl CollectiveKind {
    pub fn has_root(self) -> bool {
        use CollectiveKind::*;
        matches!(self, Bcast | Gather | Gatherv | Scatter | Scatterv | Reduce)
    }

    pub fn reduces(self) -> bool {
        use CollectiveKind::*;
        matches!(self, Reduce | Allreduce | ReduceScatter | ReduceScatterBlock | Scan | Exscan)
    }

    /// Whether each block has a size of its own. Neighbourhood kinds are left out.
    pub fn is_vector(self) -> bool {
        use CollectiveKind::*;
        matches!(self, Gatherv | Scatterv | Allgatherv | Alltoallv | Alltoallw | ReduceScatter)
    }

    pub fn is_among_neighbours(self) -> bool {
        self >= Self::NeighborAllgather
    }
}
