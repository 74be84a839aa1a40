//! The table of MPI functions and constants, and the bindings generated from it.
//!
//! Invariant: generators print signatures and the decoding of arguments, never logic.

pub mod c;
mod constant;
pub mod fortran;
mod function;
mod kind;
mod page;
pub mod rust;

pub use constant::{Constant, Sort, constants};
pub use function::{Direction, Form, Function, Parameter, functions};
pub use kind::{Callback, Handle, Kind, Width};
pub use page::page;

/// The rows of a table, each with the `[heading]` above it.
fn rows(table: &'static str) -> impl Iterator<Item = (&'static str, &'static str)> {
    let mut heading = "";
    table.lines().filter(|line| !line.is_empty() && !line.starts_with('#')).filter_map(
        move |line| {
            match line.strip_prefix('[') {
                Some(title) => heading = title.trim_end_matches(']'),
                None => return Some((heading, line)),
            }
            None
        },
    )
}
