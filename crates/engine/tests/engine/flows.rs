use mpirage_base::{Bytes, Seconds};
use mpirage_engine::{Config, Engine, Token};
use mpirage_platform::HostId;

use crate::{A, B, C, assert_ends, plain_triangle, platform, run, send, triangle};

const WIDE: &str = "bandwidth='1e12Bps' latency='0s'";

#[test]
fn the_long_flow_takes_the_whole_link_once_the_short_one_ends() {
    for rival in [A, B] {
        let mut engine = plain_triangle("");
        send(&mut engine, &[(A, C, 100), (rival, C, 300)]);
        assert_ends(&mut engine, &[1.0 + 200.0 / 100.0, 1.0 + 400.0 / 100.0]);
    }
}

#[test]
fn rivals_get_shares_in_inverse_proportion_to_their_latencies() {
    let links = ["bandwidth='100Bps' latency='1s'", "bandwidth='1000Bps' latency='2s'"];
    let mut engine = Engine::new(triangle(links[0], links[1], ""), Config::raw()).unwrap();
    send(&mut engine, &[(A, C, 500), (B, C, 200)]);
    // The first is alone from 1 s to 3 s, and then gets three quarters for its last 300 bytes.
    assert_ends(&mut engine, &[3.0 + 300.0 / 75.0, 1.0 + 700.0 / 100.0]);
}

#[test]
fn each_model_applies_its_factors_and_its_cross_traffic() {
    let models = [
        (Config::smpi(), 11.6436, 0.940694 / 1.05),
        (Config::lv08(), 13.01, 0.97 / 1.05),
        (Config::cm02(), 1.0, 1.0 / 1.05),
        (Config::raw(), 1.0, 1.0),
    ];
    for (config, stretch, efficiency) in models {
        let platform = triangle("bandwidth='1e9Bps' latency='1e-6s'", WIDE, "");
        let mut engine = Engine::new(platform, config).unwrap();
        let (latency, transfer) = engine.cost_alone(A, C, Bytes(1_000_000)).unwrap();
        send(&mut engine, &[(A, C, 1_000_000)]);
        assert_ends(&mut engine, &[1e-6 * stretch + 1e-3 / efficiency]);
        assert!(((latency + transfer).0 - engine.now().0).abs() < 1e-15);
    }
}

#[test]
fn the_window_caps_each_flow_until_the_link_is_full() {
    // The window allows 80 / (2 × 1) = 40 B/s, and the link 105 / 1.05 = 100 B/s in all.
    for (flows, rate) in [(1, 40.0), (2, 40.0), (4, 25.0)] {
        let platform = triangle("bandwidth='105Bps' latency='1s'", WIDE, "");
        let mut engine =
            Engine::new(platform, Config { tcp_gamma: 80.0, ..Config::cm02() }).unwrap();
        send(&mut engine, &vec![(A, C, 200); flows]);
        assert_ends(&mut engine, &vec![1.0 + 200.0 / rate; flows]);
    }
}

#[test]
fn a_fat_pipe_gives_its_whole_bandwidth_to_flows_of_any_latency() {
    let pipe = "bandwidth='100Bps' latency='1s' sharing_policy='FATPIPE'";
    let platform = triangle(pipe, "bandwidth='1000Bps' latency='4s'", "");
    let mut engine = Engine::new(platform, Config::raw()).unwrap();
    send(&mut engine, &[(A, C, 1000), (A, C, 1000), (B, C, 1000)]);
    assert_ends(&mut engine, &[11.0, 11.0, 15.0]);
}

#[test]
fn a_route_with_no_latency_is_weighted_by_its_bandwidth_alone() {
    let platform =
        triangle("bandwidth='100Bps' latency='0s'", "bandwidth='100Bps' latency='1s'", "");
    let mut engine = Engine::new(platform, Config { weight_s: 100.0, ..Config::raw() }).unwrap();
    send(&mut engine, &[(A, C, 400), (B, C, 200)]);
    // The penalties are 100/100 and 1 + 2 × 100/100.
    assert_ends(&mut engine, &[1.0 + 300.0 / 75.0, 600.0 / 100.0]);
}

#[test]
fn events_within_the_precision_happen_together_with_flows_last() {
    let mut engine = plain_triangle("");
    send(&mut engine, &[(A, C, 100)]);
    engine.sleep(Seconds(2.0 + 0.9e-9), Token(1));
    engine.sleep(Seconds(2.0 + 1.1e-9), Token(2));
    let mut ended = Vec::new();
    assert!(engine.step(&mut ended).unwrap());
    assert_eq!((engine.now(), ended), (Seconds(2.0), vec![Token(1), Token(0)]));
    assert_ends(&mut engine, &[2.0 + 1.1e-9]);
}

#[test]
fn paths_that_were_evicted_are_planned_again() {
    let cluster =
        "<cluster id='c' prefix='n' suffix='' radical='0-199' speed='1f' bw='100Bps' lat='1s'/>";
    let mut engine = Engine::new(platform(cluster), Config::raw()).unwrap();
    for round in 0..300 {
        let shift = |from| (HostId(from), HostId((from + round % 199 + 1) % 200), 100);
        send(&mut engine, &(0..200).map(shift).collect::<Vec<_>>());
        assert_eq!(run(&mut engine).unwrap(), [3.0 * f64::from(round + 1); 200]);
    }
}

#[test]
fn a_bandwidth_factor_of_zero_is_refused() {
    let config = Config { bandwidth_factor: "0".parse().unwrap(), ..Config::raw() };
    let error = Engine::new(triangle(WIDE, WIDE, ""), config).err().unwrap();
    assert!(error.cause().contains("bandwidth factor"), "{error}");
}
