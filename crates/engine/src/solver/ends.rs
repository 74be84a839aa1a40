//! The dates at which flows end, and their ends.

use super::{BundleId, GroupId, Place, Solver};
use crate::Token;
use crate::calendar::Instant;

impl Solver {
    /// Infinite if no flow ends. Valid after a solve.
    #[inline]
    pub fn next_end(&self) -> f64 {
        self.group_ends.first_key().min(self.lone_ends.first_key())
    }

    /// Ends every flow that is due. One that is a little early forfeits the rest of its work.
    #[inline]
    pub fn finish(&mut self, instant: Instant, ended: &mut Vec<Token>) {
        while let Some((_, id)) = self.lone_ends.first().filter(|end| instant.covers(end.0)) {
            let bundle = &mut self.bundles[id];
            let is_due = |goal| instant.covers(bundle.progress.date_of(goal));
            while let Some((_, token)) = bundle.flows.pop_if(is_due) {
                ended.push(token);
            }
            self.leave_lone(id);
        }
        while let Some((_, id)) = self.group_ends.first().filter(|end| instant.covers(end.0)) {
            self.finish_in_group(id, instant, ended);
        }
    }

    fn finish_in_group(&mut self, id: GroupId, instant: Instant, ended: &mut Vec<Token>) {
        let progress = self.groups[id].progress;
        let is_due = |goal| instant.covers(progress.date_of(goal));
        while let Some((goal, first)) = self.groups[id].bundles.first() {
            if !is_due(goal) {
                return self.group_ends.set(id, progress.date_of(goal), &mut self.group_positions);
            }
            let bundle = &mut self.bundles[first];
            let lead = bundle.progress.at(self.now);
            while let Some((_, token)) = bundle.flows.pop_if(|goal| is_due(goal - lead)) {
                ended.push(token);
            }
            if bundle.flows.len() > 0 {
                self.reweigh(first, id);
            } else {
                self.retire(first, id);
            }
        }
    }

    /// Takes all flows out of a bundle, each with the work that it has left. Valid after a solve.
    pub fn withdraw(&mut self, id: BundleId) -> Vec<(f64, Token)> {
        let bundle = &mut self.bundles[id];
        let mut done = bundle.progress.at(self.now);
        let flows: Vec<_> = std::iter::from_fn(|| bundle.flows.pop_if(|_| true)).collect();
        match bundle.place {
            Place::Idle => {}
            Place::Waiting => unreachable!("a solve places every bundle"),
            Place::Lone => self.leave_lone(id),
            Place::Grouped(group) => {
                done += self.groups[group].progress.at(self.now);
                self.retire(id, group);
            }
        }
        flows.into_iter().map(|(goal, token)| ((goal - done).max(0.0), token)).collect()
    }

    /// Takes a bundle that has no flows left off its links.
    fn retire(&mut self, id: BundleId, group: GroupId) {
        self.leave(id, group);
        let bundle = &mut self.bundles[id];
        let count = f64::from(std::mem::take(&mut bundle.counted));
        bundle.place = Place::Idle;
        for term in bundle.terms() {
            let term = &self.terms[term];
            let resource = &mut self.resources[term.resource];
            resource.users -= 1;
            resource.total -= term.coefficient * count;
            if resource.users == 0 {
                (resource.total, resource.unplaced, resource.cold) = (0.0, 0.0, false);
            }
        }
        self.report_bundle(id);
    }

    pub(super) fn date_changed_groups(&mut self) {
        while let Some(id) = self.changed.pop() {
            let group = &mut self.groups[id];
            group.changed = false;
            if let Some((goal, _)) = group.bundles.first() {
                self.group_ends.set(id, group.progress.date_of(goal), &mut self.group_positions);
                self.report_group(id);
            }
        }
    }
}
