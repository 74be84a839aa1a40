//! One-sided communication.

mod access;
mod lifetime;
mod synchronisation;

pub use access::*;
pub use lifetime::*;
pub use synchronisation::*;
