//! Programs that `mpirage cc` did not build, or that `mpirage run` does not start itself.

use super::{build, compiled, run_by_default};
use crate::support::{Finished, Scratch};

fn write_script(scratch: &Scratch, body: &str) {
    scratch.write_executable("script", &format!("#!/bin/bash\n{body}\n"));
}

#[test]
fn what_mpich_built_runs_unchanged() {
    let scratch = Scratch::new();
    for kind in ["-pie", "-no-pie -fno-pic", "-fPIC -fno-plt -s -Wl,-z,norelro"] {
        build(&scratch, "mpicc.mpich", "state.c", &format!("{kind} -lm -o program"));
        let output = scratch.run_everywhere("-n 3 ./program -ab rest --number=7 -c x,y,z").0;
        assert_eq!(output, "ok\n", "{kind}");
    }
}

#[test]
fn a_sanitizer_finds_no_fault_in_a_sound_program() {
    let scratch = Scratch::new();
    build(&scratch, "mpirage cc", "sizes.c", "-fsanitize=address -o program");
    assert_eq!(run_by_default(&scratch, "-n 3 ./program 10").0.stdout, "ok\n");
}

#[test]
fn a_program_may_load_mpi_later() {
    let scratch = Scratch::new();
    build(&scratch, "cc", "loads_late.c", "-ldl -o program");
    for library in ["libmpi.so.12", "libmpich.so.12", "/opt/mpich/lib/libmpi.so.12"] {
        let run = run_by_default(&scratch, &format!("-n 3 --compute off ./program {library}")).0;
        let mut ranks: Vec<_> = run.stdout.lines().collect();
        ranks.sort_unstable();
        assert_eq!(ranks, ["0", "1", "2"]);
    }
}

#[test]
fn a_script_may_start_the_program() {
    let scratch = compiled("sizes.c");
    write_script(&scratch, "./program \"$1\" > out.$PMI_RANK && touch done.$PMI_RANK");
    run_by_default(&scratch, "-n 3 ./script 10");
    assert_eq!([scratch.read("out.0"), scratch.read("done.2")], ["ok\n", ""]);

    write_script(&scratch, "./program 1; ./program 1");
    scratch.mpirage("run -n 2 ./script").fails_with(1, &["starts a second MPI program"]);
}

#[test]
fn a_program_without_mpi_runs_once_for_each_rank() {
    assert_eq!(Scratch::new().mpirage("run -n 3 echo hello").success().stdout, "hello\n".repeat(3));
}

#[test]
fn a_program_that_is_started_directly_is_one_rank() {
    let scratch = compiled("clocks.c");
    let run = Finished::of(&mut scratch.command(scratch.path("program"))).success();
    assert_eq!([run.stdout, run.stderr], ["ok\n", ""]);
}

#[test]
fn a_program_that_cannot_be_hosted_is_told_why() {
    let scratch = Scratch::new();
    build(&scratch, "cc", "loads_late.c", "-static -o static");
    scratch.mpirage("run ./static").fails_with(1, &["linked statically", "mpirage cc"]);

    let as_open_mpi = "-shared -fPIC -Wl,-soname,libmpi.so.40 -Dmain=ompi_mpi_comm_world";
    build(&scratch, "cc", "loads_late.c", &format!("{as_open_mpi} -o libmpi.so.40"));
    let linked = "-Wl,--no-as-needed,-rpath,$ORIGIN libmpi.so.40 -o open";
    build(&scratch, "cc", "loads_late.c", linked);
    write_script(&scratch, "./open");
    for program in ["./open", "./script"] {
        scratch.mpirage(&format!("run {program}")).fails_with(1, &["Open MPI", "mpirage cc"]);
    }

    scratch.mpirage("run ./absent").fails_with(1, &["no such program"]);
    scratch.write("plain.py", "").mpirage("run plain.py").fails_with(1, &["not executable"]);
}
