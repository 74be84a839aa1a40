//! Turns a user's settings into a simulation, and its end into outputs.

mod job;

pub use job::*;
