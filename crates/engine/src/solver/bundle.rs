//! Bundles: the flows that have the same links.

use std::ops::Range;

use super::{BundleId, NO_GROUP, ResourceId, Solver};
use crate::backlog::Backlog;
use crate::calendar::Ticket;
use crate::heap::ABSENT;

/// The weight that marks the private link of a cap. Any would do, as its capacity is to match.
const CAP_WEIGHT: u32 = 1 << 30;

/// What the flows of a bundle have in common, beside their links.
#[derive(Clone, Copy, Default)]
pub(crate) struct Pace {
    /// The coefficient of one flow on a link of weight 1.
    pub unit: f64,
    /// The level of a flow that has all links to itself.
    pub alone: f64,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Place {
    #[default]
    Idle,
    /// In the list of arrivals, until the next solve.
    Waiting,
    /// Its ticket is `NONE` until the end of the solve that finds it lone.
    Lone(Ticket),
    Grouped,
    /// It has no links, and this many flows, which are all timers.
    Unhindered(u32),
}

/// The goals of its flows are counted on a clock of its own, which gives the work done by a flow.
#[derive(Default)]
#[repr(align(64))]
pub(super) struct Bundle {
    pub flows: Backlog,
    /// How far that clock is ahead of the group's progress, or of 0 while it waits. For a lone
    /// bundle, the date at which the clock started.
    pub lead: f64,
    pub pace: Pace,
    pub place: Place,
    first_term: u32,
    term_count: u32,
}

impl Bundle {
    #[inline]
    pub fn terms(&self) -> Range<usize> {
        self.first_term as usize..self.first_term as usize + self.term_count as usize
    }

    /// The coefficient of all its flows on a link of weight 1.
    #[inline]
    pub fn scale(&self) -> f64 {
        self.pace.unit * f64::from(self.flows.len() as u32)
    }
}

/// One bundle on one link.
#[derive(Clone, Copy, Default)]
pub(super) struct Term {
    pub resource: ResourceId,
    weight: u32,
    /// Where it is among the link's users.
    pub position: u32,
}

impl Term {
    #[inline]
    pub fn weight(&self) -> f64 {
        f64::from(self.weight)
    }
}

impl Solver {
    /// Ids count up from 0.
    pub fn add_bundle(&mut self) -> BundleId {
        self.bundle_positions.push(ABSENT);
        self.group_of.push(NO_GROUP);
        self.bundles.push(Bundle::default())
    }

    pub fn is_idle(&self, bundle: BundleId) -> bool {
        self.bundles[bundle].place == Place::Idle
    }

    /// The reading of a bundle's clock.
    #[inline]
    pub(super) fn work_done(&self, id: BundleId) -> f64 {
        let bundle = &self.bundles[id];
        match bundle.place {
            Place::Lone(_) => (self.now - bundle.lead) * bundle.pace.alone,
            Place::Grouped => bundle.lead + self.groups[self.group_of[id]].progress.at(self.now),
            _ => bundle.lead,
        }
    }

    /// Gives an idle bundle its links, each once and with its weight. If `is_capped`, something
    /// other than these holds each flow at `pace.alone`. With neither, flows cannot be withdrawn.
    pub fn define(
        &mut self,
        id: BundleId,
        links: &[(ResourceId, u32)],
        pace: Pace,
        is_capped: bool,
    ) {
        self.undefine(id);
        let count = links.len() + usize::from(is_capped);
        let first_term = if count > 0 { self.terms.take(count, count) } else { 0 };
        let cap =
            is_capped.then(|| self.spare_caps.pop().unwrap_or_else(|| self.add_resource(0.0)));
        let bundle = &mut self.bundles[id];
        (bundle.first_term, bundle.term_count, bundle.pace) = (first_term, count as u32, pace);
        let terms = &mut self.terms.rows[bundle.terms()];
        for (term, &(resource, weight)) in terms.iter_mut().zip(links) {
            *term = Term { resource, weight, position: 0 };
        }
        if let Some(resource) = cap {
            terms[links.len()] = Term { resource, weight: CAP_WEIGHT, position: 0 };
        }
    }

    fn undefine(&mut self, id: BundleId) {
        self.settle_account(id);
        let bundle = &self.bundles[id];
        debug_assert!(bundle.place == Place::Idle);
        if bundle.term_count > 0 {
            self.spare_caps.extend(self.cap_of(bundle));
            self.terms.give_back(bundle.term_count as usize, bundle.first_term);
        }
    }

    #[inline]
    fn cap_of(&self, bundle: &Bundle) -> Option<ResourceId> {
        let last = self.terms.rows[bundle.terms()].last()?;
        (last.weight == CAP_WEIGHT).then_some(last.resource)
    }

    /// Makes a bundle's cap, if it has one, wide enough for all its flows.
    #[inline]
    pub(super) fn fit_cap(&mut self, id: BundleId) {
        let bundle = &self.bundles[id];
        if let Some(cap) = self.cap_of(bundle) {
            self.set_capacity(cap, f64::from(CAP_WEIGHT) * bundle.scale() * bundle.pace.alone);
        }
    }
}
