//! The kinds of handle. Each is the same integer in C and in Fortran.

use std::ffi::c_int;
use std::fmt;

use super::constants::*;

pub trait Handle: Copy + Eq + From<c_int> + Into<c_int> {
    const NULL: Self;
}

macro_rules! handles {
    ($($(#[$doc:meta])* $name:ident = $null:ident;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[repr(transparent)]
        pub struct $name(pub c_int);

        impl Handle for $name {
            const NULL: Self = $null;
        }

        impl From<c_int> for $name {
            fn from(value: c_int) -> Self {
                Self(value)
            }
        }

        impl From<$name> for c_int {
            fn from(handle: $name) -> Self {
                handle.0
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
                write!(formatter, "{:#x}", self.0)
            }
        }
    )*};
}

handles! {
    CommHandle = MPI_COMM_NULL;
    DatatypeHandle = MPI_DATATYPE_NULL;
    ErrhandlerHandle = MPI_ERRHANDLER_NULL;
    /// A pointer in C, whose upper half is zero.
    FileHandle = MPI_FILE_NULL;
    GroupHandle = MPI_GROUP_NULL;
    InfoHandle = MPI_INFO_NULL;
    MessageHandle = MPI_MESSAGE_NULL;
    OpHandle = MPI_OP_NULL;
    RequestHandle = MPI_REQUEST_NULL;
    SessionHandle = MPI_SESSION_NULL;
    WinHandle = MPI_WIN_NULL;
}
