//! Gives OpenMP the rank's share of its host, and keeps its threads' waits off the bill.
//!
//! On a real host, each thread has a core and spins between parallel regions. Here it must sleep,
//! and sleeping and waking take far more CPU time than a short region does. So the executable's
//! calls to GCC's OpenMP library are redirected, to mark where the program's own code runs.

use std::ffi::{c_int, c_long, c_uint, c_void};
use std::sync::OnceLock;

use super::image::{self, Executable};
use super::interpose::next;
use super::{environment, threads};

static SET_NUM_THREADS: OnceLock<usize> = OnceLock::new();

pub fn prepare(executable: Option<&Executable>) {
    let Some(set) = image::address_of(c"omp_set_num_threads") else { return };
    if environment::get("OMP_NUM_THREADS").is_none() {
        SET_NUM_THREADS.get_or_init(|| set);
    }
    // If this fails, the waits are billed.
    let _ = executable.map(|executable| executable.redirect(version_of));
}

pub fn default_to(threads: u32) {
    if let Some(&set) = SET_NUM_THREADS.get() {
        // SAFETY: this is the function's signature in the OpenMP standard.
        let set = unsafe { std::mem::transmute::<usize, extern "C" fn(c_int)>(set) };
        set(threads as c_int);
    }
}

type Body = unsafe extern "C-unwind" fn(*mut c_void);

struct Region {
    body: Body,
    data: *mut c_void,
}

unsafe extern "C-unwind" fn run_body(region: *mut c_void) {
    threads::set_waiting(false);
    // SAFETY: the region lives until all its threads have run it.
    unsafe {
        let Region { body, data } = *region.cast::<Region>();
        body(data);
    }
    threads::set_waiting(true);
}

fn waiting(wait: impl FnOnce()) {
    threads::set_waiting(true);
    wait();
    threads::set_waiting(false);
}

/// The functions that run a region, with their arguments after its body and data; and those that
/// wait inside one.
macro_rules! redirected {
    ($($region:ident($($argument:ident: $type:ty),*);)* [$($wait:ident),*]) => {
        fn version_of(name: &str) -> Option<*const ()> {
            $(if name == stringify!($region) {
                unsafe extern "C-unwind" fn version(body: Body, data: *mut c_void, $($argument: $type),*) {
                    let real = next!($region: fn(Body, *mut c_void, $($type),*) -> ());
                    let mut region = Region { body, data };
                    // SAFETY: the caller's arguments, with a body that runs the caller's.
                    waiting(|| unsafe { real(run_body, (&raw mut region).cast(), $($argument),*) });
                }
                return Some(version as _);
            })*
            $(if name == stringify!($wait) {
                unsafe extern "C-unwind" fn version() {
                    // SAFETY: the caller's own call.
                    waiting(|| unsafe { next!($wait: fn() -> ())() });
                }
                return Some(version as _);
            })*
            None
        }
    };
}

redirected! {
    GOMP_parallel(threads: c_uint, flags: c_uint);
    GOMP_parallel_sections(threads: c_uint, count: c_uint, flags: c_uint);
    GOMP_parallel_loop_nonmonotonic_dynamic(threads: c_uint, start: c_long, end: c_long, step: c_long, chunk: c_long, flags: c_uint);
    GOMP_parallel_loop_nonmonotonic_guided(threads: c_uint, start: c_long, end: c_long, step: c_long, chunk: c_long, flags: c_uint);
    GOMP_parallel_loop_maybe_nonmonotonic_runtime(threads: c_uint, start: c_long, end: c_long, step: c_long, flags: c_uint);
    [GOMP_barrier, GOMP_loop_end, GOMP_sections_end]
}
