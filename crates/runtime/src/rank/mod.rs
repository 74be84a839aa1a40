//! The state of one rank.
