//! The data of one-sided accesses, and the state that the ranks of a file share.

use mpirage_base::Result;
use mpirage_mpi::WorldRank;
use serde::{Deserialize, Serialize};

/// What a rank asks of the engine.
#[derive(Debug, Serialize, Deserialize)]
pub enum Order {}

/// What the engine asks of a rank, wherever that one waits.
#[derive(Debug, Serialize, Deserialize)]
pub enum Errand {}

/// What an order or an errand gives back.
#[derive(Debug, Serialize, Deserialize)]
pub enum Report {}

/// Has a rank run an errand now, in no simulated time.
pub type Visit<'a> = &'a mut dyn FnMut(WorldRank, Errand) -> Result<Option<Report>>;

#[derive(Default)]
pub(crate) struct Store {}

impl Store {
    /// A report goes to `origin` with its next reply.
    pub fn obey(
        &mut self,
        _origin: WorldRank,
        order: Order,
        _visit: Visit<'_>,
    ) -> Result<Option<Report>> {
        match order {}
    }
}
