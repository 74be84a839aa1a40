//! Routes have SimGrid's links, under SimGrid's names and in its order.

use std::fs::{self, File};
use std::path::Path;

use fastrand::Rng;
use mpirage_platform::{HostId, Platform, Source};

use super::{document, hosts, load, named_route};
use crate::support::{Finished, Scratch, assert_close, extra_inputs, repository_file};

/// Hosts of one platform whose routes are compared, each with each.
const SAMPLE: usize = 24;

struct Simgrid(Scratch);

impl Simgrid {
    fn new() -> Self {
        let scratch = Scratch::new();
        let source = repository_file("crates/mpirage/tests/product/platforms/simgrid_routes.c");
        Finished::of(scratch.command("cc").arg(source).args(["-o", "routes", "-lsimgrid"]))
            .success();
        Self(scratch)
    }

    fn compare_text(&self, body: &str, is_sound: impl Fn(HostId, HostId) -> bool) {
        self.0.write("platform.xml", document(body));
        let compared = self.compare(&self.0.path("platform.xml"), is_sound);
        assert!(compared > 0, "{body}");
    }

    /// Gives the number of routes that agree. SimGrid aborts at a missing route, so only one of
    /// those is asked for, last.
    fn compare(&self, file: &Path, is_sound: impl Fn(HostId, HostId) -> bool) -> usize {
        let platform = Source::open(file).and_then(|source| source.load()).unwrap();
        let sample = Rng::with_seed(1).choose_multiple(hosts(&platform), SAMPLE);
        let pairs = sample.iter().flat_map(|&from| sample.iter().map(move |&to| (from, to)));
        let (routed, missing): (Vec<_>, Vec<_>) = (pairs.filter(|&(from, to)| is_sound(from, to)))
            .map(|(from, to)| {
                let question =
                    format!("{}\t{}\n", platform.host_name(from), platform.host_name(to));
                (question, named_route(&platform, from, to))
            })
            .partition(|(_, route)| route.is_some());
        let questions = routed.iter().chain(missing.first()).map(|(question, _)| &question[..]);
        self.0.write("pairs", questions.collect::<String>());
        let mut simgrid = self.0.command("./routes");
        let answers =
            Finished::of(simgrid.arg(file).stdin(File::open(self.0.path("pairs")).unwrap()));
        let text = fs::read_to_string(file).unwrap();
        let context = format!("{}\n{}", file.display(), text.get(..2000).unwrap_or(&text));
        let mut lines = answers.stdout.lines();
        for (question, route) in &routed {
            let line = lines.next().unwrap_or_else(|| panic!("{question}{answers:?}\n{context}"));
            let (links, latency) = route.as_ref().unwrap();
            let mut words = line.split(' ');
            let their_latency = words.next().unwrap().parse().unwrap();
            assert_eq!(*links, words.collect::<Vec<_>>(), "{question}{context}");
            assert_close(*latency, their_latency, 1e-12);
        }
        assert!(matches!(lines.next(), None | Some("0")), "{:?} {context}", missing[0]);
        routed.len()
    }
}

/// A zone around one cluster, with a limiter, a loopback and a policy drawn at random.
fn cluster(random: &mut Rng, hosts: u32, shape: &str) -> String {
    let options = [
        r#"limiter_link="3GBps""#,
        r#"loopback_bw="5GBps" loopback_lat="1ns""#,
        r#"sharing_policy="SHARED""#,
    ];
    let options: Vec<_> = options.into_iter().filter(|_| random.bool()).collect();
    let first = random.u32(0..3) * 7;
    format!(
        r#"<zone id="world" routing="Full"><cluster id="c" prefix="n" suffix=".x" speed="1Gf"
           radical="{first}-{}" bw="1GBps" lat="3us" {} {shape}/></zone>"#,
        first + hosts - 1,
        options.join(" ")
    )
}

fn draw(random: &mut Rng, count: usize, most: u32) -> Vec<u32> {
    (0..count).map(|_| random.u32(1..=most)).collect()
}

fn commas(numbers: &[u32]) -> String {
    numbers.iter().map(u32::to_string).collect::<Vec<_>>().join(",")
}

fn shape(topology: &str, parameters: &str) -> String {
    format!(r#"topology="{topology}" topo_parameters="{parameters}""#)
}

#[test]
fn random_clusters_of_each_topology_route_as_in_simgrid() {
    let (simgrid, random) = (Simgrid::new(), &mut Rng::with_seed(7));
    for round in 0..9 {
        let backbone = ["", r#"bb_bw="2GBps" bb_lat="1us""#][round % 2];
        simgrid.compare_text(&cluster(random, 5, backbone), |_, _| true);

        // SimGrid has no route from a host of a torus to itself.
        let sizes: Vec<_> = draw(random, 1 + round % 3, 5).iter().map(|size| size + 1).collect();
        let torus = cluster(random, sizes.iter().product(), &shape("TORUS", &commas(&sizes)));
        simgrid.compare_text(&torus, |from, to| from != to);

        // Above the lowest level, SimGrid's choice among parallel cables is a defect.
        let levels = 1 + round % 3;
        let children: Vec<_> = draw(random, levels, 2).iter().map(|count| count + 2).collect();
        let parents = [vec![1], draw(random, levels - 1, 2)].concat();
        let mut cables = vec![1; levels];
        cables[levels - 1] = random.u32(1..4);
        let lists = [&children, &parents, &cables].map(|list| commas(list)).join(";");
        let tree = shape("FAT_TREE", &format!("{levels};{lists}"));
        simgrid.compare_text(&cluster(random, children.iter().product(), &tree), |_, _| true);

        // Inside a group, SimGrid forgets a chassis other than the first.
        let [groups, chassis, more, nodes] = [3, 3, 2, 2].map(|most| random.u32(1..=most));
        let routers = groups + more - 1;
        let fly = shape("DRAGONFLY", &format!("{groups},2;{chassis},3;{routers},1;{nodes}"));
        let (in_chassis, in_group) = (routers * nodes, chassis * routers * nodes);
        simgrid.compare_text(&cluster(random, groups * in_group, &fly), |from, to| {
            from.0 / in_group != to.0 / in_group || from.0 % in_group < in_chassis
        });
    }
}

/// A connected graph whose edges have one or two links, so that many paths tie.
fn graph(random: &mut Rng, routing: &str) -> String {
    let count = 12;
    let mut body = format!(r#"<zone id="z" routing="{routing}">"#);
    for node in 0..count {
        body += &match node % 3 {
            1 => format!(r#"<router id="n{node}"/>"#),
            _ => format!(r#"<host id="n{node}" speed="1f"/>"#),
        };
    }
    let mut routes = String::new();
    for to in 1..count {
        let neighbours = random.usize(1..4);
        for from in random.choose_multiple(0..to, neighbours) {
            routes += &format!(r#"<route src="n{from}" dst="n{to}">"#);
            for part in 0..random.u32(1..3) {
                let id = format!("l{from}_{to}_{part}");
                body += &format!(r#"<link id="{id}" bandwidth="1GBps" latency="{to}us"/>"#);
                routes += &format!(r#"<link_ctn id="{id}"/>"#);
            }
            routes += "</route>\n";
        }
    }
    body + &routes + "</zone>"
}

#[test]
fn shortest_paths_break_ties_as_in_simgrid() {
    let (simgrid, random) = (Simgrid::new(), &mut Rng::with_seed(3));
    for routing in ["Floyd", "Dijkstra", "DijkstraCache"].repeat(8) {
        simgrid.compare_text(&graph(random, routing), |_, _| true);
    }
}

#[test]
fn nested_zones_with_gateways_and_bypasses_route_as_in_simgrid() {
    let flat = |id: &str| {
        format!(
            r#"<cluster id="{id}" prefix="{id}" suffix="" radical="0-2" speed="1f" bw="1GBps"
                        lat="1us" bb_bw="1GBps" bb_lat="2us" router_id="{id}r"/>"#
        )
    };
    let link = |id: &str| format!(r#"<link id="{id}" bandwidth="1GBps" latency="5us"/>"#);
    let join = |tag: &str, [src, dst, gw_src, gw_dst, link]: [&str; 5]| {
        format!(
            r#"<{tag} src="{src}" dst="{dst}" gw_src="{gw_src}" gw_dst="{gw_dst}">
               <link_ctn id="{link}"/></{tag}>"#
        )
    };
    let star = r#"<zone id="s" routing="Cluster"><cabinet id="k" prefix="s" suffix="" radical="0-1"
        speed="1f" bw="1GBps" lat="3us"/><router id="sr"/>
        <backbone id="spine" bandwidth="1GBps" latency="7us"/></zone>"#;
    let body = [
        r#"<zone id="world" routing="Floyd">"#,
        &["a", "b", "c"].map(flat).concat(),
        star,
        &["ab", "bc", "cs", "short"].map(link).concat(),
        &join("zoneRoute", ["a", "b", "ar", "b0", "ab"]),
        &join("zoneRoute", ["b", "c", "br", "cr", "bc"]),
        &join("zoneRoute", ["c", "s", "cr", "sr", "cs"]),
        &join("bypassZoneRoute", ["a", "s", "ar", "sr", "short"]),
        "</zone>",
    ];
    Simgrid::new().compare_text(&body.concat(), |_, _| true);
}

#[test]
fn simgrids_example_platforms_route_as_in_simgrid() {
    let Some(inputs) = extra_inputs() else { return };
    let simgrid = Simgrid::new();
    let entries = fs::read_dir(inputs.join("public/simgrid/platforms")).unwrap();
    let mut compared = 0;
    for file in entries.map(|entry| entry.unwrap().path()).filter(|path| path.is_file()) {
        compared += match file.file_stem().unwrap().to_str().unwrap() {
            name if name.starts_with("wifi") => 0,
            // Debian's SimGrid is too old for its settings.
            "config" => 0,
            // Three groups of four chassis of ten hosts.
            "cluster_dragonfly" => {
                simgrid.compare(&file, |from, to| from.0 / 40 != to.0 / 40 || from.0 % 40 < 10)
            }
            // In a zone with no routing, SimGrid has no loopback either.
            "small_platform_routing_none" | "cluster_and_one_host" => {
                simgrid.compare(&file, |from, to| from != to)
            }
            _ => simgrid.compare(&file, |_, _| true),
        };
    }
    assert!(compared > 5000, "{compared}");
}

fn links(platform: &Platform, from: u32, to: u32) -> Vec<String> {
    named_route(platform, HostId(from), HostId(to)).unwrap().0
}

fn lone_cluster(hosts: u32, shape: &str) -> Platform {
    let last = hosts - 1;
    load(&format!(r#"<cluster id="c" radical="0-{last}" speed="1f" bw="1" lat="1" {shape}/>"#))
}

#[test]
fn a_dragonfly_route_keeps_its_chassis() {
    let platform = lone_cluster(6, &shape("DRAGONFLY", "1,1;3,1;2,1;1"));
    let green = "green_link_in_chassis_1_between_routers_0_and_1_7_UP";
    assert_eq!(links(&platform, 2, 3)[1..], [green, "local_link_from_router_3_to_node_0_3_DOWN"]);
    let black = "black_link_in_group_0_between_chassis_1_and_2_blade_1_14_UP";
    assert_eq!(links(&platform, 2, 5)[1..3], [green, black]);
}

#[test]
fn the_sender_alone_picks_among_parallel_cables_downwards() {
    let platform = lone_cluster(4, &shape("FAT_TREE", "2;2,2;1,1;2,2"));
    assert_eq!(links(&platform, 0, 3)[2..], ["link_from_6_5_10_DOWN", "link_from_3_6_6_DOWN"]);
    assert_eq!(links(&platform, 1, 3)[2..], ["link_from_6_5_11_DOWN", "link_from_3_6_7_DOWN"]);
}

#[test]
fn a_host_of_a_torus_reaches_itself_by_the_global_loopback() {
    assert_eq!(links(&lone_cluster(4, &shape("TORUS", "2,2")), 1, 1), ["__loopback__"]);
}
