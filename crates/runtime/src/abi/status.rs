//! `MPI_Status`, which has one layout in C, in Fortran's integer array and in `mpi_f08`.

use std::ffi::c_int;
use std::ptr;

use super::{MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_SUCCESS, NullArgument, Out};

/// Both `MPI_STATUS_IGNORE` and `MPI_STATUSES_IGNORE`.
const IGNORE: *mut Status = ptr::without_provenance_mut(1);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct Status {
    bytes_low: u32,
    bytes_high_and_cancelled: u32,
    pub source: c_int,
    pub tag: c_int,
    pub error: c_int,
}

impl Status {
    pub const EMPTY: Self = Self::new(MPI_ANY_SOURCE, MPI_ANY_TAG, 0);

    pub const fn new(source: c_int, tag: c_int, bytes: u64) -> Self {
        Self { bytes_low: 0, bytes_high_and_cancelled: 0, source, tag, error: MPI_SUCCESS }
            .with_bytes(bytes)
    }

    pub const fn bytes(self) -> u64 {
        (self.bytes_high_and_cancelled as u64 >> 1) << 32 | self.bytes_low as u64
    }

    pub const fn is_cancelled(self) -> bool {
        self.bytes_high_and_cancelled & 1 == 1
    }

    pub const fn with_bytes(mut self, bytes: u64) -> Self {
        self.bytes_low = bytes as u32;
        self.bytes_high_and_cancelled = ((bytes >> 32) as u32) << 1 | self.is_cancelled() as u32;
        self
    }

    pub const fn with_cancelled(mut self, cancelled: bool) -> Self {
        self.bytes_high_and_cancelled = self.bytes_high_and_cancelled & !1 | cancelled as u32;
        self
    }
}

/// A status that the function reads.
#[derive(Clone, Copy, Debug)]
#[repr(transparent)]
pub struct InStatus(OutStatus);

impl InStatus {
    pub fn get(self) -> Result<Status, NullArgument> {
        self.0.get()
    }
}

/// Where a status goes, unless the program ignores it.
#[derive(Clone, Copy, Debug)]
#[repr(transparent)]
pub struct OutStatus(*mut Status);

impl OutStatus {
    pub const IGNORE: Self = Self(IGNORE);

    /// A null pointer is taken to mean the same.
    #[inline]
    pub fn is_ignored(self) -> bool {
        self.0.addr() <= IGNORE.addr()
    }

    pub fn get(self) -> Result<Status, NullArgument> {
        if self.is_ignored() {
            Err(NullArgument("the status"))
        } else {
            Ok(Out::from(self.0).get())
        }
    }

    /// Leaves the error field alone, as all calls do but those that complete several requests.
    #[inline]
    pub fn set(self, status: Status) {
        if let Ok(Status { error, .. }) = self.get() {
            self.set_with_error(Status { error, ..status });
        }
    }

    #[inline]
    pub fn set_with_error(self, status: Status) {
        if !self.is_ignored() {
            Out::from(self.0).set(status);
        }
    }
}

impl From<*mut Status> for OutStatus {
    fn from(place: *mut Status) -> Self {
        Self(place)
    }
}

impl From<OutStatus> for InStatus {
    fn from(place: OutStatus) -> Self {
        Self(place)
    }
}

impl From<OutStatus> for OutStatuses {
    fn from(first: OutStatus) -> Self {
        Self(first)
    }
}

/// Where an array of statuses goes, unless the program ignores them.
#[derive(Clone, Copy, Debug)]
#[repr(transparent)]
pub struct OutStatuses(OutStatus);

impl OutStatuses {
    #[inline]
    pub fn at(self, index: usize) -> OutStatus {
        if self.0.is_ignored() { self.0 } else { OutStatus(self.0.0.wrapping_add(index)) }
    }
}
