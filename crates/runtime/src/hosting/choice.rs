//! Decides between coroutines and processes.
//!
//! Invariant: coroutines are chosen only for a program that cannot tell them from processes. All
//! that is not known to be safe counts as unsafe.

use std::ffi::CString;

use mpirage_base::{Diagnostic, Result};
use mpirage_simulation::{Hosting, Job};
use rustc_hash::FxHashSet;
use rustix::process::{Resource, getrlimit};

use super::coroutines::{self, Layout};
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
    "getpid", "signal", "raise", "umask", "dup", "fcntl", "ttyname_r", "uselocale",
    "pthread_create", "pthread_join", "pthread_cond_wait", "getuid",
];
const STATEFUL_FORTRAN: [&str; 3] = ["_gfortran_getpid", "_gfortran_signal_", "_gfortran_umask_"];

pub enum Choice<'a> {
    Coroutines(&'a Executable),
    /// With the reason, unless the user chose.
    Processes(Option<String>),
}

pub fn choose<'a>(job: &Job, executable: Option<&'a Executable>) -> Result<Choice<'a>> {
    refuse_open_mpi()?;
    let room = processes::room();
    let too_many = |why: &str| {
        Diagnostic::new(format!(
            "{} ranks do not fit: {why}, and this machine has room for about {} processes ({})",
            job.ranks, room.count, room.limit,
        ))
    };
    let fits = u64::from(job.ranks) <= room.count;
    if job.live.hosting == Hosting::Processes {
        let refusal = || too_many("each is to be a process").help("try --hosting auto, or fewer ranks");
        return if fits { Ok(Choice::Processes(None)) } else { Err(refusal()) };
    }
    match (prove_safe(executable), job.live.hosting) {
        (Ok(executable), Hosting::Auto) if fits => {
            let drawback = drawback(executable, job.ranks);
            Ok(drawback.map_or(Choice::Coroutines(executable), |why| Choice::Processes(Some(why))))
        }
        (Ok(executable), _) => Ok(Choice::Coroutines(executable)),
        (Err(why), Hosting::Coroutines) => {
            Err(Diagnostic::new(format!("the ranks cannot be coroutines: {why}"))
                .help("use --hosting auto, which runs them as processes"))
        }
        (Err(why), _) if fits => Ok(Choice::Processes(Some(why))),
        (Err(why), _) => Err(too_many(&format!("each must be a process because {why}"))
            .help("use fewer ranks, or take that out of the program so that they can be coroutines")),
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

/// The first loaded library that is neither a runtime nor in `also`.
pub fn foreign_library(also: &[&str]) -> Option<&'static str> {
    let is_foreign = |name: &&str| !is_runtime(name) && !also.contains(name);
    Loaded::find_map(|loaded| (!loaded.path.is_empty()).then(|| loaded.short_name()).filter(is_foreign))
}

/// An error completes "… because".
fn prove_safe(executable: Option<&Executable>) -> Result<&Executable, String> {
    let executable = executable.ok_or("the program's file cannot be read")?;
    if let Some(library) = foreign_library(&[]).filter(|_| executable.calls_mpi()) {
        return Err(format!("the program uses the library {library}"));
    }
    if !executable.calls_mpi() {
        let name = std::env::current_exe().unwrap_or_default();
        let name = name.file_name().unwrap_or_default().display();
        return Err(format!("`{name}` makes no MPI call of its own"));
    }
    let mut allowlist = Allowlist::new();
    if executable.imports("uselocale") && executable.definitions().any(|name| name == "_gfortran_set_args") {
        let is_stateful = |name: &&str| STATEFUL_FORTRAN.iter().any(|start| name.starts_with(start));
        if let Some(name) = executable.definitions().find(is_stateful) {
            return Err(format!("the program uses `{name}`"));
        }
        allowlist.names.extend(FOR_GFORTRAN);
    }
    match executable.imports.iter().find(|import| !allowlist.allows(import.name)) {
        Some(import) => {
            let name = addr2line::demangle_auto(import.name.into(), None);
            Err(format!("the program uses `{name}`"))
        }
        None => Ok(executable),
    }
}

/// Why processes would serve better, though coroutines are safe.
fn drawback(executable: &Executable, ranks: u32) -> Option<String> {
    let globals = Layout::own_size(executable);
    if globals > MOST_GLOBALS {
        return Some(format!("the program has {} kB of global variables", globals >> 10));
    }
    let limit = getrlimit(Resource::Nofile).maximum?;
    let opens_files = executable.imports.iter().any(|import| {
        matches!(plain_name(import.name), "fopen" | "open" | "creat") || import.name.contains("fstream")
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
        || Loaded::containing(address as usize).is_none_or(|from| STATELESS.contains(&from.short_name()))
}

/// Drops what glibc's headers add to the name of a function.
pub fn plain_name(name: &str) -> &str {
    let checked = name.strip_prefix("__").and_then(|name| name.strip_suffix("_chk"));
    let standard = || ["__isoc99_", "__isoc23_"].iter().find_map(|prefix| name.strip_prefix(prefix));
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
        for name in ["setenv", "chdir", "fork", "signal", "setrlimit64", "__syslog_chk", "signgam"] {
            assert!(!allowlist.allows(name), "{name}");
        }
    }
}
