//! What a sweep simulates, in a form that its tasks can read.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use mpirage_base::{Diagnostic, Result};
use mpirage_simulation::{Grid, Job, Order, Setup, refuse_pipe};
use serde::{Deserialize, Serialize};

use crate::cli::{self, LiveOptions, OutputOptions};
use crate::{commands, launch, toolchain};

#[derive(Serialize, Deserialize)]
pub struct Plan {
    /// What every point starts from.
    job: Job,
    ranks: Option<u32>,
    subject: Subject,
    /// The trace or the command, as it was typed.
    pub title: String,
    pub grid: Grid,
}

#[derive(Serialize, Deserialize)]
enum Subject {
    Trace(PathBuf),
    /// A program and its arguments.
    Program(Vec<OsString>),
}

impl Plan {
    pub fn new(arguments: &cli::Sweep) -> Result<Self> {
        let (grid, mut subject) = (Grid::parse(&arguments.vary)?, Subject::of(&arguments.subject)?);
        if let Subject::Trace(_) = subject {
            if grid.varies("ranks") {
                return Err(Diagnostic::usage("the rank count of a trace cannot vary")
                    .help("give the program instead of its trace"));
            }
            if arguments.live != LiveOptions::default() {
                return Err(Diagnostic::usage("the options of live runs do not apply to a trace"));
            }
        }
        let quiet = OutputOptions { quiet: true, ..OutputOptions::default() };
        let mut job = arguments.cluster.clone().into_job(arguments.live.clone(), quiet)?;
        // A platform may ask for a timeline, which every point would write to the same file.
        job.cfg.push(("tracing".into(), "no".into()));
        job.check()?;
        job.inputs.push(arguments.subject[0].clone().into());
        // Slurm's nodes may not see this machine's cache, so there each task compiles for itself.
        if let Subject::Program(command) = &mut subject
            && let Some(built) = toolchain::build_if_source(&command[0])?
            && arguments.slurm.is_none()
        {
            command[0] = built.into();
        }
        let title = arguments.subject.join(" ".as_ref()).display().to_string();
        Ok(Self { job, ranks: arguments.ranks, subject, title, grid })
    }

    pub fn run(&self, point: usize, summary: PathBuf) -> Result<()> {
        let mut job = self.job_at(point)?;
        job.outputs.summary = Some(summary);
        match &self.subject {
            Subject::Trace(path) => mpirage_simulation::replay(job, path, self.ranks),
            Subject::Program(command) => {
                let given = if self.grid.varies("ranks") { Some(job.ranks) } else { self.ranks };
                let ranks = commands::default_ranks(given, &job);
                commands::start(job, ranks, command)
            }
        }
    }

    /// Every file that some point reads. A fault of the trace would fail all points
    /// alike, so it is an error here; a fault of one platform is left to its points.
    pub fn inputs(&self) -> Result<Vec<PathBuf>> {
        let first = self.job_at(0)?;
        let mut inputs = match &self.subject {
            Subject::Trace(path) => {
                refuse_pipe(path)?;
                let mut anywhere = Job { platform: None, order: Order::ByCore, ..first };
                let (_, trace) = Setup::load_with_trace(&mut anywhere, path)?;
                trace.inputs().map(Path::to_path_buf).collect()
            }
            Subject::Program(command) => commands::files_named_by(command),
        };
        for point in self.points_with_every_file() {
            let job = self.job_at(point)?;
            job.cluster_files().try_for_each(refuse_pipe)?;
            inputs.extend(job.cluster_files().map(Path::to_path_buf));
            let job = Job { order: Order::ByCore, ..job };
            inputs.extend(Setup::load(&job).into_iter().flat_map(|setup| setup.inputs(&job)));
        }
        inputs.sort();
        inputs.dedup();
        Ok(inputs)
    }

    fn points_with_every_file(&self) -> impl Iterator<Item = usize> {
        let axes = self.grid.axes.iter().enumerate();
        let of_files =
            axes.filter(|(_, axis)| axis.key == "platform" || axis.key.ends_with("file"));
        let others = of_files.flat_map(move |(index, axis)| {
            (1..axis.values.len()).map(move |step| step * self.grid.stride(index))
        });
        others.chain([0])
    }

    fn job_at(&self, point: usize) -> Result<Job> {
        let mut job = self.job.clone();
        self.grid.apply(point, &mut job)?;
        Ok(job)
    }
}

impl Subject {
    fn of(words: &[OsString]) -> Result<Self> {
        match words {
            _ if is_program(&words[0]) => Ok(Self::Program(words.to_vec())),
            [path] => Ok(Self::Trace(path.into())),
            _ => {
                let words = words.join("`, `".as_ref());
                Err(Diagnostic::usage(format!("none of `{}` starts a program", words.display()))
                    .help("give one trace, or a program and its arguments"))
            }
        }
    }
}

pub fn is_program(word: &OsStr) -> bool {
    let path = Path::new(word);
    match path.is_file() {
        true => toolchain::language_of(path).is_some() || toolchain::starts_as_a_program(path),
        false => launch::find_program(word).is_ok(),
    }
}
