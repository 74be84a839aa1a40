//! Tells a watcher which loads may have changed. Nothing here affects a level or a date.

use super::{BundleId, GroupId, Part, Place, Resource, ResourceId, Solver};

#[derive(Default)]
pub(super) struct Watch {
    resources: Vec<ResourceId>,
    /// Present if the rates of single bundles are wanted too. It may repeat an id.
    bundles: Option<Vec<BundleId>>,
}

impl Watch {
    fn add(&mut self, id: ResourceId, resource: &mut Resource) {
        if !std::mem::replace(&mut resource.reported, true) {
            self.resources.push(id);
        }
    }
}

impl Solver {
    pub fn watch_resources(&mut self) {
        self.watch.get_or_insert_default();
    }

    pub fn watch_bundles(&mut self) {
        self.watch.get_or_insert_default().bundles.get_or_insert_default();
    }

    /// Valid after a solve.
    pub fn drain_loads(&mut self, mut report: impl FnMut(ResourceId, f64)) {
        while let Some(id) = self.watch.as_mut().and_then(|watch| watch.resources.pop()) {
            self.resources[id].reported = false;
            report(id, self.load(&self.resources[id]));
        }
    }

    /// Reports the sum of the levels of each bundle's flows. Valid after a solve.
    pub fn drain_rates(&mut self, mut report: impl FnMut(BundleId, f64)) {
        while let Some(id) = self.watch.as_mut().and_then(|watch| watch.bundles.as_mut()?.pop()) {
            report(id, self.level(id) * f64::from(self.bundles[id].counted));
        }
    }

    pub(super) fn level(&self, id: BundleId) -> f64 {
        match self.bundles[id].place {
            Place::Idle | Place::Waiting => 0.0,
            Place::Lone => self.bundles[id].progress.rate,
            Place::Grouped(group) => self.groups[group].level(),
        }
    }

    fn load(&self, resource: &Resource) -> f64 {
        if let Some(lone) = resource.lone.get() {
            resource.total * self.level(lone)
        } else if resource.cold {
            let load = |part: &Part<GroupId>| part.weight * self.groups[part.other].level();
            resource.entries.iter().map(load).sum()
        } else {
            resource.load + resource.own * resource.level
        }
    }

    #[inline]
    pub(super) fn report_bundle(&mut self, id: BundleId) {
        let Some(watch) = &mut self.watch else { return };
        for term in self.bundles[id].terms() {
            let link = self.terms[term].resource;
            watch.add(link, &mut self.resources[link]);
        }
        watch.bundles.iter_mut().for_each(|bundles| bundles.push(id));
    }

    #[inline]
    pub(super) fn report_group(&mut self, id: GroupId) {
        let Some(watch) = &mut self.watch else { return };
        let group = &self.groups[id];
        for part in group.hot.iter().chain(&group.cold) {
            watch.add(part.other, &mut self.resources[part.other]);
        }
        watch.bundles.iter_mut().for_each(|bundles| bundles.extend(group.bundles.items()));
    }
}
