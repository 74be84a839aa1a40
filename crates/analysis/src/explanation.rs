//! All that is known of a run once it has ended.

use enum_map::EnumMap;
use mpirage_base::Seconds;
use mpirage_mpi::World;
use serde::Serialize;

use crate::blame::Guilt;
use crate::links::LinkUse;
use crate::path::{Cost, Leg, Parts};
use crate::places::Located;
use crate::split::{Split, add_to, largest, useful};
use crate::timeline::Timeline;
use crate::traffic::Traffic;

pub struct Explanation {
    pub(crate) world: World,
    pub(crate) duration: Seconds,
    /// How much shorter the run would be without each cost.
    pub(crate) gains: EnumMap<Cost, Seconds>,
    pub(crate) path: Vec<Leg>,
    /// Of the path.
    pub(crate) parts: Parts,
    /// Whether legs were merged, so that the path's share of each rank and place is an estimate.
    pub(crate) is_thinned: bool,
    /// By rank, as are the next two.
    pub(crate) splits: Vec<Split>,
    /// The compute on the path.
    pub(crate) critical: Vec<Seconds>,
    pub(crate) guilts: Vec<Guilt>,
    /// The waiting that has transfers at its root.
    pub(crate) held_by_network: Seconds,
    pub(crate) places: Located,
    pub(crate) links: Vec<LinkUse>,
    pub(crate) links_used: usize,
    pub(crate) traffic: Traffic,
    pub(crate) timeline: Timeline,
}

/// The four times that the POP efficiencies compare. Each is at least the one before.
#[derive(Clone, Copy)]
pub(crate) struct Ladder {
    pub mean_useful: Seconds,
    pub most_useful: Seconds,
    /// On an ideal network.
    pub ideal: Seconds,
    pub actual: Seconds,
    pub busiest_rank: usize,
}

#[derive(Clone, Copy, Serialize)]
pub(crate) struct Efficiency {
    pub parallel: f64,
    pub load_balance: f64,
    pub communication: f64,
    pub serialisation: f64,
    pub transfer: f64,
}

impl Ladder {
    pub fn efficiency(&self) -> Efficiency {
        let ratio = |less: Seconds, more: Seconds| if less < more { less.0 / more.0 } else { 1.0 };
        Efficiency {
            parallel: ratio(self.mean_useful, self.actual),
            load_balance: ratio(self.mean_useful, self.most_useful),
            communication: ratio(self.most_useful, self.actual),
            serialisation: ratio(self.most_useful, self.ideal),
            transfer: ratio(self.ideal, self.actual),
        }
    }
}

impl Explanation {
    pub(crate) fn ranks(&self) -> usize {
        self.splits.len()
    }

    pub(crate) fn per_rank(&self, total: Seconds) -> Seconds {
        Seconds(total.0 / self.ranks() as f64)
    }

    pub(crate) fn time_without(&self, cost: Cost) -> Seconds {
        let left = self.duration - self.gains[cost];
        // Where nothing is left, rounding would leave a speck.
        if left > self.duration * 1e-12 { left } else { Seconds::ZERO }
    }

    /// Summed over the ranks.
    pub(crate) fn total_split(&self) -> Split {
        let mut total = Split::default();
        self.splits.iter().for_each(|split| add_to(&mut total, split));
        total
    }

    pub(crate) fn ladder(&self) -> Ladder {
        let useful_of = |rank: usize| useful(&self.splits[rank]);
        let busiest_rank = largest(self.ranks(), 1, |rank| useful_of(rank).0).pop().unwrap_or(0);
        let most_useful = useful_of(busiest_rank).min(self.duration);
        Ladder {
            mean_useful: self.per_rank(useful(&self.total_split())).min(most_useful),
            most_useful,
            // A loop of polls shrinks on an ideal network, and the compute in it too.
            ideal: self.time_without(Cost::Mpi).max(most_useful),
            actual: self.duration,
            busiest_rank,
        }
    }
}
