//! The constants of the MPI library that is modelled.

use mpirage_base::{Bandwidth, Bytes, Seconds};
use serde::{Deserialize, Serialize};

use crate::Overheads;
use crate::collective::Selection;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Library {
    Mpich,
    Ompi,
    /// SimGrid's default behaviour.
    Smpi,
}

/// Each field names the `--cfg` key that sets it.
#[derive(Clone, Debug, PartialEq)]
pub struct Model {
    /// Decides how polls and constructors behave.
    pub library: Library,
    /// `smpi/coll-selector`, and `smpi/bcast` and the like.
    pub collectives: Selection,
    /// `smpi/send-is-detached-thresh`: a smaller send is complete once it is posted.
    pub detached_below: Bytes,
    /// `smpi/async-small-thresh`: a smaller message leaves before its receive is posted.
    pub eager_below: Bytes,
    /// `smpi/os`, `smpi/ois` and `smpi/or`. A host's properties of those names replace them.
    pub overheads: Overheads,
    /// `smpi/test`.
    pub test_cost: Seconds,
    /// `smpi/iprobe`.
    pub probe_cost: Seconds,
    /// `smpi/iprobe-cpu-usage`: the share of a core that a probe takes.
    pub probe_core_share: f64,
    /// `smpi/grow-injected-times`.
    pub polls_grow: bool,
    /// `smpi/wtime`.
    pub clock_cost: Seconds,
    /// Of a flush, an unlock or an `MPI_Win_sync` that has nothing to wait for.
    pub window_sync_cost: Seconds,
    /// `smpi/init`.
    pub init_cost: Seconds,
    /// `smpi/barrier-finalization`.
    pub barrier_in_finalize: bool,
    /// `smpi/barrier-collectives`.
    pub barrier_in_collectives: bool,
    /// `io/bandwidth`: of the file system that all hosts without a disk share.
    pub file_system_bandwidth: Bandwidth,
    /// `io/latency`: of each access to that file system.
    pub file_system_latency: Seconds,
}

impl Model {
    /// See [`crate::Outcome::skips`]. SimGrid's polls are dear enough to be made one by one.
    pub(crate) fn skips_polls(&self) -> bool {
        self.library != Library::Smpi && !self.polls_grow
    }

    pub fn of(library: Library) -> Self {
        let (detached_below, eager_below, poll_cost) = match library {
            Library::Smpi => (65_536, 0, 1e-4),
            Library::Mpich => (16_384, 16_384, 1e-7),
            Library::Ompi => (65_536, 65_536, 1e-7),
        };
        Self {
            library,
            collectives: Selection::of(library),
            detached_below: Bytes(detached_below),
            eager_below: Bytes(eager_below),
            overheads: Overheads::default(),
            test_cost: Seconds(poll_cost),
            probe_cost: Seconds(poll_cost),
            probe_core_share: 1.0,
            polls_grow: library == Library::Smpi,
            clock_cost: Seconds(1e-8),
            window_sync_cost: Seconds(1e-7),
            init_cost: Seconds::ZERO,
            barrier_in_finalize: false,
            barrier_in_collectives: false,
            file_system_bandwidth: Bandwidth(1e10),
            file_system_latency: Seconds(1e-4),
        }
    }
}
