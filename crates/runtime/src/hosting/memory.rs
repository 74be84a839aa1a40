//! Mapped memory, and the kind that ranks share.

use std::fs::File;
use std::io;
use std::ops::Range;
use std::os::fd::{AsFd, AsRawFd, OwnedFd};
use std::ptr;

use mpirage_base::{Diagnostic, Result};
use rustix::fs::{MemfdFlags, ftruncate, memfd_create};
use rustix::mm::{
    Advice, MapFlags, MprotectFlags, ProtFlags, madvise, mmap, mmap_anonymous, mprotect, munmap,
};
use serde::{Deserialize, Serialize};

const READ_WRITE: ProtFlags = ProtFlags::READ.union(ProtFlags::WRITE);

/// Unmapped when dropped.
pub(super) struct Mapping {
    start: *mut u8,
    len: usize,
}

impl Mapping {
    /// Zeroed, and backed only where it is touched.
    pub fn private(len: usize) -> io::Result<Self> {
        Self::anonymous(len, READ_WRITE)
    }

    /// Only addresses, until parts are opened.
    pub fn reserved(len: usize) -> io::Result<Self> {
        Self::anonymous(len, ProtFlags::empty())
    }

    fn anonymous(len: usize, access: ProtFlags) -> io::Result<Self> {
        let (len, flags) = (len.max(1), MapFlags::PRIVATE | MapFlags::NORESERVE);
        // SAFETY: the kernel picks an address that is free.
        let start = unsafe { mmap_anonymous(ptr::null_mut(), len, access, flags) }?;
        Ok(Self { start: start.cast(), len })
    }

    pub fn open(&self, part: Range<usize>) -> io::Result<()> {
        assert!(self.start.addr() <= part.start && part.end <= self.start.addr() + self.len);
        let access = MprotectFlags::READ | MprotectFlags::WRITE;
        // SAFETY: the part is ours, and only gains rights.
        Ok(unsafe { mprotect(self.start.with_addr(part.start).cast(), part.len(), access) }?)
    }

    /// For advice about huge pages, which a kernel may lack.
    pub fn advise(&self, advice: Advice) {
        // SAFETY: such advice changes no content.
        let _ = unsafe { madvise(self.start.cast(), self.len, advice) };
    }

    pub fn read_only(file: &File) -> io::Result<Self> {
        Self::of_file(file, file.metadata()?.len() as usize, ProtFlags::READ, MapFlags::PRIVATE)
    }

    fn of_file(file: impl AsFd, len: usize, access: ProtFlags, kind: MapFlags) -> io::Result<Self> {
        let len = len.max(1);
        // SAFETY: the kernel picks an address that is free.
        let start = unsafe { mmap(ptr::null_mut(), len, access, kind, file, 0) }?;
        Ok(Self { start: start.cast(), len })
    }

    pub fn as_ptr(&self) -> *mut u8 {
        self.start
    }

    pub fn bytes(&self) -> *const [u8] {
        ptr::slice_from_raw_parts(self.start, self.len)
    }

    pub fn leak(self) -> *const [u8] {
        std::mem::ManuallyDrop::new(self).bytes()
    }

    pub fn len(&self) -> usize {
        self.len
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        // SAFETY: this is the range that was mapped, and its owner is done with it.
        let _ = unsafe { munmap(self.start.cast(), self.len) };
    }
}

/// Names a [`Segment`] to the other ranks, for as long as its creator keeps it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SegmentId(pub u64);

/// Zeroed memory that several ranks can map. It has no name in any file system, so it cannot
/// outlive them.
pub struct Segment {
    mapping: Mapping,
    id: SegmentId,
    _file: Option<OwnedFd>,
}

impl Segment {
    pub fn create(len: usize) -> Result<Self> {
        let create = || {
            let file = memfd_create("mpirage", MemfdFlags::CLOEXEC)?;
            ftruncate(&file, len as u64)?;
            let id = SegmentId(u64::from(std::process::id()) << 32 | file.as_raw_fd() as u64);
            let mapping = Mapping::of_file(&file, len, READ_WRITE, MapFlags::SHARED)?;
            Ok(Self { mapping, id, _file: Some(file) })
        };
        create().map_err(|error| refusal(len, &error))
    }

    pub fn open(id: SegmentId, len: usize) -> Result<Self> {
        let path = format!("/proc/{}/fd/{}", id.0 >> 32, id.0 as u32);
        let file = File::options().read(true).write(true).open(path);
        let mapping = file.and_then(|f| Mapping::of_file(f, len, READ_WRITE, MapFlags::SHARED));
        Ok(Self { mapping: mapping.map_err(|error| refusal(len, &error))?, id, _file: None })
    }

    pub fn id(&self) -> SegmentId {
        self.id
    }

    pub fn as_ptr(&self) -> *mut u8 {
        self.mapping.as_ptr()
    }
}

fn refusal(len: usize, error: &io::Error) -> Diagnostic {
    Diagnostic::new(format!("cannot map {len} bytes of shared memory: {error}"))
}
