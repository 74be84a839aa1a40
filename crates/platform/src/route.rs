//! Routes across the tree of zones.
//!
//! Invariant: a gateway lies inside the zone that it serves, which loading checks. So each step of
//! the recursion goes down the tree, and ends.

use std::iter::successors;

use mpirage_base::{Diagnostic, Location, Result, Seconds};

use crate::zone::{Edge, Graph, Node, Routing, Star, TieBreak, Zone, ZoneId};
use crate::{HostId, LinkId, Platform};

/// A reusable buffer. In a Vivaldi zone, `latency` exceeds that of `links`, which may be empty.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Route {
    pub links: Vec<LinkId>,
    pub latency: Seconds,
}

impl Route {
    #[inline]
    pub(crate) fn push(&mut self, link: LinkId, latency: Seconds) {
        self.links.push(link);
        self.latency += latency;
    }
}

/// The zone that lacks a part of a route, and what it lacks.
enum Gap {
    Route(ZoneId, [Node; 2]),
    Coordinates(ZoneId, Node),
}

impl Platform {
    /// Overwrites `route`.
    #[inline]
    pub fn route(&self, from: HostId, to: HostId, route: &mut Route) -> Result<()> {
        route.links.clear();
        route.latency = Seconds::ZERO;
        match &self.zone(self.hosts.run(from).zone).routing {
            Routing::Cluster(cluster) if cluster.contains(to) => {
                cluster.route(from, to, &self.links, route);
            }
            _ => self
                .connect([Node::Host(from), Node::Host(to)], route)
                .map_err(|gap| self.no_route(from, to, gap))?,
        }
        if route.links.is_empty() { self.complete_empty(from, to, route) } else { Ok(()) }
    }

    fn complete_empty(&self, from: HostId, to: HostId, route: &mut Route) -> Result<()> {
        if route.latency > Seconds::ZERO {
            return Ok(());
        }
        if from != to {
            let gap = Gap::Route(self.hosts.run(from).zone, [from, to].map(Node::Host));
            return Err(self.no_route(from, to, gap));
        }
        self.follow([LinkId::LOOPBACK], route);
        Ok(())
    }

    /// Appends the route between two hosts or routers.
    fn connect(&self, ends: [Node; 2], route: &mut Route) -> Result<(), Gap> {
        let (id, members) = self.meeting_zone(ends);
        let zone = self.zone(id);
        if let Some(bypass) = self.bypass(zone, ends) {
            return self.take(bypass, ends, route);
        }
        match (&zone.routing, zone.routes.get(&members)) {
            (Routing::Cluster(cluster), _) => {
                match ends.map(|end| if let Node::Host(host) = end { Some(host) } else { None }) {
                    [Some(from), Some(to)] => cluster.route(from, to, &self.links, route),
                    ends => cluster.route_by_router(ends, &self.links, route),
                }
                Ok(())
            }
            (Routing::Shortest(graph), _) if ends[0] != ends[1] => {
                self.cross_graph(graph, id, members, ends, route)
            }
            (Routing::Star(star), _) if ends == members => self.cross_star(star, id, ends, route),
            (_, Some(edge)) => self.take(edge, ends, route),
            _ if ends[0] == ends[1] => Ok(()),
            _ => Err(Gap::Route(id, members)),
        }
    }

    /// Appends the way to or from a gateway, which is empty if one is already there.
    fn approach(&self, from: Node, to: Node, route: &mut Route) -> Result<(), Gap> {
        if from == to { Ok(()) } else { self.connect([from, to], route) }
    }

    fn take(&self, edge: &Edge, ends: [Node; 2], route: &mut Route) -> Result<(), Gap> {
        self.approach(ends[0], edge.ends[0], route)?;
        self.follow(edge.links.iter().copied(), route);
        self.approach(edge.ends[1], ends[1], route)
    }

    fn follow(&self, links: impl IntoIterator<Item = LinkId>, route: &mut Route) {
        links.into_iter().for_each(|link| route.push(link, self.link(link).latency));
    }

    fn cross_graph(
        &self,
        graph: &Graph,
        zone: ZoneId,
        members: [Node; 2],
        ends: [Node; 2],
        route: &mut Route,
    ) -> Result<(), Gap> {
        let path = graph.path(members[0], members[1]).ok_or(Gap::Route(zone, members))?;
        let mut here = ends[0];
        for hop in path.array_windows() {
            let edge = &self.zone(zone).routes[hop];
            self.approach(here, edge.ends[0], route)?;
            match graph.tie_break {
                TieBreak::Floyd => self.follow(edge.links.iter().copied(), route),
                // SimGrid lists the links of each hop backwards.
                TieBreak::Dijkstra => self.follow(edge.links.iter().rev().copied(), route),
            }
            here = edge.ends[1];
        }
        self.approach(here, ends[1], route)
    }

    fn cross_star(
        &self,
        star: &Star,
        zone: ZoneId,
        ends: [Node; 2],
        route: &mut Route,
    ) -> Result<(), Gap> {
        match self.zone(zone).routes.get(&ends) {
            Some(edge) => self.take(edge, ends, route)?,
            None => self.follow(star.links(ends[0], ends[1]), route),
        }
        let distance =
            star.distance(ends[0], ends[1]).map_err(|end| Gap::Coordinates(zone, end))?;
        route.latency += distance * self.distance_factor;
        Ok(())
    }

    /// The lowest zone that holds both ends, and its two members that do.
    fn meeting_zone(&self, mut members: [Node; 2]) -> (ZoneId, [Node; 2]) {
        loop {
            let zones = members.map(|member| self.parent(member));
            if zones[0] == zones[1] {
                return (zones[0], members);
            }
            let deeper = usize::from(self.zone(zones[0]).depth < self.zone(zones[1]).depth);
            members[deeper] = Node::Zone(zones[deeper]);
        }
    }

    /// The bypass of `zone` that starts and ends nearest to `ends`.
    fn bypass<'a>(&self, zone: &'a Zone, ends: [Node; 2]) -> Option<&'a Edge> {
        if zone.bypasses.is_empty() {
            return None;
        }
        let inside = |end| {
            let below = |node: &Node| self.zone(self.parent(*node)).depth >= zone.depth;
            self.lineage(end).take_while(below).enumerate()
        };
        let pairs = inside(ends[0]).flat_map(|from| inside(ends[1]).map(move |to| (from, to)));
        let found = pairs.filter_map(|((up, from), (down, to))| {
            Some(((up.max(down), up.min(down), up), zone.bypasses.get(&[from, to])?))
        });
        found.min_by_key(|(remoteness, _)| *remoteness).map(|(_, edge)| edge)
    }

    /// A node, then the zones around it, short of the root.
    pub(crate) fn lineage(&self, node: Node) -> impl Iterator<Item = Node> {
        successors(Some(node), |&node| {
            Some(self.parent(node)).filter(|&zone| zone != ZoneId::ROOT).map(Node::Zone)
        })
    }

    #[cold]
    fn no_route(&self, from: HostId, to: HostId, gap: Gap) -> Diagnostic {
        let (Gap::Route(zone, _) | Gap::Coordinates(zone, _)) = gap;
        let zone = self.zone(zone);
        let help = match gap {
            Gap::Coordinates(_, node) => {
                format!("give `{}` coordinates, as its Vivaldi zone needs", self.node_name(node))
            }
            Gap::Route(_, members) => self.how_to_join(zone, members),
        };
        let (from, to) = (self.host_name(from), self.host_name(to));
        let cause = format!("there is no route from `{from}` to `{to}`");
        Diagnostic::at(Location::line(&self.path, zone.line), cause).help(help)
    }

    fn how_to_join(&self, zone: &Zone, members: [Node; 2]) -> String {
        let [from, to] = members.map(|member| self.node_name(member));
        let ends = format!(r#"src="{from}" dst="{to}""#);
        match zone.routing {
            Routing::None => format!("zone `{}` has routing None: make it Full", zone.name),
            _ if members.iter().any(|member| matches!(member, Node::Zone(_))) => {
                format!(r#"declare <zoneRoute {ends} gw_src="…" gw_dst="…"> here"#)
            }
            Routing::Star(_) => format!("give `{from}` and `{to}` a <host_link> each"),
            _ => format!("declare <route {ends}> here, or place the ranks on other hosts"),
        }
    }
}
