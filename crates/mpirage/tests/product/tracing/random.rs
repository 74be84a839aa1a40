//! Random programs over every call that takes time. `random/main.c` draws one from its seed.

use std::collections::BTreeSet;

use mpirage_mpi::{
    AccessKind, CollectiveKind, Completion, Constructor, FileFunction, Housekeeping, SendMode,
    SyncFunction,
};

use super::{Dump, EVERYTHING};
use crate::support::{Scratch, assert_close};

const PLATFORMS: [&str; 4] = [
    "flat:nodes=8,cores=1,speed=1Gf,bw=1Gbps,lat=20us",
    "torus:nodes=8,cores=2,speed=20Gf,bw=400Gbps,lat=100ns",
    "fattree:nodes=8,cores=3,speed=100Mf,bw=100Gbps,lat=1us",
    "flat:nodes=2,cores=1,speed=1Tf,bw=200Mbps,lat=3us",
];
const LIBRARIES: [&str; 3] = ["mpich", "smpi", "ompi"];

fn every_function() -> BTreeSet<String> {
    use SendMode::*;
    let others = "Init Finalize Wtime Psend_init Precv_init Pready Recv Irecv Recv_init Mrecv Imrecv \
                  Sendrecv Isendrecv Sendrecv_replace Isendrecv_replace Probe Iprobe Mprobe Improbe \
                  Start Startall Cancel Request_free Comm_free compute sleep loop";
    let names = (others.split(' '))
        .chain([Standard, Synchronous, Buffered, Ready].into_iter().flat_map(SendMode::names))
        .chain(CollectiveKind::ALL.iter().flat_map(|it| it.names()))
        .chain(AccessKind::ALL.iter().flat_map(|it| it.names()))
        .chain(Constructor::ALL.iter().map(|it| it.name()))
        .chain(FileFunction::ALL.iter().map(|it| it.name()))
        .chain(Completion::ALL.iter().map(|it| it.name()))
        .chain(Housekeeping::ALL.iter().map(|it| it.name()))
        .chain(SyncFunction::ALL.iter().map(|it| it.name()));
    names.map(|name| name.trim_start_matches("MPI_").to_lowercase()).collect()
}

/// Gives the trace.
fn check(scratch: &Scratch, seed: usize) -> String {
    let (ranks, library) = (2 + seed % 7, LIBRARIES[seed % 3]);
    let model = |shift: usize, library: &str| {
        format!("--mpi {library} --platform {}", PLATFORMS[(seed + shift) % PLATFORMS.len()])
    };
    let hosting = if seed % 5 == 4 { "processes" } else { "coroutines" };
    let compute = if seed % 2 == 1 { "measured" } else { "off" };
    let (same, live) = (model(0, library), format!("--hosting {hosting} --compute {compute}"));
    println!("seed {seed}: run -n {ranks} {same} {live} ./program {seed}");

    let outputs = |name| format!("{same} {EVERYTHING} --trace {name}.trace --paje {name}.paje");
    let time =
        scratch.time("run", &format!("-n {ranks} {live} {} ./program {seed}", outputs("run")));
    let (summary, timeline) = (scratch.json("summary.json"), Dump::of(scratch, "run.paje"));
    timeline.assert_adds_up(&summary);

    assert_close(scratch.time("replay", &format!("{} run.trace", outputs("replay"))), time, 1e-9);
    let trace = scratch.read("run.trace");
    assert!(scratch.read("replay.trace") == trace, "the replay's trace differs");
    let content = |dump: &Dump| {
        (
            dump.select("State", &[], &[1, 3, 4, 7, 8, 9, 10]),
            dump.select("Link", &[], &[3, 4, 7, 8, 10]),
        )
    };
    assert!(
        content(&Dump::of(scratch, "replay.paje")) == content(&timeline),
        "the timelines differ"
    );
    // The order of ranks within one instant breaks later ties. The seed alone decides these runs.
    if compute == "off" {
        assert!(scratch.read("replay.paje") == scratch.read("run.paje"), "the orders differ");
    }
    for shift in 1..PLATFORMS.len() {
        let other = model(shift, LIBRARIES[(seed + shift) % 3]);
        assert!(scratch.time("replay", &format!("{other} run.trace")) > 0.0);
    }
    trace
}

/// `MPIRAGE_RANDOM_PROGRAMS` asks for more than the usual few.
#[test]
fn a_replay_equals_its_run_and_completes_anywhere() {
    let programs = std::env::var("MPIRAGE_RANDOM_PROGRAMS").map_or(21, |n| n.parse().unwrap());
    let (scratch, mut uncalled) = (Scratch::new(), every_function());
    scratch.compile("tracing/random/main.c");
    for seed in 0..programs {
        for action in check(&scratch, seed).lines().filter_map(|line| line.split(' ').nth(1)) {
            uncalled.remove(action);
        }
    }
    assert!(uncalled.is_empty(), "no program called {uncalled:?}");
}
