//! Random platforms, whose hosts are `n0`, `n1` and so on.
//!
//! They keep clear of what SimGrid gets wrong: unlike flows on one fat pipe, routes with no latency,
//! parallel cables in a fat tree, and green hops in a dragonfly of several chassis.

use std::ops::Range;

use super::Dice;

pub struct Drawn {
    pub xml: String,
    pub hosts: usize,
}

fn zone(routing: &str, hosts: usize, body: &str) -> Drawn {
    let head =
        "<?xml version='1.0'?>\n<!DOCTYPE platform SYSTEM \"https://simgrid.org/simgrid.dtd\">";
    let zone = format!("<zone id='top' routing='{routing}'>\n{body}</zone>");
    Drawn { xml: format!("{head}\n<platform version='4.1'>\n{zone}\n</platform>\n"), hosts }
}

fn processor(dice: &mut Dice) -> String {
    format!("speed='{}f' core='{}'", dice.magnitude(9.0, 10.0), dice.draw(1..4))
}

fn wire(dice: &mut Dice, bandwidth: &str, latency: &str) -> String {
    let (rate, delay) = (dice.magnitude(8.0, 10.0), dice.magnitude(-7.0, -4.0));
    format!("{bandwidth}='{rate}Bps' {latency}='{delay}s'")
}

fn cluster(dice: &mut Dice, hosts: Range<usize>, shape: &str) -> String {
    let (first, last) = (hosts.start, hosts.end - 1);
    let mut attributes = vec![processor(dice), wire(dice, "bw", "lat"), shape.to_owned()];
    attributes.push(format!("sharing_policy='{}'", dice.pick(&["SHARED", "SPLITDUPLEX"])));
    // SimGrid cannot send within a host of a torus that has no loopback. On a fat pipe, such a
    // flow would be unlike the others.
    if shape.contains("TORUS") || shape.contains("FATPIPE") || dice.pick(&[true, false]) {
        attributes.push(wire(dice, "loopback_bw", "loopback_lat"));
    }
    if dice.pick(&[true, false, false]) {
        attributes.push(format!("limiter_link='{}Bps'", dice.magnitude(8.5, 10.0)));
    }
    let names = format!("id='c{first}' prefix='n' suffix='' radical='{first}-{last}'");
    format!("<cluster {names} {}/>\n", attributes.join(" "))
}

fn topology(dice: &mut Dice, name: &str, parameters: &str, hosts: usize) -> Drawn {
    let shape = format!("topology='{name}' topo_parameters='{parameters}'");
    zone("Full", hosts, &cluster(dice, 0..hosts, &shape))
}

fn list(numbers: &[usize]) -> String {
    numbers.iter().map(usize::to_string).collect::<Vec<_>>().join(",")
}

fn link(dice: &mut Dice, id: usize) -> String {
    let policy = dice.pick(&["SHARED", "SPLITDUPLEX"]);
    format!("<link id='l{id}' {} sharing_policy='{policy}'/>\n", wire(dice, "bandwidth", "latency"))
}

fn use_link(dice: &mut Dice, links: &[String], id: usize) -> String {
    let is_split = links[id].contains("SPLITDUPLEX");
    let direction = if is_split { dice.pick(&["UP", "DOWN"]) } else { "NONE" };
    format!("<link_ctn id='l{id}' direction='{direction}'/>")
}

fn hosts_and_links(dice: &mut Dice, hosts: usize, links: usize) -> (String, Vec<String>) {
    let hosts = (0..hosts).map(|id| format!("<host id='n{id}' {}/>\n", processor(dice)));
    (hosts.collect(), (0..links).map(|id| link(dice, id)).collect())
}

fn pairs(count: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..count).flat_map(|b| (0..b).map(move |a| (a, b)))
}

pub fn flat(dice: &mut Dice) -> Drawn {
    let hosts = dice.draw(2..12_usize);
    let backbone = match dice.pick(&[None, Some("SHARED"), Some("FATPIPE")]) {
        Some(policy) => format!("{} bb_sharing_policy='{policy}'", wire(dice, "bb_bw", "bb_lat")),
        None => String::new(),
    };
    zone("Full", hosts, &cluster(dice, 0..hosts, &backbone))
}

pub fn torus(dice: &mut Dice) -> Drawn {
    let sides = dice.draw(proptest::collection::vec(2..6_usize, 1..4));
    topology(dice, "TORUS", &list(&sides), sides.iter().product())
}

pub fn fat_tree(dice: &mut Dice) -> Drawn {
    let children = dice.draw(proptest::collection::vec(2..5_usize, 1..4));
    let parents = dice.draw(proptest::collection::vec(1..4_usize, children.len()));
    let count = |level: usize| parents[..level].iter().chain(&children[level..]).product::<usize>();
    // SimGrid gives two limiters one name if there are more switches than hosts.
    if (1..=children.len()).map(count).sum::<usize>() > count(0) {
        return fat_tree(dice);
    }
    let cables = vec![1; children.len()];
    let lists = [&children, &parents, &cables].map(|numbers| list(numbers)).join(";");
    topology(dice, "FAT_TREE", &format!("{};{lists}", children.len()), children.iter().product())
}

pub fn dragonfly(dice: &mut Dice) -> Drawn {
    let (groups, nodes) = dice.draw((1..4_usize, 1..4_usize));
    let (routers, blue, green) = dice.draw((groups.max(2)..5, 1..4, 1..4));
    let parameters = format!("{groups},{blue};1,1;{routers},{green};{nodes}");
    topology(dice, "DRAGONFLY", &parameters, groups * routers * nodes)
}

/// Every route is a few links out of a small pool, and some differ from the route back.
pub fn declared(dice: &mut Dice) -> Drawn {
    let hosts = dice.draw(2..7_usize);
    let (mut body, links) = hosts_and_links(dice, hosts, 6);
    body += &links.concat();
    for (a, b) in pairs(hosts) {
        let symmetrical = dice.pick(&["YES", "NO"]);
        for (from, to) in [(a, b), (b, a)].into_iter().take(if symmetrical == "NO" { 2 } else { 1 })
        {
            let chosen = dice.draw(proptest::collection::btree_set(0..links.len(), 1..4));
            let used: String = chosen.into_iter().map(|id| use_link(dice, &links, id)).collect();
            let ends = format!("src='n{from}' dst='n{to}' symmetrical='{symmetrical}'");
            body += &format!("<route {ends}>{used}</route>\n");
        }
    }
    zone("Full", hosts, &body)
}

/// A chain of hosts, with shortcuts.
pub fn graph(dice: &mut Dice) -> Drawn {
    let hosts = dice.draw(2..9_usize);
    let edges: Vec<_> = pairs(hosts).filter(|&(a, b)| a + 1 == b || dice.draw(0..4) == 0).collect();
    let (mut body, links) = hosts_and_links(dice, hosts, edges.len());
    body += &links.concat();
    for (id, (a, b)) in edges.into_iter().enumerate() {
        body += &format!("<route src='n{a}' dst='n{b}'>{}</route>\n", use_link(dice, &links, id));
    }
    zone(dice.pick(&["Floyd", "Dijkstra", "DijkstraCache"]), hosts, &body)
}

/// Flat clusters, with a link between every two.
pub fn nested(dice: &mut Dice) -> Drawn {
    let (sites, each) = dice.draw((2..4_usize, 2..5_usize));
    let mut body = String::new();
    for site in 0..sites {
        let shape = format!("router_id='r{site}' {}", wire(dice, "bb_bw", "bb_lat"));
        body += &cluster(dice, site * each..(site + 1) * each, &shape);
    }
    let (_, links) = hosts_and_links(dice, 0, pairs(sites).count());
    body += &links.concat();
    for (id, (a, b)) in pairs(sites).enumerate() {
        let ends = format!("src='c{}' dst='c{}' gw_src='r{a}' gw_dst='r{b}'", a * each, b * each);
        body += &format!("<zoneRoute {ends}>{}</zoneRoute>\n", use_link(dice, &links, id));
    }
    zone(dice.pick(&["Full", "Floyd"]), sites * each, &body)
}
