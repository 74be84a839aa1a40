//! The MPI functions.
//!
//! Invariant: each has the name and the parameters that the table of functions gives it, and serves
//! every language and width. It checks all its arguments before it makes a call that takes time.

#![allow(clippy::too_many_arguments, reason = "the standard gives the parameters")]

mod arguments;
mod attributes;
mod cartesian;
mod collective;
mod communicators;
mod constructors;
mod data_objects;
mod datatype;
mod environment;
mod errors;
mod file;
mod graphs;
mod groups;
mod info;
mod memory;
mod operator;
mod partitioned;
mod point_to_point;
mod requests;
mod tools;
mod window;

pub use attributes::*;
pub use cartesian::*;
pub use collective::*;
pub use communicators::*;
pub use constructors::*;
pub use data_objects::DataObjects;
pub use datatype::*;
pub use environment::*;
pub use errors::*;
pub use file::*;
pub use graphs::*;
pub use groups::*;
pub use info::*;
pub use memory::*;
pub use operator::*;
pub use partitioned::*;
pub use point_to_point::*;
pub use requests::*;
pub use tools::*;
pub use window::*;
