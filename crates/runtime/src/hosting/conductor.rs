//! The engine's process: it chooses the hosting, starts the ranks and runs the simulation.

use std::rc::Rc;

use mpirage_base::{Diagnostic, Result};
use mpirage_live::{Host, Settings};
use mpirage_mpi::Sites;
use mpirage_simulation::{JOB_VARIABLE, Job, SEAT_VARIABLE, Simulation};

use super::choice::{self, Choice};
use super::coroutines::Coroutines;
use super::processes::Processes;
use super::sites::DebugInformation;
use super::start::{self, Program};
use super::{board, environment, sites};
use crate::datatype::Datatype;

/// Returns only in a child that is to be a rank. `program` is known if the program starts plainly.
pub fn conduct(job: &[u8], program: Option<Program>) -> Result<()> {
    let job: Job = serde_json::from_slice(job).map_err(|error| {
        Diagnostic::new(format!("the launcher and its library are of different versions: {error}"))
    })?;
    environment::replace(JOB_VARIABLE, format!("{SEAT_VARIABLE}="));
    let choice = choice::choose(&job)?;
    let board = board::create(&job, matches!(choice, Choice::Processes(_)))?;
    let sites = Rc::new(DebugInformation::default());
    match choice {
        Choice::Coroutines(executable) => {
            let program = program.expect("coroutines are for a program that starts plainly");
            crate::allocator::carve_for_this_thread();
            let mut simulation = Simulation::new(&job)?;
            simulation.set_hosting("coroutines", None);
            let host = Rc::new(Coroutines::new(&job, program, executable, sites.clone())?);
            simulate(&job, simulation, host.clone(), sites, || host.dismiss())?;
        }
        Choice::Processes(reason) => {
            if let Some(program) = program.filter(|_| start::is_rank_from_the_start()) {
                start::equip();
                // Both fill tables at their first use, which the ranks then share.
                Datatype::BYTE.map();
                sites::site_of(program.main as usize);
            }
            // Forking first keeps the platform and the outputs out of the ranks' memory.
            let Some(host) = Processes::fork(board, sites.clone())? else { return Ok(()) };
            crate::allocator::pool_for_this_thread();
            let host = Rc::new(host);
            let mut simulation = Simulation::new(&job).inspect_err(|_| host.dismiss())?;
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
        errors_are_fatal: job.live.errors_are_fatal,
    };
    let live = mpirage_live::spawn(simulation.world(), host, super::exchange(), sites, settings);
    let adjusted = job.live.adjustment_file.iter().try_for_each(|file| live.adjust(file));
    let outcome = adjusted.and_then(|()| simulation.run());
    dismiss();
    // A rank that failed after `MPI_Finalize` is the likely cause of whatever else went wrong.
    let verdict = live.verdict();
    if let (Err(_), Err(sequel)) = (&verdict, &outcome) {
        mpirage_base::say(&format!("{sequel}\n"));
    }
    // The process is about to end, which frees it all much faster.
    std::mem::forget(live);
    verdict.and(outcome)
}
