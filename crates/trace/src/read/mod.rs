//! Opening a trace, and replaying it.
//!
//! Invariant: memory follows the ranks, never the length of the trace. Opening only finds each
//! rank's lines; they are parsed as the rank reaches them.

mod fields;
mod input;
mod lines;
mod list;
mod merged;
mod messages;
mod native;
mod options;
mod plain;
mod replay;
mod simgrid;
mod text;

use std::path::{Path, PathBuf};
use std::sync::Arc;

pub(crate) use fields::quoted;
use mpirage_base::{Diagnostic, Location, Result};
use mpirage_mpi::World;
pub use options::{Dialect, ReadOptions, UndefinedSource};

use self::fields::Fields;
use self::input::Input;
use self::list::Listed;
use self::native::Frame;
use self::simgrid::Survey;
use self::text::Text;

/// One of ours, or SimGrid's list file or merged file. Clones share all that was read, and may be
/// replayed on any thread.
#[derive(Clone)]
pub struct Trace(Arc<Opened>);

struct Opened {
    path: PathBuf,
    text: Text,
    format: Format,
    options: ReadOptions,
}

enum Format {
    Native(Frame),
    Simgrid(Survey),
}

impl Trace {
    pub fn open(path: &Path, options: ReadOptions) -> Result<Self> {
        let mut input = Input::open(path)?;
        let first = input.peek()?.ok_or_else(|| merged::empty(Location::file(path)))?;
        if first.contains(&0) {
            return Err(Diagnostic::at(
                Location::file(path),
                "this file is not text, so not a trace",
            )
            .help("if it is a program, use `mpirage run`"));
        }
        let (text, frame) = if Frame::opens(&first) || is_action(&first) {
            merged::read(&[path.into()], input)?
        } else {
            match list::read(&mut input)? {
                Listed::ByRank(text) => (text, None),
                Listed::Other(files) => merged::read(&files, Input::open(&files[0])?)?,
            }
        };
        let format = frame.map_or_else(|| Format::Simgrid(Survey::new(options)), Format::Native);
        Ok(Self(Arc::new(Opened { path: path.into(), text, format, options })))
    }

    pub fn ranks(&self) -> u32 {
        self.0.text.ranks()
    }

    /// Every file that the trace is read from.
    pub fn inputs(&self) -> impl Iterator<Item = &Path> {
        [&self.0.path].into_iter().chain(&self.0.text.files).map(PathBuf::as_path)
    }

    /// Makes the ranks of `world`, which has [`Self::ranks`] of them, follow the trace.
    pub fn spawn(&self, world: &World) {
        replay::spawn(self.clone(), world);
    }

    /// Adds to the error of a failed replay what the trace's format may have to do with it.
    pub fn explain(&self, error: Diagnostic) -> Diagnostic {
        match self.0.format {
            Format::Native(_) => error,
            Format::Simgrid(_) => simgrid::explain(error),
        }
    }
}

/// As opposed to a path, which may also start with a number and hold a space.
fn is_action(line: &[u8]) -> bool {
    let mut fields = Fields(line);
    let numeric = |word: &[u8]| word.iter().all(|byte| byte.is_ascii_digit() || *byte == b'-');
    let name = |word: &[u8]| !word.iter().any(|byte| b"./".contains(byte));
    fields.next().is_some_and(numeric) && fields.next().is_some_and(name)
}
