//! `<link>`, `<backbone>` and `<host_link>`, and finding links by name.

use mpirage_base::{Diagnostic, Result};

use super::Loader;
use super::element::{Element, name};
use crate::link::{Bundle, DIRECTIONS, LinkKind};
use crate::names::Names;
use crate::text::excerpt;
use crate::zone::{Node, Spokes, ZoneId};
use crate::{LinkId, ProfileTarget, Sharing, units};

/// Each policy's sharing, and whether it has a link for each direction.
const POLICIES: [(&str, (Sharing, bool)); 4] = [
    ("SHARED", (Sharing::Shared, false)),
    ("FATPIPE", (Sharing::Fatpipe, false)),
    ("SPLITDUPLEX", (Sharing::Shared, true)),
    ("FULLDUPLEX", (Sharing::Shared, true)),
];

type TargetOf = fn(LinkId) -> ProfileTarget;

const LINK_PROFILES: [(&str, TargetOf); 3] = [
    ("bandwidth_file", ProfileTarget::LinkBandwidth),
    ("latency_file", ProfileTarget::LinkLatency),
    ("state_file", ProfileTarget::LinkState),
];

/// Reads a link from the attributes that hold its bandwidth, latency and policy.
pub(super) fn cable(element: Element, [bandwidth, latency, policy]: [&str; 3]) -> Result<LinkKind> {
    let (sharing, split) = element.choose(policy, &POLICIES)?;
    let latency = element.optional(latency, units::time)?.unwrap_or_default();
    let mut kind = LinkKind::cable(element.parse(bandwidth, units::bandwidth)?, latency);
    (kind.link.sharing, kind.split) = (sharing, split);
    Ok(kind)
}

impl Loader<'_> {
    pub(super) fn add_link(&mut self, element: Element) -> Result<Bundle> {
        let kind = cable(element, ["bandwidth", "latency", "sharing_policy"])?;
        let bundle = self.platform.links.add(kind, Names::One(element.parse("id", name)?))?;
        for (attribute, target) in LINK_PROFILES {
            self.attach_file(element, attribute, &[bundle.up(0), bundle.down(0)].map(target))?;
        }
        Ok(bundle)
    }

    pub(super) fn add_backbone(&mut self, element: Element, zone: ZoneId) -> Result<()> {
        let link = self.add_link(element)?.up(0);
        match self.star(element, zone)?.backbone.replace(link) {
            Some(_) => Err(element.error("this zone has two backbones").help("remove one")),
            None => Ok(()),
        }
    }

    pub(super) fn add_host_link(&mut self, element: Element, zone: ZoneId) -> Result<()> {
        let host = element.parse("id", |name| self.find_host(name))?;
        self.check_member(Node::Host(host), zone)?;
        let up = element.parse("up", |name| self.find_link(name))?[0];
        let down = element.parse("down", |name| self.find_link(name))?[1];
        let star = self.star(element, zone)?;
        if star.spoke(Node::Host(host)).is_some() {
            let error = element.error("this host already has its links");
            return Err(error.help("remove this <host_link>"));
        }
        star.spokes.insert(host, Spokes { count: 1, up, down });
        Ok(())
    }

    /// The links up and down, which differ only if `name` is that of a split-duplex link.
    pub(super) fn find_link(&self, name: &str) -> Result<[LinkId; 2]> {
        let index = &self.platform.links.index;
        if let Some(link) = index.find(name) {
            return Ok([LinkId(link); 2]);
        }
        if let [Some(up), Some(down)] = DIRECTIONS.map(|end| index.find(&[name, end].concat())) {
            return Ok([LinkId(up), LinkId(down)]);
        }
        let mut known = index.candidates(name);
        let stems = known.iter().filter_map(|known| known.strip_suffix(DIRECTIONS[0]));
        known.extend(stems.map(str::to_owned).collect::<Vec<_>>());
        let shown = excerpt(name);
        let declare = format!(r#"declare <link id="{shown}" bandwidth="…" latency="…"/>"#);
        Err(Diagnostic::new(format!("link `{shown}` is not declared"))
            .suggest(name, known, declare))
    }
}
