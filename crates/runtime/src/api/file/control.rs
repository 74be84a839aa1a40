//! Opening and closing files, their views, their pointers and their sizes.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::rc::Rc;

use mpirage_live::remote::Step;
use mpirage_mpi::Housekeeping;
use rustix::fs::{FallocateFlags, fallocate};
use rustix::io::Errno;

use crate::abi::*;
use crate::file::{Conversion, File, Mode, View};
use crate::rank::{Rank, Result, ensure, error};

/// Programs written for ROMIO may put the kind of file system before a name.
const FILE_SYSTEMS: [&str; 8] =
    ["ufs:", "nfs:", "xfs:", "lustre:", "gpfs:", "pvfs2:", "panfs:", "quobyte:"];

fn path_of<'call>(name: Text) -> Result<&'call Path> {
    let name = name.stripped().bytes()?;
    let starts = |prefix: &&str| {
        name.get(..prefix.len()).is_some_and(|it| it.eq_ignore_ascii_case(prefix.as_bytes()))
    };
    let skipped = FILE_SYSTEMS.into_iter().find(starts).map_or(0, str::len);
    Ok(Path::new(OsStr::from_bytes(&name[skipped..])))
}

impl Rank {
    /// A file that may be accessed at any position.
    pub(super) fn seekable_file(&self, handle: FileHandle) -> Result<Rc<File>> {
        let file = self.file(handle)?;
        let sequential = file.mode.has(MPI_MODE_SEQUENTIAL);
        ensure!(!sequential, MPI_ERR_UNSUPPORTED_OPERATION, "the file has MPI_MODE_SEQUENTIAL");
        Ok(file)
    }
}

pub(super) fn require_writable(file: &File) -> Result {
    ensure!(!file.mode.has(MPI_MODE_RDONLY), MPI_ERR_READ_ONLY, "the file has MPI_MODE_RDONLY");
    Ok(())
}

pub fn file_open(
    rank: &Rank,
    comm: CommHandle,
    name: Text,
    mode: c_int,
    info: InfoHandle,
    handle: Out<FileHandle>,
) -> Result {
    handle.set(MPI_FILE_NULL);
    let (comm, hints) = (rank.comm(comm)?, rank.hints(info)?);
    comm.require_intra()?;
    let file = File::open(rank, &comm, path_of(name)?, Mode(mode))?;
    file.header.hints.replace(hints);
    handle.set(FileHandle(file.header.handle.get()));
    Ok(())
}

pub fn file_close(rank: &Rank, handle: Out<FileHandle>) -> Result {
    let file = rank.file(handle.get())?;
    handle.set(MPI_FILE_NULL);
    file.close(rank)
}

pub fn file_delete(rank: &Rank, name: Text, info: InfoHandle) -> Result {
    rank.hints(info)?;
    File::delete(path_of(name)?)
}

fn resize(
    rank: &Rank,
    handle: FileHandle,
    function: Housekeeping,
    size: i64,
    work: fn(&std::fs::File, u64) -> std::io::Result<()>,
) -> Result {
    let file = rank.seekable_file(handle)?;
    ensure!(size >= 0, MPI_ERR_ARG, "the size is negative: {size}");
    require_writable(&file)?;
    file.housekeep_once(rank, function, || file.on_disk(|disk| work(disk, size as u64)))
}

pub fn file_set_size(rank: &Rank, handle: FileHandle, size: i64) -> Result {
    resize(rank, handle, Housekeeping::FileSetSize, size, std::fs::File::set_len)
}

pub fn file_preallocate(rank: &Rank, handle: FileHandle, size: i64) -> Result {
    resize(rank, handle, Housekeeping::FilePreallocate, size, |disk, size| {
        match fallocate(disk, FallocateFlags::empty(), 0, size) {
            Err(_) if size == 0 => Ok(()),
            Err(Errno::OPNOTSUPP) => disk.set_len(disk.metadata()?.len().max(size)),
            result => Ok(result?),
        }
    })
}

pub fn file_sync(rank: &Rank, handle: FileHandle) -> Result {
    let file = rank.file(handle)?;
    let flush = || match file.on_disk(|disk| Ok(rustix::fs::fdatasync(disk)))? {
        // A device such as /dev/null has nothing to flush.
        Ok(()) | Err(Errno::INVAL) => Ok(()),
        Err(errno) => Err(crate::file::failure(file.path(), &errno.into())),
    };
    file.housekeep_once(rank, Housekeeping::FileSync, flush)
}

pub fn file_get_size(rank: &Rank, handle: FileHandle, size: OutCount) -> Result {
    rank.file(handle)?.size().map(|bytes| size.set(bytes as i64))
}

pub fn file_get_amode(rank: &Rank, handle: FileHandle, mode: Out<c_int>) -> Result {
    rank.file(handle).map(|file| mode.set(file.mode.0))
}

pub fn file_get_group(rank: &Rank, handle: FileHandle, group: Out<GroupHandle>) -> Result {
    rank.group_handle(rank.file(handle)?.comm.members.local.clone()).map(|it| group.set(it))
}

pub fn file_set_info(rank: &Rank, handle: FileHandle, info: InfoHandle) -> Result {
    rank.file(handle)?.header.hints.borrow_mut().update(&rank.hints(info)?);
    Ok(())
}

pub fn file_get_info(rank: &Rank, handle: FileHandle, info: Out<InfoHandle>) -> Result {
    let hints = rank.file(handle)?.header.hints.borrow().clone();
    rank.info_handle(hints).map(|it| info.set(it))
}

pub fn file_set_atomicity(rank: &Rank, handle: FileHandle, atomic: bool) -> Result {
    let file = rank.file(handle)?;
    file.atomic.set(atomic);
    file.housekeep(rank, Housekeeping::FileSetAtomicity);
    Ok(())
}

pub fn file_get_atomicity(rank: &Rank, handle: FileHandle, atomic: OutFlag) -> Result {
    rank.file(handle).map(|file| atomic.set(file.atomic.get()))
}

pub fn file_set_view(
    rank: &Rank,
    handle: FileHandle,
    displacement: i64,
    elementary: DatatypeHandle,
    filetype: DatatypeHandle,
    representation: Text,
    info: InfoHandle,
) -> Result {
    let file = rank.file(handle)?;
    let current = displacement == MPI_DISPLACEMENT_CURRENT;
    ensure!(displacement >= 0 || current, MPI_ERR_ARG, "the displacement is {displacement}");
    ensure!(
        current == file.mode.has(MPI_MODE_SEQUENTIAL),
        MPI_ERR_ARG,
        "MPI_DISPLACEMENT_CURRENT and MPI_MODE_SEQUENTIAL only go together"
    );
    let types = [rank.committed_datatype(elementary)?, rank.committed_datatype(filetype)?];
    let representation = rank.data.files().representations.named(&representation.read()?)?;
    let mut view = View::new(displacement, types, representation, require_writable(&file).is_ok())?;
    file_set_info(rank, handle, info)?;
    // Only the last rank resets the shared pointer, so that each sees where it was.
    let last = file.comm.rank() + 1 == file.comm.size();
    file.arrive(rank, if last { Step::Set(0) } else { Step::STAY });
    file.housekeep(rank, Housekeeping::FileSetView);
    if current {
        view.displacement = file.view.borrow().byte_offset(file.turn(rank))?;
    }
    file.view.replace(view);
    file.position.set(0);
    Ok(())
}

pub fn file_get_view(
    rank: &Rank,
    handle: FileHandle,
    displacement: OutCount,
    elementary: Out<DatatypeHandle>,
    filetype: Out<DatatypeHandle>,
    representation: OutText,
) -> Result {
    let file = rank.file(handle)?;
    let view = file.view.borrow();
    representation.write(view.representation.name(), MPI_MAX_DATAREP_STRING - 1)?;
    displacement.set(view.displacement);
    elementary.set(rank.datatype_handle(&view.elementary)?);
    filetype.set(rank.datatype_handle(&view.filetype)?);
    Ok(())
}

pub fn file_get_type_extent(
    rank: &Rank,
    handle: FileHandle,
    datatype: DatatypeHandle,
    extent: OutCount,
) -> Result {
    let representation = rank.file(handle)?.view.borrow().representation.clone();
    representation.map(&rank.datatype(datatype)?).map(|map| extent.set(map.extent()))
}

pub fn register_datarep(
    rank: &Rank,
    name: Text,
    read: ConversionFunction,
    write: ConversionFunction,
    extent: ExtentFunction,
    state: State,
) -> Result {
    ensure!(extent.address != Pointer::NULL, MPI_ERR_ARG, "the extent function is null");
    let conversion = Conversion { read, write, extent, state };
    rank.data.files().representations.register(name.read()?, conversion)
}

pub fn file_get_byte_offset(rank: &Rank, handle: FileHandle, at: i64, byte: OutCount) -> Result {
    rank.seekable_file(handle)?.view.borrow().byte_offset(at).map(|offset| byte.set(offset))
}

pub fn file_get_position(rank: &Rank, handle: FileHandle, position: OutCount) -> Result {
    rank.seekable_file(handle).map(|file| position.set(file.position.get()))
}

pub fn file_get_position_shared(rank: &Rank, handle: FileHandle, position: OutCount) -> Result {
    rank.seekable_file(handle).map(|file| position.set(file.step_shared(rank, Step::STAY)))
}

/// Where a seek leads, from a pointer that is at `current`.
fn destination(file: &File, offset: i64, whence: c_int, current: i64) -> Result<i64> {
    let origin = match whence {
        MPI_SEEK_SET => 0,
        MPI_SEEK_CUR => current,
        MPI_SEEK_END => file.view.borrow().end(file.size()?),
        _ => return Err(error!(MPI_ERR_ARG, "{whence} is not one of the MPI_SEEK_ constants")),
    };
    let position = origin.checked_add(offset).filter(|&position| position >= 0);
    position.ok_or_else(|| error!(MPI_ERR_ARG, "{offset} from {origin} is outside the file"))
}

pub fn file_seek(rank: &Rank, handle: FileHandle, offset: i64, whence: c_int) -> Result {
    let file = rank.seekable_file(handle)?;
    destination(&file, offset, whence, file.position.get()).map(|to| file.position.set(to))
}

pub fn file_seek_shared(rank: &Rank, handle: FileHandle, offset: i64, whence: c_int) -> Result {
    let file = rank.seekable_file(handle)?;
    file.housekeep_once(rank, Housekeeping::FileSeekShared, || {
        let to = destination(&file, offset, whence, file.step_shared(rank, Step::STAY))?;
        file.step_shared(rank, Step::Set(to));
        Ok(())
    })
}
