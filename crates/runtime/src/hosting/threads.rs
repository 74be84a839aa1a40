//! Follows the threads of a rank that is a process, to bill their CPU time.
//!
//! A lane is a succession of threads, each created after the one before was joined. Lanes run side
//! by side, so a loop that creates and joins four threads is four wide, however long it is.

use std::ffi::{c_int, c_void};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use libc::{clockid_t, pthread_attr_t, pthread_t};
use rustix::time::{ClockId, Timespec};
use smallvec::SmallVec;

use super::context::{self, Context, Mode};
use super::crash::HandlerStack;
use super::interpose::next;
use super::processes::while_unpinned;
use super::{gate, meter};

/// The most that falling asleep and waking up is taken to cost. A thread that spends more in one
/// wait is working, on OpenMP's tasks for example.
const LONGEST_WAIT: i64 = 100_000;

static LANES: Mutex<Vec<Lane>> = Mutex::new(Vec::new());
static METERED: AtomicBool = AtomicBool::new(false);
static LEAD_IS_JOINING: AtomicBool = AtomicBool::new(false);

#[derive(Default)]
struct Lane {
    state: State,
    thread: usize,
    /// What the thread's clock read when its time was last counted.
    counted: i64,
    unbilled: i64,
    /// How much more of its CPU time is free, while it waits for other threads.
    allowance: i64,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum State {
    #[default]
    Free,
    Starting,
    Running(clockid_t),
    Finished,
}

impl Lane {
    fn adopt_this_thread(&mut self, counted: i64) {
        let mut clock = 0;
        // SAFETY: the thread is alive, and `clock` is writable.
        unsafe { libc::pthread_getcpuclockid(libc::pthread_self(), &mut clock) };
        *self = Self {
            state: State::Running(clock),
            thread: current(),
            counted,
            allowance: 0,
            ..*self
        };
    }

    fn count(&mut self) {
        let State::Running(clock) = self.state else { return };
        if let Some(now) = super::interpose::clocks::really_read(clock) {
            let spent = now - std::mem::replace(&mut self.counted, now);
            let free = spent.min(self.allowance);
            self.allowance -= free;
            self.unbilled += spent - free;
        }
    }
}

fn lanes() -> MutexGuard<'static, Vec<Lane>> {
    LANES.lock().unwrap_or_else(PoisonError::into_inner)
}

#[inline]
pub fn current() -> usize {
    // SAFETY: it has no precondition.
    unsafe { libc::pthread_self() as usize }
}

/// Whether the rank has created a thread.
#[inline]
pub fn are_metered() -> bool {
    METERED.load(Relaxed)
}

pub fn lead_is_joining() -> bool {
    LEAD_IS_JOINING.load(Relaxed)
}

/// The nanoseconds of each lane since the last call.
pub fn take_times() -> SmallVec<[i64; 16]> {
    let take = |lane: &mut Lane| {
        lane.count();
        // A detached thread is never joined.
        if lane.state == State::Finished {
            lane.state = State::Free;
        }
        std::mem::take(&mut lane.unbilled)
    };
    lanes().iter_mut().map(take).collect()
}

/// This thread has been in the library. The others went on with the program.
pub fn skip_own_time() {
    with_own_lane(|lane| lane.counted = meter::read(ClockId::ThreadCPUTime));
}

/// Whether this thread waits for others from now on.
pub fn set_waiting(is_waiting: bool) {
    if meter::is_on() && are_metered() {
        with_own_lane(|lane| {
            lane.count();
            lane.allowance = if is_waiting { LONGEST_WAIT } else { 0 };
        });
    }
}

fn with_own_lane(change: impl FnOnce(&mut Lane)) {
    let thread = current();
    let is_own =
        |lane: &&mut Lane| lane.thread == thread && matches!(lane.state, State::Running(_));
    if let Some(lane) = lanes().iter_mut().find(is_own) {
        change(lane);
    }
}

pub fn really_sleep(duration: Duration) {
    if let Ok(duration) = Timespec::try_from(duration) {
        let _ = rustix::thread::nanosleep(&duration);
    }
}

type Routine = extern "C-unwind" fn(*mut c_void) -> *mut c_void;

struct Start {
    routine: Routine,
    argument: *mut c_void,
    lane: usize,
}

/// Whether a thread created now is the program's. Before a process first calls MPI, it may be.
fn is_the_programs() -> bool {
    match Context::running() {
        Some(context) => Mode::get() != Mode::Coroutines && !gate::is_ours(context),
        None => super::start::may_become_a_rank(),
    }
}

fn reserve_lane() -> usize {
    let mut lanes = lanes();
    if !METERED.swap(true, Relaxed) {
        let burst = if Context::running().is_some() { meter::burst_so_far() } else { 0 };
        lanes.push(Lane::default());
        lanes[0].adopt_this_thread(meter::read(ClockId::ThreadCPUTime) - burst);
    }
    let free = lanes.iter().position(|lane| lane.state == State::Free).unwrap_or_else(|| {
        lanes.push(Lane::default());
        lanes.len() - 1
    });
    (lanes[free].state, lanes[free].thread) = (State::Starting, 0);
    free
}

#[unsafe(no_mangle)]
unsafe extern "C" fn pthread_create(
    thread: *mut pthread_t,
    attributes: *const pthread_attr_t,
    routine: Routine,
    argument: *mut c_void,
) -> c_int {
    let real = next!(pthread_create: fn(*mut pthread_t, *const pthread_attr_t, Routine, *mut c_void) -> c_int);
    let create = |routine, argument| {
        // SAFETY: the caller's arguments, and a routine with the argument that it takes.
        while_unpinned(|| unsafe { real(thread, attributes, routine, argument) })
    };
    if !is_the_programs() {
        return create(routine, argument);
    }
    let lane = reserve_lane();
    let start = Box::into_raw(Box::new(Start { routine, argument, lane }));
    let error = create(run, start.cast());
    if error != 0 {
        // SAFETY: no thread took it.
        drop(unsafe { Box::from_raw(start) });
        lanes()[lane].state = State::Free;
    }
    error
}

/// `pthread_exit` unwinds through this.
extern "C-unwind" fn run(start: *mut c_void) -> *mut c_void {
    let start = begin(start);
    (start.routine)(start.argument)
}

fn begin(start: *mut c_void) -> Start {
    struct Ending {
        lane: usize,
        _handler_stack: Option<HandlerStack>,
    }
    impl Drop for Ending {
        fn drop(&mut self) {
            let lane = &mut lanes()[self.lane];
            lane.count();
            lane.state = State::Finished;
        }
    }
    thread_local!(static ENDING: std::cell::OnceCell<Ending> = const { std::cell::OnceCell::new() });

    // SAFETY: `pthread_create` boxed it for this thread.
    let start = *unsafe { Box::from_raw(start.cast::<Start>()) };
    let _handler_stack = HandlerStack::for_thread((&raw const start).addr());
    ENDING.with(|ending| _ = ending.set(Ending { lane: start.lane, _handler_stack }));
    lanes()[start.lane].adopt_this_thread(meter::read(ClockId::ThreadCPUTime));
    start
}

#[unsafe(no_mangle)]
unsafe extern "C-unwind" fn pthread_join(thread: pthread_t, result: *mut *mut c_void) -> c_int {
    let is_lead = context::is_lead_thread();
    LEAD_IS_JOINING.fetch_or(is_lead, Relaxed);
    // SAFETY: the caller's arguments, unchanged.
    let error =
        unsafe { next!(pthread_join: fn(pthread_t, *mut *mut c_void) -> c_int)(thread, result) };
    LEAD_IS_JOINING.fetch_and(!is_lead, Relaxed);
    let is_joined =
        |lane: &&mut Lane| lane.thread == thread as usize && lane.state == State::Finished;
    if let Some(lane) = lanes().iter_mut().find(is_joined) {
        lane.state = State::Free;
    }
    error
}
