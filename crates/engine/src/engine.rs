//! The clock, and the activities that it runs.
//!
//! Invariant: time never goes back, and events less than the precision after a step's date happen
//! in that step. Computations and sleeps are reported before flows. Watching loads and asking for
//! costs change neither a date nor an order; the tests in `tests/engine` guard all this.

use std::rc::Rc;

use mpirage_base::{Bandwidth, Bytes, Diagnostic, Flops, Result, Seconds, Speed};
use mpirage_platform::{HostId, LinkId, Platform, ProfileTarget};
use rustc_hash::FxHashMap;

use crate::Config;
use crate::calendar::{Calendar, Instant};
use crate::cores::Cores;
use crate::heap::{greater, lesser};
use crate::network::{Component, Flow, Network, Resolution};
use crate::profiles::{FAILURE_HELP, Profiles};

/// After so many changes of profiles during which nothing can end, nothing is taken to end ever.
const STALLED_CHANGES: u32 = 1 << 20;

/// The caller's name for an activity, handed back when it ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Token(pub u64);

/// A host that has a state profile.
#[derive(Default)]
struct Fallible {
    is_off: bool,
    ranks: u32,
}

pub struct Engine {
    platform: Rc<Platform>,
    now: f64,
    precision: f64,
    /// Activities that have started and not ended.
    pending: usize,
    /// Flows that wait out their latency.
    latent: Calendar<Flow>,
    network: Network,
    cores: Cores,
    profiles: Profiles,
    stalled_changes: u32,
    fallible: FxHashMap<HostId, Fallible>,
    /// An error for the next step to return.
    failure: Option<Diagnostic>,
    is_watched: bool,
}

impl Engine {
    pub fn new(platform: Rc<Platform>, config: Config) -> Result<Self> {
        if config.bandwidth_factor.has_zero() {
            return Err(Diagnostic::new(
                "a bandwidth factor is 0, so a message would never arrive",
            )
            .help("give `network/bandwidth-factor` positive factors"));
        }
        let fallible = platform.profiles().iter().filter_map(|profile| match profile.target {
            ProfileTarget::HostState(host) => Some((host, Fallible::default())),
            _ => None,
        });
        let mut engine = Self {
            now: 0.0,
            precision: config.precision.0.max(f64::MIN_POSITIVE),
            pending: 0,
            latent: Calendar::default(),
            network: Network::new(platform.clone(), config),
            cores: Cores::new(platform.clone()),
            profiles: Profiles::new(&platform),
            stalled_changes: 0,
            fallible: fallible.collect(),
            failure: None,
            is_watched: false,
            platform,
        };
        engine.apply_profiles()?;
        Ok(engine)
    }

    #[inline]
    pub fn now(&self) -> Seconds {
        Seconds(self.now)
    }

    /// `size` is what goes on the wire.
    pub fn start_flow(
        &mut self,
        from: HostId,
        to: HostId,
        size: Bytes,
        token: Token,
    ) -> Result<()> {
        let (flow, latency) = self.network.launch((from, to), size, token)?;
        self.network.check_launch(flow, self.now())?;
        self.pending += 1;
        if latency > 0.0 {
            self.latent.push(self.now, latency, flow);
        } else {
            self.network.activate(flow);
        }
        Ok(())
    }

    /// Uses at most `core_share` cores. Even no work ends only in the next step.
    pub fn compute(&mut self, host: HostId, amount: Flops, core_share: f64, token: Token) {
        self.pending += 1;
        self.cores.start(host, amount, core_share, token, self.now);
    }

    /// A positive duration lasts at least the precision.
    pub fn sleep(&mut self, duration: Seconds, token: Token) {
        let duration = if duration.0 > 0.0 { duration.0.max(self.precision) } else { 0.0 };
        self.pending += 1;
        self.cores.sleep(duration, token, self.now);
    }

    /// Advances to the next date at which something ends, and appends the tokens of all that does.
    /// While use is watched, it also stops where only loads change. False if nothing is pending.
    pub fn step(&mut self, ended: &mut Vec<Token>) -> Result<bool> {
        if self.failure.is_some()
            && let Some(failure) = self.failure.take()
        {
            return Err(failure);
        }
        if self.pending == 0 {
            return Ok(false);
        }
        let before = ended.len();
        while ended.len() == before {
            self.solve();
            let (date, change) = (self.next_event(), self.profiles.next_date());
            if date < change {
                self.stalled_changes = 0;
                self.advance_to(date);
                self.fire(ended);
            } else {
                let is_stalled = date == f64::INFINITY;
                self.stalled_changes = if is_stalled { self.stalled_changes + 1 } else { 0 };
                if change == f64::INFINITY || self.stalled_changes > STALLED_CHANGES {
                    return Err(self.stall());
                }
                self.advance_to(change);
                self.apply_profiles()?;
            }
            if self.is_watched {
                break;
            }
        }
        self.pending -= ended.len() - before;
        Ok(true)
    }

    /// Once after a computation or a sleep has ended, one that is under way and likely to end next.
    /// The caller may prefetch what it will need then.
    #[inline]
    pub fn take_forecast(&mut self) -> Option<Token> {
        self.cores.forecast.take()
    }

    /// The latency and the transfer time of a flow that has the network to itself.
    pub fn cost_alone(
        &mut self,
        from: HostId,
        to: HostId,
        size: Bytes,
    ) -> Result<(Seconds, Seconds)> {
        self.network.cost_alone((from, to), size)
    }

    /// A rank lives on this host, so its failure is an error.
    pub fn occupy(&mut self, host: HostId) {
        if let Some(fallible) = self.fallible.get_mut(&host) {
            fallible.ranks += 1;
            if fallible.is_off && self.failure.is_none() {
                self.failure = Some(self.host_failure(host, "is off"));
            }
        }
    }

    pub fn vacate(&mut self, host: HostId) {
        if let Some(fallible) = self.fallible.get_mut(&host) {
            fallible.ranks -= 1;
        }
    }

    /// Of one core, now.
    pub fn speed(&self, host: HostId) -> Speed {
        self.cores.speed(host)
    }

    /// Starts keeping track of loads. Call it before the first activity.
    pub fn watch_use(&mut self, resolution: Resolution) {
        self.is_watched = true;
        self.network.watch(resolution);
        if resolution == Resolution::Exact {
            self.cores.watch();
        }
    }

    /// The links whose load changed, each with its load from some date on. That of a fat pipe is
    /// the sum of its flows, and may exceed its bandwidth. Call it before each step, and at the end.
    pub fn drain_link_use(
        &mut self,
        is_over: bool,
        report: impl FnMut(LinkId, Bandwidth, Seconds),
    ) {
        self.solve();
        let next = lesser(self.next_event(), self.profiles.next_date());
        self.network.drain_use(self.now, if is_over { f64::INFINITY } else { next }, report);
    }

    /// As [`Self::drain_link_use`], for the flops that all the cores of a host deliver from now on.
    /// Hosts are watched only at the exact resolution.
    pub fn drain_host_use(&mut self, report: impl FnMut(HostId, Speed)) {
        self.solve();
        self.cores.drain_use(report);
    }

    #[inline]
    fn solve(&mut self) {
        self.network.solver.solve();
        self.cores.solve(self.now);
    }

    /// Valid after a solve.
    #[inline]
    fn next_event(&self) -> f64 {
        let of_flows = lesser(self.latent.next_date(), self.network.solver.next_end());
        lesser(self.cores.next_date(), of_flows)
    }

    #[inline]
    fn advance_to(&mut self, date: f64) {
        self.now = greater(self.now, date);
        self.network.solver.advance_to(self.now);
    }

    #[inline]
    fn fire(&mut self, ended: &mut Vec<Token>) {
        let instant = Instant { now: self.now, precision: self.precision };
        self.cores.finish(instant, ended);
        self.network.solver.finish(instant, ended);
        while let Some(flow) = self.latent.pop(instant) {
            self.latent.peek().inspect(|&next| self.network.prefetch(next));
            self.network.activate(flow);
        }
    }

    fn apply_profiles(&mut self) -> Result<()> {
        let now = self.now();
        while let Some((target, value)) = self.profiles.pop_until(now.0) {
            match target {
                ProfileTarget::HostSpeed(host) => self.cores.scale_speed(host, value),
                ProfileTarget::HostState(host) => self.switch_host(host, value > 0.0)?,
                ProfileTarget::LinkBandwidth(link) => {
                    self.network.set_bandwidth(link, Bandwidth(value))?
                }
                ProfileTarget::LinkLatency(link) => {
                    self.network.set_latency(link, Seconds(value))?
                }
                ProfileTarget::LinkState(link) => {
                    self.network.switch(Component::Link(link), value > 0.0, now)?
                }
            }
        }
        Ok(())
    }

    fn switch_host(&mut self, host: HostId, on: bool) -> Result<()> {
        let fallible = self.fallible.entry(host).or_default();
        fallible.is_off = !on;
        if fallible.is_off && fallible.ranks > 0 {
            return Err(self.host_failure(host, "failed"));
        }
        self.network.switch(Component::Host(host), on, self.now())
    }

    fn host_failure(&self, host: HostId, what: &str) -> Diagnostic {
        let (name, now) = (self.platform.host_name(host), self.now());
        Diagnostic::new(format!("host `{name}` {what} at {now}, and a rank runs on it"))
            .help(FAILURE_HELP)
    }

    fn stall(&self) -> Diagnostic {
        Diagnostic::new(format!("a computation or a message that is under way at {} never ends", self.now()))
            .help("look for a profile that leaves a speed or a bandwidth at 0, or an absurd amount of work")
    }
}
