//! The meaning of the lines of our own format.

use super::{TEST, assert_takes, message, replay, with_trace};

fn framed(ranks: u32, lines: &str) -> String {
    format!("mpirage-trace 1; ranks {ranks}; {lines}; end")
}

#[test]
fn version_1_stays_readable() {
    let trace = r#"site 1 12 "main" "a b.c"
        0 init @1; 0 compute 1.5e9 threads=1; 0 sleep 0.25; 0 wtime 5
        0 comm_split new=2 colour=0 key=1
        0 issend 0 7 100 0 req=0 comm=2 @1; 0 waitany req=0 got=0
        0 bcast 24 1 d8 comm=2; 0 comm_free comm=2; 0 finalize
        1 init
        1 comm_split new=2 colour=0 key=0
        1 recv any any 800 d8 comm=2 got=1:7
        1 bcast 24 1 d8 comm=2; 1 comm_free comm=2; 1 finalize"#;
    // Rank 1's ballot is waiting. It hears its rank, and as the new rank 0 tells the context.
    let split = 2.0 * message(8) + message(4);
    assert_takes("", &framed(2, trace), 1.75 + 5e-8 + split + message(800) + message(24));
}

#[test]
fn a_wildcard_takes_the_recorded_message_even_if_another_comes_first() {
    let trace = "0 recv any 0 8 got=2:0; 0 compute 1e9; 0 recv any 0 8 got=1:0
                 1 send 0 0 8; 2 compute 2e9; 2 send 0 0 8";
    assert_takes("", &framed(3, trace), 2.0 + message(8) + 1.0 + message(8));
}

#[test]
fn a_poll_is_repeated_until_it_succeeds() {
    // The tests end after 1, 3, 6, 10, 15 and 21 times the cost of the first.
    let trace = framed(2, "0 irecv 1 0 8 req=0; 0 test req=0; 1 send 0 0 8");
    assert!((15.0 * TEST..21.0 * TEST).contains(&message(8)));
    assert_takes("", &trace, 21.0 * TEST);
}

#[test]
fn a_poll_that_failed_fails_again_and_is_paid_for_once() {
    let trace = "0 irecv 1 0 8 req=0; 0 compute 1e9; 0 test req=0 got=none; 0 wait req=0
                 1 send 0 0 8";
    assert_takes("", &framed(2, trace), 1.0 + TEST);
}

#[test]
fn a_counted_loop_runs_its_rounds_unless_the_message_is_there() {
    let looped = "0 irecv 1 0 8 req=0; 0 loop 1 4; 0 test req=0 got=none; 0 compute 3e9";
    let trace =
        |delay| framed(2, &format!("{looped}; 0 wait req=0; 1 sleep {delay}; 1 send 0 0 8"));
    assert_takes("", &trace(1), 10.0 * TEST + 3.0);
    assert_takes("--cfg smpi/test:0.5", &trace(0), 0.5 + 3.0);
}

#[test]
fn polling_for_what_never_comes_is_a_deadlock() {
    let trace =
        "0 irecv 1 0 8 req=0; 0 test req=0; 1 loop 2; 1 wtime 1; 1 iprobe 0 4; 2 sleep 0.001";
    for library in ["smpi", "mpich"] {
        let finished = with_trace(&framed(3, trace)).mpirage(&format!("replay --mpi {library} t"));
        finished.fails_with(1, &["deadlock", "2 of 3 ranks", "rank 0 in MPI_Test at t:4"]);
    }
}

#[test]
fn a_cancelled_receive_takes_no_message() {
    let trace = "0 irecv 1 0 8 req=0 got=none; 0 compute 1e9; 0 cancel req=0; 0 wait req=0
                 0 recv 1 0 8; 1 send 0 0 8";
    assert_takes("", &framed(2, trace), 1.0 + message(8));
}

#[test]
fn a_line_that_is_not_understood_is_refused() {
    for (line, cause) in [
        ("0 send 0 0 8 6 speed=3", "takes no `speed`"),
        ("0 barrier 5", "takes no `5`"),
        ("0 isend 0 0 8", "lacks its `req=`"),
        ("0 wait req=4", "no such request"),
        ("0 wait req=0-4000000000", "out of range"),
        ("0 barrier comm=7", "communicator"),
        ("0 barrier @3", "not declared"),
        ("0 alltoallv 0 [1*4000000000] 0 [1]", "too long a list"),
        ("0 loop 1; 0 iprobe 0 0 got=none", "never ends"),
        ("1 compute 1", "out of range"),
    ] {
        replay("", &framed(1, line)).fails_with(1, &["error: t:", cause]);
    }
}

#[test]
fn the_frame_is_checked() {
    for (trace, cause) in [
        ("mpirage-trace 2; ranks 1; 0 init; end", "t:1: the version `2` is unknown"),
        ("mpirage-trace 1; ranks 1; 0 init", "cut short"),
        ("mpirage-trace 1; ranks 2; 0 init; end", "rank 1 has no line"),
        ("mpirage-trace 1; ranks 2000000000; 0 init; end", "t:2: the rank count"),
        ("mpirage-trace 1; ranks 1; 0 init; end; 0 finalize", "t:5: this line comes after"),
    ] {
        replay("", trace).fails_with(1, &[cause]);
    }
}
