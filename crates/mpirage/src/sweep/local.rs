//! Runs the points of a sweep on this machine's cores.

use std::collections::BTreeMap;
use std::fs::File;
use std::io;
use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use mpirage_base::Result;

use super::state::State;
use crate::commands;

const REPORT_PAUSE: Duration = Duration::from_millis(250);

/// Gives the ending of each point that did not succeed.
pub fn run(
    state: &State,
    points: &[usize],
    jobs: Option<u32>,
    report: &mut dyn FnMut(usize),
) -> Result<BTreeMap<usize, String>> {
    let cores = || thread::available_parallelism().map_or(1, usize::from);
    let workers = jobs.map_or_else(cores, |jobs| jobs as usize).min(points.len());
    let (mpirage, next) = (&commands::own_path()?, &AtomicUsize::new(0));
    let (sender, receiver) = mpsc::channel();
    thread::scope(|scope| {
        for sender in std::iter::repeat_n(sender, workers) {
            scope.spawn(move || {
                while let Some(&point) = points.get(next.fetch_add(1, Ordering::Relaxed)) {
                    sender.send((point, run_point(mpirage, state, point))).ok();
                }
            });
        }
        let (mut done, mut endings) = (0, BTreeMap::new());
        loop {
            match receiver.recv_timeout(REPORT_PAUSE) {
                Ok((point, status)) => {
                    done += 1;
                    endings.extend(ending(status).map(|ending| (point, ending)));
                }
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => return Ok(endings),
            }
            report(done);
        }
    })
}

fn run_point(mpirage: &Path, state: &State, point: usize) -> io::Result<ExitStatus> {
    let mut task = Command::new(mpirage);
    task.args(["sweep-task", "--end-with-parent"]).arg(state.folder()).arg(point.to_string());
    task.stdin(Stdio::null()).stdout(Stdio::null()).stderr(File::create(state.log(point))?).status()
}

fn ending(status: io::Result<ExitStatus>) -> Option<String> {
    match status {
        Ok(status) => (!status.success()).then(|| format!("it ended with {status}")),
        Err(error) => Some(format!("it could not start: {error}")),
    }
}
