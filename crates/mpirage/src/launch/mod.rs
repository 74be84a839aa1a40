//! Starts a program under our library.
//!
//! The launcher becomes the program, with the library preloaded and the job in its environment.
//! The library then takes over that process, before the program's own code runs.

mod program;

use std::convert::Infallible;
use std::env;
use std::ffi::{OsStr, OsString};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

use mpirage_base::{Diagnostic, Location, Result};
use mpirage_simulation::{JOB_VARIABLE, Job, RANK_VARIABLE, SEAT_VARIABLE, Voice};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

pub use self::program::find_program;
use crate::toolchain;

/// The output of Fortran and Python must come as it is written, and an idle OpenMP thread must not
/// spin, which would be billed as work.
const RUNTIME_SETTINGS: [(&str, &str); 4] = [
    ("GFORTRAN_UNBUFFERED_PRECONNECTED", "y"),
    ("PYTHONUNBUFFERED", "1"),
    ("GOMP_SPINCOUNT", "0"),
    ("KMP_BLOCKTIME", "0"),
];

pub fn run(job: &Job, name: &OsStr, arguments: &[OsString]) -> Result<Infallible> {
    let path = find_program(name)?;
    program::check(&path)?;
    let folder = toolchain::library_folder()?;
    let description = serde_json::to_string(job)
        .map_err(|error| Diagnostic::new(format!("cannot pass on the settings: {error}")))?;

    let mut command = Command::new(&path);
    command.arg0(name).args(arguments).envs(RUNTIME_SETTINGS);
    command.env(JOB_VARIABLE, description).env_remove(SEAT_VARIABLE);
    command.env(RANK_VARIABLE, "0").env("PMI_SIZE", job.ranks.to_string());
    if job.voice == Voice::Smpirun {
        command.env("SMPI_GLOBAL_SIZE", job.ranks.to_string());
    }
    // A profiler that the user preloads must come before us.
    command.env("LD_PRELOAD", list([env::var_os("LD_PRELOAD"), Some(preload_name(&folder)?)]));
    command.env("LD_LIBRARY_PATH", list([Some(folder.into()), env::var_os("LD_LIBRARY_PATH")]));
    let not_first = Some("verify_asan_link_order=0".into());
    command.env("ASAN_OPTIONS", list([not_first, env::var_os("ASAN_OPTIONS")]));

    job.live.stack_size.inspect(|size| allow_stacks_of(size.0));
    let error = command.exec();
    let failure = Diagnostic::io(&path, "run this program", &error);
    Err(match error.kind() {
        std::io::ErrorKind::NotFound => {
            failure.help("the interpreter on its `#!` line is missing, or that line ends with a CR")
        }
        _ => failure,
    })
}

/// Never lowers the limit, which the engine's own stack has too.
fn allow_stacks_of(bytes: u64) {
    let limit = getrlimit(Resource::Stack);
    let current =
        limit.current.map(|usual| usual.max(bytes).min(limit.maximum.unwrap_or(u64::MAX)));
    // An overflow is reported with the size that the stack really had.
    let _ = setrlimit(Resource::Stack, Rlimit { current, ..limit });
}

fn list(items: [Option<OsString>; 2]) -> OsString {
    let items: Vec<_> = items.into_iter().flatten().filter(|item| !item.is_empty()).collect();
    items.join(OsStr::new(":"))
}

/// The cache already avoids folders with a blank or a colon.
fn preload_name(folder: &Path) -> Result<OsString> {
    if folder.as_os_str().as_encoded_bytes().contains(&b';') {
        let cause = "the loader cannot use a folder with a semicolon in its name";
        return Err(Diagnostic::at(Location::file(folder), cause)
            .help("set XDG_CACHE_HOME to another folder"));
    }
    Ok(folder.join(toolchain::LIBRARY_NAME).into())
}
