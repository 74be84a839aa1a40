//! What all the ranks of a run and its engine can see, in memory that they share.
//!
//! Invariant: a field that is not atomic is touched only by whoever has the turn.

use std::cell::UnsafeCell;
use std::mem::ManuallyDrop;
use std::ptr;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicI64, AtomicPtr, AtomicU32};

use mpirage_base::Result;
use mpirage_simulation::Job;
use rustix::time::{ClockId, clock_gettime};

use super::failure::{LastCall, Trail};
use super::memory::{Segment, SegmentId};
use super::processes::{Bell, Mailbox};
use super::sites::ObjectTable;

/// All zeroes is a valid value. One [`Seat`] for each rank that is a process comes after it.
#[repr(C, align(64))]
pub struct Board {
    pub ranks: u32,
    seats: u32,
    pub measures_compute: bool,
    /// What the calendar clock and the monotonic one read at date zero, in whole seconds.
    pub calendar_origin: AtomicI64,
    pub monotonic_origin: AtomicI64,
    /// It starts in the page of the fields above, since each page costs a rank time at every turn.
    pub mailbox: Mailbox,
    /// Where the rank that has the turn crashed or called `exit`.
    pub trail: UnsafeCell<Trail>,
    pub objects: UnsafeCell<ObjectTable>,
    pub extensions: crate::extensions::Common,
}

#[repr(C, align(64))]
pub struct Seat {
    pub bell: Bell,
    /// The process that has called MPI as this rank, or zero.
    pub member: AtomicU32,
    /// How the process that was started for it ended, or zero.
    pub fate: AtomicU32,
    /// Its share of its host's cores.
    pub cores: AtomicU32,
    pub holds_output: AtomicBool,
    pub is_dismissed: AtomicBool,
    pub last_call: UnsafeCell<LastCall>,
}

static BOARD: AtomicPtr<Board> = AtomicPtr::new(ptr::null_mut());

pub fn create(job: &Job, has_seats: bool) -> Result<SegmentId> {
    let seats = if has_seats { job.ranks } else { 0 };
    let segment = Segment::create(size(seats))?;
    // SAFETY: the segment is new, zeroed, aligned to a page and large enough.
    let board = unsafe { &mut *segment.as_ptr().cast::<Board>() };
    (board.ranks, board.seats) = (job.ranks, seats);
    board.measures_compute = job.live.measures_compute;
    board.extensions.prepare(&job.live);
    board.calendar_origin.store(clock_gettime(ClockId::Realtime).tv_sec, Relaxed);
    Ok(install(segment))
}

pub fn open(id: SegmentId, ranks: u32) -> Result<()> {
    install(Segment::open(id, size(ranks))?);
    Ok(())
}

fn size(ranks: u32) -> usize {
    size_of::<Board>() + ranks as usize * size_of::<Seat>()
}

fn install(segment: Segment) -> SegmentId {
    let segment = ManuallyDrop::new(segment);
    BOARD.store(segment.as_ptr().cast(), Release);
    segment.id()
}

#[inline]
pub fn get() -> &'static Board {
    // SAFETY: a board is never unmapped.
    unsafe { BOARD.load(Acquire).as_ref() }.expect("a run begins with its board")
}

#[inline]
pub fn seats() -> &'static [Seat] {
    let count = get().seats as usize;
    // SAFETY: `size` left room for them, and all zeroes is a valid seat.
    unsafe { std::slice::from_raw_parts(BOARD.load(Acquire).add(1).cast(), count) }
}
