//! Every clock that a rank reads shows the simulated date.
//!
//! CPU clocks do too: a real rank polls while it waits, so its CPU time keeps up with the wall.

use std::ffi::{c_int, c_void};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use libc::{clock_t, clockid_t, time_t, timespec, timeval};
use mpirage_base::Seconds;
use rustix::time::ClockId;

use super::{calling_rank, next};
use crate::hosting::context::Context;
use crate::hosting::{board, gate};

/// In nanoseconds, like all readings here.
pub const SECOND: i64 = 1_000_000_000;

static READ_A_REAL_CLOCK: AtomicBool = AtomicBool::new(false);

/// For a process that becomes a rank late, as Python does: its clocks must not go back. The ranks
/// share their origins, so that they agree from `MPI_Init` on.
pub fn continue_from_real_time() {
    if READ_A_REAL_CLOCK.load(Relaxed) {
        let next_second = |clock| rustix::time::clock_gettime(clock).tv_sec + 1;
        board::get().calendar_origin.fetch_max(next_second(ClockId::Realtime), Relaxed);
        board::get().monotonic_origin.fetch_max(next_second(ClockId::Boottime), Relaxed);
    }
}

/// What `clock` reads at date zero.
pub fn origin(clock: clockid_t) -> i64 {
    let seconds = match clock {
        libc::CLOCK_REALTIME | libc::CLOCK_REALTIME_COARSE | libc::CLOCK_TAI => {
            board::get().calendar_origin.load(Relaxed)
        }
        ..0 | libc::CLOCK_PROCESS_CPUTIME_ID | libc::CLOCK_THREAD_CPUTIME_ID => 0,
        _ => board::get().monotonic_origin.load(Relaxed),
    };
    seconds * SECOND
}

/// While one thread is in an MPI call, the others see the clock stand still.
pub fn date(context: &'static Context) -> Seconds {
    if let Some(inside) = gate::enter_aside(context) {
        context.set_date(crate::rank::read_clock(&inside));
    }
    context.date()
}

/// `None` if no rank is asking.
fn read(clock: clockid_t) -> Option<i64> {
    let Some(context) = calling_rank() else {
        READ_A_REAL_CLOCK.store(true, Relaxed);
        return None;
    };
    Some(((date(context).0 * SECOND as f64).round() as i64).saturating_add(origin(clock)))
}

pub fn really_read(clock: clockid_t) -> Option<i64> {
    let mut time = to_timespec(0);
    // SAFETY: `time` is writable.
    (unsafe { real_clock_gettime(clock, &mut time) } == 0).then(|| from_timespec(&time))
}

unsafe fn real_clock_gettime(clock: clockid_t, time: *mut timespec) -> c_int {
    // SAFETY: the caller's arguments, unchanged.
    unsafe { next!(clock_gettime: fn(clockid_t, *mut timespec) -> c_int)(clock, time) }
}

pub fn to_timespec(reading: i64) -> timespec {
    timespec { tv_sec: reading / SECOND, tv_nsec: reading % SECOND }
}

pub fn from_timespec(time: &timespec) -> i64 {
    time.tv_sec.saturating_mul(SECOND).saturating_add(time.tv_nsec)
}

fn to_timeval(reading: i64) -> timeval {
    timeval { tv_sec: reading / SECOND, tv_usec: reading % SECOND / 1000 }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn clock_gettime(clock: clockid_t, time: *mut timespec) -> c_int {
    // SAFETY: the caller passes a writable `time`. The real call rejects an unknown clock.
    unsafe {
        let is_common = matches!(clock, libc::CLOCK_REALTIME | libc::CLOCK_MONOTONIC);
        if !is_common && real_clock_gettime(clock, time) != 0 {
            return -1;
        }
        let Some(reading) = read(clock) else { return real_clock_gettime(clock, time) };
        time.write(to_timespec(reading));
    }
    0
}

fn calendar() -> i64 {
    read(libc::CLOCK_REALTIME).or_else(|| really_read(libc::CLOCK_REALTIME)).unwrap_or(0)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn gettimeofday(
    time: Option<&mut timeval>,
    zone: Option<&mut [c_int; 2]>,
) -> c_int {
    time.into_iter().for_each(|time| *time = to_timeval(calendar()));
    zone.into_iter().for_each(|zone| *zone = [0, 0]);
    0
}

#[unsafe(no_mangle)]
unsafe extern "C" fn time(copy: Option<&mut time_t>) -> time_t {
    let seconds = calendar() / SECOND;
    copy.into_iter().for_each(|copy| *copy = seconds);
    seconds
}

#[unsafe(no_mangle)]
unsafe extern "C" fn timespec_get(time: &mut timespec, base: c_int) -> c_int {
    const TIME_UTC: c_int = 1;
    if base != TIME_UTC {
        return 0;
    }
    *time = to_timespec(calendar());
    base
}

#[unsafe(no_mangle)]
unsafe extern "C" fn clock() -> clock_t {
    let cpu = libc::CLOCK_PROCESS_CPUTIME_ID;
    read(cpu).or_else(|| really_read(cpu)).map_or(-1, |reading| reading / 1000)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn getrusage(who: c_int, usage: *mut libc::rusage) -> c_int {
    // SAFETY: the caller's arguments, unchanged; `usage` is writable if the real call succeeds.
    unsafe {
        let result = next!(getrusage: fn(c_int, *mut c_void) -> c_int)(who, usage.cast());
        let is_own = result == 0 && who != libc::RUSAGE_CHILDREN;
        if let Some(reading) = is_own.then(|| read(libc::CLOCK_PROCESS_CPUTIME_ID)).flatten() {
            ((*usage).ru_utime, (*usage).ru_stime) = (to_timeval(reading), to_timeval(0));
        }
        result
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn times(usage: *mut libc::tms) -> clock_t {
    // SAFETY: the caller's argument, unchanged, which is null or writable.
    let (real, usage) =
        unsafe { (next!(times: fn(*mut libc::tms) -> clock_t)(usage), usage.as_mut()) };
    let Some(reading) = read(libc::CLOCK_PROCESS_CPUTIME_ID) else { return real };
    let tick = SECOND / rustix::param::clock_ticks_per_second() as i64;
    if let Some(usage) = usage {
        (usage.tms_utime, usage.tms_stime) = (reading / tick, 0);
    }
    (reading + origin(libc::CLOCK_MONOTONIC)) / tick
}
