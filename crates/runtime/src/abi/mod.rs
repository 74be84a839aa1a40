//! MPICH's binary interface: handle values, struct layouts, and the arguments of a call.
//!
//! Invariant: a wrapper around one of the program's pointers is made only by an entry point, from
//! an argument that MPI requires to be valid. `api` may use it as far as the standard lets that
//! function: so many items, until the call or its request ends. That is why the methods are safe.

mod arrays;
mod attribute;
mod callbacks;
mod counts;
pub mod entry;
mod handles;
mod mpich;
mod status;
mod text;
mod values;

pub use std::ffi::c_int;

pub use arrays::{Array, Marker, OutArray, UNWEIGHTED, WEIGHTS_EMPTY};
pub use attribute::{Attribute, OutAttribute, State};
pub use callbacks::*;
pub use constants::*;
pub use counts::{Counts, OutCount, OutCounts};
pub use handles::*;
pub use mpich::MPIX_C_FLOAT16;
pub use status::{InStatus, OutStatus, OutStatuses, Status};
pub use text::{OutText, Text};
pub use values::{NullArgument, Out, OutFlag, Pointer};

#[allow(dead_code, reason = "the table lists every constant, and the library needs only some")]
mod constants {
    use super::handles::*;

    include!(concat!(env!("OUT_DIR"), "/constants.rs"));
}

/// A call of an MPI function, as `rank::enter` sees it.
#[derive(Clone, Copy, Debug)]
pub struct Entry {
    /// As in "MPI_Send", whatever the form or the language.
    pub function: &'static str,
    pub site: mpirage_mpi::Site,
    pub object: Object,
    /// Whether it may be called before `MPI_Init` and after `MPI_Finalize`.
    pub anytime: bool,
}

/// What a call is about, and so whose error handler hears of its failure. It may be invalid.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Object {
    None,
    Comm(CommHandle),
    Win(WinHandle),
    File(FileHandle),
    Session(SessionHandle),
    /// The tool interface only ever returns its errors.
    Tool,
}
