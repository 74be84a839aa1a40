//! Ranks that come to a bad end, and runs that are cut short.

use std::io::{BufRead, BufReader, Read};
use std::os::unix::process::CommandExt;
use std::process::Stdio;

use rustix::process::{Pid, Signal, kill_process, kill_process_group};

use super::{build, compiled};
use crate::support::{Finished, HOSTINGS, MPIRAGE, Scratch, marked_line};

fn place(name: &str, mark: &str) -> String {
    marked_line(&format!("hosting/{name}"), mark)
}

fn run(scratch: &Scratch, arguments: &str) -> [Finished; 2] {
    HOSTINGS.map(|hosting| scratch.mpirage(&format!("run -n 4 --hosting {hosting} {arguments}")))
}

#[test]
fn a_crash_or_an_exit_names_its_rank_its_line_and_its_last_call() {
    let scratch = compiled("faults.c");
    let last_call = place("faults.c", "last call");
    for (fault, status, what) in [
        ("null", 139, "crashed with SIGSEGV"),
        ("library", 139, "crashed with SIGSEGV"),
        ("division", 136, "crashed with SIGFPE"),
        ("assertion", 134, "crashed with SIGABRT"),
        ("recursion", 139, "crashed with a stack overflow"),
        ("frame", 139, "crashed with a stack overflow"),
        ("exit", 7, "exited with status 7"),
    ] {
        // Only x86 traps a division by zero.
        if fault == "division" && !cfg!(target_arch = "x86_64") {
            continue;
        }
        let line = place("faults.c", fault);
        for run in run(&scratch, &format!("./program {fault}")) {
            let phrases = [&format!("rank 2 {what}"), &line, "was MPI_Barrier", &last_call];
            let printed = run.fails_with(status, &phrases).stdout;
            assert_eq!(printed.matches("was here").count(), 4, "{fault}: {printed}");
        }
    }
    for fault in ["_exit", "return"] {
        for run in run(&scratch, &format!("./program {fault}")) {
            run.fails_with(7, &["rank 2 exited with status 7", &last_call]);
        }
    }
    for run in run(&scratch, "./program finalize") {
        run.fails_with(7, &["deadlock", "rank 2 exited with status 7"]);
    }
    for run in run(&scratch, "./program buffer") {
        run.fails_with(139, &["rank 2 crashed", "MPI_Send", &place("faults.c", "buffer")]);
    }
}

#[test]
fn a_frame_that_steps_over_the_end_of_its_stack_is_caught() {
    let scratch = Scratch::new();
    build(&scratch, "mpicc.mpich", "faults.c", "-fno-stack-clash-protection -o program");
    for run in run(&scratch, "./program frame") {
        run.fails_with(139, &["rank 2 crashed with a stack overflow", "in large_frame"]);
    }
}

#[test]
fn a_thread_that_overflows_its_stack_is_caught() {
    let scratch = Scratch::new();
    build(&scratch, "mpirage cc", "faults.c", "-g -fopenmp -o program");
    let phrases =
        ["rank 2 crashed with a stack overflow", &place("faults.c", "recursion"), "OMP_STACKSIZE"];
    scratch.mpirage("run -n 4 ./program").fails_with(139, &phrases);
}

#[test]
fn cxx_and_fortran_crashes_have_their_lines_too() {
    for run in run(&compiled("state.cpp"), "./program throw") {
        let line = place("state.cpp", "throw");
        run.fails_with(134, &["nobody catches this", "rank 1 crashed", &line]);
    }
    for run in run(&compiled("units.f90"), "./program crash") {
        run.fails_with(139, &["rank 1 crashed with SIGSEGV", &place("units.f90", "crash")]);
    }
}

#[test]
fn no_process_outlives_a_run() {
    let scratch = compiled("never_ends.c");
    let programs: [&[&str]; 2] = [&["./program"], &["sh", "-c", "./program; true"]];
    let signals = [None, Some(Signal::INT), Some(Signal::KILL)];
    for (program, signal) in
        programs.into_iter().flat_map(|program| signals.map(|signal| (program, signal)))
    {
        // A shell makes what it starts in the background ignore SIGINT, and these tests may be that.
        let mut command = scratch.command("env");
        command.args(["--default-signal=INT", MPIRAGE, "run", "-n", "3"]).args(program);
        command.envs(signal.is_none().then_some(("FINISH", "1"))).process_group(0);
        let mut launcher = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let mut output = BufReader::new(launcher.stdout.take().unwrap());
        assert_eq!(output.by_ref().lines().take(3).count(), 3);
        match signal {
            // As a terminal sends it.
            Some(Signal::INT) => {
                kill_process_group(Pid::from_child(&launcher), Signal::INT).unwrap()
            }
            Some(signal) => kill_process(Pid::from_child(&launcher), signal).unwrap(),
            None => {}
        }
        assert_eq!(launcher.wait().unwrap().success(), signal.is_none());
        // Every process of the run holds the pipe, so its end says that they are all gone.
        let (sender, closed) = std::sync::mpsc::channel();
        std::thread::spawn(move || sender.send(output.read_to_end(&mut Vec::new()).unwrap()));
        assert_eq!(closed.recv_timeout(std::time::Duration::from_secs(60)), Ok(0), "{signal:?}");
    }
}
