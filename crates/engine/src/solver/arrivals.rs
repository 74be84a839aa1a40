//! Flows that start, and the first place of their bundles.

use mpirage_base::prefetch;

use super::lone::{CROWDED, is_lone};
use super::{BundleId, NO_GROUP, Place, Solver, TOLERANCE, User, Way};
use crate::Token;

/// How many arrivals ahead their links are prefetched.
const LOOKAHEAD: usize = 2;

impl Solver {
    /// The flow ends when its level, summed over time, reaches `work`.
    #[inline]
    pub fn start(&mut self, way: Way, work: f64, token: Token) {
        if let Some(meter) = &mut self.meter {
            meter.owe(way, work);
        }
        let bundle = &mut self.bundles[way.bundle()];
        if bundle.place == Place::Idle && !bundle.terms().is_empty() {
            (bundle.place, bundle.lead) = (Place::Waiting, 0.0);
            bundle.push(work, way.side(), token);
            prefetch(&self.terms.rows[bundle.terms().start]);
            self.arrivals.push(way.bundle());
        } else {
            self.start_another(way, work, token);
        }
    }

    fn start_another(&mut self, way: Way, work: f64, token: Token) {
        let id = way.bundle();
        match self.bundles[id].place {
            Place::Idle | Place::Unhindered => return self.start_unhindered(way, work, token),
            Place::Lone(_) => {
                self.vacate_links(id);
                self.stop_lone(id);
            }
            Place::Waiting | Place::Grouped => {}
        }
        let (goal, before) = (self.work_done(id) + work, self.bundles[id].counts);
        self.bundles[id].push(goal, way.side(), token);
        if self.bundles[id].place == Place::Grouped {
            self.reweigh(id, before);
        }
    }

    /// All arrivals are counted on their links first, so that each guess knows of the others.
    pub(super) fn place_arrivals(&mut self) {
        for index in 0..self.arrivals.len() {
            let id = self.arrivals[index];
            if self.resources.outgrows_cache() {
                let due = if index == 0 { 0 } else { index + LOOKAHEAD };
                let coming = self.arrivals.iter().take(index + LOOKAHEAD + 1).skip(due);
                coming.for_each(|&coming| self.prefetch_links(coming));
            }
            if !self.claim_links(id) {
                self.disturb_lone_bundles(id);
                self.announce(id);
            }
        }
        for index in 0..self.arrivals.len() {
            let id = self.arrivals[index];
            if self.bundles[id].place == Place::Waiting {
                self.place(id)
            } else {
                self.start_lone(id)
            }
        }
        self.arrivals.clear();
    }

    #[inline(never)]
    fn disturb_lone_bundles(&mut self, id: BundleId) {
        for term in self.bundles[id].terms() {
            let occupant = self.occupants[self.terms.rows[term].resource];
            if is_lone(occupant) {
                self.stop_lone(occupant);
                self.announce(occupant);
            }
        }
    }

    /// Makes a waiting bundle a user of its links.
    fn announce(&mut self, id: BundleId) {
        self.fit_cap(id);
        let (range, scale) = (self.bundles[id].terms(), self.bundles[id].scale());
        let (resources, occupants) = (&mut *self.resources, &mut *self.occupants);
        for (term, index) in self.terms.rows[range.clone()].iter_mut().zip(range.start as u32..) {
            occupants[term.resource] = CROWDED;
            let resource = &mut resources[term.resource];
            resource.total += term.coefficient(scale);
            resource.own += term.coefficient(scale);
            term.position = resource.add_user(User { bundle: id, term: index }, &mut self.users);
        }
    }

    /// Joins the group of the link that looks tightest. In a tie, one that has a group wins.
    #[inline(never)]
    fn place(&mut self, id: BundleId) {
        const HANDICAPS: [f64; 2] = [1.0 - TOLERANCE / 4.0, 1.0];
        let (terms, resources) = (&self.terms.rows[self.bundles[id].terms()], &*self.resources);
        let (mut lowest, mut home) = (u64::MAX, terms[0].resource);
        for term in terms {
            let resource = &resources[term.resource];
            let handicap = HANDICAPS[usize::from(resource.group == NO_GROUP)];
            let guess = (resource.filling_level() * handicap).to_bits();
            home = std::hint::select_unpredictable(guess < lowest, term.resource, home);
            lowest = lowest.min(guess);
        }
        let group = match resources[home].group {
            NO_GROUP => self.open(home, f64::from_bits(lowest)),
            group => group,
        };
        self.join(id, group);
    }
}
