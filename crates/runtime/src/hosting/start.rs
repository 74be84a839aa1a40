//! Takes over a process before its `main`, and gives it its part in the run.
//!
//! The launcher's process becomes the engine. A process that it started, however indirectly, is a
//! rank from its start if its executable calls MPI, and otherwise from its first MPI call, if any.

use std::ffi::{c_char, c_int, c_void};
use std::ptr;
use std::sync::Once;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};

use mpirage_base::{Diagnostic, Seconds};
use mpirage_simulation::{JOB_VARIABLE, SEAT_VARIABLE};

use super::context::{Context, Mode};
use super::image::Executable;
use super::interpose::{clocks, next, output, streams};
use super::{
    board, choice, conductor, crash, environment, gate, meter, openmp, processes, profilers, solo,
};

/// What the other ranks get, after one has failed, to say why: often only rank 0 does.
const GRACE: Seconds = Seconds(0.01);

static STACK_TOP: AtomicUsize = AtomicUsize::new(0);
static MAY_BECOME_A_RANK: AtomicBool = AtomicBool::new(false);

/// For a debugger: the rank that is running, or -1.
#[unsafe(export_name = "mpirage_rank")]
pub static RANK_FOR_DEBUGGER: std::sync::atomic::AtomicI32 = std::sync::atomic::AtomicI32::new(-1);

pub type Main = unsafe extern "C" fn(c_int, *mut *mut c_char, *mut *mut c_char) -> c_int;

#[derive(Clone, Copy)]
pub struct Program {
    pub main: Main,
    pub arguments: &'static [*mut c_char],
}

unsafe extern "C" {
    fn on_exit(handler: extern "C" fn(c_int, *mut c_void), argument: *mut c_void) -> c_int;
}

#[cfg_attr(not(test), unsafe(no_mangle))]
#[cfg_attr(test, allow(dead_code))]
unsafe extern "C-unwind" fn __libc_start_main(
    main: Main,
    count: c_int,
    arguments: *mut *mut c_char,
    init: usize,
    fini: usize,
    loader_fini: usize,
    stack_top: usize,
) -> c_int {
    STACK_TOP.store(stack_top, Relaxed);
    // SAFETY: the kernel put `count` pointers there.
    let all = unsafe { std::slice::from_raw_parts(arguments, count as usize) };
    let real = next!(__libc_start_main: fn(Main, c_int, *mut *mut c_char, usize, usize, usize, usize) -> c_int);
    // Forks come after that look-up, so that no rank repeats it.
    take_part(Program { main, arguments: all });
    // SAFETY: the caller's arguments, unchanged.
    unsafe { real(main, count, arguments, init, fini, loader_fini, stack_top) }
}

/// The linker marks this library to be initialised before all others. So a rank's process can be
/// forked before another library's constructor has run, and then runs it itself, as if it had been
/// started anew. With no such library, the later the fork, the less each rank has to repeat.
#[cfg_attr(not(test), unsafe(link_section = ".init_array"))]
#[used]
static AT_LOAD: extern "C" fn(c_int, *mut *mut c_char, *mut *mut c_char) = at_load;

extern "C" fn at_load(_: c_int, arguments: *mut *mut c_char, variables: *mut *mut c_char) {
    // SAFETY: the C library would set it to the same, in its turn.
    unsafe {
        if environment::environ.is_null() {
            environment::environ = variables;
        }
    }
    let job = environment::get(JOB_VARIABLE);
    if job.or(environment::get(SEAT_VARIABLE)).is_some() {
        profilers::put_first(arguments);
    }
    if job.is_some() && !choice::starts_plainly() {
        conduct(None);
    }
    MAY_BECOME_A_RANK.store(true, Relaxed);
}

/// Returns only in a process that is to run the program's `main` as usual.
fn take_part(program: Program) {
    conduct(Some(program));
    watch_exit();
    // A library's constructor may have called MPI already.
    if may_become_a_rank() && is_rank_from_the_start() {
        become_a_rank();
    }
}

/// Returns at once unless this is the launcher's process.
fn conduct(program: Option<Program>) {
    if let Some(job) = environment::get(JOB_VARIABLE) {
        MAY_BECOME_A_RANK.store(false, Relaxed);
        conductor::conduct(job, program).unwrap_or_else(|error| fail(&error));
        MAY_BECOME_A_RANK.store(true, Relaxed);
    }
}

pub fn is_rank_from_the_start() -> bool {
    Executable::get().is_some_and(|executable| executable.calls_mpi)
}

/// The earlier this is called, the more of the program's exit handlers run before ours.
fn watch_exit() {
    static ONCE: Once = Once::new();
    // SAFETY: the handler is a function of this library, which is never unloaded.
    ONCE.call_once(|| _ = unsafe { on_exit(at_exit, ptr::null_mut()) });
}

/// The part of becoming a rank that is the same for all, and so may come before the fork.
pub fn equip() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| {
        choice::refuse_open_mpi().unwrap_or_else(|error| fail(&error));
        streams::capture(Executable::get());
        openmp::prepare(Executable::get());
        crash::catch();
        watch_exit();
        // SAFETY: the handler is a function of this library, which is never unloaded.
        unsafe { libc::pthread_atfork(None, None, Some(in_forked_child)) };
    });
}

#[cold]
pub fn become_a_rank() -> &'static Context {
    MAY_BECOME_A_RANK.store(false, Relaxed);
    equip();
    let rank = processes::join().transpose().unwrap_or_else(solo::start);
    let context = Box::leak(Box::new(Context::new(rank.unwrap_or_else(|error| fail(&error)))));
    RANK_FOR_DEBUGGER.store(context.rank.0 as i32, Relaxed);
    clocks::continue_from_real_time();
    meter::switch(board::get().measures_compute);
    meter::resume();
    Context::set_running(Some(context));
    context
}

/// A rank's child is an ordinary process.
extern "C" fn in_forked_child() {
    Context::set_running(None);
}

extern "C" fn at_exit(status: c_int, _: *mut c_void) {
    if let Some(context) = Context::running() {
        finish(context, status);
    }
}

/// The last thing that a rank does, once its exit handlers have run.
pub fn finish(context: &'static Context, status: c_int) {
    if let Some(inside) = gate::enter_aside(context) {
        if status != 0 && context.last_call.get().0 != "MPI_Finalize" {
            crate::rank::sleep(&inside, GRACE);
        }
        crate::rank::end(&inside);
        context.ended.store(true, Relaxed);
        output::flush(context);
        if Mode::get() == Mode::Solo {
            solo::end();
        } else if status != 0 {
            crash::record_exit();
        }
    }
    output::flush(context);
}

pub fn may_become_a_rank() -> bool {
    MAY_BECOME_A_RANK.load(Relaxed)
}

pub fn stack_top() -> usize {
    STACK_TOP.load(Relaxed)
}

pub fn fail(error: &Diagnostic) -> ! {
    mpirage_base::say(&format!("{error}\n"));
    exit(error.status())
}

/// Leaves the program's exit handlers alone: they are the ranks' to run.
pub fn exit(status: u8) -> ! {
    // SAFETY: neither has a precondition.
    unsafe {
        libc::fflush(ptr::null_mut());
        libc::_exit(status.into())
    }
}
