//! The records of all transfers, each in a cache line of its own.

use std::ops::{Index, IndexMut};

use super::transfer::Transfer;

/// Unlike a slab, it reads nothing from a record that it reuses, which is seldom in the cache.
pub(crate) struct Transfers {
    /// Nobody waits on a vacant one.
    records: Vec<Transfer>,
    vacant: Vec<u32>,
}

impl Default for Transfers {
    /// Aligned records grow by copying, so room is reserved. It costs no memory until it is used.
    fn default() -> Self {
        Self { records: Vec::with_capacity(1 << 16), vacant: Vec::new() }
    }
}

impl Transfers {
    #[inline]
    pub fn insert(&mut self, transfer: Transfer) -> usize {
        match self.vacant.pop() {
            Some(index) => {
                self.records[index as usize] = transfer;
                index as usize
            }
            None => {
                self.records.push(transfer);
                self.records.len() - 1
            }
        }
    }

    #[inline]
    pub fn remove(&mut self, index: usize) {
        self.vacant.push(index as u32);
    }

    /// Vacant ones included.
    pub fn iter(&self) -> impl Iterator<Item = (usize, &Transfer)> {
        self.records.iter().enumerate()
    }
}

impl Index<usize> for Transfers {
    type Output = Transfer;

    #[inline]
    fn index(&self, index: usize) -> &Transfer {
        &self.records[index]
    }
}

impl IndexMut<usize> for Transfers {
    #[inline]
    fn index_mut(&mut self, index: usize) -> &mut Transfer {
        &mut self.records[index]
    }
}
