//! The memory that a window brings with it.

use mpirage_live::Blocks;
use mpirage_mpi::CommRank;

use super::creation::Part;
use crate::abi::{MPI_ERR_NO_MEM, MPI_ERR_RMA_SHARED};
use crate::hosting::{self, Segment, SegmentId};
use crate::objects::Comm;
use crate::rank::{Error, Rank, Result, ensure, error};

/// Programs count on a window that suits any vector instruction.
const ALIGNMENT: usize = 64;

pub(super) enum Storage {
    None,
    Heap(Allocation),
    Shared {
        start: *mut u8,
        /// Where each rank's part lies from there.
        offsets: Vec<usize>,
        _hold: Hold,
    },
}

/// What keeps shared memory alive. Its maker lets go only when all ranks are freeing the window.
#[derive(Default)]
pub(super) struct Hold {
    heap: Option<Allocation>,
    segment: Option<Segment>,
}

/// From the C library, which reports a lack of memory and hands out untouched pages.
pub(super) struct Allocation(*mut u8);

impl Allocation {
    pub fn new(size: usize) -> Result<Self> {
        // SAFETY: any size may be asked for.
        let start = unsafe { libc::calloc(size.saturating_add(ALIGNMENT), 1) };
        ensure!(!start.is_null(), MPI_ERR_NO_MEM, "there is no memory for {size} bytes");
        Ok(Self(start.cast()))
    }

    pub fn start(&self) -> *mut u8 {
        self.0.map_addr(|address| address.next_multiple_of(ALIGNMENT))
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        // SAFETY: it came from `calloc`, and the program may not use it past the window's end.
        unsafe { libc::free(self.0.cast()) }
    }
}

impl Hold {
    /// Gives what the other ranks find the memory by. The heap, where it serves, takes neither a
    /// descriptor nor a mapping for each rank.
    fn create(&mut self, size: usize) -> Result<u64> {
        if hosting::ranks_share_addresses() {
            return Ok(self.heap.insert(Allocation::new(size)?).start().expose_provenance() as u64);
        }
        Ok(self.segment.insert(Segment::create(size).map_err(no_memory)?).id().0)
    }

    fn find(&mut self, name: u64, size: usize) -> Result<*mut u8> {
        if hosting::ranks_share_addresses() {
            return Ok(std::ptr::with_exposed_provenance_mut(name as usize));
        }
        let segment = self.segment.take().map_or_else(|| Segment::open(SegmentId(name), size), Ok);
        Ok(self.segment.insert(segment.map_err(no_memory)?).as_ptr())
    }
}

fn no_memory(cause: impl std::fmt::Display) -> Error {
    error!(MPI_ERR_NO_MEM, "{cause}")
}

impl Storage {
    pub fn shared(rank: &Rank, comm: &Comm, directory: &Blocks) -> Result<Self> {
        let (mut offsets, mut size) = (Vec::new(), 0_usize);
        for part in directory.iter().map(Part::decode) {
            ensure!(
                part.host == rank.clock.rules().host,
                MPI_ERR_RMA_SHARED,
                "the ranks are on several hosts: get a communicator from MPI_Comm_split_type with \
                 MPI_COMM_TYPE_SHARED"
            );
            offsets.push(size);
            size = size.saturating_add(part.size as usize);
        }
        let (size, mut hold) = (size.max(1), Hold::default());
        let name = rank.once(comm, || hold.create(size))?;
        Ok(Self::Shared { start: hold.find(name, size)?, offsets, _hold: hold })
    }

    /// Where a rank's part lies, if it is shared.
    pub fn shared_base(&self, member: CommRank) -> Option<*mut u8> {
        let Self::Shared { start, offsets, .. } = self else { return None };
        Some(start.wrapping_add(offsets[member.index()]))
    }
}
