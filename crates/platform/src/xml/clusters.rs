//! `<cluster>` and `<cabinet>`.

use std::sync::Arc;

use mpirage_base::limits::HOSTS;
use mpirage_base::{Bandwidth, Result, Seconds};

use super::Loader;
use super::element::{Element, name};
use super::links::cable;
use crate::cluster::{Blueprint, Cluster, Shape};
use crate::link::LinkKind;
use crate::names::{Names, Series};
use crate::radical::{Radical, too_many_hosts};
use crate::zone::{Routing, Spokes, ZoneId};
use crate::{Sharing, units};

type ReadShape = fn(&str) -> Result<Shape>;

const TOPOLOGIES: [(&str, Option<ReadShape>); 4] = [
    ("FLAT", None),
    ("TORUS", Some(Shape::torus)),
    ("FAT_TREE", Some(Shape::fat_tree)),
    ("DRAGONFLY", Some(Shape::dragonfly)),
];

impl<'a> Loader<'a> {
    pub(super) fn add_cluster(&mut self, element: Element<'a>, parent: ZoneId) -> Result<()> {
        let (id, hosts) = (element.parse("id", name)?, series(element)?);
        let shape = shape(element, hosts.radical.len())?;
        let zone = self.open_zone(element, parent)?;
        let first_host = self.add_hosts(element, Names::Series(hosts.clone()), zone)?;
        let mut backbone = None;
        if matches!(shape, Shape::Flat) {
            let router = element.optional("router_id", name)?;
            let usual = || format!("{}{id}_router{}", hosts.prefix, hosts.suffix);
            self.add_router(element, router.unwrap_or_else(usual), zone)?;
            backbone = self::backbone(element)?;
        }
        let mut cable = cable(element, ["bw", "lat", "sharing_policy"])?;
        cable.split |= element.get("sharing_policy").is_none();
        let loopback = optional_link(element, "loopback_bw", "loopback_lat")?
            .map(|(bandwidth, latency)| LinkKind::loopback(bandwidth, latency));
        let limiter = positive_bandwidth(element, "limiter_link")?.map(LinkKind::limiter);
        let plan =
            Blueprint { id, zone, first_host, hosts, shape, cable, backbone, loopback, limiter };
        let cluster = Cluster::new(plan, &mut self.platform.links, &mut self.serials)?;
        self.zone(zone).routing = Routing::Cluster(cluster);
        Ok(())
    }

    pub(super) fn add_cabinet(&mut self, element: Element, zone: ZoneId) -> Result<()> {
        let hosts = series(element)?;
        let count = hosts.radical.len();
        let names = hosts.renamed(format!("link_{}", hosts.prefix), &hosts.suffix);
        let first = self.add_hosts(element, Names::Series(hosts), zone)?;
        let kind = LinkKind { split: true, ..cable(element, ["bw", "lat", "sharing_policy"])? };
        let cables = self.platform.links.add(kind, Names::Series(names))?;
        let spokes = Spokes { count, up: cables.up(0), down: cables.down(0) };
        self.star(element, zone)?.spokes.insert(first, spokes);
        Ok(())
    }
}

fn series(element: Element) -> Result<Series> {
    Ok(Series {
        prefix: element.optional("prefix", name)?.unwrap_or_default(),
        radical: Arc::new(element.parse("radical", Radical::parse)?),
        suffix: element.optional("suffix", name)?.unwrap_or_default(),
    })
}

fn shape(element: Element, hosts: u32) -> Result<Shape> {
    let Some(read) = element.choose("topology", &TOPOLOGIES)? else { return Ok(Shape::Flat) };
    let shape = element.parse("topo_parameters", read)?;
    match shape.host_count() {
        Some(needed) if needed > HOSTS.into() => Err(too_many_hosts("this topology")),
        Some(needed) if needed != hosts.into() => {
            let cause = format!("this {shape} has {needed} hosts, but its radical names {hosts}");
            Err(element
                .error_in("radical", cause)
                .help(format!(r#"write radical="0-{}", or change topo_parameters"#, needed - 1)))
        }
        _ => Ok(shape),
    }
}

fn backbone(element: Element) -> Result<Option<LinkKind>> {
    let policies = [("SHARED", Sharing::Shared), ("FATPIPE", Sharing::Fatpipe)];
    let sharing = element.choose("bb_sharing_policy", &policies)?;
    Ok(optional_link(element, "bb_bw", "bb_lat")?.map(|(bandwidth, latency)| {
        let mut kind = LinkKind::cable(bandwidth, latency);
        kind.link.sharing = sharing;
        kind
    }))
}

fn positive_bandwidth(element: Element, attribute: &str) -> Result<Option<Bandwidth>> {
    Ok(element.optional(attribute, units::bandwidth_or_zero)?.filter(|it| it.0.is_normal()))
}

/// A link that is absent when both its attributes are absent or zero.
fn optional_link(
    element: Element,
    bandwidth: &str,
    latency: &str,
) -> Result<Option<(Bandwidth, Seconds)>> {
    let delay = element.optional(latency, units::time)?.unwrap_or_default();
    match positive_bandwidth(element, bandwidth)? {
        None if delay > Seconds::ZERO => Err(element
            .error_in(latency, format!("`{latency}` makes a link whose bandwidth is zero"))
            .help(format!("give a positive `{bandwidth}`, or remove `{latency}`"))),
        rate => Ok(rate.map(|rate| (rate, delay))),
    }
}
