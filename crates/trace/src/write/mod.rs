//! Writing traces, and what every output shares.
//!
//! Invariant: memory follows the ranks, never the length of the run. An output that fails keeps its
//! first error for [`Output::finish`].

mod draft;
mod native;
mod simgrid;
mod sink;
mod site_table;
mod words;

pub(crate) use draft::Draft;
use mpirage_base::{Result, Seconds};
use mpirage_mpi::Observer;
pub use native::TraceWriter;
pub use simgrid::SimgridWriter;
pub use sink::Sink;
pub(crate) use site_table::SiteTable;
pub(crate) use words::Words;

/// Turns the events of a run into a file.
pub trait Output: Observer {
    /// Writes what is left, once the run has ended or failed.
    fn finish(&mut self, now: Seconds) -> Result<()>;
}
