//! Calls to and from trace files, and timelines for viewers.
//!
//! Invariant: nothing here knows how time is computed. A replay makes the calls that a trace holds,
//! and every output only watches the events of a run, live or replayed.

mod read;
mod spool;
mod syntax;
mod timeline;
mod write;

pub use read::{Dialect, ReadOptions, Trace, UndefinedSource};
pub use timeline::{TimelineOptions, paje, perfetto};
pub use write::{Output, SimgridWriter, Sink, TraceWriter};
