//! Outputs appear whole or not at all, and never cost the user a file.

use std::fs::{self, File};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::Stdio;

use super::{DEADLOCK, PAIR, SEND, add_ring, add_script, files_in, wait_until, with_pair};
use crate::support::{Finished, MPIRAGE};

const OUTPUTS: [&str; 6] = ["trace", "simgrid-trace", "paje", "perfetto", "report", "summary"];

#[test]
fn no_output_replaces_an_input_by_any_of_its_names() {
    let scratch = with_pair();
    scratch.write("hosts", "a\nb\n").write("list", "ranks/0\nranks/1\n");
    scratch.write("ranks/0", "0 compute 1\n").write("ranks/1", "1 compute 1\n");
    symlink("pair.xml", scratch.path("soft")).unwrap();
    fs::hard_link(scratch.path("list"), scratch.path("hard")).unwrap();
    let inputs = ["list", "ranks/../pair.xml", "./hosts", "ranks/1", "soft", "hard"];
    for (output, input) in OUTPUTS.into_iter().zip(inputs) {
        let replay = format!("replay --platform pair.xml --hostfile hosts --{output} {input} list");
        scratch.mpirage(&replay).fails_with(2, &["would overwrite the input"]);
    }
    assert_eq!(scratch.read("pair.xml"), PAIR);
}

#[test]
fn no_output_replaces_the_program_or_a_file_that_it_is_given() {
    let scratch = with_pair();
    add_ring(&scratch);
    for run in ["ring ./ring", "ring.c ring.c", "send.trace ./ring --input=send.trace"] {
        scratch.mpirage(&format!("run --trace {run}")).fails_with(2, &["would overwrite"]);
    }
    assert_eq!(scratch.read("send.trace"), SEND);
}

#[test]
fn two_outputs_cannot_share_a_file() {
    let replay = with_pair().mpirage("replay --paje out --summary ./out send.trace");
    replay.fails_with(2, &["two outputs"]);
}

#[test]
fn an_output_that_cannot_be_made_stops_the_run_before_it_starts() {
    let scratch = with_pair();
    add_ring(&scratch);
    scratch.write("folder/file", "");
    for name in ["missing/out", "folder", "out/"] {
        let run = scratch.mpirage(&format!("run --summary {name} ./ring"));
        assert_eq!(run.fails_with(1, &["cannot write this output"]).stdout, "");
    }
}

#[test]
fn a_full_disk_is_an_error_that_spares_the_other_outputs() {
    for output in ["trace", "paje", "perfetto", "report"] {
        let scratch = with_pair();
        let replay =
            scratch.mpirage(&format!("replay --{output} /dev/full --summary s send.trace"));
        replay.fails_with(1, &["/dev/full", "No space left"]);
        assert_eq!(scratch.json("s")["ranks"], 2);
    }
    with_pair().mpirage("replay --summary /dev/full send.trace").fails_with(1, &["No space left"]);
}

#[test]
fn a_deadlock_leaves_a_timeline_but_neither_a_trace_nor_a_summary() {
    let scratch = with_pair();
    scratch.write("stuck", DEADLOCK).write("old", "kept");
    scratch.mpirage("replay --paje p --trace old --summary s stuck").fails_with(1, &["deadlock"]);
    assert_eq!(files_in(&scratch), ["old", "p", "pair.xml", "send.trace", "stuck"]);
    assert_eq!(scratch.read("old"), "kept");
    let states = Finished::of(scratch.command("pj_dump").arg("p")).success().stdout;
    assert_eq!(states.to_lowercase().matches("recv").count(), 2, "{states}");
}

#[test]
fn a_killed_run_leaves_no_part_of_an_output() {
    let scratch = with_pair();
    let source = "#include <mpi.h>\n#include <stdio.h>\nint main(void) { MPI_Init(0, 0);\n\
                  MPI_Barrier(MPI_COMM_WORLD); fclose(fopen(\"began\", \"w\")); return getchar(); }";
    scratch.write("wait.c", source);
    let mut run = scratch.command(MPIRAGE);
    run.args("run --paje p --trace t --summary s wait.c".split(' ')).stdin(Stdio::piped());
    let mut run = run.spawn().unwrap();
    wait_until("the program runs", || scratch.path("began").exists());
    run.kill().and_then(|()| run.wait()).unwrap();
    assert_eq!(files_in(&scratch), ["began", "pair.xml", "send.trace", "wait.c"]);
}

#[test]
fn an_output_keeps_a_link_and_a_mode_and_may_be_standard_output() {
    let scratch = with_pair();
    scratch.write("private", "old");
    fs::set_permissions(scratch.path("private"), fs::Permissions::from_mode(0o600)).unwrap();
    symlink("private", scratch.path("link")).unwrap();
    scratch.mpirage("replay --summary link send.trace").success();
    assert_eq!(scratch.json("private")["ranks"], 2);
    assert_eq!(fs::metadata(scratch.path("private")).unwrap().permissions().mode() & 0o777, 0o600);

    add_script(
        &scratch,
        "both",
        &format!("echo before; {MPIRAGE} replay --summary /dev/stdout send.trace"),
    );
    let log = File::create(scratch.path("log")).unwrap();
    Finished::of(scratch.command("sh").arg("both").stdout(log)).success();
    assert_eq!(scratch.read("log"), format!("before\n{}", scratch.read("private")));
}

#[test]
fn equal_inputs_give_equal_outputs() {
    let scratch = with_pair();
    let outputs = OUTPUTS.map(|output| format!("--{output} {output}")).join(" ");
    let replay = || {
        scratch.mpirage(&format!("replay {outputs} send.trace")).success();
        OUTPUTS.map(|output| fs::read(scratch.path(output)).unwrap())
    };
    assert!(replay() == replay());
}
