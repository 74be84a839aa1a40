//! The table of MPI functions and constants, and the bindings generated from it.
