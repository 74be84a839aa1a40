//! Hints to the processor's cache. A large simulation spends much of its time waiting for memory,
//! yet often knows what it will touch next.

use prefetch_index::prefetch_index;

const LINE_BYTES: usize = 64;
/// Asking for more at once would push out what is in use.
const MOST_BYTES: usize = 16 * LINE_BYTES;

/// Starts loading a value, without waiting for it.
#[inline(always)]
pub fn prefetch<T: ?Sized>(value: &T) {
    let origin: &[u8] = &[];
    let start = std::ptr::from_ref(value).addr().wrapping_sub(origin.as_ptr().addr());
    let last = size_of_val(value).clamp(1, MOST_BYTES) - 1;
    for line in 0..last.div_ceil(LINE_BYTES) {
        prefetch_index(origin, start.wrapping_add(line * LINE_BYTES));
    }
    prefetch_index(origin, start.wrapping_add(last));
}
