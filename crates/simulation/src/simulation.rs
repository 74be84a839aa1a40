//! One simulation, from its job to its summary.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use mpirage_base::{Diagnostic, Location, Result, Seconds, counted, say, warn};
use mpirage_mpi::{Progress, World};

use crate::recording::Recording;
use crate::report::Report;
use crate::summary::{Circumstances, Summary};
use crate::{Job, OutputFile, Settings, Setup, Ticker, Voice, check_outputs};

pub struct Simulation {
    world: World,
    settings: Settings,
    circumstances: Circumstances,
    recordings: Vec<Recording>,
    report: Option<Report>,
    summary_file: Option<OutputFile>,
    voice: Voice,
}

/// Replays a trace, which must have `ranks` ranks if that is given.
pub fn replay(mut job: Job, path: &Path, ranks: Option<u32>) -> Result<()> {
    job.subject = path.display().to_string();
    let (setup, trace) = Setup::load_with_trace(&mut job, path)?;
    if let Some(asked) = ranks.filter(|&asked| asked != job.ranks) {
        let held = counted(job.ranks.into(), "rank");
        let cause = format!("this trace has {held}, but {asked} are asked for");
        return Err(Diagnostic::at(Location::file(path), cause)
            .help("leave the rank count out; to change it, run the program again"));
    }
    let simulation = Simulation::assemble(&job, setup, trace.inputs().collect())?;
    trace.spawn(&simulation.world);
    let outcome = simulation.run_ranks(Ticker::in_place(job.voice != Voice::Quiet));
    if outcome.is_ok() && job.voice == Voice::Smpirun {
        say(&simulation.simgrid_replay_line());
    }
    simulation.close(outcome.map_err(|error| trace.explain(error)))
}

impl Simulation {
    /// Loads what the job names and opens its outputs. It starts no thread.
    pub fn new(job: &Job) -> Result<Self> {
        Self::assemble(job, Setup::load(job)?, Vec::new())
    }

    fn assemble(job: &Job, setup: Setup, trace_files: Vec<&Path>) -> Result<Self> {
        let (outputs, inputs) = (setup.outputs(job), setup.inputs(job));
        let inputs = inputs.iter().map(PathBuf::as_path).chain(trace_files.iter().copied());
        check_outputs(&outputs.paths(), inputs)?;

        let hosts = setup.placement.place(&setup.platform, job.ranks);
        let circumstances = Circumstances::of(job, &setup, &hosts);
        let Setup { platform, settings, .. } = setup;
        let (network, model) = (settings.network.clone(), settings.model.clone());
        let world = World::new(Rc::new(platform), network, model, hosts)?;
        if settings.shows_placement {
            say(&simgrid_placement_lines(&world));
        }
        let report =
            outputs.report.as_deref().map(|name| Report::start(name, &job.subject, &world));
        Ok(Self {
            recordings: Recording::start_all(&outputs, &settings.timelines, &world)?,
            report: report.transpose()?,
            summary_file: outputs.summary.as_deref().map(OutputFile::create).transpose()?,
            voice: job.voice,
            world,
            settings,
            circumstances,
        })
    }

    pub fn world(&self) -> &World {
        &self.world
    }

    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// Tells the summary how live ranks are hosted, and what decided it if that is worth saying.
    pub fn set_hosting(&mut self, name: &str, reason: Option<String>) {
        self.circumstances.hosting = Some(name.into());
        self.circumstances.hosting_reason = reason;
    }

    /// Runs the live ranks that the caller has spawned, closes the outputs whatever happens, and
    /// gives the summary.
    pub fn run(self) -> Result<()> {
        let outcome = self.run_ranks(Ticker::by_lines(self.voice != Voice::Quiet));
        self.close(outcome)
    }

    fn run_ranks(&self, mut ticker: Ticker) -> Result<()> {
        let ranks = self.world.size();
        self.world.run(&mut |&Progress { simulated_time, messages, ranks_ended }| {
            ticker.tick(|| {
                let messages = counted(messages, "message");
                format!("at {simulated_time}, {messages}, {ranks_ended} of {ranks} ranks done")
            });
        })
    }

    /// One output that fails does not lose the others, nor hide the run's own error.
    fn close(self, outcome: Result<()>) -> Result<()> {
        let Self { world, settings, circumstances, recordings, report, summary_file, voice } = self;
        let close = |recording: Recording| recording.close(world.now(), outcome.is_ok());
        let mut errors: Vec<_> =
            recordings.into_iter().map(close).filter_map(Result::err).collect();
        match outcome {
            Err(error) => errors.push(error),
            Ok(()) => {
                world.unfinished_collective().into_iter().for_each(warn);
                let mut summary = Summary::new(circumstances, &world);
                errors.extend(report.and_then(|report| report.write(&mut summary, &world).err()));
                errors.extend(summary_file.and_then(|file| summary.write(file).err()));
                if settings.shows_timing {
                    say(&summary.simgrid_timing_lines());
                }
                if voice != Voice::Quiet {
                    say(&summary.to_string());
                }
            }
        }
        // The process is about to end, and freeing a million ranks one by one takes seconds.
        std::mem::forget(world);
        let last = errors.pop();
        errors.iter().for_each(|error| say(&format!("{error}\n")));
        last.map_or(Ok(()), Err)
    }

    /// SimGrid counts a replay's time from the end of MPI_Init.
    fn simgrid_replay_line(&self) -> String {
        let now = self.world.now();
        let Seconds(replayed) = (now - self.settings.model.init_cost).max(Seconds::ZERO);
        let rank = self.world.totals().last_rank as usize;
        let host = self.world.platform().host_name(self.world.hosts()[rank]);
        let speaker = format!("{host}:{rank}:({}) {:.6}", rank + 1, now.0);
        format!("[{speaker}] [smpi_replay/INFO] Simulation time {replayed:.6}\n")
    }
}

fn simgrid_placement_lines(world: &World) -> String {
    let names = world.hosts().iter().map(|&host| world.platform().host_name(host));
    let line = |(rank, host)| format!("[0.000000] [smpi/INFO] [rank {rank}] -> {host}\n");
    names.enumerate().map(line).collect()
}
