//! Each coroutine's own version of the C library's functions that keep state.
//!
//! The executable's imports are pointed at these, so no other process or library is affected.

use std::ffi::{CStr, CString, c_char, c_int, c_long, c_uint, c_void};
use std::{mem, ptr};

use libc::{time_t, tm};
use mpirage_base::{Diagnostic, Result};
use mpirage_simulation::RANK_VARIABLE;

use super::life::{self, Handler};
use super::{Guest, options};
use crate::hosting::image::Executable;
use crate::hosting::{crash, processes, start};

/// It is made when a rank first needs it.
#[derive(Default)]
pub struct Private {
    pub handlers: Vec<Handler>,
    pub thread_handlers: Vec<Handler>,
    pub scan: options::Scan,
    random: Option<Box<Random>>,
    /// glibc's `drand48_data`, for which all zeroes is the start.
    rand48: [u64; 3],
    rest_of_tokens: *mut c_char,
    calendar: Option<Box<(tm, [c_char; 128])>>,
    thread_values: Vec<*mut c_void>,
    rank_as_text: Option<CString>,
}

/// glibc's `random_data`, and the table that it points into.
#[derive(Default)]
struct Random([usize; 6], [u32; 32]);

unsafe extern "C" {
    fn initstate_r(
        seed: c_uint,
        table: *mut [u32; 32],
        size: usize,
        data: *mut [usize; 6],
    ) -> c_int;
    fn srandom_r(seed: c_uint, data: *mut [usize; 6]) -> c_int;
    fn random_r(data: *mut [usize; 6], result: &mut i32) -> c_int;
    fn srand48_r(seed: c_long, data: &mut [u64; 3]) -> c_int;
    fn drand48_r(data: &mut [u64; 3], result: &mut f64) -> c_int;
    fn lrand48_r(data: &mut [u64; 3], result: &mut c_long) -> c_int;
    fn mrand48_r(data: &mut [u64; 3], result: &mut c_long) -> c_int;
    fn seed48_r(seed: *const u16, data: &mut [u64; 3]) -> c_int;
}

/// The borrow must end before the program's code runs again.
pub fn own() -> &'static mut Private {
    // SAFETY: only the running rank touches its state, and the callers here keep to the above.
    unsafe { &mut *Guest::running().private.get() }.get_or_insert_default()
}

fn version_of(name: &str) -> Option<*const ()> {
    Some(match name {
        "exit" => life::exit as _,
        "_exit" | "_Exit" | "quick_exit" => life::exit_at_once as _,
        "__cxa_atexit" => life::at_exit as _,
        "__cxa_thread_atexit" | "__cxa_thread_atexit_impl" => life::at_thread_exit as _,
        "on_exit" => life::on_exit as _,
        "getopt" => options::getopt as _,
        "__posix_getopt" => options::__posix_getopt as _,
        "getopt_long" => options::getopt_long as _,
        "getopt_long_only" => options::getopt_long_only as _,
        "rand" | "random" => random as _,
        "srand" | "srandom" => srandom as _,
        "srand48" => srand48 as _,
        "seed48" => seed48 as _,
        "drand48" => drand48 as _,
        "lrand48" => lrand48 as _,
        "mrand48" => mrand48 as _,
        "strtok" => strtok as _,
        "localtime" => localtime as _,
        "gmtime" => gmtime as _,
        "asctime" => asctime as _,
        "ctime" => ctime as _,
        "pthread_key_create" => create_key as _,
        "pthread_key_delete" => delete_key as _,
        "pthread_getspecific" => get_specific as _,
        "pthread_setspecific" => set_specific as _,
        "getenv" => getenv as _,
        "read" => read as _,
        "close" => close as _,
        "system" => system as _,
        _ => return None,
    })
}

/// For what only gfortran's library may import.
fn stand_in_for(name: &str) -> Option<*const ()> {
    Some(match name {
        "signal" => signal as _,
        "pthread_create" => refuse_thread as _,
        _ => return None,
    })
}

pub fn has_private_version(name: &str) -> bool {
    version_of(name).is_some()
}

pub fn install(executable: &Executable) -> Result<()> {
    executable
        .redirect(|name| version_of(name).or_else(|| stand_in_for(name)))
        .map_err(|error| Diagnostic::new(format!("cannot redirect the program's imports: {error}")))
}

fn random_data() -> *mut [usize; 6] {
    let seeded = || {
        let mut random = Box::<Random>::default();
        // SAFETY: the box keeps both in place. Seed 1 and this size are those of `rand`.
        unsafe { initstate_r(1, &mut random.1, size_of_val(&random.1), &mut random.0) };
        random
    };
    &mut own().random.get_or_insert_with(seeded).0
}

extern "C" fn random() -> c_long {
    let mut result = 0;
    // SAFETY: the state is initialised.
    unsafe { random_r(random_data(), &mut result) };
    result.into()
}

extern "C" fn srandom(seed: c_uint) {
    // SAFETY: the state is initialised.
    unsafe { srandom_r(seed, random_data()) };
}

extern "C" fn srand48(seed: c_long) {
    // SAFETY: any state is valid.
    unsafe { srand48_r(seed, &mut own().rand48) };
}

/// Gives the state that it replaces, which glibc keeps right after the new one.
unsafe extern "C" fn seed48(seed: *const u16) -> *mut u16 {
    let data = &mut own().rand48;
    // SAFETY: the caller passes three numbers.
    unsafe { seed48_r(seed, data) };
    ptr::from_mut(data).cast::<u16>().wrapping_add(3)
}

fn draw48<T: Default>(draw: unsafe extern "C" fn(&mut [u64; 3], &mut T) -> c_int) -> T {
    let mut result = T::default();
    // SAFETY: any state is valid.
    unsafe { draw(&mut own().rand48, &mut result) };
    result
}

extern "C" fn drand48() -> f64 {
    draw48(drand48_r)
}

extern "C" fn lrand48() -> c_long {
    draw48(lrand48_r)
}

extern "C" fn mrand48() -> c_long {
    draw48(mrand48_r)
}

unsafe extern "C" fn strtok(text: *mut c_char, separators: *const c_char) -> *mut c_char {
    // SAFETY: the caller's arguments, unchanged.
    unsafe { libc::strtok_r(text, separators, &mut own().rest_of_tokens) }
}

fn calendar() -> &'static mut (tm, [c_char; 128]) {
    // SAFETY: all zeroes is a valid date and an empty text.
    own().calendar.get_or_insert_with(|| Box::new(unsafe { mem::zeroed() }))
}

unsafe extern "C" fn localtime(time: *const time_t) -> *mut tm {
    // SAFETY: the caller's argument, unchanged.
    unsafe { libc::localtime_r(time, &mut calendar().0) }
}

unsafe extern "C" fn gmtime(time: *const time_t) -> *mut tm {
    // SAFETY: the caller's argument, unchanged.
    unsafe { libc::gmtime_r(time, &mut calendar().0) }
}

unsafe extern "C" fn asctime(date: *const tm) -> *mut c_char {
    // SAFETY: the caller's argument, unchanged, and room for the 26 bytes.
    unsafe { libc::asctime_r(date, calendar().1.as_mut_ptr()) }
}

unsafe extern "C" fn ctime(time: *const time_t) -> *mut c_char {
    // SAFETY: this is how C defines it.
    unsafe { asctime(localtime(time)) }
}

/// The main thread's values have no destructor run, in a process either.
extern "C" fn create_key(key: &mut c_uint) -> c_int {
    let values = &mut own().thread_values;
    *key = values.len() as c_uint;
    values.push(ptr::null_mut());
    0
}

extern "C" fn delete_key(key: c_uint) -> c_int {
    set_specific(key, ptr::null_mut())
}

extern "C" fn get_specific(key: c_uint) -> *mut c_void {
    own().thread_values.get(key as usize).copied().unwrap_or_default()
}

extern "C" fn set_specific(key: c_uint, value: *mut c_void) -> c_int {
    own().thread_values.get_mut(key as usize).map_or(libc::EINVAL, |place| {
        *place = value;
        0
    })
}

unsafe extern "C" fn getenv(name: *const c_char) -> *const c_char {
    // SAFETY: the caller passes a string.
    unsafe {
        if CStr::from_ptr(name).to_bytes() != RANK_VARIABLE.as_bytes() {
            return libc::getenv(name);
        }
    }
    let text = || CString::new(Guest::running().context.rank.to_string()).unwrap_or_default();
    own().rank_as_text.get_or_insert_with(text).as_ptr()
}

unsafe extern "C" fn read(descriptor: c_int, data: *mut c_void, length: usize) -> isize {
    if descriptor == 0 && Guest::running().context.rank.0 > 0 {
        return 0;
    }
    // SAFETY: the caller's arguments, unchanged.
    unsafe { libc::read(descriptor, data, length) }
}

/// The other ranks still need the standard descriptors.
extern "C" fn close(descriptor: c_int) -> c_int {
    // SAFETY: the descriptor is the caller's to close.
    if (0..=2).contains(&descriptor) { 0 } else { unsafe { libc::close(descriptor) } }
}

unsafe extern "C" fn system(command: *const c_char) -> c_int {
    // SAFETY: the caller's argument, unchanged.
    let run = || unsafe { libc::system(command) };
    processes::run_for(Guest::running().context.rank, run).unwrap_or(-1)
}

/// gfortran's own report of a crash would not name the rank.
unsafe extern "C" fn signal(number: c_int, handler: usize) -> usize {
    if crash::TAKEN_BY_GFORTRAN.contains(&number) {
        return libc::SIG_DFL;
    }
    // SAFETY: the caller's arguments, unchanged.
    unsafe { libc::signal(number, handler) }
}

extern "C" fn refuse_thread() -> ! {
    let rank = Guest::running().context.rank;
    let cause = format!("rank {rank} starts a thread, which a coroutine cannot");
    start::fail(&Diagnostic::new(cause).help("use --hosting processes"))
}
