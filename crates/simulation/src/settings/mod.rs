//! Settings by their SimGrid names.
//!
//! Invariant: a key either takes effect, cannot change a result, or is refused by name. The order
//! of keys does not matter: a preset such as `network/model` never undoes another key.

mod keys;
mod split;
mod values;

use std::path::PathBuf;

use mpirage_base::{Bandwidth, Diagnostic, Location, Result, Seconds};
use mpirage_engine::Config;
use mpirage_mpi::{Library, Model};
use mpirage_platform::{Platform, Setting};
use mpirage_trace::{ReadOptions, TimelineOptions};

use crate::LiveSettings;
use keys::{Effect, Key};

#[derive(Clone, Debug)]
pub struct Settings {
    pub(crate) network: Config,
    pub model: Model,
    pub(crate) live: LiveSettings,
    pub(crate) loopback: (Bandwidth, Seconds),
    pub(crate) replay: ReadOptions,
    pub(crate) timelines: TimelineOptions,
    pub(crate) tracing: Tracing,
    pub(crate) shows_timing: bool,
    pub(crate) shows_placement: bool,
    /// The files that settings name.
    pub(crate) inputs: Vec<PathBuf>,
}

/// The output that SimGrid's keys ask for.
#[derive(Clone, Debug, Default)]
pub(crate) struct Tracing {
    pub is_on: bool,
    pub is_time_independent: bool,
    pub file: Option<PathBuf>,
}

/// One key with its value, and its place if a platform holds it.
struct Entry<'a> {
    key: Key,
    value: &'a str,
    location: Option<&'a Location>,
}

impl Settings {
    /// `cfg` wins over `config`, and both over `library`. The `config` of a `generated` platform is
    /// only a default, so its factors also give way to a network model that `cfg` names.
    pub(crate) fn resolve(
        library: Library,
        config: &[Setting],
        generated: bool,
        cfg: &[(String, String)],
    ) -> Result<Self> {
        let given = cfg.iter().map(|(key, value)| Entry::new(key, value, None));
        let given = given.collect::<Result<Vec<_>>>()?;
        let mut entries = (config.iter())
            .map(|prop| Entry::new(&prop.key, &prop.value, Some(&prop.location)))
            .collect::<Result<Vec<_>>>()?;
        if generated && given.iter().any(|entry| entry.key.name == "network/model") {
            entries.retain(|entry| !keys::OF_NETWORK_MODEL.contains(&&*entry.key.name));
        }
        for entry in given {
            entries.retain(|earlier| earlier.key.name != entry.key.name);
            entries.push(entry);
        }
        entries.sort_by_key(|entry| !matches!(entry.key.effect, Effect::Presets(_)));

        let mut settings = Self::of(library);
        entries.iter().try_for_each(|entry| entry.apply(&mut settings))?;
        let is_set = |name| entries.iter().any(|entry| entry.key.name == name);
        settings.order_thresholds(is_set(keys::EAGER), is_set(keys::DETACHED))?;
        Ok(settings)
    }

    /// Refuses keys and values that are wrong on any platform.
    pub fn check(library: Library, cfg: &[(String, String)]) -> Result<()> {
        let mut settings = Self::of(library);
        cfg.iter().try_for_each(|(key, value)| Entry::new(key, value, None)?.apply(&mut settings))
    }

    /// Every key that is accepted, with what it does.
    pub fn catalogue() -> Vec<(String, String)> {
        let accepted = keys::all().filter(|key| !matches!(key.effect, Effect::Refused));
        accepted.map(|key| (key.name.to_string(), key.describe())).collect()
    }

    /// The preset that the network's settings amount to, if any. `nominal` has no factors.
    pub(crate) fn network_name(&self) -> &'static str {
        let network = Config { precision: Config::default().precision, ..self.network.clone() };
        let is_preset = |name: &&str| Config::model(name).as_ref() == Some(&network);
        let (latency_factor, bandwidth_factor) = {
            let neutral = Config::cm02();
            (neutral.latency_factor, neutral.bandwidth_factor)
        };
        let is_nominal = network == Config { latency_factor, bandwidth_factor, ..Config::smpi() };
        let otherwise = if is_nominal { "nominal" } else { "custom" };
        Config::MODELS.into_iter().find(is_preset).unwrap_or(otherwise)
    }

    fn of(library: Library) -> Self {
        Self {
            network: Config::default(),
            model: Model::of(library),
            live: LiveSettings::default(),
            loopback: Platform::DEFAULT_LOOPBACK,
            replay: ReadOptions::default(),
            timelines: TimelineOptions::default(),
            tracing: Tracing::default(),
            shows_timing: false,
            shows_placement: false,
            inputs: Vec::new(),
        }
    }

    /// An eager send is always detached. The threshold that the user left alone gives way.
    fn order_thresholds(&mut self, eager_is_set: bool, detached_is_set: bool) -> Result<()> {
        let Model { eager_below, detached_below, .. } = &mut self.model;
        if eager_below <= detached_below {
            return Ok(());
        }
        match (eager_is_set, detached_is_set) {
            (true, true) => {
                let (eager, detached) = (keys::EAGER, keys::DETACHED);
                let cause = format!(
                    "`{eager}` ({}) is above `{detached}` ({})",
                    eager_below.0, detached_below.0
                );
                return Err(Diagnostic::usage(cause).help("lower the first, or raise the second"));
            }
            (true, false) => *detached_below = *eager_below,
            (false, _) => *eager_below = *detached_below,
        }
        Ok(())
    }
}

impl<'a> Entry<'a> {
    fn new(name: &str, value: &'a str, location: Option<&'a Location>) -> Result<Self> {
        let key = keys::find(name).map_err(|error| blame(error, location))?;
        Ok(Self { key, value: value.trim(), location })
    }

    fn apply(&self, settings: &mut Settings) -> Result<()> {
        let Self { key, value, location } = self;
        key.apply(settings, value)
            .map_err(|error| blame(error.within(format!("in `{}:{value}`", key.name)), *location))
    }
}

/// A fault lies in a platform file, or else on the command line.
fn blame(error: Diagnostic, location: Option<&Location>) -> Diagnostic {
    match location {
        Some(location) => error.or_at(location.clone()),
        None => error.with_status(2),
    }
}

#[cfg(test)]
mod tests;
