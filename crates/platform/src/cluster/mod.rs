//! Clusters, whose routes and link names are computed from host indexes.
//!
//! Invariant: a route reads no table that grows with the cluster, and allocates nothing.

mod divisor;
mod dragonfly;
mod fat_tree;
mod flat;
mod shape;
mod torus;

use mpirage_base::{Result, Seconds};

use self::dragonfly::Dragonfly;
use self::fat_tree::FatTree;
use self::flat::Flat;
pub(crate) use self::shape::Shape;
use self::torus::Torus;
use crate::link::{Bundle, LinkKind, LinkNames, Links};
use crate::names::{Names, Series};
use crate::zone::ZoneId;
use crate::{HostId, LinkId, Route};

/// What a `<cluster>` says about its network.
pub(crate) struct Blueprint {
    pub id: String,
    pub zone: ZoneId,
    pub first_host: HostId,
    pub hosts: Series,
    pub shape: Shape,
    pub cable: LinkKind,
    pub backbone: Option<LinkKind>,
    pub loopback: Option<LinkKind>,
    pub limiter: Option<LinkKind>,
}

impl Blueprint {
    fn add_per_host(&self, links: &mut Links, kind: LinkKind, suffix: &str) -> Result<Bundle> {
        links.add(kind, Names::Series(self.hosts.renamed(format!("{}_link_", self.id), suffix)))
    }

    fn add_computed(&self, links: &mut Links, kind: LinkKind, count: u64) -> Result<Bundle> {
        links.add_run(kind, count, LinkNames::Computed(self.zone))
    }
}

/// The numbers that end the names of cables. They run on from one cluster to the next of its kind.
#[derive(Default)]
pub(crate) struct Serials {
    fat_tree: u64,
    dragonfly: u64,
}

#[derive(Clone, Debug)]
enum Topology {
    Flat(Flat),
    Torus(Torus),
    FatTree(FatTree),
    Dragonfly(Dragonfly),
}

#[derive(Clone, Debug)]
pub(crate) struct Cluster {
    pub shape: Shape,
    id: String,
    first_host: HostId,
    host_count: u32,
    topology: Topology,
    /// The first run of cables. The others have the same latency.
    cables: Bundle,
    loopbacks: Option<Bundle>,
    /// Those of the hosts, then those of the switches.
    limiters: Option<Bundle>,
}

impl Cluster {
    /// The shape must agree with the number of hosts.
    pub fn new(plan: Blueprint, links: &mut Links, serials: &mut Serials) -> Result<Self> {
        let host_count = plan.hosts.radical.len();
        let loopbacks = plan.loopback.map(|kind| plan.add_per_host(links, kind, "_loopback"));
        let loopbacks = loopbacks.transpose()?;
        let first_cables = links.runs.len();
        let topology = match &plan.shape {
            Shape::Flat => Topology::Flat(Flat::new(&plan, links)?),
            Shape::Torus(sizes) => Topology::Torus(Torus::new(sizes, &plan, links)?),
            Shape::FatTree(levels) => {
                Topology::FatTree(FatTree::new(levels, &plan, links, &mut serials.fat_tree)?)
            }
            Shape::Dragonfly(sizes) => {
                Topology::Dragonfly(Dragonfly::new(sizes, &plan, links, &mut serials.dragonfly)?)
            }
        };
        let limiters = plan.limiter.map(|kind| match &topology {
            Topology::Flat(_) => plan.add_per_host(links, kind, "_limiter"),
            Topology::Torus(_) => plan.add_computed(links, kind, host_count.into()),
            Topology::FatTree(tree) => plan.add_computed(links, kind, tree.node_count().into()),
            Topology::Dragonfly(fly) => plan.add_computed(links, kind, fly.node_count().into()),
        });
        let (cables, limiters) = (links.bundle(first_cables), limiters.transpose()?);
        let Blueprint { id, first_host, shape, .. } = plan;
        Ok(Self { shape, id, first_host, host_count, topology, cables, loopbacks, limiters })
    }

    #[inline]
    pub fn contains(&self, host: HostId) -> bool {
        host.0.wrapping_sub(self.first_host.0) < self.host_count
    }

    /// Appends the route between two of its hosts.
    #[inline]
    pub fn route(&self, from: HostId, to: HostId, links: &Links, route: &mut Route) {
        let (from, to) = (from.0 - self.first_host.0, to.0 - self.first_host.0);
        if let Some(loopbacks) = self.loopbacks.filter(|_| from == to) {
            return route.push(loopbacks.up(from), links.latency(loopbacks));
        }
        let mut walk = self.walk(links, route);
        match &self.topology {
            Topology::Flat(flat) => flat.route(Some(from), Some(to), links, &mut walk),
            Topology::Torus(torus) => torus.route(from, to, &mut walk),
            Topology::FatTree(tree) => tree.route(from, to, &mut walk),
            Topology::Dragonfly(fly) => fly.route(from, to, &mut walk),
        }
    }

    /// Appends a route to or from the router (`None`), which only a flat cluster has.
    pub fn route_by_router(&self, ends: [Option<HostId>; 2], links: &Links, route: &mut Route) {
        if let Topology::Flat(flat) = &self.topology {
            let [from, to] = ends.map(|end| end.map(|host| host.0 - self.first_host.0));
            flat.route(from, to, links, &mut self.walk(links, route));
        }
    }

    #[inline]
    fn walk<'a>(&self, links: &Links, route: &'a mut Route) -> Walk<'a> {
        Walk { route, latency: links.latency(self.cables), limiters: self.limiters }
    }

    /// The name of a link of its computed runs, without the direction.
    pub fn link_name(&self, link: LinkId) -> String {
        if let Some(node) = self.limiters.and_then(|limiters| limiters.index_of(link)) {
            return format!("{}_link_{}_limiter", self.id, node_label(node, self.host_count));
        }
        let cable = self.cables.index_of(link).expect("the link belongs to this cluster");
        match &self.topology {
            Topology::Flat(_) => unreachable!("a flat cluster lists the names of its links"),
            Topology::Torus(torus) => torus.cable_name(&self.id, cable),
            Topology::FatTree(tree) => tree.cable_name(cable),
            Topology::Dragonfly(fly) => fly.cable_name(cable),
        }
    }
}

/// Nodes are the hosts, then the switches. In names, switches count down from twice the hosts.
fn node_label(node: u32, hosts: u32) -> i64 {
    if node < hosts { node.into() } else { 3 * i64::from(hosts) - 1 - i64::from(node) }
}

/// A route under construction.
struct Walk<'a> {
    route: &'a mut Route,
    latency: Seconds,
    limiters: Option<Bundle>,
}

impl Walk<'_> {
    #[inline]
    fn cable(&mut self, link: LinkId) {
        self.route.push(link, self.latency);
    }

    #[inline]
    fn limiter(&mut self, node: u32) {
        if let Some(limiters) = self.limiters {
            self.route.links.push(limiters.up(node));
        }
    }
}
