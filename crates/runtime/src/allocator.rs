//! The library's allocator: the C library's, with a few large blocks kept for reuse.
//!
//! glibc hands freed memory back to the kernel once it adds up to twice the largest block. Each
//! round of large messages would then fault its pages in again, which costs more than copying
//! them. `mallopt` could stop that too, but would change the speed of the program's own `malloc`.

use std::alloc::{GlobalAlloc, Layout, System};
use std::ops::RangeInclusive;
use std::ptr;
use std::sync::atomic::Ordering::{AcqRel, Relaxed};
use std::sync::atomic::{AtomicPtr, AtomicUsize};

const KEPT_SIZES: RangeInclusive<usize> = 128 << 10..=32 << 20;
const KEPT_BLOCKS: usize = 4;

struct Recycler {
    kept: [AtomicPtr<u8>; KEPT_BLOCKS],
    /// Picks the block that gives way when all places are taken.
    turn: AtomicUsize,
}

#[global_allocator]
static RECYCLER: Recycler = Recycler {
    kept: [const { AtomicPtr::new(ptr::null_mut()) }; KEPT_BLOCKS],
    turn: AtomicUsize::new(0),
};

#[inline]
fn is_recycled(layout: Layout) -> bool {
    KEPT_SIZES.contains(&layout.size()) && layout.align() <= align_of::<libc::max_align_t>()
}

impl Recycler {
    /// A kept block that `size` bytes fill at least half of.
    #[cold]
    fn take(&self, size: usize) -> Option<*mut u8> {
        self.kept.iter().find_map(|place| {
            let block = place.swap(ptr::null_mut(), AcqRel);
            // SAFETY: it is null or came from `malloc`, and no other thread has it now.
            if (size..=2 * size).contains(&unsafe { libc::malloc_usable_size(block.cast()) }) {
                return Some(block);
            }
            put(place, block);
            None
        })
    }

    #[cold]
    fn keep(&self, block: *mut u8) {
        let vacant = self.kept.iter().find(|place| place.load(Relaxed).is_null());
        let in_turn = || &self.kept[self.turn.fetch_add(1, Relaxed) % KEPT_BLOCKS];
        put(vacant.unwrap_or_else(in_turn), block);
    }
}

fn put(place: &AtomicPtr<u8>, block: *mut u8) {
    // SAFETY: what was there is null or came from `malloc`, and nothing else refers to it.
    unsafe { libc::free(place.swap(block, AcqRel).cast()) }
}

// SAFETY: every block comes from `System`, which on Linux is `malloc` and so frees or resizes a
// block without being told its size. A kept block has one holder at a time.
unsafe impl GlobalAlloc for Recycler {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        let kept = if is_recycled(layout) { self.take(layout.size()) } else { None };
        // SAFETY: the caller's promise.
        kept.unwrap_or_else(|| unsafe { System.alloc(layout) })
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        if is_recycled(layout) {
            return self.keep(block);
        }
        // SAFETY: the caller's promise.
        unsafe { System.dealloc(block, layout) }
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promise.
        unsafe { System.alloc_zeroed(layout) }
    }

    #[inline]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: the caller's promise.
        unsafe { System.realloc(block, layout, size) }
    }
}
