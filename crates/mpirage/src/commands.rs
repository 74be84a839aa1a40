//! What each command does.

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use mpirage_base::{Diagnostic, Result, say};
use mpirage_mpi::collective::{self, Listing};
use mpirage_simulation::{Job, Order, Ranks, Settings, Setup, Voice};

use crate::cli::{self, Command, LiveOptions};
use crate::toolchain::{self, Language};
use crate::{launch, manuals, mpiexec, smpirun, sweep};

/// Options of `run` that a program is unlikely to have too.
const OWN_OPTIONS: [&str; 6] =
    ["--platform", "--hostfile", "--trace", "--paje", "--perfetto", "--report"];

pub fn execute(command: Command) -> Result<()> {
    match command {
        Command::Cc(cc) => toolchain::compile(Language::C, &cc.words()),
        Command::Cxx(cxx) => toolchain::compile(Language::Cxx, &cxx.words()),
        Command::Fort(fort) => toolchain::compile(Language::Fortran, &fort.words()),
        Command::Setup { folder } => toolchain::setup(&folder),
        Command::Run(arguments) => run(arguments),
        Command::Replay(arguments) => replay(arguments),
        Command::Sweep(arguments) => sweep::run(arguments),
        Command::SweepTask { folder, point, end_with_parent } => {
            sweep::run_task(&folder, point, end_with_parent)
        }
        Command::Platform(arguments) => describe_platform(arguments),
        Command::Mpiexec(flags) => mpiexec::run(flags.words()),
        Command::Smpirun(flags) => smpirun::run(flags.words()),
        Command::Algorithms => list_algorithms(),
        Command::Settings => list_settings(),
        Command::Manuals { folder } => manuals::write(&folder),
    }
}

fn run(arguments: cli::Run) -> Result<()> {
    let cli::Run { ranks, cluster, live, outputs, command } = arguments;
    let job = cluster.into_job(live, outputs)?;
    let seems_ours = |word: &&OsString| {
        OWN_OPTIONS.iter().any(|option| word == option) || ranks.is_none() && *word == "-n"
    };
    if let Some(word) = command.iter().find(seems_ours).filter(|_| job.voice != Voice::Quiet) {
        let word = word.display();
        say(&format!(
            "note: `{word}` goes to the program; mpirage's options come before its name\n"
        ));
    }
    let ranks = default_ranks(ranks, &job);
    start(job, ranks, &command)
}

pub fn default_ranks(given: Option<u32>, job: &Job) -> Ranks {
    match (given, &job.order) {
        (None, Order::Hostfile(_)) => Ranks::AllSlots,
        _ => Ranks::Given(given.unwrap_or(1)),
    }
}

/// Becomes the program, and so returns only an error.
pub fn start(mut job: Job, ranks: Ranks, command: &[OsString]) -> Result<()> {
    let (program, arguments) =
        command.split_first().ok_or_else(|| Diagnostic::usage("no program is given"))?;
    job.subject = command.join(" ".as_ref()).display().to_string();
    job.inputs.extend(files_named_by(command));
    let job = job.prepare_for_launch(ranks)?;
    let built = toolchain::build_if_source(program)?;
    match launch::run(&job, built.as_deref().map_or(program, Path::as_os_str), arguments)? {}
}

/// The program, and each argument or `option=value` that names a file.
pub fn files_named_by(command: &[OsString]) -> Vec<PathBuf> {
    let values = command.iter().filter_map(|word| Some(word.to_str()?.split_once('=')?.1));
    let named = command.iter().map(PathBuf::from).chain(values.map(PathBuf::from));
    let program = command.first().and_then(|program| launch::find_program(program).ok());
    named.filter(|path| path.is_file()).chain(program).collect()
}

fn replay(arguments: cli::Replay) -> Result<()> {
    let cli::Replay { ranks, cluster, outputs, trace } = arguments;
    mpirage_simulation::replay(cluster.into_job(LiveOptions::default(), outputs)?, &trace, ranks)
}

fn describe_platform(cli::Platform { platform, ranks }: cli::Platform) -> Result<()> {
    let setup = Setup::load(&Job { platform, ranks, ..Job::default() })?;
    let description = setup.platform.describe();
    if !setup.source.is_generated() {
        return print(&description);
    }
    say(&description);
    print(setup.source.xml())
}

pub fn list_algorithms() -> Result<()> {
    let (mut text, mut heading) = (String::new(), "");
    for Listing { collective, names, description } in collective::catalogue() {
        if std::mem::replace(&mut heading, collective) != collective {
            text += &format!("smpi/{collective}\n");
        }
        text += &format!("  {:<40} {description}\n", names.join(" = "));
    }
    print(&text)
}

fn list_settings() -> Result<()> {
    let lines =
        Settings::catalogue().into_iter().map(|(key, about)| format!("{key:<35} {about}\n"));
    print(&lines.collect::<String>())
}

pub fn version() -> String {
    format!("mpirage {}\n", env!("CARGO_PKG_VERSION"))
}

pub fn own_path() -> Result<PathBuf> {
    std::env::current_exe()
        .map_err(|error| Diagnostic::new(format!("cannot find mpirage's own file: {error}")))
}

/// Writes to stdout. A reader that has seen enough is no fault.
pub fn print(text: &str) -> Result<()> {
    let mut stdout = io::stdout().lock();
    match stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Diagnostic::new(format!("cannot write to standard output: {error}")))
        }
        _ => Ok(()),
    }
}
