//! Finds a program, and refuses one that our library cannot enter.

use std::env;
use std::ffi::OsStr;
use std::fs::File;
use std::path::{Path, PathBuf};

use mpirage_base::{Diagnostic, Location, Result};
use object::elf::{self, FileHeader64};
use object::read::elf::{Dyn, FileHeader, ProgramHeader};
use object::{FileKind, NativeEndian, ReadCache};
use rustix::fs::{Access, access};

const REBUILD: &str = "build it again with `mpirage cc`, `c++` or `fort`";
const THIS_MACHINE: u16 =
    if cfg!(target_arch = "x86_64") { elf::EM_X86_64 } else { elf::EM_AARCH64 };
/// The names of Open MPI's library since its version 2.
const OPEN_MPI: [&[u8]; 2] = [b"libmpi.so.40", b"libmpi.so.20"];

/// Looks on `PATH` as a shell would, and then in the working directory as `mpiexec` does.
pub fn find_program(name: &OsStr) -> Result<PathBuf> {
    let can_run = |path: &PathBuf| path.is_file() && access(path, Access::EXEC_OK).is_ok();
    let is_path = name.as_encoded_bytes().contains(&b'/');
    let folders = env::var_os("PATH").filter(|_| !is_path).unwrap_or_default();
    let folders = env::split_paths(&folders).filter(|folder| folder != Path::new(""));
    let here = if is_path { name.into() } else { Path::new(".").join(name) };
    if let Some(path) = folders.map(|folder| folder.join(name)).chain([here.clone()]).find(can_run)
    {
        return Ok(path);
    }
    let refusal = |cause| Diagnostic::at(Location::file(name), cause);
    Err(if here.is_dir() {
        refusal("this is a folder, and not a program")
    } else if here.exists() {
        refusal("this file is not executable").help(
            "use `chmod +x`, or put its interpreter first, as in `python3 script.py`; for a trace, \
             use `mpirage replay`",
        )
    } else if is_path {
        refusal("there is no such program")
    } else {
        refusal("there is no such program, on PATH or in this folder")
    })
}

/// A script, or a file that may only be run, passes.
pub fn check(path: &Path) -> Result<()> {
    let Ok(file) = File::open(path).map(ReadCache::new) else { return Ok(()) };
    let refusal = match FileKind::parse(&file) {
        Ok(FileKind::Elf64) => examine(&file).unwrap_or_else(|error| {
            Some(Diagnostic::new(format!("this executable is damaged: {error}")).help(REBUILD))
        }),
        Ok(FileKind::Elf32) => Some(Diagnostic::new("this is a 32-bit program").help(REBUILD)),
        _ => None,
    };
    refusal.map_or(Ok(()), |refusal| Err(refusal.or_at(Location::file(path))))
}

fn examine(file: &ReadCache<File>) -> object::Result<Option<Diagnostic>> {
    let header = FileHeader64::<NativeEndian>::parse(file)?;
    let refusal = |cause| Ok(Some(Diagnostic::new(cause).help(REBUILD)));
    if header.e_machine(NativeEndian) != THIS_MACHINE {
        return refusal("this program is for another kind of processor");
    }
    let segments = header.program_headers(NativeEndian, file)?;
    if !segments.iter().any(|segment| segment.p_type(NativeEndian) == elf::PT_INTERP) {
        return refusal(
            "this program is linked statically, or is a shared object such as SimGrid's `smpicc` \
             makes, so it cannot load mpirage's MPI library",
        );
    }
    let sections = header.sections(NativeEndian, file)?;
    let Some((entries, names)) = sections.dynamic(NativeEndian, file)? else { return Ok(None) };
    let names = sections.strings(NativeEndian, file, names)?;
    let needed = entries.iter().filter(|entry| entry.tag32(NativeEndian) == Some(elf::DT_NEEDED));
    let mut needed = needed.filter_map(|entry| names.get(entry.val32(NativeEndian)?).ok());
    Ok(needed.any(|name| OPEN_MPI.contains(&name)).then(mpirage_simulation::built_for_open_mpi))
}
