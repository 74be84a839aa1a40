//! The platform, placement and settings that a job names, loaded and checked.

use std::iter;
use std::path::{self, Path, PathBuf};

use mpirage_base::{Diagnostic, Location, Result, limits};
use mpirage_platform::{Adjustment, Hostfile, Placement, Platform, Quantity, Source};
use mpirage_trace::Trace;

use crate::{Changes, Job, Order, Outputs, Settings, check_outputs};

pub struct Setup {
    pub source: Source,
    pub platform: Platform,
    pub(crate) placement: Placement,
    pub(crate) settings: Settings,
}

/// How many ranks a live run has.
#[derive(Clone, Copy, Debug)]
pub enum Ranks {
    Given(u32),
    /// One for each place of the job's [`Order`].
    AllSlots,
}

impl Setup {
    pub fn load(job: &Job) -> Result<Self> {
        let mut hostfile = None;
        let source = match (job.named_platform(), &job.order) {
            (Some(platform), _) => Source::open(platform)?,
            (None, Order::ByName) => Source::built_in_hosts(job.ranks),
            (None, Order::InBlocks(block)) => Source::built_in_hosts(job.ranks.div_ceil(*block)),
            (None, Order::ByCore) => Source::built_in(job.ranks),
            (None, Order::Hostfile(path)) => {
                let file = Hostfile::read(path, &Source::built_in_hosts(limits::HOSTS).load()?)?;
                Source::built_in_hosts(hostfile.insert(file).last_host().0 + 1)
            }
        };
        let search = job.cfg.iter().rfind(|(key, _)| key.trim().eq_ignore_ascii_case("path"));
        let search = search.map(|(_, folder)| Path::new(folder.trim()));
        let mut platform = source.load_searching(search)?;
        let settings =
            Settings::resolve(job.library, platform.config(), source.is_generated(), &job.cfg)?;
        platform.set_loopback(settings.loopback.0, settings.loopback.1);
        job.changes.parse()?.into_iter().try_for_each(|change| platform.adjust(change))?;
        let placement = match &job.order {
            Order::ByCore => Placement::ByCore,
            Order::ByName => Placement::ByName,
            Order::InBlocks(block) => Placement::InBlocks(*block),
            Order::Hostfile(path) => {
                Placement::Hostfile(hostfile.map_or_else(|| Hostfile::read(path, &platform), Ok)?)
            }
        };
        Ok(Self { source, platform, placement, settings })
    }

    /// Loads a replay. The settings say how to read the trace, and the trace sizes the built-in
    /// cluster, which is therefore loaded twice.
    pub fn load_with_trace(job: &mut Job, path: &Path) -> Result<(Self, Trace)> {
        let is_named = job.named_platform().is_some();
        let setup = match is_named {
            true => Self::load(job)?,
            false => Self::load(&Job { order: Order::ByCore, ..job.clone() })?,
        };
        let trace = Trace::open(path, setup.settings.replay)?;
        job.ranks = trace.ranks();
        let setup = if is_named { setup } else { Self::load(job)? };
        Ok((setup, trace))
    }

    /// The files that the job reads, a trace aside.
    pub fn inputs(&self, job: &Job) -> Vec<PathBuf> {
        let files = job.cluster_files().map(Path::to_path_buf);
        let named = job.inputs.iter().chain(&self.settings.inputs);
        files.chain(named.chain(self.platform.profile_files()).cloned()).collect()
    }

    /// The job's outputs, with the one that SimGrid's `tracing` keys ask for.
    pub(crate) fn outputs(&self, job: &Job) -> Outputs {
        let (mut outputs, tracing) = (job.outputs.clone(), &self.settings.tracing);
        if tracing.is_on {
            let output = match tracing.is_time_independent {
                true => &mut outputs.simgrid_trace,
                false => &mut outputs.paje,
            };
            output.get_or_insert(tracing.file.clone().unwrap_or("simgrid.trace".into()));
        }
        outputs
    }

    fn slots(&self) -> Result<u32> {
        let slots = self.placement.slots(&self.platform);
        u32::try_from(slots).ok().filter(|&ranks| ranks <= limits::RANKS).ok_or_else(|| {
            let cause = format!("{slots} ranks are more than the limit of {}", limits::RANKS);
            Diagnostic::usage(cause).help("give the rank count with `-n`")
        })
    }
}

impl Job {
    /// Refuses the settings and changes that are wrong on any platform.
    pub fn check(&self) -> Result<()> {
        Settings::check(self.library, &self.cfg)?;
        self.changes.parse().map(drop)
    }

    /// Completes the job of a live run: it finds every fault that can be found before the program
    /// starts, and makes the job independent of the working folder, which a program may change.
    pub fn prepare_for_launch(mut self, ranks: Ranks) -> Result<Self> {
        self.cluster_files().try_for_each(refuse_pipe)?;
        if let Ranks::Given(ranks) = ranks {
            self.ranks = ranks;
        }
        let setup = Setup::load(&self)?;
        if let Ranks::AllSlots = ranks {
            self.ranks = setup.slots()?;
        }
        self.outputs = setup.outputs(&self);
        check_outputs(&self.outputs.paths(), setup.inputs(&self).iter().map(PathBuf::as_path))?;
        self.live = setup.settings.live;
        self.platform_name = Some(setup.source.name());

        let platform = self.platform.as_mut().filter(|_| !setup.source.is_generated());
        let hostfile = if let Order::Hostfile(path) = &mut self.order { Some(path) } else { None };
        let inputs = iter::chain(platform, hostfile).chain(&mut self.inputs);
        for path in inputs.chain(self.outputs.named_mut()) {
            *path =
                path::absolute(&path).map_err(|error| Diagnostic::io(path, "find it", &error))?;
        }
        Ok(self)
    }

    /// The platform and the hostfile.
    pub fn cluster_files(&self) -> impl Iterator<Item = &Path> {
        let hostfile = if let Order::Hostfile(path) = &self.order { Some(path) } else { None };
        iter::chain(self.named_platform(), hostfile.map(PathBuf::as_path))
    }

    /// `None` for the built-in cluster.
    fn named_platform(&self) -> Option<&Path> {
        self.platform.as_deref().filter(|path| *path != Source::BUILT_IN)
    }
}

/// A live run reads its files both before and after the program starts, and a sweep for each point.
pub fn refuse_pipe(path: &Path) -> Result<()> {
    match path.metadata().is_ok_and(|file| !file.is_file() && !file.is_dir()) {
        true => Err(Diagnostic::at(
            Location::file(path),
            "this is read several times, so it cannot be a pipe",
        )
        .help("save it to a file first")),
        false => Ok(()),
    }
}

impl Changes {
    fn parse(&self) -> Result<Vec<Adjustment>> {
        let changes = [
            (Quantity::Bandwidth, &self.bandwidth),
            (Quantity::Latency, &self.latency),
            (Quantity::Speed, &self.speed),
        ];
        (changes.into_iter())
            .filter_map(|(quantity, text)| Some(Adjustment::parse(quantity, text.as_ref()?)))
            .collect::<Result<_>>()
            .map_err(|error| error.with_status(2))
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn the_path_of_profiles_is_a_key_in_any_letter_case() {
        let [site, elsewhere] = [(); 2].map(|()| tempfile::tempdir().unwrap());
        let (platform, profile) = (site.path().join("p.xml"), elsewhere.path().join("fast"));
        fs::write(&profile, "0 2\n").unwrap();
        let folder = elsewhere.path().display().to_string();
        let in_config = format!(r#"<config><prop id="Path" value="{folder}"/></config>"#);
        for (config, cfg) in [(in_config, vec![]), (String::new(), vec![("PATH".into(), folder)])] {
            let host = r#"<host id="a" speed="1Gf" speed_file="fast"/>"#;
            fs::write(&platform, format!("<platform>{config}{host}</platform>")).unwrap();
            let job = Job { platform: Some(platform.clone()), cfg, ..Job::default() };
            let setup = Setup::load(&job).unwrap();
            assert_eq!(setup.platform.profile_files(), [profile.as_path()]);
        }
    }
}
