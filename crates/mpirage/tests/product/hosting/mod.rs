//! A program behaves under either hosting as it does under a real MPI.

mod ends;
mod foreign;
mod state;
mod time;

use crate::support::{Finished, MPIRAGE, Scratch, repository_file};

fn compiled(name: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.compile(&format!("hosting/{name}"));
    scratch
}

fn source(name: &str) -> String {
    repository_file("crates/mpirage/tests/product/hosting").join(name).display().to_string()
}

/// Compiles a file of this folder. Both `compiler` and `flags` are split on blanks.
#[track_caller]
fn build(scratch: &Scratch, compiler: &str, name: &str, flags: &str) {
    let mut words = compiler.split(' ').map(|word| if word == "mpirage" { MPIRAGE } else { word });
    let mut command = scratch.command(words.next().unwrap());
    Finished::of(command.args(words).arg(source(name)).args(flags.split(' '))).success();
}

/// Runs with the default hosting, and gives the output and the hosting that was chosen.
#[track_caller]
fn run_by_default(scratch: &Scratch, arguments: &str) -> (Finished, String) {
    let run = scratch.mpirage(&format!("run --summary summary.json {arguments}")).success();
    (run, scratch.json("summary.json")["hosting"].as_str().unwrap().to_owned())
}

#[test]
fn ranks_that_share_stacks_keep_their_frames() {
    let scratch = compiled("sizes.c");
    // The frames are small at first, and then each rank's array grows them.
    let (run, hosting) = run_by_default(&scratch, "-n 1000 --compute off ./program 3000");
    assert_eq!((&*run.stdout, &*hosting), ("ok\n", "coroutines"));
}

#[test]
fn messages_of_any_size_cross_and_stacks_are_as_large_as_a_process_has() {
    let scratch = compiled("sizes.c");
    for count in [1, 65_530, 65_536, 700_001] {
        assert_eq!(scratch.run_everywhere(&format!("-n 3 ./program {count}")).0, "ok\n");
    }
}

#[test]
fn stacks_can_be_made_larger() {
    let run = compiled("sizes.c").run_everywhere("-n 2 --stack-size 32MiB ./program 2000000");
    assert_eq!(run.0, "ok\n");
}

#[test]
fn too_many_processes_are_refused_by_the_name_of_their_cause() {
    let run = compiled("process_state.c").mpirage("run -n 5000000 ./program");
    run.fails_with(1, &["5000000 ranks do not fit", "because the program uses `"]);
}

#[test]
fn a_debugger_stops_in_the_rank_that_it_is_asked_to() {
    let scratch = compiled("sizes.c");
    let steps = "print rank\ncontinue\n";
    let reach_main = "catch exec\nrun\ntbreak main\ncontinue";
    scratch.write(
        "all",
        format!("{reach_main}\nbreak rank.h:finish if (int) mpirage_rank == 2\ncontinue\n{steps}"),
    );
    let mut gdb = scratch.command("gdb");
    gdb.args(["-batch", "-nx", "-x", "all", "--args", MPIRAGE, "run", "-n", "4", "./program", "1"]);
    let coroutines = Finished::of(&mut gdb);

    scratch.write("one", format!("break rank.h:finish\nrun\n{steps}"));
    scratch.write(
        "debug",
        "[ $PMI_RANK = 2 ] && set -- gdb -batch -nx -x one --args \"$@\"\nexec \"$@\"",
    );
    for session in [coroutines, scratch.mpirage("run -n 4 sh debug ./program 1")] {
        assert!(
            session.stdout.contains("$1 = 2") && session.stdout.contains("ok\n"),
            "{session:?}"
        );
    }
}
