//! What Paje files hold, as `pj_dump` reads them.

use super::cases::four_ranks;
use super::{Dump, EVERYTHING};
use crate::replay::PLAIN;
use crate::support::Scratch;

/// The message leaves at 1 s, spends 2 ms in latency and 0.1 s on its way.
const SEND: &str =
    "0 compute 1e9\n0 send 1 5 99984 6\n1 sleep 0.5\n1 recv 0 5 200000 6\n1 sleep 1\n";

/// `settings` are `tracing/` keys with their values.
fn replay(trace: &str, settings: &str) -> Scratch {
    let (scratch, settings) = (Scratch::new(), settings.split_whitespace());
    let settings: String = settings.map(|setting| format!(" --cfg tracing/{setting}")).collect();
    scratch.write("t", trace).mpirage(&format!("replay {PLAIN}{settings} --paje p t")).success();
    scratch
}

#[test]
fn by_default_it_shows_mpi_calls_and_point_to_point_messages() {
    let dump = Dump::of(&replay(&format!("{SEND}0 barrier\n1 barrier\n"), ""), "p");
    assert_eq!(dump.select("State", &["rank-0"], &[7]), ["PMPI_Barrier", "PMPI_Send"]);
    assert_eq!(
        dump.select("State", &["PMPI_Recv"], &[1, 3, 4]),
        ["rank-1 0.500000000 1.102000000"]
    );
    let links = dump.select("Link", &[], &[3, 4, 6, 7, 8, 9]);
    assert_eq!(links, ["1.000000000 1.102000000 PTP rank-0 rank-1 1_2_5_1"]);
}

#[test]
fn computing_and_sleeping_are_states_with_their_amounts() {
    let scratch = replay(SEND, "smpi/computing:yes smpi/sleeping:yes smpi/display-sizes:yes");
    let states = Dump::of(&scratch, "p").select("State", &[], &[1, 3, 7, 8]);
    let expected = [
        "rank-0 0.000000000 computing 1000000000",
        "rank-0 1.000000000 PMPI_Send 99984",
        "rank-1 0.000000000 sleeping 0.5",
        "rank-1 0.500000000 PMPI_Recv 200000",
        "rank-1 1.102000000 sleeping 1",
    ];
    assert_eq!(states, expected);
}

#[test]
fn precision_sets_the_decimals_of_dates() {
    for (settings, date) in
        [("", "1.102000"), ("precision:2", "1.10"), ("precision:10", "1.1020000000")]
    {
        assert!(replay(SEND, settings).read("p").contains(&format!("\n16 {date} ")));
    }
}

#[test]
fn grouped_ranks_lie_in_their_hosts() {
    let dump = Dump::of(&replay(SEND, "smpi/group:yes"), "p");
    assert_eq!(dump.select("Container", &["MPI"], &[1, 6]), ["node-0 rank-0", "node-1 rank-1"]);
    assert_eq!(dump.select("Container", &["HOST"], &[6]), ["node-0", "node-1"]);
    assert_eq!(dump.select("Link", &[], &[7, 8]), ["rank-0 rank-1"]);
}

#[test]
fn the_use_of_hosts_and_links_adds_up_to_the_work() {
    let dump = Dump::of(&replay(SEND, "uncategorized:yes smpi/display-sizes:yes"), "p");
    let integral = |variable| {
        let product =
            |row: &String| row.split(' ').map(|it| it.parse::<f64>().unwrap()).product::<f64>();
        dump.select("Variable", &[variable], &[5, 6]).iter().map(product).sum::<f64>().round()
    };
    assert_eq!((integral("speed_used"), integral("bandwidth_used")), (1e9, 2.0 * 1e5));
    assert_eq!(dump.select("Container", &["HOST"], &[6]).len(), 8);
    assert_eq!(dump.select("Variable", &["node-3", "speed"], &[6]), ["1000000000.000000000"]);
    // From a host to its link, to the other's link, to the other.
    assert_eq!(dump.select("Link", &["topology"], &[7]).len(), 3);
}

#[test]
fn parts_of_the_platform_can_be_left_out() {
    let hidden =
        "platform:yes platform/topology:no disable_link:yes disable_power:yes disable-destroy:yes";
    let scratch = replay(SEND, hidden);
    let dump = Dump::of(&scratch, "p");
    assert_eq!(dump.select("Container", &["HOST"], &[6]).len(), 8);
    assert_eq!(
        (dump.select("Variable", &[], &[1]).len(), dump.select("Link", &[], &[1]).len()),
        (0, 1)
    );
    assert!(!scratch.read("p").contains("\n7 "));
}

#[test]
fn the_basic_form_has_the_old_field_names() {
    let scratch = replay(SEND, "basic:yes");
    assert!(scratch.read("p").contains("SourceContainerType"));
    assert_eq!(Dump::of(&scratch, "-n p").select("Link", &[], &[7, 8]), ["rank-0 rank-1"]);
}

#[test]
fn comments_and_names_stay_text() {
    let site = r#"site 1 7 "f" "/src/a \"b\"\n13 0 2 1.c""#;
    let scratch = Scratch::new();
    scratch.write("t", format!("mpirage-trace 1\nranks 1\n{site}\n0 sleep 1 @1\n0 sleep 2\nend\n"));
    scratch.write("notes", "two words\r\n%EventDef\n");
    scratch
        .mpirage(&format!("replay {EVERYTHING} --cfg tracing/comment-file:notes --paje p t"))
        .success();
    assert!(scratch.read("p").contains("\n# two words\n# %EventDef\n%EventDef"));
    assert_eq!(
        Dump::of(&scratch, "p").select("State", &[], &[9, 10]),
        ["? 0", "a 'b' 13 0 2 1.c 7"]
    );
}

#[test]
fn a_deadlock_ends_its_states_and_its_links() {
    let scratch = Scratch::new();
    scratch.write("t", "0 send 1 1 1e6 6\n1 compute 2e9\n1 send 0 1 8 6\n");
    scratch
        .mpirage(&format!("replay {PLAIN} {EVERYTHING} --paje p t"))
        .fails_with(1, &["deadlock"]);
    let dump = Dump::of(&scratch, "p");
    assert_eq!(dump.messages(), ["0 1 1000000", "1 0 8"]);
    assert_eq!(dump.select("State", &["rank-0"], &[4, 7]), ["2.000000000 PMPI_Send"]);
}

#[test]
fn a_run_shows_bytes_source_lines_and_whole_bursts() {
    let scratch = Scratch::new();
    let run = format!("run {} {EVERYTHING} --paje p ./program classic", four_ranks());
    scratch.compile("tracing/cases.c").mpirage(&run).success();
    let dump = Dump::of(&scratch, "p");
    let sizes = "Barrier NA, Bcast 80, Reduce 160, Allreduce 240, Scan 320, Exscan 400, Gather 480, \
                 Scatter 560, Allgather 640, Alltoall 720, Gatherv 32000, Scatterv 32000, \
                 Allgatherv 32000, Alltoallv 14400, Reduce_scatter 64000";
    let source = include_str!("cases.c");
    let classic = source.lines().position(|line| line.contains(r#"CASE("classic")"#)).unwrap();
    for (index, (name, size)) in sizes.split(", ").map(|it| it.split_once(' ').unwrap()).enumerate()
    {
        let states = dump.select("State", &["rank-3", &format!("PMPI_{name}")], &[8, 9, 10]);
        assert_eq!(states, [format!("{size} cases.c {}", classic + 4 + index)], "{name}");
    }
    assert_eq!(dump.select("State", &["rank-3", "computing"], &[8]), ["3000000.3"]);
}
