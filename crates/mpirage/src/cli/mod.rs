//! The commands and their options. Doc comments here are the help text and the manual pages.

mod options;

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use clap::{Args, CommandFactory, Parser, Subcommand, ValueHint};
use mpirage_base::say;
use mpirage_simulation::parse_ranks;

pub use options::{ClusterOptions, LiveOptions, OutputOptions};

/// Runs MPI programs on a simulated cluster, and says how long they take and why
#[derive(Parser)]
#[command(name = "mpirage", version, args_override_self = true)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
}

/// Options that other launchers write with one dash.
const ONE_DASH: [&str; 3] = ["-np", "-hostfile", "-platform"];

impl Cli {
    /// Exits if the words are wrong, or ask for help.
    pub fn read(mut words: Vec<OsString>) -> Self {
        Self::try_parse_from(&words).unwrap_or_else(|error| {
            // Such a word never parses as an option, so a program's own are left alone.
            let habit = words.iter_mut().find(|word| ONE_DASH.iter().any(|flag| word == flag));
            let Some(word) = habit else { return Self::refuse(&error, &words) };
            *word = format!("-{}", word.display()).into();
            Self::read(words)
        })
    }

    fn refuse(error: &clap::Error, words: &[OsString]) -> Self {
        let as_run = words.iter().take(1).cloned().chain(["run".into()]);
        let as_run = Self::try_parse_from(as_run.chain(words.iter().skip(1).cloned()));
        let names_a_file = |run: &Run| Path::new(&run.command[0]).is_file();
        let names_a_command =
            |word| <Self as CommandFactory>::command().find_subcommand(word).is_some();
        if error.use_stderr()
            && !words.get(1).is_some_and(names_a_command)
            && matches!(as_run, Ok(Self { command: Command::Run(run) }) if names_a_file(&run))
        {
            let rest = words[1..].join(" ".as_ref());
            say(&format!(
                "error: no command is given\n help: try `mpirage run {}`\n",
                rest.display()
            ));
            std::process::exit(error.exit_code());
        }
        error.exit()
    }
}

#[derive(Subcommand)]
pub enum Command {
    /// Run an MPI program, or compile and run one source file
    Run(Run),
    /// Replay a trace
    Replay(Replay),
    /// Replay a trace, or run a program, for every combination of some values
    Sweep(Sweep),
    /// Check and describe a platform, or print a built-in one as XML
    Platform(Platform),
    /// Compile and link C with mpirage's MPI
    Cc(Verbatim),
    /// Compile and link C++ with mpirage's MPI
    #[command(name = "c++", alias = "cxx")]
    Cxx(Verbatim),
    /// Compile and link Fortran with mpirage's MPI
    Fort(Verbatim),
    /// Write mpicc, mpiexec, smpirun and the like to a folder, for Make, CMake and autoconf
    Setup {
        /// It gets bin/, include/ and lib/
        #[arg(value_name = "DIR", value_hint = ValueHint::DirPath)]
        folder: PathBuf,
    },
    /// Run a program with the flags of mpiexec and mpirun
    #[command(alias = "mpirun")]
    Mpiexec(Verbatim),
    /// Run or replay with the flags of SimGrid's smpirun
    Smpirun(Verbatim),
    /// List the algorithms of each collective
    Algorithms,
    /// List the keys that --cfg takes
    Settings,
    /// Write manual pages and shell completions under a folder, for packages
    #[command(hide = true)]
    Manuals { folder: PathBuf },
    /// Simulate one point of a sweep
    #[command(hide = true)]
    SweepTask {
        folder: PathBuf,
        point: usize,
        #[arg(long)]
        end_with_parent: bool,
    },
}

#[derive(Args)]
pub struct Run {
    /// The number of ranks [default: the hostfile's slots, or 1]
    #[arg(short = 'n', long, alias = "np", value_name = "N", value_parser = parse_ranks)]
    pub ranks: Option<u32>,
    #[command(flatten)]
    pub cluster: ClusterOptions,
    #[command(flatten)]
    pub live: LiveOptions,
    #[command(flatten)]
    pub outputs: OutputOptions,
    /// The program, found on PATH as a shell would, or a source file; then its own arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "PROGRAM")]
    #[arg(value_hint = ValueHint::CommandWithArguments, help_heading = None)]
    pub command: Vec<OsString>,
}

#[derive(Args)]
pub struct Replay {
    /// Check that the trace has this many ranks
    #[arg(short = 'n', long, alias = "np", value_name = "N", value_parser = parse_ranks)]
    pub ranks: Option<u32>,
    #[command(flatten)]
    pub cluster: ClusterOptions,
    #[command(flatten)]
    pub outputs: OutputOptions,
    /// A trace of mpirage, or a list file or merged action file of SimGrid
    #[arg(help_heading = None)]
    pub trace: PathBuf,
}

#[derive(Args)]
pub struct Sweep {
    /// A key and its values; may repeat, and the last varies fastest
    ///
    /// The key is bandwidth, latency, speed, platform, hostfile, ranks-per-host, mpi, ranks, or a
    /// key of --cfg. For the first three, x2 means twice the platform's value.
    #[arg(long, value_name = "KEY=A,B,…")]
    pub vary: Vec<String>,
    /// Write the table as CSV
    #[arg(long, value_name = "FILE")]
    pub csv: Option<PathBuf>,
    /// Write a page with plots
    #[arg(long, visible_alias = "report", value_name = "FILE")]
    pub html: Option<PathBuf>,
    /// How many points run at once [default: one a core; on Slurm, no limit]
    #[arg(short, long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    pub jobs: Option<u32>,
    /// Forget the points that an earlier, unfinished sweep has done
    #[arg(long)]
    pub restart: bool,
    /// Run the points as Slurm job arrays; --slurm="--time=10 -p short" gives sbatch options too
    #[arg(long, value_name = "OPTIONS", num_args = 0..=1, require_equals = true)]
    #[arg(default_missing_value = "")]
    pub slurm: Option<String>,
    /// One more option for sbatch, such as --time=10; may repeat
    #[arg(long, value_name = "OPTION", requires = "slurm", allow_hyphen_values = true)]
    pub sbatch: Vec<OsString>,
    /// The number of ranks of a program
    #[arg(short = 'n', long, alias = "np", value_name = "N", value_parser = parse_ranks)]
    pub ranks: Option<u32>,
    #[command(flatten)]
    pub cluster: ClusterOptions,
    #[command(flatten)]
    pub live: LiveOptions,
    /// A trace, or a program and its arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "TRACE|PROGRAM")]
    #[arg(value_hint = ValueHint::CommandWithArguments, help_heading = None)]
    pub subject: Vec<OsString>,
}

#[derive(Args)]
pub struct Platform {
    /// A SimGrid XML file, or one line such as flat:nodes=8 [default: the built-in cluster]
    pub platform: Option<PathBuf>,
    /// The number of ranks that the built-in cluster is sized to
    #[arg(short = 'n', long, value_name = "N", default_value = "1024", value_parser = parse_ranks)]
    #[arg(conflicts_with = "platform")]
    pub ranks: u32,
}

/// Arguments that belong to another tool's syntax.
#[derive(Args)]
#[command(disable_help_flag = true)]
pub struct Verbatim {
    /// Passed on as they are
    #[arg(allow_hyphen_values = true, trailing_var_arg = true, value_hint = ValueHint::AnyPath)]
    arguments: Vec<OsString>,
}

impl Verbatim {
    /// As they were typed, since clap drops a leading `--`.
    pub fn words(self) -> Vec<OsString> {
        std::env::args_os().skip(2).collect()
    }
}

impl Sweep {
    /// Reads the command line again, with the words that followed the subject's first as options.
    pub fn with_options_after_subject(self) -> Self {
        let mut words: Vec<_> = std::env::args_os().collect();
        let start = words.len() - self.subject.len();
        words[start..].rotate_left(1);
        match Cli::read(words).command {
            Command::Sweep(sweep) => sweep,
            _ => self,
        }
    }
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    #[test]
    fn the_commands_are_consistent() {
        super::Cli::command().debug_assert();
    }
}
