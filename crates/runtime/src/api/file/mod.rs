//! MPI-IO.

mod access;
mod control;

pub use access::*;
pub use control::*;
