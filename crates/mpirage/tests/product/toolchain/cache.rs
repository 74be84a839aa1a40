//! Where the library and the headers are unpacked.

use crate::support::Scratch;

#[test]
fn twenty_runs_start_at_once_on_an_empty_cache() {
    let scratch = Scratch::with_sources(&["sum.c"]);
    let script = "export XDG_CACHE_HOME=$PWD/cache
                  seq 20 | xargs -P 20 -I {} mpirage run -n 4 sum.c";
    assert_eq!(scratch.output_of(script), "4 6\n".repeat(20));
    assert_eq!(scratch.output_of("ls -A cache/mpirage | cut -d - -f 1"), "include\nlib\nprogram\n");
}

/// Permissions would not stop root, so this looks for writes, and gives a home that cannot exist.
#[test]
fn a_read_only_prefix_and_no_home_suffice() {
    let scratch = Scratch::with_sources(&["sum.c"]);
    let script = "mpirage setup prefix; mkdir tmp; touch before
                  unset XDG_CACHE_HOME; export HOME=$PWD/sum.c/home TMPDIR=$PWD/tmp
                  mpicc sum.c; mpiexec -n 2 ./a.out; find prefix -newer before; ls tmp | wc -l";
    assert_eq!(scratch.output_of(script), "2 1\n1\n");
}

#[test]
fn a_home_with_a_blank_in_its_path_works() {
    let scratch = Scratch::with_sources(&["sum.c"]);
    let script = "export XDG_CACHE_HOME=\"$PWD/my cache\" TMPDIR=$PWD; mpirage run -n 2 sum.c";
    assert_eq!(scratch.output_of(script), "2 1\n");
}

#[test]
fn a_program_runs_after_the_cache_is_gone() {
    let scratch = Scratch::with_sources(&["sum.c"]);
    let script = "XDG_CACHE_HOME=$PWD/old mpirage cc sum.c; rm -r old; mpirage run -n 2 ./a.out";
    assert_eq!(scratch.output_of(script), "2 1\n");
}
