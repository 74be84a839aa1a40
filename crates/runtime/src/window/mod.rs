//! One-sided windows.
