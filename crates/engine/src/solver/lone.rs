//! Bundles that share no link. They leave the sums of their links alone, and are only timers.

use super::{BundleId, Place, Solver, Term, Way};
use crate::Token;
use crate::calendar::{Instant, Ticket};
use crate::heap::lesser;

/// The occupant of a link that has no flow.
pub(super) const VACANT: BundleId = BundleId::NONE;
/// The occupant of a link that has users.
pub(super) const CROWDED: BundleId = BundleId(u32::MAX - 1);

#[inline]
pub(super) fn is_lone(occupant: BundleId) -> bool {
    occupant.0 < CROWDED.0
}

impl Solver {
    /// Makes a waiting bundle lone, if its links are vacant.
    #[inline]
    pub(super) fn claim_links(&mut self, id: BundleId) -> bool {
        let (bundle, occupants) = (&mut self.bundles[id], &mut *self.occupants);
        let terms = &self.terms.rows[bundle.terms()];
        if terms.iter().any(|term| occupants[term.resource] != VACANT) {
            return false;
        }
        terms.iter().for_each(|term| occupants[term.resource] = id);
        bundle.place = Place::Lone(Ticket::NONE);
        true
    }

    #[inline]
    pub(super) fn vacate_links(&mut self, id: BundleId) {
        let (terms, occupants) = (&self.terms.rows[self.bundles[id].terms()], &mut *self.occupants);
        terms.iter().for_each(|term| occupants[term.resource] = VACANT);
    }

    #[inline]
    pub(super) fn start_lone(&mut self, id: BundleId) {
        let bundle = &self.bundles[id];
        let level =
            if bundle.flow_count() == 1 { bundle.pace.alone } else { self.shared_level(id) };
        let bundle = &mut self.bundles[id];
        let duration = duration(bundle.flows.next_goal() - bundle.lead, level);
        let ticket = self.lone_ends.push(self.now, duration, (Way::of(id, 0), Token(0)));
        (bundle.place, bundle.lone_level) = (Place::Lone(ticket), level);
        bundle.lead -= level * self.now;
        self.report_bundle(id);
    }

    /// The level of several flows that have their links to themselves.
    fn shared_level(&mut self, id: BundleId) -> f64 {
        self.fit_cap(id);
        let (terms, scale) = (&self.terms.rows[self.bundles[id].terms()], self.bundles[id].scale());
        let limit = |term: &Term| self.resources[term.resource].capacity / term.coefficient(scale);
        terms.iter().map(limit).fold(f64::INFINITY, lesser)
    }

    pub(super) fn start_unhindered(&mut self, way: Way, work: f64, token: Token) {
        let bundle = &mut self.bundles[way.bundle()];
        bundle.counts[way.side()] += 1;
        bundle.place = Place::Unhindered;
        self.lone_ends.push(self.now, duration(work, bundle.pace.alone), (way, token));
        self.report_bundle(way.bundle());
    }

    /// Makes a lone bundle an arrival again. The caller sees to the occupants of its links.
    #[inline]
    pub(super) fn stop_lone(&mut self, id: BundleId) {
        let done = self.work_done(id);
        let bundle = &mut self.bundles[id];
        if let Place::Lone(ticket) = std::mem::replace(&mut bundle.place, Place::Waiting)
            && ticket != Ticket::NONE
        {
            bundle.lead = done;
            self.lone_ends.cancel(ticket);
            self.arrivals.push(id);
        }
    }

    #[inline]
    pub(super) fn finish_timers(&mut self, instant: Instant, ended: &mut Vec<Token>) {
        while let Some((way, token)) = self.lone_ends.pop(instant) {
            let id = way.bundle();
            self.lone_ends.peek().inspect(|(next, _)| self.prefetch(next.bundle()));
            let bundle = &mut self.bundles[id];
            if bundle.place == Place::Unhindered {
                ended.push(token);
                bundle.counts[way.side()] -= 1;
                bundle.place = if bundle.flow_count() == 0 { Place::Idle } else { bundle.place };
            } else {
                let (lead, level) = (bundle.lead, bundle.lone_level);
                bundle.end_flows(|goal| instant.covers((goal - lead) / level), ended);
                bundle.place = Place::Idle;
                if !bundle.flows.is_empty() {
                    (bundle.place, bundle.lead) = (Place::Waiting, lead + level * self.now);
                    self.arrivals.push(id);
                }
                self.vacate_links(id);
            }
            self.report_bundle(id);
        }
    }
}

#[inline]
fn duration(work: f64, level: f64) -> f64 {
    if work > 0.0 { work / level } else { 0.0 }
}
