//! Rebuilds all groups from the plain solver's answer, should repairs ever fail to settle.

use super::plain::{self, Demand};
use super::{BundleId, Place, ResourceId, Solver};
use crate::table::Id;

impl Solver {
    /// Far more repairs than a solve has been seen to need.
    pub(super) fn patience(&self) -> usize {
        1000 * self.resources.len()
    }

    #[cold]
    pub(super) fn solve_from_scratch(&mut self) {
        let mut bundles = Vec::new();
        for id in self.bundles.ids() {
            if let Place::Grouped(group) = self.bundles[id].place {
                self.leave(id, group);
                bundles.push(id);
            }
        }
        let capacities: Vec<_> =
            self.resources.ids().map(|id| self.resources[id].capacity).collect();
        let demands: Vec<_> = bundles.iter().map(|&id| self.demand(id)).collect();
        for (id, share) in bundles.into_iter().zip(plain::solve(&capacities, &demands)) {
            let home = ResourceId::new(share.bottleneck);
            let group = self.resources[home].group.get();
            let group = group.unwrap_or_else(|| self.open(home, share.level));
            self.join(id, group);
        }
        self.repairs.clear();
        for id in std::mem::take(&mut self.touched) {
            if self.resources[id].cold {
                self.heat(id);
            }
            self.sum_afresh(id);
        }
        for id in self.resources.ids() {
            (self.resources[id].queued, self.resources[id].touched) = (0, false);
        }
    }

    fn demand(&self, id: BundleId) -> Demand {
        let count = f64::from(self.bundles[id].counted);
        let terms = self.bundles[id].terms().map(|term| &self.terms[term]);
        terms.map(|term| (term.resource.index(), term.coefficient * count)).collect()
    }
}
