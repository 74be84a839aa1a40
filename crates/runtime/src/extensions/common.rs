//! What the extensions of all ranks share, whether the ranks are coroutines or processes.
//!
//! Invariant: it lies on the hosting's board, where all zeroes is a valid value, and only the rank
//! that has the turn changes it.

use std::cell::Cell;
use std::fs::File;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io;
use std::os::fd::IntoRawFd;

use mpirage_simulation::{LiveSettings, SharedMalloc};
use rustix::fs::{MemfdFlags, memfd_create};

use super::sampling::Samples;

pub const MOST_PLACES: usize = 4096;

#[repr(C)]
pub struct Common {
    folding: Cell<u8>,
    /// The least size of the block that memory is folded onto.
    pub block: Cell<usize>,
    /// The least size of a `malloc` that is folded. Zero if none is.
    pub folds_from: Cell<usize>,
    /// The engine's process, and its descriptor of the file behind folded memory.
    file: Cell<(u32, i32)>,
    /// How much of that file `smpi/shared-malloc:local` has given out.
    pub given_out: Cell<u64>,
    /// Where in the file each place in the program has its memory.
    pub offsets: ByPlace<u64>,
    pub samples: ByPlace<Samples>,
}

const FOLDINGS: [SharedMalloc; 3] = [SharedMalloc::Off, SharedMalloc::Global, SharedMalloc::Local];

impl Common {
    /// In the engine's process, before any rank starts.
    pub fn prepare(&self, settings: &LiveSettings) {
        let folding = FOLDINGS.iter().position(|&folding| folding == settings.shared_malloc);
        self.folding.set(folding.unwrap_or_default() as u8);
        self.block.set(settings.shared_block.0 as usize);
        let threshold = settings.shared_from.filter(|_| self.folding() != SharedMalloc::Off);
        self.folds_from.set(threshold.map_or(0, |size| size.0 as usize));
        // Only a run that folds memory needs it, and that one fails when it cannot open it.
        let file = memfd_create("mpirage-folded", MemfdFlags::CLOEXEC);
        self.file.set((std::process::id(), file.map_or(-1, IntoRawFd::into_raw_fd)));
    }

    pub fn folding(&self) -> SharedMalloc {
        FOLDINGS[usize::from(self.folding.get())]
    }

    /// The file behind folded memory, at least so long. It takes memory only where it is touched.
    pub fn open_file(&self, length: u64) -> io::Result<File> {
        let (process, descriptor) = self.file.get();
        let path = format!("/proc/{process}/fd/{descriptor}");
        let file = File::options().read(true).write(true).open(path)?;
        if file.metadata()?.len() < length {
            file.set_len(length)?;
        }
        Ok(file)
    }
}

/// Names a place in the program, alike in every process.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Place(u64);

impl Place {
    const NONE: Self = Self(0);

    pub fn of(description: impl Hash) -> Self {
        let mut hasher = DefaultHasher::new();
        description.hash(&mut hasher);
        Self(hasher.finish().max(1))
    }
}

/// A hash table that needs no pointer. A value starts as all zeroes.
#[repr(C)]
pub struct ByPlace<T>([(Cell<Place>, Cell<T>); MOST_PLACES]);

impl<T> ByPlace<T> {
    /// `None` if the table is full.
    pub fn entry(&self, place: Place) -> Option<&Cell<T>> {
        let (before, after) = self.0.split_at(place.0 as usize % MOST_PLACES);
        let mut slots = after.iter().chain(before);
        let (key, value) = slots.find(|(key, _)| [place, Place::NONE].contains(&key.get()))?;
        key.set(place);
        Some(value)
    }
}
