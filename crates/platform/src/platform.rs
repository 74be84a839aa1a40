use crate::*;
use mpirage_base::{Bandwidth, Diagnostic, Location, Result, Seconds, Speed};
use std::path::{Path, PathBuf};

/// One `<prop>` of the platform's `<config>`.
#[derive(Clone, Debug, PartialEq)]
pub struct Setting {
    pub key: String,
    pub value: String,
    pub location: Location,
}

/// The XML text of a platform, wherever it came from.
#[derive(Clone, Debug)]
pub struct Source {
    xml: String,
    path: PathBuf,
    generated: bool,
}
impl Source {
    /// What `--platform` takes: a file name, or one line such as `flat:nodes=8`.
    pub fn open(argument: impl AsRef<Path>) -> Result<Self> {
        let path = argument.as_ref();
        let xml = std::fs::read_to_string(path)
            .map_err(|error| Diagnostic::io(path, "read this platform", &error))?;
        Ok(Self { xml, path: path.into(), generated: false })
    }
    /// The default cluster, with a core for each rank.
    pub fn built_in(ranks: u32) -> Self {
        let xml = format!(
            r#"<platform><cluster id="c" prefix="node-" suffix="" radical="0-{}" core="32" speed="10Gf" bw="200Gbps" lat="1us"/></platform>"#,
            ranks.max(1).div_ceil(32) - 1
        );
        Self { xml, path: "built-in".into(), generated: true }
    }
    pub fn xml(&self) -> &str {
        &self.xml
    }
    /// Whether the XML is ours rather than a user's file.
    pub fn is_generated(&self) -> bool {
        self.generated
    }
    /// For messages: the file name, or the one-line form.
    pub fn name(&self) -> String {
        self.path.display().to_string()
    }
    pub fn load(&self) -> Result<Platform> {
        Platform::from_xml(&self.xml, &self.path)
    }
}

#[derive(Clone, Debug)]
pub struct Platform {
    prefix: String,
    hosts: u32,
    host: Host,
    link: Link,
    loopback: Link,
}
impl Platform {
    /// `path` names the text in messages, and profiles are looked up beside it.
    pub fn from_xml(xml: &str, path: impl AsRef<Path>) -> Result<Self> {
        let bad =
            || Diagnostic::at(Location::file(path.as_ref()), "only a flat cluster is supported");
        let options = roxmltree::ParsingOptions { allow_dtd: true, ..Default::default() };
        let document = roxmltree::Document::parse_with_options(xml, options).map_err(|_| bad())?;
        let node =
            document.descendants().find(|node| node.has_tag_name("cluster")).ok_or_else(bad)?;
        let get = |name| node.attribute(name).ok_or_else(bad);
        let last: u32 = get("radical")?
            .strip_prefix("0-")
            .and_then(|last| last.parse().ok())
            .ok_or_else(bad)?;
        Ok(Self {
            prefix: get("prefix")?.into(),
            hosts: last + 1,
            host: Host {
                speed: units::speed(get("speed")?)?,
                cores: node.attribute("core").unwrap_or("1").parse().map_err(|_| bad())?,
            },
            link: Link {
                bandwidth: units::bandwidth(get("bw")?)?,
                latency: units::time(get("lat")?)?,
                sharing: Sharing::Shared,
            },
            loopback: Link {
                bandwidth: Bandwidth(1e10),
                latency: Seconds::ZERO,
                sharing: Sharing::Fatpipe,
            },
        })
    }
    pub fn host_count(&self) -> usize {
        self.hosts as usize
    }
    pub fn core_count(&self) -> u64 {
        u64::from(self.hosts) * u64::from(self.host.cores)
    }
    pub fn host(&self, _host: HostId) -> Host {
        self.host
    }
    pub fn host_name(&self, host: HostId) -> String {
        format!("{}{}", self.prefix, host.0)
    }
    pub fn find_host(&self, name: &str) -> Option<HostId> {
        name.strip_prefix(&self.prefix)?.parse().ok().map(HostId)
    }
    pub fn host_property(&self, _host: HostId, _key: &str) -> Option<&str> {
        None
    }
    /// Whether any host has this property.
    pub fn has_host_property(&self, _key: &str) -> bool {
        false
    }
    pub fn pstates(&self, _host: HostId) -> &[Speed] {
        std::slice::from_ref(&self.host.speed)
    }
    pub fn disks(&self, _host: HostId) -> &[Disk] {
        &[]
    }
    pub fn link_count(&self) -> usize {
        1 + 2 * self.hosts as usize
    }
    pub fn link(&self, link: LinkId) -> Link {
        if link.0 == 0 { self.loopback } else { self.link }
    }
    pub fn link_name(&self, link: LinkId) -> String {
        format!("link_{}", link.0)
    }
    /// Overwrites `route`.
    pub fn route(&self, from: HostId, to: HostId, route: &mut Route) -> Result<()> {
        route.links.clear();
        route.links.extend([LinkId(1 + 2 * from.0), LinkId(2 + 2 * to.0)]);
        route.latency = self.link.latency * 2.0;
        Ok(())
    }
    /// Sorted by key.
    pub fn config(&self) -> &[Setting] {
        &[]
    }
    pub fn profiles(&self) -> &[Profile] {
        &[]
    }
    /// Sets the link of hosts that have no route to themselves.
    pub fn set_loopback(&mut self, bandwidth: Bandwidth, latency: Seconds) {
        self.loopback = Link { bandwidth, latency, ..self.loopback };
    }
    pub fn adjust(&mut self, change: Adjustment) -> Result<()> {
        let value = match change.quantity {
            Quantity::Bandwidth => &mut self.link.bandwidth.0,
            Quantity::Latency => &mut self.link.latency.0,
            Quantity::Speed => &mut self.host.speed.0,
        };
        *value = if change.scale { *value * change.value } else { change.value };
        Ok(())
    }
    /// A few lines for `mpirage platform`.
    pub fn describe(&self) -> String {
        format!("{} hosts\n", self.hosts)
    }
}
