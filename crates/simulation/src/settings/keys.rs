//! The table of every key.

use std::borrow::Cow;

use mpirage_base::{Diagnostic, Result};
use mpirage_engine::Config;
use mpirage_mpi::collective::Selection;
use mpirage_platform::units;

use super::Settings;
use super::values::*;

pub(super) const EAGER: &str = "smpi/async-small-thresh";
pub(super) const DETACHED: &str = "smpi/send-is-detached-thresh";
/// The keys that `network/model` presets.
pub(super) const OF_NETWORK_MODEL: [&str; 5] = [
    "network/latency-factor",
    "network/bandwidth-factor",
    "network/weight-S",
    "network/TCP-gamma",
    "network/crosstraffic",
];

type Setter = fn(&mut Settings, &str) -> Result<()>;

#[derive(Clone)]
pub(super) struct Key {
    pub name: Cow<'static, str>,
    pub effect: Effect,
    about: &'static str,
}

#[derive(Clone, Copy)]
pub(super) enum Effect {
    /// Sets the defaults of other keys, so it goes first.
    Presets(Setter),
    Sets(Setter),
    ChoosesAlgorithm(&'static str),
    /// These values describe what mpirage does anyway, and any other is refused.
    Only(&'static [&'static str]),
    /// It tunes SimGrid's machinery, and no result depends on it.
    Ignored,
    Refused,
}

const fn key(name: &'static str, about: &'static str, effect: Effect) -> Key {
    Key { name: Cow::Borrowed(name), effect, about }
}

/// A key that stores its parsed value in one field.
macro_rules! field {
    ($name:expr, $about:literal, $($field:tt).+ = $parse:expr) => {
        key($name, $about, Effect::Sets(|settings, text| {
            settings.$($field).+ = $parse(text)?;
            Ok(())
        }))
    };
}

#[rustfmt::skip]
static KEYS: &[Key] = &[
    key("network/model", "SMPI, LV08, CM02 or raw: presets the next five keys", Effect::Presets(set_network_model)),
    field!("network/latency-factor", "a factor, or `size:factor;…`", network.latency_factor = str::parse),
    field!("network/bandwidth-factor", "a factor, or `size:factor;…`", network.bandwidth_factor = bandwidth_factors),
    field!("network/weight-S", "how much slow links lower a flow's share", network.weight_s = amount),
    field!("network/TCP-gamma", "the TCP window in bytes; 0 for none", network.tcp_gamma = amount),
    field!("network/crosstraffic", "whether a flow loads the route back", network.crosstraffic = boolean),
    field!("network/loopback-bw", "within a host that has no route to itself", loopback.0 = units::bandwidth),
    field!("network/loopback-lat", "within a host that has no route to itself", loopback.1 = units::time),
    field!("precision/timing", "events closer than this happen together", network.precision = units::time),

    key("smpi/coll-selector", "whose rules choose algorithms: default, mpich or ompi", Effect::Sets(set_selector)),
    field!(DETACHED, "a smaller send ends once it is posted", model.detached_below = units::size),
    field!(EAGER, "a smaller message leaves before its receive is posted", model.eager_below = units::size),
    field!("smpi/os", "the cost of a send, as `size:seconds:seconds-per-byte;…`", model.overheads.send = str::parse),
    field!("smpi/ois", "the cost of a non-blocking send", model.overheads.immediate_send = str::parse),
    field!("smpi/or", "the cost of a receive", model.overheads.receive = str::parse),
    field!("smpi/test", "the cost of MPI_Test", model.test_cost = units::time),
    field!("smpi/iprobe", "the cost of MPI_Iprobe", model.probe_cost = units::time),
    field!("smpi/iprobe-cpu-usage", "the share of a core that a probe takes", model.probe_core_share = core_share),
    field!("smpi/grow-injected-times", "whether each failed poll lengthens the next", model.polls_grow = boolean),
    field!("smpi/wtime", "the cost of reading a clock", model.clock_cost = units::time),
    field!("smpi/init", "the cost of MPI_Init", model.init_cost = units::time),
    field!("smpi/barrier-finalization", "whether MPI_Finalize holds a barrier", model.barrier_in_finalize = boolean),
    field!("smpi/barrier-collectives", "whether each collective holds a barrier", model.barrier_in_collectives = boolean),
    field!("io/bandwidth", "of the file system of hosts that have no disk", model.file_system_bandwidth = units::bandwidth),
    field!("io/latency", "of each access to that file system", model.file_system_latency = units::time),

    key("smpi/simulate-computation", "whether the program's own CPU time counts", Effect::Sets(set_computation)),
    field!("smpi/host-speed", "this machine's speed, or `auto` for that of each host", live.host_speed = host_speed),
    field!("smpi/cpu-threshold", "shorter compute bursts cost nothing", live.least_burst = least_burst),
    key("smpi/comp-adjustment-file", "a CSV file of speed-ups between call sites", Effect::Sets(set_adjustments)),
    field!("smpi/shared-malloc", "what SMPI_SHARED_MALLOC shares: global, local or no", live.shared_malloc = shared_malloc),
    field!("smpi/shared-malloc-blocksize", "the block that shared memory folds onto", live.shared_block = |text| positive_size(text, 1.0)),
    field!("smpi/auto-shared-malloc-thresh", "a malloc of at least this size is shared", live.shared_from = shared_from),
    field!("contexts/stack-size", "the stack of a rank, in KiB or with a unit", live.stack_size = |text| positive_size(text, 1024.0).map(Some)),
    field!("smpi/errors-are-fatal", "if not, the first error handler is MPI_ERRORS_RETURN", live.errors_are_fatal = boolean),
    field!("live/hosting", "auto, coroutines or processes", live.hosting = hosting),
    field!("live/poll-limit", "real time for which ranks may only poll; 0 for ever", live.poll_limit = real_time),

    field!("replay/dialect", "the dialect of a SimGrid trace that leaves it in doubt", replay.dialect = |text: &str| text.parse().map(Some)),
    field!("replay/derived-size", "the size of derived datatypes in a SimGrid trace", replay.derived_size = |text| units::size(text).map(Some)),
    field!("replay/undefined-source", "what an undefined source means in a SimGrid trace", replay.undefined_source = |text: &str| text.parse().map(Some)),

    field!("smpi/display-timing", "whether to print SimGrid's `Simulated time` line", shows_timing = boolean),
    key("path", "a folder that holds the platform's profiles", Effect::Sets(|_, _| Ok(()))),
    field!("smpi/map", "whether to print the host of each rank", shows_placement = boolean),
    field!("tracing", "whether to write `tracing/filename`", tracing.is_on = boolean),
    field!("tracing/filename", "by default `simgrid.trace`", tracing.file = |text| absolute(text).map(Some)),
    field!("tracing/smpi/format", "Paje or TI", tracing.is_time_independent = |text| choice(text, &[("Paje", false), ("TI", true)])),
    key("tracing/comment-file", "text for the head of a Paje file", Effect::Sets(add_comment_file)),
    field!("smpi/trace-call-location", "whether Paje states carry their source line", timelines.call_sites = boolean),
    field!("smpi/trace-call-use-absolute-path", "whether that line has its file's whole path", timelines.absolute_paths = boolean),
    field!("tracing/smpi/internals", "whether timelines show the messages inside collectives", timelines.internals = boolean),
    field!("tracing/smpi/computing", "whether timelines show computation", timelines.computing = |text| boolean(text).map(Some)),
    field!("tracing/smpi/sleeping", "whether timelines show sleeps", timelines.sleeping = |text| boolean(text).map(Some)),
    field!("tracing/smpi/display-sizes", "whether Paje states and links carry their bytes", timelines.sizes = boolean),
    field!("tracing/smpi/group", "whether Paje puts ranks inside their hosts", timelines.grouped = boolean),
    field!("tracing/platform", "whether Paje holds every host and link", timelines.platform = boolean),
    field!("tracing/uncategorized", "the same, with their use over time", timelines.resource_use = boolean),
    field!("tracing/platform/topology", "whether it joins those that are neighbours on a route", timelines.topology = boolean),
    field!("tracing/precision", "the decimals of Paje's dates", timelines.decimals = decimals),
    field!("tracing/basic", "whether Paje's fields have their old names", timelines.basic = boolean),
    key("tracing/comment", "a line for the head of a Paje file", Effect::Sets(add_comment)),
    field!("tracing/disable-destroy", "whether Paje's containers are left open", timelines.keeps_containers = boolean),
    field!("tracing/disable_link", "whether Paje leaves out the variables of links", timelines.hides_link_variables = boolean),
    field!("tracing/disable_power", "whether it leaves out those of hosts", timelines.hides_host_variables = boolean),

    key("network/optim", "", Effect::Only(&["Lazy", "Full"])),
    key("cpu/optim", "", Effect::Only(&["Lazy", "Full", "TI"])),
    key("network/solver", "", Effect::Only(&["maxmin"])),
    key("cpu/solver", "", Effect::Only(&["maxmin"])),
    key("disk/solver", "", Effect::Only(&["maxmin"])),
    key("cpu/model", "", Effect::Only(&["Cas01"])),
    key("disk/model", "", Effect::Only(&["default", "S19"])),
    key("host/model", "", Effect::Only(&["default", "compound"])),
    key("maxmin/concurrency-limit", "", Effect::Only(&["-1"])),
];

const IGNORED: &str = "bmf/max-iterations bmf/precision contexts/factory contexts/guard-size \
    contexts/nthreads contexts/parallel-threshold contexts/synchro cpu/maxmin-selective-update \
    debug/clean-atexit debug/fullstack debug/lmm-leaks debug/stacktrace debug/verbose-exit \
    exception/cutpath help-nostop host/solver network/maxmin-selective-update \
    precision/work-amount smpi/IB-penalty-factors smpi/buffering smpi/display-allocs \
    smpi/keep-temps smpi/list-leaks smpi/pedantic smpi/privatization smpi/privatize-libs \
    smpi/shared-malloc-hugepage smpi/tmpdir tracing/actor tracing/categorized tracing/smpi \
    tracing/smpi/format/ti-one-file tracing/vm";

/// A name that ends in `/` stands for all the keys under it.
static REFUSED: &[Key] = &[
    key("plugin", "mpirage has no plugins", Effect::Refused),
    key("plugin/", "mpirage has no plugins", Effect::Refused),
    key("cmonkey/", "a state profile in the platform makes a host or link fail", Effect::Refused),
    key("ns3/", "mpirage has no packet-level model such as ns-3", Effect::Refused),
    key("model-check", "mpirage does no model checking", Effect::Refused),
    key("model-check/", "mpirage does no model checking", Effect::Refused),
    key("debug/breakpoint", "set a breakpoint in a rank with gdb instead", Effect::Refused),
    key("smpi/papi-events", "mpirage reads no hardware counters", Effect::Refused),
    key("storage/", "describe storage with a <disk> in its <host>", Effect::Refused),
    key("vm/", "mpirage has no virtual machines", Effect::Refused),
    key("smpi/np", "give the rank count with `-n`", Effect::Refused),
    key("smpi/hostfile", "give the hostfile as an option", Effect::Refused),
    key("smpi/replay", "use `mpirage replay` or `smpirun -replay`", Effect::Refused),
];

/// Old names, with their current ones.
const RENAMED: [(&str, &str); 12] = [
    ("surf/precision", "precision/timing"),
    ("maxmin/precision", "precision/work-amount"),
    ("smpi/bw-factor", "network/bandwidth-factor"),
    ("smpi/lat-factor", "network/latency-factor"),
    ("smpi/finalization-barrier", "smpi/barrier-finalization"),
    ("smpi/running-power", "smpi/host-speed"),
    ("smpi/privatize-global-variables", "smpi/privatization"),
    ("smpi/use-shared-malloc", "smpi/shared-malloc"),
    ("smpi/async-small-thres", EAGER),
    ("smpi/send-is-detached-thres", DETACHED),
    ("clean-atexit", "debug/clean-atexit"),
    ("verbose-exit", "debug/verbose-exit"),
];

pub(super) fn all() -> impl Iterator<Item = Key> {
    let algorithms = Selection::collectives().map(|collective| Key {
        name: format!("smpi/{}", collective.name()).into(),
        effect: Effect::ChoosesAlgorithm(collective.name()),
        about: "one of `mpirage algorithms`",
    });
    let ignored = IGNORED.split_whitespace().map(|name| key(name, "", Effect::Ignored));
    let listed = KEYS.iter().cloned().chain(algorithms);
    listed.chain(ignored).chain(REFUSED.iter().cloned())
}

/// Takes old names too, in any letter case, and with underscores for hyphens.
pub(super) fn find(name: &str) -> Result<Key> {
    let plain = |name: &str| name.trim().to_lowercase().replace('_', "-");
    let written = plain(name);
    let renamed = RENAMED.iter().find(|(old, _)| *old == written);
    let wanted = renamed.map_or(written, |(_, new)| plain(new));
    let is_wanted = |key: &Key| match key.name.ends_with('/') {
        true => wanted.starts_with(&*key.name),
        false => wanted == plain(&key.name),
    };
    let key = all().find(is_wanted).ok_or_else(|| {
        let known = all().map(|key| key.name).chain(RENAMED.map(|(old, _)| old.into()));
        let unknown = Diagnostic::new(format!("there is no setting `{name}`"));
        unknown.suggest(name, known, "`mpirage settings` lists them")
    })?;
    let name = if key.name.ends_with('/') { name.to_owned().into() } else { key.name };
    Ok(Key { name, ..key })
}

impl Key {
    pub fn apply(&self, settings: &mut Settings, value: &str) -> Result<()> {
        match self.effect {
            Effect::Presets(set) | Effect::Sets(set) => set(settings, value),
            Effect::ChoosesAlgorithm(name) => settings.model.collectives.set(name, value),
            Effect::Only(names) if names.iter().any(|name| name.eq_ignore_ascii_case(value)) => {
                Ok(())
            }
            Effect::Only(names) => Err(unsupported(value, names)),
            Effect::Ignored => Ok(()),
            Effect::Refused => {
                Err(Diagnostic::new("this setting is not supported").help(self.about))
            }
        }
    }

    pub fn describe(&self) -> String {
        match self.effect {
            Effect::Only(names) => format!("no effect; only {}", names.join(", ")),
            Effect::Ignored => "no effect".into(),
            _ => self.about.into(),
        }
    }
}

fn set_network_model(settings: &mut Settings, text: &str) -> Result<()> {
    settings.network = Config::model(text).ok_or_else(|| unsupported(text, &Config::MODELS))?;
    Ok(())
}

fn set_selector(settings: &mut Settings, text: &str) -> Result<()> {
    settings.model.collectives.set_rules(text)
}

fn set_computation(settings: &mut Settings, text: &str) -> Result<()> {
    settings.live.measures_compute = boolean(text)?;
    settings.replay.skip_compute = !settings.live.measures_compute;
    Ok(())
}

fn set_adjustments(settings: &mut Settings, text: &str) -> Result<()> {
    settings.live.adjustment_file = (!text.is_empty()).then(|| absolute(text)).transpose()?;
    settings.inputs.extend(settings.live.adjustment_file.clone());
    Ok(())
}

fn add_comment_file(settings: &mut Settings, text: &str) -> Result<()> {
    let path = absolute(text)?;
    let comment = mpirage_platform::read_text(&path, "comment")?;
    settings.inputs.push(path);
    add_comment(settings, &comment)
}

fn add_comment(settings: &mut Settings, comment: &str) -> Result<()> {
    let known = &mut settings.timelines.comment;
    known.extend((!known.is_empty()).then_some('\n'));
    known.push_str(comment);
    Ok(())
}
