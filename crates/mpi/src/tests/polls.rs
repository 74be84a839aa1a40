//! What tests and probes cost.

use std::cell::Cell;
use std::rc::Rc;

use mpirage_platform::HostId;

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

/// Rank 0 tests each of `requests` in turn as a program would, for at most `rounds`. Only the last
/// gets a message, after a second. Gives when it stops, and how many polls were simulated.
fn spin(requests: u32, rounds: u64) -> (f64, u32) {
    let world = world(cluster(2), mpich(), vec![HostId(0), HostId(1)]);
    let result = Rc::new(Cell::new((0.0, 0)));
    world.spawn(|rank| {
        let result = Rc::clone(&result);
        async move {
            let outcome = &mut Outcome::default();
            let post =
                |tag| immediate(tag, receive_as(ReceiveMode::Standard, wanted(Some(1), Some(tag))));
            let calls = match rank.id().0 {
                0 => (0..requests).map(post).collect(),
                _ => vec![sleep(1.0), send_as(SendMode::Standard, 0, requests - 1, 0)],
            };
            for call in calls {
                rank.perform(&call, Site::UNKNOWN, outcome).await?;
            }
            let (mut round, mut simulated) = (0, 0);
            while rank.id().0 == 0 && round < rounds && outcome.completed.is_empty() {
                for request in 0..requests {
                    rank.perform(&complete(Test, &[request]), Site::UNKNOWN, outcome).await?;
                    simulated += 1;
                }
                round += 1 + u64::from(outcome.skips);
                result.set((rank.now().0, simulated));
            }
            Ok(())
        }
    });
    world.run(&mut |_| {}).unwrap();
    result.get()
}

#[test]
fn a_long_wait_takes_few_polls_and_ends_on_time() {
    for requests in [1, 26] {
        let (end, simulated) = spin(requests, u64::MAX);
        assert!((1.0..1.004).contains(&end) && simulated < 5000 * requests, "{end}, {simulated}");
    }
}

#[test]
fn a_loop_that_gives_up_pays_for_the_polls_that_were_skipped() {
    for (requests, rounds) in [(1, 1_000_000), (3, 700_000)] {
        let share = spin(requests, rounds).0 / (f64::from(requests) * rounds as f64 * 1e-7);
        assert!((0.996..=1.0 + 1e-9).contains(&share), "{share}");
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
