use std::collections::BTreeMap;

use mpirage_base::{Bytes, Flops};
use mpirage_engine::{Config, Engine, Resolution, Token};
use mpirage_platform::{HostId, LinkId};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::{A, B, C, platform, send, triangle};

#[test]
fn loads_are_reported_when_they_change() {
    let pipe = "bandwidth='100Bps' latency='1s' sharing_policy='FATPIPE'";
    let platform = triangle(pipe, "bandwidth='50Bps' latency='1s'", "");
    let mut engine = Engine::new(platform.clone(), Config::raw()).unwrap();
    engine.watch_use(Resolution::Exact);
    send(&mut engine, &[(A, C, 200), (B, C, 100)]);
    engine.compute(A, Flops(500.0), 1.0, Token(2));
    let mut changes = Vec::new();
    loop {
        let now = engine.now().0;
        let mut note = |name: String, load: f64| changes.push(format!("{now} {name} {load}"));
        engine.drain_link_use(false, |link, load, _| note(platform.link_name(link), load.0));
        engine.drain_host_use(|host, load| note(platform.host_name(host), load.0));
        if !engine.step(&mut Vec::new()).unwrap() {
            break;
        }
    }
    let expected =
        "0 a 100, 1 main 100, 2 extra 50, 2 main 150, 3 main 50, 4 extra 0, 4 main 0, 5 a 0";
    assert_eq!(changes.join(", "), expected);
}

/// The load of each link from each date on.
type Loads = BTreeMap<LinkId, Vec<(f64, f64)>>;

/// Starts twenty flows, and the next whenever one ends.
fn history(flows: &[(u32, u32, u64)], watch: Option<Resolution>) -> (Vec<(f64, Token)>, Loads) {
    let cluster =
        "<cluster id='c' prefix='n' suffix='' radical='0-8' speed='1f' bw='1GBps' lat='1us'
        loopback_bw='2GBps' loopback_lat='0s' topology='TORUS' topo_parameters='3,3'/>";
    let mut engine = Engine::new(platform(cluster), Config::smpi()).unwrap();
    watch.into_iter().for_each(|resolution| engine.watch_use(resolution));
    let (mut history, mut ended, mut loads) = (Vec::new(), Vec::new(), Loads::new());
    let (mut waiting, mut room) = (flows.iter().zip(0..), 20);
    loop {
        for (&(from, to, size), token) in waiting.by_ref().take(room) {
            if watch.is_some() {
                engine.cost_alone(HostId(to), HostId(from / 2), Bytes(size)).unwrap();
            }
            engine.start_flow(HostId(from), HostId(to), Bytes(size), Token(token)).unwrap();
        }
        engine.drain_link_use(history.len() == flows.len(), |link, load, since| {
            loads.entry(link).or_default().push((since.0, load.0));
        });
        if !engine.step(&mut ended).unwrap() {
            return (history, loads);
        }
        room = ended.len();
        history.extend(ended.drain(..).map(|token| (engine.now().0, token)));
    }
}

fn carried_until(date: f64, loads: &[(f64, f64)]) -> f64 {
    let ends = loads.iter().skip(1).map(|change| change.0).chain([date]);
    loads
        .iter()
        .zip(ends)
        .map(|(&(since, load), end)| load * (end.min(date) - since.min(date)))
        .sum()
}

fn flows() -> impl Strategy<Value = Vec<(u32, u32, u64)>> {
    prop::collection::vec((0..9_u32, 0..9_u32, (1..4_u64).prop_map(|n| n << 16)), 1..200)
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 30,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn watching_changes_no_date_and_no_order(flows in flows()) {
        let (unwatched, _) = history(&flows, None);
        prop_assert_eq!(unwatched.len(), flows.len());
        for resolution in [Resolution::Exact, Resolution::Coarse] {
            prop_assert_eq!(&history(&flows, Some(resolution)).0, &unwatched);
        }
    }

    #[test]
    fn mean_loads_add_up_to_the_exact_ones(flows in flows()) {
        let (ends, exact) = history(&flows, Some(Resolution::Exact));
        let (_, means) = history(&flows, Some(Resolution::Coarse));
        let end = ends.last().unwrap().0;
        prop_assert!(exact.keys().eq(means.keys()));
        for (exact, means) in exact.values().zip(means.values()) {
            let gap = |date| (carried_until(date, exact) - carried_until(date, means)).abs();
            // A flow that ends a nanosecond early forfeits a byte.
            let forfeited = flows.len() as f64;
            prop_assert!(gap(end) <= forfeited);
            prop_assert!(gap(end / 2.0) <= forfeited + 1e9 * end / 96.0);
        }
    }
}
