//! Lets one poll stand for many, once a rank has long done nothing else.
//!
//! A real poll is so cheap that a second of waiting is ten million of them. So a program's loop
//! goes round several times for each poll that is simulated, and that one pays for all.
//!
//! Invariant: a poll stands for at most 1/256 of its failures so far. A loop thus learns of its
//! message, or counts its own time, to within 0.4%. The tests in `tests::polls` guard both.

use rustc_hash::FxHashMap;

use crate::{Call, PollKey};

const FAILURES_PER_REPEAT: u64 = 256;
/// Keeps the watchdog of hopeless loops, which sees only simulated polls, prompt.
const MOST_REPEATS: u64 = 8192;

/// A rank's failed polls since it last did anything but poll and read the clock.
#[derive(Default)]
pub(crate) struct Lull {
    simulated: u64,
    /// Of each poll of the loop, skipped ones included. A short lull keeps no count.
    failures: FxHashMap<PollKey, u64>,
    /// How many skipped polls the one in progress pays for.
    pub skipped: u32,
}

impl Lull {
    #[inline]
    pub fn begin(&mut self, call: &Call) {
        if self.simulated > 0 && !call.is_idle() {
            self.end();
        } else if !self.failures.is_empty() && call.is_poll() {
            self.skipped = self.failures.get(&call.poll_key()).copied().map_or(0, skips);
        }
    }

    /// Gives how many repeats of the poll are to be skipped.
    #[inline]
    pub fn fail(&mut self, poll: &Call) -> u32 {
        self.simulated += 1;
        if self.simulated < FAILURES_PER_REPEAT {
            return 0;
        }
        let failures = self.failures.entry(poll.poll_key()).or_default();
        *failures += u64::from(self.skipped) + 1;
        skips(*failures)
    }

    #[inline]
    pub fn end(&mut self) {
        (self.simulated, self.skipped) = (0, 0);
        self.failures.clear();
    }
}

fn skips(failures: u64) -> u32 {
    (failures / FAILURES_PER_REPEAT).clamp(1, MOST_REPEATS) as u32 - 1
}
