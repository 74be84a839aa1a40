use mpirage_base::{Flops, Seconds};
use mpirage_engine::{Engine, Token};

use crate::{A, assert_ends, plain_triangle};

/// Each computation is its flops and its share, on two cores of 100 flop/s.
fn computing(computations: &[(f64, f64)]) -> Engine {
    let mut engine = plain_triangle("");
    for (token, &(flops, share)) in computations.iter().enumerate() {
        engine.compute(A, Flops(flops), share, Token(token as u64));
    }
    engine
}

#[test]
fn three_computations_share_two_cores_until_one_ends() {
    assert_ends(&mut computing(&[(100.0, 1.0), (200.0, 1.0), (300.0, 1.0)]), &[1.5, 2.5, 3.5]);
}

#[test]
fn a_small_share_leaves_the_rest_of_its_core_to_the_others() {
    // The first takes half a core, and the others three quarters each.
    assert_ends(&mut computing(&[(200.0, 0.5), (150.0, 1.0), (150.0, 1.0)]), &[4.0, 2.0, 2.0]);
}

#[test]
fn threads_get_no_more_than_the_cores_and_as_much_as_any_other_thread() {
    assert_ends(&mut computing(&[(400.0, 8.0)]), &[2.0]);
    assert_ends(&mut computing(&[(300.0, 3.0), (200.0, 1.0)]), &[2.0, 3.0]);
}

#[test]
fn no_work_takes_no_time_and_a_short_sleep_takes_the_precision() {
    let mut engine = computing(&[(0.0, 1.0)]);
    engine.sleep(Seconds::ZERO, Token(1));
    engine.sleep(Seconds(1e-12), Token(2));
    assert_ends(&mut engine, &[0.0, 0.0, 1e-9]);
}

#[test]
fn an_end_that_was_put_off_pulls_no_event_forward() {
    let mut engine = computing(&[(100.0, 1.0), (100.0, 1.0)]);
    engine.sleep(Seconds(0.5), Token(9));
    assert!(engine.step(&mut Vec::new()).unwrap());
    // The first two were due at 1 s.
    engine.compute(A, Flops(50.0), 1.0, Token(2));
    engine.sleep(Seconds(0.5 + 5e-10), Token(3));
    assert_ends(&mut engine, &[1.25, 1.25, 1.25, 1.0 + 5e-10]);
}
