//! The folder in which a sweep keeps its plan and the results of its points.
//!
//! Invariant: its name is a hash of the plan, the working folder, and the size and date of every
//! input and of mpirage itself. So a sweep resumes only from results that it would get again.

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};
use std::{env, io};

use mpirage_base::{Bytes, Diagnostic, Location, Result, Seconds};
use mpirage_simulation::OutputFile;
use serde::Deserialize;

use super::plan::Plan;
use crate::{commands, toolchain};

const PLAN: &str = "plan.json";

pub struct State {
    folder: PathBuf,
    _lock: File,
}

/// What the table takes from a point's summary.
#[derive(Deserialize)]
pub struct Figures {
    pub simulated_time: Seconds,
    pub compute_time: Seconds,
    pub mpi_time: Seconds,
    pub hosts: u64,
    pub messages: u64,
    pub bytes: Bytes,
}

/// A point's figures, or why it has none.
pub type Outcome = Result<Figures, String>;

impl State {
    /// A folder that `is_shared` must be seen by other machines, as the working folder is.
    pub fn open(plan: &Plan, inputs: &[PathBuf], is_shared: bool, restart: bool) -> Result<Self> {
        let text = serde_json::to_string(plan)
            .map_err(|error| Diagnostic::usage(format!("cannot record this sweep: {error}")))?;
        let here = env::current_dir()
            .map_err(|error| Diagnostic::io(Path::new("."), "find the working folder", &error))?;
        let name = fingerprint(&text, &here, inputs.iter().chain([&commands::own_path()?]));
        let folder = match is_shared {
            true => here.join(format!(".mpirage-sweep-{name}")),
            false => toolchain::cache_folder(&format!("sweep-{name}"), |_| Ok(()))?,
        };
        let state = Self::lock(folder)?;
        if restart {
            (0..plan.grid.point_count()).try_for_each(|point| state.forget(point))?;
        }
        OutputFile::create(&state.folder.join(PLAN))?.commit_with(text.as_bytes())?;
        Ok(state)
    }

    fn lock(folder: PathBuf) -> Result<Self> {
        let lock = fs::create_dir_all(&folder).and_then(|()| File::create(folder.join("lock")));
        let lock =
            lock.map_err(|error| Diagnostic::io(&folder, "keep the sweep's state", &error))?;
        // Some cluster file systems have no locks, which is no reason to refuse the sweep.
        if let Err(TryLockError::WouldBlock) = lock.try_lock() {
            return Err(Diagnostic::at(Location::file(folder), "this sweep is already running"));
        }
        Ok(Self { folder, _lock: lock })
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Where a point's stderr goes.
    pub fn log(&self, point: usize) -> PathBuf {
        self.folder.join(format!("{point}.log"))
    }

    pub fn figures(&self, point: usize) -> Option<Figures> {
        serde_json::from_slice(&fs::read(summary_path(&self.folder, point)).ok()?).ok()
    }

    /// `ending` says how the point's process ended, if it did not succeed.
    pub fn outcome(&self, point: usize, ending: Option<&String>) -> Outcome {
        let Some(ending) = ending else {
            return self.figures(point).ok_or("it left no summary".into());
        };
        // A program may fail after its summary is written, and must not count as done next time.
        self.forget(point).map_err(|error| error.cause().to_owned())?;
        let log = fs::read(self.log(point)).unwrap_or_default();
        let log = String::from_utf8_lossy(&log);
        let cause = log.lines().filter_map(|line| line.strip_prefix("error: ")).next_back();
        Err(cause.unwrap_or(ending).into())
    }

    /// Removes what a point has left.
    pub fn forget(&self, point: usize) -> Result<()> {
        remove_if_there(&summary_path(&self.folder, point))
    }

    pub fn remove(self) -> Result<()> {
        let Self { folder, _lock: lock } = self;
        // NFS cannot empty a folder that holds an open file.
        drop(lock);
        fs::remove_dir_all(&folder).map_err(|error| Diagnostic::io(&folder, "remove it", &error))
    }
}

pub fn remove_if_there(path: &Path) -> Result<()> {
    match fs::remove_file(path) {
        Err(error) if error.kind() != io::ErrorKind::NotFound => {
            Err(Diagnostic::io(path, "remove it", &error))
        }
        _ => Ok(()),
    }
}

pub fn read_plan(folder: &Path) -> Result<Plan> {
    let path = folder.join(PLAN);
    let plan = fs::read(&path).and_then(|text| Ok(serde_json::from_slice(&text)?));
    plan.map_err(|error| Diagnostic::io(&path, "read the sweep's plan", &error))
}

pub fn summary_path(folder: &Path, point: usize) -> PathBuf {
    folder.join(format!("{point}.json"))
}

fn fingerprint<'a>(plan: &str, here: &Path, files: impl Iterator<Item = &'a PathBuf>) -> String {
    let stamp = |file| fs::metadata(file).map(|file| (file.len(), file.modified().ok())).ok();
    toolchain::cache_key((plan, here, files.map(stamp).collect::<Vec<_>>()))
}
