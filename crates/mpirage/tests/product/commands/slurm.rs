//! Sweeps as job arrays of a real Slurm.

use std::io::Read;
use std::process::{Child, Command, Stdio};

use super::slurm_cluster::{Cluster, MAX_ARRAY_SIZE};
use super::{add_ring, add_script, column, files_in, wait_until, with_pair};
use crate::support::{Finished, MPIRAGE, Scratch};

fn sweep(cluster: &Cluster, scratch: &Scratch, arguments: &str) -> Command {
    let mut sweep = scratch.command(MPIRAGE);
    cluster.adopt(&mut sweep).arg("sweep").args(arguments.split(' '));
    sweep
}

/// Starts a sweep, and returns once it says that it waits for Slurm.
fn submitted(mut sweep: Command) -> Child {
    let mut child = sweep.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    child.stderr.as_mut().unwrap().read_exact(&mut [0]).unwrap();
    child
}

/// The ids of the tasks in a state, such as `12_3`.
fn tasks(cluster: &Cluster, state: &str) -> Vec<String> {
    let listing = cluster.ask("squeue", &format!("-h --array --states={state} -o%i"));
    let mut ids: Vec<_> = listing.lines().map(String::from).collect();
    ids.sort();
    ids
}

#[test]
fn several_arrays_merge_to_the_table_of_this_machine() {
    let (cluster, scratch) = (Cluster::start(), with_pair());
    let points = "--vary platform=pair.xml,missing.xml --vary speed=x1,x2,x3,x4,x5 send.trace";
    let local = scratch.mpirage(&format!("sweep --csv local.csv {points}"));
    let arguments = format!("--csv slurm.csv --slurm=--comment=one --sbatch --time=7 {points}");
    let slurm = Finished::of(&mut sweep(&cluster, &scratch, &arguments));
    assert_eq!(slurm.fails_with(1, &["5 of 10 points failed"]).stdout, local.stdout);
    assert_eq!(scratch.read("slurm.csv"), scratch.read("local.csv"));

    let listing = cluster.ask("squeue", "-h --array --states=all -o%k,%l,%F");
    let arrays: std::collections::BTreeSet<_> = listing.lines().collect();
    assert_eq!(arrays.len(), 10_usize.div_ceil(MAX_ARRAY_SIZE), "{listing}");
    assert!(arrays.iter().all(|array| array.starts_with("one,7:00,")), "{listing}");

    let refused = format!("--slurm=--partition=nowhere {points}");
    Finished::of(&mut sweep(&cluster, &scratch, &refused)).fails_with(1, &["invalid partition"]);
}

#[test]
fn a_killed_sweep_waits_for_its_queued_tasks_and_reports_cancelled_ones() {
    let (cluster, scratch) = (Cluster::start(), with_pair());
    let arguments = "--slurm=--partition=closed --vary speed=x1,x2,x3 --csv out.csv send.trace";
    let mut first = submitted(sweep(&cluster, &scratch, arguments));
    first.kill().and_then(|()| first.wait()).unwrap();
    let queued = tasks(&cluster, "pending");

    let mut second = submitted(sweep(&cluster, &scratch, arguments));
    assert_eq!((queued.len(), &queued), (3, &tasks(&cluster, "pending")));
    cluster.ask("scancel", &queued[1]);
    cluster.ask("scontrol", "update PartitionName=closed State=UP");
    assert_eq!(second.wait().unwrap().code(), Some(1));
    let errors = column(&scratch, "out.csv", "error");
    assert!(errors[1].contains("cancelled") && errors[0].is_empty() && errors[2].is_empty());

    let third = Finished::of(&mut sweep(&cluster, &scratch, arguments));
    third.fails_with(0, &["resuming after 2 points of 3", "waiting for 1 point"]);
    assert_eq!(files_in(&scratch), ["out.csv", "pair.xml", "send.trace"]);
}

/// Slurm looks at time limits only every half minute, so this test is mostly a wait.
#[test]
fn running_tasks_that_time_out_or_are_cancelled_are_reported() {
    let (cluster, scratch) = (Cluster::start(), Scratch::new());
    add_ring(&scratch);
    // Slurm signals a task's processes one by one. A rank that ended first would leave an error.
    let hang = "trap '' TERM; touch hung.$SLURM_ARRAY_TASK_ID; exec tail -f start";
    let start = format!("[ $SLURM_ARRAY_TASK_ID = 2 ] && exec ./ring; {hang}");
    add_script(&scratch, "start", &start);
    let arguments = "--slurm --vary speed=x1,x2,x3 --csv out.csv ./start";
    let mut running = submitted(sweep(&cluster, &scratch, arguments));
    wait_until("one task is done", || tasks(&cluster, "completed").len() == 1);
    wait_until("two hang", || ["hung.0", "hung.1"].iter().all(|name| scratch.path(name).exists()));
    let hung = tasks(&cluster, "running");
    cluster.ask("scancel", &hung[0]);
    // The controller refuses a date that has passed by the time it reads it.
    cluster.insist("scontrol", &format!("update JobId={} EndTime=now+2", hung[1]));
    wait_until("the sweep ends", || running.try_wait().unwrap().is_some());
    let expected = ["its Slurm task was cancelled", "its Slurm task timed out", ""];
    assert_eq!(column(&scratch, "out.csv", "error"), expected);
}
