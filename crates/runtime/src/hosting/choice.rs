//! Decides between coroutines and processes.
//!
//! Invariant: coroutines are chosen only for a program that cannot tell them from processes. All
//! that is not known to be safe counts as unsafe.

use std::ffi::CString;

use mpirage_base::{Diagnostic, Result};
use mpirage_simulation::{Hosting, Job};
use rustc_hash::FxHashSet;
use rustix::process::{Resource, getrlimit};

use super::coroutines::{self, Globals};
use super::image::{self, Executable, Loaded};
use super::processes;

/// Swapping more than this at each switch takes longer than a switch of processes.
const MOST_GLOBALS: usize = 64 << 10;

/// Libraries with no state of their own that a program could see, `STATEFUL` aside.
const STATELESS: [&str; 5] = ["libm", "libmvec", "libgcc_s", "libquadmath", "libstdc++"];
const PARTS_OF_LIBC: [&str; 5] = ["libc", "libpthread", "libdl", "librt", "libutil"];
const STATEFUL: [&str; 13] = [
    "signgam",
    "_ZSt4wcin",
    "_ZSt5wcout",
    "_ZSt5wcerr",
    "_ZSt5wclog",
    "_ZSt13set_terminate",
    "_ZSt14set_unexpected",
    "_ZSt15set_new_handler",
    "_ZNSt6locale6global",
    "_ZNSt6thread15_M_start_thread",
    "_ZNSt28__atomic_futex_unsigned_base",
    "_ZNSt3pmr20set_default_resource",
    "_ZNSt10filesystem12current_pathERK",
];

/// What gfortran's library imports, when it is linked in, for uses that are safe or that a
/// coroutine has its own version of. The extensions that use them otherwise come next.
const FOR_GFORTRAN: [&str; 12] = [
    "getpid",
    "signal",
    "raise",
    "umask",
    "dup",
    "fcntl",
    "ttyname_r",
    "uselocale",
    "pthread_create",
    "pthread_join",
    "pthread_cond_wait",
    "getuid",
];
const STATEFUL_FORTRAN: [&str; 3] = ["_gfortran_getpid", "_gfortran_signal_", "_gfortran_umask_"];

/// With its own version of one of these, the executable would serve the engine and all ranks from
/// the variables of whichever ran last.
const ALLOCATORS: [&str; 5] = ["malloc", "calloc", "free", "_Znwm", "_Znam"];

pub enum Choice {
    Coroutines(&'static Executable),
    /// With the reason, unless the user chose.
    Processes(Option<String>),
}

pub fn choose(job: &Job) -> Result<Choice> {
    refuse_open_mpi()?;
    let processes = |reason: Option<String>| {
        let Some(room) = processes::lack_of_room(job.ranks) else {
            return Ok(Choice::Processes(reason));
        };
        let (why, help) = match reason {
            Some(why) => (format!("each must be a process because {why}"), "do without that"),
            None => ("each is to be a process".into(), "try --hosting auto"),
        };
        let cause = format!(
            "{} ranks do not fit: {why}, and this machine has room for about {} processes ({})",
            job.ranks, room.count, room.limit,
        );
        Err(Diagnostic::new(cause).help(format!("use fewer ranks, or {help}, for coroutines")))
    };
    if job.live.hosting == Hosting::Processes {
        return processes(None);
    }
    match (prove_safe(), job.live.hosting) {
        (Ok(executable), Hosting::Auto) => {
            let faster = drawback(executable, job.ranks).and_then(|why| processes(Some(why)).ok());
            Ok(faster.unwrap_or(Choice::Coroutines(executable)))
        }
        (Ok(executable), _) => Ok(Choice::Coroutines(executable)),
        (Err(why), Hosting::Coroutines) => {
            Err(Diagnostic::new(format!("the ranks cannot be coroutines: {why}"))
                .help("use --hosting auto, which runs them as processes"))
        }
        (Err(why), _) => processes(Some(why)),
    }
}

pub fn refuse_open_mpi() -> Result<()> {
    match image::address_of(c"ompi_mpi_comm_world") {
        Some(_) => Err(mpirage_simulation::built_for_open_mpi()),
        None => Ok(()),
    }
}

/// Whether the library `name` is one of the C and C++ runtimes, which never hold a user's code.
pub fn is_runtime(name: &str) -> bool {
    STATELESS.contains(&name)
        || PARTS_OF_LIBC.contains(&name)
        || ["ld-linux", "linux-vdso"].iter().any(|prefix| name.starts_with(prefix))
        || name == Loaded::ours().short_name()
}

/// The first loaded library that is not a runtime.
fn foreign_library() -> Option<&'static str> {
    Loaded::find_map(|loaded| {
        Some(loaded.short_name()).filter(|name| !name.is_empty() && !is_runtime(name))
    })
}

/// Whether `main` will pass through us, with no constructor before it but those of the runtimes.
pub fn starts_plainly() -> bool {
    foreign_library().is_none()
        && Executable::get().is_some_and(|it| it.imports("__libc_start_main"))
}

/// An error completes "… because".
fn prove_safe() -> Result<&'static Executable, String> {
    let executable = Executable::get().ok_or("the program's file cannot be read")?;
    if let Some(library) = foreign_library().filter(|_| executable.calls_mpi) {
        return Err(format!("the program uses the library {library}"));
    }
    if let Some(name) = executable.exports().find(|name| ALLOCATORS.contains(name)) {
        return Err(format!(
            "the program defines `{}`",
            addr2line::demangle_auto(name.into(), None)
        ));
    }
    if !executable.calls_mpi || !starts_plainly() {
        let name = std::env::current_exe().unwrap_or_default();
        let name = name.file_name().unwrap_or_default().display();
        return Err(format!("`{name}` makes no MPI call of its own"));
    }
    let mut allowlist = Allowlist::new();
    if executable.imports("uselocale")
        && executable.definitions().any(|name| name == "_gfortran_set_args")
    {
        let is_stateful =
            |name: &&str| STATEFUL_FORTRAN.iter().any(|start| name.starts_with(start));
        if let Some(name) = executable.definitions().find(is_stateful) {
            return Err(format!("the program uses `{name}`"));
        }
        allowlist.names.extend(FOR_GFORTRAN);
    }
    let mut imports = executable.imports.iter().map(|import| import.name);
    match imports.find(|name| !allowlist.allows(name)) {
        Some(name) => {
            let name = addr2line::demangle_auto(name.into(), None);
            Err(format!("the program uses `{name}`"))
        }
        None => Ok(executable),
    }
}

/// Why processes would serve better, though coroutines are safe.
fn drawback(executable: &Executable, ranks: u32) -> Option<String> {
    let globals = Globals::own_size(executable);
    if globals > MOST_GLOBALS {
        return Some(format!("the program has {} kB of global variables", globals >> 10));
    }
    let limit = getrlimit(Resource::Nofile).maximum?;
    let opens_files = executable.imports.iter().any(|import| {
        matches!(plain_name(import.name), "fopen" | "open" | "creat")
            || import.name.contains("fstream")
    });
    (opens_files && u64::from(ranks) * 4 > limit)
        .then(|| format!("the program opens files, and one process may hold only {limit}"))
}

struct Allowlist {
    names: FxHashSet<&'static str>,
    prefixes: Vec<&'static str>,
}

impl Allowlist {
    fn new() -> Self {
        let lines = include_str!("allowlist.txt").lines().filter(|line| !line.starts_with('#'));
        let words = lines.flat_map(str::split_ascii_whitespace);
        let prefixes = words.clone().filter_map(|word| word.strip_suffix('*')).collect();
        Self { names: words.collect(), prefixes }
    }

    fn allows(&self, name: &str) -> bool {
        let plain = plain_name(name);
        if STATEFUL.iter().any(|start| name.starts_with(start)) {
            return false;
        }
        self.names.contains(plain)
            || self.prefixes.iter().any(|prefix| plain.starts_with(prefix))
            || coroutines::has_private_version(name)
            || comes_from_a_safe_library(name)
    }
}

/// Also true of a weak import that nothing provides.
fn comes_from_a_safe_library(name: &str) -> bool {
    let Ok(name) = CString::new(name) else { return false };
    // SAFETY: `name` ends with a NUL.
    let address = unsafe { libc::dlsym(libc::RTLD_NEXT, name.as_ptr()) };
    // What no later library has is ours.
    address.is_null()
        || Loaded::containing(address as usize)
            .is_none_or(|from| STATELESS.contains(&from.short_name()))
}

/// Drops what glibc's headers add to the name of a function.
pub fn plain_name(name: &str) -> &str {
    let checked = name.strip_prefix("__").and_then(|name| name.strip_suffix("_chk"));
    let standard =
        || ["__isoc99_", "__isoc23_"].iter().find_map(|prefix| name.strip_prefix(prefix));
    checked.or_else(standard).unwrap_or(name).trim_end_matches("_unlocked").trim_end_matches("64")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_variants_of_a_function_share_its_verdict() {
        let allowlist = Allowlist::new();
        for name in ["__printf_chk", "__isoc99_sscanf", "fopen64", "__fread_unlocked_chk", "rand"] {
            assert!(allowlist.allows(name), "{name}");
        }
        for name in ["setenv", "chdir", "fork", "signal", "setrlimit64", "__syslog_chk", "signgam"]
        {
            assert!(!allowlist.allows(name), "{name}");
        }
    }
}
