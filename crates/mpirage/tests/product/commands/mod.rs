//! The command line: options, outputs, other launchers' flags, and sweeps.

mod examples;
mod launchers;
mod options;
mod outputs;
mod slurm;
mod slurm_cluster;
mod sweeps;

use std::fs;
use std::thread::sleep;
use std::time::{Duration, Instant};

use crate::support::{Scratch, repository_file};

/// Two hosts of 1 Gflop/s, joined by 1 MB/s and 1 ms. Its model has no factors.
const PAIR: &str = r#"<?xml version="1.0"?>
<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<platform version="4.1">
  <config><prop id="network/model" value="raw"/></config>
  <zone id="pair" routing="Full">
    <host id="a" speed="1Gf"/>
    <host id="b" speed="1Gf"/>
    <link id="cable" bandwidth="1MBps" latency="1ms"/>
    <route src="a" dst="b"><link_ctn id="cable"/></route>
  </zone>
</platform>
"#;

/// Rank 0 computes for a second, then sends 1 MB with its 16-byte envelope.
const SEND: &str = "0 init\n1 init\n0 compute 1e9\n0 send 1 0 999984\n1 recv 0 0 999984\n\
                    0 finalize\n1 finalize\n";
const DEADLOCK: &str = "0 init\n1 init\n0 compute 1e9\n0 recv 1 0 8\n1 recv 0 0 8\n\
                        0 finalize\n1 finalize\n";

/// The time of `SEND` on `PAIR`, with each quantity multiplied by a factor.
fn send_time(speed: f64, latency: f64, bandwidth: f64) -> f64 {
    1.0 / speed + 1e-3 * latency + 1.0 / bandwidth
}

/// A folder with `pair.xml` and `send.trace`.
fn with_pair() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("pair.xml", PAIR).write("send.trace", SEND);
    scratch
}

/// Adds `./ring`, built from the example.
fn add_ring(scratch: &Scratch) {
    fs::copy(repository_file("examples/ring.c"), scratch.path("ring.c")).unwrap();
    scratch.mpirage("cc ring.c -o ring").success();
}

fn add_script(scratch: &Scratch, name: &str, body: &str) {
    scratch.write_executable(name, &format!("#!/bin/sh\n{body}\n"));
}

fn files_in(scratch: &Scratch) -> Vec<String> {
    let entries = fs::read_dir(scratch.path(".")).unwrap();
    let mut names: Vec<_> =
        entries.map(|entry| entry.unwrap().file_name().display().to_string()).collect();
    names.sort();
    names
}

/// One column of a CSV file.
fn column(scratch: &Scratch, file: &str, heading: &str) -> Vec<String> {
    let mut reader = csv::Reader::from_path(scratch.path(file)).unwrap();
    let index = reader.headers().unwrap().iter().position(|name| name == heading).unwrap();
    reader.records().map(|record| record.unwrap()[index].to_owned()).collect()
}

#[track_caller]
fn wait_until(what: &str, mut holds: impl FnMut() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < Duration::from_secs(120), "waited in vain until {what}");
        sleep(Duration::from_millis(50));
    }
}
