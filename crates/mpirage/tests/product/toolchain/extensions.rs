//! Declared and sampled computation, and folded memory.

use crate::support::{HOSTINGS, Scratch, assert_close};

const ONE_HOST: &str = r#"<platform version="4.1"><zone id="all" routing="Full">
    <host id="only" speed="2Gf"/></zone></platform>"#;
const FOLDED: &str = "536870912 small\n";

/// As `smpicc` builds it.
fn built() -> Scratch {
    let scratch = Scratch::with_sources(&["extensions.c"]);
    scratch.write("host.xml", ONE_HOST).mpirage("cc --mpirage-smpi -g extensions.c").success();
    scratch
}

fn outputs(scratch: &Scratch, arguments: &str) -> [String; 2] {
    HOSTINGS.map(|it| scratch.mpirage(&format!("run --hosting {it} {arguments}")).success().stdout)
}

#[test]
fn declared_computation_costs_what_it_declares() {
    let scratch = built();
    let time = |options| {
        scratch.run_everywhere(&format!("-n 1 --platform host.xml {options} ./a.out declare")).1
    };
    let (flops, here, there) = (4e9 / 2e9, 1.5, 0.25);
    assert_close(time(""), flops + here + there, 1e-9);
    assert_close(time("--host-speed 8Gf"), flops + here * 4.0 + there, 1e-9);
}

#[test]
fn fortran_declares_computation_too() {
    let source = "call MPI_Init(i)\ncall smpi_execute_flops(3d9)\ncall MPI_Finalize(i)\nend\n";
    let scratch = Scratch::new();
    scratch.write("host.xml", ONE_HOST).write("work.f90", source);
    assert_close(scratch.time("run", "-n 1 --compute off --platform host.xml work.f90"), 1.5, 1e-9);
}

#[test]
fn work_between_bench_end_and_bench_begin_is_free() {
    // The work takes 40 ms even at 5 GHz and a step a cycle. The rest takes microseconds.
    assert!(built().time("run", "-n 1 ./a.out unmeasured") < 0.02);
}

#[test]
fn a_sampled_loop_runs_only_its_samples_and_is_billed_for_all() {
    let scratch = built();
    assert_eq!(outputs(&scratch, "-n 4 ./a.out sample"), ["12 3 40\n"; 2]);
    assert_eq!(outputs(&scratch, "-n 1 ./a.out extrapolate"), ["3.0\n"; 2]);
    let run = scratch.mpirage("run -n 2 ./a.out call_in_sample");
    run.fails_with(1, &["extensions.c:", "sampled loop"]);
}

#[test]
fn a_thousand_ranks_each_fold_a_gigabyte() {
    let run = built().mpirage("run -n 1024 --hosting coroutines ./a.out fold");
    assert_eq!(run.success().stdout, FOLDED);
}

#[test]
fn folding_is_the_same_under_both_hostings_and_in_every_form() {
    let scratch = built();
    let (output, time) = scratch.run_everywhere("-n 4 ./a.out fold");
    assert_eq!(output, FOLDED);
    let automatic = "-n 4 --cfg smpi/auto-shared-malloc-thresh:100000 ./a.out fold_malloc";
    assert_eq!(scratch.run_everywhere(automatic), (output, time));
    assert_eq!(scratch.run_everywhere("-n 3 ./a.out mix").0, "truncated\n");
    assert_eq!(scratch.run_everywhere("-n 2 ./a.out partly").0, "5 6 small\n");
    let by_place = |mode| {
        scratch.run_everywhere(&format!("-n 2 --cfg smpi/shared-malloc:{mode} ./a.out by_place")).0
    };
    assert_eq!(by_place("local"), "11 22\n");
    assert_eq!(by_place("no"), "10 20\n");
}

#[test]
fn an_adjustment_file_speeds_up_the_burst_between_two_calls() {
    let scratch = built();
    let source = scratch.read("extensions.c");
    let line = |mark| source.lines().position(|line| line.ends_with(mark)).unwrap() + 1;
    let calls =
        format!("extensions.c:{}:src/extensions.c:{}", line("/* from */"), line("/* to */"));
    let options = "-n 1 --cfg smpi/comp-adjustment-file:ratios.csv ./a.out adjusted";
    // The burst takes from a few milliseconds to a second, so it is far from 100 s either way.
    for header in ["", "\u{feff}\"start:stop\",\"ratio\"\r\n\r\n"] {
        scratch.write("ratios.csv", format!("{header}\"{calls}\", 1e-6\r\n"));
        assert!(scratch.time("run", options) > 100.0);
    }
    scratch.write("ratios.csv", "calls,ratio\n\"other.c:1:other.c:2\",1e-6\n");
    assert!(scratch.time("run", options) < 100.0);
    scratch.write("ratios.csv", format!("calls,ratio\n\"{calls}\",0\n"));
    scratch.mpirage(&format!("run {options}")).fails_with(1, &["ratios.csv:2", "positive"]);
}
