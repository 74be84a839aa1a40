//! Stops a run in which nothing is left but polls that cannot succeed.
//!
//! A program may give up polling by itself, so this is a heuristic. It errs towards going on: any
//! other call of any rank, a clock reading included, and any computation between polls, resets it.

use std::time::{Duration, Instant};

use mpirage_base::Seconds;

/// A loop that spends less than this between two polls, on average, computes nothing. An
/// unoptimised library takes longer than a microsecond just to leave and enter.
const LEAST_WORK: Seconds = Seconds(if cfg!(debug_assertions) { 4e-6 } else { 1e-6 });
/// The real clock is read once in so many polls.
const POLLS_PER_LOOK: u64 = 256;

pub(crate) struct Watchdog {
    limit: Duration,
    /// The rest describes the polls that failed since anything else happened.
    polls: u64,
    since: Option<Instant>,
    samples: u32,
    sampled: Seconds,
}

impl Watchdog {
    /// A limit of zero is none.
    pub fn new(limit: Duration) -> Self {
        Self { limit, polls: 0, since: None, samples: 0, sampled: Seconds::ZERO }
    }

    #[inline]
    pub fn reset(&mut self) {
        if self.polls > 0 {
            *self = Self::new(self.limit);
        }
    }

    pub fn sample(&mut self, between_polls: Seconds) {
        self.samples += 1;
        self.sampled += between_polls;
    }

    /// Counts a failed poll, and gives the limit once it is passed. `in_vain` says whether nothing
    /// but polling is under way.
    pub fn overdue(&mut self, in_vain: impl FnOnce() -> bool) -> Option<Duration> {
        self.polls += 1;
        if self.limit.is_zero() || !self.polls.is_multiple_of(POLLS_PER_LOOK) {
            return None;
        }
        if in_vain() {
            if self.since.get_or_insert_with(Instant::now).elapsed() < self.limit {
                return None;
            }
            if self.sampled <= LEAST_WORK * f64::from(self.samples) {
                return Some(self.limit);
            }
        }
        self.reset();
        None
    }
}
