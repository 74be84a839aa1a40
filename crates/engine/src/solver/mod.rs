//! Weighted max-min sharing, kept up to date as flows start and end.
//!
//! A flow has a *level*, does its work at that rate, and loads each of its links with
//! `coefficient × level`. Flows that have the same links and coefficients form a *bundle*, and are
//! handled as one. Each bundle is in the *group* of its bottleneck link and has that group's level,
//! so the cost of a change follows the number of bottlenecks that it moves, not the number of
//! flows. A bundle that shares no link is *lone*, and is little more than a timer.
//!
//! Invariants after [`Solver::solve`], each within [`TOLERANCE`]:
//! 1. no link carries more than its capacity;
//! 2. a link that has a group is full;
//! 3. no flow on such a link has a level above the group's.
//!
//! They define the max-min solution, so the order of repairs affects only speed. The property
//! tests in `tests.rs` hold the levels against those of `plain.rs`.

mod arrivals;
mod ends;
mod fallback;
mod groups;
mod loads;
mod plain;
mod repair;
#[cfg(test)]
mod tests;

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::backlog::{Backlog, Progress};
use crate::heap::{ABSENT, Heap, Positions};
use crate::table::{Id, Table, ids};

/// Relative. Symmetric platforms tie all the time, and with no tolerance repairs would cycle.
const TOLERANCE: f64 = 1e-13;

ids! {
    /// A link of the solver: one of the platform's, or the cap of a bundle.
    ResourceId;
    BundleId;
    GroupId;
    EntryId;
    TermId;
}

/// A link is *hot* or *cold*. A cold link is far from full: it counts each group at its ceiling
/// instead of its level, so that most changes of level can skip it.
#[derive(Default)]
#[repr(C, align(64))]
struct Resource {
    capacity: f64,
    /// The sum of the coefficients of its own group.
    own: f64,
    /// What the other groups put on it.
    load: f64,
    /// At least the level of every other group.
    top: f64,
    /// The sum of all coefficients.
    total: f64,
    /// The level of its own group.
    level: f64,
    group: GroupId,
    /// Its key in the queue of repairs, or 0.
    queued: u32,
    /// How many bundles cross it. Sums are reset when counts reach 0, so that errors never pile up.
    users: u32,
    /// How many more repairs may trust `load` before it is summed afresh.
    trust: u8,
    cold: bool,
    touched: bool,
    noted: bool,
    entries: Vec<Part<GroupId>>,
    /// The sum of the coefficients of the bundles that wait for a group.
    unplaced: f64,
    lone: BundleId,
    /// The entry that was last looked up, which is most often the next one too.
    recent: (GroupId, EntryId),
    reported: bool,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Place {
    #[default]
    Idle,
    /// In the list of arrivals, until the next solve.
    Waiting,
    Lone,
    Grouped(GroupId),
}

#[derive(Default)]
struct Bundle {
    flows: Backlog,
    /// In a group, this stands still, and the group's progress adds to it.
    progress: Progress,
    place: Place,
    first_term: u32,
    term_count: u32,
    /// How many flows the sums of its links count.
    counted: u32,
    /// The highest level of one flow, if the last term is a private link that enforces it.
    cap: Option<f64>,
}

impl Bundle {
    #[inline]
    fn terms(&self) -> impl DoubleEndedIterator<Item = TermId> + use<> {
        let first = self.first_term as usize;
        (first..first + self.term_count as usize).map(TermId::new)
    }
}

/// One bundle on one link.
#[derive(Clone, Copy, Default)]
struct Term {
    /// Of one flow.
    coefficient: f64,
    resource: ResourceId,
    bundle: BundleId,
    entry: EntryId,
    /// Neighbours in the entry's list.
    previous: TermId,
    next: TermId,
}

#[derive(Default)]
struct Group {
    /// Its rate is the level.
    progress: Progress,
    /// At least the level.
    ceiling: f64,
    home: ResourceId,
    changed: bool,
    /// By the group's progress at which their next flow ends.
    bundles: Heap<BundleId>,
    hot: Vec<Part<ResourceId>>,
    cold: Vec<Part<ResourceId>>,
}

impl Group {
    #[inline]
    fn level(&self) -> f64 {
        self.progress.rate
    }

    #[inline]
    fn parts(&mut self, cold: bool) -> &mut Vec<Part<ResourceId>> {
        if cold { &mut self.cold } else { &mut self.hot }
    }
}

/// The bundles of one group that cross one link.
#[derive(Clone, Copy, Default)]
struct Entry {
    bundles: u32,
    first: TermId,
    /// Where its two parts are.
    in_resource: u32,
    in_group: u32,
}

/// An entry as its link or its group sees it. Both hold the sum, so that either scans one array.
#[derive(Clone, Copy)]
struct Part<I> {
    /// The sum of the entry's coefficients.
    weight: f64,
    other: I,
    entry: EntryId,
}

#[derive(Default)]
pub(crate) struct Solver {
    now: f64,
    resources: Table<ResourceId, Resource>,
    bundles: Table<BundleId, Bundle>,
    groups: Table<GroupId, Group>,
    entries: Table<EntryId, Entry>,
    terms: Table<TermId, Term>,
    /// The starts of unused runs of terms, by length.
    spare_terms: Vec<Vec<u32>>,
    group_ends: Heap<GroupId>,
    lone_ends: Heap<BundleId>,
    group_positions: Positions<GroupId>,
    bundle_positions: Positions<BundleId>,
    arrivals: Vec<BundleId>,
    /// Links whose invariants are yet to be checked.
    touched: Vec<ResourceId>,
    /// Links that break an invariant, lowest level first.
    repairs: BinaryHeap<Reverse<u64>>,
    /// Links that may turn cold.
    noted: Vec<ResourceId>,
    /// Groups whose next end is yet to be dated.
    changed: Vec<GroupId>,
    movers: Vec<BundleId>,
    watch: Option<loads::Watch>,
}

impl Solver {
    pub fn add_resource(&mut self, capacity: f64) -> ResourceId {
        let resource = self.resources.acquire();
        self.resources[resource].capacity = capacity;
        resource
    }

    /// No flow may be on the resource.
    pub fn set_capacity(&mut self, resource: ResourceId, capacity: f64) {
        debug_assert_eq!(self.resources[resource].users, 0);
        self.resources[resource].capacity = capacity;
    }

    /// Ids count up from 0.
    pub fn add_bundle(&mut self) -> BundleId {
        self.bundle_positions.push(ABSENT);
        self.bundles.push(Bundle::default())
    }

    pub fn is_idle(&self, bundle: BundleId) -> bool {
        self.bundles[bundle].place == Place::Idle
    }

    /// Gives an idle bundle its links, each once and with its coefficient, and its highest level.
    pub fn define(&mut self, id: BundleId, links: &[(ResourceId, f64)], cap: Option<f64>) {
        self.undefine(id);
        let private = cap.map(|cap| (self.add_resource(cap), 1.0));
        let count = links.len() + usize::from(private.is_some());
        let first_term = self.spare_terms.get_mut(count).and_then(Vec::pop).unwrap_or_else(|| {
            (0..count).for_each(|_| _ = self.terms.push(Term::default()));
            (self.terms.len() - count) as u32
        });
        let bundle = &mut self.bundles[id];
        (bundle.first_term, bundle.term_count, bundle.cap) = (first_term, count as u32, cap);
        for (term, &(resource, coefficient)) in bundle.terms().zip(links.iter().chain(&private)) {
            self.terms[term] = Term { coefficient, resource, bundle: id, ..Term::default() };
        }
    }

    fn undefine(&mut self, id: BundleId) {
        let bundle = &self.bundles[id];
        debug_assert!(bundle.place == Place::Idle);
        let Some(last) = bundle.terms().next_back() else { return };
        if bundle.cap.is_some() {
            self.resources.release(self.terms[last].resource);
        }
        let count = bundle.term_count as usize;
        if self.spare_terms.len() <= count {
            self.spare_terms.resize_with(count + 1, Vec::new);
        }
        self.spare_terms[count].push(bundle.first_term);
    }

    /// Time may pass only after a solve.
    #[inline]
    pub fn advance_to(&mut self, now: f64) {
        self.now = now;
    }

    /// Restores the invariants after any number of starts and ends.
    #[inline]
    pub fn solve(&mut self) {
        if !self.arrivals.is_empty() {
            self.place_arrivals();
        }
        if !self.touched.is_empty() {
            self.repair_all(self.patience());
        }
        if !self.changed.is_empty() {
            self.date_changed_groups();
        }
    }

    #[inline]
    fn touch(&mut self, id: ResourceId) {
        if !std::mem::replace(&mut self.resources[id].touched, true) {
            self.touched.push(id);
        }
    }

    #[inline]
    fn mark_changed(&mut self, id: GroupId) {
        if !std::mem::replace(&mut self.groups[id].changed, true) {
            self.changed.push(id);
        }
    }

    /// Makes the sums of a bundle's links count all its flows, and gives the change in their number.
    #[inline]
    fn recount(&mut self, id: BundleId) -> f64 {
        let bundle = &mut self.bundles[id];
        let count = bundle.flows.len() as u32;
        let before = std::mem::replace(&mut bundle.counted, count);
        if let Some((cap, last)) = bundle.cap.zip(bundle.terms().next_back()) {
            self.resources[self.terms[last].resource].capacity = cap * f64::from(count);
        }
        f64::from(count) - f64::from(before)
    }
}
