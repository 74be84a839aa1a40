//! Datatypes.

mod constructors;
mod handles;
mod packing;
mod queries;

pub use constructors::*;
pub use handles::*;
pub use packing::*;
pub use queries::*;
