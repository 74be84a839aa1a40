//! Faulty programs stop and say why. Working ones are not stopped.

use crate::support::{Finished, HOSTINGS, Scratch, marked_line};

fn compiled() -> Scratch {
    let scratch = Scratch::new();
    scratch.compile("mpi/faults.c");
    scratch
}

fn run(scratch: &Scratch, options: &str, case: &str) -> [Finished; 2] {
    HOSTINGS.map(|hosting| {
        scratch.mpirage(&format!("run -n 2 --hosting {hosting} {options} ./program {case}"))
    })
}

#[test]
fn a_fault_names_its_rank_its_call_and_its_line() {
    let scratch = compiled();
    let cases: &[(&str, &[&str])] = &[
        ("early", &["rank ", "MPI_Barrier", "before MPI_Init"]),
        ("truncates", &["rank 1", "MPI_Recv", "MPI_ERR_TRUNCATE", "8 bytes", "to 4"]),
        ("freed", &["rank 1", "MPI_Barrier", "MPI_ERR_COMM", "has been freed"]),
        ("invalid", &["rank 1", "MPI_Wait", "MPI_ERR_REQUEST", "0x3039"]),
        ("spawns", &["rank 1", "MPI_Comm_spawn", "does not support"]),
        ("deadlocks", &["deadlock", "MPI_Ssend", "tag 5"]),
        ("kinds", &["rank 0 calls MPI_Barrier", "rank 1 calls MPI_Allreduce"]),
        ("roots", &["MPI_Bcast with root 0", "MPI_Bcast with root 1"]),
        ("operators", &["MPI_Allreduce with MPI_SUM", "MPI_Allreduce with MPI_MAX"]),
        ("sizes", &["MPI_Allreduce with 4 bytes", "MPI_Allreduce with 8 bytes"]),
        ("polls", &["rank 1", "MPI_Iprobe", "--poll-limit"]),
    ];
    for (case, phrases) in cases {
        for finished in run(&scratch, "--poll-limit 0.05", case) {
            finished.fails_with(1, phrases).fails_with(1, &[&marked_line("mpi/faults.c", case)]);
        }
    }
}

#[test]
fn a_setting_makes_errors_return() {
    for finished in run(&compiled(), "--cfg smpi/errors-are-fatal:no", "truncates") {
        assert_eq!(finished.success().stdout, "ok\n");
    }
}

#[test]
fn an_abort_gives_its_code_and_keeps_the_last_output() {
    for finished in run(&compiled(), "", "aborts") {
        let finished = finished
            .fails_with(7, &["rank 1", "MPI_Abort", &marked_line("mpi/faults.c", "aborts")]);
        assert!(finished.stdout.contains("last words"), "{finished:?}");
    }
}

#[test]
fn a_polling_loop_that_does_more_runs_to_its_end() {
    let scratch = compiled();
    for case in ["polls-and-reads", "polls-and-sleeps", "polls-and-computes"] {
        for compute in ["off", "measured"] {
            for finished in run(&scratch, &format!("--poll-limit 0.01 --compute {compute}"), case) {
                assert_eq!(finished.success().stdout, "ok\n");
            }
        }
    }
}

#[test]
fn a_loop_on_the_clock_takes_as_many_turns_as_readings_fit() {
    // A reading costs 10 ns, so a tenth of a second holds ten million.
    assert_eq!(compiled().run_everywhere("-n 1 ./program spins").0, "10000 thousand\nok\n");
}

#[test]
fn a_sleep_never_reads_shorter_than_it_is() {
    for finished in run(&compiled(), "--compute measured", "naps") {
        assert_eq!(finished.success().stdout, "ok\n");
    }
}

#[test]
fn a_missing_finalize_gets_one_line() {
    for finished in run(&compiled(), "", "forgets") {
        assert_eq!(finished.success().stderr.matches("MPI_Finalize").count(), 1);
    }
}

#[test]
fn a_failure_after_finalize_lets_the_others_end() {
    for finished in run(&compiled(), "", "fails-late") {
        assert_eq!(finished.fails_with(3, &["rank 1"]).stdout, "still here\n");
    }
}

#[test]
fn work_that_is_left_unfinished_gets_a_warning() {
    let scratch = compiled();
    for finished in run(&scratch, "", "abandons") {
        finished.fails_with(0, &["check.h:", "rank 1 calls MPI_Finalize with a request"]);
    }
    let line = marked_line("mpi/faults.c", "goes-alone");
    for finished in run(&scratch, "", "goes-alone") {
        finished.fails_with(0, &["rank 0 called MPI_Bcast", &line, "1 rank of its communicator"]);
    }
}
