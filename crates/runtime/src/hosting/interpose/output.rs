//! A rank's standard output and error, written in whole lines and in simulated order.
//!
//! A rank that ends a line first lets the engine catch up with it. When it runs again no rank is
//! behind it, so it writes the line itself. As under MPICH, the C streams have no buffer.

use std::ffi::{c_char, c_int, c_void};
use std::os::fd::BorrowedFd;
use std::sync::atomic::AtomicPtr;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{MutexGuard, PoisonError};
use std::{ptr, slice};

use libc::{FILE, iovec, ssize_t};
use rustix::io::Errno;

use super::{calling_rank, next};
use crate::hosting::context::{Context, Mode};
use crate::hosting::{gate, image, processes};

/// Output with no line end, such as binary data, is let through in pieces of this size.
const LONGEST_LINE: usize = 1 << 20;

/// What a rank has written to descriptors 1 and 2, and has not yet come out.
#[derive(Default)]
pub struct Lines([Vec<u8>; 2]);

unsafe extern "C" {
    static mut stdout: *mut FILE;
    static mut stderr: *mut FILE;
    fn fopencookie(cookie: *mut c_void, mode: *const c_char, functions: Cookie) -> *mut FILE;
    fn __fpurge(stream: *mut FILE);
}

#[repr(C)]
struct Cookie {
    read: usize,
    write: unsafe extern "C" fn(*mut c_void, *const u8, usize) -> ssize_t,
    seek: usize,
    close: usize,
}

/// Our streams and the C library's, for descriptors 1 and 2.
static OURS: [AtomicPtr<FILE>; 2] = [const { AtomicPtr::new(ptr::null_mut()) }; 2];
static ORIGINALS: [AtomicPtr<FILE>; 2] = [const { AtomicPtr::new(ptr::null_mut()) }; 2];

/// Where glibc's `FILE` keeps its descriptor.
const DESCRIPTOR_OFFSET: usize = 112;

fn variable(index: usize) -> *mut *mut FILE {
    [&raw mut stdout, &raw mut stderr][index]
}

/// glibc's own streams write by a system call that cannot be replaced, so `stdout` and `stderr`
/// become streams that call us.
pub fn capture() {
    for index in 0..2 {
        let functions = Cookie { read: 0, write: write_stream, seek: 0, close: 0 };
        // SAFETY: the stream is checked before use, and its descriptor field only answers `fileno`.
        unsafe {
            let stream = fopencookie(ptr::without_provenance_mut(index), c"w".as_ptr(), functions);
            if stream.is_null() {
                continue;
            }
            libc::setvbuf(stream, ptr::null_mut(), libc::_IONBF, 0);
            stream.byte_add(DESCRIPTOR_OFFSET).cast::<c_int>().write(index as c_int + 1);
            libc::fflush(*variable(index));
            ORIGINALS[index].store(*variable(index), Relaxed);
            OURS[index].store(stream, Relaxed);
            switch_stream(index, *variable(index), stream);
        }
    }
}

/// Also moves C++'s streams, if they have been made already.
unsafe fn switch_stream(index: usize, from: *mut FILE, to: *mut FILE) {
    /// In words: `std::ostream`'s buffer, and the `FILE` of a buffer that is in step with stdio.
    const BUFFER: usize = 30;
    const STREAM: usize = 8;
    // SAFETY: these offsets are part of libstdc++'s ABI, and any buffer has a word at `STREAM`
    // unless it is the program's own, where it is only compared.
    unsafe {
        *variable(index) = to;
        if let Some(object) = image::address_of([c"_ZSt4cout", c"_ZSt4cerr"][index]) {
            let buffer = *(object as *const *mut *mut FILE).add(BUFFER);
            if !buffer.is_null() && *buffer.add(STREAM) == from {
                *buffer.add(STREAM) = to;
            }
        }
    }
}

pub fn is_captured(stream: *mut FILE) -> bool {
    OURS.iter().any(|ours| ours.load(Relaxed) == stream)
}

unsafe extern "C" fn write_stream(cookie: *mut c_void, data: *const u8, length: usize) -> ssize_t {
    let index = cookie.addr();
    // SAFETY: stdio passes `length` bytes.
    let data = unsafe { slice::from_raw_parts(data, length) };
    match Context::of_this_thread() {
        Some(context) => {
            let is_due = hold(context, index, data);
            // SAFETY: the bytes have been taken. Another coroutine must not find them there still.
            unsafe { __fpurge(OURS[index].load(Relaxed)) };
            if is_due {
                release(context, index);
            }
        }
        None => write_all(index, data),
    }
    length as ssize_t
}

fn lines(context: &Context) -> MutexGuard<'_, Lines> {
    context.lines.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Whether there is now something to release.
fn hold(context: &Context, index: usize, data: &[u8]) -> bool {
    let held = &mut lines(context).0[index];
    held.extend_from_slice(data);
    data.contains(&b'\n') || held.len() >= LONGEST_LINE || context.ended.load(Relaxed)
}

fn release(context: &'static Context, index: usize) {
    let inside = gate::enter_aside(context, "write");
    inside.iter().for_each(crate::rank::catch_up);
    let held = &mut lines(context).0[index];
    let line_end = held.iter().rposition(|&byte| byte == b'\n').map_or(0, |at| at + 1);
    let takes_all = held.len() - line_end >= LONGEST_LINE || context.ended.load(Relaxed);
    let end = if takes_all { held.len() } else { line_end };
    write_all(index, &held[..end]);
    held.drain(..end);
}

pub fn is_held(context: &Context) -> bool {
    lines(context).0.iter().any(|held| !held.is_empty())
}

/// Writes all that a rank holds, as it will write no more.
pub fn flush(context: &Context) {
    // The rank may have crashed while it held the lock.
    let Ok(mut lines) = context.lines.try_lock() else { return };
    for (index, held) in lines.0.iter_mut().enumerate() {
        write_all(index, held);
        held.clear();
    }
}

/// Shows a prompt before the rank waits for its answer.
pub fn before_input() {
    if let Some(context) = calling_rank().filter(|context| is_held(context)) {
        let inside = gate::enter_aside(context, "read");
        inside.iter().for_each(crate::rank::catch_up);
        flush(context);
    }
}

fn write_all(index: usize, mut data: &[u8]) {
    // SAFETY: a descriptor that the program has closed only makes the write fail.
    let descriptor = unsafe { BorrowedFd::borrow_raw(index as c_int + 1) };
    while !data.is_empty() {
        match rustix::io::write(descriptor, data) {
            Ok(written) => data = &data[written..],
            Err(Errno::INTR) => {}
            Err(Errno::AGAIN) => crate::hosting::threads::really_sleep(processes::MOMENT),
            Err(_) => return,
        }
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn write(descriptor: c_int, data: *const u8, length: usize) -> ssize_t {
    let piece = iovec { iov_base: data.cast_mut().cast(), iov_len: length };
    // SAFETY: the caller's arguments, unchanged.
    unsafe {
        write_pieces(descriptor, &raw const piece, 1)
            .unwrap_or_else(|| next!(write: fn(c_int, *const u8, usize) -> ssize_t)(descriptor, data, length))
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn writev(descriptor: c_int, pieces: *const iovec, count: c_int) -> ssize_t {
    // SAFETY: the caller's arguments, unchanged.
    unsafe {
        write_pieces(descriptor, pieces, count)
            .unwrap_or_else(|| next!(writev: fn(c_int, *const iovec, c_int) -> ssize_t)(descriptor, pieces, count))
    }
}

/// `None` if this is not a rank's output.
unsafe fn write_pieces(descriptor: c_int, pieces: *const iovec, count: c_int) -> Option<ssize_t> {
    let index = [1, 2].iter().position(|&standard| standard == descriptor)?;
    let context = calling_rank().filter(|_| count > 0)?;
    let (mut is_due, mut length) = (false, 0);
    // SAFETY: the caller of `writev` promises `count` pieces, each of its stated length.
    for piece in unsafe { slice::from_raw_parts(pieces, count as usize) } {
        if piece.iov_len > 0 {
            // SAFETY: as above.
            let data = unsafe { slice::from_raw_parts(piece.iov_base.cast(), piece.iov_len) };
            is_due |= hold(context, index, data);
            length += data.len();
        }
    }
    if is_due {
        release(context, index);
    }
    Some(length as ssize_t)
}

/// What a rank holds belongs to the file that it was written for.
#[unsafe(no_mangle)]
unsafe extern "C" fn dup2(from: c_int, to: c_int) -> c_int {
    if matches!(to, 1 | 2) && Mode::get() != Mode::Coroutines {
        calling_rank().into_iter().for_each(flush);
    }
    // SAFETY: the caller's arguments, unchanged.
    unsafe { next!(dup2: fn(c_int, c_int) -> c_int)(from, to) }
}

/// glibc cannot reopen one of our streams, so the original comes back in its place.
#[unsafe(no_mangle)]
unsafe extern "C" fn freopen(path: *const c_char, mode: *const c_char, mut stream: *mut FILE) -> *mut FILE {
    // SAFETY: the original is the stream that the caller means.
    unsafe {
        if let Some(index) = OURS.iter().position(|ours| ours.load(Relaxed) == stream) {
            calling_rank().into_iter().for_each(flush);
            let ours = std::mem::replace(&mut stream, ORIGINALS[index].load(Relaxed));
            switch_stream(index, ours, stream);
        }
        next!(freopen: fn(*const c_char, *const c_char, *mut FILE) -> *mut FILE)(path, mode, stream)
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn freopen64(path: *const c_char, mode: *const c_char, stream: *mut FILE) -> *mut FILE {
    // SAFETY: on a 64-bit system the two are one function.
    unsafe { freopen(path, mode, stream) }
}
