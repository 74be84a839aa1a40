//! What each MPI call costs.
