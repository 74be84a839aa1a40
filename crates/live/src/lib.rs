//! Serves the ranks of a running program: their calls, and the data that the calls move.
//!
//! Invariant: a rank and the engine share nothing but the values of an [`Exchange`], so a rank
//! behaves the same whether it is a coroutine or a process. Nobody touches another rank's memory.

mod adjustments;
mod blocks;
mod host;
mod meeting;
mod payloads;
mod protocol;
pub mod remote;
mod server;
mod watchdog;

pub use blocks::Blocks;
pub use host::{Host, Resumed};
pub use meeting::{Collected, Contribution, MeetingId, Need, Pick};
pub use protocol::*;
pub use server::{Live, Settings, spawn};
