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
    /// Those of them that belong to a blocking probe, or to a [`Vigil`], which has already failed in
    /// this epoch.
    pub hopeless: u64,
}

impl Stall {
    #[inline]
    pub fn note_progress(&mut self) {
        self.epoch += 1;
        self.hopeless = 0;
    }

    /// The next call of the loop begins.
    pub fn go_on(&mut self, vigil: &mut Vigil) {
        if vigil.epoch != self.epoch {
            (vigil.epoch, vigil.begun) = (self.epoch, 0);
        }
        self.hopeless += u64::from(vigil.begun == vigil.calls);
        vigil.begun += 1;
    }

    pub fn leave(&mut self, vigil: Vigil) {
        self.hopeless -= u64::from(vigil.epoch == self.epoch && vigil.begun > vigil.calls);
    }

    /// Whether a world with no task ready will stay so for ever.
    pub fn is_final(&self) -> bool {
        self.pending == self.hopeless
    }
}

/// A loop that is known to end only when one of its polls succeeds.
#[derive(Default)]
pub(crate) struct Vigil {
    /// In one round.
    pub calls: u64,
    /// In `epoch`.
    pub begun: u64,
    pub epoch: u64,
}

/// One rank's polling.
#[derive(Default)]
pub(crate) struct Polls {
    /// Failures in a row of the three kinds whose cost may grow with them.
    pub tests: u64,
    pub any_tests: u64,
    pub probes: u64,
    pub lull: Lull,
    pub vigil: Option<Vigil>,
    /// Failed polls in `epoch`, made while the engine held nothing but polls.
    pub in_vain: u64,
    pub epoch: u64,
}
