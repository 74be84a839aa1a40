//! Clocks, sleeps, and what threads cost.

use super::{build, compiled};
use crate::support::{Finished, MPIRAGE, Scratch, assert_close};

fn threaded() -> Scratch {
    let scratch = Scratch::new();
    build(&scratch, "mpirage cc", "threads.c", "-fopenmp -o program");
    scratch
}

/// The least of three runs: a virtual machine's CPU clocks now and then jump by milliseconds.
fn billed_time(scratch: &Scratch, cores: u32, case: &str) -> f64 {
    let run = format!("--platform flat:nodes=1,cores={cores} ./program {case}");
    (0..3).map(|_| scratch.time("run", &run)).fold(f64::INFINITY, f64::min)
}

#[test]
fn every_clock_and_every_sleep_is_simulated() {
    let (output, time) = compiled("clocks.c").run_everywhere("-n 2 ./program");
    assert_eq!(output, "ok\n");
    assert_close(time, 1231.0, 1e-6);
}

#[test]
fn threads_spread_their_time_over_the_cores_of_the_host() {
    let scratch = threaded();
    // Four threads each work until their own CPU clocks have advanced by 40 ms.
    for (cores, expected) in [(1, 0.16), (2, 0.08), (16, 0.04)] {
        assert_close(billed_time(&scratch, cores, "work 4"), expected, 0.25);
    }
}

#[test]
fn tasks_that_run_while_threads_wait_are_billed() {
    assert_close(billed_time(&threaded(), 1, "tasks"), 0.16, 0.25);
}

#[test]
fn any_thread_may_call_mpi() {
    assert_eq!(threaded().mpirage("run -n 3 ./program serialized").success().stdout, "ok\n");
}

#[test]
fn a_thread_can_be_cancelled_while_it_waits() {
    assert_eq!(threaded().mpirage("run -n 2 ./program cancelled").success().stdout, "ok\n");
}

#[test]
fn openmp_defaults_to_the_ranks_share_of_its_host() {
    let scratch = threaded();
    let mut command = scratch.command(MPIRAGE);
    command.args("run -n 2 --platform flat:nodes=1,cores=6 ./program default".split(' '));
    assert_eq!(Finished::of(command.env_remove("OMP_NUM_THREADS")).stdout, "3\n3\nok\n");
    assert_eq!(Finished::of(command.env("OMP_NUM_THREADS", "5")).stdout, "5\n5\nok\n");
}
