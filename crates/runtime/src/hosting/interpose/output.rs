//! A rank's standard output and error, written in whole lines and in simulated order.
//!
//! A rank that ends a line first lets the engine catch up with it. When it runs again no rank is
//! behind it, so it writes the line itself. As under MPICH, the C streams have no buffer.

use std::ffi::{c_int, c_void};
use std::os::fd::BorrowedFd;
use std::slice;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{MutexGuard, PoisonError};
use std::time::Duration;

use libc::{iovec, ssize_t};
use rustix::io::Errno;

use super::{calling_rank, next, streams};
use crate::hosting::context::{Context, Mode};
use crate::hosting::gate;

/// Output with no line end, such as binary data, is let through in pieces of this size.
const LONGEST_LINE: usize = 1 << 20;

/// What a rank has written to descriptors 1 and 2, and has not yet come out.
#[derive(Default)]
pub struct Lines {
    held: [Vec<u8>; 2],
    is_closed: [bool; 2],
}

fn lines(context: &Context) -> MutexGuard<'_, Lines> {
    context.lines.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Whether there is now something to release.
pub(super) fn hold(context: &Context, index: usize, data: &[u8]) -> bool {
    let lines = &mut *lines(context);
    if lines.is_closed[index] {
        return false;
    }
    let held = &mut lines.held[index];
    held.extend_from_slice(data);
    data.contains(&b'\n') || held.len() >= LONGEST_LINE || context.ended.load(Relaxed)
}

pub(super) fn release(context: &'static Context, index: usize) {
    let inside = gate::enter_aside(context);
    inside.iter().for_each(crate::rank::catch_up);
    let held = &mut lines(context).held[index];
    let line_end = held.iter().rposition(|&byte| byte == b'\n').map_or(0, |at| at + 1);
    let takes_all = held.len() - line_end >= LONGEST_LINE || context.ended.load(Relaxed);
    let end = if takes_all { held.len() } else { line_end };
    write_all(index, &held[..end]);
    held.drain(..end);
}

pub(super) fn close(context: &Context, index: usize) {
    lines(context).is_closed[index] = true;
}

pub fn is_held(context: &Context) -> bool {
    lines(context).held.iter().any(|held| !held.is_empty())
}

/// Writes all that a rank holds, as it will write no more.
pub fn flush(context: &Context) {
    // The rank may have crashed while it held the lock.
    let Ok(mut lines) = context.lines.try_lock() else { return };
    for (index, held) in lines.held.iter_mut().enumerate() {
        write_all(index, held);
        held.clear();
    }
}

/// Shows a prompt before the rank waits for its answer.
fn before_input() {
    if let Some(context) =
        calling_rank().filter(|context| is_held(context) && streams::is_interactive())
    {
        let inside = gate::enter_aside(context);
        inside.iter().for_each(crate::rank::catch_up);
        flush(context);
    }
}

pub(super) fn write_all(index: usize, mut data: &[u8]) {
    // SAFETY: a descriptor that the program has closed only makes the write fail.
    let descriptor = unsafe { BorrowedFd::borrow_raw(index as c_int + 1) };
    while !data.is_empty() {
        match rustix::io::write(descriptor, data) {
            Ok(written) => data = &data[written..],
            Err(Errno::INTR) => {}
            Err(Errno::AGAIN) => crate::hosting::threads::really_sleep(Duration::from_millis(1)),
            Err(_) => return,
        }
    }
}

#[unsafe(no_mangle)]
unsafe extern "C-unwind" fn write(descriptor: c_int, data: *const u8, length: usize) -> ssize_t {
    let piece = iovec { iov_base: data.cast_mut().cast(), iov_len: length };
    // SAFETY: the caller's arguments, unchanged.
    unsafe {
        write_pieces(descriptor, &raw const piece, 1).unwrap_or_else(|| {
            next!(write: fn(c_int, *const u8, usize) -> ssize_t)(descriptor, data, length)
        })
    }
}

#[unsafe(no_mangle)]
unsafe extern "C-unwind" fn writev(
    descriptor: c_int,
    pieces: *const iovec,
    count: c_int,
) -> ssize_t {
    // SAFETY: the caller's arguments, unchanged.
    unsafe {
        write_pieces(descriptor, pieces, count).unwrap_or_else(|| {
            next!(writev: fn(c_int, *const iovec, c_int) -> ssize_t)(descriptor, pieces, count)
        })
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

#[unsafe(no_mangle)]
unsafe extern "C-unwind" fn read(descriptor: c_int, data: *mut c_void, length: usize) -> ssize_t {
    if descriptor == 0 {
        before_input();
    }
    // SAFETY: the caller's arguments, unchanged.
    unsafe { next!(read: fn(c_int, *mut c_void, usize) -> ssize_t)(descriptor, data, length) }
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
