//! Everything that a command line decides, as one value that can cross an `exec`.

use std::path::PathBuf;
use std::time::Duration;

use mpirage_base::{Bytes, Diagnostic, Seconds, Speed};
use mpirage_mpi::Library;
use serde::{Deserialize, Serialize};

/// The environment variable in which the launcher gives the job, as JSON, to the program's library.
pub const JOB_VARIABLE: &str = "MPIRAGE_JOB";
/// Takes its place in a rank's process, and says which run and which rank that is.
pub const SEAT_VARIABLE: &str = "MPIRAGE_SEAT";
/// Where scripts written for MPICH look for their rank.
pub const RANK_VARIABLE: &str = "PMI_RANK";

/// The launcher sees this in a program's file, and the library in what the program has loaded.
pub fn built_for_open_mpi() -> Diagnostic {
    Diagnostic::new("this program was built for Open MPI, whose binary interface mpirage lacks")
        .help(
            "build it again with `mpirage cc`, `c++` or `fort`, or with MPICH's compiler wrappers",
        )
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Job {
    /// The trace, or the program with its arguments, as a report names it.
    pub subject: String,
    pub ranks: u32,
    /// An XML file or a one-line platform; `None` for the built-in cluster.
    pub platform: Option<PathBuf>,
    /// As it was typed, if `platform` has been made absolute since.
    pub platform_name: Option<String>,
    pub changes: Changes,
    pub order: Order,
    pub library: Library,
    /// Keys and values. The last of a key wins, and all win over the platform's `<config>`.
    pub cfg: Vec<(String, String)>,
    /// What `cfg` and the platform say about live ranks, which need it before any simulation exists.
    pub live: LiveSettings,
    pub outputs: Outputs,
    /// Files that no output may replace, besides the platform and the hostfile.
    pub inputs: Vec<PathBuf>,
    pub voice: Voice,
}

/// One quiet rank on the built-in cluster: a program that is started directly.
impl Default for Job {
    fn default() -> Self {
        Self {
            subject: "This run".into(),
            ranks: 1,
            platform: None,
            platform_name: None,
            changes: Changes::default(),
            order: Order::ByCore,
            library: Library::Mpich,
            cfg: Vec::new(),
            live: LiveSettings::default(),
            outputs: Outputs::default(),
            inputs: Vec::new(),
            voice: Voice::Quiet,
        }
    }
}

/// Changes to every link or host of the platform: a value such as `100Gbps`, or a factor, `x2`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Changes {
    pub bandwidth: Option<String>,
    pub latency: Option<String>,
    pub speed: Option<String>,
}

/// The order in which ranks take hosts.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Order {
    ByCore,
    ByName,
    /// This many on each host.
    InBlocks(u32),
    Hostfile(PathBuf),
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Outputs {
    pub trace: Option<PathBuf>,
    /// The list file of a trace in SimGrid's layout.
    pub simgrid_trace: Option<PathBuf>,
    pub paje: Option<PathBuf>,
    pub perfetto: Option<PathBuf>,
    pub report: Option<PathBuf>,
    pub summary: Option<PathBuf>,
}

/// What is said on stderr, errors aside.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Voice {
    Quiet,
    /// Progress on a terminal, and the summary.
    Plain,
    /// The lines that scripts written for SimGrid look for.
    Smpirun,
}

/// Each field names the `--cfg` key that sets it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LiveSettings {
    /// `smpi/simulate-computation`: whether the program's own CPU time counts.
    pub measures_compute: bool,
    /// `smpi/host-speed`: of this machine. With none, a second here is a second on any host.
    pub host_speed: Option<Speed>,
    /// `smpi/cpu-threshold`: shorter bursts cost nothing.
    pub least_burst: Seconds,
    /// `smpi/comp-adjustment-file`.
    pub adjustment_file: Option<PathBuf>,
    /// `smpi/errors-are-fatal`: if not, communicators start with `MPI_ERRORS_RETURN`.
    pub errors_are_fatal: bool,
    /// `live/hosting`.
    pub hosting: Hosting,
    /// `contexts/stack-size`. With none, the hosting decides.
    pub stack_size: Option<Bytes>,
    /// `live/poll-limit`: the real time for which ranks may do nothing but poll; zero for ever.
    pub poll_limit: Duration,
    /// `smpi/shared-malloc`.
    pub shared_malloc: SharedMalloc,
    /// `smpi/shared-malloc-blocksize`.
    pub shared_block: Bytes,
    /// `smpi/auto-shared-malloc-thresh`: a `malloc` of at least this size is shared.
    pub shared_from: Option<Bytes>,
}

impl Default for LiveSettings {
    fn default() -> Self {
        Self {
            measures_compute: true,
            host_speed: None,
            least_burst: Seconds(1e-6),
            adjustment_file: None,
            errors_are_fatal: true,
            hosting: Hosting::Auto,
            stack_size: None,
            poll_limit: Duration::from_secs(3),
            shared_malloc: SharedMalloc::Global,
            shared_block: Bytes(1 << 20),
            shared_from: None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Hosting {
    Auto,
    Coroutines,
    Processes,
}

/// What `SMPI_SHARED_MALLOC` shares.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum SharedMalloc {
    /// Every allocation is folded onto one block.
    Global,
    /// The allocations of one call site are the same memory.
    Local,
    Off,
}
