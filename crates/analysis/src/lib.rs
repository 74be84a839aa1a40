//! Explains a run: where the time goes and who is to blame.
//!
//! [`Analysis`] watches the events of a run, and ends as an [`Explanation`], which gives the
//! findings in words, the figures of the summary file, and the report's page.
//!
//! Invariant: memory follows the ranks, the links and the messages under way, never the length of
//! the run. Totals are exact at any size; only what is kept for drawing and tracing back thins out.

mod blame;
mod explanation;
mod figures;
mod findings;
pub mod html;
mod links;
mod page;
mod path;
mod places;
mod split;
#[cfg(test)]
mod tests;
mod timeline;
mod traffic;
mod watch;

pub use explanation::Explanation;
pub use figures::Figures;
pub use findings::Finding;
pub use watch::Analysis;
