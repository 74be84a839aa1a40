//! Datatypes, operators, windows and files. Each program checks itself against the MPI standard.

use crate::support::{Finished, HOSTINGS, MPIRAGE, Scratch, assert_close, marked_line};

/// The program passes its checks under both hostings, and its trace replays to the same time.
#[track_caller]
fn passes(source: &str, ranks: u32) {
    let scratch = Scratch::new();
    let arguments = format!("-n {ranks} --trace run.trace ./program");
    let (output, time) = scratch.compile(source).run_everywhere(&arguments);
    assert_eq!(output, "ok\n");
    assert_close(scratch.time("replay", "run.trace"), time, 1e-9);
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
fn the_ranks_of_a_host_share_its_disk() {
    let scratch = Scratch::new();
    let disk = r#"<disk id="disk" read_bw="200MBps" write_bw="100MBps"/>"#;
    let host = format!(r#"<host id="host" speed="1Gf" core="2">{disk}</host>"#);
    let zone = format!(r#"<zone id="zone" routing="Full">{host}</zone>"#);
    scratch.write("disk.xml", format!(r#"<platform version="4.1">{zone}</platform>"#));
    let arguments = "-n 2 --platform disk.xml ./program";
    assert_eq!(scratch.compile("data/disk.c").run_everywhere(arguments).0, "ok\n");
}

#[test]
fn ranks_hold_more_files_than_the_process_has_descriptors() {
    let scratch = Scratch::new();
    let script = "ulimit -n 256 && exec \"$0\" run --hosting coroutines -n 600 ./program";
    let mut command = scratch.compile("data/many_files.c").command("sh");
    assert_eq!(Finished::of(command.args(["-c", script, MPIRAGE])).success().stdout, "ok\n");
}

#[test]
fn a_fault_names_its_rank_its_call_and_its_line() {
    let scratch = Scratch::new();
    scratch.compile("data/faults.c");
    let cases: &[(&str, &[&str])] = &[
        ("uncommitted", &["rank 1", "MPI_Send", "MPI_ERR_TYPE", "MPI_Type_commit"]),
        ("freed-type", &["rank 1", "MPI_Type_commit", "the datatype has been freed"]),
        ("replaced", &["rank 1", "MPI_Send", "the datatype has been freed"]),
        ("no-type", &["rank 1", "MPI_Type_size", "not the handle of any datatype"]),
        ("overflows", &["rank 1", "MPI_Pack", "4 bytes", "buffer of 3"]),
        ("freed-operator", &["rank 1", "MPI_Reduce_local", "the operator has been freed"]),
        ("shares", &["MPI_Win_allocate_shared", "several hosts", "MPI_Comm_split_type"]),
        ("no-epoch", &["rank 1", "MPI_Put", "MPI_ERR_RMA_SYNC"]),
        ("watches", &["rank 1", "MPI_Win_sync", "--poll-limit"]),
        ("never-posts", &["deadlock", "MPI_Win_start", "MPI_Win_fence"]),
        ("overruns", &["rank 1", "MPI_Put", "bytes 8 to 12 of rank 0's window, which has 8"]),
        ("freed-window", &["rank 1", "MPI_Win_fence", "the window has been freed"]),
        ("missing", &["MPI_File_open", "MPI_ERR_NO_SUCH_FILE", "absent"]),
        ("alone", &["MPI_File_write_all", "MPI_File_close"]),
        ("closed", &["rank 1", "MPI_File_sync", "MPI_ERR_FILE"]),
    ];
    for hosting in HOSTINGS {
        let run = format!("run -n 2 --hosting {hosting} --ranks-per-host 1 --poll-limit 0.05");
        for (case, phrases) in cases {
            let finished = scratch.mpirage(&format!("{run} ./program {case}"));
            finished.fails_with(1, phrases).fails_with(1, &[&marked_line("data/faults.c", case)]);
        }
        let warning = ["warning", "freed datatype", &marked_line("data/faults.c", "inherits")];
        scratch.mpirage(&format!("{run} ./program inherits")).fails_with(0, &warning);
    }
}
