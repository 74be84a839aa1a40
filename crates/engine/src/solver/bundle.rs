//! Bundles: the flows that have the same links, and so the same level.
//!
//! A bundle has two *sides*, whose flows differ in their weights. They serve for the two
//! directions between two hosts, each of which loads the other's route with its acknowledgements.

use std::ops::Range;

use mpirage_base::prefetch;

use super::{BundleId, NO_GROUP, ResourceId, Solver, Way};
use crate::Token;
use crate::backlog::{Activity, Backlog};
use crate::calendar::Ticket;
use crate::heap::ABSENT;

/// The weights that mark the private link of a cap. Any would do, as its capacity is to match.
const CAP_WEIGHTS: Weights = [u32::MAX as f32; 2];

/// On one link, for a flow of each side. They are small whole numbers, and so are exact.
pub(crate) type Weights = [f32; 2];
/// For each side, the coefficient of some flows on a link of weight 1.
pub(super) type Scale = [f64; 2];

impl Way {
    #[inline]
    pub fn of(bundle: BundleId, side: usize) -> Self {
        Self(bundle.0 << 1 | side as u32)
    }

    #[inline]
    pub fn bundle(self) -> BundleId {
        BundleId(self.0 >> 1)
    }

    #[inline]
    pub(super) fn side(self) -> usize {
        self.0 as usize & 1
    }
}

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
    /// It has no links, so each of its flows is a timer, and is not in `flows`.
    Unhindered,
}

/// The goals of its flows are counted on a clock of its own, which gives the work done by a flow.
#[derive(Default)]
pub(super) struct Bundle {
    first_term: u32,
    term_count: u32,
    /// Of flows, by side.
    pub counts: [u32; 2],
    pub pace: Pace,
    /// How far that clock is ahead of its group's progress, of `lone_level` times the date, or of 0.
    pub lead: f64,
    pub lone_level: f64,
    pub place: Place,
    pub flows: Backlog,
}

impl Bundle {
    #[inline]
    pub fn terms(&self) -> Range<usize> {
        self.first_term as usize..self.first_term as usize + self.term_count as usize
    }

    #[inline]
    pub fn flow_count(&self) -> u32 {
        self.counts[0] + self.counts[1]
    }

    #[inline]
    pub fn scale(&self) -> Scale {
        self.scale_since([0, 0])
    }

    /// Of the flows that it has gained since it had these counts.
    #[inline]
    pub fn scale_since(&self, counts: [u32; 2]) -> Scale {
        let gained = |side: usize| self.counts[side] as i32 - counts[side] as i32;
        [0, 1].map(|side| self.pace.unit * f64::from(gained(side)))
    }

    #[inline]
    pub fn push(&mut self, goal: f64, side: usize, token: Token) {
        self.counts[side] += 1;
        self.flows.push(Activity::new(goal, side, token));
    }

    #[inline]
    pub fn pop(&mut self) -> Activity {
        let flow = self.flows.pop();
        self.counts[flow.side()] -= 1;
        flow
    }

    /// Ends the next flow, and any others whose goal is reached.
    #[inline]
    pub fn end_flows(&mut self, is_reached: impl Fn(f64) -> bool, ended: &mut Vec<Token>) {
        ended.push(self.pop().token);
        while self.flows.is_due(&is_reached) {
            ended.push(self.pop().token);
        }
    }
}

/// One bundle on one link.
#[derive(Clone, Copy, Default)]
pub(super) struct Term {
    weights: Weights,
    pub resource: ResourceId,
    /// Where it is among the link's users.
    pub position: u32,
}

impl Term {
    #[inline]
    pub fn coefficient(&self, scale: Scale) -> f64 {
        f64::from(self.weights[0]) * scale[0] + f64::from(self.weights[1]) * scale[1]
    }
}

impl Solver {
    /// Ids count up from 0.
    pub fn add_bundle(&mut self) -> BundleId {
        self.bundle_positions.push(ABSENT);
        self.group_of.push(NO_GROUP);
        self.bundles.push(Bundle::default())
    }

    #[inline]
    pub fn prefetch(&self, bundle: BundleId) {
        prefetch(&self.bundles[bundle]);
    }

    #[inline(never)]
    pub(super) fn prefetch_links(&self, bundle: BundleId) {
        for term in &self.terms.rows[self.bundles[bundle].terms()] {
            prefetch(&self.resources[term.resource].capacity);
            prefetch(&self.occupants[term.resource]);
        }
    }

    #[inline]
    pub fn is_idle(&self, bundle: BundleId) -> bool {
        self.bundles[bundle].place == Place::Idle
    }

    /// The reading of a bundle's clock.
    #[inline]
    pub(super) fn work_done(&self, id: BundleId) -> f64 {
        let bundle = &self.bundles[id];
        match bundle.place {
            Place::Lone(_) => bundle.lead + bundle.lone_level * self.now,
            Place::Grouped => bundle.lead + self.groups[self.group_of[id]].progress.at(self.now),
            _ => bundle.lead,
        }
    }

    /// Gives an idle bundle its links, each once and with its weights. If `is_capped`, something
    /// other than these holds each flow at `pace.alone`. With neither, flows cannot be withdrawn.
    pub fn define(
        &mut self,
        id: BundleId,
        links: &[(ResourceId, Weights)],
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
        for (term, &(resource, weights)) in terms.iter_mut().zip(links) {
            *term = Term { resource, weights, position: 0 };
        }
        if let Some(resource) = cap {
            terms[links.len()] = Term { resource, weights: CAP_WEIGHTS, position: 0 };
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
        (last.weights[0] == CAP_WEIGHTS[0]).then_some(last.resource)
    }

    /// Makes a bundle's cap, if it has one, wide enough for all its flows.
    #[inline]
    pub(super) fn fit_cap(&mut self, id: BundleId) {
        let bundle = &self.bundles[id];
        if let Some(cap) = self.cap_of(bundle) {
            let coefficient = f64::from(CAP_WEIGHTS[0]) * bundle.scale().iter().sum::<f64>();
            self.set_capacity(cap, coefficient * bundle.pace.alone);
        }
    }
}
