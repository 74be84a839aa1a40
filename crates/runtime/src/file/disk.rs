//! Real files, on few descriptors.
//!
//! Invariant: the ranks of one process share one descriptor for each file, and the process holds
//! at most [`MOST_DESCRIPTORS`] of them. A file that had to give its own up is opened again by
//! name, and is never taken for another that has since got that name.

use std::collections::VecDeque;
use std::fs::{File, Metadata, OpenOptions};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

const MOST_DESCRIPTORS: usize = 128;

/// The files that hold a descriptor, oldest first.
static HOLDERS: Mutex<VecDeque<Weak<DiskFile>>> = Mutex::new(VecDeque::new());

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rights {
    Read,
    Write,
    Both,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Creation {
    Never,
    IfMissing,
    Exclusive,
}

#[derive(Debug)]
pub struct DiskFile {
    path: PathBuf,
    identity: (u64, u64),
    rights: Rights,
    descriptor: Mutex<Option<File>>,
}

impl DiskFile {
    /// Opens for reading as well if that is allowed, since scattered writes then go faster.
    pub fn open(path: &Path, rights: Rights, creation: Creation) -> io::Result<Arc<Self>> {
        let widest = if rights == Rights::Write { Rights::Both } else { rights };
        let (file, rights) = match open(path, widest, creation) {
            Err(error) if error.kind() == ErrorKind::PermissionDenied => {
                (open(path, rights, creation)?, rights)
            }
            file => (file?, widest),
        };
        let metadata = file.metadata()?;
        if metadata.is_dir() {
            return Err(io::Error::from_raw_os_error(libc::EISDIR));
        }
        let (path, identity) = (std::path::absolute(path)?, identity(&metadata));
        let same = |held: &Arc<Self>| {
            (held.identity, held.rights) == (identity, rights) && held.path == path
        };
        let held = lock(&HOLDERS).iter().filter_map(Weak::upgrade).find(same);
        Ok(held.unwrap_or_else(|| {
            let descriptor = Mutex::new(Some(file));
            let opened = Arc::new(Self { path, identity, rights, descriptor });
            opened.enlist();
            opened
        }))
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn is_readable(&self) -> bool {
        self.rights != Rights::Write
    }

    pub fn size(self: &Arc<Self>) -> io::Result<u64> {
        self.with(|file| Ok(file.metadata()?.len()))
    }

    pub fn with<T>(self: &Arc<Self>, work: impl FnOnce(&File) -> io::Result<T>) -> io::Result<T> {
        let mut descriptor = lock(&self.descriptor);
        if let Some(file) = &*descriptor {
            return work(file);
        }
        let file = open(&self.path, self.rights, Creation::Never)?;
        if identity(&file.metadata()?) != self.identity {
            return Err(io::Error::other("another file has taken its name"));
        }
        self.enlist();
        work(descriptor.insert(file))
    }

    fn enlist(self: &Arc<Self>) {
        let mut holders = lock(&HOLDERS);
        holders.retain(|holder| holder.strong_count() > 0);
        if holders.len() >= MOST_DESCRIPTORS {
            let gives_way = |holder: &Weak<Self>| holder.upgrade().is_some_and(|it| it.release());
            if let Some(oldest) = holders.iter().position(gives_way) {
                holders.remove(oldest);
            }
        }
        holders.push_back(Arc::downgrade(self));
    }

    /// Closes the descriptor, unless it is the last way to the file.
    fn release(&self) -> bool {
        let named = self.path.metadata().is_ok_and(|found| identity(&found) == self.identity);
        named && lock(&self.descriptor).take().is_some()
    }
}

fn open(path: &Path, rights: Rights, creation: Creation) -> io::Result<File> {
    let flags = match creation {
        Creation::Never => 0,
        Creation::IfMissing => libc::O_CREAT,
        Creation::Exclusive => libc::O_CREAT | libc::O_EXCL,
    };
    let (read, write) = (rights != Rights::Write, rights != Rights::Read);
    OpenOptions::new().read(read).write(write).custom_flags(flags).open(path)
}

fn identity(metadata: &Metadata) -> (u64, u64) {
    (metadata.dev(), metadata.ino())
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
