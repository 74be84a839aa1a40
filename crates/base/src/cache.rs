//! Hints to the processor's cache. A large simulation spends much of its time waiting for memory,
//! yet often knows what it will touch next.

use std::ops::Range;
use std::rc::Rc;

use prefetch_index::prefetch_index;

const LINE_BYTES: usize = 64;
/// Asking for more at once would push out what is in use.
const MOST_BYTES: usize = 32 * LINE_BYTES;

/// Starts loading a value, without waiting for it.
#[inline(always)]
pub fn prefetch<T: ?Sized>(value: &T) {
    Whereabouts::of(value).prefetch();
}

/// Where a value was. It is only ever prefetched, so it may outlive the value.
#[derive(Clone, Copy, Default)]
pub struct Whereabouts {
    start: usize,
    bytes: usize,
}

impl Whereabouts {
    #[inline(always)]
    pub fn of<T: ?Sized>(value: &T) -> Self {
        Self { start: std::ptr::from_ref(value).addr(), bytes: size_of_val(value).min(MOST_BYTES) }
    }

    #[inline(always)]
    pub fn between(addresses: Range<usize>) -> Self {
        Self { start: addresses.start, bytes: addresses.len().min(MOST_BYTES) }
    }

    /// With its counts of references, which lie before it.
    #[inline(always)]
    pub fn of_shared<T>(value: &Rc<T>) -> Self {
        let (Self { start, bytes }, counts) = (Self::of(&**value), 2 * size_of::<usize>());
        Self { start: start - counts, bytes: bytes + counts }
    }

    #[inline(always)]
    pub fn prefetch(self) {
        const BLOCK: usize = 4 * LINE_BYTES;
        let Some(last) = self.bytes.checked_sub(1) else { return };
        let origin: &[u8] = &[];
        let start = self.start.wrapping_sub(origin.as_ptr().addr());
        let load = |offset: usize| prefetch_index(origin, start.wrapping_add(offset));
        let mut offset = 0;
        while offset + BLOCK - LINE_BYTES < last {
            (0..BLOCK).step_by(LINE_BYTES).for_each(|line| load(offset + line));
            offset += BLOCK;
        }
        while offset < last {
            load(offset);
            offset += LINE_BYTES;
        }
        load(last);
    }
}
