//! The communicators, windows and files that each rank holds.

use std::collections::BTreeMap;

use mpirage_base::{Diagnostic, Result};

use super::{Handle, State};
use crate::{CommId, CommRank, Communicator, Constructor, ContextId, WorldRank};

/// The most communicators, or requests, that a rank can hold at once.
pub(crate) const MOST_IDS: usize = 1 << 26;

pub(crate) struct Membership {
    pub communicator: Communicator,
    pub made_by: Constructor,
    /// The number of collective calls made on it.
    pub sequence: u32,
    pub epochs: Option<Box<Epochs>>,
}

/// What a rank has open on a window.
#[derive(Default)]
pub(crate) struct Epochs {
    pub targets: BTreeMap<CommRank, Accesses>,
    /// The locks held, and whether each is exclusive. Unchecked ones are left out.
    pub locks: BTreeMap<CommRank, bool>,
    pub holds_all: bool,
    /// The group of `MPI_Win_start`.
    pub started: Vec<CommRank>,
    /// The receives for the origins' `MPI_Win_complete`.
    pub exposed: Vec<Handle>,
}

#[derive(Default)]
pub(crate) struct Accesses {
    pub under_way: Vec<Handle>,
    /// Whether data went to the target that it has not confirmed.
    pub unconfirmed: bool,
}

/// The two ends of a message on a communicator.
pub(crate) struct Address {
    pub context: ContextId,
    pub me: CommRank,
    pub peer: WorldRank,
}

impl State {
    pub fn communicator(&self, rank: WorldRank, id: CommId) -> Result<Communicator> {
        match id {
            CommId::WORLD => Ok(Communicator::world(rank, self.ranks.len() as u32)),
            CommId::SELF => Ok(Communicator::alone(rank)),
            _ => Ok(self.membership(rank, id)?.communicator.clone()),
        }
    }

    /// With no `peer`, the address is the rank's own.
    #[inline(always)]
    pub fn address(&self, rank: WorldRank, id: CommId, peer: Option<CommRank>) -> Result<Address> {
        let number = peer.map_or(rank.0, |peer| peer.0);
        if id == CommId::WORLD && (number as usize) < self.ranks.len() {
            let (me, peer) = (CommRank(rank.0), WorldRank(number));
            return Ok(Address { context: ContextId::WORLD, me, peer });
        }
        let Address { context, me, peer } = self.look_up(rank, id, peer)?;
        Ok(Address { context, me, peer })
    }

    #[inline(never)]
    fn look_up(&self, rank: WorldRank, id: CommId, peer: Option<CommRank>) -> Result<Address> {
        let of = |comm: &Communicator| {
            let member = |peer| comm.peers().get(peer).ok_or_else(|| no_such_rank(peer, comm));
            let peer = peer.map_or(Ok(rank), member)?;
            Ok(Address { context: comm.context, me: comm.rank, peer })
        };
        match id {
            CommId::WORLD | CommId::SELF => of(&self.communicator(rank, id)?),
            _ => of(&self.membership(rank, id)?.communicator),
        }
    }

    /// Counts a collective call, and gives its number.
    pub fn next_sequence(&mut self, rank: WorldRank, id: CommId) -> Result<u32> {
        let sequence = match id {
            CommId::WORLD => &mut self.ranks[rank.index()].world_sequence,
            CommId::SELF => return Ok(0),
            _ => &mut self.membership_mut(rank, id)?.sequence,
        };
        // It serves as a tag, so it must never be the wildcard.
        Ok(std::mem::replace(sequence, (*sequence + 1) & (u32::MAX >> 1)))
    }

    pub fn memberships(&self, rank: WorldRank) -> &[Option<Membership>] {
        self.ranks[rank.index()].extras.as_ref().map_or(&[], |extras| &extras.memberships)
    }

    #[inline]
    fn membership(&self, rank: WorldRank, id: CommId) -> Result<&Membership> {
        self.memberships(rank).get(id.index()).and_then(Option::as_ref).ok_or_else(|| unknown(id))
    }

    pub fn membership_mut(&mut self, rank: WorldRank, id: CommId) -> Result<&mut Membership> {
        let slot = self.extras(rank).memberships.get_mut(id.index());
        slot.and_then(Option::as_mut).ok_or_else(|| unknown(id))
    }

    pub fn join_communicator(
        &mut self,
        rank: WorldRank,
        id: CommId,
        communicator: Communicator,
        made_by: Constructor,
    ) -> Result<()> {
        if !(2..MOST_IDS).contains(&id.index()) || self.membership(rank, id).is_ok() {
            return Err(Diagnostic::new(format!("a new communicator cannot have number {id}")));
        }
        let memberships = &mut self.extras(rank).memberships;
        if memberships.len() <= id.index() {
            memberships.resize_with(id.index() + 1, || None);
        }
        memberships[id.index()] =
            Some(Membership { communicator, made_by, sequence: 0, epochs: None });
        Ok(())
    }

    pub fn leave_communicator(&mut self, rank: WorldRank, id: CommId) -> Result<()> {
        self.membership(rank, id)?;
        self.extras(rank).memberships[id.index()] = None;
        Ok(())
    }

    pub fn new_context(&mut self) -> ContextId {
        self.contexts += 1;
        ContextId(self.contexts)
    }
}

#[cold]
pub(crate) fn no_such_rank(peer: CommRank, comm: &Communicator) -> Diagnostic {
    let size = comm.peers().len();
    Diagnostic::new(format!("there is no rank {peer} in a communicator of {size} ranks"))
        .help(format!("ranks go from 0 to {}", size.saturating_sub(1)))
}

#[cold]
fn unknown(id: CommId) -> Diagnostic {
    Diagnostic::new(format!("this rank has no communicator, window or file number {id}"))
        .help("create it before this call, and free it after")
}
