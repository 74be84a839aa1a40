//! MPI-IO on real files.
