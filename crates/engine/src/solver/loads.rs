//! Tells a watcher which loads may have changed. Nothing here affects a level or a date.

use super::lone::is_lone;
use super::{BundleId, GroupId, Place, ResourceId, Solver, User};
use crate::table::Id;

#[derive(Default)]
pub(super) struct Watch {
    resources: Vec<ResourceId>,
    /// By resource.
    is_listed: Vec<bool>,
    /// It may repeat an id.
    bundles: Vec<BundleId>,
    wants_loads: bool,
    /// Whether the rate of any bundle that has links is wanted. The others are always reported.
    wants_rates: bool,
}

impl Watch {
    fn add(&mut self, id: ResourceId) {
        if self.is_listed.len() <= id.index() {
            self.is_listed.resize(id.index() + 1, false);
        }
        if !std::mem::replace(&mut self.is_listed[id.index()], true) {
            self.resources.push(id);
        }
    }

    fn pop(&mut self) -> Option<ResourceId> {
        self.resources.pop().inspect(|id| self.is_listed[id.index()] = false)
    }
}

impl Solver {
    pub fn watch_resources(&mut self) {
        self.watch.get_or_insert_default().wants_loads = true;
    }

    /// Asks for the rates of this bundle, and perhaps of others.
    pub fn watch_bundle(&mut self, id: BundleId) {
        self.watch.get_or_insert_default().wants_rates |= !self.bundles[id].terms().is_empty();
    }

    /// Valid after a solve.
    pub fn drain_loads(&mut self, mut report: impl FnMut(ResourceId, f64)) {
        while let Some(id) = self.watch.as_mut().and_then(Watch::pop) {
            report(id, self.load(id));
        }
    }

    /// Reports the sum of the levels of each bundle's flows. Valid after a solve.
    pub fn drain_rates(&mut self, mut report: impl FnMut(BundleId, f64)) {
        while let Some(id) = self.watch.as_mut().and_then(|watch| watch.bundles.pop()) {
            report(id, self.level(id) * f64::from(self.bundles[id].flow_count()));
        }
    }

    pub(super) fn level(&self, id: BundleId) -> f64 {
        match self.bundles[id].place {
            Place::Lone(_) => self.bundles[id].lone_level,
            Place::Unhindered => self.bundles[id].pace.alone,
            _ => self.levels[self.group_of[id]],
        }
    }

    fn load(&self, id: ResourceId) -> f64 {
        let (resource, occupant) = (&self.resources[id], self.occupants[id]);
        if is_lone(occupant) {
            let bundle = &self.bundles[occupant];
            let term = self.terms.rows[bundle.terms()].iter().find(|term| term.resource == id);
            term.map_or(0.0, |term| term.coefficient(bundle.scale()) * bundle.lone_level)
        } else if resource.is_cold {
            let load = |&user: &User| self.coefficient(user) * self.level(user.bundle);
            self.users.rows[resource.users()].iter().map(load).sum()
        } else {
            resource.load + resource.own * self.levels[resource.group]
        }
    }

    #[inline]
    pub(super) fn report_bundle(&mut self, id: BundleId) {
        if self.watch.is_some() {
            self.list_bundle(id);
        }
    }

    #[inline]
    pub(super) fn report_group(&mut self, id: GroupId) {
        if self.watch.is_some() {
            self.list_group(id);
        }
    }

    fn list_bundle(&mut self, id: BundleId) {
        let Some(watch) = &mut self.watch else { return };
        if watch.wants_loads {
            let terms = &self.terms.rows[self.bundles[id].terms()];
            terms.iter().for_each(|term| watch.add(term.resource));
        }
        if watch.wants_rates || self.bundles[id].terms().is_empty() {
            watch.bundles.push(id);
        }
    }

    fn list_group(&mut self, id: GroupId) {
        let Some(watch) = &mut self.watch else { return };
        let group = &self.groups[id];
        if watch.wants_loads && group.has_ledger {
            self.ledgers[id].resources().for_each(|resource| watch.add(resource));
        } else if watch.wants_loads {
            let terms =
                group.bundles.items().flat_map(|id| &self.terms.rows[self.bundles[id].terms()]);
            terms.for_each(|term| watch.add(term.resource));
        }
        if watch.wants_rates {
            watch.bundles.extend(group.bundles.items());
        }
    }
}
