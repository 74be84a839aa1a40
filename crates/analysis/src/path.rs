//! The critical path, and what the run would take without each of its parts.
//!
//! Every strand and every message carries a [`Mark`]: the chain of activities that made it as late
//! as it is. Where two chains meet, the later one goes on. The chain of the last rank to end is the
//! critical path. Chains share their beginnings, so their legs form a tree.
//!
//! Invariant: the parts of a mark's legs add up to its date. Thinning merges legs and keeps their
//! sums; the property test in `tests` guards both.

use enum_map::{Enum, EnumMap};
use mpirage_base::Seconds;
use mpirage_mpi::WorldRank;
use serde::Serialize;

use crate::places::PlaceId;
use crate::split::add_to;

/// Fewer legs are not worth a collection.
const FEWEST_COLLECTED: usize = if cfg!(test) { 8 } else { 1 << 12 };
/// More legs in use than this, beside the tips of the chains, are thinned.
const MOST_KEPT: usize = if cfg!(test) { 64 } else { 1 << 16 };

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Enum, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Part {
    Compute,
    Latency,
    /// What a transfer would take if it had the network to itself.
    Bandwidth,
    /// What it takes beyond that.
    Contention,
    #[default]
    Overhead,
    Storage,
    Sleep,
}

impl Part {
    pub fn label(self) -> &'static str {
        match self {
            Self::Compute => "compute",
            Self::Latency => "latency",
            Self::Bandwidth => "bandwidth",
            Self::Contention => "contention",
            Self::Overhead => "MPI overhead",
            Self::Storage => "file access",
            Self::Sleep => "sleeping",
        }
    }
}

pub type Parts = EnumMap<Part, Seconds>;

/// A cost that a perfect machine would not have.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Enum, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Cost {
    /// All that happens inside MPI, which the POP efficiencies leave out of an ideal run.
    Mpi,
    Network,
    Compute,
    Latency,
    /// With contention, as links without a limit have none.
    Bandwidth,
    Contention,
    Overhead,
    Storage,
}

impl Cost {
    #[inline]
    fn of(self, parts: &Parts) -> Seconds {
        match self {
            Self::Mpi => network(parts) + parts[Part::Overhead] + parts[Part::Storage],
            Self::Network => network(parts),
            Self::Compute => parts[Part::Compute],
            Self::Latency => parts[Part::Latency],
            Self::Bandwidth => parts[Part::Bandwidth] + parts[Part::Contention],
            Self::Contention => parts[Part::Contention],
            Self::Overhead => parts[Part::Overhead],
            Self::Storage => parts[Part::Storage],
        }
    }
}

#[inline]
pub fn network(parts: &Parts) -> Seconds {
    parts[Part::Latency] + parts[Part::Bandwidth] + parts[Part::Contention]
}

/// Counts from 1; the default is the start of the run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct LegId(u32);

#[derive(Clone, Copy, Debug, Default)]
pub struct Mark {
    pub date: Seconds,
    pub leg: LegId,
    /// How much earlier it would be without each cost, all else lasting as it does.
    pub gains: EnumMap<Cost, Seconds>,
}

impl Mark {
    /// Moves the date on. The caller adds the leg, if it turns out to be needed.
    #[inline]
    pub fn pass(&mut self, parts: &Parts, date: Seconds) {
        self.date = date;
        self.gains.iter_mut().for_each(|(cost, gain)| *gain += cost.of(parts));
    }

    /// Waits for `other` too, and says whether that is the later one.
    #[inline]
    pub fn join(&mut self, other: &Self) -> bool {
        let date = self.date.max(other.date);
        let slacks = (date - self.date, date - other.date);
        for (gain, &others) in self.gains.values_mut().zip(other.gains.values()) {
            *gain = (*gain + slacks.0).min(others + slacks.1);
        }
        let is_later = other.date > self.date;
        if is_later {
            (self.date, self.leg) = (date, other.leg);
        }
        is_later
    }
}

/// A burst, a call's own cost or a message; or several in a row, once thinned.
#[derive(Clone, Copy, Debug, Default)]
pub struct Leg {
    pub end: Seconds,
    pub parts: Parts,
    pub rank: WorldRank,
    pub place: PlaceId,
    /// The ends of its message, if it has any network time.
    pub route: (WorldRank, WorldRank),
}

impl Leg {
    pub fn duration(&self) -> Seconds {
        self.parts.values().copied().sum()
    }

    /// The time that it owes to links.
    pub fn transfer(&self) -> Seconds {
        self.parts[Part::Bandwidth] + self.parts[Part::Contention]
    }

    /// The merged leg takes each of its names from one of the two, by a draw in proportion to the
    /// time at stake. So the path's share of each rank, place and link stays right on average.
    fn absorb(&mut self, earlier: &Self) {
        let draw = fastrand::Rng::with_seed(earlier.end.0.to_bits()).f64();
        let loses = |own: Seconds, other: Seconds| (own + other) * draw < other;
        if loses(self.parts[Part::Compute], earlier.parts[Part::Compute]) {
            self.rank = earlier.rank;
        }
        if loses(self.duration(), earlier.duration()) {
            self.place = earlier.place;
        }
        if loses(self.transfer(), earlier.transfer()) {
            self.route = earlier.route;
        }
        add_to(&mut self.parts, &earlier.parts);
    }
}

/// Merges the short legs of a path, so that at most `most` remain.
pub fn thinned(path: &[Leg], most: usize) -> Vec<Leg> {
    let Some(last) = path.last().filter(|_| path.len() > most) else { return path.to_vec() };
    // Any two neighbours that remain outlast the grain together.
    let grain = last.end * (2.0 / (most - 1) as f64);
    let mut legs: Vec<Leg> = Vec::new();
    for mut leg in path.iter().copied() {
        if let Some(earlier) = legs.pop_if(|earlier| earlier.duration() + leg.duration() <= grain) {
            leg.absorb(&earlier);
        }
        legs.push(leg);
    }
    legs
}

/// The legs of all chains, each after the one that it follows.
pub struct Tree {
    legs: Vec<(LegId, Leg)>,
    collect_at: usize,
    /// Legs are merged while they last less than this share of the run so far.
    grain: f64,
}

impl Tree {
    pub fn new() -> Self {
        Self { legs: vec![Default::default()], collect_at: FEWEST_COLLECTED, grain: 0.0 }
    }

    #[inline]
    pub fn add(&mut self, after: LegId, leg: Leg) -> LegId {
        self.legs.push((after, leg));
        LegId(self.legs.len() as u32 - 1)
    }

    #[inline]
    pub fn is_overgrown(&self) -> bool {
        self.legs.len() >= self.collect_at
    }

    pub fn is_thinned(&self) -> bool {
        self.grain > 0.0
    }

    /// Drops the legs that lead to none of `tips`, which it renumbers.
    pub fn collect(&mut self, mut tips: Vec<&mut LegId>, now: Seconds) {
        // How many kept legs follow each. A tip counts as a fork, so that it is never merged away.
        let mut followers = vec![0_u8; self.legs.len()];
        tips.iter().for_each(|tip| followers[tip.0 as usize] = 2);
        followers[0] = 2;
        let mut kept = 0;
        for index in (1..self.legs.len()).rev() {
            if followers[index] > 0 {
                let count = &mut followers[self.legs[index].0.0 as usize];
                *count = count.saturating_add(1);
                kept += 1;
            }
        }
        // Each tip may come with a fork, and each of the two with a leg too long to merge.
        if kept > MOST_KEPT + 4 * tips.len() {
            self.grain = (self.grain * 2.0).clamp(4.0 / MOST_KEPT as f64, 1.0);
        }
        let renamed = self.compact(&followers, now * self.grain);
        tips.iter_mut().for_each(|tip| **tip = renamed[tip.0 as usize]);
        self.collect_at = 2 * self.legs.len() + (2 * tips.len()).max(FEWEST_COLLECTED);
    }

    fn compact(&mut self, followers: &[u8], grain: Seconds) -> Vec<LegId> {
        let (mut renamed, mut length) = (vec![LegId(0); self.legs.len()], 1);
        for index in (1..self.legs.len()).filter(|&index| followers[index] > 0) {
            let (LegId(old), mut leg) = self.legs[index];
            let after = renamed[old as usize];
            let earlier = &mut self.legs[after.0 as usize].1;
            if grain > Seconds::ZERO
                && followers[old as usize] == 1
                && earlier.duration() + leg.duration() <= grain
            {
                leg.absorb(earlier);
                (*earlier, renamed[index]) = (leg, after);
            } else {
                (self.legs[length], renamed[index]) = ((after, leg), LegId(length as u32));
                length += 1;
            }
        }
        self.legs.truncate(length);
        renamed
    }

    /// From the start of the run.
    pub fn path_to(&self, mut tip: LegId) -> Vec<Leg> {
        let mut path = Vec::new();
        while tip != LegId(0) {
            let (after, leg) = self.legs[tip.0 as usize];
            path.push(leg);
            tip = after;
        }
        path.reverse();
        path
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn thinning_keeps_the_share_of_each_rank_on_average() {
        // Ranks 0 and 1 compute in turn, for 1 ms and for 3 ms.
        let mut end = Seconds::ZERO;
        let leg = |number: u32| {
            let mut leg = Leg { rank: WorldRank(number % 2), ..Leg::default() };
            leg.parts[Part::Compute] = Seconds(1e-3 * f64::from(1 + 2 * leg.rank.0));
            end += leg.duration();
            Leg { end, ..leg }
        };
        let path = thinned(&(0..100_000).map(leg).collect::<Vec<_>>(), 10_000);
        let first: Seconds = path.iter().filter(|leg| leg.rank.0 == 0).map(Leg::duration).sum();
        assert!((first.0 / 200.0 - 0.25).abs() < 0.02, "{first}");
    }
}
