//! The parent of the ranks' processes.
//!
//! Invariant: nothing that a rank starts outlives the run. The keeper adopts orphans, takes no
//! signal but SIGKILL, and ends all its descendants when the engine ends, however that happens.

use std::io::{self, Read, Write};
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::{fs, mem, ptr};

use mpirage_base::{Diagnostic, Result};
use mpirage_mpi::WorldRank;
use rustc_hash::FxHashMap;
use rustix::process::{
    Pid, Signal, WaitOptions, WaitStatus, getpid, getppid, kill_process, set_child_subreaper,
    set_parent_process_death_signal, wait, waitpid,
};

use super::mailbox::Bell;
use super::member;
use crate::hosting::board::{self, Seat};
use crate::hosting::failure::Ending;
use crate::hosting::memory::SegmentId;

/// After this long without a signal, the keeper looks for children whose signals were merged.
const LULL: libc::timespec = libc::timespec { tv_sec: 0, tv_nsec: 200_000_000 };

pub enum Fate {
    Ended(Ending),
    NotStarted(io::Error),
}

impl Fate {
    const EXITED: u32 = 1;
    const KILLED: u32 = 2;
    const NOT_STARTED: u32 = 3;

    pub fn of(seat: &Seat) -> Option<Self> {
        let fate = seat.fate.load(Acquire);
        let number = (fate >> 2) as i32;
        match fate & 3 {
            Self::EXITED => Some(Self::Ended(Ending::Exited(number))),
            Self::KILLED => Some(Self::Ended(Ending::Killed(number))),
            Self::NOT_STARTED => Some(Self::NotStarted(io::Error::from_raw_os_error(number))),
            _ => None,
        }
    }

    fn announce(rank: usize, kind: u32, number: i32) {
        board::seats()[rank].fate.store((number as u32) << 2 | kind, Release);
        board::get().mailbox.bell.ring(Bell::DEATH);
    }
}

/// As the engine sees it.
pub struct Keeper(Pid);

impl Keeper {
    /// Gives `None` in the process of each rank, at its first turn.
    pub fn start(board: SegmentId) -> Result<Option<Self>> {
        let engine = getpid();
        let refusal = |error| Diagnostic::new(format!("cannot start a process: {error}"));
        let keeper = fork().map_err(refusal)?;
        if keeper.is_none() {
            member::take_seat(keep(engine, board));
        }
        Ok(keeper.map(Self))
    }

    pub fn is_gone(&self) -> bool {
        !matches!(waitpid(Some(self.0), WaitOptions::NOHANG), Ok(None))
    }

    pub fn end(&self) {
        if !self.is_gone() {
            board::get().mailbox.is_closed.store(true, Release);
            let _ = kill_process(self.0, Signal::CHILD);
            let _ = rustix::io::retry_on_intr(|| waitpid(Some(self.0), WaitOptions::empty()));
        }
    }
}

fn fork() -> io::Result<Option<Pid>> {
    // SAFETY: the child uses nothing that another thread could have left locked.
    match unsafe { libc::fork() } {
        -1 => Err(io::Error::last_os_error()),
        child => Ok(Pid::from_raw(child)),
    }
}

#[derive(Default)]
struct Children {
    by_rank: Vec<Pid>,
    /// Those that have not been waited for.
    ranks: FxHashMap<Pid, usize>,
}

/// Makes this process a keeper. Gives the set of all signals, and the mask that it had.
fn take_charge() -> (libc::sigset_t, libc::sigset_t) {
    let _ = set_child_subreaper(Some(getpid()));
    // SAFETY: the sets are initialised by the calls that first take them.
    let sets = unsafe {
        let (mut all, mut usual) = (mem::zeroed(), mem::zeroed());
        libc::sigfillset(&mut all);
        libc::sigprocmask(libc::SIG_SETMASK, &all, &mut usual);
        libc::signal(libc::SIGCHLD, libc::SIG_DFL);
        (all, usual)
    };
    let _ = set_parent_process_death_signal(Some(Signal::CHILD));
    sets
}

fn set_mask(mask: &libc::sigset_t) {
    // SAFETY: the set is initialised.
    unsafe { libc::sigprocmask(libc::SIG_SETMASK, mask, ptr::null_mut()) };
}

/// Runs a coroutine's command in a process that has the rank's input, under a keeper of its own.
pub fn run_for(rank: WorldRank, command: impl FnOnce() -> i32) -> io::Result<i32> {
    let (engine, (mut from_child, mut to_parent)) = (getpid(), io::pipe()?);
    // These are the keepers of earlier commands.
    Children::default().reap_any();
    if fork()?.is_none() {
        let (all, usual) = take_charge();
        if matches!(fork(), Ok(None)) {
            set_mask(&usual);
            member::offer_rank(rank);
            if rank.0 > 0 {
                give_up_input();
            }
            let _ = to_parent.write_all(&command().to_ne_bytes());
            exit();
        }
        drop(to_parent);
        let mut children = Children::default();
        while getppid() == Some(engine) && wait(WaitOptions::NOHANG).is_ok() {
            children.await_news(&all);
        }
        children.end_all();
    }
    drop(to_parent);
    let mut status = [0; 4];
    from_child.read_exact(&mut status).map(|()| i32::from_ne_bytes(status))
}

fn exit() -> ! {
    // SAFETY: `_exit` has no precondition.
    unsafe { libc::_exit(0) }
}

/// Returns only in a rank's process.
fn keep(engine: Pid, board: SegmentId) -> WorldRank {
    let (all, usual) = take_charge();
    let goes_on = || getppid() == Some(engine) && !board::get().mailbox.is_closed.load(Acquire);

    let mut children = Children::default();
    children.by_rank.reserve(board::seats().len());
    for rank in (0..board::seats().len()).take_while(|_| goes_on()) {
        member::offer_seat(board, WorldRank(rank as u32));
        match fork() {
            Ok(Some(child)) => children.by_rank.push(child),
            Ok(None) => {
                set_mask(&usual);
                return WorldRank(rank as u32);
            }
            Err(error) => {
                let number = error.raw_os_error().unwrap_or(0);
                (rank..board::seats().len())
                    .for_each(|rank| Fate::announce(rank, Fate::NOT_STARTED, number));
                break;
            }
        }
        if rank == 0 {
            give_up_input();
        }
    }
    children.ranks = children.by_rank.iter().copied().zip(0..).collect();
    children.reap_any();
    while goes_on() {
        children.await_news(&all);
    }
    children.end_all()
}

fn give_up_input() {
    if let Ok(nothing) = fs::File::open("/dev/null") {
        let _ = rustix::stdio::dup2_stdin(nothing);
    }
}

impl Children {
    /// Waiting for any child scans them all, so the signal's sender and the running rank go first.
    fn await_news(&mut self, signals: &libc::sigset_t) {
        // SAFETY: all zeroes is a valid record, which the call fills.
        let sender = unsafe {
            let mut news: libc::siginfo_t = mem::zeroed();
            (libc::sigtimedwait(signals, &mut news, &LULL) > 0).then(|| news.si_pid())
        };
        let Some(sender) = sender else { return self.reap_any() };
        let running = board::get().mailbox.running.load(Relaxed) as usize;
        for child in Pid::from_raw(sender).into_iter().chain(self.by_rank.get(running).copied()) {
            if let Ok(Some(ended)) = waitpid(Some(child), WaitOptions::NOHANG) {
                self.bury(ended);
            }
        }
    }

    fn reap_any(&mut self) {
        while let Ok(Some(ended)) = wait(WaitOptions::NOHANG) {
            self.bury(ended);
        }
    }

    fn bury(&mut self, (child, status): (Pid, WaitStatus)) {
        let Some(rank) = self.ranks.remove(&child) else { return };
        match status.terminating_signal() {
            Some(signal) => Fate::announce(rank, Fate::KILLED, signal),
            None => Fate::announce(rank, Fate::EXITED, status.exit_status().unwrap_or(0)),
        }
    }

    /// The children of each generation that ends become the keeper's own.
    fn end_all(self) -> ! {
        let mut generation: Vec<_> = self.ranks.into_keys().collect();
        loop {
            generation.retain(|&child| kill_process(child, Signal::KILL).is_ok());
            for &child in &generation {
                let _ = waitpid(Some(child), WaitOptions::empty());
            }
            if wait(WaitOptions::NOHANG).is_err() {
                exit();
            }
            generation = own_children();
            generation.retain(|&child| rustix::process::test_kill_process(child).is_ok());
            if generation.is_empty() {
                exit();
            }
        }
    }
}

fn own_children() -> Vec<Pid> {
    let own_line = format!("\nPPid:\t{}\n", std::process::id());
    let child = |entry: fs::DirEntry| {
        let process = Pid::from_raw(entry.file_name().to_str()?.parse().ok()?)?;
        let status = fs::read(entry.path().join("status")).ok()?;
        String::from_utf8_lossy(&status).contains(&own_line).then_some(process)
    };
    fs::read_dir("/proc").into_iter().flatten().flatten().filter_map(child).collect()
}
