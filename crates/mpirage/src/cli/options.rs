//! The options that several commands share, and the job that they amount to.

use std::path::PathBuf;

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use clap::{Args, ValueEnum};
use mpirage_base::Result;
use mpirage_mpi::Library;
use mpirage_simulation::{
    Changes, Job, LIBRARIES, LibraryNames, Order, Outputs, Settings, Voice, parse_library,
    parse_ranks,
};

#[derive(Args, Clone, Default)]
#[command(next_help_heading = "Cluster and model")]
pub struct ClusterOptions {
    /// A SimGrid XML file, or one line such as fattree:nodes=512,cores=32,bw=200Gbps,lat=1us
    /// [default: a modern cluster sized to the run]
    #[arg(long, value_name = "PLATFORM")]
    pub platform: Option<PathBuf>,
    /// The host of each rank [default: hosts fill core by core]
    #[arg(long, value_name = "FILE")]
    pub hostfile: Option<PathBuf>,
    /// Put this many ranks on each host, rather than one on each core
    #[arg(long, value_name = "N", value_parser = parse_ranks, conflicts_with = "hostfile")]
    pub ranks_per_host: Option<u32>,
    /// The MPI library that is modelled [default: mpich]
    #[arg(long, value_parser = library_parser(), ignore_case = true, value_name = "LIBRARY")]
    pub mpi: Option<Library>,
    /// Whether the program's own CPU time counts [default: measured]
    #[arg(long, value_enum, ignore_case = true, value_name = "MODE")]
    pub compute: Option<Compute>,
    /// Change every link's bandwidth: a value such as 400Gbps, or a factor such as x2
    #[arg(long, value_name = "CHANGE")]
    pub bandwidth: Option<String>,
    /// Change every link's latency: a value such as 500ns, or a factor
    #[arg(long, value_name = "CHANGE")]
    pub latency: Option<String>,
    /// Change every core's speed: a value such as 20Gf, or a factor
    #[arg(long, value_name = "CHANGE")]
    pub speed: Option<String>,
    /// A setting by its SimGrid name; may repeat; wins over other options and the platform
    #[arg(long, value_name = "KEY:VALUE")]
    pub cfg: Vec<String>,
}

#[derive(Args, Clone, Default, PartialEq)]
#[command(next_help_heading = "Live runs")]
pub struct LiveOptions {
    /// This machine's speed, such as 5Gf [default: a second here is a second on any host]
    #[arg(long, value_name = "SPEED")]
    pub host_speed: Option<String>,
    /// What a rank runs as [default: auto]
    #[arg(long, value_name = "KIND", value_parser = ["auto", "coroutines", "processes"])]
    pub hosting: Option<String>,
    /// The stack of each rank, such as 64MiB
    #[arg(long, value_name = "SIZE")]
    pub stack_size: Option<String>,
    /// Stop when ranks have done nothing but poll for this real time; 0 for never [default: 3]
    #[arg(long, value_name = "SECONDS")]
    pub poll_limit: Option<String>,
}

#[derive(Args, Clone, Default)]
#[command(next_help_heading = "Outputs")]
pub struct OutputOptions {
    /// A trace to replay; compressed if the name ends in .gz or .zst
    #[arg(id = "trace_output", long = "trace", value_name = "FILE")]
    pub trace: Option<PathBuf>,
    /// A trace that SimGrid can replay: this list file, and a folder with a file for each rank
    #[arg(long, value_name = "FILE")]
    pub simgrid_trace: Option<PathBuf>,
    /// A timeline in the Paje format
    #[arg(long, value_name = "FILE")]
    pub paje: Option<PathBuf>,
    /// A timeline for ui.perfetto.dev
    #[arg(long, value_name = "FILE")]
    pub perfetto: Option<PathBuf>,
    /// An HTML page that says where the time goes
    #[arg(long, value_name = "FILE")]
    pub report: Option<PathBuf>,
    /// The figures of the run, as JSON
    #[arg(long, value_name = "FILE")]
    pub summary: Option<PathBuf>,
    /// Print no progress and no summary
    #[arg(short, long)]
    pub quiet: bool,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Compute {
    Measured,
    Off,
}

fn library_parser() -> impl TypedValueParser<Value = Library> {
    let choices = LIBRARIES.map(|library| {
        let LibraryNames { name, alias, about } = LibraryNames::of(library);
        PossibleValue::new(name).aliases(alias).help(about)
    });
    PossibleValuesParser::new(choices).try_map(|name| parse_library(&name))
}

impl ClusterOptions {
    pub fn into_job(self, live: LiveOptions, outputs: OutputOptions) -> Result<Job> {
        let compute = self.compute.map(|mode| (mode == Compute::Measured).to_string());
        let by_option = [
            ("smpi/simulate-computation", compute),
            ("smpi/host-speed", live.host_speed),
            ("live/hosting", live.hosting),
            ("contexts/stack-size", live.stack_size),
            ("live/poll-limit", live.poll_limit),
        ];
        let mut cfg: Vec<_> =
            by_option.into_iter().filter_map(|(key, value)| Some((key.into(), value?))).collect();
        for text in &self.cfg {
            cfg.extend(Settings::split(text)?);
        }
        let OutputOptions { trace, simgrid_trace, paje, perfetto, report, summary, quiet } =
            outputs;
        let default = Job::default();
        Ok(Job {
            cfg,
            platform: self.platform,
            changes: Changes {
                bandwidth: self.bandwidth,
                latency: self.latency,
                speed: self.speed,
            },
            order: (self.hostfile.map(Order::Hostfile))
                .or(self.ranks_per_host.map(Order::InBlocks))
                .unwrap_or(Order::ByCore),
            library: self.mpi.unwrap_or(default.library),
            outputs: Outputs { trace, simgrid_trace, paje, perfetto, report, summary },
            voice: if quiet { Voice::Quiet } else { Voice::Plain },
            ..default
        })
    }
}
