//! Collective algorithms, as schedules of message sizes, and the rules that choose among them.

use serde::{Deserialize, Serialize};

use crate::Library;

/// Which algorithm each collective uses.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Selection {
    rules: Library,
}

impl Selection {
    pub fn of(rules: Library) -> Self {
        Self { rules }
    }
}
