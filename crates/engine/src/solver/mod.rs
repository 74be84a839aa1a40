//! Weighted max-min sharing, kept up to date as flows start and end.
//!
//! A flow has a *level*, does its work at that rate, and loads each of its links with
//! `coefficient × level`. Flows that have the same links form a *bundle*, and are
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
mod bundle;
mod ends;
mod fallback;
mod groups;
mod ledger;
mod loads;
mod lone;
mod means;
mod plain;
mod repair;
mod resource;
#[cfg(test)]
mod tests;

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use self::bundle::{Bundle, Place, Scale, Term};
pub(crate) use self::bundle::{Pace, Weights};
use self::groups::Group;
use self::ledger::{Column, Ledger};
use self::repair::Rival;
use self::resource::{Resource, User};
use crate::Token;
use crate::calendar::Calendar;
use crate::heap::Heap;
use crate::table::{Pool, Table, ids};

/// Relative. Symmetric platforms tie all the time, and with no tolerance repairs would cycle.
const TOLERANCE: f64 = 1e-13;

ids! {
    /// A link of the solver: one of the platform's, or the cap of a bundle.
    ResourceId;
    BundleId;
    /// One side of a bundle.
    Way;
    GroupId;
}

/// Stands for no group. It has a row all the same, whose level is 0.
const NO_GROUP: GroupId = GroupId(0);

/// What inner loops look up at random has a small table of its own, so that it stays in the cache.
#[derive(Default)]
pub(crate) struct Solver {
    now: f64,

    resources: Table<ResourceId, Resource>,
    /// The lone bundle on each link, or else `lone::VACANT` or `lone::CROWDED`.
    occupants: Table<ResourceId, BundleId>,
    /// Scratch space of [`ledger`].
    marks: Table<ResourceId, u32>,
    users: Pool<User>,
    spare_caps: Vec<ResourceId>,

    bundles: Table<BundleId, Bundle>,
    group_of: Table<BundleId, GroupId>,
    bundle_positions: Table<BundleId, u32>,
    terms: Pool<Term>,

    groups: Table<GroupId, Group>,
    levels: Table<GroupId, f64>,
    ledgers: Table<GroupId, Ledger>,
    group_positions: Table<GroupId, u32>,
    spare_groups: Vec<GroupId>,

    group_ends: Heap<GroupId>,
    lone_ends: Calendar<(Way, Token)>,

    arrivals: Vec<BundleId>,
    /// Links whose invariants are yet to be checked.
    suspects: Vec<ResourceId>,
    /// Links that break an invariant, lowest level first.
    repairs: BinaryHeap<Reverse<u64>>,
    /// The bundles that are above the fair level of the link under repair.
    rivals: Vec<Rival>,
    /// Links that may turn cold.
    cooling: Vec<ResourceId>,
    /// Groups whose next end is yet to be dated.
    changed: Vec<GroupId>,
    /// What the bundles that change group together put on their links.
    block: Column,
    watch: Option<loads::Watch>,
    meter: Option<Box<means::Meter>>,
}

impl Solver {
    pub fn new() -> Self {
        let mut solver = Self {
            resources: Table::large(),
            users: Pool::large(),
            bundles: Table::large(),
            terms: Pool::large(),
            ..Self::default()
        };
        assert_eq!(solver.add_group(), NO_GROUP);
        solver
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
        if !self.suspects.is_empty() {
            self.repair_all(self.patience());
        }
        if !self.changed.is_empty() {
            self.date_changed_groups();
        }
    }
}
