//! Open files: the data of MPI-IO.
//!
//! Invariant: data moves between a rank's memory and the real file in one go, while no other rank
//! runs. So every access is atomic, and sees all the accesses that the program ordered before it.

mod conversion;
mod disk;
mod opening;
mod representation;
mod sieve;
mod view;

use std::cell::{Cell, RefCell};
use std::io::{self, ErrorKind};
use std::path::Path;
use std::rc::Rc;
use std::sync::Arc;

pub use conversion::Conversion;
use disk::DiskFile;
use mpirage_live::remote::{Arrival, Order, Report, Step};
use mpirage_mpi::{Call, Housekeeping};
pub use opening::Mode;
use representation::{Representation, Representations};
pub use view::View;

use crate::abi::*;
use crate::datatype::Buffer;
use crate::objects::{Comm, Errhandler, Header, Table, kind};
use crate::rank::{Error, Rank, Result, error};

pub struct Files {
    all: Table<Rc<File>, File>,
    /// That of `MPI_FILE_NULL`, whose error handler new files start with.
    default: Rc<Header>,
    pub representations: Representations,
}

impl Default for Files {
    fn default() -> Self {
        let default = Header::new(MPI_FILE_NULL, Errhandler::Return);
        Self { all: Table::default(), default, representations: Representations::default() }
    }
}

pub struct File {
    pub header: Rc<Header>,
    pub comm: Rc<Comm>,
    pub mode: Mode,
    pub view: RefCell<View>,
    /// The individual file pointer.
    pub position: Cell<i64>,
    pub atomic: Cell<bool>,
    pub split: RefCell<Option<Split>>,
    disk: Arc<DiskFile>,
}

/// A split collective access, between its beginning and its end.
pub struct Split {
    pub request: RequestHandle,
    pub writes: bool,
    pub progress: Progress,
}

pub enum Progress {
    /// So many bytes have moved.
    Done(usize),
    /// Where these items go is known only once all ranks have begun.
    Ordered(Buffer),
}

kind!(File: "file", FileHandle, MPI_ERR_FILE);

impl Rank {
    pub fn file(&self, handle: FileHandle) -> Result<Rc<File>> {
        self.data.files().all.get(handle)
    }

    /// What holds a file's error handler. `MPI_FILE_NULL` has one too.
    pub fn file_header(&self, handle: FileHandle) -> Result<Rc<Header>> {
        match self.file(handle) {
            Err(_) if handle == MPI_FILE_NULL => Ok(self.data.files().default.clone()),
            file => Ok(file?.header.clone()),
        }
    }
}

impl File {
    pub fn path(&self) -> &Path {
        self.disk.path()
    }

    pub fn size(&self) -> Result<u64> {
        self.disk.size().map_err(|error| failure(self.path(), &error))
    }

    /// Runs `work` on the real file.
    pub fn on_disk<T>(&self, work: impl FnOnce(&std::fs::File) -> io::Result<T>) -> Result<T> {
        self.disk.with(work).map_err(|error| failure(self.path(), &error))
    }

    /// Gives the bytes of memory that were filled before the file ended.
    pub fn read(&self, position: i64, buffer: &Buffer) -> Result<usize> {
        let view = self.view.borrow();
        let range = view.range(position, view.room_for(buffer)?)?;
        let size = range.len();
        view.representation.load(buffer, size, |data| {
            self.on_disk(|file| {
                sieve::read(file, |visit| view.walk(range, visit), &mut data[..size])
            })
        })
    }

    /// Gives the bytes of memory that were written.
    pub fn write(&self, position: i64, buffer: &Buffer) -> Result<usize> {
        let view = self.view.borrow();
        let range = view.range(position, view.room_for(buffer)?)?;
        if range.is_empty() {
            return Ok(0);
        }
        let readable = self.disk.is_readable();
        view.representation.store(buffer, range.len(), |data| {
            self.on_disk(|file| sieve::write(file, readable, |visit| view.walk(range, visit), data))
        })?;
        Ok(buffer.size())
    }

    /// Moves the shared pointer now, and gives where it was.
    pub fn step_shared(&self, rank: &Rank, step: Step) -> i64 {
        counter(rank.ask(Order::Step(self.comm.members.context, step)))
    }

    /// Joins a collective call, in which the ranks move the shared pointer in turn. Tells whether
    /// this rank is the last, so that all have made their earlier calls and none a later one.
    pub fn arrive(&self, rank: &Rank, step: Step) -> bool {
        arrive(rank, &self.comm, step)
    }

    /// Where the shared pointer was at this rank's turn, once that call has ended.
    pub fn turn(&self, rank: &Rank) -> i64 {
        counter(rank.ask(Order::Recall(self.comm.members.context, self.comm.rank())))
    }

    /// Returns when all ranks have made the call.
    pub fn housekeep(&self, rank: &Rank, function: Housekeeping) {
        rank.perform(Call::Housekeep(function, self.comm.id));
    }

    /// A collective call whose `work` one rank does for all. Every rank gets its result.
    pub fn housekeep_once(
        &self,
        rank: &Rank,
        function: Housekeeping,
        work: impl FnOnce() -> Result,
    ) -> Result {
        if self.arrive(rank, Step::STAY) {
            rank.post_notice(&self.comm, &work());
        }
        rank.submit(Call::Housekeep(function, self.comm.id));
        rank.read_notice(&self.comm).unwrap_or(Ok(()))
    }
}

fn arrive(rank: &Rank, comm: &Comm, step: Step) -> bool {
    let arrival = Arrival { seat: comm.rank(), seats: comm.size(), step };
    matches!(rank.ask(Order::Arrive(comm.members.context, arrival)), Report::Last(true))
}

fn counter(report: Report) -> i64 {
    let Report::Counter(value) = report else { unreachable!("the order gives the counter") };
    value
}

/// Gives an error of the system the class that the standard has for it.
pub fn failure(path: &Path, error: &io::Error) -> Error {
    let class = match error.kind() {
        ErrorKind::NotFound => MPI_ERR_NO_SUCH_FILE,
        ErrorKind::AlreadyExists => MPI_ERR_FILE_EXISTS,
        ErrorKind::PermissionDenied => MPI_ERR_ACCESS,
        ErrorKind::ReadOnlyFilesystem => MPI_ERR_READ_ONLY,
        ErrorKind::StorageFull => MPI_ERR_NO_SPACE,
        ErrorKind::QuotaExceeded => MPI_ERR_QUOTA,
        ErrorKind::ResourceBusy | ErrorKind::ExecutableFileBusy => MPI_ERR_FILE_IN_USE,
        ErrorKind::InvalidFilename | ErrorKind::NotADirectory | ErrorKind::IsADirectory => {
            MPI_ERR_BAD_FILE
        }
        _ => MPI_ERR_IO,
    };
    error!(class, "{}: {error}", path.display())
}
