//! The tags of the platform format, with the attributes and children that each may have.

use mpirage_base::Result;

use super::element::Element;
use crate::text::excerpt;

const IN_ZONE: &str = "prop zone host router peer link cluster cabinet backbone host_link route \
                       zoneRoute bypassRoute bypassZoneRoute trace trace_connect config";
const OF_CLUSTER: &str = "id prefix suffix radical speed core bw lat sharing_policy topology \
                          topo_parameters bb_bw bb_lat bb_sharing_policy router_id limiter_link \
                          loopback_bw loopback_lat";
const OF_HOST: &str = "id speed core pstate speed_file availability_file state_file coordinates";
const OF_PEER: &str = "id speed bw_in bw_out lat coordinates speed_file availability_file \
                       state_file";
const OF_LINK: &str = "id bandwidth latency sharing_policy bandwidth_file latency_file state_file";

/// Tag, attributes, children.
const TAGS: [(&str, &str, &str); 20] = [
    ("link_ctn", "id direction", ""),
    ("route", "src dst symmetrical", "link_ctn"),
    ("link", OF_LINK, "prop"),
    ("host", OF_HOST, "prop disk"),
    ("prop", "id value", ""),
    ("platform", "version", IN_ZONE),
    ("config", "id", "prop"),
    ("zone", "id routing", IN_ZONE),
    ("disk", "id read_bw write_bw", "prop"),
    ("router", "id coordinates", ""),
    ("peer", OF_PEER, ""),
    ("cluster", OF_CLUSTER, "prop"),
    ("cabinet", "id prefix suffix radical speed bw lat", ""),
    ("backbone", "id bandwidth latency", ""),
    ("host_link", "id up down", ""),
    ("zoneRoute", "src dst gw_src gw_dst symmetrical", "link_ctn"),
    ("bypassRoute", "src dst", "link_ctn"),
    ("bypassZoneRoute", "src dst gw_src gw_dst", "link_ctn"),
    ("trace", "id file periodicity", ""),
    ("trace_connect", "kind trace element", ""),
];

const OLD_NAMES: [(&str, &str); 3] =
    [("AS", "zone"), ("ASroute", "zoneRoute"), ("bypassASroute", "bypassZoneRoute")];

/// Tags of other files or versions, and what to do about them.
const FOREIGN: [(&str, &str); 4] = [
    ("include", "paste the other file's content here"),
    ("storage storage_type mount", "describe storage with a <disk> in its <host>"),
    ("actor process argument", "this belongs in a deployment file; place ranks with a hostfile"),
    ("random", "remove it, and use a STOCHASTIC profile"),
];

/// The usual spelling of a tag, or "" if it is unknown.
pub(super) fn canonical(tag: &str) -> &'static str {
    let spellings = TAGS.iter().map(|row| (row.0, row.0)).chain(OLD_NAMES);
    spellings.into_iter().find(|(name, _)| name.eq_ignore_ascii_case(tag)).map_or("", |it| it.1)
}

fn lists(words: &str, word: &str) -> bool {
    words.split(' ').any(|known| known.eq_ignore_ascii_case(word))
}

/// Checks `element`, which is allowed if `allowed` lists it, and all that it holds.
pub(super) fn check(element: Element, parent: &str, allowed: &str) -> Result<()> {
    let row = TAGS.iter().find(|row| row.0 == element.tag && lists(allowed, row.0));
    let &(tag, attributes, children) = row.ok_or_else(|| misplaced(element, parent, allowed))?;
    for (position, name) in element.attribute_names().enumerate() {
        let shown = || excerpt(name);
        if !lists(attributes, name) {
            let all = format!("<{tag}> takes {}", attributes.replace(' ', ", "));
            let error = element.error_in(name, format!("<{tag}> has no attribute `{}`", shown()));
            return Err(error.suggest(name, attributes.split(' '), all));
        }
        if element.attribute_names().take(position).any(|it| it.eq_ignore_ascii_case(name)) {
            let error = element.error(format!("<{tag}> gives `{}` twice", shown()));
            return Err(error.help("remove one of the two"));
        }
    }
    element.children().try_for_each(|child| check(child, tag, children))
}

fn misplaced(element: Element, parent: &str, allowed: &str) -> mpirage_base::Diagnostic {
    let tag = excerpt(element.written_tag());
    if let Some((_, help)) = FOREIGN.iter().find(|(tags, _)| lists(tags, &tag)) {
        return element.error(format!("<{tag}> is not supported in a platform")).help(*help);
    }
    let help = match (parent, allowed) {
        ("", _) => r#"a platform file starts with <platform version="4.1">"#.to_owned(),
        (_, "") => format!("<{parent}> holds no tags: close it with `/>`"),
        _ => format!("<{parent}> holds {}", allowed.replace(' ', ", ")),
    };
    match element.tag {
        "" => element.error(format!("unknown tag <{tag}>")).suggest(&tag, allowed.split(' '), help),
        _ => element.error(format!("<{tag}> cannot stand here")).help(help),
    }
}
