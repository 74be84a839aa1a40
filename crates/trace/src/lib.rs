//! Calls to and from trace files, and timelines for viewers.

mod read;
mod spool;
mod syntax;

pub use read::{Dialect, ReadOptions, Trace, UndefinedSource};
