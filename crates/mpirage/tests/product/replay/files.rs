//! Traces and lists as people really save, move and pipe them.

use std::fmt::Write;

use super::{PLAIN, message};
use crate::support::{Finished, MPIRAGE, Scratch, assert_close};

const RANKS: [&str; 2] = [
    "0 init\n0 compute 1e9\n0 send 1 0 1000 6\n0 finalize\n",
    "1 init\n1 recv 0 0 1000 6\n1 compute 2e9\n1 finalize\n",
];

const SAVED: [fn(&str) -> String; 8] = [
    |text| text.replace('\n', "\r\n"),
    |text| format!("\u{feff}{text}"),
    |text| text.replace(' ', "\t"),
    |text| text.replace('\n', " \t\n  "),
    |text| format!("# a comment\n\n{}", text.replace('\n', "\n\n  # another\n")),
    |text| text.trim_end().into(),
    str::to_uppercase,
    |text| format!("\u{feff}{}", text.trim_end().replace('\n', "\r\n")),
];

#[track_caller]
fn assert_replays(scratch: &Scratch, trace: &str) {
    assert_close(scratch.time("replay", &format!("{PLAIN} {trace}")), 3.0 + message(1000), 1e-12);
}

#[track_caller]
fn shell(scratch: &Scratch, script: &str) -> Finished {
    Finished::of(scratch.command("sh").args(["-c", script]).env("PLAIN", PLAIN).env("M", MPIRAGE))
}

#[test]
fn the_way_a_file_was_saved_does_not_matter() {
    let scratch = Scratch::new();
    for save in SAVED {
        scratch.write("merged", save(&RANKS.concat())).write("list", save("A\nB\n"));
        scratch.write("A", save(RANKS[0])).write("B", save(RANKS[1]));
        scratch.write("own", save(&format!("mpirage-trace 1\nranks 2\n{}end\n", RANKS.concat())));
        for trace in ["merged", "list", "own"] {
            assert_replays(&scratch, trace);
        }
    }
}

#[test]
fn a_list_is_found_from_any_folder_and_after_it_has_moved() {
    let scratch = Scratch::new();
    scratch.write("run/été 1/0 a", RANKS[0]).write("run/été 1/1 a", RANKS[1]);
    for folder in ["été 1", "run/été 1", "/gone/since/été 1"] {
        scratch.write("run/list", format!("{folder}/0 a\n{folder}/1 a\n"));
        assert_replays(&scratch, "run/list");
    }
}

#[test]
fn a_list_may_name_merged_files_files_in_any_order_and_the_empty_ones_of_hosts() {
    let scratch = Scratch::new();
    scratch.write("1_rank-1.txt", RANKS[0]).write("1_rank-2.txt", RANKS[1]).write("1_host.txt", "");
    scratch.write("all", RANKS.concat());
    for list in
        ["all", "all\nall", "1_rank-2.txt\n1_rank-1.txt", "1_host.txt\n1_rank-1.txt\n1_rank-2.txt"]
    {
        assert_replays(scratch.write("list", list), "list");
    }
}

#[test]
fn compressed_files_and_pipes_are_read() {
    let scratch = Scratch::new();
    scratch.write("a", RANKS[0]).write("b", RANKS[1]).write("list", "a.gz\nb.gz\n");
    shell(&scratch, "cat b a | $M replay $PLAIN --trace own.zst /dev/stdin && gzip a b").success();
    assert_replays(&scratch, "list");
    assert_replays(&scratch, "own.zst");
}

#[test]
fn long_traces_replay_alike_in_any_interleaving() {
    let (scratch, steps) = (Scratch::new(), 12_000);
    let step = ["0 send 1 0 8 6\n0 recv 1 0 8 6\n", "1 recv 0 0 8 6\n1 send 0 0 8 6\n"];
    scratch.write("a", step[0].repeat(steps)).write("b", step[1].repeat(steps));
    scratch.write("list", "a\nb\n").write("mixed", step.concat().repeat(steps));
    scratch.write("joined", step[1].repeat(steps) + &step[0].repeat(steps));
    for trace in ["list", "mixed", "joined"] {
        let time = scratch.time("replay", &format!("{PLAIN} {trace}"));
        assert_close(time, 2.0 * steps as f64 * message(8), 1e-9);
    }
}

#[test]
fn a_rank_holds_no_file_descriptor() {
    let (scratch, mut list) = (Scratch::new(), String::new());
    for rank in 0..300 {
        scratch.write(&format!("{rank}.txt"), format!("{rank} sleep 1\n").repeat(1500));
        writeln!(list, "{rank}.txt").unwrap();
    }
    let script = "ulimit -n 24 && $M replay --simgrid-trace copy --summary s.json list";
    shell(scratch.write("list", list), script).success();
    assert_eq!(scratch.json("s.json")["simulated_time"], 1500.0);
}
