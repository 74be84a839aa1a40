//! What hosting keeps for each rank, and which rank is running.

use std::cell::{Cell, UnsafeCell};
use std::ptr;
use std::sync::Mutex;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU8, AtomicU64, AtomicUsize};

use mpirage_base::Seconds;
use mpirage_mpi::{Site, WorldRank};

use super::interpose::output::Lines;
use super::threads;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    Coroutines,
    Processes,
    /// A program that was started directly: one rank, with the engine as its coroutine.
    Solo,
}

static MODE: AtomicU8 = AtomicU8::new(Mode::Processes as u8);
static RUNNING: AtomicPtr<Context> = AtomicPtr::new(ptr::null_mut());
/// The thread that made the latest MPI call, or that is to make the first.
static LEAD_THREAD: AtomicUsize = AtomicUsize::new(0);

impl Mode {
    #[inline]
    pub fn get() -> Self {
        match MODE.load(Relaxed) {
            0 => Self::Coroutines,
            1 => Self::Processes,
            _ => Self::Solo,
        }
    }

    pub fn set(self) {
        MODE.store(self as u8, Relaxed);
        take_lead();
    }
}

pub fn take_lead() {
    LEAD_THREAD.store(threads::current(), Relaxed);
}

pub fn is_lead_thread() -> bool {
    LEAD_THREAD.load(Relaxed) == threads::current()
}

/// The cells belong to whoever is inside the gate.
pub struct Context {
    pub rank: WorldRank,
    /// How many times the rank has entered the library and not yet returned.
    pub depth: Cell<u32>,
    pub last_call: Cell<(&'static str, Site)>,
    pub slot: UnsafeCell<Option<Box<crate::rank::Rank>>>,
    pub lines: Mutex<Lines>,
    /// Its last batch has been handed over.
    pub ended: AtomicBool,
    date: AtomicU64,
}

impl Context {
    pub fn new(rank: WorldRank) -> Self {
        Self {
            rank,
            depth: Cell::new(0),
            last_call: Cell::new(("", Site::UNKNOWN)),
            slot: UnsafeCell::new(None),
            lines: Mutex::default(),
            ended: AtomicBool::new(false),
            date: AtomicU64::new(0),
        }
    }

    /// `None` in the engine, and in a process that takes no part in MPI.
    #[inline]
    pub fn running() -> Option<&'static Self> {
        // SAFETY: `set_running` takes only contexts that live for ever.
        unsafe { RUNNING.load(Acquire).as_ref() }
    }

    #[inline]
    pub fn entered() -> &'static Self {
        Self::running().expect("only a rank enters the library")
    }

    /// Like `running`, for code that the engine's own threads reach too.
    pub fn of_this_thread() -> Option<&'static Self> {
        Self::running().filter(|_| Mode::get() != Mode::Coroutines || is_lead_thread())
    }

    #[inline]
    pub fn set_running(context: Option<&'static Self>) {
        RUNNING.store(context.map_or(ptr::null(), ptr::from_ref).cast_mut(), Release);
    }

    /// The date that the rank last read.
    pub fn date(&self) -> Seconds {
        Seconds(f64::from_bits(self.date.load(Relaxed)))
    }

    pub fn set_date(&self, date: Seconds) {
        self.date.store(date.0.to_bits(), Relaxed);
    }
}

/// A global that only the holder of the turn touches.
pub struct Turnwise<T>(pub T);

// SAFETY: one thread has the turn at a time, and it passes by a lock or on the same thread.
unsafe impl<T> Sync for Turnwise<T> {}
