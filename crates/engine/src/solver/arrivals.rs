//! Flows that start, and the first place of their bundles.

use super::{BundleId, Place, Resource, ResourceId, Solver};
use crate::Token;
use crate::backlog::Progress;

impl Resource {
    /// The level that it would give to the bundles that wait, were it their bottleneck.
    #[inline]
    fn guess(&self) -> f64 {
        self.floor().max((self.capacity - self.load) / (self.own + self.unplaced))
    }
}

impl Solver {
    /// The flow ends when its level, summed over time, reaches `work`.
    #[inline]
    pub fn start(&mut self, id: BundleId, work: f64, token: Token) {
        let bundle = &mut self.bundles[id];
        match bundle.place {
            Place::Idle => {
                (bundle.place, bundle.progress) = (Place::Waiting, Progress::default());
                bundle.flows.push(work, token);
                self.arrivals.push(id);
            }
            Place::Grouped(group) => {
                let done = bundle.progress.at(self.now) + self.groups[group].progress.at(self.now);
                bundle.flows.push(done + work, token);
                self.reweigh(id, group);
            }
            Place::Waiting | Place::Lone => {
                bundle.flows.push(bundle.progress.at(self.now) + work, token);
                if bundle.place == Place::Lone {
                    self.leave_lone(id);
                }
            }
        }
    }

    pub(super) fn place_arrivals(&mut self) {
        // The list grows as lone bundles get company.
        let mut next = 0;
        while let Some(&id) = self.arrivals.get(next) {
            self.announce(id);
            next += 1;
        }
        for index in 0..self.arrivals.len() {
            self.place(self.arrivals[index]);
        }
        self.arrivals.clear();
    }

    /// Counts a bundle on its links, so that the guesses for all arrivals know of one another.
    #[inline]
    fn announce(&mut self, id: BundleId) {
        let count = self.recount(id);
        for term in self.bundles[id].terms() {
            let term = self.terms[term];
            if let Some(lone) = self.resources[term.resource].lone.get() {
                self.leave_lone(lone);
            }
            let resource = &mut self.resources[term.resource];
            resource.users += 1;
            resource.total += term.coefficient * count;
            resource.unplaced += term.coefficient * count;
        }
    }

    #[inline]
    fn place(&mut self, id: BundleId) {
        let bundle = &self.bundles[id];
        let links = || bundle.terms().map(|term| self.terms[term].resource);
        if links().all(|link| self.resources[link].users == 1) {
            return self.make_lone(id);
        }
        let (mut level, mut home) = (f64::INFINITY, ResourceId::NONE);
        for term in bundle.terms() {
            let term = &self.terms[term];
            let resource = &mut self.resources[term.resource];
            let guess = resource.guess();
            if guess < level || home == ResourceId::NONE {
                (level, home) = (guess, term.resource);
            }
            let left = resource.unplaced - term.coefficient * f64::from(bundle.counted);
            resource.unplaced = left.max(0.0);
        }
        let group = self.resources[home].group.get().unwrap_or_else(|| self.open(home, level));
        self.join(id, group);
    }

    #[inline]
    fn make_lone(&mut self, id: BundleId) {
        let bundle = &mut self.bundles[id];
        let mut level = f64::INFINITY;
        for term in bundle.terms() {
            let resource = &mut self.resources[self.terms[term].resource];
            level = level.min(resource.floor());
            (resource.lone, resource.unplaced) = (id, 0.0);
        }
        bundle.place = Place::Lone;
        bundle.progress.set_rate(level, self.now);
        let end = bundle.progress.date_of(bundle.flows.next_goal());
        self.lone_ends.set(id, end, &mut self.bundle_positions);
        self.report_bundle(id);
    }

    /// Takes a lone bundle off its links. If it has flows left, it arrives anew.
    #[inline]
    pub(super) fn leave_lone(&mut self, id: BundleId) {
        self.lone_ends.remove(id, &mut self.bundle_positions);
        let bundle = &mut self.bundles[id];
        for term in bundle.terms() {
            let resource = &mut self.resources[self.terms[term].resource];
            (resource.lone, resource.users, resource.total) = (BundleId::NONE, 0, 0.0);
        }
        bundle.counted = 0;
        bundle.place = Place::Idle;
        if bundle.flows.len() > 0 {
            bundle.place = Place::Waiting;
            bundle.progress.set_rate(0.0, self.now);
            self.arrivals.push(id);
        }
        self.report_bundle(id);
    }
}
