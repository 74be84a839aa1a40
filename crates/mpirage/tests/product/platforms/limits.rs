//! Input past a limit is refused before it costs memory, and input below it costs what it needs.

use std::fs::File;

use mpirage_base::limits;

use super::document;
use crate::support::{Finished, MPIRAGE, Scratch};

/// Runs mpirage with at most 100 MB of data.
fn in_little_memory(scratch: &Scratch, arguments: &str) -> Finished {
    let mut limited = scratch.command("prlimit");
    Finished::of(limited.args(["--data=100000000", MPIRAGE]).args(arguments.split(' ')))
}

fn cluster(attributes: &str) -> String {
    document(&format!(r#"<cluster id="c" prefix="n" speed="1f" bw="1" lat="0" {attributes}/>"#))
}

#[test]
fn xml_past_a_limit_is_refused() {
    let zones = (0..100_000).map(|zone| format!(r#"<zone id="z{zone}" routing="Full">"#));
    let entity = |name: usize| format!("<!ENTITY e{name} 'x'>");
    let with_entities = |entities: &str, body: &str| {
        format!("<!DOCTYPE platform [{entities}]><platform>{body}</platform>")
    };
    let wide = r#"radical="0-3" topology="FAT_TREE" topo_parameters="2;2,2;9999,9999;9999,9""#;
    for (platform, phrase) in [
        (cluster(r#"radical="0-2000000000""#), "16777216 hosts"),
        (cluster(r#"radical="0" topology="TORUS" topo_parameters="9999,9999""#), "16777216 hosts"),
        (cluster(wide), "134217728 links"),
        (document(&zones.collect::<String>()), "64 levels"),
        (document(&format!(r#"<host id="{}" speed="1f"/>"#, "n".repeat(256))), "255 bytes"),
        (with_entities(&(0..300).map(entity).collect::<String>(), ""), "256 XML entities"),
        (with_entities("<!ENTITY a 'x'><!ENTITY b '&a;&a;'>", "&b;"), "other entities"),
        (with_entities(&format!("<!ENTITY a '{:9999}'>", 0), &"&a;".repeat(9999)), "16 MiB"),
    ] {
        let scratch = Scratch::new();
        let check = in_little_memory(scratch.write("p.xml", platform), "platform p.xml");
        check.fails_with(1, &["p.xml:", "limit", phrase]);
    }
}

#[test]
fn files_and_rank_counts_past_a_limit_are_refused() {
    let scratch = Scratch::new();
    scratch.write("hosts", "node-0:4000000000\n").write("trace", "0 init\n");
    File::create(scratch.path("huge")).unwrap().set_len(limits::PLATFORM_BYTES + 1).unwrap();
    for (arguments, status, phrase) in [
        ("platform huge", 1, "limit of 256 MiB"),
        ("replay --hostfile huge trace", 1, "limit of 256 MiB"),
        ("platform /dev/zero", 1, "limit of 32 MiB"),
        ("replay --cfg tracing/comment-file:/dev/zero trace", 2, "limit of 32 MiB"),
        ("platform flat:nodes=2000000000", 2, "limit of 16777216 hosts"),
        ("run --hostfile hosts true", 2, "limit of 16777216"),
        ("run -n 16777217 true", 2, "from 1 to 16777216"),
    ] {
        in_little_memory(&scratch, arguments).fails_with(status, &[phrase]);
    }
}

#[test]
fn the_largest_clusters_cost_no_memory_of_their_own() {
    let scratch = Scratch::new();
    for kind in ["flat", "fattree", "torus"] {
        let check = in_little_memory(&scratch, &format!("platform {kind}:nodes=8388608"));
        check.fails_with(0, &["8388608 hosts"]);
    }
}
