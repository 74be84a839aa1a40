//! Folders that are made once and named by their content.
//!
//! Invariant: a folder appears under its name only when whole, by a rename, and never changes. So
//! any number of runs may start at once, with no lock.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use mpirage_base::{Diagnostic, Result};
use rustix::fs::{StatVfsMountFlags, statvfs};
use tempfile::TempDir;

pub fn key_of(content: impl Hash) -> String {
    let mut hasher = DefaultHasher::new();
    content.hash(&mut hasher);
    format!("{:016x}", hasher.finish())
}

/// The folder `name`, which `fill` makes if the cache does not hold it yet.
pub fn folder(name: &str, fill: impl FnOnce(&Path) -> Result<()>) -> Result<PathBuf> {
    for root in roots() {
        if root.join(name).is_dir() {
            return Ok(root.join(name));
        }
        if let Some(draft) = draft_in(root) {
            fill(draft.path())?;
            return publish(draft, name);
        }
    }
    Err(no_room())
}

/// An empty folder in the cache, which is removed unless it is published.
pub fn draft() -> Result<TempDir> {
    roots().find_map(draft_in).ok_or_else(no_room)
}

fn draft_in(root: PathBuf) -> Option<TempDir> {
    fs::create_dir_all(&root).ok()?;
    let runs_code = !statvfs(&root).ok()?.f_flag.contains(StatVfsMountFlags::NOEXEC);
    runs_code.then(|| TempDir::with_prefix_in(".draft-", root).ok())?
}

fn no_room() -> Diagnostic {
    Diagnostic::new("there is no folder where mpirage can unpack its MPI library").help(
        "set XDG_CACHE_HOME to a writable folder that may hold programs, \
         with no blank or colon in its path",
    )
}

pub fn publish(draft: TempDir, name: &str) -> Result<PathBuf> {
    let folder = draft.path().with_file_name(name);
    match fs::rename(draft.path(), &folder) {
        // If it is there, another run was quicker, and made the same.
        Err(error) if !folder.is_dir() => Err(Diagnostic::io(&folder, "create", &error)),
        _ => Ok(folder),
    }
}

/// In order of preference. The temporary folder serves those whose home is missing or read-only.
fn roots() -> impl Iterator<Item = PathBuf> {
    let absolute = |name| env::var_os(name).map(PathBuf::from).filter(|path| path.is_absolute());
    let own = absolute("XDG_CACHE_HOME").or_else(|| Some(absolute("HOME")?.join(".cache")));
    let temporary = [absolute("TMPDIR"), Some("/tmp".into())].into_iter().flatten();
    let roots = own.map(|cache| cache.join("mpirage")).into_iter();
    // LD_PRELOAD is split at blanks and colons, with no way to escape them.
    let preloadable = |path: &PathBuf| !path.to_string_lossy().contains([' ', ':']);
    (roots.filter(preloadable))
        .chain(temporary.filter(preloadable).filter_map(|parent| private_folder_in(&parent).ok()))
}

/// A folder that nobody else can have put a library in.
fn private_folder_in(parent: &Path) -> io::Result<PathBuf> {
    let user = rustix::process::geteuid().as_raw();
    let folder = parent.join(format!("mpirage-{user}"));
    let found = match fs::DirBuilder::new().mode(0o700).create(&folder) {
        Err(error) if error.kind() != io::ErrorKind::AlreadyExists => return Err(error),
        _ => fs::symlink_metadata(&folder)?,
    };
    let private = found.is_dir() && found.uid() == user && found.mode() & 0o022 == 0;
    if private { Ok(folder) } else { Err(io::ErrorKind::PermissionDenied.into()) }
}
