//! What is said of a run once it has ended: a few lines, and a JSON file.
//!
//! Invariant: the file holds no real time, so that equal inputs give equal files.

use std::collections::BTreeMap;
use std::fmt::{self, Display};
use std::time::Instant;

use mpirage_analysis::Figures;
use mpirage_base::{Bytes, Diagnostic, Result, Seconds, counted};
use mpirage_mpi::World;
use mpirage_platform::HostId;
use serde::Serialize;

use crate::{Job, LibraryNames, OutputFile, Setup};

pub const ON_ONE_HOST: &str = "all ranks ran on one host, so the links between hosts made no \
                               difference; spread them, with `--ranks-per-host 1` say";

/// What a result rests on.
#[derive(Serialize)]
pub(crate) struct Circumstances {
    platform: String,
    /// Those that run a rank.
    hosts: u64,
    /// The ranks beyond their host's cores.
    oversubscribed_ranks: u64,
    mpi: &'static str,
    network_model: &'static str,
    compute: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hosting: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hosting_reason: Option<String>,
    /// The user has described a network, or changed it, and no rank uses it.
    #[serde(skip)]
    misses_network: bool,
    #[serde(skip)]
    start: Instant,
}

#[derive(Serialize)]
pub(crate) struct Summary {
    simulated_time: Seconds,
    ranks: u32,
    messages: u64,
    bytes: Bytes,
    unreceived_messages: u64,
    /// The mean over the ranks, as are the next two.
    compute_time: Seconds,
    mpi_time: Seconds,
    sleep_time: Seconds,
    #[serde(flatten)]
    circumstances: Circumstances,
    /// The number of calls, by collective and algorithm.
    algorithms: BTreeMap<&'static str, BTreeMap<&'static str, u64>>,
    #[serde(flatten)]
    pub analysis: Option<Figures>,
    version: &'static str,
}

impl Circumstances {
    pub fn of(job: &Job, setup: &Setup, hosts: &[HostId]) -> Self {
        let mut sorted = hosts.to_vec();
        sorted.sort_unstable();
        let by_host = || sorted.chunk_by(HostId::eq);
        let surplus = |ranks: &[HostId]| {
            (ranks.len() as u64).saturating_sub(setup.platform.host(ranks[0]).cores.into())
        };
        let asks_for_network = job.changes.bandwidth.is_some()
            || job.changes.latency.is_some()
            || setup.platform.host_count() > 1;
        Self {
            platform: job.platform_name.clone().unwrap_or_else(|| setup.source.name()),
            hosts: by_host().count() as u64,
            oversubscribed_ranks: by_host().map(surplus).sum(),
            mpi: LibraryNames::of(job.library).name,
            network_model: setup.settings.network_name(),
            compute: if setup.settings.live.measures_compute { "measured" } else { "off" },
            hosting: None,
            hosting_reason: None,
            misses_network: by_host().count() == 1 && hosts.len() > 1 && asks_for_network,
            start: Instant::now(),
        }
    }
}

impl Summary {
    pub fn new(circumstances: Circumstances, world: &World) -> Self {
        let totals = world.totals();
        let mean = |sum: Seconds| sum * f64::from(world.size()).recip();
        let mut algorithms = BTreeMap::<_, BTreeMap<_, _>>::new();
        for ((collective, algorithm), calls) in totals.algorithms {
            algorithms.entry(collective).or_default().insert(algorithm, calls);
        }
        Self {
            simulated_time: totals.simulated_time,
            ranks: world.size(),
            messages: totals.messages,
            bytes: totals.bytes,
            unreceived_messages: totals.unreceived,
            compute_time: mean(totals.compute_time),
            mpi_time: mean(totals.mpi_time),
            sleep_time: mean(totals.sleep_time),
            circumstances,
            algorithms,
            analysis: None,
            version: env!("CARGO_PKG_VERSION"),
        }
    }

    pub fn write(&self, file: OutputFile) -> Result<()> {
        let json = serde_json::to_string_pretty(self)
            .map_err(|error| Diagnostic::new(format!("cannot write the summary: {error}")))?;
        file.commit_with((json + "\n").as_bytes())
    }

    /// As SimGrid prints them, with six significant digits.
    pub fn simgrid_timing_lines(&self) -> String {
        let Seconds(time) = self.simulated_time;
        let rounded = format!("{time:.5e}").parse().unwrap_or(time);
        let real = self.circumstances.start.elapsed().as_secs_f64();
        format!(
            "[{time:.6}] [smpi_utils/INFO] Simulated time: {rounded} seconds. \n\n\
             The simulation took {real:.6} seconds (after parsing and platform setup)\n"
        )
    }

    fn time_of_a_rank(&self) -> String {
        let whole = (self.compute_time + self.mpi_time + self.sleep_time).0.max(f64::MIN_POSITIVE);
        let part = |time: Seconds, name| format!("{time} {name} ({:.0}%)", 100.0 * time.0 / whole);
        let mut parts = vec![part(self.compute_time, "compute"), part(self.mpi_time, "in MPI")];
        parts.extend((self.sleep_time > Seconds::ZERO).then(|| part(self.sleep_time, "asleep")));
        parts.join(", ")
    }

    fn algorithms_used(&self) -> Option<String> {
        let names = |used: &BTreeMap<_, _>| used.keys().copied().collect::<Vec<_>>().join(" and ");
        let each = self.algorithms.iter().map(|(name, used)| format!("{name}: {}", names(used)));
        each.reduce(|all, next| format!("{all}, {next}"))
    }

    fn platform(&self) -> String {
        let Circumstances { platform, hosts, .. } = &self.circumstances;
        let (ranks, hosts) = (counted(self.ranks.into(), "rank"), counted(*hosts, "host"));
        format!("{platform}, {ranks} on {hosts}")
    }

    fn traffic(&self) -> String {
        format!("{}, {}", counted(self.messages, "message"), self.bytes)
    }

    /// What the result rests on, in one line.
    pub fn setting(&self) -> String {
        format!("Simulated on {} · {} · {}", self.platform(), self.model(), self.traffic())
    }

    fn model(&self) -> String {
        let Circumstances { mpi, network_model, compute, hosting, .. } = &self.circumstances;
        let compute = if hosting.is_none() && *compute != "off" { "as traced" } else { compute };
        format!("MPI {mpi}, network {network_model}, compute {compute}")
    }

    fn hosting(&self) -> Option<String> {
        let Circumstances { hosting, hosting_reason, .. } = &self.circumstances;
        Some(format!("{}: {}", hosting.as_ref()?, hosting_reason.as_ref()?))
    }
}

impl Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Circumstances { oversubscribed_ranks, misses_network, .. } = &self.circumstances;
        let note = |count, noun, rest| (count > 0).then(|| counted(count, noun) + rest);
        let lines = [
            ("platform", Some(self.platform())),
            ("model", Some(self.model())),
            ("mean rank", Some(self.time_of_a_rank())),
            ("traffic", Some(self.traffic())),
            ("algorithms", self.algorithms_used()),
            ("hosting", self.hosting()),
            ("note", note(*oversubscribed_ranks, "rank", " beyond the hosts' cores")),
            ("note", misses_network.then(|| ON_ONE_HOST.into())),
            ("note", note(self.unreceived_messages, "message", " sent but never received")),
        ];
        writeln!(f, "mpirage: simulated time {}", self.simulated_time)?;
        let findings = self.analysis.iter().flat_map(|analysis| &analysis.findings);
        let findings = findings.map(|finding| (finding.topic, finding.text.clone()));
        let mut lines =
            lines.into_iter().filter_map(|(label, text)| Some((label, text?))).chain(findings);
        lines.try_for_each(|(label, text)| writeln!(f, "  {label:<11} {text}"))
    }
}
