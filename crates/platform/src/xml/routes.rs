//! `<route>`, `<zoneRoute>` and their bypass forms.

use mpirage_base::{Diagnostic, Result};

use super::Loader;
use super::element::Element;
use crate::text::excerpt;
use crate::zone::{Edge, Node, Routing, ZoneId};
use crate::{HostId, LinkId};

const SYMMETRY: [(&str, bool); 2] = [("YES", true), ("NO", false)];
const DIRECTIONS: [(&str, Option<usize>); 3] = [("NONE", None), ("UP", Some(0)), ("DOWN", Some(1))];

impl Loader<'_> {
    pub(super) fn add_route(&mut self, element: Element, zone: ZoneId) -> Result<()> {
        let bypass = element.tag.starts_with("bypass");
        let (from, start) = self.route_end(element, ["src", "gw_src"], zone, bypass)?;
        let (to, end) = self.route_end(element, ["dst", "gw_dst"], zone, bypass)?;
        if matches!(from, Node::Zone(_)) && from == to {
            let error = element.error("this route joins a zone to itself");
            return Err(error.help("declare the routes of a zone inside it"));
        }
        let hops: Vec<_> = element.children().map(|hop| self.hop(hop)).collect::<Result<_>>()?;
        if hops.is_empty() {
            let error = element.error("this route has no link");
            return Err(error.help(r#"list its links, each as <link_ctn id="…"/>"#));
        }
        let forth = Edge { ends: [start, end], links: hops.iter().map(|hop| hop[0]).collect() };
        self.add_edge(zone, [from, to], forth, bypass)?;
        if !bypass && element.choose("symmetrical", &SYMMETRY)? && from != to {
            let links = hops.iter().rev().map(|hop| hop[1]).collect();
            self.add_edge(zone, [to, from], Edge { ends: [end, start], links }, false)?;
        }
        Ok(())
    }

    fn add_edge(&mut self, id: ZoneId, ends: [Node; 2], edge: Edge, bypass: bool) -> Result<()> {
        if !bypass {
            self.check_takes_routes(id, ends)?;
            if let Some(graph) = self.graph(id) {
                graph.add_arc(ends, edge.links.len() as u32);
            }
        }
        let zone = self.zone(id);
        let edges = if bypass { &mut zone.bypasses } else { &mut zone.routes };
        if edges.insert(ends, edge).is_none() {
            return Ok(());
        }
        let [from, to] = ends.map(|end| self.platform.node_name(end));
        let both_ways = r#"a route also declares the way back, unless it has symmetrical="NO""#;
        Err(Diagnostic::new(format!("the route from `{from}` to `{to}` is declared twice"))
            .help(if bypass { "remove one of the two" } else { both_ways }))
    }

    fn check_takes_routes(&self, zone: ZoneId, ends: [Node; 2]) -> Result<()> {
        let zone = self.platform.zone(zone);
        match zone.routing {
            Routing::Full | Routing::Shortest(_) => Ok(()),
            Routing::Star(_) if ends[0] == ends[1] => Ok(()),
            _ => {
                Err(Diagnostic::new(format!("the routing of zone `{}` takes no routes", zone.name))
                    .help(r#"use routing="Full" or "Floyd", or remove this route"#))
            }
        }
    }

    /// One end of a route, and the host or router where its links end.
    fn route_end(
        &self,
        element: Element,
        [end, gateway]: [&str; 2],
        zone: ZoneId,
        bypass: bool,
    ) -> Result<(Node, Node)> {
        let node = element.parse(end, |name| {
            let node = self.find_node(name)?;
            if bypass { self.check_inside(node, zone) } else { self.check_member(node, zone) }
        })?;
        let Node::Zone(inner) = node else { return Ok((node, node)) };
        if element.get(gateway).is_none() {
            let name = self.platform.node_name(node);
            return Err(element
                .error_in(end, format!("`{name}` is a zone, so this route needs a gateway in it"))
                .help(format!("use a <zoneRoute> whose `{gateway}` is a host or router there")));
        }
        let found = element.parse(gateway, |name| self.find_gateway(name, inner))?;
        Ok((node, found))
    }

    fn find_gateway(&self, name: &str, zone: ZoneId) -> Result<Node> {
        let has_no_router = matches!(&self.platform.zone(zone).routing, Routing::Cluster(cluster)
            if !matches!(cluster.shape, crate::cluster::Shape::Flat));
        match self.find_node(name) {
            Ok(Node::Zone(_)) => Err(Diagnostic::new(format!("the gateway `{name}` is a zone"))
                .help("name a host or router")),
            Ok(node) => self.check_inside(node, zone),
            Err(error) if has_no_router => {
                Err(error.help("only a flat cluster has a router: name one of this one's hosts"))
            }
            Err(error) => Err(error),
        }
    }

    /// The link that a `<link_ctn>` stands for on the way there, and on the way back.
    fn hop(&self, element: Element) -> Result<[LinkId; 2]> {
        let links = element.parse("id", |name| self.find_link(name))?;
        match element.choose("direction", &DIRECTIONS)? {
            Some(direction) => Ok([links[direction], links[1 - direction]]),
            None if links[0] == links[1] => Ok(links),
            None => Err(element
                .error(format!("link `{}` is split-duplex: say which way", element.require("id")?))
                .help(r#"add direction="UP" or direction="DOWN""#)),
        }
    }

    pub(super) fn check_member(&self, node: Node, zone: ZoneId) -> Result<Node> {
        if self.platform.parent(node) == zone {
            return Ok(node);
        }
        Err(self.outside(node, zone, "directly in").help(
            "a route joins two members of the zone that declares it; join zones with a <zoneRoute>",
        ))
    }

    fn check_inside(&self, node: Node, zone: ZoneId) -> Result<Node> {
        let mut around = self.platform.lineage(node).skip(1);
        if zone == ZoneId::ROOT || around.any(|outer| outer == Node::Zone(zone)) {
            return Ok(node);
        }
        Err(self.outside(node, zone, "in").help("name something that this zone holds"))
    }

    fn outside(&self, node: Node, zone: ZoneId, relation: &str) -> Diagnostic {
        let (name, zone) = (self.platform.node_name(node), &self.platform.zone(zone).name);
        Diagnostic::new(format!("`{name}` is not {relation} zone `{zone}`"))
    }

    fn find_node(&self, name: &str) -> Result<Node> {
        let host = self.platform.find_host(name).map(Node::Host);
        host.or_else(|| self.nodes.get(name).map(|found| found.0)).ok_or_else(|| {
            let hosts = self.platform.hosts.index.candidates(name);
            let cause = format!("there is no host, router or zone `{}`", excerpt(name));
            let known = hosts.iter().chain(self.nodes.keys());
            Diagnostic::new(cause).suggest(name, known, "declare it, or correct the name")
        })
    }

    pub(super) fn find_host(&self, name: &str) -> Result<HostId> {
        self.platform.find_host(name).ok_or_else(|| self.platform.unknown_host(name))
    }
}
