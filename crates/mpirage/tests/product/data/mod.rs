//! Datatypes, operators, windows and files. Each program checks itself against the MPI standard.

use crate::support::{Finished, HOSTINGS, MPIRAGE, Scratch};

#[track_caller]
fn passes(source: &str, ranks: u32) {
    let (output, _) = Scratch::new().compile(source).run_everywhere(&format!("-n {ranks} ./program"));
    assert_eq!(output, "ok\n");
}

#[test]
fn datatypes_and_operators_follow_the_standard() {
    passes("data/datatypes.c", 3);
}

#[test]
fn windows_follow_the_standard() {
    passes("data/windows.c", 4);
}

#[test]
fn files_follow_the_standard() {
    passes("data/files.c", 3);
}

#[test]
fn ranks_hold_more_files_than_the_process_has_descriptors() {
    let scratch = Scratch::new();
    let script = "ulimit -n 256 && exec \"$0\" run --hosting coroutines -n 600 ./program";
    let mut command = scratch.compile("data/many_files.c").command("sh");
    assert_eq!(Finished::of(command.args(["-c", script, MPIRAGE])).success().stdout, "ok\n");
}

#[test]
fn a_faulty_use_of_a_window_is_named() {
    let scratch = Scratch::new();
    scratch.compile("data/faults.c");
    for hosting in HOSTINGS {
        let run = format!("run --hosting {hosting} --platform flat:nodes=2,cores=1 -n 2 ./program");
        let overrun = ["rank 0", "MPI_Put", "faults.c:13", "bytes 8 to 12 of rank 1's window"];
        scratch.mpirage(&run).fails_with(1, &overrun);
        scratch.mpirage(&format!("{run} share")).fails_with(1, &["several hosts"]);
    }
}
