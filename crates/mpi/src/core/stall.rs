//! Tells a run that makes progress from one in which ranks only poll.

use super::Lull;

/// An epoch ends whenever something happens that could change the answer of a poll.
#[derive(Default)]
pub(crate) struct Stall {
    pub epoch: u64,
    /// Flows, computations and sleeps in the engine.
    pub pending: u64,
    /// Those of them that are the cost of a poll.
    pub polls: u64,
    /// Those of them that belong to a blocking probe which has already failed in this epoch.
    pub hopeless: u64,
}

impl Stall {
    #[inline]
    pub fn note_progress(&mut self) {
        self.epoch += 1;
        self.hopeless = 0;
    }

    /// Whether a world with no task ready will stay so for ever.
    pub fn is_final(&self) -> bool {
        self.pending == self.hopeless
    }
}

/// One rank's polling.
#[derive(Default)]
pub(crate) struct Polls {
    /// Failures in a row of the three kinds whose cost may grow with them.
    pub tests: u64,
    pub any_tests: u64,
    pub probes: u64,
    pub lull: Lull,
    /// Failed polls in `epoch`, made while the engine held nothing but polls.
    pub in_vain: u64,
    pub epoch: u64,
}
