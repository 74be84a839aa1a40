//! Broken traces and lists get the file, the line, the cause and a fix.

use std::fs;

use mpirage_base::limits;

use super::{PLAIN, replay, with_trace};
use crate::support::{Finished, Scratch};

#[test]
fn a_wrong_line_is_named_with_its_cause() {
    for (line, cause) in [
        ("0 sned 1 0 8", "did you mean `send`?"),
        ("0", "no action"),
        ("zero compute 1", "not a rank's number"),
        ("-1 compute 1", "not a rank's number"),
        ("2000000000 compute 1", "past the limit"),
        ("0 send 2 0 8 6", "the destination `2` is out of range"),
        ("0 recv -2 0 8 6", "the source `-2` is out of range"),
        ("0 bcast 8 2", "the root `2` is out of range"),
        ("0 wait 5 0 0", "the source `5` is out of range"),
        ("0 send 1 -4 8 6", "the tag `-4` is out of range"),
        ("0 send 1.5 0 8 6", "not a whole number"),
        ("0 send 1 0 -8 6", "is negative"),
        ("0 send 1 0 1e30 6", "too large"),
        ("0 send 1 0 8 77", "the datatype `77` is unknown"),
        ("0 compute -1", "is negative"),
        ("0 compute nan", "not finite"),
        ("0 compute 1e999", "not finite"),
        ("0 sleep inf", "not finite"),
        ("0 compute 1,5", "not a number"),
        ("0 compute", "ends before its flop count"),
        ("0 init", "its `init` already"),
        ("0 \u{1b}[2J", "`\\u{1b}[2J` is not an action"),
    ] {
        let trace = format!("0 init; 1 init; {line}; 0 finalize; 1 finalize");
        replay("", &trace).fails_with(1, &["error: t:3: ", cause, "help: "]);
    }
}

#[test]
fn a_receive_that_is_too_small_is_refused() {
    for receive in ["recv 0 0 7 6", "irecv 0 0 7 6"] {
        replay("", &format!("0 send 1 0 8 6; 1 {receive}")).fails_with(1, &["t:2:", "truncated"]);
    }
}

#[test]
fn a_deadlock_names_the_lines_of_the_stuck_ranks() {
    replay("", "0 compute 1; 0 recv 1 4 8 6; 1 recv 0 5 8 6")
        .fails_with(1, &["deadlock", "t:2", "t:3"]);
}

#[test]
fn missing_and_cut_parts_are_noticed() {
    replay("", "# nothing").fails_with(1, &["t: ", "holds no action"]);
    replay("", "0 compute 1; 2 compute 1").fails_with(1, &["t:2:", "rank 1 has no line"]);
    replay("", "0 init; 0 finalize; 1 init; 1 compute 1").fails_with(1, &["t:4:", "cut short"]);
    replay("-n 3", "0 compute 1; 1 compute 1").fails_with(1, &["has 2 ranks", "3 are asked"]);
}

#[test]
fn a_wrong_list_is_named_with_its_cause() {
    let scratch = Scratch::new();
    scratch.write("a", "0 compute 1\n").write("b", "1 compute 1\n").write("empty", "");
    scratch.write("c", "1 compute 1\n0 compute 1\n").write("folder/file", "");
    for (list, cause) in [
        ("a\ngone\n", "list:2: there is no file `gone`"),
        ("a\nempty\n", "empty: this file holds no action"),
        ("a\nb\na\n", "a:1: rank 0 has lines in an earlier file too"),
        ("a\nc\n", "c:2: this line starts with `0`, but its file is that of rank 1"),
        ("a\nfolder\n", "folder: cannot read"),
        ("list\n", "list:1: the rank `list` is not a rank's number"),
    ] {
        scratch.write("list", list).mpirage("replay list").fails_with(1, &[cause]);
    }
    scratch.mpirage("replay /bin/sh").fails_with(1, &["not text", "`mpirage run`"]);
    scratch.mpirage("replay nowhere").fails_with(1, &["nowhere: cannot read this trace"]);
}

#[test]
fn our_trace_is_refused_wherever_it_is_cut() {
    let scratch = with_trace("0 send 1 0 1000 6; 1 recv 0 0 1000 6");
    for name in ["own", "own.gz", "own.zst"] {
        scratch.mpirage(&format!("replay {PLAIN} --trace {name} t")).success();
        let whole = fs::read(scratch.path(name)).unwrap();
        for len in (0..whole.len() - 1).rev().step_by(5) {
            scratch
                .write("cut", &whole[..len])
                .mpirage("replay cut")
                .fails_with(1, &["error: cut"]);
        }
    }
}

#[test]
fn a_line_past_the_limit_is_refused_even_when_compressed() {
    let scratch = Scratch::new();
    scratch
        .write("long", format!("0 init\n0 compute {}\n", "1".repeat(limits::LINE_BYTES + 200_000)));
    Finished::of(scratch.command("gzip").args(["-1", "-k", "long"])).success();
    for name in ["long", "long.gz"] {
        scratch.mpirage(&format!("replay {name}")).fails_with(1, &[":2:", "longer than the limit"]);
    }
}
