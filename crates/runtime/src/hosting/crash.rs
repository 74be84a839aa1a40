//! Catches the signals that end a rank, and records where it was.

use std::cell::Cell;
use std::ffi::{c_int, c_void};
use std::sync::Once;
use std::{mem, ptr};

use super::context::{Context, Mode};
use super::failure::Trail;
use super::memory::Mapping;
use super::{board, coroutines, interpose, processes, sites, solo};

const FATAL: [c_int; 6] =
    [libc::SIGSEGV, libc::SIGBUS, libc::SIGFPE, libc::SIGILL, libc::SIGABRT, libc::SIGTRAP];
const HANDLER_STACK: usize = 256 << 10;
/// A fault this near to the stack pointer is the stack running out.
const NEAR: usize = 64 << 10;

const ENGINE_CRASHED: &str = "error: the simulation crashed, most likely as a rank wrote to memory \
    that is not its own\n help: use --hosting processes, which keeps the ranks apart\n";

thread_local! {
    /// Of a thread that the program has created.
    static STACK_TOP: Cell<Option<usize>> = const { Cell::new(None) };
}

/// Where a thread's signal handlers run, since its own stack may have run out.
pub struct HandlerStack {
    _memory: Mapping,
}

impl HandlerStack {
    /// For a new thread, whose frames will lie below `stack_top`.
    pub fn for_thread(stack_top: usize) -> Option<Self> {
        STACK_TOP.set(Some(stack_top));
        Self::install()
    }

    /// `None` if the thread has one already.
    fn install() -> Option<Self> {
        let memory = Mapping::private(HANDLER_STACK).ok()?;
        let mut present = Self::NONE;
        let own =
            libc::stack_t { ss_sp: memory.as_ptr().cast(), ss_flags: 0, ss_size: memory.len() };
        // SAFETY: the memory stays until the stack is withdrawn.
        unsafe {
            libc::sigaltstack(ptr::null(), &mut present);
            let is_ours = present.ss_flags == libc::SS_DISABLE
                && libc::sigaltstack(&own, ptr::null_mut()) == 0;
            is_ours.then(|| Self { _memory: memory })
        }
    }

    const NONE: libc::stack_t =
        libc::stack_t { ss_sp: ptr::null_mut(), ss_flags: libc::SS_DISABLE, ss_size: 0 };
}

impl Drop for HandlerStack {
    fn drop(&mut self) {
        // SAFETY: withdrawing the stack has no precondition.
        unsafe { libc::sigaltstack(&Self::NONE, ptr::null_mut()) };
    }
}

/// Leaves alone the signals that the program already handles, as a sanitizer does.
pub fn catch() {
    static STACK: Once = Once::new();
    STACK.call_once(|| mem::forget(HandlerStack::install()));
    catch_in_place_of(libc::SIG_DFL);
}

/// gfortran's start-up code sets one handler for all these, whose report would not name the rank.
pub const TAKEN_BY_GFORTRAN: [c_int; 10] = {
    let [a, b, c, d, e, f] = FATAL;
    [a, b, c, d, e, f, libc::SIGQUIT, libc::SIGSYS, libc::SIGXCPU, libc::SIGXFSZ]
};

pub fn catch_in_place_of_gfortran() {
    let suspect = action_of(libc::SIGXFSZ).sa_sigaction;
    let is_suspect = |&signal: &c_int| action_of(signal).sa_sigaction == suspect;
    if suspect > libc::SIG_IGN && TAKEN_BY_GFORTRAN.iter().all(is_suspect) {
        catch_in_place_of(suspect);
    }
}

fn action_of(signal: c_int) -> libc::sigaction {
    // SAFETY: all zeroes is a valid action, which the call fills.
    unsafe {
        let mut action = mem::zeroed();
        libc::sigaction(signal, ptr::null(), &mut action);
        action
    }
}

fn catch_in_place_of(handler: usize) {
    for signal in FATAL {
        let mut action = action_of(signal);
        if action.sa_sigaction == handler {
            action.sa_sigaction = on_signal as *const () as usize;
            action.sa_flags =
                libc::SA_SIGINFO | libc::SA_ONSTACK | libc::SA_NODEFER | libc::SA_RESETHAND;
            // SAFETY: `on_signal` takes what `SA_SIGINFO` passes.
            unsafe { libc::sigaction(signal, &action, ptr::null_mut()) };
        }
    }
}

extern "C" fn on_signal(signal: c_int, info: *mut libc::siginfo_t, machine: *mut c_void) {
    if let Some(context) = Context::of_this_thread().filter(|_| processes::has_turn()) {
        // SAFETY: the kernel passes both to a handler with `SA_SIGINFO`.
        let (fault, (instruction, stack)) =
            unsafe { ((*info).si_addr() as usize, registers(&*machine.cast())) };
        let mut trail = Trail::default();
        trail.signal = signal;
        trail.in_other_thread = STACK_TOP.get().is_some();
        trail.overflowed = signal == libc::SIGSEGV && is_past_the_stack(fault, stack);
        // The first frame is given as it would be if the instruction were a call.
        trail.push(sites::site_of(instruction + 1));
        leave_trail(trail);
        // The stack may be too damaged to walk, so what is known has been recorded first.
        follow_callers(&mut trail);
        leave_trail(trail);
        interpose::output::flush(context);
        match Mode::get() {
            Mode::Coroutines => coroutines::leave(128 + signal),
            Mode::Solo => solo::report_crash(context),
            Mode::Processes => {}
        }
    } else if Mode::get() == Mode::Coroutines {
        let _ = rustix::io::write(std::io::stderr(), ENGINE_CRASHED.as_bytes());
    }
    // SAFETY: the default action is back, and ends the process as it would have.
    unsafe { libc::raise(signal) };
}

/// A large frame moves the stack pointer first, and may then touch any part of itself.
fn is_past_the_stack(fault: usize, stack_pointer: usize) -> bool {
    let frame_end = match Mode::get() {
        Mode::Coroutines => coroutines::stack_top(),
        Mode::Processes | Mode::Solo => {
            STACK_TOP.get().unwrap_or(super::start::stack_top()).min(stack_pointer + (1 << 32))
        }
    };
    (stack_pointer.saturating_sub(NEAR)..frame_end.max(stack_pointer + 1)).contains(&fault)
}

#[cfg(target_arch = "x86_64")]
fn registers(machine: &libc::ucontext_t) -> (usize, usize) {
    let register = |name: c_int| machine.uc_mcontext.gregs[name as usize] as usize;
    (register(libc::REG_RIP), register(libc::REG_RSP))
}

#[cfg(target_arch = "aarch64")]
fn registers(machine: &libc::ucontext_t) -> (usize, usize) {
    (machine.uc_mcontext.pc as usize, machine.uc_mcontext.sp as usize)
}

/// Records who called `exit`.
pub fn record_exit() {
    let mut trail = Trail::default();
    follow_callers(&mut trail);
    leave_trail(trail);
}

fn leave_trail(trail: Trail) {
    // SAFETY: the caller has the turn.
    unsafe { *board::get().trail.get() = trail };
}

fn follow_callers(trail: &mut Trail) {
    type Visit = extern "C" fn(*mut c_void, *mut c_void) -> c_int;
    unsafe extern "C" {
        fn _Unwind_Backtrace(visit: Visit, trail: *mut c_void) -> c_int;
        fn _Unwind_GetIP(frame: *mut c_void) -> usize;
    }
    extern "C" fn visit(frame: *mut c_void, trail: *mut c_void) -> c_int {
        const STOP: c_int = 4;
        // SAFETY: the unwinder passed this frame, and the trail that it was given.
        let (address, trail) = unsafe { (_Unwind_GetIP(frame), &mut *trail.cast::<Trail>()) };
        let is_ours = super::image::Loaded::ours().extent().contains(&address);
        if is_ours || trail.push(sites::site_of(address)) { 0 } else { STOP }
    }
    // SAFETY: `visit` has the signature that the unwinder calls.
    unsafe { _Unwind_Backtrace(visit, ptr::from_mut(trail).cast()) };
}
