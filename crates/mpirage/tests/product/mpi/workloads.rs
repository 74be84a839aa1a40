//! The benchmark's programs print what they print under SimGrid.

use std::fs;

use crate::support::{Finished, MPIRAGE, Scratch, assert_close, repository_file};

fn check(program: &str) {
    let table = fs::read_to_string(repository_file("bench/cases/live.tsv")).unwrap();
    let row: Vec<_> =
        table.lines().find(|row| row.starts_with(program)).unwrap().split('\t').collect();
    let [_, topology, ranks, argument, result, seconds, _] = row[..] else { panic!("{row:?}") };
    let scratch = Scratch::new();
    let generate = ["-B", "-m", "bench.generate", "solver", topology, ranks, "0", ".", "--merged"];
    Finished::of(scratch.command("python3").env("PYTHONPATH", repository_file("")).args(generate))
        .success();
    let options = "--platform platform.xml --hostfile hosts.txt --mpi smpi --compute off";
    let mut run = scratch.command(MPIRAGE);
    run.args(["run", "-n", ranks]).args(options.split(' '));
    run.arg(repository_file(&format!("bench/programs/{program}.c"))).arg(argument);
    let output = Finished::of(&mut run).success().stdout;
    let printed: Vec<_> = output.split_whitespace().collect();
    assert_eq!(printed[..3], ["result", result, "time"]);
    assert_close(printed[3].parse().unwrap(), seconds.parse().unwrap(), 0.01);
}

#[test]
fn a_token_goes_round_a_ring() {
    check("ring");
}

#[test]
fn heat_spreads_over_a_grid() {
    check("heat");
}

#[test]
fn rows_and_columns_exchange() {
    check("groups");
}

#[test]
fn workers_are_served_in_any_order() {
    check("workers");
}
