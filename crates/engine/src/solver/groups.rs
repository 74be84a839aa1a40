//! Groups, and what their bundles put on links as they come and go.

use super::ledger::{Entry, entries};
use super::lone::VACANT;
use super::{BundleId, GroupId, Ledger, NO_GROUP, Place, Resource, ResourceId, Solver};
use crate::backlog::Progress;
use crate::heap::{ABSENT, Heap, greater};

#[derive(Default)]
pub(super) struct Group {
    /// Its rate is the level.
    pub progress: Progress,
    /// By the group's progress at which their next flow ends.
    pub bundles: Heap<BundleId>,
    pub home: ResourceId,
    pub is_changed: bool,
    pub has_ledger: bool,
    /// Scratch space for counting its bundles on a link; otherwise 0.
    pub tally: u32,
}

/// What a unit of coefficient does to the sums of a link. Links pick theirs from an array, since a
/// branch on which of them is the home would be mispredicted.
#[derive(Clone, Copy)]
struct Effect {
    own: f64,
    load: f64,
    top: f64,
}

impl Effect {
    const fn new(own: f64, load: f64, top: f64) -> Self {
        Self { own, load, top }
    }
}

/// `effect` is given the group of each link.
#[inline]
fn apply<'a>(
    entries: impl Iterator<Item = Entry>,
    effect: impl Fn(GroupId) -> &'a Effect,
    resources: &mut [Resource],
    suspects: &mut Vec<ResourceId>,
) {
    for entry in entries {
        let resource = &mut resources[entry.resource];
        let effect = effect(resource.group);
        resource.own += entry.coefficient * effect.own;
        resource.burden(entry.resource, entry.coefficient * effect.load, effect.top, suspects);
    }
}

impl Solver {
    pub(super) fn add_group(&mut self) -> GroupId {
        self.levels.push(0.0);
        self.ledgers.push(Ledger::default());
        self.group_positions.push(ABSENT);
        self.groups.push(Group::default())
    }

    /// Makes `home` the bottleneck of a group that has no bundles yet.
    #[inline]
    pub(super) fn open(&mut self, home: ResourceId, level: f64) -> GroupId {
        if self.resources[home].is_cold {
            self.set_cold(home, false);
        }
        let id = self.spare_groups.pop().unwrap_or_else(|| self.add_group());
        let group = &mut self.groups[id];
        (group.progress, group.home) = (Progress::new(0.0, level, self.now), home);
        self.levels[id] = level;
        self.resources[home].group = id;
        self.resources[home].suspect(home, &mut self.suspects);
        id
    }

    #[inline]
    fn close(&mut self, id: GroupId) {
        let group = &mut self.groups[id];
        let home = &mut self.resources[group.home];
        (home.group, home.own) = (NO_GROUP, 0.0);
        if std::mem::take(&mut group.has_ledger) {
            self.ledgers[id].clear();
        }
        self.group_ends.remove(id, &mut self.group_positions);
        self.spare_groups.push(id);
    }

    /// Makes a hot link that has no group the bottleneck of one whose bundles all cross it, with
    /// coefficients that add up to `own`.
    pub(super) fn rehome(&mut self, id: GroupId, home: ResourceId, own: f64) {
        let level = self.levels[id];
        let former = &mut self.resources[std::mem::replace(&mut self.groups[id].home, home)];
        former.load += former.own * level;
        former.top = greater(former.top, level);
        (former.group, former.own) = (NO_GROUP, 0.0);
        let resource = &mut self.resources[home];
        resource.load -= own * level;
        (resource.group, resource.own) = (id, own);
    }

    #[inline]
    pub(super) fn mark_changed(&mut self, id: GroupId) {
        if !std::mem::replace(&mut self.groups[id].is_changed, true) {
            self.changed.push(id);
        }
    }

    /// Puts a waiting bundle in a group.
    #[inline]
    pub(super) fn join(&mut self, id: BundleId, to: GroupId) {
        let (bundle, level) = (&mut self.bundles[id], self.levels[to]);
        bundle.place = Place::Grouped;
        let effects = [Effect::new(-1.0, level, level), Effect::new(0.0, 0.0, 0.0)];
        let (terms, scale) = (&self.terms.rows[bundle.terms()], bundle.scale());
        let effect = |group| &effects[usize::from(group == to)];
        apply(entries(terms, scale, 1), effect, &mut self.resources, &mut self.suspects);
        self.file(id, to, scale, 1);
        self.enter(id, to);
        self.mark_changed(to);
    }

    /// Moves some bundles of one group to another. They often share most of their links, so those
    /// of large groups are first summed into one block.
    pub(super) fn transfer(
        &mut self,
        ids: impl Iterator<Item = BundleId> + Clone,
        from: GroupId,
        to: GroupId,
    ) {
        let (before, after) = (self.levels[from], self.levels[to]);
        let effects = [
            Effect::new(0.0, after - before, after),
            Effect::new(-1.0, after, after),
            Effect::new(1.0, -before, 0.0),
        ];
        let effect = |group| &effects[if group == to { 2 } else { usize::from(group == from) }];
        let moving = ids.clone().map(|id| {
            let bundle = &self.bundles[id];
            entries(&self.terms.rows[bundle.terms()], bundle.scale(), 1)
        });
        if self.groups[from].has_ledger || self.groups[to].has_ledger {
            self.block.clear();
            moving.for_each(|entries| self.block.extend(entries));
            let block = self.block.read(&mut self.marks).iter().copied();
            apply(block, effect, &mut self.resources, &mut self.suspects);
            self.file_block(from, -1);
            self.file_block(to, 1);
        } else {
            moving.for_each(|entries| {
                apply(entries, effect, &mut self.resources, &mut self.suspects)
            });
        }
        let progress = self.groups[from].progress.at(self.now);
        for id in ids {
            self.groups[from].bundles.remove(id, &mut self.bundle_positions);
            self.bundles[id].lead += progress;
            self.enter(id, to);
        }
        self.mark_changed(to);
        self.note_departure(from);
    }

    /// Brings the sums up to date after a grouped bundle has gained or lost some of its flows.
    pub(super) fn reweigh(&mut self, id: BundleId, counted: [u32; 2]) {
        self.fit_cap(id);
        let (bundle, group) = (&self.bundles[id], self.group_of[id]);
        let (level, scale) = (self.levels[group], bundle.scale_since(counted));
        let goal = bundle.flows.next_goal() - bundle.lead;
        self.groups[group].bundles.set(id, goal, &mut self.bundle_positions);
        let effects = [Effect::new(0.0, level, 0.0), Effect::new(1.0, 0.0, 0.0)];
        for term in &self.terms.rows[bundle.terms()] {
            let (resource, change) = (&mut self.resources[term.resource], term.coefficient(scale));
            let effect = &effects[usize::from(resource.group == group)];
            resource.total += change;
            resource.own += change * effect.own;
            resource.trust = resource.trust.saturating_sub(1);
            resource.burden(term.resource, change * effect.load, 0.0, &mut self.suspects);
        }
        self.file(id, group, scale, 0);
        self.mark_changed(group);
    }

    /// Takes a bundle that has lost its last flows off its links.
    #[inline]
    pub(super) fn retire(&mut self, id: BundleId, counted: [u32; 2]) {
        let (bundle, group) = (&mut self.bundles[id], self.group_of[id]);
        bundle.place = Place::Idle;
        let (range, scale) = (bundle.terms(), bundle.scale_since(counted));
        self.file(id, group, scale, -1);
        let effects = [Effect::new(0.0, self.levels[group], 0.0), Effect::new(1.0, 0.0, 0.0)];
        let (resources, terms) = (&mut *self.resources, &mut *self.terms.rows);
        for index in range {
            let term = terms[index];
            let (resource, change) = (&mut resources[term.resource], term.coefficient(scale));
            if resource.remove_user(term.position, &mut self.users, terms) {
                self.occupants[term.resource] = VACANT;
            } else {
                let effect = &effects[usize::from(resource.group == group)];
                resource.total += change;
                resource.own += change * effect.own;
                resource.burden(term.resource, change * effect.load, 0.0, &mut self.suspects);
            }
        }
        self.group_of[id] = NO_GROUP;
        self.groups[group].bundles.remove(id, &mut self.bundle_positions);
        self.note_departure(group);
        self.report_bundle(id);
    }

    #[inline(always)]
    fn enter(&mut self, id: BundleId, to: GroupId) {
        let (bundle, group) = (&mut self.bundles[id], &mut self.groups[to]);
        bundle.lead -= group.progress.at(self.now);
        group.bundles.insert(
            id,
            bundle.flows.next_goal() - bundle.lead,
            &mut self.bundle_positions,
        );
        self.group_of[id] = to;
    }

    #[inline]
    fn note_departure(&mut self, id: GroupId) {
        if self.groups[id].bundles.len() == 0 { self.close(id) } else { self.mark_changed(id) }
    }

    pub(super) fn set_level(&mut self, id: GroupId, level: f64) {
        self.mark_changed(id);
        self.start_ledger_if_large(id);
        let change = level - std::mem::replace(&mut self.levels[id], level);
        let group = &mut self.groups[id];
        group.progress.set_rate(level, self.now);
        // The home is burdened like any other link, and then put right.
        let home = group.home;
        let sums = (self.resources[home].load, self.resources[home].top);
        if group.has_ledger {
            self.burden_by_ledger(id, change);
        } else {
            let (resources, terms) = (&mut *self.resources, &*self.terms.rows);
            for bundle in group.bundles.items() {
                let bundle = &self.bundles[bundle];
                let change = bundle.scale().map(|scale| scale * change);
                for term in &terms[bundle.terms()] {
                    let load = term.coefficient(change);
                    resources[term.resource].burden(term.resource, load, level, &mut self.suspects);
                }
            }
        }
        (self.resources[home].load, self.resources[home].top) = sums;
    }
}
