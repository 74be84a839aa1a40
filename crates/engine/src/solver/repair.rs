//! Restores the invariants, one link at a time and lowest level first.
//!
//! Invariant: every link that breaks one is either a suspect or queued, and no link is listed twice.

use std::cmp::Reverse;

use super::{BundleId, GroupId, NO_GROUP, Resource, ResourceId, Solver, TOLERANCE};
use crate::heap::{greater, lesser};
use crate::table::Id;

/// A load of this many capacities leaves too much rounding behind when it is taken off.
const EXCESSIVE_USE: f64 = 16.0;

/// A bundle of another group, on the link under repair.
#[derive(Clone, Copy)]
pub(super) struct Rival {
    level: f64,
    coefficient: f64,
    bundle: BundleId,
    group: GroupId,
}

/// A link in the queue of repairs. Levels only order the work, so their top bits will do.
#[inline]
fn key_of(level: f64, id: ResourceId) -> Reverse<u64> {
    Reverse(level.to_bits() >> 31 << 32 | id.index() as u64)
}

impl Resource {
    #[inline]
    fn is_overloaded(&self, level: f64) -> bool {
        self.load + self.own * level > self.capacity * (1.0 + TOLERANCE)
    }

    /// If a hot link breaks an invariant, the level at which to repair it. `level` is that of its
    /// group. With no group, the estimate is high rather than low: a link that is looked at too
    /// early is looked at twice.
    #[inline]
    fn fault(&self, level: f64) -> Option<f64> {
        if self.group == NO_GROUP {
            self.is_overloaded(0.0).then(|| self.top * self.capacity / self.load)
        } else if self.is_overloaded(level) {
            Some(self.filling_level())
        } else {
            let has_room = self.load + self.own * level < self.capacity * (1.0 - TOLERANCE);
            (has_room || self.top > level * (1.0 + TOLERANCE)).then_some(level)
        }
    }
}

impl Solver {
    /// Falls back on the plain solver after `patience` repairs: that they end is not proved.
    pub(super) fn repair_all(&mut self, patience: usize) {
        for done in 0.. {
            while let Some(id) = self.suspects.pop() {
                if let Some(level) = self.check(id) {
                    self.repairs.push(key_of(level, id));
                }
            }
            let Some(Reverse(key)) = self.repairs.pop() else { break };
            if done == patience {
                self.solve_from_scratch();
                break;
            }
            self.repair(ResourceId::new(key as u32 as usize));
        }
        self.cool_links();
    }

    /// Clears a link of suspicion, or gives the level at which to repair it.
    #[inline(always)]
    fn check(&mut self, id: ResourceId) -> Option<f64> {
        if self.resources[id].is_cold && self.resources[id].is_overloaded(0.0) {
            self.set_cold(id, false);
        }
        let resource = &mut self.resources[id];
        let fault = resource.fault(self.levels[resource.group]);
        if fault.is_none() {
            resource.arm();
        }
        fault
    }

    #[inline]
    fn repair(&mut self, id: ResourceId) {
        if self.resources[id].trust == 0 {
            self.sum_afresh(id);
        }
        if self.check(id).is_none() {
            return;
        }
        let resource = &mut self.resources[id];
        let (group, before) = (resource.group, self.levels[resource.group]);
        let is_excessive = resource.load > EXCESSIVE_USE * resource.capacity;
        resource.trust = if is_excessive { 0 } else { resource.trust - 1 };
        let mut level = if group == NO_GROUP { resource.floor() } else { resource.filling_level() };
        self.rivals.clear();
        let mut top = resource.top;
        if level < top {
            (level, top) = self.find_rivals(id, level);
        }
        let lowest = if group == NO_GROUP { level } else { lesser(level, before) };
        if self.repairs.peek().is_some_and(|next| key_of(lowest, id).0 >> 32 > next.0 >> 32) {
            return self.repairs.push(key_of(lowest, id));
        }
        self.suspects.push(id);
        if group == NO_GROUP {
            return self.found_group(id, level, top);
        }
        if (level - before).abs() > before * TOLERANCE / 2.0 {
            self.set_level(group, level);
            // A group that rises takes nothing yet, as the rise may bring its rivals down.
            if level > before {
                return;
            }
        }
        self.take_rivals(id, top);
    }

    /// Raises a lower bound to the level that fills the link when no flow on it may be higher, and
    /// lists the rivals above that. Also gives the highest level of the other groups' other flows.
    #[inline(never)]
    fn find_rivals(&mut self, id: ResourceId, mut level: f64) -> (f64, f64) {
        let resource = &self.resources[id];
        let own_level = std::mem::take(&mut self.levels[resource.group]);
        let (levels, group_of, mut top) = (&*self.levels, &*self.group_of, 0.0);
        for &user in &self.users.rows[resource.users()] {
            let (bundle, group) = (user.bundle, group_of[user.bundle]);
            if levels[group] > level {
                let coefficient = self.coefficient(user);
                self.rivals.push(Rival { level: levels[group], coefficient, bundle, group });
            } else {
                top = greater(top, levels[group]);
            }
        }
        self.levels[resource.group] = own_level;
        let own = if resource.group == NO_GROUP { 0.0 } else { resource.own };
        let mut highest = top;
        while !self.rivals.is_empty() {
            let (mut spare, mut held) = (resource.capacity - resource.load, own);
            let mut lowest = f64::INFINITY;
            for rival in &self.rivals {
                spare += rival.coefficient * rival.level;
                held += rival.coefficient;
                (lowest, highest) = (lesser(lowest, rival.level), greater(highest, rival.level));
            }
            level = greater(spare / held, level);
            // Flows are taken at half the tolerance, so that a repaired link passes its check.
            let threshold = level * (1.0 + TOLERANCE / 2.0);
            if lowest > threshold {
                break;
            }
            self.rivals.retain(|rival| {
                top = if rival.level > threshold { top } else { greater(top, rival.level) };
                rival.level > threshold
            });
        }
        self.resources[id].top = highest;
        (level, top)
    }

    /// Gives a link a group. Adopting a whole one is much cheaper than moving its bundles.
    #[inline(never)]
    fn found_group(&mut self, id: ResourceId, level: f64, top: f64) {
        let (mut adopted, mut size) = (NO_GROUP, 0);
        for rival in &self.rivals {
            let group = &mut self.groups[rival.group];
            group.tally += 1;
            if group.tally as usize == group.bundles.len() && group.tally > size {
                (adopted, size) = (rival.group, group.tally);
            }
        }
        self.rivals.iter().for_each(|rival| self.groups[rival.group].tally = 0);
        if self.rivals.is_empty() {
            // Only the drift of its sums overloads the link.
            self.resources[id].trust = 0;
            return;
        } else if adopted == NO_GROUP {
            self.resources[id].own = 0.0;
            self.open(id, level);
        } else {
            let mut own = 0.0;
            self.rivals.retain(|rival| {
                own += if rival.group == adopted { rival.coefficient } else { 0.0 };
                rival.group != adopted
            });
            self.rehome(adopted, id, own);
            self.set_level(adopted, level);
        }
        self.take_rivals(id, top);
    }

    #[inline]
    fn take_rivals(&mut self, id: ResourceId, top: f64) {
        if !self.rivals.is_empty() {
            let mut rivals = std::mem::take(&mut self.rivals);
            rivals.sort_unstable_by_key(|rival| rival.group.index());
            for block in rivals.chunk_by(|a, b| a.group == b.group) {
                let bundles = block.iter().map(|rival| rival.bundle);
                self.transfer(bundles, block[0].group, self.resources[id].group);
            }
            self.rivals = rivals;
        }
        self.resources[id].top = top;
    }
}
