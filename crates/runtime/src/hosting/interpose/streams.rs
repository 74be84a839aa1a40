//! The standard streams of C and C++, made to pass through us.
//!
//! glibc's own streams use system calls that cannot be replaced, so `stdout` and `stderr` become
//! streams that call us. So does `stdin` on a terminal, to show a prompt before it waits.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::io::IsTerminal;
use std::sync::atomic::AtomicPtr;
use std::sync::atomic::Ordering::Relaxed;
use std::{io, ptr, slice};

use libc::{FILE, ssize_t};

use super::{calling_rank, next, output};
use crate::hosting::choice::plain_name;
use crate::hosting::context::{Context, Mode};
use crate::hosting::coroutines;
use crate::hosting::image::{self, Executable};

unsafe extern "C" {
    static mut stdin: *mut FILE;
    static mut stdout: *mut FILE;
    static mut stderr: *mut FILE;
    fn fopencookie(cookie: *mut c_void, mode: *const c_char, functions: Cookie) -> *mut FILE;
    fn __fpurge(stream: *mut FILE);
}

#[repr(C)]
struct Cookie {
    read: unsafe extern "C" fn(*mut c_void, *mut c_void, usize) -> ssize_t,
    write: unsafe extern "C" fn(*mut c_void, *const u8, usize) -> ssize_t,
    seek: usize,
    close: usize,
}

/// Our streams and the C library's, by descriptor.
static OURS: [AtomicPtr<FILE>; 3] = [const { AtomicPtr::new(ptr::null_mut()) }; 3];
static ORIGINALS: [AtomicPtr<FILE>; 3] = [const { AtomicPtr::new(ptr::null_mut()) }; 3];

/// Where glibc's `FILE` keeps its descriptor.
const DESCRIPTOR_OFFSET: usize = 112;
/// C++'s streams, and the word at which libstdc++'s ABI has each point to its buffer.
const CXX_STREAMS: [(&CStr, usize); 3] =
    [(c"_ZSt3cin", 31), (c"_ZSt4cout", 30), (c"_ZSt4cerr", 30)];
/// The word at which a buffer that is in step with stdio has its `FILE`.
const FILE_IN_BUFFER: usize = 8;
/// Only glibc's own streams take wide characters.
const WIDE: [&str; 9] = [
    "wprintf",
    "fwprintf",
    "vwprintf",
    "vfwprintf",
    "putwchar",
    "fputws",
    "_ZSt5wcout",
    "_ZSt5wcerr",
    "_ZSt5wclog",
];

pub fn variable(descriptor: usize) -> *mut *mut FILE {
    [&raw mut stdin, &raw mut stdout, &raw mut stderr][descriptor]
}

pub fn capture(executable: Option<&Executable>) {
    let mut imports = executable.iter().flat_map(|executable| &executable.imports);
    if imports.any(|import| WIDE.contains(&plain_name(import.name))) {
        // SAFETY: the stream is open.
        unsafe { real_setvbuf(stdout, ptr::null_mut(), libc::_IOLBF, 0) };
        return;
    }
    for descriptor in usize::from(!io::stdin().is_terminal())..3 {
        let functions = Cookie { read: read_stream, write: write_stream, seek: 0, close: 0 };
        let mode = if descriptor == 0 { c"r" } else { c"w" };
        // SAFETY: the stream is checked before use, and its descriptor field only answers `fileno`.
        unsafe {
            let stream =
                fopencookie(ptr::without_provenance_mut(descriptor), mode.as_ptr(), functions);
            if stream.is_null() {
                continue;
            }
            if descriptor > 0 {
                real_setvbuf(stream, ptr::null_mut(), libc::_IONBF, 0);
                libc::fflush(*variable(descriptor));
            }
            stream.byte_add(DESCRIPTOR_OFFSET).cast::<c_int>().write(descriptor as c_int);
            ORIGINALS[descriptor].store(*variable(descriptor), Relaxed);
            OURS[descriptor].store(stream, Relaxed);
            switch_stream(descriptor, *variable(descriptor), stream);
        }
    }
}

pub fn is_interactive() -> bool {
    !OURS[0].load(Relaxed).is_null()
}

/// Where the C++ stream of a descriptor names its `FILE`, if it has been made.
fn file_of_cxx_stream(descriptor: usize) -> Option<*mut *mut FILE> {
    let (name, word) = CXX_STREAMS[descriptor];
    // SAFETY: the object has that word, which is null until it is made.
    let buffer = unsafe { *(image::address_of(name)? as *const *mut *mut FILE).add(word) };
    (!buffer.is_null()).then(|| buffer.wrapping_add(FILE_IN_BUFFER))
}

pub fn source_of_cin() -> Option<*mut *mut FILE> {
    file_of_cxx_stream(0)
}

unsafe fn switch_stream(descriptor: usize, from: *mut FILE, to: *mut FILE) {
    // SAFETY: a buffer of another kind has some other word there, which is only compared.
    unsafe {
        *variable(descriptor) = to;
        if let Some(file) = file_of_cxx_stream(descriptor).filter(|&file| *file == from) {
            *file = to;
        }
    }
}

fn descriptor_of(stream: *mut FILE) -> Option<usize> {
    OURS.iter().position(|ours| ours.load(Relaxed) == stream && !stream.is_null())
}

unsafe extern "C" fn read_stream(_: *mut c_void, data: *mut c_void, length: usize) -> ssize_t {
    // SAFETY: stdio passes room for `length` bytes.
    unsafe { libc::read(0, data, length) }
}

unsafe extern "C" fn write_stream(cookie: *mut c_void, data: *const u8, length: usize) -> ssize_t {
    let index = cookie.addr() - 1;
    // SAFETY: stdio passes `length` bytes.
    let data = unsafe { slice::from_raw_parts(data, length) };
    match Context::of_this_thread() {
        Some(context) => {
            let is_due = output::hold(context, index, data);
            // SAFETY: the bytes have been taken. Another coroutine must not find them there still.
            unsafe { __fpurge(OURS[cookie.addr()].load(Relaxed)) };
            if is_due {
                coroutines::outside_stdio(|| output::release(context, index));
            }
        }
        None => output::write_all(index, data),
    }
    length as ssize_t
}

unsafe fn real_setvbuf(stream: *mut FILE, buffer: *mut c_char, mode: c_int, size: usize) -> c_int {
    // SAFETY: the caller's arguments, unchanged.
    unsafe {
        next!(setvbuf: fn(*mut FILE, *mut c_char, c_int, usize) -> c_int)(
            stream, buffer, mode, size,
        )
    }
}

/// Our output streams stay without a buffer. Nor does a coroutine get its way with a buffer of its
/// own, which is not in place while another flushes all streams.
#[unsafe(no_mangle)]
unsafe extern "C" fn setvbuf(
    stream: *mut FILE,
    buffer: *mut c_char,
    mode: c_int,
    size: usize,
) -> c_int {
    if matches!(descriptor_of(stream), Some(1 | 2)) {
        return 0;
    }
    let buffer = if Mode::get() == Mode::Coroutines { ptr::null_mut() } else { buffer };
    // SAFETY: the caller's arguments, or no buffer.
    unsafe { real_setvbuf(stream, buffer, mode, size) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn setbuffer(stream: *mut FILE, buffer: *mut c_char, size: usize) {
    let mode = if buffer.is_null() { libc::_IONBF } else { libc::_IOFBF };
    // SAFETY: this is how the manual defines it.
    unsafe { setvbuf(stream, buffer, mode, size) };
}

#[unsafe(no_mangle)]
unsafe extern "C" fn setbuf(stream: *mut FILE, buffer: *mut c_char) {
    // SAFETY: this is how the manual defines it.
    unsafe { setbuffer(stream, buffer, libc::BUFSIZ as usize) };
}

#[unsafe(no_mangle)]
unsafe extern "C" fn setlinebuf(stream: *mut FILE) {
    // SAFETY: this is how the manual defines it.
    unsafe { setvbuf(stream, ptr::null_mut(), libc::_IOLBF, 0) };
}

/// `std::ios_base::sync_with_stdio`, which only ever permits a buffer. One would delay a rank's
/// lines, and coroutines would share it.
#[unsafe(export_name = "_ZNSt8ios_base15sync_with_stdioEb")]
extern "C" fn stay_in_step_with_stdio() -> bool {
    true
}

/// Closing one of our streams only silences it: programs go on printing to it, and so do the other
/// coroutines.
#[unsafe(no_mangle)]
unsafe extern "C" fn fclose(stream: *mut FILE) -> c_int {
    // SAFETY: the variable is only read.
    let is_shared_input = Mode::get() == Mode::Coroutines && stream == unsafe { stdin };
    match descriptor_of(stream) {
        Some(descriptor @ 1..) => {
            calling_rank().into_iter().for_each(|rank| output::close(rank, descriptor - 1))
        }
        None if !is_shared_input => {
            // SAFETY: the caller's argument, unchanged.
            return unsafe { next!(fclose: fn(*mut FILE) -> c_int)(stream) };
        }
        _ => {}
    }
    0
}

/// glibc cannot reopen one of our streams, so the original comes back in its place.
#[unsafe(no_mangle)]
unsafe extern "C" fn freopen(
    path: *const c_char,
    mode: *const c_char,
    mut stream: *mut FILE,
) -> *mut FILE {
    // SAFETY: the original is the stream that the caller means.
    unsafe {
        if let Some(descriptor) = descriptor_of(stream) {
            calling_rank().into_iter().for_each(output::flush);
            let ours = std::mem::replace(&mut stream, ORIGINALS[descriptor].load(Relaxed));
            switch_stream(descriptor, ours, stream);
        }
        next!(freopen: fn(*const c_char, *const c_char, *mut FILE) -> *mut FILE)(path, mode, stream)
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn freopen64(
    path: *const c_char,
    mode: *const c_char,
    stream: *mut FILE,
) -> *mut FILE {
    // SAFETY: on a 64-bit system the two are one function.
    unsafe { freopen(path, mode, stream) }
}
