//! The MPI library that programs load.
