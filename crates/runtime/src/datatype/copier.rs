//! The loops that move bytes between typed memory and a packed array.

use std::ptr;

use super::layout::{Layout, Runs, Visitor};

/// Small items are copied field by field, so many at a time: few enough to stay in the cache.
const ITEMS_PER_TILE: usize = 128;
const LARGEST_TILED_ITEM: usize = 128;
const FEWEST_TILED_ITEMS: usize = 8;

/// Copies all that it visits, to the packed array if it `PACKS` and from it if not.
pub(super) struct Copier<const PACKS: bool> {
    items: *mut u8,
    next: *mut u8,
}

impl<const PACKS: bool> Copier<PACKS> {
    /// # Safety
    /// The memory that it will visit, from `items` on, and as many bytes from `packed` on, must be
    /// valid to read on the one side and to write on the other.
    #[inline]
    pub unsafe fn new(items: *const u8, packed: *const u8) -> Self {
        Self { items: items.cast_mut(), next: packed.cast_mut() }
    }

    /// Copies `length` bytes at each offset among the items. They lie `step` apart when packed.
    #[inline]
    fn copy(&self, offsets: impl Iterator<Item = i64>, length: usize, step: usize) {
        let (items, mut packed) = (self.items, self.next);
        macro_rules! copy_each {
            ($length:expr) => {
                for offset in offsets {
                    let item = items.wrapping_offset(offset as isize);
                    let (from, to) = if PACKS { (item, packed) } else { (packed, item) };
                    // SAFETY: the promise made to `new`.
                    unsafe { ptr::copy(from, to, $length) };
                    packed = packed.wrapping_add(step);
                }
            };
        }
        // With a constant length, a copy is a move or two and not a call.
        match length {
            1 => copy_each!(1),
            2 => copy_each!(2),
            4 => copy_each!(4),
            8 => copy_each!(8),
            12 => copy_each!(12),
            16 => copy_each!(16),
            24 => copy_each!(24),
            32 => copy_each!(32),
            64 => copy_each!(64),
            _ => copy_each!(length),
        }
    }

    #[inline]
    fn advance(&mut self, bytes: usize) {
        self.next = self.next.wrapping_add(bytes);
    }
}

impl<const PACKS: bool> Visitor for Copier<PACKS> {
    #[inline]
    fn runs(&mut self, runs: Runs) {
        self.copy(runs.offsets(), runs.length, runs.length);
        self.advance(runs.length * runs.count);
    }

    fn scattered(&mut self, origin: i64, length: usize, displacements: &[i64]) {
        self.copy(displacements.iter().map(|by| by.wrapping_add(origin)), length, length);
        self.advance(length * displacements.len());
    }

    fn take_whole(&mut self, item: &Layout, items: Runs) -> bool {
        if item.size > LARGEST_TILED_ITEM || items.count < FEWEST_TILED_ITEMS {
            return false;
        }
        for (done, origin) in items.offsets().enumerate().step_by(ITEMS_PER_TILE) {
            let count = ITEMS_PER_TILE.min(items.count - done);
            item.walk(origin, items.stride, 0..item.size, &mut |fields: Runs| {
                for offset in fields.offsets() {
                    self.copy(Runs { offset, count, ..items }.offsets(), fields.length, item.size);
                    self.advance(fields.length);
                }
            });
            self.advance((count - 1) * item.size);
        }
        true
    }
}
