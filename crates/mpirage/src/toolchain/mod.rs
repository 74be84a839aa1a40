//! Builds programs against our MPI library.
//!
//! The binary carries the library and generates the headers. Both are unpacked into a cache, as
//! are the Fortran modules, which depend on the compiler.

mod cache;
mod compiler;
mod files;
mod fortran;
mod setup;
mod source;
mod wrapper;

pub use cache::{folder as cache_folder, key_of as cache_key};
pub use compiler::Language;
pub use files::{LIBRARY_NAME, library_folder};
pub use setup::setup;
pub use source::{build_if_source, language_of, starts_as_a_program};
pub use wrapper::compile;
