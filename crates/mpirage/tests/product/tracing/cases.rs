//! Each use of MPI whose trace or timeline SimGrid gets wrong. `cases.c` makes them.

use super::{Dump, EVERYTHING};
use crate::replay::PLAIN;
use crate::support::{HOSTINGS, Scratch, assert_close};

const FROM_TWO: &[&str] = &["1 0 800000", "2 0 800000"];
const BOTH_WAYS: &[&str] = &["0 1 800000", "1 0 800000"];

/// A case, the start of a line that its trace holds, and its point-to-point messages.
#[rustfmt::skip]
const CASES: &[(&str, &str, &[&str])] = &[
    ("derived", "0 send 1 7 800000 d400000", &["0 1 800000"]),
    ("same-tag-on-two-communicators", "2 recv 1 7 100000 0 comm=2", &["0 2 4", "0 2 800000"]),
    ("waitsome", "0 waitsome req=0,1 got=1", FROM_TWO),
    ("waitany", "0 waitany req=0,1 got=1", FROM_TWO),
    ("testany", "0 testany req=0", FROM_TWO),
    ("testsome", "0 testsome req=0", FROM_TWO),
    ("testall", "0 testall req=0,1", FROM_TWO),
    ("waitall-on-part", "0 waitall req=1", FROM_TWO),
    ("test-then-wait", "0 test req=0", &["1 0 800000", "1 0 800000"]),
    ("sleeps", "3 sleep 0.123456789", &[]),
    ("sendrecv-with-tags", "0 sendrecv 100000 1 100000 1 0 0 tags=3:4", BOTH_WAYS),
    ("halo-edge", "0 sendrecv 100000 1 100000 null", &["0 1 800000", "1 2 800000", "2 3 800000"]),
    ("wildcards", "0 irecv any 7 100000 0 req=0 got=3:7", &["2 0 800000", "3 0 800000"]),
    ("null-peer", "2 send null 7", &[]),
    ("cancel", "0 irecv 1 7 100000 0 req=0 got=none", &["1 0 800000"]),
    ("probe", "0 probe any 7 got=1:7", &["1 0 800000"]),
    ("send-modes", "0 ssend 1 7 1 0", &["0 1 8", "0 1 800000"]),
    ("persistent", "1 startall req=0,1", &["0 1 800000", "0 1 800000", "1 0 800000", "1 0 800000"]),
    ("split-collective", "1 bcast 100000 0 0 comm=2", &[]),
    ("vector-on-some", "3 allgatherv 3000 [3000,4000] 0 0 inplace=yes comm=2", &[]),
    ("reduce-scatter-block", "0 reduce_scatter_block 100000 0 0 op=sum", &[]),
    ("gather-without-count", "0 gather 100000 100000 1 0 0", &[]),
    ("non-blocking", "0 iallreduce 100000 0 0 op=sum req=0", &[]),
    ("classic", "1 compute 0.30000000000000004", &[]),
    ("one-sided", "0 put 1 800000 0 comm=2", &["0 1 800000", "2 0 40"]),
    ("file", "2 file_write_at_all 800000 comm=2", &[]),
];

/// The options of a run of `cases.c`.
pub fn four_ranks() -> String {
    format!("-n 4 --compute off {PLAIN}")
}

#[test]
fn each_case_replays_to_its_time_and_has_one_link_for_each_message() {
    let scratch = Scratch::new();
    scratch.compile("tracing/cases.c");
    for (case, line, messages) in CASES {
        println!("{case}");
        let outputs = "--trace t --paje run.paje --cfg tracing/smpi/display-sizes:yes";
        let time = scratch.time("run", &format!("{} {outputs} ./program {case}", four_ranks()));
        let trace = scratch.read("t");
        assert!(trace.contains(&format!("\n{line}")), "no `{line}` in:\n{trace}");
        assert_eq!(Dump::of(&scratch, "run.paje").messages(), *messages);

        let outputs = format!("{EVERYTHING} --cfg tracing/smpi/group:yes --paje replay.paje");
        assert_close(scratch.time("replay", &format!("{PLAIN} {outputs} t")), time, 1e-12);
        Dump::of(&scratch, "replay.paje").assert_adds_up(&scratch.json("summary.json"));
    }
}

#[test]
fn a_call_that_is_rejected_leaves_nothing() {
    let scratch = Scratch::new();
    let run = format!("run {} --trace t --paje p ./program rejected", four_ranks());
    scratch.compile("tracing/cases.c").mpirage(&run).success();
    for text in [scratch.read("t"), scratch.read("p").to_lowercase()] {
        assert!(text.contains("finalize") && !text.contains("send") && !text.contains("bcast"));
    }
}

#[test]
fn a_crash_leaves_a_valid_timeline_up_to_it() {
    let scratch = Scratch::new();
    scratch.compile("tracing/cases.c");
    for hosting in HOSTINGS {
        let outputs = format!("--paje {hosting} --cfg tracing/smpi/display-sizes:yes");
        let run = format!("run {} --hosting {hosting} {outputs} ./program crash", four_ranks());
        scratch.mpirage(&run).fails_with(139, &["rank 0"]);
        let dump = Dump::of(&scratch, hosting);
        assert_eq!(dump.messages(), ["2 0 800000"]);
        assert_eq!(dump.select("State", &["rank-3", "PMPI_Barrier"], &[4]), ["0.802016000"]);
    }
}
