//! What each MPI call costs: matching, protocols, collective schedules and one-sided
//! synchronisation, as `async` code over the engine.
//!
//! Invariant: every call that takes time is a [`Call`] and passes [`Rank::perform`], whether it
//! comes from a program or from a trace. This crate never sees a pointer, a payload or a file.

mod call;
pub mod collective;
mod communicator;
mod core;
mod deadlock;
mod event;
mod group;
mod ids;
mod model;
mod outcome;
mod overhead;
mod perform;
mod rank;
#[cfg(test)]
mod tests;
mod totals;
mod world;

pub use call::*;
pub use communicator::Communicator;
pub use event::*;
pub use group::Group;
pub use ids::*;
pub use model::*;
pub use outcome::*;
pub use overhead::{Overhead, Overheads};
pub use rank::Rank;
pub use totals::{Progress, Totals};
pub use world::World;
