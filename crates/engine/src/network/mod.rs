//! Flows between hosts.
//!
//! A flow first waits out its latency, and then shares links with the others. All flows from one
//! host to another follow one *path*, which is planned once and is one bundle to the solver.

mod changes;
mod plan;
mod usage;

use std::rc::Rc;

use mpirage_base::{Bytes, Result, Seconds};
use mpirage_platform::{HostId, Platform, Sharing};
use rustc_hash::FxHashMap;

pub(crate) use self::changes::Component;
use self::changes::Weather;
use self::plan::{Planner, Terms};
use self::usage::Usage;
use crate::solver::{BundleId, ResourceId, Solver};
use crate::table::{Id, Table};
use crate::{Config, Token};

/// Idle paths are kept for their next flow until there are this many paths.
const KEPT_PATHS: usize = 1 << 13;
/// How many paths a new one looks at for an idle place to take.
const EVICTION_TRIES: usize = 4;

#[derive(Clone, Copy)]
pub(crate) struct Flow {
    pub token: Token,
    /// Bytes, over the bandwidth factor.
    volume: f64,
    path: BundleId,
}

#[derive(Clone, Copy)]
struct Path {
    ends: (HostId, HostId),
    terms: Terms,
    /// Its flows that are on a timer, and so unknown to the solver.
    timed: u32,
    /// Whether nothing can change the rate of its flows.
    is_steady: bool,
    /// Whether a profile may affect it. Such a path is never evicted.
    is_exposed: bool,
    /// Whether it has carried a flow since eviction last looked at it.
    is_recent: bool,
}

pub(crate) struct Network {
    pub solver: Solver,
    planner: Planner,
    paths: Table<BundleId, Path>,
    by_ends: FxHashMap<(HostId, HostId), BundleId>,
    next_eviction: usize,
    links: Vec<(ResourceId, f64)>,
    weather: Weather,
    usage: Option<Usage>,
}

impl Network {
    pub fn new(platform: Rc<Platform>, config: Config) -> Self {
        let mut planner = Planner::new(platform, config);
        Self {
            weather: Weather::new(&mut planner),
            solver: Solver::default(),
            planner,
            paths: Table::default(),
            by_ends: FxHashMap::default(),
            next_eviction: 0,
            links: Vec::new(),
            usage: None,
        }
    }

    /// A new flow, and how long it waits before [`Self::activate`].
    #[inline]
    pub fn launch(
        &mut self,
        ends: (HostId, HostId),
        size: Bytes,
        token: Token,
    ) -> Result<(Flow, f64)> {
        let id = match self.by_ends.get(&ends) {
            Some(&id) => id,
            None => self.add_path(ends)?,
        };
        let path = &mut self.paths[id];
        path.timed += 1;
        path.is_recent = true;
        let config = &self.planner.config;
        let flow = Flow { token, volume: config.volume(size), path: id };
        Ok((flow, path.terms.latency * config.latency_factor.at(size)))
    }

    /// Starts the transfer. If its duration is certain, the caller times it and calls
    /// [`Self::land`]; otherwise the solver ends it.
    #[inline]
    pub fn activate(&mut self, flow: Flow) -> Option<f64> {
        let path = &mut self.paths[flow.path];
        if path.is_steady {
            if let Some(usage) = &mut self.usage {
                usage.add_steady_flows(flow.path, 1, path.terms.rate_alone);
            }
            return Some(flow.volume / path.terms.rate_alone);
        }
        path.timed -= 1;
        self.solver.start(flow.path, flow.volume * path.terms.penalty, flow.token);
        None
    }

    #[inline]
    pub fn land(&mut self, flow: Flow) {
        let path = &mut self.paths[flow.path];
        path.timed -= 1;
        if let Some(usage) = &mut self.usage {
            usage.add_steady_flows(flow.path, -1, path.terms.rate_alone);
        }
    }

    /// Adds no path, so that asking cannot change the order of later ties.
    pub fn cost_alone(
        &mut self,
        ends: (HostId, HostId),
        size: Bytes,
    ) -> Result<(Seconds, Seconds)> {
        let terms = match self.by_ends.get(&ends) {
            Some(&id) => self.paths[id].terms,
            None => self.planner.plan(ends.0, ends.1).map(|()| self.planner.plan.terms)?,
        };
        let config = &self.planner.config;
        let latency = terms.latency * config.latency_factor.at(size);
        Ok((Seconds(latency), Seconds(config.volume(size) / terms.rate_alone)))
    }

    fn add_path(&mut self, ends: (HostId, HostId)) -> Result<BundleId> {
        self.planner.plan(ends.0, ends.1)?;
        let terms = Terms::default();
        let path =
            Path { ends, terms, timed: 0, is_steady: false, is_exposed: false, is_recent: true };
        let id = self.evict().unwrap_or_else(|| {
            self.paths.push(path);
            self.solver.add_bundle()
        });
        self.paths[id] =
            Path { is_exposed: self.weather.expose(id, ends, &self.planner.plan), ..path };
        self.by_ends.insert(ends, id);
        self.apply_plan(id);
        Ok(id)
    }

    /// Frees a path that has been idle for a while, so that memory follows the flows under way.
    fn evict(&mut self) -> Option<BundleId> {
        if self.paths.len() < KEPT_PATHS {
            return None;
        }
        for _ in 0..EVICTION_TRIES {
            self.next_eviction = (self.next_eviction + 1) % self.paths.len();
            let id = BundleId::new(self.next_eviction);
            let was_recent = std::mem::take(&mut self.paths[id].is_recent);
            if !was_recent && !self.paths[id].is_exposed && !self.is_busy(id) {
                self.by_ends.remove(&self.paths[id].ends);
                return Some(id);
            }
        }
        None
    }

    fn is_busy(&self, id: BundleId) -> bool {
        self.paths[id].timed > 0 || !self.solver.is_idle(id)
    }

    /// Gives the planner's last plan to a path that has no flow in the solver.
    fn apply_plan(&mut self, id: BundleId) {
        let penalty = self.planner.plan.terms.penalty;
        self.links.clear();
        for index in 0..self.planner.plan.crossings.len() {
            let crossing = self.planner.plan.crossings[index];
            if crossing.sharing == Sharing::Shared {
                let state = self.planner.link(crossing.link);
                if state.resource == ResourceId::NONE {
                    state.resource = self.solver.add_resource(state.link.bandwidth.0);
                    self.usage
                        .iter_mut()
                        .for_each(|usage| usage.name(state.resource, crossing.link));
                }
                self.links.push((state.resource, crossing.weight / penalty));
            }
        }
        let plan = &self.planner.plan;
        let is_steady = self.links.is_empty() && !plan.has_profile;
        let cap = plan.cap.filter(|_| !is_steady).map(|cap| cap * penalty);
        self.solver.define(id, &self.links, cap);
        (self.paths[id].terms, self.paths[id].is_steady) = (plan.terms, is_steady);
        if let Some(usage) = &mut self.usage
            && usage.set_pipes(id, &plan.crossings)
            && !is_steady
        {
            self.solver.watch_bundles();
        }
    }
}
