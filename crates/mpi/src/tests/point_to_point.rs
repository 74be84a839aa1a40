//! Protocols, matching and overheads.

use mpirage_base::Bytes;

use super::support::*;
use crate::*;

const LATE: f64 = 1e-3;

fn source_and_size(outcome: &Outcome) -> (u32, u64) {
    let Status::Message { envelope, size, .. } = outcome.status else { panic!("{outcome:?}") };
    (envelope.source.0, size.0)
}

#[test]
fn each_mode_ends_its_two_sides_as_its_protocol_says() {
    use SendMode::*;
    let (small, large) = (16_383, 16_384);
    let after = |size| LATE + flight(size);
    let cases = [
        (mpich(), Standard, small, 0.0, LATE),
        (mpich(), Standard, large, after(large), after(large)),
        (mpich(), Synchronous, 8, after(8), after(8)),
        (mpich(), Buffered, large, 0.0, after(large)),
        (Model::of(Library::Ompi), Standard, 65_535, 0.0, LATE),
        (smpi(), Standard, 8, 0.0, after(8)),
        (smpi(), Standard, 5 << 30, after(5 << 30), after(5 << 30)),
    ];
    for (model, mode, size, sender, receiver) in cases {
        let logs = run(model, [vec![send_as(mode, 1, 0, size)], vec![sleep(LATE), receive(0)]]);
        assert_close(end(&logs[0]), sender);
        assert_close(end(&logs[1]), receiver);
    }
}

#[test]
fn a_wildcard_takes_the_send_that_was_posted_first() {
    let any = || receive_as(ReceiveMode::Standard, wanted(None, None));
    let calls = [
        vec![sleep(LATE), any(), any()],
        vec![sleep(2e-6), send(0, 8)],
        vec![sleep(1e-6), send(0, 16_000)],
    ];
    let log = &run(mpich(), calls)[0];
    assert_eq!([&log[1].1, &log[2].1].map(source_and_size), [(2, 16_000), (1, 8)]);
}

#[test]
fn an_eager_message_does_not_overtake_a_large_one() {
    let calls = [
        vec![immediate(0, send(1, 1 << 20)), send(1, 8), wait(&[0])],
        vec![sleep(LATE), receive(0), receive(0)],
    ];
    let log = &run(mpich(), calls)[1];
    assert_eq!([&log[1].1, &log[2].1].map(source_and_size), [(0, 1 << 20), (0, 8)]);
}

#[test]
fn overheads_are_paid_on_both_sides_of_a_detached_message() {
    let mut model = smpi();
    model.overheads.send = "0:1e-5:1e-9".parse().unwrap();
    model.overheads.immediate_send = "0:2e-5:0".parse().unwrap();
    model.overheads.receive = "0:0:0;100:4e-5:0".parse().unwrap();
    let calls = [vec![send(1, 1000), immediate(0, send(1, 100))], vec![receive(0), receive(0)]];
    let logs = run(model, calls);
    let (sent, received) = (1.1e-5, 1.1e-5 + flight(1000) + 4e-5);
    assert_dates(&logs[0], &[sent, sent + 2e-5]);
    // 100 bytes are not above the threshold of 100.
    assert_dates(&logs[1], &[received, received + flight(100)]);
}

#[test]
fn a_persistent_pair_sends_one_message_for_each_start() {
    let started = Started { request: RequestId(0), ticket: Ticket(0), expect: Expect::Open };
    let start = Call::Start(Start { requests: vec![started], all: false });
    let calls = [send(1, 1 << 20), receive(0)].map(|call| {
        let prepare = relaunch(Launch::Persistent(RequestId(0)), call);
        vec![prepare, wait(&[0]), start.clone(), wait(&[0]), start.clone(), wait(&[0])]
    });
    let one = flight(1 << 20);
    assert_dates(&run(mpich(), calls)[1], &[0.0, 0.0, 0.0, one, one, 2.0 * one]);
}

#[test]
fn a_claimed_message_is_hidden_from_other_receives() {
    let claim = RequestId(0);
    let any = wanted(None, None);
    let receiver = vec![
        Call::Probe(Probe { wanted: any, blocking: true, claim: Some(claim) }),
        receive(0),
        receive_as(ReceiveMode::Claimed(claim), any),
    ];
    let log = &run(mpich(), [vec![send(1, 1), send(1, 2)], receiver])[1];
    assert_eq!(Vec::from_iter(log.iter().map(|call| source_and_size(&call.1).1)), [1, 2, 1]);
}

#[test]
fn a_receive_can_be_cancelled_only_until_it_matches() {
    let cancel = |request| Call::Cancel(RequestId(request), Expect::Open);
    let receiver = vec![
        immediate(0, receive(0)),
        immediate(1, receive(0)),
        sleep(LATE),
        cancel(0),
        cancel(1),
        wait(&[0, 1]),
    ];
    let log = &run(mpich(), [vec![send(1, 8)], receiver])[1];
    assert_eq!([log[3].1.failed, log[4].1.failed], [true, false]);
    assert!(matches!(log[5].1.completed[0].status, Status::Message { size: Bytes(8), .. }));
    assert_eq!(log[5].1.completed[1].status, Status::Cancelled(None));
}

#[test]
fn a_non_blocking_collective_goes_on_during_compute() {
    let calls =
        vec![immediate(0, collective(CollectiveKind::Bcast, 1 << 20)), compute(0.1), wait(&[0])];
    for log in run(mpich(), vec![calls; 4]) {
        assert_dates(&log, &[0.0, 0.1, 0.1]);
    }
}

#[test]
fn a_non_blocking_barrier_waits_for_the_last_rank() {
    let barrier = |rank| {
        let delay = sleep(if rank == 2 { LATE } else { 0.0 });
        vec![delay, immediate(0, collective(CollectiveKind::Barrier, 0)), wait(&[0])]
    };
    assert!(run(smpi(), (0..3).map(barrier)).iter().all(|log| end(log) > LATE));
}

#[test]
fn waitany_does_not_block_on_a_collective_while_a_receive_is_complete() {
    let barrier = immediate(0, collective(CollectiveKind::Barrier, 0));
    let any = complete(Completion::Waitany, &[0, 1]);
    let calls = [
        vec![barrier.clone(), immediate(1, receive(1)), any, wait(&[0])],
        vec![send(0, 8), sleep(LATE), barrier, wait(&[0])],
    ];
    let (date, outcome) = &run(smpi(), calls)[0][2];
    assert_close(*date, flight(8));
    assert_eq!(outcome.completed[0].index, 1);
}
