//! Links, the sums that they keep, and their lists of users.

use std::ops::Range;

use super::bundle::Term;
use super::lone::VACANT;
use super::{BundleId, GroupId, NO_GROUP, ResourceId, Solver};
use crate::heap::greater;
use crate::table::Pool;

/// The least number of changes between two fresh sums. A link with many users allows more.
const TRUST: u16 = 32;
/// The alarm of a link that is already a suspect, or queued for repair.
const SUSPECTED: f32 = f32::INFINITY;
/// The smallest list has room for two to the power of this many users.
const LEAST_CLASS: u8 = 2;

/// The sums run, and so they drift: they are reset when the last user leaves, and summed afresh
/// from time to time.
#[repr(align(64))]
pub(super) struct Resource {
    pub capacity: f64,
    /// The sum of the coefficients of its own group, and of the bundles that wait for a group.
    pub own: f64,
    /// What the other groups put on it.
    pub load: f64,
    /// At least the level of every other group.
    pub top: f64,
    /// The sum of all coefficients.
    pub total: f64,
    /// A change that leaves `load` above this makes the link a suspect.
    alarm: f32,
    pub group: GroupId,
    first_user: u32,
    user_count: u32,
    /// How many more changes the sums may go through.
    pub trust: u16,
    /// The list has room for two to the power of this many users, if it has any.
    class: u8,
    /// See [`super::ledger`].
    pub is_cold: bool,
}

#[derive(Clone, Copy, Default)]
pub(super) struct User {
    pub bundle: BundleId,
    pub term: u32,
}

impl Resource {
    #[inline]
    pub fn users(&self) -> Range<usize> {
        self.first_user as usize..self.first_user as usize + self.user_count as usize
    }

    #[inline]
    pub fn user_count(&self) -> u32 {
        self.user_count
    }

    /// The level that all its flows could have, and so the least that it imposes on any.
    #[inline]
    pub fn floor(&self) -> f64 {
        self.capacity / self.total
    }

    /// The level at which its own flows fill what the others leave.
    #[inline]
    pub fn filling_level(&self) -> f64 {
        greater((self.capacity - self.load) / self.own, self.floor())
    }

    /// Adds to `load` on behalf of a group at `level`.
    #[inline]
    pub fn burden(
        &mut self,
        id: ResourceId,
        load: f64,
        level: f64,
        suspects: &mut Vec<ResourceId>,
    ) {
        self.load += load;
        self.top = greater(self.top, level);
        if self.load > f64::from(self.alarm) {
            self.alarm = SUSPECTED;
            suspects.push(id);
        }
    }

    #[inline]
    pub fn suspect(&mut self, id: ResourceId, suspects: &mut Vec<ResourceId>) {
        if std::mem::replace(&mut self.alarm, SUSPECTED) != SUSPECTED {
            suspects.push(id);
        }
    }

    /// Any change matters to a link that has a group, but only an overload to one that has none.
    #[inline]
    pub fn arm(&mut self) {
        let nearly_full = (self.capacity as f32).min(f32::MAX) * (1.0 - f32::EPSILON);
        self.alarm = if self.group == NO_GROUP { nearly_full } else { f32::NEG_INFINITY };
    }

    /// Gives the user's position.
    #[inline]
    pub fn add_user(&mut self, user: User, users: &mut Pool<User>) -> u32 {
        if self.user_count == 0 {
            self.class = LEAST_CLASS;
            self.first_user = users.take(LEAST_CLASS.into(), 1 << LEAST_CLASS);
        } else if self.user_count == 1 << self.class {
            self.grow(users);
        }
        users.rows[self.users().end] = user;
        self.user_count += 1;
        self.user_count - 1
    }

    fn grow(&mut self, users: &mut Pool<User>) {
        users.give_back(self.class.into(), self.first_user);
        self.class += 1;
        let start = users.take(self.class.into(), 1 << self.class);
        users.rows.copy_within(self.users(), start as usize);
        self.first_user = start;
    }

    /// Says whether that was the last user.
    #[inline]
    pub fn remove_user(
        &mut self,
        position: u32,
        users: &mut Pool<User>,
        terms: &mut [Term],
    ) -> bool {
        self.user_count -= 1;
        if self.user_count == 0 {
            users.give_back(self.class.into(), self.first_user);
            (self.own, self.load, self.top, self.total) = (0.0, 0.0, 0.0, 0.0);
            (self.trust, self.is_cold) = (TRUST, false);
            return true;
        }
        self.trust = self.trust.saturating_sub(1);
        let last = users.rows[self.users().end];
        users.rows[self.first_user as usize + position as usize] = last;
        terms[last.term as usize].position = position;
        false
    }
}

impl Solver {
    pub fn add_resource(&mut self, capacity: f64) -> ResourceId {
        let mut resource = Resource {
            capacity,
            own: 0.0,
            load: 0.0,
            top: 0.0,
            total: 0.0,
            alarm: 0.0,
            group: NO_GROUP,
            first_user: 0,
            user_count: 0,
            trust: TRUST,
            class: 0,
            is_cold: false,
        };
        resource.arm();
        self.occupants.push(VACANT);
        self.marks.push(0);
        self.resources.push(resource)
    }

    /// The bundles that cross the link must be idle, and be defined again.
    pub fn set_capacity(&mut self, id: ResourceId, capacity: f64) {
        self.resources[id].capacity = capacity;
        self.resources[id].suspect(id, &mut self.suspects);
    }

    /// The coefficient of all the flows of a user.
    #[inline]
    pub(super) fn coefficient(&self, user: User) -> f64 {
        self.terms.rows[user.term as usize].coefficient(self.bundles[user.bundle].scale())
    }

    /// Replaces the running sums.
    pub(super) fn sum_afresh(&mut self, id: ResourceId) {
        let resource = &self.resources[id];
        let (mut own, mut load, mut top, mut total) = (0.0, 0.0, 0.0, 0.0);
        for &user in &self.users.rows[resource.users()] {
            let (group, coefficient) = (self.group_of[user.bundle], self.coefficient(user));
            total += coefficient;
            if group == resource.group || group == NO_GROUP {
                own += coefficient;
            } else {
                let level = if resource.is_cold { self.ceiling(group) } else { self.levels[group] };
                load += coefficient * level;
                top = greater(top, level);
            }
        }
        let resource = &mut self.resources[id];
        (resource.own, resource.load, resource.top, resource.total) = (own, load, top, total);
        resource.trust = u16::try_from(resource.user_count / 2).unwrap_or(u16::MAX).max(TRUST);
    }
}
