//! `<zone>` and `<router>`.

use std::sync::Arc;

use mpirage_base::limits::ZONE_NESTING;
use mpirage_base::{Diagnostic, Result};

use super::element::{Element, name};
use super::{Loader, guard};
use crate::host::declared_twice;
use crate::text::excerpt;
use crate::zone::{Graph, Node, Router, Routing, Star, TieBreak, Zone, ZoneId};

type NewRouting = fn() -> Routing;

const ROUTINGS: [(&str, NewRouting); 7] = [
    ("Full", || Routing::Full),
    ("Floyd", || Routing::Shortest(Arc::new(Graph::new(TieBreak::Floyd)))),
    ("Dijkstra", dijkstra),
    ("DijkstraCache", dijkstra),
    ("Cluster", || Routing::Star(Star::default())),
    ("Vivaldi", || Routing::Star(Star { coordinates: Some(<_>::default()), ..Star::default() })),
    ("None", || Routing::None),
];

fn dijkstra() -> Routing {
    Routing::Shortest(Arc::new(Graph::new(TieBreak::Dijkstra)))
}

impl<'a> Loader<'a> {
    pub(super) fn add_root(&mut self, root: Element) {
        self.push_zone("platform".into(), root, ZoneId::ROOT, 0);
    }

    pub(super) fn add_zone(&mut self, element: Element<'a>, parent: ZoneId) -> Result<()> {
        element.require("routing")?;
        let routing = element.choose("routing", &ROUTINGS)?();
        let zone = self.open_zone(element, parent)?;
        self.zone(zone).routing = routing;
        self.declare_all(element, zone)
    }

    /// Adds the zone of a `<zone>` or `<cluster>`, whose routing the caller sets.
    pub(super) fn open_zone(&mut self, element: Element<'a>, parent: ZoneId) -> Result<ZoneId> {
        let depth = self.zone(parent).depth + 1;
        if depth as usize > ZONE_NESTING {
            return Err(guard::too_deep());
        }
        let (id, name) = (ZoneId(self.platform.zones.len() as u32), element.parse("id", name)?);
        self.push_zone(name.clone(), element, parent, depth);
        self.add_named(name, Node::Zone(id), element, parent)?;
        Ok(id)
    }

    fn push_zone(&mut self, name: String, element: Element, parent: ZoneId, depth: u32) {
        let (routes, bypasses) = Default::default();
        let (line, routing) = (element.line(), Routing::Full);
        self.platform.zones.push(Zone { name, line, parent, depth, routing, routes, bypasses });
    }

    pub(super) fn add_router(
        &mut self,
        element: Element<'a>,
        name: String,
        zone: ZoneId,
    ) -> Result<()> {
        let node = Node::Router(self.platform.routers.len() as u32);
        self.platform.routers.push(Router { name: name.clone(), zone });
        self.add_named(name, node, element, zone)
    }

    fn add_named(
        &mut self,
        name: String,
        node: Node,
        tag: Element<'a>,
        zone: ZoneId,
    ) -> Result<()> {
        if self.nodes.insert(name.clone(), (node, tag)).is_some() {
            return Err(declared_twice(&name));
        }
        self.add_member(node, tag, zone)
    }

    /// Tells the routing of `zone` about a new member.
    pub(super) fn add_member(&mut self, node: Node, element: Element, zone: ZoneId) -> Result<()> {
        let place = element.optional("coordinates", coordinates)?;
        if let Some(graph) = self.graph(zone) {
            graph.add_member(node);
        }
        if let Routing::Star(Star { coordinates: Some(places), .. }) = &mut self.zone(zone).routing
        {
            places.extend(place.map(|place| (node, place)));
        }
        Ok(())
    }

    pub(super) fn zone(&mut self, zone: ZoneId) -> &mut Zone {
        &mut self.platform.zones[zone.index()]
    }

    pub(super) fn graph(&mut self, zone: ZoneId) -> Option<&mut Graph> {
        match &mut self.zone(zone).routing {
            Routing::Shortest(graph) => Arc::get_mut(graph),
            _ => None,
        }
    }

    /// The routing of the zone around `element`, which only makes sense in a star.
    pub(super) fn star(&mut self, element: Element, zone: ZoneId) -> Result<&mut Star> {
        let needs_vivaldi = element.tag == "peer";
        match &mut self.zone(zone).routing {
            Routing::Star(star) if star.coordinates.is_some() || !needs_vivaldi => Ok(star),
            _ => {
                let routing = if needs_vivaldi { "Vivaldi" } else { "Cluster" };
                Err(element
                    .error(format!("<{}> is only valid in a {routing} zone", element.tag))
                    .help(format!(r#"put it in a <zone> with routing="{routing}""#)))
            }
        }
    }
}

fn coordinates(text: &str) -> Result<[f64; 3]> {
    let number = |word: &str| word.parse().ok().filter(|value: &f64| value.abs() < 1e100);
    let numbers: Option<Vec<_>> = text.split_whitespace().map(number).collect();
    numbers.and_then(|numbers| numbers.try_into().ok()).ok_or_else(|| {
        Diagnostic::new(format!("`{}` are not coordinates", excerpt(text)))
            .help("give three numbers in milliseconds, as in `25.5 9.4 1.4`")
    })
}
