//! A `getopt` for each coroutine.
//!
//! glibc hides part of a scan's state. So when another rank has scanned in between, the rank's
//! earlier steps are taken again, in silence and on a copy of its arguments.

use std::ffi::{c_char, c_int, c_void};
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;
use std::{mem, ptr, slice};

use super::Guest;
use super::private::own;

type Arguments = *mut *mut c_char;
type Scanner = unsafe extern "C-unwind" fn(
    c_int,
    Arguments,
    *const c_char,
    *const c_void,
    *mut c_int,
) -> c_int;

unsafe extern "C" {
    static mut optind: c_int;
    static mut opterr: c_int;
}

static LAST_TO_SCAN: AtomicU32 = AtomicU32::new(u32::MAX);

#[derive(Default)]
pub struct Scan {
    /// In the order that they had at first.
    arguments: Vec<*mut c_char>,
    /// `optind` before each step.
    steps: Vec<c_int>,
}

unsafe fn step(
    scanner: Scanner,
    count: c_int,
    arguments: Arguments,
    short: *const c_char,
    long: *const c_void,
    which: *mut c_int,
) -> c_int {
    let (scan, rank) = (&mut own().scan, Guest::running().context.rank.0);
    // SAFETY: the caller's arguments are those of `getopt_long`, and the copy is as good.
    unsafe {
        let (index, complains) = (optind, opterr);
        if scan.steps.is_empty() || index == 0 || scan.arguments.len() != count as usize {
            let arguments = slice::from_raw_parts(arguments, count.max(0) as usize).to_vec();
            *scan = Scan { arguments, steps: Vec::new() };
        }
        if LAST_TO_SCAN.swap(rank, Relaxed) != rank {
            let mut copy = scan.arguments.clone();
            (optind, opterr) = (0, 0);
            scanner(count.min(1), copy.as_mut_ptr(), short, long, ptr::null_mut());
            for &before in &scan.steps {
                optind = before;
                scanner(count, copy.as_mut_ptr(), short, long, ptr::null_mut());
            }
            (optind, opterr) = (index, complains);
        }
        scan.steps.push(index);
        let found = scanner(count, arguments, short, long, which);
        if found == -1 {
            mem::take(&mut own().scan);
        }
        found
    }
}

/// The forms without long options ignore the last two arguments.
macro_rules! scanners {
    ($($name:ident),*) => {$(
        pub unsafe extern "C" fn $name(
            count: c_int,
            arguments: Arguments,
            short: *const c_char,
            long: *const c_void,
            which: *mut c_int,
        ) -> c_int {
            let real = crate::hosting::interpose::next!(
                $name: fn(c_int, Arguments, *const c_char, *const c_void, *mut c_int) -> c_int
            );
            // SAFETY: the caller's arguments, unchanged.
            unsafe { step(real, count, arguments, short, long, which) }
        }
    )*};
}

scanners!(getopt, __posix_getopt, getopt_long, getopt_long_only);
