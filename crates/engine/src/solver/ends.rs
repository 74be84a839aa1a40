//! The dates at which flows end, and their ends.

use super::{BundleId, GroupId, Place, Solver, Way};
use crate::Token;
use crate::backlog::Activity;
use crate::calendar::Instant;
use crate::heap::lesser;

impl Solver {
    /// Infinite if no flow ends. Valid after a solve.
    #[inline]
    pub fn next_end(&self) -> f64 {
        lesser(self.group_ends.first_key(), self.lone_ends.next_date())
    }

    /// Ends every flow that is due. One that is a little early forfeits the rest of its work.
    #[inline]
    pub fn finish(&mut self, instant: Instant, ended: &mut Vec<Token>) {
        self.finish_timers(instant, ended);
        while instant.covers(self.group_ends.first_key()) {
            self.finish_in_group(self.group_ends.first_item(), instant, ended);
        }
    }

    #[inline(never)]
    fn finish_in_group(&mut self, id: GroupId, instant: Instant, ended: &mut Vec<Token>) {
        let progress = self.groups[id].progress;
        let is_due = |goal| instant.covers(progress.date_of(goal));
        while let Some((goal, first)) = self.groups[id].bundles.first() {
            if !is_due(goal) {
                return self.group_ends.set(id, progress.date_of(goal), &mut self.group_positions);
            }
            if self.resources.outgrows_cache() {
                self.prefetch_links(first);
            }
            let bundle = &mut self.bundles[first];
            let (lead, counted) = (bundle.lead, bundle.counts);
            bundle.end_flows(|goal| is_due(goal - lead), ended);
            if bundle.flows.is_empty() {
                self.retire(first, counted)
            } else {
                self.reweigh(first, counted)
            }
        }
    }

    /// Takes all flows out of a bundle, each with the work that it has left. Valid after a solve.
    pub fn withdraw(&mut self, id: BundleId) -> Vec<(Way, f64, Token)> {
        let done = self.work_done(id);
        let bundle = &mut self.bundles[id];
        let counted = bundle.counts;
        let flows = (0..bundle.flow_count()).map(|_| bundle.pop());
        let remains =
            |flow: Activity| (Way::of(id, flow.side()), (flow.goal() - done).max(0.0), flow.token);
        let flows: Vec<_> = flows.map(remains).collect();
        match bundle.place {
            Place::Idle => {}
            Place::Waiting => unreachable!("a solve places every bundle"),
            Place::Unhindered => unreachable!("a bundle that may change has a cap"),
            Place::Lone(ticket) => {
                bundle.place = Place::Idle;
                self.lone_ends.cancel(ticket);
                self.vacate_links(id);
                self.report_bundle(id);
            }
            Place::Grouped => self.retire(id, counted),
        }
        if let Some(meter) = &mut self.meter {
            flows.iter().for_each(|&(way, left, _)| meter.owe(way, -left));
        }
        flows
    }

    pub(super) fn date_changed_groups(&mut self) {
        while let Some(id) = self.changed.pop() {
            let group = &mut self.groups[id];
            group.is_changed = false;
            if let Some((goal, _)) = group.bundles.first() {
                self.group_ends.set(id, group.progress.date_of(goal), &mut self.group_positions);
                self.report_group(id);
            }
        }
    }
}
