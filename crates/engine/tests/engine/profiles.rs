use mpirage_base::{Bytes, Flops, Seconds, Speed};
use mpirage_engine::{Config, Engine, Token};

use crate::{A, B, C, assert_ends, plain_triangle, run, send, triangle};

fn trace(kind: &str, element: &str, period: f64, events: &str) -> String {
    format!(
        "<trace id='t' periodicity='{period}'>\n{events}\n</trace>
        <trace_connect kind='{kind}' trace='t' element='{element}'/>"
    )
}

fn once(kind: &str, element: &str, events: &str) -> Engine {
    plain_triangle(&trace(kind, element, -1.0, events))
}

#[track_caller]
fn assert_fails(engine: &mut Engine, cause: &str) {
    assert_eq!(run(engine).unwrap_err().cause(), cause);
}

#[test]
fn a_computation_follows_the_speed_of_its_host_through_a_pause() {
    let mut engine = once("SPEED", "a", "0 0.5\n1 0\n3 2");
    assert_eq!(engine.speed(A), Speed(50.0));
    engine.compute(A, Flops(250.0), 1.0, Token(0));
    assert_ends(&mut engine, &[3.0 + 200.0 / 200.0]);
}

#[test]
fn an_endless_profile_does_not_keep_a_run_going() {
    let mut engine = plain_triangle(&trace("SPEED", "a", 2.0, "0 1\n1 0"));
    engine.compute(A, Flops(250.0), 1.0, Token(0));
    assert_ends(&mut engine, &[4.5]);
}

#[test]
fn flows_follow_the_bandwidth_of_their_link_through_a_pause() {
    let mut engine = once("BANDWIDTH", "main", "2 0\n4 200");
    send(&mut engine, &[(A, C, 150), (B, C, 350)]);
    // Each moves 50 bytes before the pause, and never exceeds the 100 B/s that it started with.
    assert_ends(&mut engine, &[4.0 + 100.0 / 100.0, 4.0 + 300.0 / 100.0]);
}

#[test]
fn flows_follow_the_bandwidth_of_a_fat_pipe() {
    let pipe = "bandwidth='100Bps' latency='1s' sharing_policy='FATPIPE'";
    let platform = triangle(pipe, pipe, &trace("BANDWIDTH", "main", -1.0, "2 50"));
    let mut engine = Engine::new(platform, Config::raw()).unwrap();
    send(&mut engine, &[(A, C, 200), (A, C, 300)]);
    assert_ends(&mut engine, &[2.0 + 100.0 / 50.0, 2.0 + 200.0 / 50.0]);
}

#[test]
fn a_new_latency_changes_shares_at_once_and_delays_later_flows() {
    let mut engine = once("LATENCY", "extra", "3 2");
    send(&mut engine, &[(A, C, 400), (B, C, 300)]);
    assert_ends(&mut engine, &[3.0 + 300.0 / 75.0, 8.0]);
    send(&mut engine, &[(B, C, 100)]);
    assert_ends(&mut engine, &[8.0 + 3.0 + 1.0]);
}

#[test]
fn a_link_that_fails_under_a_message_stops_the_run() {
    for (date, shown) in [("0.5", "500 ms"), ("1.5", "1.5 s")] {
        let mut engine = once("LINK_AVAIL", "main", &format!("{date} 0"));
        send(&mut engine, &[(A, C, 100)]);
        let cause =
            format!("link `main` failed at {shown}, and a message from `a` to `c` needs it");
        assert_fails(&mut engine, &cause);
    }
}

#[test]
fn a_link_refuses_messages_only_while_it_is_off() {
    for (wait, is_off) in [(1.5, true), (3.0, false)] {
        let mut engine = once("LINK_AVAIL", "main", "3 0\n4 1");
        send(&mut engine, &[(A, C, 100)]);
        assert_ends(&mut engine, &[2.0]);
        engine.sleep(Seconds(wait), Token(0));
        assert_ends(&mut engine, &[2.0 + wait]);
        for from in [A, B] {
            assert_eq!(engine.start_flow(from, C, Bytes(1), Token(0)).is_err(), is_off);
        }
    }
}

#[test]
fn a_host_that_fails_stops_the_run_only_if_a_rank_is_on_it() {
    let mut engine = once("HOST_AVAIL", "b", "1 0\n2 1\n3 0");
    engine.occupy(B);
    engine.vacate(B);
    engine.sleep(Seconds(2.5), Token(0));
    assert_ends(&mut engine, &[2.5]);
    engine.occupy(B);
    engine.sleep(Seconds(1.0), Token(0));
    assert_fails(&mut engine, "host `b` failed at 3 s, and a rank runs on it");
}

#[test]
fn a_host_that_is_off_takes_no_rank() {
    let mut engine = once("HOST_AVAIL", "b", "0 0");
    engine.occupy(B);
    assert_fails(&mut engine, "host `b` is off at 0 s, and a rank runs on it");
}

#[test]
fn work_that_can_never_end_is_an_error() {
    for period in [-1.0, 2.0] {
        let mut engine = plain_triangle(&trace("SPEED", "a", period, "0 0"));
        engine.compute(A, Flops(1.0), 1.0, Token(0));
        assert!(run(&mut engine).unwrap_err().cause().ends_with("never ends"));
    }
}
