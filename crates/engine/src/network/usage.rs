//! The load of each link, for those who watch.
//!
//! The solver knows the loads of shared links. A fat pipe constrains no sum, so its load is added
//! up here from the rates of the paths that cross it.

use mpirage_base::{Bandwidth, Seconds};
use mpirage_platform::{LinkId, Sharing};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Network;
use super::plan::{Planner, WEIGHT_UNIT};
use crate::solver::{BundleId, ResourceId};
use crate::table::Id;

/// A smaller relative change of a load is rounding, and goes unreported.
const NOISE: f64 = 1e-9;

/// A mean spans one step, or else at most this share of the time so far.
const LONGEST_PERIOD: f64 = 1.0 / 96.0;
/// The same on a platform with many links, since each period costs a pass over them.
const LONGEST_PERIOD_OF_MANY: f64 = 3.0 * LONGEST_PERIOD;

/// How closely the loads of shared links are followed. Those of fat pipes are always exact.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Resolution {
    /// Every change, as it happens.
    Exact,
    /// Means over periods of a few hundredths of the run, as each ends. They cost far less.
    Coarse,
}

#[derive(Clone, Copy)]
struct Gauge {
    link: LinkId,
    reported: f64,
}

impl Gauge {
    fn update(
        &mut self,
        load: f64,
        since: f64,
        report: &mut impl FnMut(LinkId, Bandwidth, Seconds),
    ) {
        if (load - self.reported).abs() > NOISE * self.reported {
            self.reported = load;
            report(self.link, Bandwidth(load), Seconds(since));
        }
    }
}

struct Pipe {
    gauge: Gauge,
    load: f64,
    busy_paths: u32,
}

/// The fat pipes of one path, each with its weight, and what the path puts through them.
#[derive(Default)]
struct Traffic {
    pipes: SmallVec<[(LinkId, f64); 1]>,
    rate: f64,
}

#[derive(Default)]
pub(super) struct Usage {
    /// By resource; a bundle's cap has none.
    shared: Vec<Option<Gauge>>,
    pipes: FxHashMap<LinkId, Pipe>,
    /// By path, for those that cross a fat pipe.
    traffic: FxHashMap<usize, Traffic>,
    changed_pipes: Vec<LinkId>,
    period_start: f64,
}

impl Usage {
    pub fn name(&mut self, resource: ResourceId, link: LinkId) {
        self.shared.resize(self.shared.len().max(resource.index() + 1), None);
        self.shared[resource.index()] = Some(Gauge { link, reported: 0.0 });
    }

    /// Says whether the path has any.
    pub fn set_pipes(&mut self, path: BundleId, planner: &Planner) -> bool {
        self.set_rate(path, 0.0);
        let pipes = planner.crossings().filter(|(wire, _)| wire.sharing == Sharing::Fatpipe);
        let pipes: SmallVec<_> =
            pipes.map(|(wire, weights)| (wire.link, f64::from(weights[0]) * WEIGHT_UNIT)).collect();
        if pipes.is_empty() {
            self.traffic.remove(&path.index());
            return false;
        }
        self.traffic.entry(path.index()).or_default().pipes = pipes;
        true
    }

    fn set_rate(&mut self, path: BundleId, rate: f64) {
        let Some(traffic) = self.traffic.get_mut(&path.index()) else { return };
        let before = std::mem::replace(&mut traffic.rate, rate);
        for &(link, weight) in traffic.pipes.iter().filter(|_| rate != before) {
            let idle = || Pipe { gauge: Gauge { link, reported: 0.0 }, load: 0.0, busy_paths: 0 };
            let pipe = self.pipes.entry(link).or_insert_with(idle);
            pipe.busy_paths = pipe.busy_paths + u32::from(rate > 0.0) - u32::from(before > 0.0);
            pipe.load =
                if pipe.busy_paths > 0 { pipe.load + weight * (rate - before) } else { 0.0 };
            self.changed_pipes.push(link);
        }
    }
}

impl Network {
    pub fn watch(&mut self, resolution: Resolution) {
        self.usage.get_or_insert_default();
        match resolution {
            Resolution::Exact => self.solver.watch_resources(),
            Resolution::Coarse => self.solver.watch_means(),
        }
    }

    /// Valid after a solve. `next` is the date of the next step.
    pub fn drain_use(
        &mut self,
        now: f64,
        next: f64,
        mut report: impl FnMut(LinkId, Bandwidth, Seconds),
    ) {
        let Some(usage) = &mut self.usage else { return };
        let are_many = self.planner.platform.has_many_links();
        let longest = if are_many { LONGEST_PERIOD_OF_MANY } else { LONGEST_PERIOD };
        let mut update = |resource: ResourceId, load, since| {
            if let Some(Some(gauge)) = usage.shared.get_mut(resource.index()) {
                gauge.update(load, since, &mut report);
            }
        };
        self.solver.drain_loads(|resource, load| update(resource, load, now));
        let start = usage.period_start;
        if now > start && start < next * (1.0 - longest) {
            self.solver.drain_means(now - start, |resource, load| update(resource, load, start));
            usage.period_start = now;
        }
        self.solver.drain_rates(|id, levels| {
            usage.set_rate(id, levels / self.paths[id].terms.penalty);
        });
        for link in usage.changed_pipes.drain(..) {
            if let Some(pipe) = usage.pipes.get_mut(&link) {
                pipe.gauge.update(pipe.load, now, &mut report);
            }
        }
    }
}
