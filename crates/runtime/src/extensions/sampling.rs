//! `SMPI_SAMPLE_LOCAL` and its like: loops of which only a few iterations run.
//!
//! Invariant: while such a loop runs, the rank's clock withholds what it measures. The loop is
//! billed once, as it is left: the mean of its samples, times its iterations.

use std::cell::Cell;

use mpirage_base::Seconds;
use rustc_hash::FxHashMap;

use super::common::{MOST_PLACES, Place};
use super::{compute, enter, text};
use crate::abi::entry::{Caller, export};
use crate::abi::{Pointer, c_int};
use crate::hosting::{self, Burst};
use crate::rank::Rank;

/// The CPU times of iterations.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Samples {
    count: u32,
    mean: f64,
    /// The sum of the squared distances from the mean.
    spread: f64,
    /// The most that any iteration kept busy.
    threads: u32,
}

impl Samples {
    fn with(self, Burst { cpu: Seconds(time), threads }: Burst) -> Self {
        let count = self.count + 1;
        let mean = self.mean + (time - self.mean) / f64::from(count);
        let spread = self.spread + (time - self.mean) * (time - mean);
        Self { count, mean, spread, threads: self.threads.max(threads) }
    }

    /// `wanted` and `threshold` each count only if they are positive.
    fn suffice(self, wanted: c_int, threshold: f64) -> bool {
        let deviation = (self.spread / f64::from(self.count)).sqrt();
        let steady = threshold > 0.0 && self.count >= 2 && deviation <= threshold * self.mean;
        let numerous =
            (wanted > 0 || threshold <= 0.0) && i64::from(self.count) >= wanted.max(1).into();
        steady || numerous
    }
}

/// One rank's.
#[derive(Default)]
pub struct Loops {
    local: FxHashMap<Place, Cell<Samples>>,
    /// The innermost is last.
    running: Vec<Running>,
}

struct Running {
    place: Place,
    global: bool,
    wanted: c_int,
    threshold: f64,
    begun: u64,
    /// Whether an iteration has begun and not ended.
    in_iteration: bool,
    /// What the clock was withholding before the loop.
    outer: Option<Burst>,
}

impl Loops {
    fn samples(&mut self, rank: &Rank, place: Place, global: bool) -> &Cell<Samples> {
        if !global {
            return self.local.entry(place).or_default();
        }
        hosting::extensions().samples.entry(place).unwrap_or_else(|| {
            rank.stop(format!("samples over {MOST_PLACES} global loops and tags"), 1)
        })
    }

    /// Ends the iteration under way, if any, and gives the innermost loop's samples.
    fn record(&mut self, rank: &Rank) -> Option<Samples> {
        let time = rank.clock.withhold(Some(Burst::default())).unwrap_or_default();
        let &Running { place, global, in_iteration, .. } = self.running.last()?;
        if rank.has_called.take() {
            let cause = "makes a call that takes time in a sampled loop, whose skipped iterations \
                         would not make it";
            rank.stop(cause.into(), 1);
        }
        let samples = self.samples(rank, place, global);
        if in_iteration {
            samples.update(|samples| samples.with(time));
        }
        Some(samples.get())
    }
}

/// Gives the number of the macro's first pass.
extern "C" fn enter_loop(
    caller: Caller,
    global: c_int,
    place: Pointer,
    tag: Pointer,
    wanted: c_int,
    threshold: f64,
) -> i64 {
    enter("SMPI_SAMPLE", caller, |rank, own| {
        let mut loops = own.loops.borrow_mut();
        rank.has_called.update(|has_called| has_called && !loops.running.is_empty());
        loops.running.push(Running {
            place: Place::of((text(place), text(tag))),
            global: global != 0,
            wanted,
            threshold,
            begun: 0,
            in_iteration: false,
            outer: rank.clock.withhold(Some(Burst::default())),
        });
    });
    0
}

/// Whether to run the body, given whether the loop's condition holds.
extern "C" fn next(caller: Caller, more: c_int) -> c_int {
    enter("SMPI_SAMPLE", caller, |rank, own| {
        let mut loops = own.loops.borrow_mut();
        let (samples, running) = (loops.record(rank)?, loops.running.last_mut()?);
        running.in_iteration = more != 0 && !samples.suffice(running.wanted, running.threshold);
        running.begun += u64::from(running.in_iteration);
        Some(running.in_iteration.into())
    })
    .unwrap_or_default()
}

extern "C" fn leave(caller: Caller, &[_pass, iterations]: &[u64; 2]) {
    enter("SMPI_SAMPLE", caller, |rank, own| {
        let mut loops = own.loops.borrow_mut();
        let (samples, running) = (loops.record(rank)?, loops.running.pop()?);
        // A `break` or a `return` leaves in the middle of an iteration, and skips the others.
        let iterations = if running.in_iteration { running.begun } else { iterations };
        let (cpu, threads) = (Seconds(samples.mean * iterations as f64), samples.threads);
        match running.outer {
            Some(_) => {
                rank.clock.withhold(running.outer);
                rank.clock.add(&Burst { cpu, threads });
            }
            None => {
                rank.clock.withhold(None);
                compute::charge(rank, rank.clock.flops(cpu), threads);
            }
        }
        Some(())
    });
}

export!(enter_loop as mpirage_sample_enter);
export!(next as mpirage_sample_next);
export!(leave as mpirage_sample_leave);

#[cfg(test)]
mod tests {
    use super::*;

    fn samples(times: &[f64]) -> Samples {
        times.iter().fold(Samples::default(), |samples, &time| {
            samples.with(Burst { cpu: Seconds(time), threads: 1 })
        })
    }

    #[test]
    fn sampling_ends_at_the_count_or_once_two_samples_agree() {
        // The mean is 5, and the standard deviation 2.
        let uneven = samples(&[2.0, 4.0, 4.0, 4.0, 5.0, 5.0, 7.0, 9.0]);
        assert!(uneven.suffice(8, -1.0) && !uneven.suffice(9, -1.0));
        assert!(uneven.suffice(0, 0.41) && !uneven.suffice(0, 0.39));
        assert!(!samples(&[1.0]).suffice(5, 0.5) && samples(&[1.0, 1.0]).suffice(5, 0.5));
        assert!(!samples(&[]).suffice(0, -1.0) && samples(&[1.0]).suffice(0, -1.0));
    }
}
