use mpirage_base::{Bytes, Speed};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

fn pairs(text: &str) -> Vec<(String, String)> {
    let pair = |word: &str| word.split_once(':').map(|(key, value)| (key.into(), value.into()));
    text.split_whitespace().filter_map(pair).collect()
}

fn over_config(config: &str, generated: bool, cfg: &str) -> Result<Settings> {
    let location = Location::line("cluster.xml", 3);
    let prop = |(key, value)| Setting { key, value, location: location.clone() };
    let config: Vec<_> = pairs(config).into_iter().map(prop).collect();
    Settings::resolve(Library::Mpich, &config, generated, &pairs(cfg))
}

fn resolve(cfg: &str) -> Result<Settings> {
    over_config("", false, cfg)
}

#[test]
fn the_command_line_wins_over_the_platform_and_the_platform_over_the_library() {
    let settings = over_config("smpi/test:2 smpi/iprobe:3", false, "smpi/test:7 smpi/test:5");
    let model = settings.unwrap().model;
    assert_eq!((model.test_cost, model.probe_cost), (Seconds(5.0), Seconds(3.0)));
}

#[test]
fn a_value_that_is_overridden_is_not_judged() {
    assert!(over_config("network/model:ns-3", false, "network/model:CM02").is_ok());
}

#[test]
fn a_preset_does_not_undo_an_earlier_key() {
    let network = resolve("network/weight-S:1 network/model:LV08").unwrap().network;
    assert_eq!(network, Config { weight_s: 1.0, ..Config::lv08() });
}

#[test]
fn only_the_factors_of_a_generated_platform_give_way_to_a_model() {
    let factor = |generated| {
        let settings = over_config("network/latency-factor:2", generated, "network/model:LV08");
        settings.unwrap().network.latency_factor.at(Bytes(1))
    };
    assert_eq!((factor(true), factor(false)), (13.01, 2.0));
}

#[test]
fn old_names_reach_the_current_keys() {
    let old = "smpi/running_power:2Gf network/TCP_gamma:9 smpi/async_small_thres:8 \
               smpi/send_is_detached_thres:10 surf/precision:1e-7 smpi/reduce-scatter:default";
    let Settings { live, network, model, .. } = resolve(old).unwrap();
    assert_eq!(live.host_speed, Some(Speed(2e9)));
    assert_eq!((network.tcp_gamma, network.precision), (9.0, Seconds(1e-7)));
    assert_eq!((model.eager_below, model.detached_below), (Bytes(8), Bytes(10)));
}

#[test]
fn the_threshold_that_is_left_alone_gives_way() {
    let thresholds =
        |cfg| resolve(cfg).map(|set| (set.model.eager_below, set.model.detached_below));
    assert_eq!(thresholds("smpi/send-is-detached-thresh:0"), Ok((Bytes(0), Bytes(0))));
    let large = Bytes(1_000_000);
    assert_eq!(thresholds("smpi/async-small-thresh:1e6"), Ok((large, large)));
    assert!(thresholds("smpi/async-small-thresh:2 smpi/send-is-detached-thresh:1").is_err());
}

#[test]
fn what_is_missing_is_refused_by_name() {
    let missing = "plugin:host_energy plugin/dvfs/governor:ondemand network/model:IB \
                   network/model:ns-3 ns3/seed:1 smpi/coll-selector:mvapich2 \
                   smpi/coll-selector:impi model-check/reduction:dpor host/model:ptask_L07";
    for setting in missing.split_whitespace() {
        let error = resolve(setting).unwrap_err();
        assert!(error.cause().contains(setting), "{error}");
        assert!(error.cause().contains("not supported"), "{error}");
    }
}

#[test]
fn machinery_changes_nothing() {
    let tuned = resolve("contexts/factory:thread network/optim:Full maxmin/precision:1e-4");
    assert_eq!(format!("{:?}", tuned.unwrap()), format!("{:?}", resolve("").unwrap()));
}

#[test]
fn a_misspelt_key_gets_a_suggestion_and_its_place() {
    let error = over_config("smpi/hots-speed:1Gf", false, "").unwrap_err();
    let expected = "error: cluster.xml:3: there is no setting `smpi/hots-speed`\n \
                    help: did you mean `smpi/host-speed`?";
    assert_eq!((error.to_string().as_str(), error.status()), (expected, 1));
    assert_eq!(resolve("smpi/hots-speed:1Gf").unwrap_err().status(), 2);
}

#[test]
fn every_key_is_listed_once() {
    let mut names: Vec<_> = keys::all().map(|key| key.name).collect();
    names.sort();
    assert_eq!(names.windows(2).find(|pair| pair[0] == pair[1]), None);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn any_value_is_taken_or_refused_with_its_key(
        (key, _) in prop::sample::select(Settings::catalogue()),
        value in "(-|[0-9]{1,20}|e|\\.|:|;|nan|inf|G|µ|s|yes){0,4}",
    ) {
        if let Err(error) = Settings::check(Library::Smpi, &[(key.clone(), value)]) {
            prop_assert!(error.cause().contains(&key), "{error}");
        }
    }
}
