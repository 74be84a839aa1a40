//! Turns addresses in a rank into [`Site`]s, and those into source lines.
//!
//! Each process may load a library at another address. So a site is the library's place in a table
//! on the board, above an address in its file. Debug information is read only when it is asked for.

use std::cell::RefCell;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::rc::Rc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU64, AtomicUsize};

use addr2line::Loader;
use mpirage_mpi::{Site, Sites, SourceLine};
use rustc_hash::FxHashMap;

use super::board;
use super::image::{EXECUTABLE, Loaded};

const ADDRESS_BITS: u32 = 48;

/// Paths, each between two NULs.
#[repr(C)]
pub struct ObjectTable {
    used: usize,
    paths: [u8; 1 << (64 - ADDRESS_BITS)],
}

impl ObjectTable {
    /// Where `path` starts, which is never at 0. `None` if the table is full.
    fn intern(&mut self, path: &[u8]) -> Option<u64> {
        let mut start = 0;
        for known in self.paths[..self.used].split(|&byte| byte == 0) {
            if known == path {
                return Some(start as u64);
            }
            start += known.len() + 1;
        }
        self.paths.get_mut(start..start + path.len())?.copy_from_slice(path);
        self.used = start + path.len();
        Some(start as u64)
    }
}

/// The object that made the latest call: its extent, and what turns an address in it into a site.
static START: AtomicUsize = AtomicUsize::new(0);
static LENGTH: AtomicUsize = AtomicUsize::new(0);
static SHIFT: AtomicU64 = AtomicU64::new(0);

/// For the rank that has the turn. It does not allocate, so a signal handler may call it.
#[inline]
pub fn site_of(address: usize) -> Site {
    let is_known = address.wrapping_sub(START.load(Relaxed)) < LENGTH.load(Relaxed);
    if is_known || learn_object_at(address).is_some() {
        Site((address as u64).wrapping_add(SHIFT.load(Relaxed)))
    } else {
        Site::UNKNOWN
    }
}

#[cold]
#[inline(never)]
fn learn_object_at(address: usize) -> Option<()> {
    let object = Loaded::containing(address)?;
    let mut buffer = [0; 1024];
    let path = if object.path.is_empty() {
        let length = rustix::fs::readlinkat_raw(rustix::fs::CWD, EXECUTABLE, &mut buffer).ok()?;
        &buffer[..length]
    } else {
        object.path
    };
    // SAFETY: the caller has the turn.
    let number = unsafe { &mut *board::get().objects.get() }.intern(path)?;
    START.store(object.extent().start, Relaxed);
    LENGTH.store(object.extent().len(), Relaxed);
    SHIFT.store((number << ADDRESS_BITS).wrapping_sub(object.bias as u64), Relaxed);
    Some(())
}

/// The file that `site` lies in. For the engine, while it has the turn.
pub fn object_of(site: Site) -> &'static [u8] {
    // SAFETY: the caller has the turn, and a path never changes once it is in the table.
    let paths = unsafe { &(*board::get().objects.get()).paths };
    paths[(site.0 >> ADDRESS_BITS) as usize..].split(|&byte| byte == 0).next().unwrap_or_default()
}

#[derive(Default)]
pub struct DebugInformation {
    objects: RefCell<FxHashMap<&'static [u8], Option<Loader>>>,
    lines: RefCell<FxHashMap<Site, Option<Rc<SourceLine>>>>,
}

impl Sites for DebugInformation {
    fn locate(&self, site: Site) -> Option<Rc<SourceLine>> {
        self.lines.borrow_mut().entry(site).or_insert_with(|| self.read(site).map(Rc::new)).clone()
    }
}

impl DebugInformation {
    fn read(&self, site: Site) -> Option<SourceLine> {
        // A return address lies just past its call, maybe on the next line.
        let address = (site.0 & ((1 << ADDRESS_BITS) - 1)).checked_sub(1)?;
        let mut objects = self.objects.borrow_mut();
        let object = objects.entry(object_of(site));
        let object = object.or_insert_with_key(|path| Loader::new(OsStr::from_bytes(path)).ok());
        let object = object.as_ref()?;

        let frame = object.find_frames(address).ok().and_then(|mut frames| frames.next().ok()?);
        let (function, location) = frame.map_or((None, None), |f| (f.function, f.location));
        let function = function.and_then(|name| Some(name.demangle().ok()?.into_owned()));
        let symbol = || Some(addr2line::demangle_auto(object.find_symbol(address)?.into(), None));
        let (file, line) = location.and_then(|at| at.file.zip(at.line)).unwrap_or_default();
        let function = function.or_else(|| symbol().map(Into::into))?;
        Some(SourceLine { function, file: file.to_owned(), line })
    }
}
