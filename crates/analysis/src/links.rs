//! Each link's use over time, and its share in the critical path.
//!
//! A link's history is a fixed number of bins. When the run outgrows them, they are merged in
//! place, each link on its own, so an idle link costs nothing.

use std::iter::Peekable;
use std::rc::Rc;

use mpirage_base::{Bandwidth, Seconds};
use mpirage_platform::{Events, HostId, LinkId, Platform, ProfileTarget, Route};
use rustc_hash::FxHashMap;

use crate::path::{Leg, Part};
use crate::split::{largest, share};

const MOST_BINS: usize = 128;
/// Platforms with very many links get fewer bins for each.
const BINS_IN_ALL: usize = 1 << 25;

/// Use is a share of the link's bandwidth, so its integral is a time.
struct Gauge {
    link: LinkId,
    bandwidth: Bandwidth,
    /// What a profile has yet to make of the bandwidth.
    changes: Option<Box<Peekable<Events>>>,
    /// The least bandwidth that it has had under a load.
    narrowest: Bandwidth,
    load: Bandwidth,
    usage: f64,
    since: Seconds,
    /// The bin that `since` is in, its end, and what it has yet to be given.
    bin: usize,
    bin_end: Seconds,
    pending: Seconds,
    /// A power of two, so that bins merge whole. 0 until the gauge has a history.
    width: Seconds,
    busy: Seconds,
}

impl Gauge {
    #[inline]
    fn set_load(&mut self, load: Bandwidth) {
        self.load = load;
        // A fat pipe gives its bandwidth to each of its flows.
        self.usage =
            if load > Bandwidth::ZERO { (load.0 / self.bandwidth.0).min(1.0) } else { 0.0 };
    }

    #[inline]
    fn advance(&mut self, now: Seconds, bins: &mut [f32]) {
        let is_due = |&(date, _): &(Seconds, f64)| date <= now;
        while let Some((date, value)) = self.changes.as_mut().and_then(|all| all.next_if(is_due)) {
            self.hold_until(date.max(self.since), bins);
            self.bandwidth = Bandwidth(value);
            self.set_load(self.load);
        }
        self.hold_until(now, bins);
    }

    #[inline]
    fn hold_until(&mut self, now: Seconds, bins: &mut [f32]) {
        if self.usage > 0.0 && now > self.since {
            self.narrowest = self.narrowest.min(self.bandwidth);
        }
        if now > self.bin_end {
            self.leave_bin(now, bins);
        }
        self.pending += (now - self.since) * self.usage;
        self.since = now;
    }

    fn leave_bin(&mut self, now: Seconds, bins: &mut [f32]) {
        if now >= self.width * bins.len() as f64 {
            self.widen(now, bins);
        }
        loop {
            self.bin_end = self.width * (self.bin + 1) as f64;
            if now <= self.bin_end {
                return;
            }
            self.pending += (self.bin_end - self.since) * self.usage;
            self.flush(bins);
            (self.since, self.bin) = (self.bin_end, self.bin + 1);
        }
    }

    fn flush(&mut self, bins: &mut [f32]) {
        // Most links are idle most of the time, and their bins are out of the cache.
        if self.pending > Seconds::ZERO {
            bins[self.bin] += self.pending.0 as f32;
            self.busy += std::mem::take(&mut self.pending);
        }
    }

    fn widen(&mut self, now: Seconds, bins: &mut [f32]) {
        let width = Seconds(((now.0 / bins.len() as f64).log2().floor() + 1.0).exp2());
        if self.width > Seconds::ZERO {
            let merged = share(width, self.width) as usize;
            for bin in 1..=self.bin {
                bins[bin / merged] += std::mem::take(&mut bins[bin]);
            }
        }
        (self.width, self.bin) = (width, share(self.since, width) as usize);
    }
}

pub struct LinkUse {
    pub name: String,
    pub bandwidth: Bandwidth,
    /// The mean over the run, from 0 to 1.
    pub utilisation: f64,
    /// The same for each bin.
    pub history: Vec<f64>,
    /// The bandwidth and contention time of the critical path for which it is the bottleneck.
    pub critical: Seconds,
}

pub struct Links {
    platform: Rc<Platform>,
    /// By link: its place among the gauges plus one, or 0 if it has carried nothing.
    places: Vec<u32>,
    gauges: Vec<Gauge>,
    /// Those of bandwidth, for the links that have no gauge yet.
    profiles: FxHashMap<LinkId, Events>,
    bins: Vec<f32>,
    bins_each: usize,
}

impl Links {
    pub fn new(platform: Rc<Platform>) -> Self {
        let links = platform.link_count();
        // For many links the engine gives means over longer periods, which need half the bins.
        let most = if platform.has_many_links() { MOST_BINS / 2 } else { MOST_BINS };
        let bins_each = (BINS_IN_ALL / links.max(1)).clamp(16, most);
        let profiles = platform.profiles().iter().filter_map(|profile| match profile.target {
            ProfileTarget::LinkBandwidth(link) => Some((link, profile.events())),
            _ => None,
        });
        Self {
            profiles: profiles.collect(),
            platform,
            places: vec![0; links],
            gauges: Vec::new(),
            bins: Vec::new(),
            bins_each,
        }
    }

    pub fn used(&self) -> usize {
        self.gauges.len()
    }

    #[inline]
    pub fn note_load(&mut self, link: LinkId, load: Bandwidth, now: Seconds) {
        let index = self.gauge_of(link).unwrap_or_else(|| self.add_gauge(link, now));
        let gauge = &mut self.gauges[index];
        gauge.advance(now, &mut self.bins[index * self.bins_each..][..self.bins_each]);
        gauge.set_load(load);
    }

    #[inline]
    fn gauge_of(&self, link: LinkId) -> Option<usize> {
        (self.places[link.index()] as usize).checked_sub(1)
    }

    #[cold]
    fn add_gauge(&mut self, link: LinkId, now: Seconds) -> usize {
        self.gauges.push(Gauge {
            link,
            bandwidth: self.platform.link(link).bandwidth,
            changes: self.profiles.remove(&link).map(|events| Box::new(events.peekable())),
            narrowest: Bandwidth(f64::MAX),
            load: Bandwidth::ZERO,
            usage: 0.0,
            since: now,
            bin: 0,
            bin_end: Seconds::ZERO,
            pending: Seconds::ZERO,
            width: Seconds::ZERO,
            busy: Seconds::ZERO,
        });
        self.bins.resize(self.gauges.len() * self.bins_each, 0.0);
        self.places[link.index()] = self.gauges.len() as u32;
        self.gauges.len() - 1
    }

    /// The `most` busiest links, busiest first, and then those that weigh most on the path.
    pub fn finish(
        mut self,
        end: Seconds,
        path: &[Leg],
        hosts: &[HostId],
        most: usize,
    ) -> Vec<LinkUse> {
        for (gauge, bins) in self.gauges.iter_mut().zip(self.bins.chunks_mut(self.bins_each)) {
            gauge.advance(end, bins);
            gauge.flush(bins);
        }
        let critical = self.bottlenecks(path, hosts);
        let mut chosen = largest(self.used(), most, |index| self.gauges[index].busy.0);
        for index in largest(self.used(), most / 4, |index| critical[index].0) {
            chosen.extend((!chosen.contains(&index)).then_some(index));
        }
        let describe = |index: usize| {
            let Gauge { link, narrowest, bin, busy, .. } = self.gauges[index];
            LinkUse {
                name: self.platform.link_name(link),
                bandwidth: narrowest,
                utilisation: share(busy, end).min(1.0),
                history: (0..=bin).map(|bin| self.usage_in(index, bin)).collect(),
                critical: critical[index],
            }
        };
        chosen.into_iter().map(describe).collect()
    }

    fn usage_in(&self, index: usize, bin: usize) -> f64 {
        let Gauge { width, since, .. } = self.gauges[index];
        let busy = Seconds(self.bins[index * self.bins_each + bin].into());
        share(busy, width.min(since - width * bin as f64)).min(1.0)
    }

    /// A message owes its bandwidth time to the narrowest link of its route, and its contention to
    /// the one that was fullest meanwhile.
    fn bottlenecks(&self, path: &[Leg], hosts: &[HostId]) -> Vec<Seconds> {
        let (mut critical, mut route) = (vec![Seconds::ZERO; self.used()], Route::default());
        let mut routed = None;
        for leg in path.iter().filter(|leg| leg.parts[Part::Bandwidth] > Seconds::ZERO) {
            let ends = (hosts[leg.route.0.index()], hosts[leg.route.1.index()]);
            if routed != Some(ends) && self.platform.route(ends.0, ends.1, &mut route).is_err() {
                continue;
            }
            routed = Some(ends);
            let crossed = || route.links.iter().filter_map(|&link| self.gauge_of(link));
            let midway = leg.end - leg.transfer() * 0.5;
            let usage = |index: usize| {
                let Gauge { width, bin, .. } = self.gauges[index];
                self.usage_in(index, bin.min(share(midway, width) as usize))
            };
            let fuller = |a: &usize, b: &usize| usage(*a).total_cmp(&usage(*b));
            let narrower = |a: &usize, b: &usize| {
                let [a_has, b_has] = [a, b].map(|&index| self.gauges[index].narrowest.0);
                b_has.total_cmp(&a_has).then_with(|| fuller(a, b))
            };
            if let Some((narrowest, fullest)) =
                crossed().max_by(narrower).zip(crossed().max_by(fuller))
            {
                critical[narrowest] += leg.parts[Part::Bandwidth];
                critical[fullest] += leg.parts[Part::Contention];
            }
        }
        critical
    }
}
