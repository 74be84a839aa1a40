//! The ledger of a large group: the sum of its coefficients on each link, so that a change of its
//! level costs one step for each link, however many bundles cross it.
//!
//! Most links of a large group are far from full. Such a link turns *cold*: it counts the group at
//! a ceiling above its level, so that most changes of level can skip it. A cold link has no group
//! of its own, and turns *hot* again when the ceilings overload it.

use super::bundle::Term;
use super::resource::Resource;
use super::{BundleId, GroupId, NO_GROUP, ResourceId, Scale, Solver};

/// A group gets a ledger when its level changes and it has more bundles than this.
const LARGE_GROUP: usize = 12;
/// A ceiling is set this far above the level.
const HEADROOM: f64 = 1.2;
/// A link cools below this use, which leaves it under capacity with every group at its ceiling.
const COOL_USE: f64 = 0.59;
/// Only a group with more hot links than this gains from cooling some.
const MANY_LINKS: usize = 8;
/// A group looks for links to cool once in this many changes of its level.
const COOLING_PERIOD: u8 = 8;
/// A column is merged, at the latest, when it has doubled and grown by this many entries.
const SLACK: usize = 64;

#[derive(Default)]
pub(super) struct Ledger {
    ceiling: f64,
    /// How many times the level has changed.
    changes: u8,
    /// For hot links, and for cold ones.
    columns: [Column; 2],
}

/// A log of changes. Those of one link are merged only when the column is read or grows long.
#[derive(Default)]
pub(super) struct Column {
    entries: Vec<Entry>,
    /// How many of the first entries are merged.
    merged: usize,
}

#[derive(Clone, Copy)]
pub(super) struct Entry {
    pub coefficient: f64,
    pub resource: ResourceId,
    /// Decides when an entry is void, which a sum that drifts cannot.
    bundles: i32,
}

/// `bundles` is 1 for a bundle that comes, -1 for one that leaves, and 0 for one that stays.
#[inline]
pub(super) fn entries(terms: &[Term], scale: Scale, bundles: i32) -> impl Iterator<Item = Entry> {
    let entry = move |term: &Term| Entry {
        coefficient: term.coefficient(scale),
        resource: term.resource,
        bundles,
    };
    terms.iter().map(entry)
}

impl Column {
    pub fn clear(&mut self) {
        self.entries.clear();
        self.merged = 0;
    }

    #[inline]
    pub fn extend(&mut self, entries: impl Iterator<Item = Entry>) {
        self.entries.extend(entries);
    }

    /// Leaves one entry for each link that is crossed. `marks` may hold anything.
    fn merge(&mut self, marks: &mut [u32]) {
        let (entries, mut kept) = (&mut *self.entries, self.merged);
        (0..).zip(&entries[..kept]).for_each(|(place, entry)| marks[entry.resource] = place);
        for index in self.merged..entries.len() {
            let (entry, mark) = (entries[index], &mut marks[entries[index].resource]);
            match entries[..kept].get_mut(*mark as usize) {
                Some(sum) if sum.resource == entry.resource => {
                    sum.coefficient += entry.coefficient;
                    sum.bundles += entry.bundles;
                }
                _ => {
                    (entries[kept], *mark) = (entry, kept as u32);
                    kept += 1;
                }
            }
        }
        self.entries.truncate(kept);
        self.entries.retain(|entry| entry.bundles != 0);
        self.merged = self.entries.len();
    }

    #[inline]
    pub fn read(&mut self, marks: &mut [u32]) -> &[Entry] {
        if self.entries.len() > self.merged {
            self.merge(marks);
        }
        &self.entries
    }

    #[inline]
    fn trim(&mut self, marks: &mut [u32]) {
        if self.entries.len() > 2 * self.merged + SLACK {
            self.merge(marks);
        }
    }
}

impl Ledger {
    pub fn clear(&mut self) {
        self.columns.iter_mut().for_each(Column::clear);
    }

    /// Records changes that the caller counts on all their links at the group's `level`.
    #[inline]
    fn file(
        &mut self,
        entries: impl Iterator<Item = Entry>,
        level: f64,
        resources: &mut [Resource],
        suspects: &mut Vec<ResourceId>,
    ) {
        let ([hot, cold], margin) = (&mut self.columns, self.ceiling - level);
        for entry in entries {
            let resource = &mut resources[entry.resource];
            if resource.user_count() == 1 && entry.bundles == 1 && resource.may_cool() {
                resource.is_cold = true;
            }
            if resource.is_cold {
                cold.entries.push(entry);
                resource.burden(entry.resource, entry.coefficient * margin, 0.0, suspects);
            } else {
                hot.entries.push(entry);
            }
        }
    }

    /// It may repeat a link, or name one that is no longer crossed.
    pub fn resources(&self) -> impl Iterator<Item = ResourceId> {
        self.columns.iter().flat_map(|column| &column.entries).map(|entry| entry.resource)
    }
}

impl Resource {
    #[inline]
    fn may_cool(&self) -> bool {
        self.load < COOL_USE * self.capacity && self.group == NO_GROUP
    }
}

impl Solver {
    /// The level at which cold links count a group.
    #[inline]
    pub(super) fn ceiling(&self, id: GroupId) -> f64 {
        if self.groups[id].has_ledger { self.ledgers[id].ceiling } else { self.levels[id] }
    }

    #[inline]
    pub(super) fn start_ledger_if_large(&mut self, id: GroupId) {
        if !self.groups[id].has_ledger && self.groups[id].bundles.len() > LARGE_GROUP {
            self.start_ledger(id);
        }
    }

    fn start_ledger(&mut self, id: GroupId) {
        self.ledgers[id].ceiling = self.levels[id] * HEADROOM;
        let bundles = std::mem::take(&mut self.groups[id].bundles);
        for bundle in bundles.items() {
            self.file_in_ledger(bundle, id, self.bundles[bundle].scale(), 1);
        }
        (self.groups[id].bundles, self.groups[id].has_ledger) = (bundles, true);
    }

    /// Records a change of a bundle in its group's ledger, if there is one. See [`entries`].
    #[inline]
    pub(super) fn file(&mut self, id: BundleId, group: GroupId, scale: Scale, bundles: i32) {
        if self.groups[group].has_ledger {
            self.file_in_ledger(id, group, scale, bundles);
        }
    }

    fn file_in_ledger(&mut self, id: BundleId, group: GroupId, scale: Scale, bundles: i32) {
        let entries = entries(&self.terms.rows[self.bundles[id].terms()], scale, bundles);
        let ledger = &mut self.ledgers[group];
        ledger.file(entries, self.levels[group], &mut self.resources, &mut self.suspects);
        ledger.columns.iter_mut().for_each(|column| column.trim(&mut self.marks));
    }

    /// As [`Self::file`], for the block, which comes (1) or leaves (-1).
    pub(super) fn file_block(&mut self, group: GroupId, sign: i32) {
        if self.groups[group].has_ledger {
            let entries = self.block.entries.iter().map(|entry| Entry {
                coefficient: entry.coefficient * f64::from(sign),
                bundles: entry.bundles * sign,
                ..*entry
            });
            let ledger = &mut self.ledgers[group];
            ledger.file(entries, self.levels[group], &mut self.resources, &mut self.suspects);
            ledger.columns.iter_mut().for_each(|column| column.trim(&mut self.marks));
        }
    }

    /// Passes a change of level, which is already in `levels`, on to the group's links.
    pub(super) fn burden_by_ledger(&mut self, id: GroupId, change: f64) {
        let (level, resources) = (self.levels[id], &mut *self.resources);
        let Ledger { ceiling, changes, columns: [hot, cold] } = &mut self.ledgers[id];
        let entries = hot.read(&mut self.marks);
        for entry in entries {
            let load = entry.coefficient * change;
            resources[entry.resource].burden(entry.resource, load, level, &mut self.suspects);
        }
        *changes = changes.wrapping_add(1);
        if entries.len() > MANY_LINKS && changes.is_multiple_of(COOLING_PERIOD) {
            let links = entries.iter().map(|entry| entry.resource);
            self.cooling.extend(links.filter(|&link| resources[link].may_cool()));
        }
        if level > *ceiling || level * HEADROOM * HEADROOM < *ceiling {
            let change = level * HEADROOM - std::mem::replace(ceiling, level * HEADROOM);
            for entry in cold.read(&mut self.marks) {
                let load = entry.coefficient * change;
                resources[entry.resource].burden(entry.resource, load, 0.0, &mut self.suspects);
            }
        }
    }

    #[inline]
    pub(super) fn cool_links(&mut self) {
        while let Some(id) = self.cooling.pop() {
            if self.resources[id].may_cool() && !self.resources[id].is_cold {
                self.set_cold(id, true);
            }
        }
    }

    pub(super) fn set_cold(&mut self, id: ResourceId, is_cold: bool) {
        self.resources[id].is_cold = is_cold;
        for &user in &self.users.rows[self.resources[id].users()] {
            let group = self.group_of[user.bundle];
            if self.groups[group].has_ledger {
                let coefficient = self.coefficient(user);
                for (column, bundles) in [(is_cold, 1), (!is_cold, -1)] {
                    let column = &mut self.ledgers[group].columns[usize::from(column)];
                    let coefficient = coefficient * f64::from(bundles);
                    column.entries.push(Entry { coefficient, resource: id, bundles });
                    column.trim(&mut self.marks);
                }
            }
        }
        self.sum_afresh(id);
    }
}
