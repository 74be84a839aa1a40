//! Reading and writing files: at an offset or at a pointer, alone or together, in one call or two.

use std::rc::Rc;

use mpirage_base::Bytes;
use mpirage_live::remote::Step;
use mpirage_mpi::{Call, FileAccess, FileFunction, Launch, Operation};

use super::control::require_writable;
use crate::abi::*;
use crate::api::wait;
use crate::datatype::Buffer;
use crate::file::{File, Progress, Split};
use crate::rank::{Rank, Result, ensure, error};

#[derive(Clone, Copy)]
enum Place {
    At(i64),
    Individual,
    Shared,
    /// At the shared pointer, in the order of the ranks.
    Ordered,
}

/// An access whose arguments are checked.
struct Access<'a> {
    rank: &'a Rank,
    file: Rc<File>,
    function: FileFunction,
    place: Place,
    buffer: Buffer,
    /// Of the items in the file.
    size: usize,
}

impl<'a> Access<'a> {
    fn new(
        rank: &'a Rank,
        function: FileFunction,
        handle: FileHandle,
        place: Place,
        (address, count, datatype): (Pointer, i64, DatatypeHandle),
    ) -> Result<Self> {
        let file = match place {
            Place::At(_) | Place::Individual => rank.seekable_file(handle)?,
            Place::Shared | Place::Ordered => rank.file(handle)?,
        };
        let buffer = rank.buffer(address, count, datatype)?;
        if function.writes() {
            require_writable(&file)?;
        } else {
            ensure!(
                !file.mode.has(MPI_MODE_WRONLY),
                MPI_ERR_ACCESS,
                "the file has MPI_MODE_WRONLY"
            );
        }
        let size = file.view.borrow().room_for(&buffer)?;
        if let Place::At(position) = place {
            file.view.borrow().range(position, size)?;
        }
        Ok(Self { rank, file, function, place, buffer, size })
    }

    /// Moves the pointer, and the data if its place is known. Gives the operation that takes the
    /// time: it is due even if the system fails, since other ranks may wait for it.
    fn start(&self) -> (Operation, Result<Progress>) {
        let Self { rank, file, function, buffer, .. } = self;
        let positions = file.view.borrow().positions_in(self.size);
        let position = match self.place {
            Place::At(position) => Some(position),
            Place::Individual => {
                Some(file.position.replace(file.position.get().saturating_add(positions)))
            }
            Place::Shared => Some(file.step_shared(rank, Step::Add(positions))),
            Place::Ordered => {
                file.arrive(rank, Step::Add(positions));
                None
            }
        };
        let progress = match position {
            Some(position) => {
                transfer(file, function.writes(), position, buffer).map(Progress::Done)
            }
            None => Ok(Progress::Ordered(buffer.clone())),
        };
        let size = match progress {
            // The file ended first.
            Ok(Progress::Done(moved)) if moved < buffer.size() => moved,
            _ => self.size,
        };
        let access =
            FileAccess { function: *function, file: file.comm.id, size: Bytes(size as u64) };
        (Operation::File(access), progress)
    }

    fn block(self, status: OutStatus) -> Result {
        let (operation, progress) = self.start();
        self.rank.perform(Call::Operate(operation, Launch::Blocking));
        finish(self.rank, &self.file, self.function.writes(), progress?, status)
    }

    fn launch(&self) -> Result<(RequestHandle, Progress)> {
        let (operation, progress) = self.start();
        let moved = if let Ok(Progress::Done(moved)) = progress { moved } else { 0 };
        let mut request = self.rank.launch_fixed(operation, &self.file.header, moved)?;
        if progress.is_err() {
            wait(self.rank, (&raw mut request).into(), OutStatus::IGNORE)?;
        }
        Ok((request, progress?))
    }

    fn leave_to(self, request: Out<RequestHandle>) -> Result {
        self.launch().map(|(handle, _)| request.set(handle))
    }

    fn begin(self) -> Result {
        let mut split = self.file.split.borrow_mut();
        ensure!(split.is_none(), MPI_ERR_IO, "another split access to the file has not ended");
        let (request, progress) = self.launch()?;
        *split = Some(Split { request, writes: self.function.writes(), progress });
        Ok(())
    }
}

fn transfer(file: &File, writes: bool, position: i64, buffer: &Buffer) -> Result<usize> {
    if writes { file.write(position, buffer) } else { file.read(position, buffer) }
}

fn finish(rank: &Rank, file: &File, writes: bool, progress: Progress, status: OutStatus) -> Result {
    let moved = match progress {
        Progress::Done(moved) => moved,
        Progress::Ordered(buffer) => transfer(file, writes, file.turn(rank), &buffer)?,
    };
    status.set(Status::EMPTY.with_bytes(moved as u64));
    Ok(())
}

/// Ends any split access.
pub fn file_read_all_end(rank: &Rank, handle: FileHandle, _: Pointer, status: OutStatus) -> Result {
    let file = rank.file(handle)?;
    let none = || error!(MPI_ERR_IO, "no split access to the file has begun");
    let Split { mut request, writes, progress } = file.split.take().ok_or_else(none)?;
    wait(rank, (&raw mut request).into(), OutStatus::IGNORE)?;
    finish(rank, &file, writes, progress, status)
}

pub use {
    file_read_all_end as file_read_at_all_end, file_read_all_end as file_read_ordered_end,
    file_read_all_end as file_write_all_end, file_read_all_end as file_write_at_all_end,
    file_read_all_end as file_write_ordered_end,
};

/// Each line defines functions that differ only in their direction and in being collective.
macro_rules! accesses {
    ($($names:tt at $place:ident $(($offset:ident))?, $way:ident($($last:ident: $type:ty)?);)*) => {
        $(accesses!(@each $names $place ($($offset)?) $way ($($last: $type)?));)*
    };
    (@each [$($name:ident: $function:ident),*] $place:ident $offset:tt $way:ident $last:tt) => {
        $(accesses!(@one $name $function $place $offset $way $last);)*
    };
    (@one $name:ident $function:ident $place:ident ($($offset:ident)?) $way:ident
     ($($last:ident: $type:ty)?)) => {
        pub fn $name(
            rank: &Rank,
            file: FileHandle,
            $($offset: i64,)?
            address: Pointer,
            count: i64,
            datatype: DatatypeHandle,
            $($last: $type,)?
        ) -> Result {
            let (place, items) = (Place::$place$(($offset))?, (address, count, datatype));
            Access::new(rank, FileFunction::$function, file, place, items)?.$way($($last)?)
        }
    };
}

accesses! {
    [file_read: Read, file_write: Write, file_read_all: ReadAll, file_write_all: WriteAll]
        at Individual, block(status: OutStatus);
    [file_read_at: ReadAt, file_write_at: WriteAt]
        at At(offset), block(status: OutStatus);
    [file_read_at_all: ReadAtAll, file_write_at_all: WriteAtAll]
        at At(offset), block(status: OutStatus);
    [file_read_shared: ReadShared, file_write_shared: WriteShared]
        at Shared, block(status: OutStatus);
    [file_read_ordered: ReadOrdered, file_write_ordered: WriteOrdered]
        at Ordered, block(status: OutStatus);
    [file_iread: Iread, file_iwrite: Iwrite, file_iread_all: IreadAll, file_iwrite_all: IwriteAll]
        at Individual, leave_to(request: Out<RequestHandle>);
    [file_iread_at: IreadAt, file_iwrite_at: IwriteAt]
        at At(offset), leave_to(request: Out<RequestHandle>);
    [file_iread_at_all: IreadAtAll, file_iwrite_at_all: IwriteAtAll]
        at At(offset), leave_to(request: Out<RequestHandle>);
    [file_iread_shared: IreadShared, file_iwrite_shared: IwriteShared]
        at Shared, leave_to(request: Out<RequestHandle>);
    [file_read_all_begin: ReadAllBegin, file_write_all_begin: WriteAllBegin]
        at Individual, begin();
    [file_read_at_all_begin: ReadAtAllBegin, file_write_at_all_begin: WriteAtAllBegin]
        at At(offset), begin();
    [file_read_ordered_begin: ReadOrderedBegin, file_write_ordered_begin: WriteOrderedBegin]
        at Ordered, begin();
}
