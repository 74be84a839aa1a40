//! Flows that share no link. They leave the sums of their links alone, and are only timers.

use super::{BundleId, Place, Solver};
use crate::Token;
use crate::calendar::{Instant, Ticket};

/// The occupant of a link that has no flow.
pub(super) const VACANT: BundleId = BundleId::NONE;
/// The occupant of a link that has users.
pub(super) const CROWDED: BundleId = BundleId(u32::MAX - 1);

#[inline]
pub(super) fn is_lone(occupant: BundleId) -> bool {
    occupant.0 < CROWDED.0
}

impl Solver {
    /// Makes a waiting bundle lone, if it has one flow and its links are vacant.
    #[inline]
    pub(super) fn claim_links(&mut self, id: BundleId) -> bool {
        let (bundle, occupants) = (&mut self.bundles[id], &mut *self.occupants);
        let terms = &self.terms.rows[bundle.terms()];
        if bundle.flows.len() > 1 || terms.iter().any(|term| occupants[term.resource] != VACANT) {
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
        let (work, token) = self.bundles[id].flows.next();
        let ticket = self.start_timer(id, work, token);
        (self.bundles[id].place, self.bundles[id].lead) = (Place::Lone(ticket), self.now);
    }

    #[inline]
    pub(super) fn start_timer(&mut self, id: BundleId, work: f64, token: Token) -> Ticket {
        let duration = if work > 0.0 { work / self.bundles[id].pace.alone } else { 0.0 };
        self.report_bundle(id);
        self.lone_ends.push(self.now, duration, (id, token))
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
        while let Some((id, token)) = self.lone_ends.pop(instant) {
            ended.push(token);
            let bundle = &mut self.bundles[id];
            match std::mem::take(&mut bundle.place) {
                Place::Unhindered(1) => {}
                Place::Unhindered(flows) => bundle.place = Place::Unhindered(flows - 1),
                _ => {
                    bundle.flows.pop();
                    self.vacate_links(id);
                }
            }
            self.report_bundle(id);
        }
    }
}
