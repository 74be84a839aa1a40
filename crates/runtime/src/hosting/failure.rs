//! Says how a rank came to a bad end, and where.

use std::ffi::CStr;
use std::fmt::Write;
use std::rc::Rc;

use mpirage_base::{Diagnostic, Result};
use mpirage_live::Resumed;
use mpirage_mpi::{Site, Sites, SourceLine, WorldRank};

use super::{board, choice, image, sites};

/// The stack of a rank as it ended. All zeroes is an empty one.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Trail {
    /// 0 unless it crashed.
    pub signal: i32,
    pub overflowed: bool,
    /// It was a thread that the program had created.
    pub in_other_thread: bool,
    length: usize,
    frames: [Site; 32],
}

impl Trail {
    /// Adds the next frame outwards, if there is room.
    pub fn push(&mut self, site: Site) -> bool {
        let Some(frame) = self.frames.get_mut(self.length) else { return false };
        *frame = site;
        self.length += 1;
        true
    }

    /// Takes the one on the board. For the engine, while it has the turn.
    pub fn take() -> Self {
        // SAFETY: the caller has the turn.
        std::mem::take(unsafe { &mut *board::get().trail.get() })
    }

    /// The innermost frame in the program's own code, preferring one with a source line.
    fn culprit(&self, sites: &dyn Sites) -> Option<Rc<SourceLine>> {
        let frames = self.frames[..self.length].iter();
        let own =
            frames.filter(|&&site| !choice::is_runtime(image::short_name(sites::object_of(site))));
        let own = own.filter_map(|&site| sites.locate(site));
        let is_own = |line: &Rc<SourceLine>| {
            !line.function.starts_with('_') && !line.file.starts_with("/usr/include/")
        };
        own.filter(is_own).min_by_key(|line| line.file.is_empty())
    }
}

/// A rank's latest MPI call, in a form that another process can read.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct LastCall {
    site: Site,
    name: [u8; 40],
}

impl LastCall {
    pub fn new((function, site): (&str, Site)) -> Self {
        let mut name = [0; 40];
        let length = function.len().min(name.len() - 1);
        name[..length].copy_from_slice(&function.as_bytes()[..length]);
        Self { site, name }
    }

    fn describe(&self, sites: &dyn Sites) -> String {
        match CStr::from_bytes_until_nul(&self.name).unwrap_or_default().to_string_lossy() {
            name if name.is_empty() => "it had made no MPI call".to_owned(),
            name => format!("its last MPI call was {name}{}", place(sites.locate(self.site))),
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Ending {
    Exited(i32),
    Killed(i32),
}

pub struct Ended {
    pub rank: WorldRank,
    pub ending: Ending,
    pub last_call: LastCall,
    pub trail: Trail,
    /// The size of its stack in bytes, if there is a limit.
    pub stack: Option<u64>,
}

impl Ended {
    /// What the engine is told.
    pub fn verdict(self, sites: &dyn Sites) -> Result<Resumed> {
        let Self { rank, ending, last_call, trail, stack } = self;
        let (what, status) =
            match if trail.signal == 0 { ending } else { Ending::Killed(trail.signal) } {
                Ending::Exited(status) if status as u8 == 0 => return Ok(Resumed::Ended),
                Ending::Exited(status) => (format!("exited with status {}", status as u8), status),
                Ending::Killed(signal) if trail.overflowed => {
                    (overflow(stack.filter(|_| !trail.in_other_thread)), 128 + signal)
                }
                Ending::Killed(signal) if trail.signal == 0 => {
                    (format!("was killed by {}", signal_name(signal)), 128 + signal)
                }
                Ending::Killed(signal) => {
                    (format!("crashed with {}", signal_name(signal)), 128 + signal)
                }
            };
        let culprit = trail.culprit(sites);
        let lacks_lines = culprit.as_ref().is_some_and(|line| line.file.is_empty());
        let cause = format!("rank {rank} {what}{}; {}", place(culprit), last_call.describe(sites));
        let failure = Diagnostic::new(cause).with_status(status as u8);
        Err(if trail.overflowed {
            let limit = if trail.in_other_thread {
                "the thread's stack size, as OMP_STACKSIZE does"
            } else {
                "--stack-size"
            };
            failure.help(format!(
                "look for endless recursion or a large local array, or raise {limit}"
            ))
        } else if trail.signal != 0 && lacks_lines {
            failure.help("compile with -g to see the source line")
        } else {
            failure
        })
    }
}

fn overflow(stack: Option<u64>) -> String {
    let size = stack.map(|bytes| format!(" (its stack has {} kB)", bytes >> 10));
    format!("crashed with a stack overflow{}", size.unwrap_or_default())
}

fn place(line: Option<Rc<SourceLine>>) -> String {
    let Some(line) = line else { return String::new() };
    let mut place = format!(" in {}", line.function);
    if !line.file.is_empty() {
        let _ = write!(place, " at {}:{}", line.file, line.line);
    }
    place
}

fn signal_name(signal: i32) -> String {
    let name = match signal {
        libc::SIGSEGV => "SIGSEGV",
        libc::SIGBUS => "SIGBUS",
        libc::SIGFPE => "SIGFPE",
        libc::SIGILL => "SIGILL",
        libc::SIGABRT => "SIGABRT",
        libc::SIGKILL => "SIGKILL",
        libc::SIGTERM => "SIGTERM",
        _ => &format!("signal {signal}"),
    };
    // SAFETY: `strsignal` gives a string for any number.
    let meaning = unsafe { CStr::from_ptr(libc::strsignal(signal)) }.to_string_lossy();
    format!("{name} ({})", meaning.to_lowercase())
}
