//! What readers and writers of traces agree on.
//!
//! Invariant: a released version of the format never changes; `docs/traces.md` describes it, and
//! the test `version_1_stays_readable` holds a sample.

mod action;
mod layout;

pub use action::{Action, Form, bare_name, write_name};
pub use layout::{Field, Side, layout};

/// The first word of our own traces. The version follows it.
pub const MAGIC: &str = "mpirage-trace";
pub const VERSION: u64 = 1;
/// The most lines that one `loop` repeats.
pub const LOOP_LINES: u32 = 1 << 16;

/// SimGrid's numbers for special ranks, tags and datatypes.
pub mod special {
    pub const UNDEFINED: i64 = -333;
    pub const ANY_TAG: i64 = -444;
    pub const ANY_SOURCE: i64 = -555;
    pub const PROC_NULL: i64 = -666;
    pub const DERIVED_TYPE: i64 = -1;
}
