//! What is said beside a run. A closed stderr is no reason to fail, and `eprintln!` would panic.

use std::fmt::Display;
use std::io::{self, Write};

/// Writes in one piece.
pub fn say(text: &str) {
    io::stderr().write_all(text.as_bytes()).ok();
}

pub fn warn(text: impl Display) {
    say(&format!("warning: {text}\n"));
}
