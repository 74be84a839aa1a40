//! Writes the XML of the built-in cluster and of one-line platforms.

use std::collections::BTreeMap;

use mpirage_base::limits::HOSTS;
use mpirage_base::{Diagnostic, Result};

use crate::radical::too_many_hosts;
use crate::text::excerpt;
use crate::units;

pub(crate) const CORES: u32 = 32;
/// Ports that a switch below the top has for the level under it. One at the top has twice as many.
const DOWN_PORTS: u32 = 32;
const HOSTS_PER_ROUTER: u32 = 4;

/// Keys that are attributes of the cluster, with their defaults.
const ATTRIBUTES: [(&str, &str); 5] = [
    ("speed", "10Gf"),
    ("bw", "200Gbps"),
    ("lat", "500ns"),
    ("loopback_bw", "10GBps"),
    ("loopback_lat", "200ns"),
];
const ALIASES: [(&str, &str); 4] =
    [("hosts", "nodes"), ("core", "cores"), ("bandwidth", "bw"), ("latency", "lat")];

/// Each kind's name, its own keys, and how they lay the network out.
type Kind = (&'static str, &'static [&'static str], fn(&Values) -> Result<Layout>);

const KINDS: [Kind; 4] = [
    ("flat", &["bb_bw", "bb_lat"], flat),
    ("fattree", &["leaf", "taper"], fat_tree),
    ("torus", &["dims"], torus),
    ("dragonfly", &["groups", "chassis", "routers"], dragonfly),
];

struct Layout {
    nodes: u32,
    /// The attributes of the cluster that give its shape.
    attributes: String,
}

impl Layout {
    fn new(nodes: u32, topology: &str, parameters: &str) -> Self {
        Self {
            nodes,
            attributes: format!(r#"topology="{topology}" topo_parameters="{parameters}""#),
        }
    }
}

/// Whether `argument` is meant as a one-line platform rather than as a file.
pub(crate) fn is_one_line(argument: &str) -> bool {
    let (kind, values) = argument.split_once(':').unwrap_or((argument, ""));
    find_kind(kind).is_some() || (values.contains('=') && !kind.contains(['/', '.']))
}

fn find_kind(name: &str) -> Option<&'static Kind> {
    let name = name.trim().replace(['-', '_'], "");
    KINDS.iter().find(|kind| kind.0.eq_ignore_ascii_case(&name))
}

pub(crate) fn one_line(line: &str) -> Result<String> {
    let (name, pairs) = line.split_once(':').unwrap_or((line, ""));
    let &(_, keys, lay_out) = find_kind(name).ok_or_else(|| {
        let kinds = KINDS.map(|kind| kind.0);
        let error = Diagnostic::new(format!("unknown kind of platform `{}`", excerpt(name)));
        error.suggest(name, kinds, format!("use one of {}", kinds.join(", ")))
    })?;
    let values = Values::parse(pairs, keys)?;
    Ok(document(&lay_out(&values)?, values.count("cores")?.unwrap_or(CORES), &values))
}

/// A fat tree with no bottleneck, filled up to whole switches.
pub(crate) fn built_in(hosts: u32) -> String {
    let needed = hosts.max(1);
    let block = match needed {
        _ if needed <= 2 * DOWN_PORTS => 1,
        _ if needed <= 2 * DOWN_PORTS * DOWN_PORTS => DOWN_PORTS,
        _ => DOWN_PORTS * DOWN_PORTS,
    };
    document(&tree(needed.next_multiple_of(block), None, 1), CORES, &Values::default())
}

fn document(layout: &Layout, cores: u32, values: &Values) -> String {
    let (last, shape) = (layout.nodes - 1, &layout.attributes);
    let [speed, bw, lat, loopback_bw, loopback_lat] =
        ATTRIBUTES.map(|(key, default)| values.0.get(key).map_or(default, String::as_str));
    format!(
        r#"<?xml version="1.0"?>
<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<platform version="4.1">
  <!-- Links deliver their nominal figures. The default factors model TCP over Ethernet. -->
  <config>
    <prop id="network/latency-factor" value="1"/>
    <prop id="network/bandwidth-factor" value="1"/>
  </config>
  <zone id="world" routing="Full">
    <cluster id="cluster" prefix="node-" suffix="" radical="0-{last}" core="{cores}" speed="{speed}"
             bw="{bw}" lat="{lat}" loopback_bw="{loopback_bw}" loopback_lat="{loopback_lat}"
             {shape}/>
  </zone>
</platform>
"#
    )
}

/// The checked `key=value` pairs of a line.
#[derive(Default)]
struct Values(BTreeMap<&'static str, String>);

impl Values {
    fn parse(pairs: &str, own_keys: &[&'static str]) -> Result<Self> {
        let keys = [&["nodes", "cores"], &ATTRIBUTES.map(|it| it.0)[..], own_keys].concat();
        let mut values = BTreeMap::new();
        for pair in pairs.split(',').map(str::trim).filter(|pair| !pair.is_empty()) {
            let (key, value) = pair.split_once('=').ok_or_else(|| {
                Diagnostic::new(format!("`{}` is not of the form key=value", excerpt(pair)))
                    .help("write a platform as in `torus:dims=8x8x4,bw=100Gbps`")
            })?;
            let key = find_key(key.trim(), &keys)?;
            check_quantity(key, value)?;
            if values.insert(key, value.split_whitespace().collect()).is_some() {
                return Err(Diagnostic::new(format!("`{key}` is given twice")).help("remove one"));
            }
        }
        Ok(Self(values))
    }

    fn count(&self, key: &str) -> Result<Option<u32>> {
        self.0.get(key).map(|text| units::count(text, key)).transpose()
    }

    fn nodes(&self) -> Result<u32> {
        match self.count("nodes")? {
            Some(nodes) if nodes > HOSTS => Err(too_many_hosts(&format!("`nodes={nodes}`"))),
            Some(nodes) => Ok(nodes),
            None => Err(Diagnostic::new("this platform has no size").help("add `nodes=64`, say")),
        }
    }

    /// The count under `key`, which must divide `whole`.
    fn divisor(&self, key: &str, whole: u32, of: &str) -> Result<Option<u32>> {
        match self.count(key)? {
            Some(part) if !whole.is_multiple_of(part) => {
                Err(Diagnostic::new(format!("`{key}={part}` does not divide {whole} {of}"))
                    .help(format!("change `nodes`, or use `{key}={}`", divisor_up_to(whole, part))))
            }
            part => Ok(part),
        }
    }
}

fn find_key(written: &str, keys: &[&'static str]) -> Result<&'static str> {
    let key = written.to_lowercase().replace('-', "_");
    let key = ALIASES.iter().find(|alias| alias.0 == key).map_or(&key[..], |alias| alias.1);
    keys.iter().copied().find(|known| *known == key).ok_or_else(|| {
        let error = Diagnostic::new(format!("this platform has no key `{}`", excerpt(written)));
        error.suggest(key, keys, format!("its keys are {}", keys.join(", ")))
    })
}

/// A value that passes holds no markup, so it can stand in XML as it is.
fn check_quantity(key: &str, value: &str) -> Result<()> {
    match key {
        "speed" => units::speed(value).map(drop),
        _ if key.ends_with("bw") => units::bandwidth(value).map(drop),
        _ if key.ends_with("lat") => units::time(value).map(drop),
        _ => Ok(()),
    }
}

fn flat(values: &Values) -> Result<Layout> {
    let mut attributes = r#"topology="FLAT""#.to_owned();
    for (key, value) in values.0.iter().filter(|(key, _)| key.starts_with("bb_")) {
        attributes += &format!(r#" {key}="{value}""#);
    }
    Ok(Layout { nodes: values.nodes()?, attributes })
}

fn fat_tree(values: &Values) -> Result<Layout> {
    let nodes = values.nodes()?;
    Ok(tree(nodes, values.divisor("leaf", nodes, "nodes")?, values.count("taper")?.unwrap_or(1)))
}

/// Up to three levels. A leaf switch has `taper` times fewer cables up than down.
fn tree(nodes: u32, leaf: Option<u32>, taper: u32) -> Layout {
    let mut children = Vec::from_iter(leaf);
    let mut rest = nodes / leaf.unwrap_or(1);
    while children.len() < 2 && (rest > 2 * DOWN_PORTS || (taper > 1 && children.is_empty())) {
        let ports = divisor_up_to(rest, DOWN_PORTS);
        if ports == 1 {
            break;
        }
        children.push(ports);
        rest /= ports;
    }
    children.extend((rest > 1 || children.is_empty()).then_some(rest));
    let parents = (0..children.len()).map(|level| match level {
        0 => 1,
        1 => children[0].div_ceil(taper),
        _ => children[level - 1],
    });
    let lists = [children.clone(), parents.collect(), vec![1; children.len()]];
    let lists = lists.map(|list| comma_list(&list)).join(";");
    Layout::new(nodes, "FAT_TREE", &format!("{};{lists}", children.len()))
}

fn torus(values: &Values) -> Result<Layout> {
    let sizes: Vec<u32> = match values.0.get("dims") {
        Some(dims) => {
            dims.split(['x', 'X']).map(|size| units::count(size, "hosts")).collect::<Result<_>>()?
        }
        None => {
            let mut sizes = Vec::from(three_factors(values.nodes()?));
            sizes.reverse();
            sizes.truncate(sizes.partition_point(|&size| size > 1).max(1));
            sizes
        }
    };
    let nodes = sizes.iter().copied().fold(1, u32::saturating_mul);
    match values.count("nodes")? {
        _ if nodes > HOSTS => Err(too_many_hosts("this torus")),
        Some(stated) if stated != nodes => {
            Err(Diagnostic::new(format!("`dims` gives {nodes} nodes, but `nodes` is {stated}"))
                .help("give only one of the two"))
        }
        _ => Ok(Layout::new(nodes, "TORUS", &comma_list(&sizes))),
    }
}

/// What the line leaves open is shared out evenly, with no more groups than routers a chassis.
fn dragonfly(values: &Values) -> Result<Layout> {
    let nodes = values.nodes()?;
    let mut rest = nodes;
    let mut take = |key| {
        let part = values.divisor(key, rest, "nodes that are left to share out")?;
        rest /= part.unwrap_or(1);
        Ok::<_, Diagnostic>(part)
    };
    let given = [take("chassis")?, take("groups")?, take("routers")?];
    let spare = rest / divisor_up_to(rest, HOSTS_PER_ROUTER);
    let [chassis, groups, routers] = match given {
        [None, None, None] => three_factors(spare),
        [Some(chassis), None, None] => {
            let groups = divisor_up_to(spare, spare.isqrt());
            [chassis, groups, spare / groups]
        }
        [chassis, Some(groups), None] => [chassis.unwrap_or(1), groups, spare],
        [chassis, None, Some(routers)] => {
            let groups = divisor_up_to(spare, routers);
            [chassis.unwrap_or(spare / groups), groups, routers]
        }
        [chassis, Some(groups), Some(routers)] => [chassis.unwrap_or(spare), groups, routers],
    };
    let hosts = nodes / (chassis * groups * routers);
    Ok(Layout::new(nodes, "DRAGONFLY", &format!("{groups},1;{chassis},1;{routers},1;{hosts}")))
}

fn divisor_up_to(whole: u32, most: u32) -> u32 {
    (1..=most.min(whole)).rev().find(|&part| whole.is_multiple_of(part)).unwrap_or(1)
}

/// Factors of `whole` that are near each other, in rising order.
fn three_factors(whole: u32) -> [u32; 3] {
    let first = divisor_up_to(whole, f64::from(whole).cbrt().round() as u32);
    let second = divisor_up_to(whole / first, (whole / first).isqrt());
    let mut factors = [first, second, whole / first / second];
    factors.sort_unstable();
    factors
}

fn comma_list(numbers: &[u32]) -> String {
    numbers.iter().map(u32::to_string).collect::<Vec<_>>().join(",")
}
