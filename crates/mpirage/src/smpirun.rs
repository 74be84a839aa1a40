//! SimGrid's `smpirun`, as a translation of its flags into a job.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use mpirage_base::{Diagnostic, Result};
use mpirage_mpi::Library;
use mpirage_simulation::{Order, Ranks, Voice};

use crate::cli::{ClusterOptions, LiveOptions, OutputOptions};
use crate::commands::{self, print};
use crate::flags::Flags;

const USAGE: &str = "\
Usage: smpirun [FLAGS] -platform XML PROGRAM [ARGUMENTS]
       smpirun [FLAGS] -platform XML -replay TRACE

  -np N, -n N                   The number of ranks; by default one for each host or hostfile line
  -platform FILE                The platform
  -hostfile F, -machinefile F   The host of each rank; by default all hosts, sorted by name
  -bandwidth B, -latency L      The links of the cluster that is used without -platform
  -replay FILE                  Replay a trace
  -map                          Print the host of each rank
  -trace, -trace-ti             Write a Paje timeline, or a time-independent trace
  -trace-file FILE              Its name; by default smpi_simgrid.trace or smpi_simgrid.txt
  -trace-grouped                Group the ranks of a timeline by host
  -trace-resource               Add the use of links and hosts
  -trace-comment TEXT           Add a comment
  -trace-comment-file FILE      Add a file's text as a comment
  -analyze                      Print the timing, and put a barrier in each collective
  -wrapper COMMAND, -gdb, -lldb, -vgdb   Run under another command
  -quiet, -foreground, -no-privatize, -keep-temps, -tmpdir DIR, --log=RULE   No effect
  --cfg=KEY:VALUE               A setting, before or after the program; see `mpirage settings`
  --summary F, --report F, --perfetto F   The outputs of `mpirage run`
  -version, -help, -help-coll   Print the version, this text, or the collective algorithms
";

/// What `smpirun` always sets, so that a platform's `<config>` cannot.
const FIXED: &str = "network/model:SMPI precision/timing:1e-9";

#[derive(Default)]
struct Translation {
    cluster: ClusterOptions,
    outputs: OutputOptions,
    ranks: Option<u32>,
    replay: Option<PathBuf>,
    /// The settings that flags stand for. They give way to those of `--cfg`.
    implied: Vec<String>,
    traces_timeline: bool,
    traces_actions: bool,
}

pub fn run(arguments: Vec<OsString>) -> Result<()> {
    let (mut flags, mut translation) = (Flags::new(arguments.clone()), Translation::default());
    let mut wrapper = None;
    while let Some(flag) = flags.next_flag() {
        match flag.as_str() {
            "h" | "help" => return print(USAGE),
            "help-coll" => return commands::list_algorithms(),
            "v" | "version" | "git-version" => return print(&commands::version()),
            "wrapper" => wrapper = Some(flags.text()?),
            "gdb" => wrapper = Some("gdb --args".into()),
            "lldb" => wrapper = Some("lldb --".into()),
            "vgdb" => wrapper = Some("valgrind --trace-children=yes --vgdb-error=0".into()),
            _ => translation.take(&flag, &mut flags)?,
        }
    }
    if let Some(wrapper) = wrapper.filter(|_| std::env::var_os(WRAPPED).is_none()) {
        return Err(run_under(&wrapper, &arguments));
    }
    let command = translation.take_settings_from(flags.rest());
    translation.start(&command)
}

/// Set for the `smpirun` that a wrapper starts.
const WRAPPED: &str = "MPIRAGE_WRAPPED";

fn run_under(wrapper: &str, arguments: &[OsString]) -> Diagnostic {
    use std::os::unix::process::CommandExt;
    let mpirage = match commands::own_path() {
        Ok(path) => path,
        Err(error) => return error,
    };
    let mut words = wrapper.split_whitespace().map(OsString::from).chain([mpirage.into()]);
    let mut command = Command::new(words.next().unwrap_or_default());
    let error = command.args(words).arg("smpirun").args(arguments).env(WRAPPED, "1").exec();
    Diagnostic::new(format!("cannot start the wrapper `{wrapper}`: {error}"))
}

/// Older scripts name the replayer that comes with SimGrid.
fn is_stock_replayer(program: &Path) -> bool {
    ["smpireplaymain", "smpi_replay"].iter().any(|name| program.ends_with(name))
}

impl Translation {
    fn take(&mut self, flag: &str, flags: &mut Flags) -> Result<()> {
        let mut imply = |settings: &str| self.implied.push(settings.into());
        match flag {
            "np" | "n" => self.ranks = Some(flags.ranks()?),
            "platform" => self.cluster.platform = Some(flags.value()?.into()),
            "hostfile" | "machinefile" => self.cluster.hostfile = Some(flags.value()?.into()),
            "bandwidth" => self.cluster.bandwidth = Some(flags.text()?),
            "latency" => self.cluster.latency = Some(flags.text()?),
            "replay" => self.replay = Some(flags.value()?.into()),
            "cfg" => self.cluster.cfg.push(flags.text()?),
            "map" => imply("smpi/map:yes"),
            "trace" => self.traces_timeline = true,
            "trace-ti" => self.traces_actions = true,
            "trace-file" => imply(&format!("tracing/filename:{}", flags.text()?)),
            "trace-grouped" => imply("tracing/smpi/group:yes"),
            "trace-resource" => imply("tracing/uncategorized:yes"),
            "trace-comment" => imply(&format!("tracing/comment:{}", flags.text()?)),
            "trace-comment-file" => imply(&format!("tracing/comment-file:{}", flags.text()?)),
            "analyze" => imply("smpi/display-timing:yes smpi/barrier-collectives:yes"),
            "summary" => self.outputs.summary = Some(flags.value()?.into()),
            "report" => self.outputs.report = Some(flags.value()?.into()),
            "perfetto" => self.outputs.perfetto = Some(flags.value()?.into()),
            "tmpdir" | "log" => drop(flags.value()?),
            "quiet" | "foreground" | "no-privatize" | "keep-temps" => {}
            _ => return Err(flags.unknown("smpirun", USAGE)),
        }
        Ok(())
    }

    /// The simulator's own flags may also follow the program, which never sees them.
    fn take_settings_from(&mut self, mut command: Vec<OsString>) -> Vec<OsString> {
        let end = command.iter().position(|word| word == "--").unwrap_or(command.len());
        let verbatim = command.split_off(end);
        command.retain(|word| {
            let word = word.to_str().unwrap_or_default();
            self.cluster.cfg.extend(word.strip_prefix("--cfg=").map(String::from));
            !word.starts_with("--cfg=") && !word.starts_with("--log=")
        });
        command.extend(verbatim.into_iter().skip(1));
        command
    }

    fn start(self, command: &[OsString]) -> Result<()> {
        let Self { mut cluster, outputs, ranks, replay, implied, .. } = self;
        let tracing = match (self.traces_actions, self.traces_timeline) {
            (true, _) => "tracing:yes tracing/smpi/format:TI tracing/filename:smpi_simgrid.txt",
            (_, true) => "tracing:yes tracing/filename:smpi_simgrid.trace",
            _ => "",
        };
        cluster.mpi = Some(Library::Smpi);
        cluster.cfg.splice(..0, [FIXED.into(), tracing.into()].into_iter().chain(implied));
        let mut job = cluster.into_job(LiveOptions::default(), outputs)?;
        job.voice = Voice::Smpirun;
        if job.platform.is_some() {
            job.changes = Default::default();
        }
        if job.order == Order::ByCore {
            job.order = Order::ByName;
        }
        if job.platform.is_none() && ranks.is_none() && replay.is_none() {
            return Err(Diagnostic::usage("neither `-platform` nor `-np` is given")
                .help("`smpirun -help` shows how to call it"));
        }
        match (replay, command) {
            (Some(_), [program, ..]) if !is_stock_replayer(program.as_ref()) => {
                let program = program.display();
                Err(Diagnostic::usage(format!(
                    "a replayer of your own, `{program}`, is not supported"
                ))
                .help("leave it out: `-replay` needs no program"))
            }
            (Some(trace), _) => mpirage_simulation::replay(job, &trace, ranks),
            (None, _) => commands::start(job, ranks.map_or(Ranks::AllSlots, Ranks::Given), command),
        }
    }
}
