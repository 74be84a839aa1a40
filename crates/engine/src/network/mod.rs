//! Flows between hosts.
//!
//! A flow first waits out its latency, and then shares links with the others. All flows from one
//! host to another follow one *path*, which is planned once and is one bundle to the solver. On most
//! platforms, those in the opposite direction can follow it too.

mod changes;
mod plan;
mod usage;

use std::rc::Rc;

use mpirage_base::{Bytes, Result, Seconds, prefetch};
use mpirage_platform::{HostId, Platform, Sharing};
use rustc_hash::FxHashMap;

pub(crate) use self::changes::Component;
use self::changes::Weather;
use self::plan::{Planner, Terms, WEIGHT_UNIT};
pub use self::usage::Resolution;
use self::usage::Usage;
use crate::solver::{BundleId, Pace, ResourceId, Solver, Way, Weights};
use crate::table::{Id, Table};
use crate::{Config, Token};

/// Idle paths are kept for their next flow until there are this many paths.
const KEPT_PATHS: usize = 1 << 13;
/// How many paths a new one looks at for an idle place to take.
const EVICTION_TRIES: usize = 4;

/// Packed, so that its place in a calendar takes half a cache line.
#[derive(Clone, Copy)]
#[repr(Rust, packed(4))]
pub(crate) struct Flow {
    token: Token,
    /// Bytes, over the bandwidth factor.
    volume: f64,
    way: Way,
}

#[derive(Clone, Copy)]
struct Path {
    ends: (HostId, HostId),
    terms: Terms,
    /// Its flows that wait out their latency, and so are unknown to the solver.
    latent: u32,
    /// Whether a profile may affect it. Such a path is never evicted.
    is_exposed: bool,
    is_two_way: bool,
    /// Whether it has carried a flow since eviction last looked at it.
    is_recent: bool,
}

impl Path {
    fn key(&self) -> (HostId, HostId) {
        if self.is_two_way { in_order(self.ends) } else { self.ends }
    }
}

#[inline]
fn in_order((a, b): (HostId, HostId)) -> (HostId, HostId) {
    (a.min(b), a.max(b))
}

pub(crate) struct Network {
    pub solver: Solver,
    planner: Planner,
    paths: Table<BundleId, Path>,
    by_ends: FxHashMap<(HostId, HostId), BundleId>,
    has_one_way_paths: bool,
    next_eviction: usize,
    links: Vec<(ResourceId, Weights)>,
    /// The last size sent, with its latency factor and its volume. The next is often the same.
    last_size: (Bytes, f64, f64),
    weather: Weather,
    usage: Option<Usage>,
}

impl Network {
    pub fn new(platform: Rc<Platform>, config: Config) -> Self {
        let mut planner = Planner::new(platform, config);
        Self {
            weather: Weather::new(&mut planner),
            solver: Solver::new(),
            last_size: planner.config.factors(Bytes::ZERO),
            planner,
            paths: Table::large(),
            by_ends: FxHashMap::default(),
            has_one_way_paths: false,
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
        let id = match self.find(ends) {
            Some(id) => id,
            None => self.add_path(ends)?,
        };
        let path = &mut self.paths[id];
        path.latent += 1;
        path.is_recent = true;
        if self.last_size.0 != size {
            self.last_size = self.planner.config.factors(size);
        }
        let (_, latency_factor, volume) = self.last_size;
        let way = Way::of(id, usize::from(ends.0 != path.ends.0));
        Ok((Flow { token, volume, way }, path.terms.latency * latency_factor))
    }

    #[inline]
    pub fn prefetch(&self, flow: Flow) {
        prefetch(&self.paths[flow.way.bundle()]);
        self.solver.prefetch(flow.way.bundle());
    }

    /// Starts the transfer, which the solver ends.
    #[inline]
    pub fn activate(&mut self, flow: Flow) {
        let path = &mut self.paths[flow.way.bundle()];
        path.latent -= 1;
        self.solver.start(flow.way, flow.volume * path.terms.penalty, flow.token);
    }

    /// Adds no path, so that asking cannot change the order of later ties.
    pub fn cost_alone(
        &mut self,
        ends: (HostId, HostId),
        size: Bytes,
    ) -> Result<(Seconds, Seconds)> {
        let terms = match self.find(ends) {
            Some(id) => self.paths[id].terms,
            None => self.planner.plan(ends.0, ends.1).map(|()| self.planner.plan.terms)?,
        };
        let is_known = self.last_size.0 == size;
        let (_, latency_factor, volume) =
            if is_known { self.last_size } else { self.planner.config.factors(size) };
        Ok((Seconds(terms.latency * latency_factor), Seconds(volume / terms.rate_alone)))
    }

    #[inline(always)]
    fn find(&self, ends: (HostId, HostId)) -> Option<BundleId> {
        let either_way = self.by_ends.get(&in_order(ends)).copied();
        let serves = |&id: &BundleId| self.paths[id].is_two_way | (ends.0 <= ends.1);
        let downward =
            || (ends.0 > ends.1 && self.has_one_way_paths).then(|| self.by_ends.get(&ends))?;
        either_way.filter(serves).or_else(|| downward().copied())
    }

    #[inline(never)]
    fn add_path(&mut self, ends: (HostId, HostId)) -> Result<BundleId> {
        self.planner.plan(ends.0, ends.1)?;
        let terms = Terms::default();
        let is_two_way = self.planner.plan.is_two_way && self.weather.is_calm();
        self.has_one_way_paths |= !is_two_way && ends.0 != ends.1;
        let path = Path { ends, terms, latent: 0, is_exposed: false, is_two_way, is_recent: true };
        let id = self.evict().unwrap_or_else(|| {
            self.paths.push(path);
            self.solver.add_bundle()
        });
        self.paths[id] =
            Path { is_exposed: self.weather.expose(id, ends, &mut self.planner), ..path };
        self.by_ends.insert(path.key(), id);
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
                self.by_ends.remove(&self.paths[id].key());
                return Some(id);
            }
        }
        None
    }

    fn is_busy(&self, id: BundleId) -> bool {
        self.paths[id].latent > 0 || !self.solver.is_idle(id)
    }

    /// Gives the planner's last plan to a path that has no flow in the solver.
    fn apply_plan(&mut self, id: BundleId) {
        let Planner { plan, wires, .. } = &mut self.planner;
        self.links.clear();
        for crossing in &plan.crossings {
            let wire = &mut wires.rows[crossing.wire];
            if wire.sharing == Sharing::Shared {
                if wire.resource == ResourceId::NONE {
                    wire.resource = self.solver.add_resource(wire.bandwidth);
                    self.usage.iter_mut().for_each(|usage| usage.name(wire.resource, wire.link));
                }
                self.links.push((wire.resource, crossing.weights));
            }
        }
        let Terms { penalty, rate_alone, .. } = plan.terms;
        let pace = Pace { unit: WEIGHT_UNIT / penalty, alone: rate_alone * penalty };
        let is_steady = self.links.is_empty() && !plan.has_profile;
        self.solver.define(id, &self.links, pace, plan.is_capped && !is_steady);
        self.paths[id].terms = plan.terms;
        if let Some(usage) = &mut self.usage
            && usage.set_pipes(id, &self.planner)
        {
            self.solver.watch_bundle(id);
        }
    }
}
