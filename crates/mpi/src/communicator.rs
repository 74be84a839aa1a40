//! A communicator, as one of its ranks sees it.

use serde::{Deserialize, Serialize};

use crate::{CommRank, ContextId, Group, WorldRank};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Communicator {
    pub context: ContextId,
    /// The caller's rank in `local`.
    pub rank: CommRank,
    pub local: Group,
    /// The other side of an intercommunicator.
    pub remote: Option<Group>,
}

impl Communicator {
    pub fn world(rank: WorldRank, size: u32) -> Self {
        let local = Group::world(size);
        Self { context: ContextId::WORLD, rank: CommRank(rank.0), local, remote: None }
    }

    /// `MPI_COMM_SELF`.
    pub fn alone(rank: WorldRank) -> Self {
        let local = Group::single(rank);
        Self { context: ContextId(rank.0 + 1), rank: CommRank(0), local, remote: None }
    }

    /// The group that peers and roots are ranks of.
    #[inline]
    pub fn peers(&self) -> &Group {
        self.remote.as_ref().unwrap_or(&self.local)
    }

    /// The number of ranks on both sides.
    pub fn population(&self) -> u32 {
        self.local.len() + self.remote.as_ref().map_or(0, Group::len)
    }

    /// Orders the two sides of an intercommunicator in a way that both agree on.
    pub fn is_first_side(&self) -> bool {
        self.remote.as_ref().is_none_or(|remote| self.local.iter().next() < remote.iter().next())
    }
}
