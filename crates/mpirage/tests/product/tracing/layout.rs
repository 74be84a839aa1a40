//! Traces in SimGrid's layout, replayed by SimGrid.

use crate::differential::simgrid_time;
use crate::support::{Scratch, assert_close};

const CLUSTER: &str = r#"<?xml version="1.0"?>
<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<platform version="4.1">
  <cluster id="c" prefix="n" suffix="" radical="0-3" speed="1Gf" bw="1GBps" lat="10us"/>
</platform>
"#;
const MODEL: &str = "--mpi smpi --platform platform.xml --hostfile hosts.txt";

fn with_cases() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("platform.xml", CLUSTER).write("hosts.txt", "n0\nn1\nn2\nn3\n");
    scratch.compile("tracing/cases.c");
    scratch
}

fn run(case: &str) -> String {
    format!("-n 4 --compute off {MODEL} --simgrid-trace trace.txt ./program {case}")
}

#[test]
fn simgrid_replays_to_the_time_of_the_run() {
    let scratch = with_cases();
    let cases = "classic derived waitany waitall-on-part test-then-wait sleeps sendrecv-with-tags \
                 halo-edge wildcards null-peer cancel persistent reduce-scatter-block \
                 gather-without-count";
    for case in cases.split(' ') {
        println!("{case}");
        let time = scratch.time("run", &run(case));
        assert_close(simgrid_time(&scratch, 4, &[]), time, 1e-6);
        assert_close(scratch.time("replay", &format!("{MODEL} trace.txt")), time, 1e-12);
    }
}

#[test]
fn a_basic_type_is_a_count_and_an_id_and_any_other_is_bytes() {
    let scratch = with_cases();
    for (case, line) in [("derived", "0 send 1 7 800000 6"), ("wildcards", "0 irecv 3 7 100000 0")]
    {
        scratch.time("run", &run(case));
        let first = scratch.read(scratch.read("trace.txt").lines().next().unwrap());
        assert!(first.starts_with(&format!("0 init\n{line}\n")), "{first}");
    }
}

#[test]
fn communicators_still_keep_messages_apart() {
    let scratch = with_cases();
    let finished = scratch.mpirage(&format!("run {}", run("same-tag-on-two-communicators")));
    finished.fails_with(0, &["warning: ", "cost of MPI_Comm_split"]);
    // The large message leaves only after the sleep; the factors are those of SimGrid's model.
    let large = 20e-6 * 11.6436 + 800_016.0 / (0.940694 * 1e9);
    assert_close(simgrid_time(&scratch, 4, &[]), 1.0 + large, 1e-4);
}

#[test]
fn a_call_that_the_layout_cannot_hold_fails_by_name() {
    let scratch = with_cases();
    for (case, function) in [
        ("split-collective", "MPI_Bcast"),
        ("non-blocking", "MPI_Iallreduce"),
        ("one-sided", "MPI_Win_fence"),
    ] {
        scratch
            .mpirage(&format!("run {}", run(case)))
            .fails_with(1, &[function, "cases.c:", "--trace"]);
        assert!(!scratch.path("trace.txt").exists() && !scratch.path("trace.txt_files").exists());
    }
}
