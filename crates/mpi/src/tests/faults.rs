//! What a faulty program is told.

use mpirage_base::Bytes;

use super::support::*;
use crate::CollectiveKind::*;
use crate::*;

#[track_caller]
fn assert_says(model: Model, calls: impl IntoIterator<Item = Vec<Call>>, parts: &[&str]) {
    let message = try_run(model, calls).expect_err("the run must fail").to_string();
    for part in parts {
        assert!(message.contains(part), "`{part}` is not in:\n{message}");
    }
}

#[test]
fn a_ring_of_large_sends_is_one_line_and_a_cycle() {
    let calls = (0..100).map(|rank| vec![send((rank + 1) % 100, 1 << 20)]);
    let parts = [
        "100 of 100 ranks are stuck",
        "ranks 0-99 in MPI_Send, sending 1048576 bytes to rank r+1 with tag 0 on MPI_COMM_WORLD",
        "cycle of waits: rank 0 -> 1 -> 2",
    ];
    assert_says(mpich(), calls, &parts);
}

#[test]
fn a_wrong_tag_is_shown_beside_the_receive() {
    let calls = [vec![send_as(SendMode::Standard, 1, 7, 8)], vec![receive(0)]];
    let parts = [
        "rank 1 in MPI_Recv, receiving from rank 0 with tag 0",
        "rank 1 waits for rank 0, which has ended",
        "has not received what rank 0 sent it with tag 7",
    ];
    assert_says(mpich(), calls, &parts);
}

#[test]
fn a_collective_names_the_rank_that_is_missing() {
    let calls =
        (0..8).map(|rank| vec![if rank == 5 { receive(0) } else { collective(Barrier, 0) }]);
    let parts = ["ranks 0-4, 6-7 in MPI_Barrier, waiting for rank 5 to make this call"];
    assert_says(mpich(), calls, &parts);
}

#[test]
fn a_probe_for_nothing_is_a_deadlock_in_every_model() {
    for model in [smpi(), mpich()] {
        let calls = [vec![probe(1, true)], vec![probe(0, true)]];
        assert_says(model, calls, &["rank 0 in MPI_Probe, receiving from rank 1", "0 -> 1 -> 0"]);
    }
}

#[test]
fn collectives_that_disagree_show_both_values() {
    let reduce =
        |operator| collective_with(Allreduce, 8, move |call| call.operator = Some(operator));
    let uneven = |sizes: [u64; 2]| {
        collective_with(Alltoallv, 0, move |call| {
            call.send = Sizes::Each(sizes.map(Bytes).into());
            call.receive = call.send.clone();
        })
    };
    let other_root = collective_with(Bcast, 8, |call| call.root = Root::Rank(CommRank(1)));
    let cases = [
        (collective(Bcast, 8), collective(Barrier, 0), ["calls MPI_Bcast", "calls MPI_Barrier"]),
        (collective(Bcast, 8), other_root, ["with root 0", "with root 1"]),
        (collective(Bcast, 8), collective(Bcast, 4), ["with 8 bytes", "with 4 bytes"]),
        (reduce(Operator::Sum), reduce(Operator::Max), ["MPI_SUM", "MPI_MAX"]),
        (uneven([0, 8]), uneven([4, 0]), ["send 8 bytes to rank 1", "receive 4 bytes from rank 0"]),
    ];
    for (first, second, parts) in cases {
        assert_says(mpich(), [vec![first], vec![second]], &parts);
    }
}

#[test]
fn a_call_on_what_does_not_exist_is_an_error() {
    assert_says(mpich(), [vec![send(1, 8)]], &["rank 1"]);
    assert_says(mpich(), [vec![wait(&[3])]], &["no such request"]);
    let twice = vec![immediate(0, receive(0)), wait(&[0, 0])];
    assert_says(mpich(), [twice], &["lists one request twice"]);
}
