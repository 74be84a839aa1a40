//! One number that all the ranks of a file share: its shared pointer.

use mpirage_mpi::ContextId;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Step {
    Add(i64),
    Set(i64),
    RaiseTo(i64),
}

impl Step {
    pub const STAY: Self = Self::Add(0);

    /// Gives the value before.
    fn take(self, value: &mut i64) -> i64 {
        let next = match self {
            Self::Add(amount) => value.saturating_add(amount),
            Self::Set(next) => next,
            Self::RaiseTo(least) => least.max(*value),
        };
        std::mem::replace(value, next)
    }
}

/// One rank's part in a collective change. A barrier must lie between two arrivals of a rank.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Arrival {
    pub seat: u32,
    pub seats: u32,
    pub step: Step,
}

#[derive(Default)]
struct Counter {
    value: i64,
    arrivals: Vec<(u32, Step)>,
    /// By seat, the value before its step in the last complete round.
    before: Vec<i64>,
}

/// Each starts at zero.
#[derive(Default)]
pub(super) struct Counters(FxHashMap<ContextId, Counter>);

impl Counters {
    pub fn step(&mut self, id: ContextId, step: Step) -> i64 {
        step.take(&mut self.0.entry(id).or_default().value)
    }

    /// Whether this arrival completes the round.
    pub fn arrive(&mut self, id: ContextId, Arrival { seat, seats, step }: Arrival) -> bool {
        let Counter { value, arrivals, before } = self.0.entry(id).or_default();
        arrivals.push((seat, step));
        if arrivals.len() < seats as usize {
            return false;
        }
        arrivals.sort_unstable_by_key(|&(seat, _)| seat);
        before.clear();
        before.extend(arrivals.drain(..).map(|(_, step)| step.take(value)));
        true
    }

    pub fn recall(&self, id: ContextId, seat: u32) -> Option<i64> {
        self.0.get(&id)?.before.get(seat as usize).copied()
    }

    pub fn forget(&mut self, id: ContextId) {
        self.0.remove(&id);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn steps_are_taken_in_rank_order_and_outlast_the_start_of_the_next_round() {
        let (mut counters, id) = (Counters::default(), ContextId(7));
        counters.step(id, Step::Set(100));
        let mut arrive =
            |seat, amount| counters.arrive(id, Arrival { seat, seats: 3, step: Step::Add(amount) });
        assert_eq!([arrive(2, 1), arrive(0, 20), arrive(1, 300)], [false, false, true]);
        assert!(!arrive(0, 5));
        assert_eq!([0, 1, 2].map(|seat| counters.recall(id, seat)), [100, 120, 420].map(Some));
        assert_eq!(counters.step(id, Step::STAY), 421);
    }
}
