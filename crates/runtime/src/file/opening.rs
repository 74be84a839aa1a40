//! Opening and closing a file, on all its ranks or on none.

use std::path::Path;
use std::rc::Rc;
use std::sync::Arc;

use mpirage_live::Blocks;
use mpirage_live::remote::{Order, Step};
use mpirage_mpi::{Constructor, Housekeeping, Launch, Members};

use super::disk::{Creation, DiskFile, Rights};
use super::{File, View, arrive, failure};
use crate::abi::*;
use crate::objects::{Comm, Header};
use crate::rank::{Rank, Result, ensure, error};

/// A set of `MPI_MODE_` flags.
#[derive(Clone, Copy, Debug)]
pub struct Mode(pub c_int);

impl Mode {
    pub fn has(self, flags: c_int) -> bool {
        self.0 & flags != 0
    }

    fn rights(self) -> Result<Rights> {
        let (rights, forbidden) = match self.0 & (MPI_MODE_RDONLY | MPI_MODE_WRONLY | MPI_MODE_RDWR)
        {
            MPI_MODE_RDONLY => (Rights::Read, MPI_MODE_CREATE | MPI_MODE_EXCL),
            MPI_MODE_WRONLY => (Rights::Write, 0),
            MPI_MODE_RDWR => (Rights::Both, MPI_MODE_SEQUENTIAL),
            _ => {
                return Err(error!(MPI_ERR_AMODE, "the mode needs one of RDONLY, WRONLY and RDWR"));
            }
        };
        ensure!(
            !self.has(forbidden),
            MPI_ERR_AMODE,
            "RDONLY does not go with CREATE or EXCL, nor RDWR with SEQUENTIAL"
        );
        Ok(rights)
    }

    fn creation(self) -> Creation {
        match (self.has(MPI_MODE_CREATE), self.has(MPI_MODE_EXCL)) {
            (false, _) => Creation::Never,
            (true, false) => Creation::IfMissing,
            (true, true) => Creation::Exclusive,
        }
    }
}

impl File {
    /// Collective over `parent`.
    pub fn open(rank: &Rank, parent: &Comm, path: &Path, mode: Mode) -> Result<Rc<Self>> {
        let construct =
            || rank.construct(Constructor::FileOpen, parent, Members::Same, Launch::Blocking);
        let (comm, modes) = parent.share_during(rank, mode.0.to_ne_bytes().into(), construct);
        let comm = comm?.expect("every rank is a member");
        let (disk, start) = open_together(rank, &comm, path, mode, &modes)
            .or_else(|error| abandon(rank, &comm).and(Err(error)))?;
        let files = rank.data.files();
        let errhandler = files.default.errhandler.borrow().clone();
        let file = Rc::new(Self {
            header: Header::new(files.all.next_handle()?, errhandler),
            view: View::of_bytes().into(),
            position: start.into(),
            atomic: false.into(),
            split: None.into(),
            comm,
            mode,
            disk,
        });
        if start > 0 {
            // A faster rank may have moved it on already.
            file.step_shared(rank, Step::RaiseTo(start));
        }
        files.all.insert(file.clone()).map(|_| file)
    }

    pub fn close(&self, rank: &Rank) -> Result {
        let deletes = depart(rank, &self.comm) && self.mode.has(MPI_MODE_DELETE_ON_CLOSE);
        let closed = if deletes { Self::delete(self.path()) } else { Ok(()) };
        self.housekeep(rank, Housekeeping::FileClose);
        rank.data.files().all.remove(self.header.handle.get().into())?;
        rank.forget(&self.comm).and(closed)
    }

    pub fn delete(path: &Path) -> Result {
        std::fs::remove_file(path).map_err(|error| failure(path, &error))
    }
}

/// One rank checks the modes and creates the file, and all share its fate. Gives the file, and
/// where its pointers start.
fn open_together(
    rank: &Rank,
    comm: &Comm,
    path: &Path,
    mode: Mode,
    modes: &Blocks,
) -> Result<(Arc<DiskFile>, i64)> {
    let failed = |error| failure(path, &error);
    let open = |creation| DiskFile::open(path, mode.rights()?, creation).map_err(failed);
    let mut opened = None;
    let open_first = || -> Result<i64> {
        let agreed = modes.iter().all(|other| other == modes.get(0));
        ensure!(agreed, MPI_ERR_NOT_SAME, "the ranks ask for different modes");
        let disk = opened.insert(open(mode.creation())?);
        Ok(if mode.has(MPI_MODE_APPEND) { disk.size().map_err(failed)? as i64 } else { 0 })
    };
    let start = rank.once(comm, open_first)?;
    Ok((opened.map_or_else(|| open(Creation::Never), Ok)?, start))
}

/// Tells whether this rank is the last to leave the file, and so has dropped what they shared.
fn depart(rank: &Rank, comm: &Comm) -> bool {
    let last = arrive(rank, comm, Step::STAY);
    if last {
        rank.order(Order::Forget(comm.members.context));
    }
    last
}

fn abandon(rank: &Rank, comm: &Comm) -> Result {
    depart(rank, comm);
    rank.discard(comm)
}
