//! Loops that poll.

use crate::support::{Scratch, assert_close};

fn platform(gigabytes_a_second: u32) -> String {
    format!("--platform flat:nodes=2,cores=1,speed=1Gf,lat=0s,bw={gigabytes_a_second}GBps")
}

fn record(scratch: &Scratch, bandwidth: u32, flops: u32) -> (f64, String) {
    let options = format!("-n 2 --compute off {} --trace t ./program {flops}", platform(bandwidth));
    (scratch.time("run", &options), scratch.read("t"))
}

#[test]
fn a_loop_that_only_polls_is_recorded_once_and_follows_the_network() {
    let scratch = Scratch::new();
    scratch.compile("tracing/polling.c");
    let ((_, short), (_, long)) = (record(&scratch, 100, 0), record(&scratch, 1, 0));
    assert!(long.lines().count() < 25 && long.lines().count().abs_diff(short.lines().count()) < 2);
    for bandwidth in [1, 10] {
        let time = scratch.time("replay", &format!("{} t", platform(bandwidth)));
        assert_close(time, 2e-3 / f64::from(bandwidth), 0.01);
    }
}

#[test]
fn work_between_polls_stays_as_compute() {
    let scratch = Scratch::new();
    let (time, trace) = record(scratch.compile("tracing/polling.c"), 1, 100_000);
    assert!(trace.matches("0 compute 100000").count() >= 20);
    assert_close(scratch.time("replay", &format!("{} t", platform(100))), time, 0.01);
}
