//! Each test plants one fault, whose cost is worked out by hand.

use super::{Analysed, CLUSTER, trace};
use crate::support::{Scratch, assert_close};

/// A message of a second, and a second of compute.
const GIGA: &str = "1000000000";

#[test]
fn a_straggler_is_blamed_for_what_the_others_wait_in_a_collective() {
    // In each of 3 steps, 7 ranks wait 2 s for rank 5.
    let step = |rank| format!("compute {}e9;allreduce 8 0;", if rank == 5 { 3 } else { 1 });
    Analysed::on(CLUSTER, &trace(8, |rank| step(rank).repeat(3)))
        .has(&[
            ("/wait_causes/0/rank", 5.0),
            ("/wait_causes/0/seconds", 42.0),
            ("/wait_causes/0/burst/duration", 3.0),
            ("/mean_rank/collective", 42.0 / 8.0),
            ("/critical_path/compute", 9.0),
            ("/efficiency/load_balance", 1.25 / 3.0),
            ("/efficiency/serialisation", 1.0),
            ("/efficiency/transfer", 1.0),
        ])
        .says(&["Load imbalance limits", "gain about 5.25 s (58%)", "Rank 5 causes 100%"]);
}

#[test]
fn a_delay_that_spreads_from_neighbour_to_neighbour_goes_back_to_its_burst() {
    // Rank 0 is late by half a step in step 2. That reaches one more rank at every step.
    let step = |rank: u32, step| {
        let flops = if (rank, step) == (0, 2) { "1.5e9" } else { "1e9" };
        let peer = |rank: Option<u32>| rank.map_or("null".into(), |rank| rank.to_string());
        let (left, right) = (peer(rank.checked_sub(1)), peer((rank < 5).then_some(rank + 1)));
        format!("compute {flops};sendrecv 8 {right} 8 {left};sendrecv 8 {left} 8 {right};")
    };
    let run = Analysed::on(CLUSTER, &trace(6, |rank| (0..9).map(|at| step(rank, at)).collect()));
    run.has(&[
        ("/wait_causes/0/rank", 0.0),
        ("/wait_causes/0/seconds", 5.0 * 0.5),
        ("/wait_causes/0/burst/start", 2.0),
        ("/mean_rank/late_sender", 2.5 / 6.0),
    ]);
}

#[test]
fn the_burst_to_blame_is_the_one_that_is_longer_than_on_other_ranks() {
    let calls = |rank| format!("compute {}e9;wtime 1;compute 5e9;barrier", 1 + rank);
    let run = Analysed::on(CLUSTER, &trace(2, calls));
    run.has(&[("/wait_causes/0/seconds", 1.0), ("/wait_causes/0/burst/duration", 2.0)]);
    assert_eq!(run.summary["wait_causes"][0]["burst"]["before"], "MPI_Wtime");
}

#[test]
fn ranks_that_are_late_in_turn_are_each_blamed_for_their_own_turn() {
    // Rank 0 holds 2 ranks up for 2 s, and then rank 1 holds 2 up for 1 s.
    let flops = |rank| [[3, 1], [1, 2], [1, 1]][rank as usize];
    let calls = |rank| flops(rank).map(|giga| format!("compute {giga}e9;barrier;")).concat();
    Analysed::on(CLUSTER, &trace(3, calls)).has(&[
        ("/wait_causes/0/rank", 0.0),
        ("/wait_causes/0/seconds", 4.0),
        ("/wait_causes/1/rank", 1.0),
        ("/wait_causes/1/seconds", 2.0),
        ("/efficiency/serialisation", 4.0 / 5.0),
    ]);
}

#[test]
fn a_serial_chain_is_serialisation_and_each_link_of_it_is_blamed_for_those_after() {
    let calls = |rank: u32| match rank {
        0 => "compute 1e9;send 1 0 8".into(),
        4 => "recv 3 0 8;compute 1e9".into(),
        _ => format!("recv {} 0 8;compute 1e9;send {} 0 8", rank - 1, rank + 1),
    };
    Analysed::on(CLUSTER, &trace(5, calls))
        .has(&[
            ("/critical_path/compute", 5.0),
            ("/efficiency/load_balance", 1.0),
            ("/efficiency/serialisation", 0.2),
            ("/mean_rank/late_sender", (1.0 + 2.0 + 3.0 + 4.0) / 5.0),
            ("/wait_causes/0/rank", 0.0),
            ("/wait_causes/0/seconds", 4.0),
            ("/wait_causes/3/rank", 3.0),
            ("/wait_causes/3/seconds", 1.0),
        ])
        .says(&["Serialisation limits", "computes on 5 of them", "gain up to 4 s (80%)"]);
}

#[test]
fn a_late_receiver_holds_a_large_send_up_but_not_a_small_one() {
    let sending = |size: &str| {
        let calls =
            [format!("compute 1e9;send 1 0 {size}"), format!("compute 4e9;recv 0 0 {size}")];
        Analysed::on(CLUSTER, &trace(2, |rank| calls[rank as usize].clone()))
    };
    sending(GIGA)
        .has(&[
            ("/mean_rank/late_receiver", 3.0 / 2.0),
            ("/mean_rank/late_sender", 0.0),
            ("/mean_rank/transfer", 1.0),
            ("/wait_causes/0/rank", 1.0),
            ("/wait_causes/0/seconds", 3.0),
            ("/critical_path/compute", 4.0),
            ("/critical_path/network", 1.0),
        ])
        .says(&["mostly waiting for a late receiver", "Rank 1 causes 100%"]);
    assert_eq!(sending("8").summary["wait_causes"], serde_json::json!([]));
}

/// Each host has a cable to the others, of 1 GB/s and 0.25 s. That of host 3 has 100 MB/s.
fn star_with_a_slow_cable() -> String {
    let bandwidth = |host| if host == 3 { "100MBps" } else { "1GBps" };
    let hosts = (0..4).map(|host| {
        format!(
            r#"<host id="n{host}" speed="1Gf"/>
               <link id="cable{host}" bandwidth="{}" latency="0.25s"/>"#,
            bandwidth(host)
        )
    });
    let routes = (0..4).flat_map(|to| (0..to).map(move |from| (from, to))).map(|(from, to)| {
        format!(
            r#"<route src="n{from}" dst="n{to}">
               <link_ctn id="cable{from}"/><link_ctn id="cable{to}"/></route>"#
        )
    });
    format!(
        r#"<platform version="4.1"><config><prop id="network/model" value="raw"/></config>
           <zone id="z" routing="Full">{}</zone></platform>"#,
        hosts.chain(routes).collect::<String>()
    )
}

#[test]
fn a_slow_link_is_the_busiest_and_is_blamed_rather_than_the_ranks_behind_it() {
    // Two pairs exchange for 1.5 s and 10.5 s, and then meet in two rounds of 0.5 s.
    let calls = |rank: u32| {
        let action = if rank.is_multiple_of(2) { "send" } else { "recv" };
        format!("compute 1e9;{action} {} 0 {GIGA};barrier", rank ^ 1)
    };
    let run = Analysed::on(&star_with_a_slow_cable(), &trace(4, calls));
    run.has(&[
        ("/simulated_time", 12.5),
        ("/hot_links/0/utilisation", 10.0 / 12.5),
        ("/hot_links/0/critical_seconds", 10.0),
        ("/hot_links/1/utilisation", 1.0 / 12.5),
        ("/critical_path_parts/latency", 1.5),
        ("/critical_path_parts/bandwidth", 10.0),
        ("/time_without/bandwidth", 2.5),
        ("/time_without/latency", 11.0),
        ("/efficiency/transfer", 1.0 / 12.5),
    ])
    .says(&["Network bandwidth limits", "Link cable3 (100 MB/s) is the bottleneck for 10 s"]);
    assert_eq!(run.summary["hot_links"][0]["link"], "cable3");
    assert_eq!(run.summary["wait_causes"], serde_json::json!([]));
}

#[test]
fn a_link_that_a_profile_slows_down_is_full_at_its_lower_bandwidth() {
    // Half of the message leaves in 0.5 s, and the rest in 5 s at 100 MB/s.
    let platform = star_with_a_slow_cable().replace("0.25s", "0s");
    let platform = platform.replace(r#""100MBps""#, r#""1GBps" bandwidth_file="slow""#);
    let calls = [
        format!("send 3 0 {GIGA}"),
        "finalize".into(),
        "finalize".into(),
        format!("recv 0 0 {GIGA}"),
    ];
    let scratch = Scratch::new();
    scratch.write("platform.xml", platform).write("slow", "0.5 1e8\n");
    scratch.write("trace", trace(4, |rank| calls[rank as usize].clone()));
    Analysed::by(scratch, "replay --platform platform.xml", "trace")
        .has(&[("/hot_links/0/utilisation", 1.0), ("/hot_links/1/utilisation", 1.0 / 5.5)])
        .says(&["Link cable3 (100 MB/s) is the bottleneck for 5.5 s"]);
}

#[test]
fn messages_that_share_a_link_lose_their_time_to_contention() {
    // Each of three would take 1 s alone, and takes 3 s.
    let calls = |rank| match rank {
        0 => {
            (1..4).map(|from| format!("irecv {from} 0 {GIGA} req={from};")).collect::<String>()
                + "waitall req=1,2,3"
        }
        _ => format!("send 0 0 {GIGA}"),
    };
    let run = Analysed::on(CLUSTER, &trace(4, calls));
    run.has(&[
        ("/critical_path_parts/bandwidth", 1.0),
        ("/critical_path_parts/contention", 2.0),
        ("/time_without/contention", 1.0),
        ("/hot_links/0/utilisation", 1.0),
        ("/hot_links/0/critical_seconds", 3.0),
    ])
    .says(&["Contention in the network limits"]);
}

#[test]
fn a_gain_stops_where_another_chain_becomes_critical() {
    // A transfer of 3 s overlaps 2 s of compute.
    let calls = ["send 1 0 3000000000", "irecv 0 0 3000000000 req=0;compute 2e9;wait req=0"];
    Analysed::on(CLUSTER, &trace(2, |rank| calls[rank as usize].into()))
        .has(&[("/critical_path/network", 3.0), ("/time_without/bandwidth", 2.0)]);
}

#[test]
fn polls_probes_locks_and_non_blocking_collectives_lead_to_the_late_rank_too() {
    let lock = "win_lock peers=0 exclusive=yes comm=2";
    let unlock = "win_unlock peers=0 comm=2";
    let cases = [
        ("polling", "irecv 1 0 8 req=0;test req=0", "compute 1e7;send 0 0 8"),
        ("late_sender", "probe 1 0;recv 1 0 8", "compute 1e7;send 0 0 8"),
        ("collective", "ibarrier req=0;wait req=0", "compute 1e7;ibarrier req=0;wait req=0"),
        (
            "lock",
            &format!("win_create new=2;compute 100;{lock};{unlock}"),
            &format!("win_create new=2;{lock};compute 1e7;{unlock}"),
        ),
    ];
    for (state, waiter, late) in cases {
        let calls = [format!("{waiter};compute 1e9"), late.into()];
        let run = Analysed::on(CLUSTER, &trace(2, |rank| calls[rank as usize].clone()));
        let close = |pointer: &str, expected| {
            let actual = run.summary.pointer(pointer).and_then(|value| value.as_f64());
            println!("{state}: {pointer}");
            // A long loop of polls may notice its message a little late.
            assert_close(actual.unwrap_or(0.0), expected, 0.005);
        };
        close(&format!("/mean_rank/{state}"), 0.005);
        close("/wait_causes/0/seconds", 0.01);
        run.has(&[("/wait_causes/0/rank", 1.0), ("/critical_path/compute", 1.01)]);
    }
}

#[test]
fn a_run_that_takes_no_time_has_a_report() {
    Analysed::on(CLUSTER, &trace(1, |_| "init;finalize".into()))
        .has(&[("/critical_path/compute", 0.0), ("/efficiency/parallel", 1.0)])
        .says(&["This run takes no simulated time."]);
}
