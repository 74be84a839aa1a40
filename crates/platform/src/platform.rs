//! A loaded platform, and what can be asked of it.

use std::path::{Path, PathBuf};

use mpirage_base::{Bandwidth, Location, Result, Seconds, Speed};

use crate::host::Hosts;
use crate::link::{LinkKind, LinkNames, Links};
use crate::zone::{Node, Router, Routing, Zone, ZoneId};
use crate::{Disk, Host, HostId, Link, LinkId, Profile, xml};

const FEW_LINKS: usize = 256;

/// One `<prop>` of the platform's `<config>`.
#[derive(Clone, Debug, PartialEq)]
pub struct Setting {
    pub key: String,
    pub value: String,
    pub location: Location,
}

/// It has at least one host.
#[derive(Clone, Debug, Default)]
pub struct Platform {
    pub(crate) path: PathBuf,
    pub(crate) hosts: Hosts,
    pub(crate) links: Links,
    pub(crate) routers: Vec<Router>,
    pub(crate) zones: Vec<Zone>,
    pub(crate) config: Vec<Setting>,
    pub(crate) profiles: Vec<Profile>,
    pub(crate) profile_files: Vec<PathBuf>,
    /// Scales the latency that Vivaldi coordinates give.
    pub(crate) distance_factor: f64,
}

impl Platform {
    /// The link of hosts that have no route to themselves, until [`Self::set_loopback`].
    pub const DEFAULT_LOOPBACK: (Bandwidth, Seconds) = (Bandwidth(1e10), Seconds::ZERO);

    /// `path` names the text in messages, and profiles are looked up beside it.
    pub fn from_xml(xml: &str, path: impl AsRef<Path>) -> Result<Self> {
        xml::load(xml, path.as_ref(), None)
    }

    #[inline]
    pub fn host_count(&self) -> usize {
        self.hosts.count as usize
    }

    pub fn core_count(&self) -> u64 {
        let runs = self.hosts.runs.iter();
        runs.map(|run| u64::from(run.names.len()) * u64::from(run.host.cores)).sum()
    }

    #[inline]
    pub fn host(&self, host: HostId) -> Host {
        self.hosts.run(host).host
    }

    /// Of one core, before any [`crate::Adjustment`].
    pub fn stated_speed(&self, host: HostId) -> Speed {
        self.hosts.run(host).stated_speed
    }

    pub fn host_name(&self, host: HostId) -> String {
        let run = self.hosts.run(host);
        run.names.name(host.0 - run.first.0)
    }

    pub fn find_host(&self, name: &str) -> Option<HostId> {
        self.hosts.index.find(name).map(HostId)
    }

    pub fn host_property(&self, host: HostId, key: &str) -> Option<&str> {
        self.hosts.run(host).properties.get(key).map(String::as_str)
    }

    /// Whether any host has this property.
    pub fn has_host_property(&self, key: &str) -> bool {
        self.hosts.runs.iter().any(|run| run.properties.contains_key(key))
    }

    pub fn disks(&self, host: HostId) -> &[Disk] {
        &self.hosts.run(host).disks
    }

    #[inline]
    pub fn link_count(&self) -> usize {
        self.links.count as usize
    }

    /// Whether the use of links is followed more coarsely, both where it is measured and where it
    /// is kept.
    #[inline]
    pub fn has_many_links(&self) -> bool {
        self.link_count() > FEW_LINKS
    }

    #[inline]
    pub fn link(&self, link: LinkId) -> Link {
        self.links.get(link)
    }

    /// The name that SimGrid gives the link.
    pub fn link_name(&self, link: LinkId) -> String {
        let position = self.links.position(link);
        let bundle = self.links.bundle(position);
        let stem = match &self.links.runs[position].names {
            LinkNames::Listed(names) => names.name(bundle.index_of(link).unwrap_or_default()),
            LinkNames::Computed(zone) => match &self.zone(*zone).routing {
                Routing::Cluster(cluster) => cluster.link_name(link),
                _ => unreachable!("only clusters compute the names of links"),
            },
        };
        stem + bundle.direction(link)
    }

    /// Sorted by key.
    pub fn config(&self) -> &[Setting] {
        &self.config
    }

    pub fn profiles(&self) -> &[Profile] {
        &self.profiles
    }

    /// The files that profiles were read from, which no output may overwrite.
    pub fn profile_files(&self) -> &[PathBuf] {
        &self.profile_files
    }

    /// Sets the link of hosts that have no route to themselves.
    pub fn set_loopback(&mut self, bandwidth: Bandwidth, latency: Seconds) {
        self.links.runs[LinkId::LOOPBACK.index()].kind = LinkKind::loopback(bandwidth, latency);
    }

    #[inline]
    pub(crate) fn zone(&self, zone: ZoneId) -> &Zone {
        &self.zones[zone.index()]
    }

    pub(crate) fn parent(&self, node: Node) -> ZoneId {
        match node {
            Node::Host(host) => self.hosts.run(host).zone,
            Node::Router(router) => self.routers[router as usize].zone,
            Node::Zone(zone) => self.zone(zone).parent,
        }
    }

    pub(crate) fn node_name(&self, node: Node) -> String {
        match node {
            Node::Host(host) => self.host_name(host),
            Node::Router(router) => self.routers[router as usize].name.clone(),
            Node::Zone(zone) => self.zone(zone).name.clone(),
        }
    }
}
