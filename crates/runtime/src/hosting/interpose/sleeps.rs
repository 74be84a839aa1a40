//! Sleeps pass in simulated time, and deadlines are read on the simulated clocks.
//!
//! A rank has one date, which follows its lead thread: the one that makes its MPI calls. Any other
//! thread sleeps in real time, and moves the date only if the lead thread is waiting to join.

use std::ffi::{c_int, c_long, c_uint, c_void};
use std::ptr;
use std::time::Duration;

use libc::{clockid_t, timespec};
use mpirage_base::Seconds;

use super::clocks::{self, SECOND, from_timespec, to_timespec};
use super::{calling_rank, next};
use crate::hosting::context::{self, Context};
use crate::hosting::{gate, threads};

/// A lead thread that sleeps may be waiting for the others, which need real time to get on.
const LONGEST_COURTESY: Duration = Duration::from_millis(10);

fn seconds(nanoseconds: i64) -> Seconds {
    Seconds(nanoseconds as f64 / SECOND as f64)
}

/// False if no rank is asking.
fn sleep_for(nanoseconds: i64) -> bool {
    let Some(context) = calling_rank() else { return false };
    if !context::is_lead_thread() {
        let end = clocks::date(context) + seconds(nanoseconds);
        let real_sleep = next!(nanosleep: fn(*const timespec, *mut timespec) -> c_int);
        // SAFETY: the duration is readable. Unlike a system call, this lets the thread be cancelled.
        unsafe { real_sleep(&to_timespec(nanoseconds.max(0)), ptr::null_mut()) };
        reach(context, end);
    } else if let Some(inside) = gate::enter_aside(context) {
        crate::rank::sleep(&inside, seconds(nanoseconds.max(0)));
        if threads::are_metered() {
            drop(inside);
            threads::really_sleep(
                Duration::from_nanos(nanoseconds.max(0) as u64).min(LONGEST_COURTESY),
            );
        }
    }
    true
}

/// This thread has waited until `date`.
fn reach(context: &'static Context, date: Seconds) {
    if (context::is_lead_thread() || threads::lead_is_joining())
        && let Some(inside) = gate::enter_aside(context)
    {
        let left = date - crate::rank::read_clock(&inside);
        if left > Seconds::ZERO {
            crate::rank::sleep(&inside, left);
        }
    }
}

fn valid(time: *const timespec) -> Option<i64> {
    // SAFETY: the functions here take a time that is null or readable.
    let time = unsafe { time.as_ref() }?;
    (time.tv_sec >= 0 && (0..SECOND).contains(&time.tv_nsec)).then(|| from_timespec(time))
}

/// The simulated date of `deadline`, and the nanoseconds that are left until then.
fn until(context: &'static Context, clock: clockid_t, deadline: i64) -> (Seconds, i64) {
    let date = seconds(deadline - clocks::origin(clock));
    (date, (((date - clocks::date(context)).0 * SECOND as f64).ceil() as i64).max(0))
}

/// Defines a function that sleeps for `$duration`, if that is `Some`, and then gives 0.
macro_rules! sleeps {
    ($($name:ident($($argument:ident: $type:ty),*) -> $result:ty = $duration:expr;)*) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "C-unwind" fn $name($($argument: $type),*) -> $result {
            if $duration.is_some_and(sleep_for) {
                return 0;
            }
            // SAFETY: the caller's arguments, unchanged.
            unsafe { next!($name: fn($($type),*) -> $result)($($argument),*) }
        }
    )*};
}

sleeps! {
    sleep(whole: c_uint) -> c_uint = Some(i64::from(whole) * SECOND);
    usleep(microseconds: c_uint) -> c_int = Some(i64::from(microseconds) * 1000);
    nanosleep(duration: *const timespec, left: *mut timespec) -> c_int = valid(duration);
    thrd_sleep(duration: *const timespec, left: *mut timespec) -> c_int = valid(duration);
    clock_nanosleep(clock: clockid_t, flags: c_int, time: *const timespec, left: *mut timespec) -> c_int =
        duration_of(clock, flags, time);
    poll(files: *mut c_void, count: libc::nfds_t, milliseconds: c_int) -> c_int =
        (count == 0 && milliseconds > 0).then(|| i64::from(milliseconds) * 1_000_000);
    select(count: c_int, read: *mut c_void, write: *mut c_void, except: *mut c_void, time: *mut libc::timeval) -> c_int =
        (count == 0).then(|| timeout_of(time)).flatten();
}

/// Not a reference, since the real `select` writes the time that is left.
fn timeout_of(time: *mut libc::timeval) -> Option<i64> {
    // SAFETY: `select` takes a time that is null or readable.
    let libc::timeval { tv_sec, tv_usec } = *unsafe { time.as_ref() }?;
    Some(tv_sec.saturating_mul(SECOND).saturating_add(tv_usec.saturating_mul(1000)))
}

fn duration_of(clock: clockid_t, flags: c_int, time: *const timespec) -> Option<i64> {
    match flags & libc::TIMER_ABSTIME {
        0 => valid(time),
        _ => Some(until(calling_rank()?, clock, valid(time)?).1),
    }
}

/// Calls `wait` with the real deadline that is as far away as the simulated one. `wait` also says
/// whether it timed out.
fn wait_until<T>(deadline: *const timespec, wait: impl FnOnce(*const timespec) -> (T, bool)) -> T {
    let Some((context, deadline)) = calling_rank().zip(valid(deadline)) else {
        return wait(deadline).0;
    };
    // A condition variable does not tell its clock, but only the calendar has counted 30 years.
    let is_calendar = deadline > 1_000_000_000 * SECOND;
    let clock = if is_calendar { libc::CLOCK_REALTIME } else { libc::CLOCK_MONOTONIC };
    let (date, left) = until(context, clock, deadline);
    let real = to_timespec(clocks::really_read(clock).unwrap_or(0).saturating_add(left));
    let (result, timed_out) = wait(&real);
    if timed_out {
        let error = std::io::Error::last_os_error().raw_os_error().unwrap_or(0);
        reach(context, date);
        // SAFETY: `errno` is always writable.
        unsafe { *libc::__errno_location() = error };
    }
    result
}

fn timed_out(result: c_long) -> bool {
    let error = || std::io::Error::last_os_error().raw_os_error();
    result == c_long::from(libc::ETIMEDOUT) || result == -1 && error() == Some(libc::ETIMEDOUT)
}

/// Defines functions whose last argument, left out here, is a deadline.
macro_rules! waits {
    ($($name:ident($($argument:ident: $type:ty),*);)*) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "C-unwind" fn $name($($argument: $type,)* deadline: *const timespec) -> c_int {
            wait_until(deadline, |deadline| {
                let real = next!($name: fn($($type,)* *const timespec) -> c_int);
                // SAFETY: the caller's arguments, with a deadline that is as valid as its own.
                let result = unsafe { real($($argument,)* deadline) };
                (result, timed_out(result.into()))
            })
        }
    )*};
}

waits! {
    pthread_cond_timedwait(condition: *mut c_void, mutex: *mut c_void);
    pthread_cond_clockwait(condition: *mut c_void, mutex: *mut c_void, clock: clockid_t);
    pthread_mutex_timedlock(mutex: *mut c_void);
    pthread_mutex_clocklock(mutex: *mut c_void, clock: clockid_t);
    pthread_rwlock_timedrdlock(lock: *mut c_void);
    pthread_rwlock_timedwrlock(lock: *mut c_void);
    pthread_rwlock_clockrdlock(lock: *mut c_void, clock: clockid_t);
    pthread_rwlock_clockwrlock(lock: *mut c_void, clock: clockid_t);
    pthread_timedjoin_np(thread: libc::pthread_t, result: *mut c_void);
    sem_timedwait(semaphore: *mut c_void);
    sem_clockwait(semaphore: *mut c_void, clock: clockid_t);
}

/// `std::future` and Rust's locks give their deadlines straight to the kernel.
#[unsafe(no_mangle)]
unsafe extern "C" fn syscall(
    number: c_long,
    address: c_long,
    operation: c_long,
    value: c_long,
    time: *const timespec,
    fifth: c_long,
    sixth: c_long,
) -> c_long {
    let real = next!(syscall: fn(c_long, c_long, c_long, c_long, *const timespec, c_long, c_long) -> c_long);
    let call = |time| {
        // SAFETY: the caller's arguments; the kernel ignores those that it did not pass.
        let result = unsafe { real(number, address, operation, value, time, fifth, sixth) };
        (result, result == -1 && timed_out(result))
    };
    let command = operation as c_int & libc::FUTEX_CMD_MASK;
    let has_deadline = number == libc::SYS_futex && command == libc::FUTEX_WAIT_BITSET;
    if has_deadline && !time.is_null() { wait_until(time, call) } else { call(time).0 }
}
