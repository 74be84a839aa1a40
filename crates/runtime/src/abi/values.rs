//! Addresses, and the places of single results.

use std::ffi::c_int;
use std::ptr;

use super::{FileHandle, Handle};

/// An address in the program, which only a datatype gives a meaning.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub struct Pointer(pub *mut u8);

impl Pointer {
    /// Also `MPI_BOTTOM`.
    pub const NULL: Self = Self(ptr::null_mut());
    pub const IN_PLACE: Self = Self(ptr::without_provenance_mut(usize::MAX));

    pub fn is_in_place(self) -> bool {
        self == Self::IN_PLACE
    }

    pub fn address(self) -> i64 {
        self.0 as i64
    }
}

/// The program passed a null pointer for an array, a string, a status or a function.
#[derive(Clone, Copy, Debug)]
pub struct NullArgument(pub &'static str);

/// Where a result goes. Entry points refuse a null one, except those of the tool interface, where
/// it means that the result is not wanted.
#[derive(Clone, Copy, Debug)]
#[repr(transparent)]
pub struct Out<T>(*mut T);

impl<T: Copy> Out<T> {
    pub fn is_null(self) -> bool {
        self.0.is_null()
    }

    #[inline]
    pub fn set(self, value: T) {
        if !self.is_null() {
            // SAFETY: the module's invariant.
            unsafe { self.0.write_unaligned(value) }
        }
    }

    /// For a parameter that is read as well.
    #[inline]
    pub fn get(self) -> T {
        assert!(!self.is_null());
        // SAFETY: the module's invariant.
        unsafe { self.0.read_unaligned() }
    }
}

impl<T: Handle> Out<T> {
    pub fn or_null(self) -> T {
        if self.is_null() { T::NULL } else { self.get() }
    }
}

impl Out<FileHandle> {
    /// Clears the C pointer, whose lower half takes the handle.
    pub fn c_file(place: *mut usize) -> Self {
        const { assert!(cfg!(target_endian = "little")) };
        Out(place).set(0);
        Self(place.cast())
    }
}

impl<T> From<*mut T> for Out<T> {
    fn from(place: *mut T) -> Self {
        Self(place)
    }
}

/// Where a truth value goes. C and Fortran both take 0 and 1.
#[derive(Clone, Copy, Debug)]
#[repr(transparent)]
pub struct OutFlag(Out<c_int>);

impl OutFlag {
    pub fn is_null(self) -> bool {
        self.0.is_null()
    }

    #[inline]
    pub fn set(self, value: bool) {
        self.0.set(value.into());
    }
}
