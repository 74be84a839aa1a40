//! Files and units as people really write them give the result of clean ones.

use mpirage_platform::{Source, units};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::{DOCTYPE, document};
use crate::support::{Finished, MPIRAGE, Scratch, assert_close};

const BODY: &str = r#"<config><prop id="network/model" value="raw"/></config>
<zone id="lab" routing="Full">
  <host id="nœud-1" speed="1Gf"/>
  <host id="b" speed="2Gf"/>
  <link id="cable" bandwidth="1MBps" latency="1ms"/>
  <route src="nœud-1" dst="b"><link_ctn id="cable"/></route>
</zone>"#;
const HOSTS: &str = "b\nnœud-1\n";
const TRACE: &str = "0 compute 1e9\n0 send 1 0 999984\n1 recv 0 0 999984\n";
/// Half a second on `b`, the latency, and 1 MB with its envelope.
const TIME: f64 = 0.5 + 1e-3 + 1.0;

#[track_caller]
fn assert_clean(platform: impl AsRef<[u8]>, hostfile: impl AsRef<[u8]>) {
    let scratch = Scratch::new();
    let (xml, hosts) = ("mes données/a b.xml", "mes données/hôtes");
    scratch.write(xml, platform).write(hosts, hostfile).write("trace", TRACE);
    let mut replay = scratch.command(MPIRAGE);
    replay.args(["replay", "--summary", "s", "--platform", xml, "--hostfile", hosts, "trace"]);
    Finished::of(&mut replay).success();
    assert_close(scratch.json("s")["simulated_time"].as_f64().unwrap(), TIME, 1e-12);
}

/// The ways in which an editor saves the same text.
fn as_saved(text: &str) -> [Vec<u8>; 7] {
    let utf16 = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    [
        text.replace('\n', "\r\n").into(),
        text.replace('\n', "\r").into(),
        format!("\u{feff}{text}").into(),
        text.replace("\" ", "\"\t").replace('\n', " \t\n\t").into(),
        format!("\n\n{}", text.replace('\n', "\n\n")).into(),
        text.trim_end().into(),
        utf16,
    ]
}

#[test]
fn line_ends_marks_and_blanks_change_nothing() {
    let clean = format!("<?xml version='1.0'?>\n{}", document(BODY));
    for (platform, hostfile) in as_saved(&clean).into_iter().zip(as_saved(HOSTS)) {
        assert_clean(platform, hostfile);
    }
}

#[test]
fn xml_may_be_written_loosely() {
    let clean = document(BODY);
    let link = r#"<link id="cable" bandwidth="1MBps" latency="1ms"/>"#;
    for platform in [
        clean.replace(DOCTYPE, ""),
        clean.replace("https://simgrid.org", "http://simgrid.gforge.inria.fr/simgrid"),
        clean.replace(r#" version="4.1""#, ""),
        clean.replace("4.1", "4").replace("zone", "AS"),
        clean.replace(r#"<zone id="lab" routing="Full">"#, "").replace("</zone>", ""),
        clean.replace("<host id", "<HOST ID").replace("Full", "FULL").replace("speed", "Speed"),
        clean.replace("<link ", "<!-- <link id='old'/> --><link ").replace('"', "'"),
        clean.replace(link, "").replace("</zone>", &format!("{link}</zone>")),
        clean.replace("1MBps", " 8 Mb/s ").replace("2Gf", "2GF").replace("1ms", "1000 µs"),
        clean.replace("dtd\">", "dtd\" [<!ENTITY rate '1MBps'>]>").replace("\"1MBps", "\"&rate;"),
    ] {
        assert_clean(platform, HOSTS);
    }
}

#[test]
fn hostfiles_of_simgrid_mpich_and_open_mpi_are_read() {
    for hostfile in [
        "# two hosts\nb # the fast one\nnœud-1\n",
        "b:1\nnœud-1:4\n",
        "b slots=1\nnœud-1 slots = 4 max-slots=8\n",
        "B SLOTS=1\nNŒUD-1\n",
    ] {
        assert_clean(document(BODY), hostfile);
    }
}

#[test]
fn units_have_their_usual_spellings() {
    let rates = "100Gbps,100 Gbps,100Gb/s,100 Gbit/s,100gbit/s,12.5GBps,12.5 GB/s,1.25e10,1e8Kbps";
    for rate in rates.split(',') {
        assert_eq!(units::bandwidth(rate).unwrap().0, 12.5e9, "{rate}");
    }
    assert_eq!(units::bandwidth("2KiBps").unwrap().0, 2048.0);
    assert_eq!(units::bandwidth("1EBps").unwrap().0, 1e18);
    for speed in ["10Gf", "10GF", "10 GFlops", "10gigaflops", "10 GFLOP/s", "1e10", "1E4Mf"] {
        assert_eq!(units::speed(speed).unwrap().0, 1e10, "{speed}");
    }
    for time in ["2m", "120", "120 s", "1.2e5ms", "1.2E8 US", "1.2e11ns"] {
        assert_close(units::time(time).unwrap().0, 120.0, 1e-15);
    }
    assert_eq!(units::size("5GiB").unwrap().0, 5 << 30);
}

#[test]
fn a_unit_whose_case_hides_bits_or_bytes_is_refused() {
    for rate in ["100gbps", "100GBPS", "100 gb/s", "100 GB/S"] {
        let error = units::bandwidth(rate).unwrap_err().to_string();
        assert!(error.contains("may mean bits or bytes"), "{error}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn a_one_line_platform_of_any_size_has_the_hosts_that_it_names(
        kind in "flat|fattree|torus|dragonfly",
        nodes in prop_oneof![1..200_usize, 1..9000_usize],
        cores in 1..200_u64,
    ) {
        let line = format!("{kind}:nodes={nodes},cores={cores}");
        let platform = Source::one_line(&line).and_then(|source| source.load()).unwrap();
        prop_assert_eq!(platform.host_count(), nodes);
        prop_assert_eq!(platform.core_count(), nodes as u64 * cores);
    }

    #[test]
    fn the_built_in_cluster_has_a_core_for_each_rank(ranks in 1..=1_u32 << 24, shift in 0..24_u32) {
        let ranks = u32::max(ranks >> shift, 1);
        prop_assert!(Source::built_in(ranks).load().unwrap().core_count() >= u64::from(ranks));
    }
}
