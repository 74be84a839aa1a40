//! A program's failed polls: which repeats to skip, and what it does between them, for the
//! watchdog of idle loops.

use std::cell::{Cell, RefCell};
use std::mem;

use mpirage_base::Seconds;
use mpirage_live::Command;
use mpirage_mpi::{Outcome, PollKey};
use rustc_hash::FxHashMap;
use rustix::time::ClockId;

use crate::hosting;

/// Prime, so that a loop which works on every n-th turn is seen to work.
const FAILURES_PER_SAMPLE: u32 = 61;

#[derive(Default)]
pub struct Polls {
    failures: Cell<u32>,
    due: Cell<bool>,
    left_at: Cell<Option<Seconds>>,
    /// The polls that have failed since the rank last did anything but poll and read the clock.
    failing: RefCell<FxHashMap<PollKey, Failing>>,
    /// Those of the last poll, until the clock is read.
    idle_rounds: Cell<u32>,
}

#[derive(Clone, Copy, Default)]
pub struct Failing {
    /// How often the program has repeated it.
    pub idle_rounds: u32,
    /// What is left of [`Outcome::skips`].
    pub skips: u32,
}

impl Polls {
    /// Counts a poll, and gives its record from before that.
    #[inline]
    pub fn repeat(&self, poll: PollKey) -> Failing {
        let mut failing = self.failing.borrow_mut();
        let before = failing.get_mut(&poll).map_or_else(Failing::default, |record| {
            let idle_rounds = record.idle_rounds.saturating_add(1);
            mem::replace(record, Failing { idle_rounds, skips: record.skips.saturating_sub(1) })
        });
        self.idle_rounds.set(before.idle_rounds);
        before
    }

    #[inline]
    pub fn take_idle_rounds(&self) -> u32 {
        self.idle_rounds.take()
    }

    fn end_loop(&self) {
        self.failing.borrow_mut().clear();
        self.idle_rounds.take();
    }

    /// Any call but a poll or a reading of the clock ends a loop.
    #[inline]
    pub fn note(&self, commands: &[Command]) {
        let works =
            |command: &Command| matches!(command, Command::Perform(call, _) if !call.is_idle());
        if !self.failing.borrow().is_empty() && commands.iter().any(works) {
            self.end_loop();
        }
    }

    #[inline]
    pub fn conclude(&self, poll: PollKey, outcome: &Outcome) {
        if !outcome.failed {
            return self.end_loop();
        }
        self.failing.borrow_mut().entry(poll).or_default().skips = outcome.skips;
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

#[cold]
fn cpu_time() -> Seconds {
    Seconds(hosting::read_real_clock(ClockId::ThreadCPUTime) as f64 * 1e-9)
}
