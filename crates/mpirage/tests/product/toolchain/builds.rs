//! Build systems, unchanged, on a folder that `mpirage setup` wrote.

use crate::support::Scratch;

fn set_up() -> Scratch {
    let scratch = Scratch::with_sources(&["sum.c", "sum.f90"]);
    scratch.output_of("mpirage setup prefix; cp sum.c sum.cpp");
    scratch
}

#[test]
fn make_builds_with_the_wrappers_and_with_pkg_config() {
    let scratch = set_up();
    scratch.write("Makefile", "CC = mpicc\nsum: sum.o\n");
    assert_eq!(scratch.output_of("make -s; mpiexec -n 4 ./sum; ./sum"), "4 6\n1 0\n");
    let script = "cc sum.c $(PKG_CONFIG_PATH=prefix/lib/pkgconfig pkg-config --cflags --libs mpi)
                  mpirun -np 2 ./a.out";
    assert_eq!(scratch.output_of(script), "2 1\n");
}

#[test]
fn autoconf_finds_the_header_and_the_functions() {
    let scratch = set_up();
    scratch.write(
        "configure.ac",
        "AC_INIT([sum], [1])\nAC_PROG_CC([mpicc])\n\
         AC_CHECK_DECLS([MPIRAGE], [], [AC_MSG_ERROR([another mpi.h])], [#include <mpi.h>])\n\
         AC_CHECK_FUNC([MPI_Init], [], [AC_MSG_ERROR([no MPI_Init])])\n\
         AC_CHECK_FUNC([MPI_Sned], [AC_MSG_ERROR([a function too many])])\n\
         AC_CHECK_SIZEOF([MPI_Status], [], [#include <mpi.h>])\nAC_OUTPUT\n",
    );
    let log = scratch.output_of("autoconf; ./configure");
    assert!(log.contains("size of MPI_Status... 20"), "{log}");
}

#[test]
fn cmake_finds_every_language_even_under_a_path_with_blanks() {
    let scratch = Scratch::with_sources(&["sum.c", "sum.f90"]);
    scratch.write(
        "CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.12)
         project(sum C CXX Fortran)
         find_package(MPI 4.0 REQUIRED)
         if(NOT (MPI_Fortran_HAVE_F77_HEADER AND MPI_Fortran_HAVE_F90_MODULE))
           message(FATAL_ERROR \"a Fortran binding is missing\")
         endif()
         add_executable(c sum.c)
         add_executable(cxx sum.cpp)
         add_executable(fortran sum.f90)
         target_link_libraries(c MPI::MPI_C)
         target_link_libraries(cxx MPI::MPI_CXX)
         target_link_libraries(fortran MPI::MPI_Fortran)
         add_custom_target(launch ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} 3 ./cxx)",
    );
    let script = "mpirage setup 'my mpi'; PATH=\"$PWD/my mpi/bin:$PATH\"; cp sum.c sum.cpp
                  cmake -B build >&2; cd build; make >&2; make -s launch | grep -v Built
                  ./c; mpiexec -n 4 ./fortran";
    assert_eq!(scratch.output_of(script), "3 3\n1 0\n4 6\n");
}

#[test]
fn every_wrapper_builds_its_language() {
    let scratch = set_up();
    let wrappers = [
        ("mpicxx smpicxx", "sum.cpp"),
        ("smpicc", "sum.c"),
        ("mpifort mpif90 smpif90 smpiff", "sum.f90"),
    ];
    for (names, source) in wrappers {
        let script = format!("for it in {names}; do $it {source}; mpiexec -n 2 ./a.out; done");
        assert_eq!(scratch.output_of(&script), "2 1\n".repeat(names.split(' ').count()));
    }
}

#[test]
fn setup_may_be_repeated_but_leaves_another_mpi_alone() {
    let scratch = set_up();
    scratch.mpirage("setup prefix").success();
    scratch.write("other/include/mpi.h", "theirs");
    scratch.mpirage("setup other").fails_with(1, &["mpi.h belongs to another MPI"]);
    assert_eq!(scratch.read("other/include/mpi.h"), "theirs");
    assert!(!scratch.path("other/bin").exists());
}
