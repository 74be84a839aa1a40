//! Arrays, whose lengths only the function that takes them knows.

use std::cell::Cell;
use std::ffi::c_int;
use std::slice;

use super::NullArgument;

/// A pointer that only its address gives a meaning, in the exported variable that C reads it from.
#[repr(transparent)]
pub struct Marker<T>(pub *const T);

// SAFETY: nothing is written through it.
unsafe impl<T> Sync for Marker<T> {}

static WEIGHT_MARKS: [c_int; 2] = [0; 2];
pub const UNWEIGHTED: *const c_int = &raw const WEIGHT_MARKS[0];
pub const WEIGHTS_EMPTY: *const c_int = &raw const WEIGHT_MARKS[1];

#[unsafe(no_mangle)]
static MPI_UNWEIGHTED: Marker<c_int> = Marker(UNWEIGHTED);
#[unsafe(no_mangle)]
static MPI_WEIGHTS_EMPTY: Marker<c_int> = Marker(WEIGHTS_EMPTY);

/// An array that the function reads.
#[derive(Clone, Copy, Debug)]
#[repr(transparent)]
pub struct Array<T>(pub(super) *const T);

impl<T> Array<T> {
    /// Its first `length` items. An empty array may be null.
    #[inline]
    pub fn read<'call>(self, length: usize) -> Result<&'call [T], NullArgument> {
        match (length, self.0.is_null()) {
            (0, _) => Ok(&[]),
            (_, true) => Err(NullArgument("an array")),
            // SAFETY: the module's invariant.
            _ => Ok(unsafe { slice::from_raw_parts(self.0, length) }),
        }
    }
}

impl Array<c_int> {
    pub fn is_unweighted(self) -> bool {
        self.0 == UNWEIGHTED
    }

    pub fn is_weights_empty(self) -> bool {
        self.0 == WEIGHTS_EMPTY
    }
}

impl<T> From<*mut T> for Array<T> {
    fn from(items: *mut T) -> Self {
        Self(items)
    }
}

/// An array that the function writes, and may read.
#[derive(Clone, Copy, Debug)]
#[repr(transparent)]
pub struct OutArray<T>(*mut T);

impl<T: Copy> OutArray<T> {
    /// Its first `length` items, as cells because the program's callbacks may write them too.
    #[inline]
    pub fn cells<'call>(self, length: usize) -> Result<&'call [Cell<T>], NullArgument> {
        Array(self.0.cast_const().cast()).read(length)
    }

    /// Writes its first items.
    pub fn write(self, items: &[T]) -> Result<(), NullArgument> {
        self.cells(items.len())?.iter().zip(items).for_each(|(cell, &item)| cell.set(item));
        Ok(())
    }
}

impl OutArray<c_int> {
    pub fn is_unweighted(self) -> bool {
        Array(self.0).is_unweighted()
    }
}

impl<T> From<*mut T> for OutArray<T> {
    fn from(items: *mut T) -> Self {
        Self(items)
    }
}
