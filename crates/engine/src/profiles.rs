//! The changes that a platform's profiles make, merged into one sequence by date.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use mpirage_platform::{Events, Platform, ProfileTarget};

pub(crate) const FAILURE_HELP: &str =
    "MPI does not survive a failure: change its `state_file`, or place the ranks elsewhere";

struct Source {
    target: ProfileTarget,
    events: Events,
    next_value: f64,
}

pub(crate) struct Profiles {
    sources: Vec<Source>,
    /// The bits of each source's next date, and its index.
    upcoming: BinaryHeap<Reverse<(u64, usize)>>,
}

impl Profiles {
    pub fn new(platform: &Platform) -> Self {
        let sources = platform.profiles().iter().map(|profile| Source {
            target: profile.target,
            events: profile.events(),
            next_value: 0.0,
        });
        let mut profiles = Self { sources: sources.collect(), upcoming: BinaryHeap::new() };
        (0..profiles.sources.len()).for_each(|index| profiles.read_ahead(index));
        profiles
    }

    /// Infinite if nothing changes any more.
    #[inline]
    pub fn next_date(&self) -> f64 {
        self.upcoming.peek().map_or(f64::INFINITY, |&Reverse((date, _))| f64::from_bits(date))
    }

    /// The next change, if it comes no later than `now`.
    pub fn pop_until(&mut self, now: f64) -> Option<(ProfileTarget, f64)> {
        if self.next_date() > now {
            return None;
        }
        let Reverse((_, index)) = self.upcoming.pop()?;
        let change = (self.sources[index].target, self.sources[index].next_value);
        self.read_ahead(index);
        Some(change)
    }

    fn read_ahead(&mut self, index: usize) {
        let source = &mut self.sources[index];
        if let Some((date, value)) = source.events.next() {
            source.next_value = value;
            self.upcoming.push(Reverse((date.0.abs().to_bits(), index)));
        }
    }
}
