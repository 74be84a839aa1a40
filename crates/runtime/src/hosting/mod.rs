//! Runs the code of a program's ranks, as coroutines or as processes.
//!
//! Invariant: one rank runs at a time, and the rest of the library cannot tell how it is hosted.
//! It sees [`enter`], [`slot`], [`hand_over`] and [`Segment`], which behave alike either way. The
//! product tests run every program under both hostings and compare.

mod board;
mod choice;
mod conductor;
mod context;
mod coroutines;
mod crash;
mod environment;
mod failure;
mod gate;
mod image;
mod interpose;
mod memory;
mod meter;
mod openmp;
mod processes;
mod profilers;
mod sites;
mod solo;
mod start;
mod threads;

use std::cell::{LazyCell, RefCell};

use mpirage_live::Exchange;
use mpirage_mpi::WorldRank;

pub use self::context::Turnwise;
use self::context::{Context, Mode};
pub use self::gate::{Inside, enter};
pub use self::memory::{Segment, SegmentId};
pub use self::meter::{Burst, Bursts, is_on as measures_compute, read as read_real_clock};

/// Where the running rank keeps its state. Only for use between [`enter`] and its guard's end.
#[inline]
pub fn slot() -> *mut Option<Box<crate::rank::Rank>> {
    Context::entered().slot.get()
}

/// The running rank, if it is known to have no other thread that could enter meanwhile.
#[inline]
pub fn lone_rank<'a>() -> Option<&'a crate::rank::Rank> {
    let alone = Mode::get() == Mode::Coroutines || !threads::are_metered();
    // SAFETY: the slot is the running rank's, and this is its only thread.
    unsafe { &*Context::running().filter(|_| alone)?.slot.get() }.as_deref()
}

/// What a lone rank has computed since it left the library, if that is quickly told. The next
/// burst starts now.
#[inline]
pub fn lap() -> Option<Burst> {
    (Context::entered().depth.get() == 0).then(meter::lap)?
}

pub fn world_rank() -> WorldRank {
    Context::entered().rank
}

/// Whether an address outside the program's globals means the same in every rank.
pub fn ranks_share_addresses() -> bool {
    Mode::get() != Mode::Processes
}

pub fn world_size() -> u32 {
    board::get().ranks
}

/// What the extensions of all ranks share.
pub fn extensions() -> &'static crate::extensions::Common {
    &board::get().extensions
}

/// Whether this thread runs the code of a rank.
pub fn is_rank() -> bool {
    Context::of_this_thread().is_some()
}

/// Writes out what the rank has printed, even an unfinished line, and what its files hold.
pub fn flush_streams() {
    // SAFETY: it has no precondition.
    unsafe { libc::fflush(std::ptr::null_mut()) };
    interpose::output::flush(Context::entered());
}

/// For whoever has the turn, a rank or the engine.
#[inline]
pub fn exchange() -> &'static RefCell<Exchange> {
    static EXCHANGE: Turnwise<LazyCell<RefCell<Exchange>>> =
        Turnwise(LazyCell::new(RefCell::default));
    &EXCHANGE.0
}

/// Gives the batch to the engine, and returns with its reply.
#[inline]
pub fn hand_over() {
    match Mode::get() {
        Mode::Coroutines => coroutines::hand_over(),
        Mode::Processes => processes::hand_over(&mut exchange().borrow_mut()),
        Mode::Solo => solo::hand_over(),
    }
}

/// Ends the running rank without its exit handlers.
pub fn leave(status: i32) -> ! {
    interpose::output::flush(Context::entered());
    match Mode::get() {
        Mode::Coroutines => coroutines::leave(status),
        // SAFETY: `_exit` has no precondition.
        Mode::Processes | Mode::Solo => unsafe { libc::_exit(status) },
    }
}
