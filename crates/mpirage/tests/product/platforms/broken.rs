//! A broken file gets its line, the cause and a fix.

use super::document;
use crate::support::Scratch;

const PAIR: &str = r#"<zone id="lab" routing="Full">
<host id="alpha" speed="1Gf"/>
<host id="beta" speed="1Gf"/>
<link id="backbone" bandwidth="1GBps" latency="1us"/>
<route src="alpha" dst="beta"><link_ctn id="backbone"/></route>
</zone>"#;
const CLUSTER: &str =
    r#"<cluster id="c" prefix="n" radical="0-15" speed="1Gf" bw="1GBps" lat="1us" core="2"/>"#;

fn scratch() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("trace", "0 send 1 0 8\n1 recv 0 0 8\n");
    scratch
}

#[track_caller]
fn assert_refused(platform: &str, line: u32, phrase: &str) {
    let replay = scratch().write("p.xml", platform).mpirage("replay --platform p.xml trace");
    replay.fails_with(1, &[&format!("error: p.xml:{line}:"), phrase, "\n help: "]);
}

#[test]
fn faults_of_hosts_links_and_routes() {
    let back = r#"</route><route src="beta" dst="alpha"><link_ctn id="backbone"/></route>"#;
    for (old, new, line, phrase) in [
        ("<link_ctn id=\"back", "<link_ctn id=\"bak", 7, "did you mean `backbone`?"),
        ("dst=\"beta", "dst=\"bta", 7, "did you mean `beta`?"),
        ("bandwidth=", "bandwith=", 6, "did you mean `bandwidth`?"),
        ("<host id=\"beta", "<hots id=\"beta", 5, "did you mean `host`?"),
        ("Full", "Flody", 3, "did you mean `Floyd`?"),
        ("Full", "Wifi", 3, "Wi-Fi is not supported"),
        ("1GBps", "0GBps", 6, "is zero"),
        ("1GBps", "-1GBps", 6, "negative"),
        ("1GBps", "NaN", 6, "not a bandwidth"),
        ("1GBps", "1e999Bps", 6, "too large"),
        ("1GBps", "1,5GBps", 6, "decimal mark"),
        ("1GBps", "1gbps", 6, "bits or bytes"),
        ("1us", "inf", 6, "not a time"),
        ("1us", "1Gbps", 6, "the unit `Gbps` is unknown"),
        ("1Gf", "0f", 4, "is zero"),
        ("1Gf", "2,5Gf", 4, "one speed or a list"),
        (" speed=\"1Gf\"", "", 4, "lacks `speed`"),
        ("1Gf\"", "1Gf\" pstate=\"1\"", 4, "no pstate `1`"),
        ("1Gf\"", "1Gf\" core=\"0\"", 4, "not a number of cores"),
        ("1Gf\"", "1Gf\" speed_file=\"gone\"", 4, "cannot find the profile `gone`"),
        ("id=\"beta", "id=\"alpha", 5, "`alpha` is declared twice"),
        ("</route>", back, 7, "declared twice"),
        ("1us\"", "1us\" sharing_policy=\"SPLITDUPLEX\"", 7, "say which way"),
        ("<link_ctn id=\"backbone\"/>", "", 7, "has no link"),
        ("<route src=\"alpha\"", "<route src=\"beta\"", 3, "no route from `alpha` to `beta`"),
        ("</zone>", "<include file=\"x\"/></zone>", 8, "<include> is not supported"),
        ("</route>", "", 8, "malformed XML"),
    ] {
        assert_refused(&document(&PAIR.replace(old, new)), line, phrase);
    }
}

#[test]
fn faults_of_clusters() {
    for (old, new, phrase) in [
        ("core=\"2\"", r#"topology="TORUS" topo_parameters="4,3""#, "has 12 hosts"),
        ("core=\"2\"", r#"topology="FAT_TREE" topo_parameters="2;4,8;1,2;1,2""#, "has 32 hosts"),
        ("core=\"2\"", r#"topology="FAT_TREE" topo_parameters="2;4,4;1;1""#, "fat tree"),
        ("core=\"2\"", r#"topology="DRAGONFLY" topo_parameters="4,1;2,1;2,1;1""#, "4 routers"),
        ("core=\"2\"", r#"topology="TORUS""#, "lacks `topo_parameters`"),
        ("core=\"2\"", r#"bb_lat="1us""#, "bandwidth is zero"),
        ("0-15", "15-0", "runs backwards"),
        ("0-15", "0-9,5-12", "`n5` is declared twice"),
        ("0-15", "0..15", "not a number or a range"),
    ] {
        assert_refused(&document(&CLUSTER.replace(old, new)), 3, phrase);
    }
}

#[test]
fn faults_of_the_whole_file() {
    let whole = document(PAIR);
    assert_refused("", 1, "is empty");
    assert_refused("alpha\nbeta\n", 1, "is not XML");
    assert_refused(&whole[..whole.find("<route").unwrap()], 6, "ends before </platform>");
    assert_refused(&whole.replace("4.1", "3"), 2, "version 3 is not supported");
    assert_refused(&document(""), 2, "has no host");
    scratch().mpirage("replay --platform gone.xml trace").fails_with(1, &["gone.xml", "No such"]);
}

#[test]
fn faults_of_hostfiles() {
    for (hostfile, line, phrase) in [
        ("n0\nn16\n", 2, "its hosts go from `n0` to `n15`"),
        ("n0\n\nm1\n", 3, "did you mean `n1`?"),
        ("n0:0\n", 1, "not a number of slots"),
        ("n0 slots=many\n", 1, "not a number of slots"),
        ("n0 slot=4\n", 1, "did you mean `slots`?"),
        ("n0:2 slots=4\n", 1, "both 2 and 4"),
        ("n0 n1\n", 1, "one host a line"),
        ("# nothing\n", 1, "names no host"),
    ] {
        let scratch = scratch();
        scratch.write("p.xml", document(CLUSTER)).write("hosts", hostfile);
        let replay = scratch.mpirage("replay --platform p.xml --hostfile hosts trace");
        replay.fails_with(1, &[&format!("error: hosts:{line}:"), phrase, "\n help: "]);
    }
}

#[test]
fn faults_of_profiles() {
    for (profile, line, phrase) in [
        ("0 1\n2 half\n", 2, "`half` is not a finite number"),
        ("2 1\n1 1\n", 2, "back in time"),
        ("0 -1\n", 1, "negative"),
        ("0 1\n5 2\nPERIODICITY 3\n", 3, "restarts before its last event"),
        ("0 1\nLOOPAFTER 0\n", 2, "without letting time pass"),
    ] {
        let scratch = scratch();
        let platform = document(&PAIR.replace("1us\"", "1us\" bandwidth_file=\"rates\""));
        let check =
            scratch.write("p.xml", platform).write("rates", profile).mpirage("platform p.xml");
        check.fails_with(1, &[&format!("error: rates:{line}:"), phrase, "\n help: "]);
    }
}

#[test]
fn faults_of_one_line_platforms() {
    for (line, phrase) in [
        ("fatree:nodes=8", "did you mean `fattree`?"),
        ("flat:node=8", "did you mean `nodes`?"),
        ("flat:bw=1Gbps", "has no size"),
        ("flat:nodes=8,bw=fast", "not a bandwidth"),
        ("fattree:nodes=10,leaf=4", "does not divide"),
        ("torus:nodes=8,dims=3x3", "gives 9 nodes"),
    ] {
        scratch().mpirage(&format!("platform {line}")).fails_with(2, &[phrase, "\n help: "]);
    }
}
