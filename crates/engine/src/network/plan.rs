//! The network model: what a flow between two hosts asks of each link.

use std::rc::Rc;

use mpirage_base::Result;
use mpirage_platform::{HostId, Link, LinkId, Platform, Route, Sharing};

use crate::Config;
use crate::solver::ResourceId;
use crate::table::Sparse;

/// What acknowledgements put on the route back, relative to the flow's rate.
const CROSSTRAFFIC: f64 = 0.05;
/// The penalty of a route that the model gives none: that of a nanosecond's latency.
const LEAST_PENALTY: f64 = 1e-9;

/// A link as it is now, which profiles may have changed.
pub(super) struct LinkState {
    pub link: Link,
    /// How far the latency is from the platform's.
    pub added_latency: f64,
    pub has_profile: bool,
    /// `NONE` until a flow needs it.
    pub resource: ResourceId,
    /// Where it was in the last plan that crossed it.
    place: u32,
}

#[derive(Clone, Copy)]
pub(super) struct Crossing {
    pub link: LinkId,
    pub sharing: Sharing,
    /// The link carries this many times the flow's rate.
    pub weight: f64,
    /// The highest rate that the link allows a flow.
    pub limit: f64,
}

/// What all flows from one host to another have in common. Rates are before the bandwidth factor.
#[derive(Clone, Copy, Default)]
pub(super) struct Terms {
    pub latency: f64,
    /// Rivals on a link get rates in inverse proportion to this.
    pub penalty: f64,
    /// The rate of a flow that has the network to itself.
    pub rate_alone: f64,
}

#[derive(Default)]
pub(super) struct Plan {
    pub terms: Terms,
    /// Each link of the routes there and back, once.
    pub crossings: Vec<Crossing>,
    /// A limit on each flow's rate that is below those of the shared links.
    pub cap: Option<f64>,
    pub has_profile: bool,
}

pub(super) struct Planner {
    pub platform: Rc<Platform>,
    pub config: Config,
    pub plan: Plan,
    links: Sparse<LinkState>,
    route: Route,
}

impl Planner {
    pub fn new(platform: Rc<Platform>, config: Config) -> Self {
        let links = Sparse::new(platform.link_count());
        Self { platform, config, plan: Plan::default(), links, route: Route::default() }
    }

    #[inline]
    pub fn link(&mut self, id: LinkId) -> &mut LinkState {
        self.links.get_or_insert_with(id.index(), || LinkState {
            link: self.platform.link(id),
            added_latency: 0.0,
            has_profile: false,
            resource: ResourceId::NONE,
            place: 0,
        })
    }

    /// Overwrites `self.plan`.
    pub fn plan(&mut self, from: HostId, to: HostId) -> Result<()> {
        self.plan.crossings.clear();
        self.plan.has_profile = false;
        self.platform.route(from, to, &mut self.route)?;
        let (mut latency, mut slowness) = (self.route.latency.0, 0.0);
        for index in 0..self.route.links.len() {
            let (bandwidth, added_latency) = self.cross(self.route.links[index], 1.0);
            latency = (latency + added_latency).max(0.0);
            // A link with no bandwidth stops the flow, whatever its penalty.
            slowness += if bandwidth > 0.0 { self.config.weight_s / bandwidth } else { 0.0 };
        }
        if self.config.crosstraffic {
            self.platform.route(to, from, &mut self.route)?;
            for index in 0..self.route.links.len() {
                self.cross(self.route.links[index], CROSSTRAFFIC);
            }
        }
        let window = self.config.tcp_gamma;
        let mut cap = if window > 0.0 { window / (2.0 * latency) } else { f64::INFINITY };
        let mut shared_limit = f64::INFINITY;
        for crossing in &mut self.plan.crossings {
            crossing.limit /= crossing.weight;
            match crossing.sharing {
                Sharing::Shared => shared_limit = shared_limit.min(crossing.limit),
                Sharing::Fatpipe => cap = cap.min(crossing.limit),
            }
        }
        let penalty = if latency + slowness > 0.0 { latency + slowness } else { LEAST_PENALTY };
        self.plan.terms = Terms { latency, penalty, rate_alone: cap.min(shared_limit) };
        self.plan.cap = (cap < shared_limit).then_some(cap);
        Ok(())
    }

    /// Adds a link to the plan, and gives its bandwidth and its added latency.
    #[inline]
    fn cross(&mut self, id: LinkId, weight: f64) -> (f64, f64) {
        let &mut LinkState { link, added_latency, has_profile, place, .. } = self.link(id);
        self.plan.has_profile |= has_profile;
        let crossings = &mut self.plan.crossings;
        match (crossings.get_mut(place as usize).filter(|seen| seen.link == id), link.sharing) {
            (Some(seen), Sharing::Shared) => seen.weight += weight,
            (Some(seen), Sharing::Fatpipe) => seen.weight = seen.weight.max(weight),
            (None, sharing) => {
                crossings.push(Crossing { link: id, sharing, weight, limit: link.bandwidth.0 });
                self.link(id).place = self.plan.crossings.len() as u32 - 1;
            }
        }
        (link.bandwidth.0, added_latency)
    }
}
