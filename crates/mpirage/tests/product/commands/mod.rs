//! The command line, its settings and its summary.
