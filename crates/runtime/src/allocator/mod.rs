//! The library's allocator: the C library's, with freed blocks kept for reuse.
//!
//! It lives inside the user's program, and in thousands of its processes. So it must not do what
//! ready-made allocators do: reserve gigabytes, read clocks, or set huge pages for the whole process.

mod large;
mod small;

use std::alloc::{GlobalAlloc, Layout, System};

pub use self::small::pool_for_this_thread;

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
        large::take(layout).unwrap_or_else(|| unsafe { System.alloc(layout) })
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
                [None, None] => return System.realloc(block, old, size),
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

/// Whether any block of `malloc` is aligned well enough.
#[inline]
fn is_plain(layout: Layout) -> bool {
    layout.align() <= align_of::<libc::max_align_t>()
}
