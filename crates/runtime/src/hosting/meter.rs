//! Measures the CPU time that a rank spends in its own code.
//!
//! The CPU clock costs a system call, and the monotonic one does not. So a burst is timed by the
//! monotonic clock, and only one that is long enough to hide a stay off the CPU is checked against
//! the other. One rank runs at a time, so one meter serves a whole process.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicI64};

use mpirage_base::Seconds;
use rustix::time::{ClockId, clock_gettime};

use super::threads;

/// In nanoseconds, like all times here. Also the most that a burst can be wrong by.
const SHORT: i64 = 50_000;

static ON: AtomicBool = AtomicBool::new(false);
static BURST_START: AtomicI64 = AtomicI64::new(0);
/// Both clocks at one moment, at most `SHORT` before the burst began.
static MARK_WALL: AtomicI64 = AtomicI64::new(0);
static MARK_CPU: AtomicI64 = AtomicI64::new(0);

/// CPU time, split evenly among `threads`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Burst {
    pub cpu: Seconds,
    pub threads: u32,
}

/// In nanoseconds: what ran alone, and what so many threads ran side by side.
#[derive(Clone, Copy)]
pub struct Bursts {
    serial: i64,
    parallel: i64,
    threads: u32,
}

impl Bursts {
    pub const NONE: Self = Self { serial: 0, parallel: 0, threads: 0 };

    /// The busiest thread's lead over the others' mean ran alone, and the rest side by side. So
    /// the total is kept, and on enough cores the bursts last as long as the busiest thread.
    fn of_threads(times: &[i64]) -> Self {
        let busiest = times.iter().copied().max().unwrap_or(0);
        // A thread that only woke up and went back to sleep is no sign of parallelism.
        let busy = times.iter().filter(|&&time| time > busiest / 50).count() as i64;
        let total: i64 = times.iter().sum();
        let parallel =
            if busy > 1 { ((total - busiest) * busy / (busy - 1)).min(total) } else { 0 };
        Self { serial: total - parallel, parallel, threads: busy as u32 }
    }

    #[inline]
    pub fn iter(self) -> impl Iterator<Item = Burst> {
        let parts = [(self.serial, 1), (self.parallel, self.threads)].into_iter();
        let burst = |(time, threads)| Burst { cpu: Seconds(time as f64 * 1e-9), threads };
        parts.filter(|&(time, _)| time > 0).map(burst)
    }
}

#[inline]
pub fn is_on() -> bool {
    ON.load(Relaxed)
}

pub fn switch(on: bool) {
    ON.store(on, Relaxed);
}

#[inline(always)]
pub fn resume() {
    if ON.load(Relaxed) {
        start_burst();
    }
}

#[inline(never)]
fn start_burst() {
    if threads::are_metered() {
        return threads::skip_own_time();
    }
    let mut now = read(ClockId::Monotonic);
    if now - MARK_WALL.load(Relaxed) > SHORT {
        MARK_CPU.store(read(ClockId::ThreadCPUTime), Relaxed);
        now = read(ClockId::Monotonic);
        MARK_WALL.store(now, Relaxed);
    }
    BURST_START.store(now, Relaxed);
}

/// For a meter that is on.
#[inline(never)]
pub fn pause() -> Bursts {
    if threads::are_metered() {
        return Bursts::of_threads(&threads::take_times());
    }
    Bursts { serial: burst_so_far(), ..Bursts::NONE }
}

/// Ends a short burst of one thread and starts the next, with one reading of the clock.
#[inline]
pub fn lap() -> Option<Burst> {
    let now = read(ClockId::Monotonic);
    (now - MARK_WALL.load(Relaxed) <= SHORT).then(|| {
        let nanoseconds = now - BURST_START.load(Relaxed);
        BURST_START.store(now, Relaxed);
        Burst { cpu: Seconds(nanoseconds as f64 * 1e-9), threads: 1 }
    })
}

/// The thread has been off the CPU, however briefly, so its two clocks have drifted apart.
pub fn was_parked() {
    MARK_WALL.store(0, Relaxed);
}

#[inline]
pub fn burst_so_far() -> i64 {
    let start = BURST_START.load(Relaxed);
    let wall = read(ClockId::Monotonic) - start;
    if wall <= SHORT {
        return wall;
    }
    let cpu_at_start = MARK_CPU.load(Relaxed) + (start - MARK_WALL.load(Relaxed));
    (read(ClockId::ThreadCPUTime) - cpu_at_start).clamp(0, wall)
}

/// A real clock: this does not go through the C library, whose clocks we replace.
#[inline]
pub fn read(clock: ClockId) -> i64 {
    let time = clock_gettime(clock);
    time.tv_sec * 1_000_000_000 + time.tv_nsec
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn a_serial_part_stays_serial() {
        let bursts = Bursts::of_threads(&[5_000, 2_000, 2_000, 2_000, 0]);
        let shape: Vec<_> = bursts.iter().map(|b| ((b.cpu.0 * 1e9).round(), b.threads)).collect();
        assert_eq!(shape, [(3_000.0, 1), (8_000.0, 4)]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]
        #[test]
        fn bursts_add_up_to_the_threads_time(times in prop::collection::vec(0..1_000_000i64, 1..20)) {
            let bursts = Bursts::of_threads(&times);
            let total: f64 = bursts.iter().map(|burst| burst.cpu.0 * 1e9).sum();
            prop_assert_eq!(total.round() as i64, times.iter().sum::<i64>());
        }
    }
}
