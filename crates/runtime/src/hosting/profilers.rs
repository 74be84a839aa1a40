//! Keeps a profiling library that the program is linked to in front of ours.
//!
//! Being preloaded, we would come first, and its `MPI_` functions would never be called. So the
//! program is started again with that library preloaded too, before any of its code has run.

use std::ffi::{CString, OsStr, c_char};
use std::fs::{self, File};
use std::os::unix::ffi::{OsStrExt, OsStringExt};

use object::read::elf::ElfFile64;
use object::{NativeEndian, Object, ObjectSymbol};
use rustc_hash::FxHashSet;

use super::image::{EXECUTABLE, Loaded};
use super::memory::Mapping;
use super::{choice, environment};

const PRELOAD: &str = "LD_PRELOAD";

/// Returns if there is no such library, or if it cannot be helped.
pub fn put_first(arguments: *mut *mut c_char) -> Option<()> {
    let preloaded = str::from_utf8(environment::get(PRELOAD)?).ok()?;
    let profiler = Loaded::find_map(|loaded| {
        let (name, path) = (loaded.short_name(), str::from_utf8(loaded.path).ok()?);
        let is_mpich = name.starts_with("libmpich") || ["libmpifort", "libmpicxx"].contains(&name);
        let is_listed = preloaded.contains(name) || path.contains([' ', ':']);
        (!is_listed && !is_mpich && !choice::is_runtime(name) && wraps_mpi(loaded.path)?)
            .then_some(path)
    })?;
    let (earlier, ours) = preloaded.split_at(preloaded.rfind(':').map_or(0, |colon| colon + 1));
    environment::replace(PRELOAD, format!("{PRELOAD}={earlier}{profiler}:{ours}"));
    let program = CString::new(fs::read_link(EXECUTABLE).ok()?.into_os_string().into_vec()).ok()?;
    // SAFETY: these are the arrays that the process was started with.
    unsafe { libc::execve(program.as_ptr(), arguments.cast(), environment::environ.cast()) };
    None
}

/// Whether the library defines some `MPI_X`, and calls `PMPI_X`.
fn wraps_mpi(path: &[u8]) -> Option<bool> {
    let file = Mapping::read_only(&File::open(OsStr::from_bytes(path)).ok()?).ok()?;
    // SAFETY: the loader has mapped the same file, and relies on it not changing too.
    let library = ElfFile64::<NativeEndian>::parse(unsafe { &*file.bytes() }).ok()?;
    let names = |undefined| {
        let symbols = library.dynamic_symbols().filter(move |s| s.is_undefined() == undefined);
        symbols.filter_map(|symbol| symbol.name().ok())
    };
    let shifted = names(true).filter(|name| name.starts_with("PMPI_") || name.starts_with("pmpi_"));
    let wrapped: FxHashSet<_> = shifted.map(|name| &name[1..]).collect();
    Some(!wrapped.is_empty() && names(false).any(|name| wrapped.contains(name)))
}
