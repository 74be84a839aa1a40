//! The clock, the event queue, and the sharing of links and cores.

mod config;
mod engine;
mod factors;
mod plain;

pub use config::Config;
pub use engine::{Engine, Token};
pub use factors::FactorTable;
