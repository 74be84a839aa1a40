//! The figures of a whole run.

use std::collections::BTreeMap;

use mpirage_base::{Bytes, Seconds};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Totals {
    /// When the last rank ended; or when the run stopped, if it failed.
    pub simulated_time: Seconds,
    /// The rank that ended last.
    pub last_rank: u32,
    /// Those inside collectives included.
    pub messages: u64,
    /// Their payload.
    pub bytes: Bytes,
    /// Summed over the ranks, as are the next two.
    pub compute_time: Seconds,
    pub sleep_time: Seconds,
    pub mpi_time: Seconds,
    /// Sends that no receive had matched at the end.
    pub unreceived: u64,
    /// How many calls used each algorithm, by the names of the collective and the algorithm.
    pub algorithms: BTreeMap<(&'static str, &'static str), u64>,
}

/// How far a run has got.
#[derive(Clone, Copy, Debug)]
pub struct Progress {
    pub simulated_time: Seconds,
    pub messages: u64,
    pub ranks_ended: u32,
}
