use mpirage_base::{Bytes, Flops};
use mpirage_engine::{Config, Engine, Token};
use mpirage_platform::HostId;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::{A, B, C, platform, send, triangle};

#[test]
fn loads_are_reported_when_they_change() {
    let pipe = "bandwidth='100Bps' latency='1s' sharing_policy='FATPIPE'";
    let platform = triangle(pipe, "bandwidth='50Bps' latency='1s'", "");
    let mut engine = Engine::new(platform.clone(), Config::raw()).unwrap();
    engine.watch_use();
    send(&mut engine, &[(A, C, 200), (B, C, 100)]);
    engine.compute(A, Flops(500.0), 1.0, Token(2));
    let mut changes = Vec::new();
    loop {
        let now = engine.now().0;
        let mut note = |name: String, load: f64| changes.push(format!("{now} {name} {load}"));
        engine.drain_link_use(|link, load| note(platform.link_name(link), load.0));
        engine.drain_host_use(|host, load| note(platform.host_name(host), load.0));
        if !engine.step(&mut Vec::new()).unwrap() {
            break;
        }
    }
    let expected =
        "0 a 100, 1 main 100, 2 extra 50, 2 main 150, 3 main 50, 4 extra 0, 4 main 0, 5 a 0";
    assert_eq!(changes.join(", "), expected);
}

/// Starts four flows, and the next whenever one ends.
fn history(flows: &[(u32, u32, u64)], is_watched: bool) -> Vec<(f64, Token)> {
    let cluster =
        "<cluster id='c' prefix='n' suffix='' radical='0-8' speed='1f' bw='1GBps' lat='1us'
        loopback_bw='2GBps' loopback_lat='0s' topology='TORUS' topo_parameters='3,3'/>";
    let mut engine = Engine::new(platform(cluster), Config::smpi()).unwrap();
    if is_watched {
        engine.watch_use();
    }
    let (mut history, mut ended) = (Vec::new(), Vec::new());
    let (mut waiting, mut room) = (flows.iter().zip(0..), 4);
    loop {
        for (&(from, to, size), token) in waiting.by_ref().take(room) {
            if is_watched {
                engine.cost_alone(HostId(to), HostId(from / 2), Bytes(size)).unwrap();
            }
            engine.start_flow(HostId(from), HostId(to), Bytes(size), Token(token)).unwrap();
        }
        if is_watched {
            engine.drain_link_use(|_, load| assert!(load.0 >= 0.0));
        }
        if !engine.step(&mut ended).unwrap() {
            return history;
        }
        room = ended.len();
        history.extend(ended.drain(..).map(|token| (engine.now().0, token)));
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 50,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn watching_changes_no_date_and_no_order(
        flows in prop::collection::vec((0..9_u32, 0..9_u32, (1..4_u64).prop_map(|n| n << 16)), 1..60),
    ) {
        let unwatched = history(&flows, false);
        prop_assert_eq!(unwatched.len(), flows.len());
        prop_assert_eq!(history(&flows, true), unwatched);
    }
}
