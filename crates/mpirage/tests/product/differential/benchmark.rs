//! The benchmark's cases, against the answers that SimGrid 4.1 gave.

use std::collections::HashMap;

use crate::support::{Finished, Scratch, assert_close, repository_file};

const FILES: &str = "--mpi smpi --platform platform.xml --hostfile hosts.txt";

/// The row that starts with `name`, by column.
fn row(table: &str, name: &str) -> HashMap<String, String> {
    let text = std::fs::read_to_string(repository_file("bench/cases").join(table)).unwrap();
    let mut lines = text.lines().filter(|line| !line.starts_with('#'));
    let cells = |line: &str| line.split('\t').map(String::from).collect::<Vec<_>>();
    let header = cells(lines.next().unwrap());
    header.into_iter().zip(lines.map(cells).find(|row| row[0] == name).unwrap()).collect()
}

fn generate(workload: [&str; 4], options: &str) -> Scratch {
    let scratch = Scratch::new();
    let mut command = scratch.command("python3");
    command.env("PYTHONPATH", repository_file("")).args(["-B", "-m", "bench.generate"]);
    Finished::of(command.args(workload).arg(".").args(options.split_whitespace())).success();
    scratch
}

fn replay(name: &str) {
    let row = row("replay.tsv", &name.replace('_', "-"));
    let workload = ["pattern", "topology", "ranks", "steps"].map(|column| row[column].as_str());
    let time = generate(workload, &row["options"]).time("replay", &format!("{FILES} trace.txt"));
    assert_close(time, row["seconds"].parse().unwrap(), 2e-5);
}

fn live(program: &str) {
    let row = row("live.tsv", program);
    let (ranks, argument) = (&row["ranks"], &row["argument"]);
    let scratch = generate(["solver", &row["topology"], ranks, "0"], "--merged");
    scratch.compile(repository_file(&format!("bench/programs/{program}.c")).to_str().unwrap());
    let run = format!("run -n {ranks} --compute off {FILES} ./program {argument}");
    let output = scratch.mpirage(&run).success().stdout;
    let (result, time) = output.trim().split_once(" time ").unwrap();
    assert_eq!(result, format!("result {}", row["result"]));
    assert_close(time.parse().unwrap(), row["seconds"].parse().unwrap(), 1e-2);
}

macro_rules! cases {
    ($check:ident: $($name:ident)*) => {
        mod $check {$(
            #[test]
            fn $name() {
                super::$check(stringify!($name));
            }
        )*}
    };
}

cases! {
    replay: halo_torus halo_fattree halo_dragonfly halo_lockstep wavefront transpose
    transpose_lockstep irregular_backbone irregular_fattree solver
}
cases! { live: ring heat groups workers }
