//! Serves the ranks of a running program: their calls, and the data that the calls move.
