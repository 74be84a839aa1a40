//! Small blocks, pooled by size for one thread of a process.
//!
//! Invariant: a block has the full size of its class even if it came from `malloc`, so any can join
//! the pool. Once the pool carves blocks of its own, none goes back to `malloc`.

use std::alloc::{GlobalAlloc, Layout, System};
use std::arch::asm;
use std::cell::Cell;
use std::ptr;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};

use mpirage_base::prefetch;

use super::with_huge_pages;
use crate::hosting::Turnwise;

const GRAIN: usize = 16;
const LARGEST: usize = 32 << 10;
/// The first chunk is too small for a huge page, which a short run would not repay.
const FIRST_CHUNK: Layout = Layout::new::<[u128; 1 << 16]>();
const HUGE_PAGE: usize = 2 << 20;
/// `malloc` wastes up to a huge page to align one, but never touches it.
const HUGE_PAGES_PER_CHUNK: usize = 16;

static OWNER: AtomicUsize = AtomicUsize::new(0);
static CARVES: AtomicBool = AtomicBool::new(false);
static POOL: Turnwise<Pool> = Turnwise(Pool {
    lists: [const { Cell::new(ptr::null_mut()) }; _],
    fresh: Cell::new(ptr::null_mut()),
    fresh_bytes: Cell::new(0),
});

struct Pool {
    /// The last block freed of each class. Each holds the address of the one before.
    lists: [Cell<*mut u8>; LARGEST / GRAIN + 1],
    fresh: Cell<*mut u8>,
    fresh_bytes: Cell<usize>,
}

/// Call it once.
pub fn pool_for_this_thread() {
    OWNER.store(this_thread(), Relaxed);
}

/// The same, for a process that will hold much and have no other thread: what one frees is lost.
pub fn carve_for_this_thread() {
    pool_for_this_thread();
    CARVES.store(true, Relaxed);
}

pub fn carves() -> bool {
    CARVES.load(Relaxed)
}

/// Unlike `pthread_self`, it costs no call.
#[inline]
fn this_thread() -> usize {
    let pointer: usize;
    // SAFETY: this only reads the thread pointer, where the ABI of thread-local storage puts it.
    unsafe {
        #[cfg(target_arch = "x86_64")]
        asm!("mov {}, fs:0", out(reg) pointer, options(nomem, nostack, preserves_flags));
        #[cfg(target_arch = "aarch64")]
        asm!("mrs {}, tpidr_el0", out(reg) pointer, options(nomem, nostack, preserves_flags));
    }
    pointer
}

/// A size. There are eight to each doubling, so that little room is wasted in a block or in a list.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Class(usize);

impl Class {
    #[inline]
    pub fn of(layout: Layout) -> Option<Self> {
        (layout.size() <= LARGEST && super::is_plain(layout)).then(|| {
            let spare = (1 << (layout.size() | (8 * GRAIN)).ilog2() >> 3) - 1;
            Self((layout.size() + spare) & !spare)
        })
    }

    #[inline]
    fn list(self) -> Option<&'static Cell<*mut u8>> {
        POOL.0.lists.get(self.0 / GRAIN).filter(|_| OWNER.load(Relaxed) == this_thread())
    }

    /// Null if memory has run out.
    #[inline]
    pub fn take(self) -> *mut u8 {
        let Some(list) = self.list().filter(|list| !list.get().is_null()) else {
            return self.make();
        };
        // SAFETY: `give_back` wrote an address there.
        let next = unsafe { list.get().cast::<*mut u8>().read() };
        // SAFETY: that is null or a block of the list.
        unsafe { next.as_ref() }.map(prefetch);
        list.replace(next)
    }

    #[inline(never)]
    fn make(self) -> *mut u8 {
        if carves() && self.list().is_some() {
            return POOL.0.carve(self.0);
        }
        // SAFETY: `malloc` has no precondition.
        unsafe { libc::malloc(self.0) }.cast()
    }

    /// # Safety
    /// `block` came from `take` for this class, and nothing else refers to it.
    #[inline]
    pub unsafe fn give_back(self, block: *mut u8) {
        // SAFETY: the caller's promise. Until the pool carves, every block is `malloc`'s.
        unsafe {
            match self.list() {
                Some(list) => block.cast::<*mut u8>().write(list.replace(block)),
                None if !carves() => libc::free(block.cast()),
                None => {}
            }
        }
    }
}

impl Pool {
    fn carve(&self, size: usize) -> *mut u8 {
        if self.fresh_bytes.get() < size && self.add_chunk().is_none() {
            return ptr::null_mut();
        }
        self.fresh_bytes.update(|bytes| bytes - size);
        self.fresh.replace(self.fresh.get().wrapping_add(size))
    }

    #[cold]
    fn add_chunk(&self) -> Option<()> {
        let huge = Layout::from_size_align(HUGE_PAGES_PER_CHUNK * HUGE_PAGE, HUGE_PAGE).ok()?;
        let layout = if self.fresh.get().is_null() { FIRST_CHUNK } else { huge };
        // SAFETY: the layout is not empty.
        let chunk = ptr::NonNull::new(unsafe { System.alloc(layout) })?.as_ptr();
        self.fresh.set(with_huge_pages(chunk, layout.size()));
        self.fresh_bytes.set(layout.size());
        Some(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_class_holds_its_sizes_and_wastes_at_most_an_eighth_or_a_grain() {
        let class = |size| Class::of(Layout::from_size_align(size, 1).unwrap()).map(|it| it.0);
        for size in 1..=LARGEST {
            let room = class(size).unwrap();
            assert!(
                room.is_multiple_of(GRAIN) && (size..size + GRAIN.max(size / 8)).contains(&room)
            );
            assert_eq!(class(room), Some(room));
        }
        assert_eq!(class(LARGEST + 1), None);
    }
}
