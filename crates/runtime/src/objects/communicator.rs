//! Communicators, as a rank holds them. A window or an open file has one too.

use std::cell::{Cell, OnceCell};
use std::ops::Range;
use std::rc::Rc;

use mpirage_base::Whereabouts;
use mpirage_live::{Answer, Blocks, Collected, Command, Contribution, MeetingId, Need};
use mpirage_mpi::{
    Call, CommId, CommRank, Communicator, Construct, Constructor, Launch, Members, Operation,
};

use super::{Errhandler, Header, Topology, kind, slot_of};
use crate::abi::*;
use crate::rank::{Rank, Result, ensure};

pub struct Comm {
    pub id: CommId,
    pub members: Communicator,
    pub header: Rc<Header>,
    pub topology: OnceCell<Rc<Topology>>,
    meetings: Cell<u32>,
}

kind!(Comm: "communicator", CommHandle, MPI_ERR_COMM);

impl Comm {
    pub fn new(handle: CommHandle, members: Communicator, errhandler: Errhandler) -> Rc<Self> {
        let (id, header) = (CommId(slot_of(handle)), Header::new(handle, errhandler));
        Rc::new(Self { id, members, header, topology: OnceCell::new(), meetings: Cell::new(0) })
    }

    pub fn handle(&self) -> CommHandle {
        self.header.handle.get().into()
    }

    /// The caller's rank.
    #[inline]
    pub fn rank(&self) -> u32 {
        self.members.rank.0
    }

    /// Of the local group.
    #[inline]
    pub fn size(&self) -> u32 {
        self.members.local.len()
    }

    /// How many ranks a peer or a root is one of.
    #[inline]
    pub fn peers(&self) -> u32 {
        self.members.peers().len()
    }

    #[inline]
    pub fn is_inter(&self) -> bool {
        self.members.remote.is_some()
    }

    /// Gives a new communicator its topology.
    pub fn shape(&self, topology: Topology) {
        self.topology.get_or_init(|| Rc::new(topology));
    }

    pub fn require_intra(&self) -> Result {
        ensure!(!self.is_inter(), MPI_ERR_COMM, "this call does not take an intercommunicator");
        Ok(())
    }

    /// `None` is `MPI_PROC_NULL`.
    #[inline]
    pub fn peer(&self, rank: c_int) -> Result<Option<CommRank>> {
        if rank == MPI_PROC_NULL { Ok(None) } else { self.member(rank, MPI_ERR_RANK).map(Some) }
    }

    /// A rank among the peers, or else an error of `class`.
    #[inline]
    pub fn member(&self, rank: c_int, class: c_int) -> Result<CommRank> {
        let last = self.peers() - 1;
        ensure!(rank as u32 <= last, class, "there is no rank {rank}: they go from 0 to {last}");
        Ok(CommRank(rank as u32))
    }

    /// Names the next collective call that moves data. Every rank must ask for it.
    pub fn next_meeting(&self) -> MeetingId {
        let number = self.meetings.replace(self.meetings.get().wrapping_add(1));
        let seats = self.members.population();
        MeetingId { context: self.members.context, number, round: 0, seats }
    }

    /// The caller's seat at a meeting.
    pub fn seat(&self) -> u32 {
        self.rank() + if self.members.is_first_side() { 0 } else { self.peers() }
    }

    pub fn peer_seats(&self) -> Range<u32> {
        let first = if self.is_inter() && self.members.is_first_side() { self.size() } else { 0 };
        first..first + self.peers()
    }

    /// Runs `synchronise`, a call that no rank leaves before all have entered it. Gives its result,
    /// and the `data` of every peer, which travels for free.
    pub fn share_during<T>(
        &self,
        rank: &Rank,
        data: Vec<u8>,
        synchronise: impl FnOnce() -> T,
    ) -> (T, Blocks) {
        let (meeting, data) = (self.next_meeting(), Blocks::single(data.into()));
        let (seat, addressees) = (self.seat(), Box::default());
        rank.contribute(Contribution { meeting, seat, data, addressees, leaves: false });
        let result = synchronise();
        match rank.collect(meeting, Need::All(self.peer_seats())) {
            Collected::Blocks(all) => (result, all),
            _ => unreachable!("what all ranks need is joined"),
        }
    }
}

impl Rank {
    #[inline(always)]
    pub fn comm(&self, handle: CommHandle) -> Result<Rc<Comm>> {
        let comm = match handle {
            MPI_COMM_WORLD => self.world.clone(),
            _ => self.other_comm(handle)?,
        };
        self.last_comm.set(Whereabouts::of_shared(&comm));
        Ok(comm)
    }

    #[inline(never)]
    fn other_comm(&self, handle: CommHandle) -> Result<Rc<Comm>> {
        match handle {
            MPI_COMM_SELF => Ok(self.alone.clone()),
            _ => self.comms.get(handle)?.ok_or_else(|| Comms::invalid(handle)),
        }
    }

    /// Makes a communicator, which inherits the error handler, if the caller is to be a member.
    pub fn construct(
        &self,
        function: Constructor,
        parent: &Comm,
        members: Members,
        launch: Launch,
    ) -> Result<Option<Rc<Comm>>> {
        while slot_of(self.comms.next_handle()?) <= CommId::SELF.0 {
            self.comms.insert(None)?;
        }
        let handle = self.comms.next_handle()?;
        let new = CommId(slot_of(handle));
        let construct = Box::new(Construct { function, parent: parent.id, new, members });
        let call = Call::Operate(Operation::Construct(construct), launch);
        let Some(members) = self.perform(call).outcome.communicator.take() else { return Ok(None) };
        let comm = Comm::new(handle, *members, parent.header.errhandler.borrow().clone());
        self.comms.insert(Some(comm.clone()))?;
        Ok(Some(comm))
    }

    /// Frees the id of a communicator, once the call that tells the engine so is made.
    pub fn forget(&self, comm: &Comm) -> Result {
        self.comms.remove(self.comms.handle_in(comm.id.0).unwrap_or(MPI_COMM_NULL)).map(drop)
    }

    pub fn contribute(&self, contribution: Contribution) {
        self.count_queued(contribution.data.data().len());
        self.queue(Command::Contribute(Box::new(contribution)));
    }

    pub fn collect(&self, meeting: MeetingId, need: Need) -> Collected {
        match self.request(Command::Collect(meeting, need)) {
            Answer::Collected(collected) => collected,
            _ => unreachable!("collecting gives what was collected"),
        }
    }
}

/// The first two slots are empty: their ids are those of the predefined communicators.
pub type Comms = super::Table<Option<Rc<Comm>>, Comm>;
