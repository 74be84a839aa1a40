//! The library's allocator: the C library's, with freed blocks kept for reuse.
//!
//! It lives inside the user's program, and in thousands of its processes. So it must not do what
//! ready-made allocators do: reserve gigabytes, read clocks, or set huge pages for the whole process.

mod large;
mod small;

use std::alloc::{GlobalAlloc, Layout, System};

use rustix::mm::Advice::LinuxHugepage;
use rustix::mm::madvise;
use rustix::param::page_size;

pub use self::small::{carve_for_this_thread, pool_for_this_thread};

/// More than the room that tables start with, which a short run leaves untouched.
const LEAST_WITH_HUGE_PAGES: usize = 5 << 20;

struct Allocator;

#[global_allocator]
static ALLOCATOR: Allocator = Allocator;

// SAFETY: a layout always goes to the same one of three sources, and a block has one holder at a
// time. `System` on Linux is `malloc`, so it frees or resizes a block without being told its size.
unsafe impl GlobalAlloc for Allocator {
    #[inline(always)]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        if let Some(class) = small::Class::of(layout) {
            return class.take();
        }
        // SAFETY: the caller's promise.
        unsafe { alloc_unpooled(layout) }
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the caller's promise.
        unsafe {
            match small::Class::of(layout) {
                Some(class) => class.give_back(block),
                None if large::is_kept(layout) => large::keep(block),
                None => System.dealloc(block, layout),
            }
        }
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promise, and a block of the class has room for the layout.
        unsafe {
            let Some(class) = small::Class::of(layout) else { return System.alloc_zeroed(layout) };
            let block = class.take();
            if !block.is_null() {
                block.write_bytes(0, layout.size());
            }
            block
        }
    }

    unsafe fn realloc(&self, block: *mut u8, old: Layout, size: usize) -> *mut u8 {
        // SAFETY: the caller's promise, and both blocks have room for what is copied.
        unsafe {
            let new = Layout::from_size_align_unchecked(size, old.align());
            match [old, new].map(small::Class::of) {
                [None, None] => return with_huge_pages(System.realloc(block, old, size), size),
                [before, after] if before == after => return block,
                _ => {}
            }
            let moved = self.alloc(new);
            if !moved.is_null() {
                moved.copy_from_nonoverlapping(block, size.min(old.size()));
                self.dealloc(block, old);
            }
            moved
        }
    }
}

/// # Safety
/// The layout is not empty.
#[inline(never)]
unsafe fn alloc_unpooled(layout: Layout) -> *mut u8 {
    // SAFETY: the caller's promise.
    let fresh = || with_huge_pages(unsafe { System.alloc(layout) }, layout.size());
    large::take(layout).unwrap_or_else(fresh)
}

/// The tables of a large run of coroutines are read at random, and would mostly miss the TLB.
fn with_huge_pages(block: *mut u8, size: usize) -> *mut u8 {
    if size >= LEAST_WITH_HUGE_PAGES && small::carves() && !block.is_null() {
        // All its pages: `realloc` cannot move a mapping that advice has split.
        let start = block.map_addr(|address| address - address % page_size());
        // SAFETY: the advice changes no content. It is only a matter of speed.
        let _ = unsafe { madvise(start.cast(), block.addr() - start.addr() + size, LinuxHugepage) };
    }
    block
}

/// Whether any block of `malloc` is aligned well enough.
#[inline]
fn is_plain(layout: Layout) -> bool {
    layout.align() <= align_of::<libc::max_align_t>()
}
