//! The mean load of each link over a period.
//!
//! One change of a large group's level changes the loads of all its links, so following every load
//! can cost far more than the simulation. Means cost one pass over the flows of each period.

use super::{BundleId, ResourceId, Solver, Way};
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
    /// The work of each way that has started and is not yet credited to its links.
    owed: Tally<Way>,
    /// The integral of each link's load over this period.
    carried: Tally<ResourceId>,
}

impl Meter {
    pub fn owe(&mut self, way: Way, work: f64) {
        self.owed.add(way, work);
    }
}

impl Solver {
    pub fn watch_means(&mut self) {
        self.meter.get_or_insert_default();
    }

    /// Ends a period. A link is also reported in its first idle one. Valid after a solve.
    pub fn drain_means(&mut self, duration: f64, mut report: impl FnMut(ResourceId, f64)) {
        let Some(mut meter) = self.meter.take() else { return };
        meter.owed.update(|way, owed| {
            let left = self.work_left(way);
            self.credit(way, owed - left, &mut meter.carried);
            (left > 0.0).then_some(left)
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
        for way in [0, 1].map(|side| Way::of(id, side)) {
            if let Some(Some(owed)) = meter.owed.amounts.get_mut(way.index()) {
                self.credit(way, std::mem::take(owed), &mut meter.carried);
            }
        }
        self.meter = Some(meter);
    }

    fn credit(&self, way: Way, work: f64, carried: &mut Tally<ResourceId>) {
        let (bundle, mut scale) = (&self.bundles[way.bundle()], [0.0; 2]);
        scale[way.side()] = bundle.pace.unit * work;
        for term in self.terms.rows[bundle.terms()].iter().filter(|_| work > 0.0) {
            carried.add(term.resource, term.coefficient(scale));
        }
    }

    fn work_left(&self, way: Way) -> f64 {
        let (flows, done) = (self.bundles[way.bundle()].flows.iter(), self.work_done(way.bundle()));
        flows
            .filter(|flow| flow.side() == way.side())
            .map(|flow| (flow.goal() - done).max(0.0))
            .sum()
    }
}
