//! Samples what a program does between failed polls, for the watchdog of idle loops.

use std::cell::Cell;

use mpirage_base::Seconds;
use rustix::time::{ClockId, clock_gettime};

/// Prime, so that a loop which works on every n-th turn is seen to work.
const FAILURES_PER_SAMPLE: u32 = 61;

#[derive(Default)]
pub struct Polls {
    failures: Cell<u32>,
    due: Cell<bool>,
    left_at: Cell<Option<Seconds>>,
}

impl Polls {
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
