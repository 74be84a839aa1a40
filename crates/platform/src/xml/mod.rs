//! Reads SimGrid's platform XML.
//!
//! The first pass declares zones, hosts and links. The second reads all that names them, so the
//! order of tags matters only where it numbers things.

mod clusters;
mod element;
mod guard;
mod hosts;
mod links;
mod profiles;
mod routes;
mod schema;
mod zones;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use mpirage_base::{Diagnostic, Location, Result};
use rustc_hash::FxHashMap;

use self::element::{Element, File};
use crate::cluster::Serials;
use crate::host::declared_twice;
use crate::link::LinkKind;
use crate::names::Names;
use crate::profile::Pattern;
use crate::zone::{Node, ZoneId};
use crate::{HostId, LinkId, Platform, ProfileTarget, Setting};

#[derive(Default)]
struct Loader<'a> {
    platform: Platform,
    /// Zones and routers, which share their names with hosts.
    nodes: BTreeMap<String, (Node, Element<'a>)>,
    /// The tag behind each run of hosts, and of links.
    host_origins: Vec<Element<'a>>,
    link_origins: Vec<Element<'a>>,
    /// Left for the second pass.
    deferred: Vec<(Element<'a>, ZoneId)>,
    /// One more folder that may hold profiles.
    search: Option<&'a Path>,
    traces: BTreeMap<&'a str, Arc<Pattern>>,
    profile_files: FxHashMap<PathBuf, Arc<Pattern>>,
    profiled: FxHashMap<ProfileTarget, u64>,
    serials: Serials,
}

pub(crate) fn load(text: &str, path: &Path, search: Option<&Path>) -> Result<Platform> {
    let file = File::new(text, path);
    guard::check(file.text).map_err(|(offset, error)| error.or_at(file.location(offset)))?;
    let options = roxmltree::ParsingOptions { allow_dtd: true, ..Default::default() };
    let document = roxmltree::Document::parse_with_options(file.text, options)
        .map_err(|error| malformed(&error, &file))?;
    let root = Element::new(document.root_element(), &file);
    check_version(root)?;
    schema::check(root, "", "platform")?;
    let platform = Platform { path: path.into(), distance_factor: 1.0, ..Platform::default() };
    Loader { platform, search, ..Loader::default() }.load(root)
}

fn malformed(error: &roxmltree::Error, file: &File) -> Diagnostic {
    use roxmltree::Error::{NoRootNode, UnclosedRootNode, UnexpectedEndOfStream};
    if !file.text.starts_with('<') {
        let cause = if file.text.is_empty() { "is empty" } else { "is not XML" };
        return Diagnostic::at(file.location(0), format!("this platform {cause}"))
            .help("give a SimGrid XML file, or one line such as `flat:nodes=16`");
    }
    if matches!(error, NoRootNode | UnclosedRootNode | UnexpectedEndOfStream) {
        let end = file.location(file.text.trim_end().len());
        return Diagnostic::at(end, "the file ends before </platform>")
            .help("check that it was not cut short, and that each tag is closed");
    }
    let at = error.pos();
    let location = Location::line(file.path, file.skipped_lines + u64::from(at.row)).column(at.col);
    let cause = error.to_string().replace(&format!(" at {at}"), "");
    Diagnostic::at(location, format!("malformed XML: {cause}"))
        .help("check that values are in plain quotes, and that each tag is closed")
}

fn check_version(root: Element) -> Result<()> {
    match root.get("version") {
        Some(version) if root.tag == "platform" && !matches!(version.parse(), Ok(4.0 | 4.1)) => {
            Err(root
                .error_in("version", format!("platform version {version} is not supported"))
                .help("use version 4.1; SimGrid's `simgrid_update_xml` converts older files"))
        }
        _ => Ok(()),
    }
}

impl<'a> Loader<'a> {
    fn load(mut self, root: Element<'a>) -> Result<Platform> {
        let (bandwidth, latency) = Platform::DEFAULT_LOOPBACK;
        let loopback = LinkKind::loopback(bandwidth, latency);
        self.platform.links.add(loopback, Names::One("__loopback__".into()))?;
        self.read_config(root)?;
        self.add_root(root);
        self.declare_all(root, ZoneId::ROOT)?;
        self.check_names()?;
        for (element, zone) in std::mem::take(&mut self.deferred) {
            let done = match element.tag {
                "host_link" => self.add_host_link(element, zone),
                "trace_connect" => self.connect_trace(element),
                _ => self.add_route(element, zone),
            };
            done.map_err(|error| error.or_at(element.location()))?;
        }
        if self.platform.hosts.count == 0 {
            return Err(root.error("this platform has no host").help("add a <host> or <cluster>"));
        }
        Ok(self.platform)
    }

    fn read_config(&mut self, root: Element) -> Result<()> {
        let mut settings = BTreeMap::new();
        for prop in root.tagged("config").flat_map(Element::children) {
            let (key, value) = (prop.require("id")?, prop.get("value").unwrap_or_default());
            let location = Location::line(&self.platform.path, prop.line());
            settings.insert(key, Setting { key: key.into(), value: value.into(), location });
        }
        self.platform.config = settings.into_values().collect();
        Ok(())
    }

    fn declare_all(&mut self, parent: Element<'a>, zone: ZoneId) -> Result<()> {
        for element in parent.children() {
            self.declare(element, zone).map_err(|error| error.or_at(element.location()))?;
            self.host_origins.resize(self.platform.hosts.runs.len(), element);
            self.link_origins.resize(self.platform.links.runs.len(), element);
        }
        Ok(())
    }

    fn declare(&mut self, element: Element<'a>, zone: ZoneId) -> Result<()> {
        match element.tag {
            "zone" => self.add_zone(element, zone)?,
            "cluster" => self.add_cluster(element, zone)?,
            "cabinet" => self.add_cabinet(element, zone)?,
            "host" => drop(self.add_host(element, zone)?),
            "peer" => self.add_peer(element, zone)?,
            "router" => self.add_router(element, element.parse("id", element::name)?, zone)?,
            "link" => drop(self.add_link(element)?),
            "backbone" => self.add_backbone(element, zone)?,
            "trace" => self.add_trace(element)?,
            "config" if zone != ZoneId::ROOT => {
                let error = element.error("<config> cannot stand in a zone");
                return Err(error.help("move it to the top of <platform>"));
            }
            "config" | "prop" => {}
            _ => self.deferred.push((element, zone)),
        }
        Ok(())
    }

    /// Finds the repeated names that only show once every series is known.
    fn check_names(&self) -> Result<()> {
        let Platform { hosts, links, .. } = &self.platform;
        let host = hosts.index.clash();
        let host = host.map(|(name, id)| (name, self.host_origins[hosts.position(HostId(id))]));
        let link = links.index.clash();
        let link = link.map(|(name, id)| (name, self.link_origins[links.position(LinkId(id))]));
        let node = self.nodes.iter().find(|(name, _)| hosts.index.find(name).is_some());
        match host.or(link).or(node.map(|(name, (_, origin))| (name.clone(), *origin))) {
            Some((name, origin)) => Err(declared_twice(&name).or_at(origin.location())),
            None => Ok(()),
        }
    }
}
