//! What tests and probes cost.

use super::support::*;
use crate::Completion::*;
use crate::*;

/// Rank 0 posts two receives that stay open for a second, then makes `polls`.
fn polling(model: Model, polls: &[Call]) -> Log {
    let posts = [immediate(0, receive(1)), immediate(1, receive(1))];
    let calls =
        [[&posts, polls, &[wait(&[0, 1])]].concat(), vec![sleep(1.0), send(0, 0), send(0, 0)]];
    run(model, calls)[0][2..2 + polls.len()].to_vec()
}

#[test]
fn simgrid_s_failed_tests_get_dearer() {
    let log = polling(smpi(), &[complete(Test, &[0]), complete(Testall, &[0, 1])]);
    assert!(log.iter().all(|call| call.1.failed));
    assert_dates(&log, &[1e-4, (1.0 + 2.0 + 3.0) * 1e-4]);
}

#[test]
fn a_real_library_s_polls_cost_the_same_each_time() {
    let polls = [
        complete(Test, &[0]),
        complete(Testall, &[0, 1]),
        complete(Testsome, &[0, 1]),
        probe(1, false),
    ];
    assert_dates(&polling(mpich(), &polls), &[1e-7, 2e-7, 3e-7, 4e-7]);
}

#[test]
fn one_rank_s_failed_probes_do_not_slow_another_s() {
    let calls = |rank| match rank {
        0 => [vec![sleep(1e-2)], (1..16).map(|to| send(to, 0)).collect()].concat(),
        _ => vec![probe(0, true), receive(0)],
    };
    // The 14th poll is the first to end after 10 ms.
    for log in &run(smpi(), (0..16).map(calls))[1..] {
        assert_close(log[0].0, f64::from(14 * 15 / 2) * 1e-4);
    }
}

#[test]
fn testany_reports_a_detached_send() {
    let calls = [vec![immediate(0, send(1, 8)), complete(Testany, &[0])], vec![receive(0)]];
    assert_eq!(run(smpi(), calls)[0][1].1.completed.len(), 1);
}

#[test]
fn a_replayed_waitany_takes_the_recorded_request_even_if_another_is_first() {
    let requests = [0, 1].map(RequestId).into_iter().collect();
    let expect = Expect::This(Box::from([RequestId(1)]));
    let recorded = Call::Complete(Complete { function: Waitany, requests, expect });
    let calls = [
        vec![immediate(0, receive(1)), immediate(1, receive(2)), recorded, wait(&[0])],
        vec![send(0, 8)],
        vec![sleep(1e-3), send(0, 8)],
    ];
    let (date, outcome) = &run(mpich(), calls)[0][2];
    assert_close(*date, 1e-3 + flight(8));
    assert_eq!(outcome.completed[0].request, RequestId(1));
}
