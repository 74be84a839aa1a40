//! Groups, their bundles, and the sums that links keep of them.

use super::{BundleId, Entry, EntryId, GroupId, Part, Place, ResourceId, Solver, TermId};
use crate::backlog::Progress;
use crate::heap::ABSENT;

/// A group's ceiling is set this far above its level.
pub(super) const HEADROOM: f64 = 1.2;

impl Solver {
    /// Makes `home` the bottleneck of a group that has no bundles yet.
    #[inline]
    pub(super) fn open(&mut self, home: ResourceId, level: f64) -> GroupId {
        if self.resources[home].cold {
            self.heat(home);
        }
        let id = self.groups.acquire();
        if self.group_positions.len() < self.groups.len() {
            self.group_positions.push(ABSENT);
        }
        let group = &mut self.groups[id];
        group.progress = Progress::new(0.0, level, self.now);
        (group.home, group.ceiling) = (home, level * HEADROOM);
        let resource = &mut self.resources[home];
        (resource.group, resource.level) = (id, level);
        id
    }

    #[inline]
    pub(super) fn close_if_empty(&mut self, id: GroupId) {
        if self.groups[id].bundles.len() == 0 {
            let home = &mut self.resources[self.groups[id].home];
            (home.group, home.own) = (GroupId::NONE, 0.0);
            self.group_ends.remove(id, &mut self.group_positions);
            self.groups.release(id);
        }
    }

    /// Makes a link that has no group the bottleneck of one whose bundles all cross it.
    pub(super) fn rehome(&mut self, part: Part<GroupId>, home: ResourceId) {
        let group = &mut self.groups[part.other];
        let level = group.level();
        let former = &mut self.resources[std::mem::replace(&mut group.home, home)];
        former.load += former.own * level;
        former.top = former.top.max(level);
        (former.group, former.own) = (GroupId::NONE, 0.0);
        let resource = &mut self.resources[home];
        resource.load -= part.weight * level;
        (resource.group, resource.own, resource.level) = (part.other, part.weight, level);
    }

    #[inline]
    pub(super) fn join(&mut self, id: BundleId, to: GroupId) {
        let (bundle, group) = (&mut self.bundles[id], &mut self.groups[to]);
        let lead = bundle.progress.at(self.now) - group.progress.at(self.now);
        (bundle.place, bundle.progress) = (Place::Grouped(to), Progress::new(lead, 0.0, self.now));
        group.bundles.set(id, bundle.flows.next_goal() - lead, &mut self.bundle_positions);
        let count = f64::from(bundle.counted);
        for term in bundle.terms() {
            self.attach(term, to, count);
        }
        self.mark_changed(to);
    }

    /// The bundle keeps its progress, and its links still count it among their users.
    #[inline]
    pub(super) fn leave(&mut self, id: BundleId, from: GroupId) {
        let (bundle, group) = (&mut self.bundles[id], &mut self.groups[from]);
        let done = bundle.progress.at(self.now) + group.progress.at(self.now);
        (bundle.place, bundle.progress) = (Place::Waiting, Progress::new(done, 0.0, self.now));
        group.bundles.remove(id, &mut self.bundle_positions);
        let count = f64::from(bundle.counted);
        for term in bundle.terms() {
            self.detach(term, from, count);
        }
        self.mark_changed(from);
        self.close_if_empty(from);
    }

    /// Brings the sums up to date after a grouped bundle has gained or lost flows.
    pub(super) fn reweigh(&mut self, id: BundleId, group: GroupId) {
        let change = self.recount(id);
        let bundle = &self.bundles[id];
        let goal = bundle.flows.next_goal() - bundle.progress.at(self.now);
        self.groups[group].bundles.set(id, goal, &mut self.bundle_positions);
        for term in bundle.terms() {
            let term = self.terms[term];
            self.resources[term.resource].total += term.coefficient * change;
            self.add_weight(term.entry, group, term.resource, term.coefficient * change);
        }
        self.mark_changed(group);
    }

    #[inline]
    fn attach(&mut self, id: TermId, group: GroupId, count: f64) {
        let link = self.terms[id].resource;
        let entry_id =
            self.find_entry(group, link).get().unwrap_or_else(|| self.add_entry(group, link));
        self.resources[link].recent = (group, entry_id);
        let entry = &mut self.entries[entry_id];
        entry.bundles += 1;
        let next = std::mem::replace(&mut entry.first, id);
        if let Some(next) = next.get() {
            self.terms[next].previous = id;
        }
        let term = &mut self.terms[id];
        (term.entry, term.previous, term.next) = (entry_id, TermId::NONE, next);
        let weight = term.coefficient * count;
        self.add_weight(entry_id, group, link, weight);
    }

    #[inline]
    fn detach(&mut self, id: TermId, group: GroupId, count: f64) {
        let term = self.terms[id];
        let entry = &mut self.entries[term.entry];
        entry.bundles -= 1;
        if entry.bundles == 0 {
            return self.remove_entry(term.entry, group, term.resource);
        }
        match term.previous.get() {
            Some(previous) => self.terms[previous].next = term.next,
            None => entry.first = term.next,
        }
        if let Some(next) = term.next.get() {
            self.terms[next].previous = term.previous;
        }
        self.add_weight(term.entry, group, term.resource, -term.coefficient * count);
    }

    #[inline]
    fn add_weight(&mut self, entry: EntryId, id: GroupId, link: ResourceId, change: f64) {
        let (entry, group) = (self.entries[entry], &mut self.groups[id]);
        let resource = &mut self.resources[link];
        let weight = &mut resource.entries[entry.in_resource as usize].weight;
        *weight += change;
        group.parts(resource.cold)[entry.in_group as usize].weight = *weight;
        if resource.group == id {
            resource.own = *weight;
        } else {
            resource.load += change * if resource.cold { group.ceiling } else { group.level() };
            resource.top = resource.top.max(group.level());
        }
        self.touch(link);
    }

    #[inline]
    fn find_entry(&mut self, group: GroupId, link: ResourceId) -> EntryId {
        let resource = &self.resources[link];
        if resource.recent.0 == group {
            return resource.recent.1;
        }
        let parts = self.groups[group].parts(resource.cold);
        if parts.len() < resource.entries.len() {
            parts.iter().find(|part| part.other == link).map_or(EntryId::NONE, |part| part.entry)
        } else {
            let mut parts = resource.entries.iter();
            parts.find(|part| part.other == group).map_or(EntryId::NONE, |part| part.entry)
        }
    }

    #[inline]
    fn add_entry(&mut self, group: GroupId, link: ResourceId) -> EntryId {
        let resource = &mut self.resources[link];
        let parts = self.groups[group].parts(resource.cold);
        let entry = self.entries.acquire();
        let (in_resource, in_group) = (resource.entries.len() as u32, parts.len() as u32);
        self.entries[entry] = Entry { bundles: 0, first: TermId::NONE, in_resource, in_group };
        resource.entries.push(Part { weight: 0.0, other: group, entry });
        parts.push(Part { weight: 0.0, other: link, entry });
        entry
    }

    #[inline]
    fn remove_entry(&mut self, entry: EntryId, id: GroupId, link: ResourceId) {
        let place = self.entries[entry].in_resource;
        let (resource, group) = (&mut self.resources[link], &self.groups[id]);
        let weight = resource.entries.swap_remove(place as usize).weight;
        if let Some(moved) = resource.entries.get(place as usize) {
            self.entries[moved.entry].in_resource = place;
        }
        if resource.recent.0 == id {
            resource.recent.0 = GroupId::NONE;
        }
        if resource.group != id {
            resource.load -= weight * if resource.cold { group.ceiling } else { group.level() };
        }
        if resource.entries.iter().all(|part| part.other == resource.group) {
            (resource.load, resource.top) = (0.0, 0.0);
        }
        let cold = resource.cold;
        self.remove_from_group(entry, id, cold);
        self.entries.release(entry);
        self.touch(link);
    }

    #[inline]
    fn remove_from_group(&mut self, entry: EntryId, id: GroupId, cold: bool) -> Part<ResourceId> {
        let place = self.entries[entry].in_group;
        let parts = self.groups[id].parts(cold);
        let part = parts.swap_remove(place as usize);
        if let Some(moved) = parts.get(place as usize) {
            self.entries[moved.entry].in_group = place;
        }
        part
    }

    pub(super) fn heat(&mut self, link: ResourceId) {
        self.set_cold(link, false);
        self.sum_afresh(link);
    }

    pub(super) fn cool(&mut self, link: ResourceId) {
        self.set_cold(link, true);
        let resource = &mut self.resources[link];
        let at_ceiling = |part: &Part<GroupId>| part.weight * self.groups[part.other].ceiling;
        resource.load = resource.entries.iter().map(at_ceiling).sum();
    }

    fn set_cold(&mut self, link: ResourceId, cold: bool) {
        self.resources[link].cold = cold;
        for index in 0..self.resources[link].entries.len() {
            let Part { other: group, entry, .. } = self.resources[link].entries[index];
            let part = self.remove_from_group(entry, group, !cold);
            let parts = self.groups[group].parts(cold);
            self.entries[entry].in_group = parts.len() as u32;
            parts.push(part);
        }
    }
}
