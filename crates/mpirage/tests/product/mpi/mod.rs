//! MPI behaviour, under both hostings.
