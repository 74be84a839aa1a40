//! Rebuilds all groups from the plain solver's answer, should repairs ever fail to settle.

use super::plain::{self, Demand};
use super::{BundleId, NO_GROUP, Place, ResourceId, Solver};
use crate::table::Id;

impl Solver {
    /// Far more repairs than a solve has been seen to need.
    pub(super) fn patience(&self) -> usize {
        1000 * self.resources.len()
    }

    #[cold]
    pub(super) fn solve_from_scratch(&mut self) {
        let is_grouped = |&id: &BundleId| self.bundles[id].place == Place::Grouped;
        let bundles: Vec<_> = self.bundles.ids().filter(is_grouped).collect();
        let capacities: Vec<_> = self.resources.iter().map(|link| link.capacity).collect();
        let demands: Vec<_> = bundles.iter().map(|&id| self.demand(id)).collect();
        for (id, share) in bundles.into_iter().zip(plain::solve(&capacities, &demands)) {
            let home = ResourceId::new(share.bottleneck);
            let group = match self.resources[home].group {
                NO_GROUP => self.open(home, share.level),
                group => group,
            };
            if self.levels[group] != share.level {
                self.set_level(group, share.level);
            }
            if self.group_of[id] != group {
                self.transfer(std::iter::once(id), self.group_of[id], group);
            }
        }
        self.repairs.clear();
        self.suspects.clear();
        for id in self.resources.ids() {
            if self.resources[id].is_cold {
                self.set_cold(id, false)
            } else {
                self.sum_afresh(id)
            }
            self.resources[id].arm();
        }
    }

    fn demand(&self, id: BundleId) -> Demand {
        let bundle = &self.bundles[id];
        let terms = self.terms.rows[bundle.terms()].iter();
        terms.map(|term| (term.resource.index(), term.coefficient(bundle.scale()))).collect()
    }
}
