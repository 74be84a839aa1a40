//! The network model: what a flow between two hosts asks of each link.

use std::rc::Rc;

use mpirage_base::Result;
use mpirage_platform::{HostId, LinkId, Platform, Route, Sharing};
use rustc_hash::FxHashMap;

use crate::Config;
use crate::heap::lesser;
use crate::solver::{ResourceId, Weights};
use crate::table::{Sparse, ids};

/// What a weight of 1 puts on a link, relative to the flow's rate. It is what acknowledgements
/// put on the route back.
pub(super) const WEIGHT_UNIT: f64 = 0.05;
/// What a link of the route there, or of the route back, adds to the weights of a flow and of one
/// in the opposite direction.
const WEIGHTS: [Weights; 2] = [[20.0, 1.0], [1.0, 20.0]];
/// Sums that differ by less are the same but for the order of their terms.
const ROUNDING: f64 = 1e-14;
/// The penalty of a route that the model gives none: that of a nanosecond's latency.
const LEAST_PENALTY: f64 = 1e-9;

ids! {
    WireId;
}

/// A link that some route has crossed, as it is now: profiles may have changed it.
pub(super) struct Wire {
    pub link: LinkId,
    pub bandwidth: f64,
    pub sharing: Sharing,
    pub has_profile: bool,
    /// `NONE` until a flow needs it.
    pub resource: ResourceId,
    /// Where it was in the last plan that crossed it.
    place: u32,
}

#[derive(Clone, Copy)]
pub(super) struct Crossing {
    pub wire: WireId,
    pub weights: Weights,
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
    /// Whether a window or a fat pipe holds a lone flow below what the shared links allow.
    pub is_capped: bool,
    pub has_profile: bool,
    /// Whether flows in the opposite direction have the same terms and links, all of them shared.
    pub is_two_way: bool,
}

pub(super) struct Planner {
    pub platform: Rc<Platform>,
    pub config: Config,
    pub plan: Plan,
    pub wires: Sparse<WireId, Wire>,
    /// How far profiles have moved latencies from the platform's.
    pub added_latencies: FxHashMap<LinkId, f64>,
    routes: [Route; 2],
}

impl Planner {
    pub fn new(platform: Rc<Platform>, config: Config) -> Self {
        let wires = Sparse::new(platform.link_count());
        let (plan, added_latencies, routes) = Default::default();
        Self { platform, config, plan, wires, added_latencies, routes }
    }

    pub fn wire(&mut self, link: LinkId) -> &mut Wire {
        let id = find_wire(&mut self.wires, &self.platform, link);
        &mut self.wires.rows[id]
    }

    /// The links of the last plan, with their weights.
    pub fn crossings(&self) -> impl Iterator<Item = (&Wire, Weights)> {
        self.plan
            .crossings
            .iter()
            .map(|crossing| (&self.wires.rows[crossing.wire], crossing.weights))
    }

    /// Overwrites `self.plan`.
    pub fn plan(&mut self, from: HostId, to: HostId) -> Result<()> {
        let Self { platform, config, plan, wires, routes: [there, back], .. } = self;
        platform.route(from, to, there)?;
        if config.crosstraffic {
            platform.route(to, from, back)?;
        }
        wires.prefetch(there.links.iter().chain(&back.links).map(|link| link.index()));
        plan.crossings.clear();
        let mut penalties = [0.0; 2];
        for (side, route) in [&*there, &*back].into_iter().enumerate() {
            for &link in &route.links {
                let bandwidth = plan.cross(find_wire(wires, platform, link), WEIGHTS[side], wires);
                // A link with no bandwidth stops the flow, whatever its penalty.
                penalties[side] += if bandwidth > 0.0 { config.weight_s / bandwidth } else { 0.0 };
            }
        }
        let mut latency = there.latency.0;
        plan.is_two_way = config.crosstraffic
            && from != to
            && is_same(latency, back.latency.0)
            && is_same(penalties[0], penalties[1]);
        if !self.added_latencies.is_empty() {
            let added = there.links.iter().filter_map(|link| self.added_latencies.get(link));
            latency = (latency + added.sum::<f64>()).max(0.0);
        }
        self.conclude(latency, latency + penalties[0]);
        Ok(())
    }

    /// The least bandwidth on the way there of the last plan, among links that have any.
    pub fn narrowest(&mut self) -> f64 {
        let Self { platform, wires, routes: [there, _], .. } = self;
        let bandwidth = |&link| {
            let id = find_wire(wires, platform, link);
            wires.rows[id].bandwidth
        };
        there.links.iter().map(bandwidth).filter(|&rate| rate > 0.0).fold(f64::INFINITY, f64::min)
    }

    /// Caps the flows of the last plan.
    pub fn cap(&mut self, ceiling: f64) {
        if ceiling < self.plan.terms.rate_alone {
            (self.plan.terms.rate_alone, self.plan.is_capped) = (ceiling, true);
        }
    }

    #[inline]
    fn conclude(&mut self, latency: f64, penalty: f64) {
        // As in SimGrid, a route of coordinates and no links costs only its latency.
        let window = if self.plan.crossings.is_empty() { 0.0 } else { self.config.tcp_gamma };
        let mut cap = if window > 0.0 { window / (2.0 * latency) } else { f64::INFINITY };
        let (mut limits, mut has_profile, mut has_pipe) = ([f64::INFINITY; 2], false, false);
        for (wire, weights) in self.crossings() {
            let [there, back] =
                weights.map(|weight| wire.bandwidth / (f64::from(weight) * WEIGHT_UNIT));
            match wire.sharing {
                Sharing::Shared => limits = [lesser(limits[0], there), lesser(limits[1], back)],
                Sharing::Fatpipe => (cap, has_pipe) = (lesser(cap, there), true),
            }
            has_profile |= wire.has_profile;
        }
        let shared_limit = limits[0];
        self.plan.is_two_way &= !has_pipe && limits[0] == limits[1];
        let penalty = if penalty > 0.0 { penalty } else { LEAST_PENALTY };
        self.plan.terms = Terms { latency, penalty, rate_alone: lesser(cap, shared_limit) };
        (self.plan.is_capped, self.plan.has_profile) = (cap < shared_limit, has_profile);
    }
}

impl Plan {
    /// Adds a link, and gives its bandwidth.
    #[inline(always)]
    fn cross(&mut self, id: WireId, weights: Weights, wires: &mut Sparse<WireId, Wire>) -> f64 {
        let wire = &mut wires.rows[id];
        match self.crossings.get_mut(wire.place as usize).filter(|seen| seen.wire == id) {
            Some(seen) if wire.sharing == Sharing::Shared => {
                seen.weights = [0, 1].map(|side| seen.weights[side] + weights[side]);
            }
            Some(seen) => seen.weights[0] = seen.weights[0].max(weights[0]),
            None => {
                wire.place = self.crossings.len() as u32;
                self.crossings.push(Crossing { wire: id, weights });
            }
        }
        wire.bandwidth
    }
}

#[inline]
fn is_same(a: f64, b: f64) -> bool {
    (a - b).abs() <= ROUNDING * a
}

#[inline(always)]
fn find_wire(wires: &mut Sparse<WireId, Wire>, platform: &Platform, link: LinkId) -> WireId {
    wires.find_or_insert_with(link.index(), || {
        let (bandwidth, sharing) = (platform.link(link).bandwidth.0, platform.link(link).sharing);
        Wire { link, bandwidth, sharing, has_profile: false, resource: ResourceId::NONE, place: 0 }
    })
}
