//! What the rarer tags and attributes do to the time, worked out by hand.

use super::document;
use crate::support::{Finished, Scratch, assert_close};

/// Its model has no factors.
const PAIR: &str = r#"<config><prop id="network/model" value="raw"/></config>
<zone id="z" routing="Full">
<host id="a" speed="1Gf"></host><host id="b" speed="1Gf"/>
<link id="l" bandwidth="1MBps" latency="1ms"/>
<route src="a" dst="b"><link_ctn id="l"/></route>
</zone>"#;
/// Rank 0 computes 4 Gflop, then sends 2 MB with its envelope.
const TRACE: &str = "0 compute 4e9\n0 send 1 0 1999984\n1 recv 0 0 1999984\n";
const ON_HOST: &str = "></host>";
const ON_LINK: &str = "/>\n<route";

fn changed(old: &str, new: &str, profile: &str) -> Scratch {
    assert!(PAIR.contains(old));
    let scratch = Scratch::new();
    scratch.write("site/p.xml", document(&PAIR.replace(old, new))).write("trace", TRACE);
    scratch.write("site/profile", profile);
    scratch
}

fn with_profile(place: &str, attribute: &str, profile: &str) -> Scratch {
    changed(place, &format!(r#" {attribute}="profile"{place}"#), profile)
}

#[track_caller]
fn assert_time(scratch: &Scratch, expected: f64) {
    assert_close(scratch.time("replay", "--platform site/p.xml trace"), expected, 1e-9);
}

fn replay(scratch: &Scratch) -> Finished {
    scratch.mpirage("replay --platform site/p.xml trace")
}

#[test]
fn a_host_runs_in_its_pstate() {
    let scratch = changed(r#""1Gf">"#, r#""1Gf,4Gf,8Gf" pstate="1">"#, "");
    assert_time(&scratch, 1.0 + 1e-3 + 2.0);
}

#[test]
fn a_host_has_its_own_overheads() {
    let overhead = r#"><prop id="smpi/os" value="0:0.25:0"/></host>"#;
    let scratch = changed(ON_HOST, overhead, "");
    scratch.write("trace", "0 send 1 0 984\n1 recv 0 0 984\n1 send 0 0 984\n0 recv 1 0 984\n");
    assert_time(&scratch, 0.25 + 2.0 * (1e-3 + 1e-3));
}

#[test]
fn profiles_change_speed_bandwidth_and_latency_on_the_way() {
    assert_time(&with_profile(ON_HOST, "speed_file", "1 0.5\n"), 1.0 + 6.0 + 1e-3 + 2.0);
    // Each period of 2 s gives 1.5 Gflop.
    let periodic = with_profile(ON_HOST, "speed_file", "0 1\n1 0.5\nPERIODICITY 2\n");
    assert_time(&periodic, 5.0 + 1e-3 + 2.0);
    assert_time(&with_profile(ON_LINK, "bandwidth_file", "5.001 5e5\n"), 5.001 + 2.0);
    assert_time(&with_profile(ON_LINK, "latency_file", "3 0.5\n"), 4.0 + 0.5 + 2.0);
}

#[test]
fn a_message_gains_nothing_from_bandwidth_that_comes_after_its_start() {
    let scratch = with_profile(ON_LINK, "bandwidth_file", "5 4e6\n");
    scratch.write("trace", TRACE.replace("4e9", "2e9").repeat(2));
    assert_time(&scratch, 2.0 * (2.0 + 1e-3) + 2.0 + 0.5);
    scratch.write("trace", TRACE);
    assert_time(&scratch, 4.0 + 1e-3 + 2.0);
}

#[test]
fn a_profile_may_stand_in_the_platform_or_along_the_path() {
    let inline = r#"<trace id="t" periodicity="-1">0 2</trace>
                    <trace_connect kind="SPEED" trace="t" element="a"/></zone>"#;
    assert_time(&changed("</zone>", inline, ""), 2.0 + 1e-3 + 2.0);
    let scratch = changed(ON_HOST, r#" speed_file="fast"></host>"#, "");
    scratch.write("elsewhere/fast", "0 2\n");
    let time = scratch.time("replay", "--platform site/p.xml --cfg path:elsewhere trace");
    assert_close(time, 2.0 + 1e-3 + 2.0, 1e-9);
}

#[test]
fn a_failure_stops_the_run_only_if_it_hits_something() {
    replay(&with_profile(ON_HOST, "state_file", "3 0\n")).fails_with(1, &["`a`", "3 s"]);
    replay(&with_profile(ON_LINK, "state_file", "5 0\n")).fails_with(1, &["`l`", "5 s"]);
    assert_time(&with_profile(ON_LINK, "state_file", "1 0\n2 1\n9 0\n"), 4.0 + 1e-3 + 2.0);
}

#[test]
fn a_bypass_holds_in_one_direction() {
    let bypass = r#"<link id="quick" bandwidth="2MBps" latency="0"/>
        <bypassRoute src="a" dst="b"><link_ctn id="quick"/></bypassRoute></zone>"#;
    let scratch = changed("</zone>", bypass, "");
    scratch.write("trace", format!("{TRACE}1 send 0 0 1999984\n0 recv 1 0 1999984\n"));
    assert_time(&scratch, 4.0 + 1.0 + 1e-3 + 2.0);
}

#[test]
fn peers_are_as_far_apart_as_their_coordinates() {
    let zone = r#"<zone id="v" routing="Vivaldi">
        <peer id="a" coordinates="0 0 1" speed="1Gf" bw_in="1Bps" bw_out="4MBps"/>
        <peer id="b" coordinates="3 4 -2" speed="1Gf" bw_in="2MBps" bw_out="1Bps"/></zone>"#;
    let scratch = changed(&PAIR[PAIR.find("<zone").unwrap()..], zone, "");
    assert_time(&scratch, 4.0 + (5.0 + 1.0 + 2.0) * 1e-3 + 1.0);
}

#[test]
fn hosts_with_coordinates_and_no_links_have_no_bandwidth_to_wait_for() {
    let zone = r#"<zone id="v" routing="Vivaldi"><host id="a" coordinates="0 0 0" speed="1Gf"/>
        <host id="b" coordinates="3 4 0" speed="1Gf"/></zone>"#;
    let scratch = changed(&PAIR[PAIR.find("<zone").unwrap()..], zone, "");
    let time = scratch.time("replay", "--platform site/p.xml --cfg network/model:CM02 trace");
    assert_close(time, 4.0 + 5e-3, 1e-12);
}

#[test]
fn a_one_line_fat_tree_is_as_narrow_as_its_taper() {
    let scratch = Scratch::new();
    let lines =
        (0..4).map(|at| format!("{at} send {0} 0 999984\n{0} recv {at} 0 999984\n", at + 4));
    scratch.write("trace", lines.collect::<String>());
    for taper in [1, 2, 4] {
        let tree = format!("fattree:nodes=8,leaf=4,taper={taper},cores=1,bw=1MBps,lat=1ms");
        let time = scratch.time("replay", &format!("--platform {tree} trace"));
        assert_close(time, 4e-3 + f64::from(taper), 1e-9);
    }
}
