//! `mpirage cc`, `c++` and `fort`.

use crate::support::Scratch;

const PROFILER: &str = r#"#include <mpi.h>
    #include <stdio.h>
    static int calls;
    int MPI_Allreduce(const void *in, void *out, int count, MPI_Datatype type, MPI_Op op, MPI_Comm comm) {
        calls++;
        return PMPI_Allreduce(in, out, count, type, op, comm);
    }
    int MPI_Finalize(void) {
        printf("%d call\n", calls);
        return PMPI_Finalize();
    }"#;

#[test]
fn the_header_is_clean_in_old_and_new_dialects() {
    let strict = "-Wall -Wextra -Wundef -pedantic -Werror -fsyntax-only";
    let dialects = ["cc -std=c89", "cc -std=c2x", "c++ -xc++ -std=c++98", "c++ -xc++ -std=c++20"];
    let scratch = Scratch::with_sources(&["sum.c"]);
    for dialect in dialects {
        scratch.mpirage(&format!("{dialect} {strict} sum.c")).success();
    }
}

#[test]
fn the_command_that_is_shown_builds_the_program() {
    let scratch = Scratch::with_sources(&["sum.c"]);
    let script = "eval \"$(mpirage cc -show sum.c -o 'my sum')\"; mpirage run -n 3 './my sum'";
    assert_eq!(scratch.output_of(script), "3 3\n");
    assert!(scratch.output_of("mpirage cc -show").contains("-lmpi"));
    assert!(!scratch.output_of("mpirage cc -show -c sum.c").contains("-lmpi"));
}

#[test]
fn options_without_an_input_reach_the_compiler_alone() {
    let scratch = Scratch::new();
    assert_eq!(scratch.output_of("mpirage cc --version"), scratch.output_of("cc --version"));
    scratch.mpirage("cc -v").success();
}

#[test]
fn a_source_on_standard_input_is_built() {
    let scratch = Scratch::with_sources(&["sum.c"]);
    assert_eq!(scratch.output_of("mpirage cc -x c - <sum.c; ./a.out"), "1 0\n");
}

#[test]
fn a_profiling_wrapper_sees_each_call_once() {
    let scratch = Scratch::with_sources(&["sum.c"]);
    scratch.write("profiler.c", PROFILER).mpirage("cc sum.c profiler.c -o linked").success();
    let (output, _) = scratch.run_everywhere("-n 2 ./linked");
    assert_eq!(output.matches("1 call\n").count(), 2, "{output}");
}

#[test]
fn a_profiling_wrapper_works_from_a_shared_library() {
    let scratch = Scratch::with_sources(&["sum.c"]);
    scratch.write("profiler.c", PROFILER).output_of(
        "mpirage cc -shared -fPIC profiler.c -o libprofiler.so
         mpirage cc sum.c -o linked -L. -lprofiler -Wl,-rpath,$PWD
         mpirage cc sum.c -o plain",
    );
    for run in
        ["mpirage run -n 2 ./linked", "LD_PRELOAD=$PWD/libprofiler.so mpirage run -n 2 ./plain"]
    {
        let output = scratch.output_of(run);
        assert_eq!(output.matches("1 call\n").count(), 2, "{run}: {output}");
    }
}

#[test]
fn a_missing_function_fails_at_link_time() {
    let scratch = Scratch::new();
    scratch.write("typo.c", "int MPI_Sned(void);\nint main(void) { return MPI_Sned(); }\n");
    scratch.mpirage("cc typo.c").fails_with(1, &["undefined", "MPI_Sned"]);
}

#[test]
fn a_static_program_and_a_missing_compiler_are_refused_with_a_fix() {
    let scratch = Scratch::with_sources(&["sum.c"]);
    scratch.mpirage("cc -static sum.c").fails_with(1, &["link without -static"]);
    let missing = scratch.script("MPIRAGE_CC=no-such-cc mpirage cc sum.c");
    missing.fails_with(1, &["`no-such-cc`", "MPIRAGE_CC"]);
}

#[test]
fn a_source_file_that_does_not_compile_is_not_run() {
    let scratch = Scratch::new();
    let run = scratch.write("broken.c", "int main( {").mpirage("run -n 2 broken.c");
    run.fails_with(1, &["broken.c:1", "does not compile"]);
}
