//! The meaning of SimGrid's actions, in each of its dialects.

use super::{TEST, assert_takes, message, replay};

#[test]
fn counts_are_elements_of_the_named_type_or_of_the_one_that_init_sets() {
    for (init, id, size) in
        [("", "", 1), ("1", "", 8), ("", "1", 4), ("", "27", 32), ("", "32", 16)]
    {
        let trace =
            format!("0 init {init}; 1 init {init}; 0 send 1 9 1e3 {id}; 1 recv 0 9 1e3 {id}");
        assert_takes("", &trace, message(1000 * size));
    }
}

#[test]
fn sizes_past_32_bits_are_right() {
    for size in [3_000_000_000, 5_000_000_000, 1 << 50] {
        assert_takes("", &format!("0 send 1 0 {size} 6; 1 recv 0 0 {size} 6"), message(size));
    }
}

#[test]
fn compute_and_sleep_add_up_unless_computation_is_off() {
    let trace = "0 compute 2e9; 0 location a.c 3; 0 sleep 0.5; 0 comm_dup; 0 comm_size 1";
    assert_takes("", trace, 2.5);
    assert_takes("--cfg smpi/simulate-computation:no", trace, 0.5);
}

#[test]
fn a_wait_takes_the_oldest_request_of_its_peer_and_tag() {
    let trace = "0 irecv 1 5 10 6; 0 irecv 1 5 10 6; 0 wait 1 0 5; 0 compute 3e9; 0 wait 1 0 5;
                 1 send 0 5 10 6; 1 compute 1e9; 1 send 0 5 10 6";
    assert_takes("", trace, message(10) + 3.0);
}

#[test]
fn a_wait_after_a_test_that_succeeded_is_for_the_next_request() {
    let trace = "0 irecv 1 5 10 6; 0 compute 1e9; 0 test 1 0 5; 0 irecv 1 5 10 6; 0 wait 1 0 5;
                 0 compute 1e9; 1 send 0 5 10 6; 1 compute 2e9; 1 send 0 5 10 6";
    assert_takes("", trace, 2.0 + message(10) + 1.0);
}

#[test]
fn tests_after_one_that_succeeded_early_are_free() {
    let trace = "0 irecv 1 5 10 6; 0 compute 1e9; 0 test 1 0 5; 0 test 1 0 5; 0 wait 1 0 5;
                 1 send 0 5 10 6";
    assert_takes("", trace, 1.0 + TEST);
}

#[test]
fn a_rank_waits_for_its_pending_requests_at_its_end() {
    assert_takes("", "0 isend 1 0 1e6 6; 1 irecv 0 0 1e6 6", message(1_000_000));
}

#[test]
fn a_receive_of_unknown_size_probes_first() {
    assert_takes("", "0 send 1 0 500 6; 1 recv 0 0 -1 6", TEST + message(500));
}

#[test]
fn wildcards_and_null_peers_mean_what_simgrid_wrote_them_for() {
    for receive in ["recv -333 -444 9 6", "recv -555 3 9 6", "irecv -555 -444 9 6"] {
        let nowhere = "0 send -333 0 9 6; 0 isend -666 0 9 6; 1 recv -666 0 9 6";
        assert_takes("", &format!("{nowhere}; 0 send 1 3 9 6; 1 {receive}"), message(9));
    }
    let trace = "0 send 1 3 9 6; 1 irecv -333 3 9 6; 1 wait -333 1 3; 1 compute 1e9";
    replay("", trace).fails_with(1, &["t:2:", "MPI_PROC_NULL", "replay/undefined-source"]);
    assert_takes("--cfg replay/undefined-source:any", trace, message(9) + 1.0);
    assert_takes("--cfg replay/undefined-source:null", trace, 1.0);
}

#[test]
fn send_modes_and_non_blocking_collectives_are_replayed() {
    assert_takes("", "0 Ssend 1 0 9 6; 0 compute 1e9; 1 recv 0 0 9 6", message(9) + 1.0);
    assert_takes("", "0 bsend 1 0 1e5 6; 0 compute 1e9; 1 recv 0 0 1e5 6", 1.0);
    let overlapped = "0 ibcast 1e5 0 6; 0 wait 0 0 -3335;
                      1 ibcast 1e5 0 6; 1 compute 1e6; 1 wait 0 0 -3335; 1 compute 1e9";
    assert_takes("", overlapped, message(100_000) + 1.0);
}

#[test]
fn collectives_that_simgrid_writes_with_shifted_fields_are_understood() {
    assert_takes("", "0 gather 1000 1000 0 0 0; 1 gather 1000 0 0 0", message(8000));
    let block = "reducescatter 0 0 0 0 0 0";
    assert_takes("", &format!("0 {block}; 1 {block}"), message(80) + message(40));
    assert_takes("", "0 allgatherv 5 5 0 0; 0 compute 1e9", 1.0);
}

#[test]
fn the_untagged_dialect_is_recognised() {
    let old = "0 Isend 1 1000 0; 0 Isend 1 2000; 0 wait; 0 waitAll; 0 allReduce 5 1e9;
               1 recv 0 1000 0; 1 Irecv 0 2000; 1 wait; 1 allReduce 5 1e9";
    assert_takes("", old, message(8000) + message(2000) + 2.0 * message(5) + 1.0);
    assert_takes("", "0 send 1 1000000 0; 1 recv 0 1000000 0", message(8_000_000));
    assert_takes("", "0 send 1 700 -1; 1 recv 0 700 -1", message(700));
    assert_takes("--cfg replay/dialect:tagged", "0 send 1 1000 5; 1 recv 0 1000 5", message(5));
}

#[test]
fn a_bare_wait_is_for_the_newest_request() {
    let trace = "0 Irecv 1 10; 0 Irecv 2 10; 0 wait; 0 compute 3e9; 0 wait;
                 1 compute 1e9; 1 send 0 10; 2 send 0 10";
    assert_takes("", trace, message(10) + 3.0);
}

#[test]
fn waits_that_count_ranks_from_one_reveal_counts_in_bytes() {
    let trace = "0 irecv 1 0 800 -1; 0 wait 2 1 0; 0 compute 1e9; 1 send 0 0 800 -1";
    assert_takes("", trace, message(800) + 1.0);
}

#[test]
fn the_size_of_a_derived_type_is_asked_for() {
    let trace = "0 send 1 7 2 -1; 1 recv 0 7 2 -1";
    replay("", trace).fails_with(1, &["t:1:", "derived", "--cfg replay/derived-size:"]);
    assert_takes("--cfg replay/derived-size:400000", trace, message(800_000));
}

#[test]
fn a_line_that_lost_what_its_cost_depends_on_stops_the_replay() {
    let two = "0 irecv 1 0 8 6; 0 irecv 1 1 8 6";
    for (line, missing) in [
        ("waitall 1", "which 1 of the 2 pending requests"),
        ("waitAny 2", "which requests it completed"),
        ("testsome", "which requests it completed"),
        ("Startall", "the persistent requests"),
        ("isendRecv 1 1 1 1 6 6", "its tags"),
        ("Put 1 0 5 0", "its window"),
        ("Win_fence", "its window"),
        ("IO - read 800", "its file"),
        ("gatherv 1 1", "smaller communicator"),
    ] {
        let trace = format!("{two}; 0 {line}; 1 send 0 0 8 6; 1 send 0 1 8 6");
        replay("", &trace).fails_with(1, &["t:3:", missing, "mpirage run --trace"]);
    }
}

#[test]
fn collectives_that_were_on_split_communicators_are_not_replayed_on_the_world() {
    let by_some = "0 bcast 1e5 0 6; 1 bcast 1e5 0 6; 2 compute 1; 3 compute 1";
    replay("", by_some).fails_with(1, &["deadlock", "does not record communicators"]);
    let unlike = "0 bcast 8 0 6; 1 bcast 8 0 6; 2 bcast 16 0 6; 3 bcast 16 0 6";
    replay("", unlike).fails_with(1, &["disagree", "does not record communicators"]);
}
