//! The MPI functions.
