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
use crate::network::{Component, Flow, Network};
use crate::profiles::{FAILURE_HELP, Profiles};

/// After so many changes of profiles during which nothing can end, nothing is taken to end ever.
const STALLED_CHANGES: u32 = 1 << 20;

/// The caller's name for an activity, handed back when it ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Token(pub u64);

#[derive(Clone, Copy)]
enum Event {
    Wake(Token),
    /// Void if the host's next end has moved since.
    Computed(HostId),
    LatencyOver(Flow),
    /// The end of a transfer that the solver has no part in.
    Landed(Flow),
}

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
    calendar: Calendar<Event>,
    network: Network,
    cores: Cores,
    profiles: Profiles,
    stalled_changes: u32,
    fallible: FxHashMap<HostId, Fallible>,
    /// An error for the next step to return.
    failure: Option<Diagnostic>,
    is_watched: bool,
    /// The events of this step, but for those that are void.
    due: Vec<Event>,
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
            precision: config.precision.0,
            pending: 0,
            calendar: Calendar::new(),
            network: Network::new(platform.clone(), config),
            cores: Cores::new(platform.clone()),
            profiles: Profiles::new(&platform),
            stalled_changes: 0,
            fallible: fallible.collect(),
            failure: None,
            is_watched: false,
            due: Vec::new(),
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
            self.calendar.push(self.now + latency, Event::LatencyOver(flow));
        } else {
            self.activate(flow);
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
        self.calendar.push(self.now + duration, Event::Wake(token));
    }

    /// Advances to the next date at which something ends, and appends the tokens of all that does.
    /// While use is watched, it also stops where only loads change. False if nothing is pending.
    pub fn step(&mut self, ended: &mut Vec<Token>) -> Result<bool> {
        if let Some(failure) = self.failure.take() {
            return Err(failure);
        }
        if self.pending == 0 {
            return Ok(false);
        }
        let before = ended.len();
        while ended.len() == before {
            self.solve();
            let (flow_end, change) = (self.network.solver.next_end(), self.profiles.next_date());
            let date = self.take_next_events(flow_end, change).unwrap_or(flow_end);
            if date < change {
                self.stalled_changes = 0;
                self.advance_to(date);
                self.fire(ended);
            } else {
                let is_stalled = flow_end.min(self.calendar.next_date()) == f64::INFINITY;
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
    pub fn watch_use(&mut self) {
        self.is_watched = true;
        self.network.watch();
        self.cores.watch();
    }

    /// The links whose load changed, with their load from now on. That of a fat pipe is the sum of
    /// its flows, and may exceed its bandwidth. Call it just before each step.
    pub fn drain_link_use(&mut self, report: impl FnMut(LinkId, Bandwidth)) {
        self.solve();
        self.network.drain_use(report);
    }

    /// As [`Self::drain_link_use`], for the flops that all the cores of a host deliver.
    pub fn drain_host_use(&mut self, report: impl FnMut(HostId, Speed)) {
        self.solve();
        self.cores.drain_use(report);
    }

    #[inline]
    fn solve(&mut self) {
        self.network.solver.solve();
        self.cores.solve(self.now, |date, host| {
            if date < f64::INFINITY {
                self.calendar.push(date, Event::Computed(host));
            }
        });
    }

    #[inline]
    fn advance_to(&mut self, date: f64) {
        self.now = self.now.max(date);
        self.network.solver.advance_to(self.now);
    }

    /// Takes the calendar's next events and gives their date, unless something else comes first.
    /// A void event must not set the date: it would pull the events just after it forward.
    #[inline]
    fn take_next_events(&mut self, flow_end: f64, change: f64) -> Option<f64> {
        loop {
            let date = self.calendar.next_date();
            if date > flow_end || date >= change {
                return None;
            }
            self.take_events(date);
            if !self.due.is_empty() {
                return Some(date);
            }
        }
    }

    #[inline]
    fn take_events(&mut self, date: f64) {
        self.calendar.pop_next(|event| match event {
            Event::Computed(host) if !self.cores.ends_at(host, date) => {}
            _ => self.due.push(event),
        });
    }

    #[inline]
    fn fire(&mut self, ended: &mut Vec<Token>) {
        let instant = Instant { now: self.now, precision: self.precision };
        while let Some(date) = Some(self.calendar.next_date()).filter(|&date| instant.covers(date))
        {
            self.take_events(date);
        }
        for event in &self.due {
            match *event {
                Event::Wake(token) => ended.push(token),
                Event::Computed(host) => self.cores.finish(host, instant, ended),
                Event::LatencyOver(_) | Event::Landed(_) => {}
            }
        }
        self.network.solver.finish(instant, ended);
        for index in 0..self.due.len() {
            match self.due[index] {
                Event::LatencyOver(flow) => self.activate(flow),
                Event::Landed(flow) => {
                    self.network.land(flow);
                    ended.push(flow.token);
                }
                Event::Wake(_) | Event::Computed(_) => {}
            }
        }
        self.due.clear();
    }

    #[inline]
    fn activate(&mut self, flow: Flow) {
        if let Some(duration) = self.network.activate(flow) {
            self.calendar.push(self.now + duration, Event::Landed(flow));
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
