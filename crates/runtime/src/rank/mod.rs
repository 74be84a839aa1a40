//! One rank's state, and the gate that all its MPI calls pass.
//!
//! Invariant: a rank is only ever shared, since the program's callbacks may call MPI again, and
//! none of its cells is borrowed while the program's code runs. An unused feature costs a rank no
//! allocation.

mod clock;
mod error;
mod gate;
mod link;
mod polls;

use std::cell::{Cell, OnceCell};
use std::rc::Rc;

pub use error::{Error, Result};
pub(crate) use error::{ensure, error};
pub use gate::*;
use mpirage_base::Whereabouts;
use mpirage_live::{Answer, Command};
use mpirage_mpi::{Communicator, Site, WorldRank};

use crate::abi::{MPI_COMM_SELF, MPI_COMM_WORLD, MPI_THREAD_SINGLE, c_int};
use crate::hosting;
use crate::objects::{Comm, Comms, Errhandler, Extras, Groups, Requests};

pub struct Rank {
    /// Of the call under way.
    site: Cell<Site>,
    pub clock: clock::Clock,
    pub polls: polls::Polls,
    /// Set by every call that takes time, for a sampled loop to see.
    pub has_called: Cell<bool>,
    pub phase: Cell<Phase>,
    pub thread_level: Cell<c_int>,
    pub main_thread: Cell<libc::pthread_t>,
    pub world: Rc<Comm>,
    /// `MPI_COMM_SELF`.
    pub alone: Rc<Comm>,
    /// The communicator that it named last.
    pub last_comm: Cell<Whereabouts>,
    pub comms: Comms,
    pub groups: Groups,
    pub requests: Requests,
    pub data: crate::api::DataObjects,
    extras: OnceCell<Box<Extras>>,
}

/// Where a rank is between `MPI_Init` and `MPI_Finalize`. Sessions are independent of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    Before,
    Initialised,
    Finalised,
}

impl Rank {
    fn new(id: WorldRank, size: u32) -> Self {
        let predefined = |handle, members| Comm::new(handle, members, Errhandler::Fatal);
        Self {
            site: Cell::default(),
            clock: clock::Clock::default(),
            polls: polls::Polls::default(),
            has_called: Cell::default(),
            phase: Cell::new(Phase::Before),
            thread_level: Cell::new(MPI_THREAD_SINGLE),
            main_thread: Cell::default(),
            world: predefined(MPI_COMM_WORLD, Communicator::world(id, size)),
            alone: predefined(MPI_COMM_SELF, Communicator::alone(id)),
            last_comm: Cell::default(),
            comms: Comms::default(),
            groups: Groups::default(),
            requests: Requests::default(),
            data: Default::default(),
            extras: Default::default(),
        }
    }

    /// The rank that is running. It is made at its first call.
    #[inline]
    fn current(_: &hosting::Inside) -> &Self {
        // SAFETY: the slot is the running rank's, and only the thread that is inside uses it.
        match unsafe { &*hosting::slot() } {
            Some(rank) => rank,
            None => Self::start(),
        }
    }

    #[cold]
    fn start<'a>() -> &'a Self {
        let rank = Box::new(Self::new(hosting::world_rank(), hosting::world_size()));
        // SAFETY: as above. Nothing refers to the empty slot, and the rank stays until it ends.
        let rank = unsafe { &**(*hosting::slot()).insert(rank) };
        let Answer::Welcome(welcome) = rank.request(Command::Greet) else {
            unreachable!("a greeting gives a welcome");
        };
        rank.clock.follow(welcome);
        if !welcome.errors_are_fatal {
            for comm in [&rank.world, &rank.alone] {
                comm.header.errhandler.replace(Errhandler::Return);
            }
        }
        rank
    }

    /// For its host, which is about to resume it and has prefetched the rank itself.
    #[inline]
    pub fn prefetch_objects(&self) {
        self.last_comm.get().prefetch();
        self.comms.prefetch();
        self.requests.prefetch();
    }

    pub fn id(&self) -> WorldRank {
        WorldRank(self.world.rank())
    }

    /// What few programs use.
    pub fn extras(&self) -> &Extras {
        self.extras.get_or_init(Box::default)
    }

    pub fn extras_if_any(&self) -> Option<&Extras> {
        self.extras.get().map(Box::as_ref)
    }
}
