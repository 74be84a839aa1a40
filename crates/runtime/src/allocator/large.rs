//! A few large blocks, kept for reuse.
//!
//! glibc hands freed memory back to the kernel once it adds up to twice the largest block. Each
//! round of large messages would then fault its pages in again, which costs more than copying
//! them. `mallopt` could stop that too, but would change the speed of the program's own `malloc`.

use std::alloc::Layout;
use std::ops::RangeInclusive;
use std::ptr;
use std::sync::atomic::Ordering::{AcqRel, Relaxed};
use std::sync::atomic::{AtomicPtr, AtomicUsize};

const KEPT_SIZES: RangeInclusive<usize> = 128 << 10..=32 << 20;

static KEPT: [AtomicPtr<u8>; 4] = [const { AtomicPtr::new(ptr::null_mut()) }; _];
/// Picks the block that gives way when all places are taken.
static TURN: AtomicUsize = AtomicUsize::new(0);

#[inline]
pub fn is_kept(layout: Layout) -> bool {
    KEPT_SIZES.contains(&layout.size()) && super::is_plain(layout)
}

/// A kept block that the layout fills at least half of.
pub fn take(layout: Layout) -> Option<*mut u8> {
    let sizes = is_kept(layout).then(|| layout.size()..=2 * layout.size())?;
    KEPT.iter().find_map(|place| {
        let block = place.swap(ptr::null_mut(), AcqRel);
        // SAFETY: it is null or came from `malloc`, and no other thread has it now.
        unsafe {
            if sizes.contains(&libc::malloc_usable_size(block.cast())) {
                return Some(block);
            }
            put(place, block);
        }
        None
    })
}

/// # Safety
/// `block` came from `malloc`, and nothing else refers to it.
#[cold]
pub unsafe fn keep(block: *mut u8) {
    let vacant = KEPT.iter().find(|place| place.load(Relaxed).is_null());
    let in_turn = || &KEPT[TURN.fetch_add(1, Relaxed) % KEPT.len()];
    // SAFETY: the caller's promise.
    unsafe { put(vacant.unwrap_or_else(in_turn), block) };
}

/// # Safety
/// As for [`keep`], or `block` is null.
unsafe fn put(place: &AtomicPtr<u8>, block: *mut u8) {
    // SAFETY: what was there was put under the same promise.
    unsafe { libc::free(place.swap(block, AcqRel).cast()) }
}
