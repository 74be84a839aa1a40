//! The way from the program's code into ours.
//!
//! Invariant: the compute meter runs exactly while no thread of the rank is inside, and one thread
//! is inside at a time. Coroutines have one thread, and skip the lock.

use std::cell::Cell;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use mpirage_mpi::Site;

use super::context::{self, Context, Mode, Turnwise};
use super::meter::{self, Bursts};
use super::{processes, sites, start, threads};

static LOCK: Mutex<()> = Mutex::new(());
static HOLDER: AtomicUsize = AtomicUsize::new(0);
/// The holder is in an MPI call, which may wait for the other threads.
static HELD_FOR_MPI: AtomicBool = AtomicBool::new(false);
/// Kept out of the frames that a waiting rank holds.
static LAST_BURSTS: Turnwise<Cell<Bursts>> = Turnwise(Cell::new(Bursts::NONE));

/// The rank is in the library until this is dropped.
pub struct Inside {
    context: &'static Context,
    site: Site,
    is_metered: bool,
    nested: bool,
    lock: Option<MutexGuard<'static, ()>>,
}

/// Enters for the MPI function `function`, which returns to the address `return_address`.
#[inline(always)]
pub fn enter(function: &'static str, return_address: Site) -> Inside {
    let (context, lock) = match Context::running() {
        Some(context) if Mode::get() == Mode::Coroutines => (context, None),
        _ => enter_from_any_thread(),
    };
    Inside::new(context, lock, |nested| {
        let site = sites::site_of(return_address.0 as usize);
        if !nested {
            context.last_call.set((function, site));
            if Mode::get() == Mode::Processes {
                processes::publish_call(context);
            }
        }
        site
    })
}

fn enter_from_any_thread() -> (&'static Context, Option<MutexGuard<'static, ()>>) {
    let lock = (!is_held_here()).then(|| hold(LOCK.lock().unwrap_or_else(PoisonError::into_inner)));
    HELD_FOR_MPI.store(true, Relaxed);
    let context = Context::running().unwrap_or_else(start::become_a_rank);
    context::take_lead();
    (context, lock)
}

/// Enters for a function of the C library. `None` if the rank is in an MPI call, or has ended.
pub(super) fn enter_aside(context: &'static Context) -> Option<Inside> {
    if context.ended.load(Relaxed) || is_ours(context) {
        return None;
    }
    if Mode::get() == Mode::Coroutines {
        return Some(Inside::new(context, None, |_| Site::UNKNOWN));
    }
    loop {
        match LOCK.try_lock() {
            Ok(lock) => return Some(Inside::new(context, Some(hold(lock)), |_| Site::UNKNOWN)),
            Err(_) if HELD_FOR_MPI.load(Relaxed) => return None,
            Err(_) => threads::really_sleep(Duration::from_micros(50)),
        }
    }
}

/// Whether this thread is running our code rather than the program's.
pub(super) fn is_ours(context: &Context) -> bool {
    match Mode::get() {
        Mode::Coroutines => context.depth.get() > 0,
        Mode::Processes | Mode::Solo => is_held_here(),
    }
}

fn is_held_here() -> bool {
    HOLDER.load(Relaxed) == threads::current()
}

fn hold(lock: MutexGuard<'static, ()>) -> MutexGuard<'static, ()> {
    HOLDER.store(threads::current(), Relaxed);
    lock
}

impl Inside {
    /// `locate` runs once the meter has stopped, and is told whether the call is nested.
    #[inline(always)]
    fn new(
        context: &'static Context,
        lock: Option<MutexGuard<'static, ()>>,
        locate: impl FnOnce(bool) -> Site,
    ) -> Self {
        let nested = context.depth.replace(context.depth.get() + 1) > 0;
        let is_metered = !nested && meter::is_on();
        if is_metered {
            LAST_BURSTS.0.set(meter::pause());
        }
        Self { context, site: locate(nested), is_metered, nested, lock }
    }

    /// What the program computed since it last left the library. Ask before the rank hands over.
    #[inline]
    pub fn bursts(&self) -> Option<Bursts> {
        self.is_metered.then(|| LAST_BURSTS.0.get())
    }

    /// Means the same in every process of the run.
    #[inline]
    pub fn site(&self) -> Site {
        self.site
    }
}

impl Drop for Inside {
    #[inline(always)]
    fn drop(&mut self) {
        self.context.depth.set(self.context.depth.get() - 1);
        if !self.nested {
            meter::resume();
        }
        if self.lock.is_some() {
            HELD_FOR_MPI.store(false, Relaxed);
            HOLDER.store(0, Relaxed);
        }
    }
}
