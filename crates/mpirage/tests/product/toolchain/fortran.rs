//! Fortran's three bindings. The programs check themselves.

use crate::support::Scratch;

const CLASSIC: [&str; 2] = ["classic.F90 -DHEADER", "classic.F90"];

#[track_caller]
fn passes_everywhere(ranks: u32, arguments: &str) {
    let scratch = Scratch::with_sources(&["classic.F90", "modern.F90"]);
    scratch.mpirage(&format!("fort -O2 {arguments}")).success();
    assert_eq!(scratch.run_everywhere(&format!("-n {ranks} ./a.out")).0, "passed\n");
}

#[test]
fn the_header_and_the_module_mpi_work() {
    CLASSIC.iter().for_each(|arguments| passes_everywhere(3, arguments));
}

#[test]
fn the_module_mpi_f08_works() {
    passes_everywhere(2, "modern.F90");
}

#[test]
fn programs_that_mpich_built_run_unchanged() {
    let scratch = Scratch::with_sources(&["classic.F90", "modern.F90"]);
    // With a second underscore, calls go through MPICH's Fortran library and reach us in C.
    let builds = [
        (3, CLASSIC[1]),
        (3, "classic.F90 -DHEADER -DTHROUGH_MPICH -fsecond-underscore"),
        (2, "modern.F90"),
    ];
    for (ranks, arguments) in builds {
        let script = format!(
            "mpifort.mpich -fallow-argument-mismatch {arguments}; mpirage run -n {ranks} ./a.out"
        );
        assert_eq!(scratch.output_of(&script), "passed\n", "{arguments}");
    }
}

#[test]
fn fixed_form_keeps_coroutines_and_takes_a_profiling_wrapper() {
    let source = "
      include 'mpif.h'
      call MPI_Init(ierror)
      call MPI_Barrier(MPI_COMM_WORLD, ierror)
      call MPI_Finalize(ierror)
      end
      subroutine MPI_Barrier(icomm, ierror)
      call PMPI_Barrier(icomm, ierror)
      print '(i0)', ierror
      end\n";
    let scratch = Scratch::new();
    let run = scratch.write("old.f", source).mpirage("run -n 2 --summary s.json old.f").success();
    assert_eq!(run.stdout, "0\n0\n");
    assert_eq!(scratch.json("s.json")["hosting"], "coroutines");
}

#[test]
fn the_clock_is_right_whatever_the_default_real() {
    let source = "include 'mpif.h'\ncall MPI_Init(i)\nstart = MPI_Wtime()\ncall sleep(2)\n\
                  print '(f3.1)', MPI_Wtime() - start\ncall MPI_Finalize(i)\nend\n";
    let scratch = Scratch::new();
    let script = "mpirage fort -fdefault-real-8 clock.f90; mpirage run -n 1 --compute off ./a.out";
    assert_eq!(scratch.write("clock.f90", source).output_of(script), "2.0\n");
}

#[test]
fn a_wrong_argument_is_caught_by_the_modules() {
    let scratch = Scratch::new();
    for (module, call) in [("mpi", "MPI_Barrier(MPI_COMM_WORLD)"), ("mpi_f08", "MPI_Barrier(1)")] {
        scratch.write("wrong.f90", format!("use {module}\ncall {call}\nend\n"));
        scratch.mpirage("fort -c wrong.f90").fails_with(1, &["wrong.f90:2"]);
    }
}

#[test]
fn an_error_names_the_function_and_the_line() {
    let source = "use mpi_f08\ncall MPI_Init()\ncall MPI_Barrier(MPI_COMM_NULL)\nend\n";
    let run = Scratch::new().write("null.f90", source).mpirage("run -n 2 null.f90");
    run.fails_with(1, &["null.f90:3", "MPI_Barrier", "MPI_ERR_COMM"]);
}
