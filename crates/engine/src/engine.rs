//! The clock, and the activities that it runs.

use std::rc::Rc;

use mpirage_base::{Bandwidth, Bytes, Flops, Result, Seconds, Speed};
use mpirage_platform::{HostId, LinkId, Platform, Route, Sharing};
use rustc_hash::FxHashMap;

use crate::Config;
use crate::plain::{self, Demand};

/// The caller's name for an activity, handed back when it ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Token(pub u64);

struct Activity {
    token: Token,
    start: f64,
    work: f64,
    level: f64,
    demand: Demand,
}

pub struct Engine {
    platform: Rc<Platform>,
    config: Config,
    now: f64,
    activities: Vec<Activity>,
    resources: FxHashMap<usize, usize>,
    capacities: Vec<f64>,
    watched: bool,
}

impl Engine {
    pub fn new(platform: Rc<Platform>, config: Config) -> Result<Self> {
        let (activities, resources, capacities) = Default::default();
        Ok(Self { platform, config, now: 0.0, activities, resources, capacities, watched: false })
    }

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
        let (latency, work, demand) = self.plan(from, to, size)?;
        self.activities.push(Activity {
            token,
            start: self.now + latency,
            work,
            level: 0.0,
            demand,
        });
        Ok(())
    }

    /// Uses at most `core_share` of one core.
    pub fn compute(&mut self, host: HostId, amount: Flops, core_share: f64, token: Token) {
        let speed = self.speed(host).0;
        let capacity = speed * f64::from(self.platform.host(host).cores);
        let terms = vec![(self.resource(self.platform.link_count() + host.index(), capacity), 1.0)];
        let demand = Demand { cap: speed * core_share, terms };
        self.activities.push(Activity {
            token,
            start: self.now,
            work: amount.0,
            level: 0.0,
            demand,
        });
    }

    /// A positive duration lasts at least the precision.
    pub fn sleep(&mut self, duration: Seconds, token: Token) {
        let duration = if duration.0 > 0.0 { duration.max(self.config.precision).0 } else { 0.0 };
        let demand = Demand { cap: 1.0, terms: Vec::new() };
        self.activities.push(Activity {
            token,
            start: self.now,
            work: duration,
            level: 0.0,
            demand,
        });
    }

    /// Advances to the next date at which something ends. False if nothing is pending.
    pub fn step(&mut self, ended: &mut Vec<Token>) -> Result<bool> {
        let before = ended.len();
        while ended.len() == before && !self.activities.is_empty() {
            let now = self.now;
            let mut active: Vec<_> =
                self.activities.iter_mut().filter(|a| a.start <= now).collect();
            let demands: Vec<_> = active.iter().map(|a| &a.demand).collect();
            let levels = plain::levels(&self.capacities, &demands);
            active.iter_mut().zip(levels).for_each(|(a, level)| a.level = level);
            let date = |a: &Activity| if a.start > now { a.start } else { now + a.work / a.level };
            let next = self.activities.iter().map(date).fold(f64::INFINITY, f64::min);
            self.activities.retain_mut(|a| {
                let due = date(a) <= next || date(a) - next < self.config.precision.0;
                a.work -= a.level * (next - now);
                if due && a.start <= now {
                    ended.push(a.token);
                } else if due {
                    a.start = next;
                }
                !due || a.start > now
            });
            self.now = next;
        }
        Ok(ended.len() > before)
    }

    /// The latency and the transfer time of a flow that has the network to itself.
    pub fn cost_alone(
        &mut self,
        from: HostId,
        to: HostId,
        size: Bytes,
    ) -> Result<(Seconds, Seconds)> {
        let (latency, work, demand) = self.plan(from, to, size)?;
        Ok((Seconds(latency), Seconds(work / plain::levels(&self.capacities, &[&demand])[0])))
    }

    /// A rank lives on this host, so its failure is an error.
    pub fn occupy(&mut self, _host: HostId) {}

    pub fn vacate(&mut self, _host: HostId) {}

    /// Of one core, now.
    pub fn speed(&self, host: HostId) -> Speed {
        self.platform.host(host).speed
    }

    pub fn watch_use(&mut self) {
        self.watched = true;
    }

    /// The links whose load changed, with the load from now on.
    pub fn drain_link_use(&mut self, _report: impl FnMut(LinkId, Bandwidth)) {}

    /// The hosts whose load changed, with the load from now on.
    pub fn drain_host_use(&mut self, _report: impl FnMut(HostId, Speed)) {}

    fn resource(&mut self, key: usize, capacity: f64) -> usize {
        *self.resources.entry(key).or_insert_with(|| {
            self.capacities.push(capacity);
            self.capacities.len() - 1
        })
    }

    fn plan(&mut self, from: HostId, to: HostId, size: Bytes) -> Result<(f64, f64, Demand)> {
        let (mut there, mut back) = (Route::default(), Route::default());
        self.platform.route(from, to, &mut there)?;
        if self.config.crosstraffic {
            self.platform.route(to, from, &mut back)?;
        }
        let latency = there.latency.0;
        let bandwidths = || there.links.iter().map(|&link| self.platform.link(link).bandwidth.0);
        let penalty = bandwidths().fold(latency, |sum, b| sum + self.config.weight_s / b);
        let penalty = if penalty > 0.0 { penalty } else { 1.0 };
        let mut cap = bandwidths().fold(f64::MAX, f64::min);
        if latency > 0.0 && self.config.tcp_gamma > 0.0 {
            cap = cap.min(self.config.tcp_gamma / (2.0 * latency));
        }
        let mut terms = Vec::new();
        for (route, weight) in [(&there, 1.0), (&back, 0.05)] {
            for &id in &route.links {
                let link = self.platform.link(id);
                match link.sharing {
                    Sharing::Fatpipe => cap = cap.min(link.bandwidth.0 / weight),
                    Sharing::Shared => {
                        terms.push((self.resource(id.index(), link.bandwidth.0), weight / penalty));
                    }
                }
            }
        }
        let work = size.0 as f64 * penalty / self.config.bandwidth_factor.at(size);
        let wait = latency * self.config.latency_factor.at(size);
        Ok((wait, work, Demand { cap: cap * penalty, terms }))
    }
}
