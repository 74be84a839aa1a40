//! Output files.
//!
//! Invariant: a file appears under its name only when it is whole, and never in place of an input
//! or of another output. Until then it has no name at all, so even a killed run leaves nothing.

use std::fs::{self, File, Metadata, Permissions};
use std::io::{self, Write};
use std::os::fd::AsRawFd;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{self, Path, PathBuf};

use mpirage_base::{Diagnostic, Location, Result};
use rustix::fs::{Access, AtFlags, CWD, Mode, OFlags};
use tempfile::TempPath;

const NEW_FILE_MODE: u32 = 0o666;
/// As many as Linux follows.
const SYMBOLIC_LINKS: usize = 40;

pub struct OutputFile {
    name: PathBuf,
    file: File,
    draft: Draft,
}

enum Draft {
    /// A device or a pipe, written in place.
    None,
    Unnamed {
        target: PathBuf,
    },
    /// For a file system that has no unnamed files.
    Hidden {
        target: PathBuf,
        path: TempPath,
    },
}

impl OutputFile {
    pub fn create(name: &Path) -> Result<Self> {
        let opened = if is_stream(name) { open_stream(name) } else { open_draft(name) };
        let (file, draft) = opened.map_err(|error| cannot_write(name, &error))?;
        Ok(Self { name: name.into(), file, draft })
    }

    /// Unbuffered.
    pub(crate) fn writer(&self) -> Result<File> {
        self.file.try_clone().map_err(|error| cannot_write(&self.name, &error))
    }

    /// A folder for temporary files as large as this one.
    pub(crate) fn scratch_folder(&self) -> PathBuf {
        match &self.draft {
            Draft::None => std::env::temp_dir(),
            Draft::Unnamed { target } | Draft::Hidden { target, .. } => folder_of(target).into(),
        }
    }

    pub fn commit_with(self, content: &[u8]) -> Result<()> {
        self.commit_by(|mut file| file.write_all(content))
    }

    pub(crate) fn commit_by(self, write: impl FnOnce(&File) -> io::Result<()>) -> Result<()> {
        write(&self.file).map_err(|error| cannot_write(&self.name, &error))?;
        self.commit()
    }

    /// Gives the file its name.
    pub(crate) fn commit(self) -> Result<()> {
        let rename = |path: TempPath, target| path.persist(target).map_err(|failed| failed.error);
        let named = match self.draft {
            Draft::None => Ok(()),
            Draft::Hidden { target, path } => rename(path, target),
            Draft::Unnamed { target } => {
                link_beside(&self.file, &target).and_then(|path| rename(path, target))
            }
        };
        named.map_err(|error| cannot_write(&self.name, &error))
    }
}

/// Refuses outputs that would replace one another or an input. An output may be a folder.
pub fn check_outputs<'a>(
    outputs: &[PathBuf],
    inputs: impl Iterator<Item = &'a Path> + Clone,
) -> Result<()> {
    let mut targets = Vec::new();
    for name in outputs.iter().filter(|name| !is_stream(name)) {
        let refuse = |cause: String| {
            let error = Diagnostic::at(Location::file(name), cause).with_status(2);
            Err(error.help("give this output another name"))
        };
        let target = target_of(name).map_err(|error| cannot_write(name, &error))?;
        if targets.contains(&target) {
            return refuse("two outputs would both be written to this file".into());
        }
        if let Ok(existing) = fs::metadata(&target)
            && let Some(input) = inputs.clone().find(|input| holds(&target, &existing, input))
        {
            return refuse(format!("this output would overwrite the input `{}`", input.display()));
        }
        targets.push(target);
    }
    Ok(())
}

fn holds(target: &Path, existing: &Metadata, input: &Path) -> bool {
    if existing.is_dir() {
        return fs::canonicalize(input).is_ok_and(|input| input.starts_with(target));
    }
    let identity = |file: &Metadata| (file.dev(), file.ino());
    fs::metadata(input).is_ok_and(|input| identity(&input) == identity(existing))
}

/// Whether `name` cannot be replaced by a rename. `/dev/stdout` cannot, even if it leads to a file.
fn is_stream(name: &Path) -> bool {
    let descriptors = ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc"];
    descriptors.iter().any(|place| name.starts_with(place))
        || fs::metadata(name).is_ok_and(|file| !file.is_file() && !file.is_dir())
}

fn open_stream(name: &Path) -> io::Result<(File, Draft)> {
    Ok((File::options().append(true).open(name)?, Draft::None))
}

fn open_draft(name: &Path) -> io::Result<(File, Draft)> {
    let target = target_of(name)?;
    let existing = fs::metadata(&target).ok();
    if existing.as_ref().is_some_and(Metadata::is_dir)
        || name.as_os_str().as_encoded_bytes().ends_with(b"/")
    {
        return Err(io::ErrorKind::IsADirectory.into());
    }
    let (file, draft) = open_beside(target)?;
    if let Some(existing) = existing {
        rustix::fs::access(name, Access::WRITE_OK)?;
        // Some file systems have no modes, and their files are no less whole for it.
        file.set_permissions(existing.permissions()).ok();
    }
    Ok((file, draft))
}

fn open_beside(target: PathBuf) -> io::Result<(File, Draft)> {
    let flags = OFlags::TMPFILE | OFlags::WRONLY | OFlags::CLOEXEC;
    let unnamed = rustix::fs::open(folder_of(&target), flags, Mode::from_raw_mode(NEW_FILE_MODE));
    if let Ok(file) = unnamed.map(File::from)
        && descriptor_path(&file).exists()
    {
        return Ok((file, Draft::Unnamed { target }));
    }
    let mode = Permissions::from_mode(NEW_FILE_MODE);
    let hidden = hidden_name().permissions(mode).tempfile_in(folder_of(&target));
    // The library's error would name the hidden file.
    let (file, path) = hidden.map_err(|error| error.kind())?.into_parts();
    Ok((file, Draft::Hidden { target, path }))
}

/// A link cannot replace a file, so it takes a hidden name, which a rename then moves.
fn link_beside(file: &File, target: &Path) -> io::Result<TempPath> {
    let source = descriptor_path(file);
    let link =
        |path: &Path| Ok(rustix::fs::linkat(CWD, &source, CWD, path, AtFlags::SYMLINK_FOLLOW)?);
    Ok(hidden_name().make_in(folder_of(target), link)?.into_temp_path())
}

fn hidden_name() -> tempfile::Builder<'static, 'static> {
    let mut builder = tempfile::Builder::new();
    builder.prefix(".mpirage-");
    builder
}

fn descriptor_path(file: &File) -> PathBuf {
    format!("/proc/self/fd/{}", file.as_raw_fd()).into()
}

fn folder_of(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}

/// The absolute path that writing to `name` reaches, whether or not a file is there.
fn target_of(name: &Path) -> io::Result<PathBuf> {
    let mut path = path::absolute(name)?;
    for _ in 0..SYMBOLIC_LINKS {
        match (fs::read_link(&path), path.file_name()) {
            (Ok(next), _) => path = folder_of(&path).join(next),
            (Err(_), Some(file)) => return Ok(fs::canonicalize(folder_of(&path))?.join(file)),
            (Err(_), None) => break,
        }
    }
    fs::canonicalize(path)
}

fn cannot_write(name: &Path, error: &io::Error) -> Diagnostic {
    Diagnostic::io(name, "write this output", error)
}
