//! End dates that SimGrid 4.1 gives for replays on a cluster of 16 hosts, with its default model.

use std::rc::Rc;

use mpirage_engine::Config;
use mpirage_platform::HostId;

use super::support::*;
use crate::CollectiveKind::*;
use crate::*;

const BACKBONE: &str = r#"bb_bw="2GBps" bb_lat="1us""#;

fn ends_on(cluster: &str, hosts: &[u32], calls: impl Fn(u32) -> Vec<Call>) -> Vec<f64> {
    let (platform, hosts) = (cluster_with(16, cluster), hosts.iter().copied().map(HostId));
    let world = World::new(Rc::new(platform), Config::smpi(), smpi(), hosts.collect()).unwrap();
    world.run_calls(calls).unwrap().iter().map(end).collect()
}

/// With one rank a host.
fn time(cluster: &str, ranks: u32, calls: impl Fn(u32) -> Vec<Call>) -> f64 {
    ends_on(cluster, &Vec::from_iter(0..ranks), calls).into_iter().fold(0.0, f64::max)
}

fn one_message(size: u64) -> impl Fn(u32) -> Vec<Call> {
    move |rank| vec![if rank == 0 { send(1, size) } else { receive(0) }]
}

#[test]
fn a_message_takes_the_factors_of_its_size() {
    let times = [
        (0, 6.063712395e-6),
        (241, 6.360479725e-6),
        (242, 6.623290761e-6),
        (65_456, 1.042827877e-4),
        (65_457, 1.045315416e-4),
        (1_000_000, 1.097992752e-3),
    ];
    for (size, expected) in times {
        assert_close(time(BACKBONE, 2, one_message(size)), expected);
    }
}

#[test]
fn a_host_without_loopback_sends_to_itself_over_its_links() {
    assert_close(ends_on(BACKBONE, &[0, 0], one_message(1_000_000))[1], 1.15114585e-3);
}

#[test]
fn only_a_send_below_64_kib_ends_before_its_receive_is_posted() {
    for (size, sender, receiver) in
        [(65_535, 0.0, 1.104614459e-3), (65_536, 1.104615522e-3, 1.104615522e-3)]
    {
        let calls = [vec![send(1, size)], vec![compute(1e-3), receive(0)]];
        let ends = ends_on(BACKBONE, &[0, 1], |rank| calls[rank as usize].clone());
        assert_close(ends[0], sender);
        assert_close(ends[1], receiver);
    }
}

#[test]
fn opposite_messages_slow_each_other_by_their_cross_traffic() {
    let exchange = |rank: u32| {
        vec![
            immediate(0, send(1 - rank, 1_000_000)),
            immediate(1, receive(1 - rank)),
            wait(&[0, 1]),
        ]
    };
    assert_close(time("", 2, exchange), 1.13950225e-3);
}

#[test]
fn four_messages_share_the_backbone() {
    let calls = |rank| vec![if rank < 4 { send(rank + 4, 1_000_000) } else { receive(rank - 4) }];
    assert_close(time(BACKBONE, 8, calls), 2.267360899e-3);
}

#[test]
fn the_tcp_window_limits_a_long_route() {
    assert_close(time(r#" lat="10ms""#, 2, one_message(1_000_000)), 2.430101488e-1);
}

#[test]
fn three_ranks_share_two_cores() {
    let ends = ends_on(r#"core="2""#, &[0; 3], |rank| vec![compute(f64::from(rank + 1) * 1e-3)]);
    for (end, expected) in ends.into_iter().zip([1.5e-3, 2.5e-3, 3.5e-3]) {
        assert_close(end, expected);
    }
}

#[test]
fn a_probe_polls_at_a_growing_cost() {
    let calls = [vec![compute(5e-4), send(1, 100)], vec![probe(0, true), receive(0)]];
    assert_close(time(BACKBONE, 2, |rank| calls[rank as usize].clone()), 6.061868524e-4);
}

#[test]
fn collectives_follow_the_default_selector() {
    let times = [
        (Barrier, 0, 1.267909186e-5),
        (Bcast, 100_000, 1.027507751e-3),
        (Allreduce, 1000, 1.042690473e-4),
        (Alltoall, 100, 1.035750685e-4),
        (Alltoall, 100_000, 1.343144019e-2),
    ];
    for (kind, size, expected) in times {
        assert_close(time(BACKBONE, 16, |_| vec![collective(kind, size)]), expected);
    }
}

#[test]
fn an_allgather_meets_each_topology() {
    let times = [
        ("TORUS", "4,4", 1.351294539e-3),
        ("FAT_TREE", "2;4,4;1,2;1,2", 1.697850873e-3),
        // SimGrid forgets the chassis after a hop inside one, and gets 7.186427191e-3. A separate
        // max-min solver gives that figure on its routes, and this one on the right routes.
        ("DRAGONFLY", "2,1;2,1;2,1;2", 7.185169486e-3),
    ];
    for (topology, shape, expected) in times {
        let cluster = format!(r#"topology="{topology}" topo_parameters="{shape}""#);
        assert_close(time(&cluster, 16, |_| vec![collective(Allgather, 100_000)]), expected);
    }
}

/// SimGrid's lazy solver misses a link here, and lets it run above its capacity.
#[test]
fn two_flows_that_start_together_both_meet_their_rivals() {
    let calls = [
        vec![
            compute(1e-4),
            immediate(0, send(1, 100_000)),
            immediate(1, send(2, 100_000)),
            wait(&[0, 1]),
        ],
        vec![receive(0)],
        vec![immediate(0, receive(3)), immediate(1, receive(0)), wait(&[0, 1])],
        vec![send(2, 1_000_000)],
    ];
    assert_close(time("", 4, |rank| calls[rank as usize].clone()), 1.192670655e-3);
}
