//! Making a window, and the memory that it may bring.

use std::rc::Rc;

use mpirage_live::remote::{Order, WindowId};
use mpirage_mpi::{CommRank, Constructor, Launch, Members};
use serde::{Deserialize, Serialize};

use super::storage::{Allocation, Storage};
use super::{Memory, Window};
use crate::abi::*;
use crate::objects::{Comm, Errhandler, Header};
use crate::rank::{Rank, Result, error};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flavour {
    /// Over the program's memory, which starts here.
    Given(Pointer),
    Allocated,
    Shared,
    Dynamic,
}

impl Flavour {
    fn constructor_and_constant(self) -> (Constructor, c_int) {
        match self {
            Self::Given(_) => (Constructor::WinCreate, MPI_WIN_FLAVOR_CREATE),
            Self::Allocated => (Constructor::WinAllocate, MPI_WIN_FLAVOR_ALLOCATE),
            Self::Shared => (Constructor::WinAllocateShared, MPI_WIN_FLAVOR_SHARED),
            Self::Dynamic => (Constructor::WinCreateDynamic, MPI_WIN_FLAVOR_DYNAMIC),
        }
    }
}

/// What each rank tells the others about its part of a window.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Part {
    pub size: i64,
    pub unit: i64,
    pub exposed_as: c_int,
    /// Whether only its owner can see the memory, so that a write may wait until that one looks.
    pub private: bool,
    pub host: u32,
}

impl Part {
    pub fn decode(encoded: &[u8]) -> Self {
        postcard::from_bytes(encoded).expect("every rank runs the same library")
    }
}

impl Window {
    /// Collective over `parent`.
    pub fn create(
        rank: &Rank,
        parent: &Comm,
        flavour: Flavour,
        size: i64,
        unit: i64,
    ) -> Result<Rc<Self>> {
        let windows = rank.data.windows();
        let (mut base, mut storage) = match flavour {
            Flavour::Given(base) => (base.0, Storage::None),
            Flavour::Allocated => {
                Allocation::new(size as usize).map(|it| (it.start(), Storage::Heap(it)))?
            }
            Flavour::Shared | Flavour::Dynamic => (Pointer::NULL.0, Storage::None),
        };
        let (memory, private) = match flavour {
            Flavour::Dynamic => (Memory::Dynamic(Default::default()), false),
            // The program's memory may be part of a shared window.
            Flavour::Given(_) => (Memory::Fixed(base), windows.shared.get() == 0),
            Flavour::Allocated | Flavour::Shared => (Memory::Fixed(base), true),
        };
        let memory = Rc::new(memory);
        let exposed_as = windows.exposed.insert(memory.clone())?;
        let part =
            Part { size, unit, exposed_as: exposed_as.0, private, host: rank.clock.rules().host };
        let part = postcard::to_stdvec(&part).expect("a part is plain data");
        let (constructor, constant) = flavour.constructor_and_constant();
        let construct = || rank.construct(constructor, parent, Members::Same, Launch::Blocking);
        let (comm, directory) = parent.share_during(rank, part, construct);
        let comm = comm?.expect("every rank is a member");
        if flavour == Flavour::Shared {
            storage = Storage::shared(rank, &comm, &directory).or_else(|error| {
                rank.discard(&comm).and(windows.exposed.remove(exposed_as)).and(Err(error))
            })?;
            base = storage.shared_base(comm.members.rank).unwrap_or(base);
            windows.shared.update(|count| count + 1);
            rank.order(Order::Share);
        }
        let window = Rc::new(Self {
            header: Header::new(windows.all.next_handle()?, Errhandler::Fatal),
            id: WindowId { owner: rank.id(), handle: exposed_as.0 },
            description: [
                Attribute::Pointer(Pointer(base)),
                Attribute::address(size),
                Attribute::integer(unit as c_int),
                Attribute::integer(constant),
                Attribute::integer(MPI_WIN_UNIFIED),
            ],
            epochs: Default::default(),
            awaited: Default::default(),
            comm,
            flavour,
            memory,
            directory,
            storage,
        });
        windows.all.insert(window.clone()).map(|_| window)
    }

    /// Where this rank's part starts.
    pub fn base(&self) -> Pointer {
        Pointer(match &self.storage {
            Storage::Heap(allocation) => allocation.start(),
            storage => storage.shared_base(self.comm.members.rank).unwrap_or_default(),
        })
    }

    /// The start, size and displacement unit of a rank's part of a shared window. Without a rank,
    /// those of the first part that is not empty.
    pub fn shared_part(&self, member: Option<CommRank>) -> Result<(Pointer, i64, i64)> {
        let mut members = (0..self.comm.size()).map(CommRank);
        let member = member.or_else(|| members.find(|&member| self.part(member).size > 0));
        let member = member.unwrap_or_default();
        let base = self.storage.shared_base(member);
        let base = base.ok_or_else(|| error!(MPI_ERR_RMA_FLAVOR, "the window is not shared"))?;
        let Part { size, unit, .. } = self.part(member);
        Ok((if size > 0 { Pointer(base) } else { Pointer::NULL }, size, unit))
    }
}
