//! The library and the headers, as files.

use std::fs::{self, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use mpirage_base::{Diagnostic, Result};
use object::Object;

use super::cache;

static LIBRARY: &[u8] = mpirage_embed::library!();
pub const LIBRARY_NAME: &str = "libmpi.so.12";
/// Links to the one file, so that the loader takes them all for the same library.
const OTHER_NAMES: [&str; 3] = ["libmpi.so", "libmpich.so.12", "libmpich.so"];

pub const DATA: u32 = 0o666;
pub const PROGRAM: u32 = 0o777;

/// The folder that holds `libmpi.so.12` and `libmpich.so.12`.
pub fn library_folder() -> Result<PathBuf> {
    cache::folder(&format!("lib-{}", cache::key_of(build_id()?)), write_library)
}

/// The linker's hash of the library, which spares each run from reading all of it.
fn build_id() -> Result<&'static [u8]> {
    let library = object::File::parse(LIBRARY).ok();
    library.and_then(|library| library.build_id().ok()?).ok_or_else(|| {
        Diagnostic::new("this mpirage was built without its MPI library")
            .help("build it with its default features")
    })
}

pub fn include_folder() -> Result<PathBuf> {
    cache::folder(&format!("include-{}", cache::key_of(headers())), write_headers)
}

pub fn write_library(folder: &Path) -> Result<()> {
    build_id()?;
    write(&folder.join(LIBRARY_NAME), LIBRARY, PROGRAM)?;
    OTHER_NAMES.iter().try_for_each(|name| {
        let link = folder.join(name);
        let draft = tempfile::Builder::new().make_in(folder, |draft| symlink(LIBRARY_NAME, draft));
        let linked = draft.and_then(|draft| Ok(draft.persist(&link)?));
        linked.map_err(|error| Diagnostic::io(&link, "create", &error))
    })
}

pub fn write_headers(folder: &Path) -> Result<()> {
    headers().iter().try_for_each(|(name, text)| write(&folder.join(name), text.as_bytes(), DATA))
}

fn headers() -> Vec<(&'static str, String)> {
    let mut headers = mpirage_abi::c::headers();
    headers.push(("mpif.h", mpirage_abi::fortran::header()));
    headers
}

pub fn read(path: &Path) -> Result<Vec<u8>> {
    fs::read(path).map_err(|error| Diagnostic::io(path, "read", &error))
}

/// Replaces the file by a rename, so that a program that is running from it goes on.
pub fn write(path: &Path, content: &[u8], mode: u32) -> Result<()> {
    let attempt = || -> io::Result<()> {
        let folder = path.parent().expect("the path ends in a file's name");
        fs::create_dir_all(folder)?;
        let permissions = Permissions::from_mode(mode);
        let mut draft = tempfile::Builder::new().permissions(permissions).tempfile_in(folder)?;
        draft.write_all(content)?;
        draft.persist(path)?;
        Ok(())
    };
    attempt().map_err(|error| Diagnostic::io(path, "write", &error))
}
