//! Turns a user's settings into a simulation, and its end into outputs.
//!
//! Invariant: replays and live runs both pass through [`Simulation`], so the same [`Job`] means the
//! same platform, placement, model and outputs to both.

mod files;
mod grid;
mod job;
mod progress;
mod recording;
mod report;
mod settings;
mod setup;
mod simulation;
mod summary;
mod words;

pub use files::{OutputFile, check_outputs};
pub use grid::{Axis, Grid};
pub use job::*;
pub use progress::Ticker;
pub use settings::Settings;
pub use setup::{Ranks, Setup, refuse_pipe};
pub use simulation::{Simulation, replay};
pub use summary::ON_ONE_HOST;
pub use words::{LIBRARIES, LibraryNames, parse_library, parse_ranks};
