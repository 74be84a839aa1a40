//! The clock, the event queue, and the sharing of links and cores.

mod config;
mod factors;

pub use config::Config;
pub use factors::FactorTable;
