//! Runs the points of a sweep as Slurm job arrays.
//!
//! Invariant: an array is recorded as soon as it is submitted, so a sweep that is interrupted waits
//! for the same tasks when it resumes. Only `squeue` is asked, since accounting may be off.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::Duration;
use std::{fs, thread};

use mpirage_base::{Diagnostic, Result, counted, say};
use mpirage_simulation::OutputFile;
use serde::{Deserialize, Serialize};

use super::state::{State, remove_if_there};
use crate::commands;

const FIRST_PAUSE: Duration = Duration::from_millis(250);
/// Well under the 300 s for which Slurm remembers an ended job by default.
const LONGEST_PAUSE: Duration = Duration::from_secs(15);
/// How often in a row `squeue` may fail, as it does while the controller restarts.
const FAILED_QUERIES: u32 = 20;
/// Keeps a list of scattered task numbers within the length that Slurm and Linux take.
const MOST_TASKS: usize = 10_000;

/// Its arguments are mpirage, the sweep's folder, and the point of the array's task 0.
const SCRIPT: &str = r#"#!/bin/sh
point=$(($3 + SLURM_ARRAY_TASK_ID))
exec "$1" sweep-task "$2" "$point" 2>"$2/$point.log"
"#;

/// The states in which a task has ended without success, in `squeue`'s words and in ours.
const FAILURES: [(&str, &str); 8] = [
    ("CANCELLED", "its Slurm task was cancelled"),
    ("TIMEOUT", "its Slurm task timed out"),
    ("DEADLINE", "its Slurm task missed its deadline"),
    ("OUT_OF_MEMORY", "its Slurm task ran out of memory"),
    ("PREEMPTED", "its Slurm task was preempted"),
    ("NODE_FAIL", "the node of its Slurm task failed"),
    ("BOOT_FAIL", "the node of its Slurm task did not boot"),
    ("FAILED", "its Slurm task failed"),
];
const UNLISTED: &str = "its Slurm task was cancelled, or ended too long ago for Slurm to say how";

pub struct Slurm {
    options: Vec<OsString>,
    jobs: Option<u32>,
}

/// Task `n` simulates point `offset + n`.
#[derive(Serialize, Deserialize)]
struct Array {
    job: u64,
    offset: usize,
    points: Vec<usize>,
}

impl Slurm {
    pub fn new(words: &str, options: Vec<OsString>, jobs: Option<u32>) -> Result<Self> {
        let words = shlex::split(words)
            .ok_or_else(|| Diagnostic::usage("the options of --slurm have an unclosed quote"))?;
        Ok(Self { options: words.into_iter().map(OsString::from).chain(options).collect(), jobs })
    }

    /// Gives the ending of each point that did not succeed.
    pub fn run(
        &self,
        state: &State,
        points: &[usize],
        report: &mut dyn FnMut(usize),
    ) -> Result<BTreeMap<usize, String>> {
        let mut arrays = still_queued(state)?;
        let queued: BTreeSet<_> = arrays.iter().flat_map(|array| &array.points).collect();
        let fresh: Vec<_> =
            points.iter().copied().filter(|point| !queued.contains(point)).collect();
        for (offset, points) in batches(&fresh, most_tasks(&ask("scontrol", ["show", "config"])?)?)
        {
            arrays.push(self.submit(state, offset, points)?);
            let record = serde_json::json!(arrays).to_string();
            OutputFile::create(&record_path(state))?.commit_with(record.as_bytes())?;
        }
        let jobs: Vec<_> = arrays.iter().map(|array| array.job.to_string()).collect();
        let waited = counted(points.len() as u64, "point");
        say(&format!("mpirage: waiting for {waited} in Slurm jobs {}\n", jobs.join(",")));
        let endings = wait(state, &arrays, report)?;
        remove_if_there(&record_path(state))?;
        Ok(endings)
    }

    fn submit(&self, state: &State, offset: usize, points: &[usize]) -> Result<Array> {
        points.iter().try_for_each(|&point| remove_if_there(&state.log(point)))?;
        let script = state.folder().join("task.sh");
        OutputFile::create(&script)?.commit_with(SCRIPT.as_bytes())?;
        let limit = self.jobs.map_or(String::new(), |jobs| format!("%{jobs}"));
        let mut arguments =
            ["--job-name=mpirage", "--output=/dev/null"].map(OsString::from).to_vec();
        arguments.extend(self.options.iter().cloned());
        let tasks = format!("--array={}{limit}", ranges(points, offset));
        arguments.extend(["--parsable".into(), tasks.into(), script.into()]);
        arguments.extend([commands::own_path()?.into(), state.folder().into()]);
        arguments.push(offset.to_string().into());
        let answer = ask("sbatch", arguments)?;
        let job = answer.lines().find_map(|line| line.split(';').next()?.trim().parse().ok());
        let job = job.ok_or_else(|| Diagnostic::new(format!("sbatch gave no job id: {answer}")))?;
        Ok(Array { job, offset, points: points.to_vec() })
    }
}

/// What an interrupted sweep has submitted, less the tasks that have ended.
fn still_queued(state: &State) -> Result<Vec<Array>> {
    let record = fs::read(record_path(state)).unwrap_or_default();
    let mut arrays: Vec<Array> = serde_json::from_slice(&record).unwrap_or_default();
    let states = task_states(&arrays)?;
    for array in &mut arrays {
        array.points.retain(|point| states.get(point).is_some_and(|task| !has_ended(task)));
    }
    arrays.retain(|array| !array.points.is_empty());
    Ok(arrays)
}

fn record_path(state: &State) -> PathBuf {
    state.folder().join("slurm.json")
}

fn wait(
    state: &State,
    arrays: &[Array],
    report: &mut dyn FnMut(usize),
) -> Result<BTreeMap<usize, String>> {
    let mut waiting: Vec<_> = arrays.iter().flat_map(|array| array.points.clone()).collect();
    let (total, mut endings) = (waiting.len(), BTreeMap::new());
    let (mut pause, mut failed_queries) = (FIRST_PAUSE, 0);
    while !waiting.is_empty() {
        thread::sleep(pause);
        pause = pause.mul_f64(1.2).min(LONGEST_PAUSE);
        let states = task_states(arrays);
        failed_queries = if states.is_ok() { 0 } else { failed_queries + 1 };
        if (1..FAILED_QUERIES).contains(&failed_queries) {
            continue;
        }
        let states = states?;
        let is_over = |point: &mut usize| states.get(point).is_none_or(|task| has_ended(task));
        for point in waiting.extract_if(.., is_over) {
            let unlisted = || state.figures(point).is_none().then_some(UNLISTED);
            let ending = states.get(&point).map_or_else(unlisted, |task| failure(task));
            endings.extend(ending.map(|ending| (point, ending.into())));
        }
        report(total - waiting.len());
    }
    Ok(endings)
}

/// The state of each point whose task Slurm still lists.
fn task_states(arrays: &[Array]) -> Result<BTreeMap<usize, String>> {
    // Asking by job id would fail once Slurm has forgotten a job.
    let listing = ask("squeue", ["--me", "--all", "--array", "--states=all", "-h", "-o%F %K %T"])?;
    let arrays: BTreeMap<_, _> = arrays.iter().map(|array| (array.job, array)).collect();
    let task = |line: &str| {
        let mut words = line.split_whitespace();
        let array = arrays.get(&words.next()?.parse().ok()?)?;
        let point = array.offset + words.next()?.parse::<usize>().ok()?;
        array.points.binary_search(&point).ok()?;
        Some((point, words.next()?.to_owned()))
    };
    Ok(listing.lines().filter_map(task).collect())
}

fn failure(state: &str) -> Option<&'static str> {
    FAILURES.iter().find(|(name, _)| *name == state).map(|&(_, ending)| ending)
}

fn has_ended(state: &str) -> bool {
    state == "COMPLETED" || failure(state).is_some()
}

/// Task numbers stay below `MaxArraySize`, and `max_array_tasks` may limit their count further.
fn most_tasks(config: &str) -> Result<usize> {
    let number = |key: &str| {
        let value = config.split_once(key)?.1.trim_start_matches([' ', '=']);
        value.split(|letter: char| !letter.is_ascii_digit()).next()?.parse::<usize>().ok()
    };
    let limits = [number("MaxArraySize"), number("max_array_tasks")].into_iter().flatten();
    match limits.fold(MOST_TASKS, usize::min) {
        0 => Err(Diagnostic::new("this Slurm allows no job arrays: its MaxArraySize is 0")),
        most => Ok(most),
    }
}

/// Splits ascending points into arrays, each with its offset.
fn batches(points: &[usize], most: usize) -> impl Iterator<Item = (usize, &[usize])> {
    let chunks = points.chunk_by(move |one, next| one / most == next / most);
    chunks.map(move |chunk| (chunk[0] / most * most, chunk))
}

/// Task numbers as `--array` takes them: `0-3,7-7`.
fn ranges(points: &[usize], offset: usize) -> String {
    let runs = points.chunk_by(|one, next| one + 1 == *next);
    let ranges = runs.map(|run| format!("{}-{}", run[0] - offset, run[run.len() - 1] - offset));
    ranges.collect::<Vec<_>>().join(",")
}

/// The output of one of Slurm's commands.
fn ask(tool: &str, arguments: impl IntoIterator<Item = impl Into<OsString>>) -> Result<String> {
    let mut command = Command::new(tool);
    command.args(arguments.into_iter().map(Into::into)).stdin(Stdio::null());
    // These variables would hide some of our tasks.
    let is_filter = |name: &OsString| name.as_encoded_bytes().starts_with(b"SQUEUE_");
    for name in std::env::vars_os().map(|(name, _)| name).filter(is_filter) {
        command.env_remove(name);
    }
    let output = command.output().map_err(|error| {
        Diagnostic::new(format!("cannot run `{tool}`: {error}"))
            .help("--slurm needs Slurm's commands on PATH")
    })?;
    if !output.status.success() {
        let complaint = String::from_utf8_lossy(&output.stderr);
        return Err(Diagnostic::new(format!("`{tool}` failed: {}", complaint.trim()))
            .help("the same command resumes the sweep, and waits for what is already submitted"));
    }
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_task_number_reaches_the_largest_array_size() {
        let arrays = batches(&[0, 1, 3, 4, 5, 6, 7, 13], 4);
        let arrays: Vec<_> =
            arrays.map(|(offset, points)| (offset, ranges(points, offset))).collect();
        assert_eq!(arrays, [(0, "0-1,3-3".into()), (4, "0-3".into()), (12, "1-1".into())]);
    }

    #[test]
    fn the_smaller_of_slurms_two_limits_counts() {
        let config = "MaxArraySize   = 1001\nSchedulerParameters = defer,max_array_tasks=50,x=1\n";
        assert_eq!(most_tasks(config), Ok(50));
        assert!(most_tasks("MaxArraySize = 0\n").is_err());
    }
}
