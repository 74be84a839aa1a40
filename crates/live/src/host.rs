//! What the engine needs of whatever runs the ranks' code.

use mpirage_base::Result;
use mpirage_mpi::WorldRank;

pub trait Host {
    /// Gives `rank` the reply, runs it until it next hands over, and leaves its batch in the
    /// [`crate::Exchange`]. A rank starts at its first resumption, and never sees that reply. A crash or a
    /// failing exit is an error.
    fn resume(&self, rank: WorldRank) -> Result<Resumed>;

    /// A hint that it will soon be resumed.
    fn prefetch(&self, _: WorldRank) {}
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Resumed {
    Batch,
    Ended,
}
