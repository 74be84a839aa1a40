//! The engine's process: it chooses the hosting, starts the ranks and runs the simulation.

use std::ffi::OsStr;
use std::rc::Rc;

use mpirage_base::{Diagnostic, Result};
use mpirage_live::{Host, Settings};
use mpirage_mpi::Sites;
use mpirage_simulation::{Job, Simulation};

use super::choice::{self, Choice};
use super::coroutines::Coroutines;
use super::image::Executable;
use super::processes::{Forked, Processes};
use super::sites::DebugInformation;
use super::start::{self, Program};
use super::board;

/// Returns only in a child that is to be a rank.
pub fn conduct(job: &OsStr, program: Program, executable: Option<&Executable>) {
    if let Err(error) = try_conduct(job, program, executable) {
        start::fail(&error);
    }
}

fn try_conduct(job: &OsStr, program: Program, executable: Option<&Executable>) -> Result<()> {
    let job: Job = serde_json::from_slice(job.as_encoded_bytes()).map_err(|error| {
        Diagnostic::new(format!("the launcher and its library are of different versions: {error}"))
    })?;
    let choice = choice::choose(&job, executable)?;
    let board = board::create(job.ranks, job.live.measures_compute)?;
    let sites = Rc::new(DebugInformation::default());
    match choice {
        Choice::Coroutines(executable) => {
            let mut simulation = Simulation::new(&job)?;
            simulation.set_hosting("coroutines", None);
            let host = Rc::new(Coroutines::new(&job, program, executable, sites.clone())?);
            simulate(&job, simulation, host.clone(), sites, || host.dismiss())?;
        }
        Choice::Processes(reason) => {
            // Forking first keeps the platform and the outputs out of the ranks' memory.
            let host = match Processes::fork(&job, board, program, executable, sites.clone())? {
                Forked::Rank => return Ok(()),
                Forked::Engine(host) => Rc::new(host),
            };
            let mut simulation = Simulation::new(&job)?;
            simulation.set_hosting("processes", reason);
            host.share_cores(simulation.world());
            simulate(&job, simulation, host.clone(), sites, || host.dismiss())?;
        }
    }
    start::exit(0)
}

/// `dismiss` ends the ranks that a failure has left waiting.
pub fn simulate(
    job: &Job,
    simulation: Simulation,
    host: Rc<dyn Host>,
    sites: Rc<dyn Sites>,
    dismiss: impl FnOnce(),
) -> Result<()> {
    let settings = Settings {
        poll_limit: job.live.poll_limit,
        machine_speed: job.live.host_speed,
        least_burst: job.live.least_burst,
        clock_cost: simulation.settings().model.clock_cost,
    };
    let live = mpirage_live::spawn(simulation.world(), host, sites, settings);
    let outcome = simulation.run();
    dismiss();
    let verdict = outcome.and_then(|()| live.verdict());
    // The process is about to end, which frees it all much faster.
    std::mem::forget(live);
    verdict
}
