//! The mean load of each link over a period.
//!
//! One change of a large group's level changes the loads of all its links, so following every load
//! can cost far more than the simulation. Means cost one pass over the flows of each period.

use super::{BundleId, ResourceId, Solver};
use crate::table::Id;

/// Amounts by id, with a list of the ids that need a visit.
struct Tally<I> {
    amounts: Vec<Option<f64>>,
    listed: Vec<I>,
}

impl<I> Default for Tally<I> {
    fn default() -> Self {
        Self { amounts: Vec::new(), listed: Vec::new() }
    }
}

impl<I: Id> Tally<I> {
    #[inline]
    fn add(&mut self, id: I, amount: f64) {
        if self.amounts.len() <= id.index() {
            self.amounts.resize(id.index() + 1, None);
        }
        *self.amounts[id.index()].get_or_insert_with(|| {
            self.listed.push(id);
            0.0
        }) += amount;
    }

    /// `visit` gives an id's next amount, or none to take it off the list.
    fn update(&mut self, mut visit: impl FnMut(I, f64) -> Option<f64>) {
        self.listed.retain(|&id| {
            let amount = &mut self.amounts[id.index()];
            *amount = amount.and_then(|amount| visit(id, amount));
            amount.is_some()
        });
    }
}

#[derive(Default)]
pub(super) struct Meter {
    /// The work of each bundle that has started and is not yet credited to its links.
    owed: Tally<BundleId>,
    /// The integral of each link's load over this period.
    carried: Tally<ResourceId>,
}

impl Meter {
    pub fn owe(&mut self, id: BundleId, work: f64) {
        self.owed.add(id, work);
    }
}

impl Solver {
    pub fn watch_means(&mut self) {
        self.meter.get_or_insert_default();
    }

    /// Ends a period. A link is also reported in its first idle one. Valid after a solve.
    pub fn drain_means(&mut self, duration: f64, mut report: impl FnMut(ResourceId, f64)) {
        let Some(mut meter) = self.meter.take() else { return };
        meter.owed.update(|id, owed| {
            let left = self.work_left(id);
            self.credit(id, owed - left, &mut meter.carried);
            (!self.is_idle(id)).then_some(left)
        });
        meter.carried.update(|id, carried| {
            report(id, carried / duration);
            (carried > 0.0).then_some(0.0)
        });
        self.meter = Some(meter);
    }

    /// Credits an idle bundle's work to its links before it gets others.
    #[inline]
    pub(super) fn settle_account(&mut self, id: BundleId) {
        let Some(mut meter) = self.meter.take() else { return };
        if let Some(Some(owed)) = meter.owed.amounts.get_mut(id.index()) {
            self.credit(id, std::mem::take(owed), &mut meter.carried);
        }
        self.meter = Some(meter);
    }

    fn credit(&self, id: BundleId, work: f64, carried: &mut Tally<ResourceId>) {
        let bundle = &self.bundles[id];
        for term in self.terms.rows[bundle.terms()].iter().filter(|_| work > 0.0) {
            carried.add(term.resource, term.weight() * bundle.pace.unit * work);
        }
    }

    fn work_left(&self, id: BundleId) -> f64 {
        let done = self.work_done(id);
        self.bundles[id].flows.goals().map(|goal| (goal - done).max(0.0)).sum()
    }
}
