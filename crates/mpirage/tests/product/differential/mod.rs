//! Agreement with SimGrid: on random platforms and traces, and on the benchmark's cases.

mod algorithms;
mod benchmark;
mod platforms;
mod traces;

use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::{Config, RngSeed, TestRunner};

use crate::support::{Finished, Scratch};

/// Draws the same values for the same seed.
struct Dice(TestRunner);

impl Dice {
    fn new(seed: u64) -> Self {
        Self(TestRunner::new(Config { rng_seed: RngSeed::Fixed(seed), ..Config::default() }))
    }

    fn draw<S: Strategy>(&mut self, strategy: S) -> S::Value {
        strategy.new_tree(&mut self.0).unwrap().current()
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.draw(0..choices.len())]
    }

    /// Between two powers of ten, with every order of magnitude as likely.
    fn magnitude(&mut self, low: f64, high: f64) -> f64 {
        10_f64.powf(self.draw(low..high))
    }
}

const SETTINGS: [&str; 8] = [
    "network/model:SMPI",
    "network/model:SMPI",
    "network/model:LV08",
    "network/model:CM02",
    "network/crosstraffic:0",
    "network/TCP-gamma:20000",
    "network/weight-S:100000",
    "smpi/send-is-detached-thresh:1000",
];

/// The end of the last rank, by the solver that misses no link.
pub fn simgrid_time(scratch: &Scratch, ranks: usize, settings: &[&str]) -> f64 {
    let files = "-platform platform.xml -hostfile hosts.txt -replay trace.txt";
    let mut command = scratch.command("smpirun");
    command.args(["-np", &ranks.to_string()]).args(files.split(' '));
    command.args(["--cfg=network/optim:Full", "--log=root.fmt:%.17r%e%m%n"]);
    command.args(settings.iter().map(|setting| format!("--cfg={setting}")));
    let log = Finished::of(&mut command).success().stderr;
    let line = log.lines().find_map(|line| line.split_once(" Simulation time"));
    line.unwrap_or_else(|| panic!("SimGrid gave no time:\n{log}")).0.parse().unwrap()
}

/// `MPIRAGE_DIFFERENTIAL_CASES` asks for more than the usual few.
fn agree(draw_platform: fn(&mut Dice) -> platforms::Drawn) {
    let cases = std::env::var("MPIRAGE_DIFFERENTIAL_CASES").map_or(8, |n| n.parse().unwrap());
    for seed in 0..cases {
        let (mut dice, scratch) = (Dice::new(seed), Scratch::new());
        let platform = draw_platform(&mut dice);
        let ranks = dice.draw(2..16_usize);
        let hosts: String =
            (0..ranks).map(|_| format!("n{}\n", dice.draw(0..platform.hosts))).collect();
        let actions = traces::draw(&mut dice, ranks);
        scratch.write("platform.xml", &platform.xml).write("hosts.txt", &hosts);
        scratch.write("actions.txt", &actions).write("trace.txt", "actions.txt\n");
        // That solver never merges the end of a flow with an event just before it, so a precision
        // that merges nothing is needed to compare many digits.
        let settings = [dice.pick(&SETTINGS), "surf/precision:1e-15"];
        let expected = simgrid_time(&scratch, ranks, &settings);
        let files = "--platform platform.xml --hostfile hosts.txt trace.txt";
        let options = format!("--mpi smpi --cfg {} {files}", settings.join(" --cfg "));
        let time = scratch.time("replay", &options);
        assert!(
            (time - expected).abs() <= 1e-8 * expected,
            "seed {seed}: {time:e} is not {expected:e}\n{options}\n{}\n{hosts}\n{actions}",
            platform.xml
        );
    }
}

#[test]
fn flat_clusters_agree_with_simgrid() {
    agree(platforms::flat);
}

#[test]
fn toruses_agree_with_simgrid() {
    agree(platforms::torus);
}

#[test]
fn fat_trees_agree_with_simgrid() {
    agree(platforms::fat_tree);
}

#[test]
fn dragonflies_agree_with_simgrid() {
    agree(platforms::dragonfly);
}

#[test]
fn declared_routes_agree_with_simgrid() {
    agree(platforms::declared);
}

#[test]
fn shortest_paths_agree_with_simgrid() {
    agree(platforms::graph);
}

#[test]
fn nested_zones_agree_with_simgrid() {
    agree(platforms::nested);
}
