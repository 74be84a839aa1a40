//! Restores the invariants, one link at a time and lowest level first.
//!
//! Invariant: every link that breaks one is touched or queued.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::groups::HEADROOM;
use super::{GroupId, Part, Place, Resource, ResourceId, Solver, TOLERANCE};
use crate::table::Id;

/// Repairs between two fresh sums of a link's load.
const TRUST: u8 = 32;
/// Only a group with more hot links than this gains from cooling some.
const LARGE_GROUP: usize = 32;
/// A link cools below this use, which leaves it under capacity with every group at its ceiling.
const COOL_USE: f64 = 0.59;

type Repairs = BinaryHeap<Reverse<u64>>;

/// Keys only order the work, so the top bits of a level will do. No key is 0.
#[inline]
fn key_of(level: f64) -> u32 {
    (level.to_bits() >> 31) as u32 | 1
}

impl Resource {
    /// The level that all its flows could have, and so the least that it imposes on any.
    #[inline]
    pub(super) fn floor(&self) -> f64 {
        self.capacity / self.total
    }

    /// The level at which its own group fills what the others leave.
    #[inline]
    fn filling_level(&self) -> f64 {
        self.floor().max((self.capacity - self.load) / self.own)
    }

    #[inline]
    fn is_overloaded(&self) -> bool {
        self.load + self.own * self.level > self.capacity * (1.0 + TOLERANCE)
    }

    #[inline]
    fn may_cool(&self) -> bool {
        self.load < COOL_USE * self.capacity && self.group == GroupId::NONE
    }

    #[inline]
    fn enqueue(&mut self, id: ResourceId, level: f64, repairs: &mut Repairs) {
        let key = key_of(level);
        if self.queued == 0 || key < self.queued {
            self.queued = key;
            repairs.push(Reverse(u64::from(key) << 32 | id.index() as u64));
        }
    }

    /// Queues a hot link if it breaks an invariant.
    #[inline]
    fn check(&mut self, id: ResourceId, repairs: &mut Repairs) {
        if self.group == GroupId::NONE {
            if self.is_overloaded() {
                self.enqueue(id, self.floor(), repairs);
            }
        } else if self.is_overloaded() {
            self.enqueue(id, self.filling_level(), repairs);
        } else if self.load + self.own * self.level < self.capacity * (1.0 - TOLERANCE)
            || self.top > self.level * (1.0 + TOLERANCE)
        {
            self.enqueue(id, self.level, repairs);
        }
    }
}

impl Solver {
    /// Falls back on the plain solver after `patience` repairs: that they end is not proved.
    pub(super) fn repair_all(&mut self, mut patience: usize) {
        self.check_touched();
        while let Some(Reverse(item)) = self.repairs.pop() {
            let id = ResourceId::new(item as u32 as usize);
            if self.resources[id].queued != (item >> 32) as u32 {
                continue;
            }
            if patience == 0 {
                self.solve_from_scratch();
                break;
            }
            patience -= 1;
            self.resources[id].queued = 0;
            self.repair(id);
            self.check_touched();
        }
        while let Some(id) = self.noted.pop() {
            let resource = &mut self.resources[id];
            resource.noted = false;
            if resource.may_cool() && !resource.entries.is_empty() {
                self.cool(id);
            }
        }
    }

    #[inline]
    fn check_touched(&mut self) {
        while let Some(id) = self.touched.pop() {
            let resource = &mut self.resources[id];
            resource.touched = false;
            if resource.cold && resource.load > resource.capacity {
                self.heat(id);
            }
            self.resources[id].check(id, &mut self.repairs);
        }
    }

    fn repair(&mut self, id: ResourceId) {
        let Some(mut level) = self.fair_level(id) else { return };
        let resource = &mut self.resources[id];
        let group = resource.group.get();
        let lowest = if group.is_some() { level.min(resource.level) } else { level };
        if self.repairs.peek().is_some_and(|next| key_of(lowest) > (next.0 >> 32) as u32) {
            return resource.enqueue(id, lowest, &mut self.repairs);
        }
        let mut rises = false;
        if let Some(group) = group {
            if (level - resource.level).abs() <= resource.level * TOLERANCE / 2.0 {
                level = resource.level;
            } else {
                rises = level > resource.level;
                self.set_level(group, level);
            }
        }
        // A group that rises takes nothing yet, as the rise may bring down the groups above it.
        // Flows are taken at half the tolerance, so that a repaired link passes its check.
        let threshold = level * (1.0 + TOLERANCE / 2.0);
        if !rises && self.resources[id].top > threshold {
            let group = group.unwrap_or_else(|| self.found_group(id, level, threshold));
            self.take_bundles(id, group, threshold);
        }
        self.resources[id].check(id, &mut self.repairs);
    }

    /// The level that fills a link when no group on it may be higher; none if it needs no group.
    #[inline]
    fn fair_level(&mut self, id: ResourceId) -> Option<f64> {
        let resource = &mut self.resources[id];
        if resource.group != GroupId::NONE && resource.trust > 0 {
            let level = resource.filling_level();
            if level >= resource.top {
                resource.trust -= 1;
                return Some(level);
            }
        }
        self.sum_afresh(id);
        let resource = &self.resources[id];
        match resource.group.get() {
            Some(_) => Some(self.fill(resource, resource.filling_level())),
            None => resource.is_overloaded().then(|| self.fill(resource, resource.floor())),
        }
    }

    /// Raises a lower bound of the fair level until the set of groups above it stops shrinking.
    #[inline]
    fn fill(&self, resource: &Resource, mut level: f64) -> f64 {
        while level < resource.top {
            let (mut spare, mut held) = (resource.capacity, 0.0);
            let mut lowest_held = f64::INFINITY;
            for part in &resource.entries {
                let other = self.groups[part.other].level();
                if part.other == resource.group {
                    held += part.weight;
                } else if other > level {
                    held += part.weight;
                    lowest_held = lowest_held.min(other);
                } else {
                    spare -= part.weight * other;
                }
            }
            level = level.max(spare / held);
            if level < lowest_held {
                break;
            }
        }
        level
    }

    /// Replaces the running sums of a hot link.
    #[inline]
    pub(super) fn sum_afresh(&mut self, id: ResourceId) {
        let resource = &mut self.resources[id];
        let (mut load, mut top, mut total) = (0.0, 0.0_f64, resource.unplaced);
        for part in &resource.entries {
            total += part.weight;
            if part.other != resource.group {
                let level = self.groups[part.other].level();
                load += part.weight * level;
                top = top.max(level);
            }
        }
        (resource.load, resource.top, resource.total, resource.trust) = (load, top, total, TRUST);
    }

    /// Gives a link a group. Adopting a whole one is much cheaper than moving its bundles.
    fn found_group(&mut self, id: ResourceId, level: f64, threshold: f64) -> GroupId {
        let size = |part: &Part<GroupId>| self.entries[part.entry].bundles as usize;
        let is_whole = |part: &Part<GroupId>| {
            let group = &self.groups[part.other];
            group.level() > threshold && group.bundles.len() == size(part)
        };
        match self.resources[id].entries.iter().copied().filter(is_whole).max_by_key(size) {
            Some(part) => {
                self.rehome(part, id);
                self.set_level(part.other, level);
                part.other
            }
            None => self.open(id, level),
        }
    }

    /// Moves into a link's group the bundles on it that are above `threshold`.
    fn take_bundles(&mut self, id: ResourceId, group: GroupId, threshold: f64) {
        for part in &self.resources[id].entries {
            if self.groups[part.other].level() > threshold {
                let mut next = self.entries[part.entry].first;
                while let Some(term) = next.get() {
                    self.movers.push(self.terms[term].bundle);
                    next = self.terms[term].next;
                }
            }
        }
        while let Some(bundle) = self.movers.pop() {
            if let Place::Grouped(from) = self.bundles[bundle].place {
                self.leave(bundle, from);
                self.join(bundle, group);
            }
        }
        self.sum_afresh(id);
    }

    fn set_level(&mut self, id: GroupId, level: f64) {
        self.mark_changed(id);
        let group = &mut self.groups[id];
        let change = level - group.level();
        group.progress.set_rate(level, self.now);
        let is_large = group.hot.len() > LARGE_GROUP;
        for part in &group.hot {
            let resource = &mut self.resources[part.other];
            if resource.group == id {
                resource.level = level;
                continue;
            }
            resource.load += part.weight * change;
            resource.top = resource.top.max(level);
            if resource.group != GroupId::NONE {
                resource.check(part.other, &mut self.repairs);
            } else if resource.is_overloaded() {
                let fitting = level - (resource.load - resource.capacity) / part.weight;
                resource.enqueue(part.other, resource.floor().max(fitting), &mut self.repairs);
            } else if is_large && resource.may_cool() && !resource.noted {
                resource.noted = true;
                self.noted.push(part.other);
            }
        }
        if level > group.ceiling || level * HEADROOM * HEADROOM < group.ceiling {
            self.set_ceiling(id, level * HEADROOM);
        }
    }

    fn set_ceiling(&mut self, id: GroupId, ceiling: f64) {
        let change = ceiling - std::mem::replace(&mut self.groups[id].ceiling, ceiling);
        for index in 0..self.groups[id].cold.len() {
            let part = self.groups[id].cold[index];
            let resource = &mut self.resources[part.other];
            resource.load += part.weight * change;
            if resource.load > resource.capacity {
                self.touch(part.other);
            }
        }
    }
}
