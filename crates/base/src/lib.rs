//! Units, limits and error messages that every part of mpirage shares.

mod cache;
mod diagnostic;
pub mod limits;
mod stderr;
mod units;

pub use cache::{Whereabouts, prefetch};
pub use diagnostic::{Diagnostic, Location, Result, closest};
pub use stderr::{say, warn};
pub use units::{Bandwidth, Bytes, Flops, Seconds, Speed, counted};
