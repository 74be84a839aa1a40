//! Nothing is shared between ranks, and their input and output are those of MPICH's.

use std::fs::File;

use super::{build, compiled, run_by_default};
use crate::support::{Finished, HOSTINGS, MPIRAGE, Scratch};

fn outputs_with_input(scratch: &Scratch, input: &str) -> [String; 2] {
    scratch.write("input", input);
    HOSTINGS.map(|hosting| {
        let mut command = scratch.command(MPIRAGE);
        command.args(["run", "-n", "3", "--hosting", hosting, "--compute", "off", "./program"]);
        Finished::of(command.stdin(File::open(scratch.path("input")).unwrap())).success().stdout
    })
}

#[test]
fn the_state_of_c_is_private_and_keeps_the_fast_path() {
    let scratch = compiled("state.c");
    let arguments = "-n 5 ./program -ab rest --number=7 -c x,y,z";
    assert_eq!(scratch.run_everywhere(arguments).0, "ok\n");
    assert_eq!(run_by_default(&scratch, arguments).1, "coroutines");
}

#[test]
fn the_state_of_cxx_is_private() {
    for output in outputs_with_input(&compiled("state.cpp"), "41 42 43") {
        assert_eq!(output, "1.0 read 41\n2.00\n3.000\nok\n");
    }
}

#[test]
fn fortran_units_are_private_and_its_clocks_are_simulated() {
    let scratch = compiled("units.f90");
    let check = |output: &str| {
        assert_eq!(output, "2 100 100\n1 200 200\n0 300 300\n");
        for rank in 0..3 {
            assert_eq!(scratch.read(&format!("unit.{rank}")), format!("rank {rank}\n"));
            std::fs::remove_file(scratch.path(&format!("unit.{rank}"))).unwrap();
        }
    };
    check(&scratch.run_everywhere("-n 3 ./program").0);
    let (run, hosting) = run_by_default(&scratch, "-n 3 ./program");
    check(&run.stdout);
    assert_eq!(hosting, "coroutines");

    build(&scratch, "mpifort.mpich", "units.f90", "-o program");
    check(&run_by_default(&scratch, "-n 3 ./program").0.stdout);
}

#[test]
fn state_that_only_a_process_has_gets_processes() {
    let scratch = compiled("process_state.c");
    let (run, hosting) = run_by_default(&scratch, "-n 3 ./program");
    assert_eq!((&*run.stdout, &*hosting), ("ok\n", "processes"));
    run.fails_with(0, &["processes: the program uses `"]);
    assert_eq!(scratch.read("2/log"), "rank 2\n");
    let forced = scratch.mpirage("run -n 3 --hosting coroutines ./program");
    forced.fails_with(1, &["cannot be coroutines: the program uses `"]);
}

#[test]
fn a_shared_library_is_private_and_may_wrap_mpi() {
    let scratch = Scratch::new();
    build(&scratch, "mpirage cc", "library.c", "-shared -fPIC -o libcount.so");
    build(&scratch, "mpirage cc", "uses_library.c", "-L. -lcount -Wl,-rpath,$ORIGIN -o program");
    let run = run_by_default(&scratch, "-n 3 ./program").0;
    assert_eq!(run.fails_with(0, &["uses the library libcount"]).stdout, "ok\n");
}

#[test]
fn output_comes_in_whole_lines_by_date_and_only_rank_0_reads() {
    for output in outputs_with_input(&compiled("output.c"), "5 6 7") {
        assert_eq!(output, "rank 2 read -1\nrank 1 read -1\nrank 0 read 5\nno line end");
    }
}
