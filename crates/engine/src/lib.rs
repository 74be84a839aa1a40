//! The clock, the event queue, and the sharing of links and cores.
//!
//! Invariant: the cost of a step follows what changes in it, never the size of the platform or the
//! number of activities under way. Nothing here knows MPI or files.

mod backlog;
mod calendar;
mod config;
mod cores;
mod engine;
mod factors;
mod heap;
mod network;
mod profiles;
mod solver;
mod table;

pub use config::Config;
pub use engine::{Engine, Token};
pub use factors::FactorTable;
pub use network::Resolution;

/// Settings for a property test that draws the same cases on every run.
#[cfg(test)]
fn seeded(cases: u32) -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
