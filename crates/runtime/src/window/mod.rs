//! Windows: the data of one-sided communication.
//!
//! Invariant: an access takes effect between its call and the synchronisation that completes it,
//! and each is served whole by one rank while no other runs. That rank is the window's owner, or
//! the origin if the memory is shared. So there is one copy of a window, as in the unified model.

mod access;
mod creation;
mod epochs;
mod memory;
mod storage;

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::rc::Rc;

pub use access::{Target, Transfer};
pub use creation::Flavour;
use creation::Part;
pub use epochs::Epochs;
pub use memory::Memory;
use mpirage_live::Blocks;
use mpirage_live::remote::{Errand, Order, Report, WindowId};
use mpirage_mpi::{Call, CommRank, Housekeeping};
use storage::Storage;

use crate::abi::*;
use crate::datatype::Buffer;
use crate::objects::{Comm, Header, Table, kind};
use crate::rank::{Rank, Result, error};

#[derive(Default)]
pub struct Windows {
    all: Table<Rc<Window>, Window>,
    /// A faster rank may access a window before its owner has returned from making it.
    exposed: Table<Rc<Memory>, Window>,
    /// How many of the windows are in shared memory.
    shared: Cell<u32>,
}

pub struct Window {
    pub header: Rc<Header>,
    pub comm: Rc<Comm>,
    pub flavour: Flavour,
    pub memory: Rc<Memory>,
    pub epochs: RefCell<Epochs>,
    id: WindowId,
    /// Each rank's [`Part`].
    directory: Blocks,
    storage: Storage,
    /// The values of `MPI_WIN_BASE` and the keys that follow it.
    description: [Attribute; 5],
    /// Where the results of this rank's accesses go, in order.
    awaited: RefCell<VecDeque<Buffer>>,
}

kind!(Window: "window", WinHandle, MPI_ERR_WIN);

impl Rank {
    #[inline]
    pub fn window(&self, handle: WinHandle) -> Result<Rc<Window>> {
        self.data.windows().all.get(handle)
    }

    pub fn window_header(&self, handle: WinHandle) -> Result<Rc<Header>> {
        Ok(self.window(handle)?.header.clone())
    }
}

/// Serves other ranks' accesses.
pub fn run_errand(rank: &Rank, Errand { window, waiting, last }: Errand) -> Option<Report> {
    let Ok(memory) = rank.data.windows().exposed.get(window.handle.into()) else {
        return Some(Report::Refused);
    };
    memory.serve_all(&waiting);
    match memory.serve(&last) {
        Some(fetched) => last.fetches.then(|| Report::Fetched(fetched.into())),
        None => Some(Report::Refused),
    }
}

impl Window {
    pub fn predefined_attribute(&self, key: c_int) -> Option<Attribute> {
        const KEYS: [c_int; 5] =
            [MPI_WIN_BASE, MPI_WIN_SIZE, MPI_WIN_DISP_UNIT, MPI_WIN_CREATE_FLAVOR, MPI_WIN_MODEL];
        // The key that Fortran knows each by is one more.
        let known = KEYS.iter().position(|&known| key == known || key == known + 1)?;
        Some(self.description[known].clone())
    }

    /// Returns when all of the rank's calls have ended. Its accesses then have their results, and
    /// its memory has the writes that were waiting for it.
    pub fn settle(&self, rank: &Rank) -> Result {
        let Report::Mail(mail) = rank.ask(Order::Collect(self.id)) else {
            unreachable!("collecting gives mail");
        };
        self.memory.serve_all(&mail.waiting);
        for (buffer, data) in self.awaited.borrow_mut().drain(..).zip(&mail.fetched) {
            buffer.unpack(data);
        }
        mail.refused_by.map_or(Ok(()), |owner| {
            let target = self.comm.members.local.rank_of(owner);
            Err(unattached(target.expect("only members are accessed")))
        })
    }

    pub fn free(&self, rank: &Rank) -> Result {
        rank.submit(Call::Housekeep(Housekeeping::WinFree, self.comm.id));
        let windows = rank.data.windows();
        if self.flavour == Flavour::Shared {
            windows.shared.update(|count| count - 1);
            rank.order(Order::Forget(self.comm.members.context));
        }
        let settled = self.settle(rank);
        windows.exposed.remove(self.id.handle.into())?;
        windows.all.remove(self.header.handle.get().into())?;
        rank.forget(&self.comm).and(settled)
    }

    fn part(&self, member: CommRank) -> Part {
        Part::decode(self.directory.get(member.0))
    }
}

fn unattached(target: CommRank) -> crate::rank::Error {
    error!(MPI_ERR_RMA_RANGE, "an access reaches memory that rank {target} has not attached")
}
