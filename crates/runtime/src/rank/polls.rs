//! A program's failed polls: which repeats to skip, and what it does between them, for the
//! watchdog of idle loops.

use std::cell::{Cell, RefCell};

use mpirage_base::Seconds;
use mpirage_live::Command;
use mpirage_mpi::{Outcome, PollKey};
use rustc_hash::FxHashMap;
use rustix::time::{ClockId, clock_gettime};

/// Prime, so that a loop which works on every n-th turn is seen to work.
const FAILURES_PER_SAMPLE: u32 = 61;

#[derive(Default)]
pub struct Polls {
    failures: Cell<u32>,
    due: Cell<bool>,
    left_at: Cell<Option<Seconds>>,
    /// What is left of each [`Outcome::skips`].
    skips: RefCell<FxHashMap<PollKey, u32>>,
}

impl Polls {
    #[inline]
    pub fn take_skip(&self, poll: PollKey) -> bool {
        let mut skips = self.skips.borrow_mut();
        skips.get_mut(&poll).filter(|left| **left > 0).map(|left| *left -= 1).is_some()
    }

    /// Any call but a poll or a reading of the clock ends the skipping.
    #[inline]
    pub fn note(&self, commands: &[Command]) {
        let works =
            |command: &Command| matches!(command, Command::Perform(call, _) if !call.is_idle());
        let mut skips = self.skips.borrow_mut();
        if !skips.is_empty() && commands.iter().any(works) {
            skips.clear();
        }
    }

    #[inline]
    pub fn conclude(&self, poll: PollKey, outcome: &Outcome) {
        if !outcome.failed {
            return self.skips.borrow_mut().clear();
        }
        if outcome.skips > 0 {
            self.skips.borrow_mut().insert(poll, outcome.skips);
        }
        self.count_failure();
    }

    #[inline]
    pub fn count_failure(&self) {
        self.failures.update(|failures| (failures + 1) % FAILURES_PER_SAMPLE);
        self.due.set(self.failures.get() == 0);
    }

    /// The program gets control back.
    #[inline]
    pub fn leave(&self) {
        if self.due.take() {
            self.left_at.set(Some(cpu_time()));
        }
    }

    /// The program calls MPI again. Gives the time in between, without that of measuring it.
    #[inline]
    pub fn enter(&self) -> Option<Seconds> {
        let left_at = self.left_at.take()?;
        let entered_at = cpu_time();
        Some((entered_at - left_at - (cpu_time() - entered_at)).max(Seconds::ZERO))
    }
}

fn cpu_time() -> Seconds {
    let time = clock_gettime(ClockId::ThreadCPUTime);
    Seconds(time.tv_sec as f64 + time.tv_nsec as f64 * 1e-9)
}
