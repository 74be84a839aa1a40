//! `mpirage sweep`: one simulation for each combination of some values.
//!
//! Invariant: each point is a process of its own, which runs the same job as a single replay or run
//! and leaves its summary in the sweep's folder. So no point can harm another, Slurm and this
//! machine give the same table, and an interrupted sweep loses only the points that were running.

mod local;
mod page;
mod plan;
mod slurm;
mod state;
mod table;

use std::path::{Path, PathBuf};

use mpirage_base::{Diagnostic, Result, counted, say};
use mpirage_simulation::{OutputFile, Ticker, check_outputs};

use crate::{cli, commands};
use plan::Plan;
use slurm::Slurm;
use state::State;
use table::Table;

pub fn run(mut arguments: cli::Sweep) -> Result<()> {
    if !plan::is_program(&arguments.subject[0]) {
        arguments = arguments.with_options_after_subject();
    }
    let plan = Plan::new(&arguments)?;
    let cli::Sweep { csv, html, jobs, restart, slurm, sbatch, .. } = arguments;
    let slurm = slurm.map(|options| Slurm::new(&options, sbatch, jobs)).transpose()?;
    let inputs = plan.inputs()?;
    let outputs: Vec<_> = csv.iter().chain(&html).cloned().collect();
    check_outputs(&outputs, inputs.iter().map(PathBuf::as_path))?;
    let csv = csv.as_deref().map(OutputFile::create).transpose()?;
    let html = html.as_deref().map(OutputFile::create).transpose()?;

    let state = State::open(&plan, &inputs, slurm.is_some(), restart)?;
    let table = Table::new(&plan, simulate(&plan, &state, slurm, jobs)?);
    let printed = commands::print(&table.text());
    csv.map(|file| file.commit_with(&table.csv()?)).transpose()?;
    html.map(|file| file.commit_with(page::render(&table).as_bytes())).transpose()?;
    printed?;
    if table.varies_unused_links() {
        say(&format!("note: {}\n", mpirage_simulation::ON_ONE_HOST));
    }
    match table.failures() {
        None => state.remove(),
        Some(failures) => Err(Diagnostic::new(failures).help(format!(
            "the same command tries only these again; their logs are in {}",
            state.folder().display()
        ))),
    }
}

/// The outcome of every point.
fn simulate(
    plan: &Plan,
    state: &State,
    slurm: Option<Slurm>,
    jobs: Option<u32>,
) -> Result<Vec<state::Outcome>> {
    let total = plan.grid.point_count();
    let pending: Vec<_> = (0..total).filter(|&point| state.figures(point).is_none()).collect();
    let earlier = total - pending.len();
    if earlier > 0 {
        let earlier = counted(earlier as u64, "point");
        say(&format!("mpirage: resuming after {earlier} of {total}; --restart would start anew\n"));
    }
    let mut ticker = Ticker::in_place(true);
    let mut report = |done| ticker.tick(|| format!("{} of {total} points done", earlier + done));
    let endings = match slurm {
        Some(slurm) => slurm.run(state, &pending, &mut report)?,
        None => local::run(state, &pending, jobs, &mut report)?,
    };
    Ok((0..total).map(|point| state.outcome(point, endings.get(&point))).collect())
}

/// Simulates one point of the sweep whose folder is `folder`.
pub fn run_task(folder: &Path, point: usize, ends_with_parent: bool) -> Result<()> {
    if ends_with_parent {
        rustix::process::set_parent_process_death_signal(Some(rustix::process::Signal::KILL))
            .map_err(|error| {
                Diagnostic::new(format!("cannot tie a point to its sweep: {error}"))
            })?;
    }
    state::read_plan(folder)?.run(point, state::summary_path(folder, point))
}
