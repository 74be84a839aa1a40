//! The cores of each host, shared among its computations.
//!
//! Computations are not pinned to cores. While the host has enough, each gets the share of a core
//! that it asks for; otherwise every thread gets the same, or what it asks for if that is less.

use std::rc::Rc;

use mpirage_base::{Flops, Speed};
use mpirage_platform::{HostId, Platform};
use smallvec::SmallVec;

use crate::Token;
use crate::backlog::{Backlog, Progress};
use crate::calendar::Instant;
use crate::table::Sparse;

/// The computations of one host that ask for the same share of a core.
struct Class {
    share: f64,
    progress: Progress,
    computations: Backlog,
}

impl Class {
    fn threads_each(&self) -> f64 {
        self.share.max(1.0)
    }

    fn threads(&self) -> f64 {
        self.threads_each() * self.computations.len() as f64
    }
}

struct Processor {
    speed: f64,
    cores: f64,
    /// By ascending share.
    classes: SmallVec<[Class; 1]>,
    /// The date of its one event that counts; infinite if it has none.
    next_end: f64,
    changed: bool,
}

impl Processor {
    /// Gives each class its rate, and returns the date of the next end.
    fn share_out(&mut self, now: f64) -> f64 {
        let mut spare = self.cores;
        let mut threads: f64 = self.classes.iter().map(Class::threads).sum();
        let mut next_end = f64::INFINITY;
        for class in &mut self.classes {
            let granted = class.share.min(spare / threads * class.threads_each());
            spare -= granted * class.computations.len() as f64;
            threads -= class.threads();
            if class.progress.rate != granted * self.speed {
                class.progress.set_rate(granted * self.speed, now);
            }
            next_end = next_end.min(class.progress.date_of(class.computations.next_goal()));
        }
        next_end.max(now)
    }

    fn load(&self) -> Speed {
        let load = |class: &Class| Speed(class.progress.rate * class.computations.len() as f64);
        self.classes.iter().map(load).sum()
    }
}

pub(crate) struct Cores {
    platform: Rc<Platform>,
    processors: Sparse<Processor>,
    changed: Vec<HostId>,
    /// Present while hosts are watched.
    loads: Option<Vec<(HostId, Speed)>>,
}

impl Cores {
    pub fn new(platform: Rc<Platform>) -> Self {
        let processors = Sparse::new(platform.host_count());
        Self { platform, processors, changed: Vec::new(), loads: None }
    }

    pub fn speed(&self, host: HostId) -> Speed {
        let nominal = || self.platform.host(host).speed;
        self.processors.get(host.index()).map_or_else(nominal, |processor| Speed(processor.speed))
    }

    pub fn scale_speed(&mut self, host: HostId, factor: f64) {
        self.change(host).speed = self.platform.host(host).speed.0 * factor;
    }

    #[inline]
    pub fn start(&mut self, host: HostId, amount: Flops, share: f64, token: Token, now: f64) {
        let classes = &mut self.change(host).classes;
        let index = classes.iter().take_while(|class| class.share < share).count();
        if classes.get(index).is_none_or(|class| class.share != share) {
            let progress = Progress::new(0.0, 0.0, now);
            classes.insert(index, Class { share, progress, computations: Backlog::default() });
        }
        let class = &mut classes[index];
        class.computations.push(class.progress.at(now) + amount.0, token);
    }

    /// Shares out the hosts that changed, and schedules those whose next end has moved.
    #[inline]
    pub fn solve(&mut self, now: f64, mut schedule: impl FnMut(f64, HostId)) {
        for host in self.changed.drain(..) {
            let processor = Self::processor(&mut self.processors, &self.platform, host);
            processor.changed = false;
            let next_end = processor.share_out(now);
            if next_end != std::mem::replace(&mut processor.next_end, next_end) {
                schedule(next_end, host);
            }
            if let Some(loads) = &mut self.loads {
                loads.push((host, processor.load()));
            }
        }
    }

    /// Whether a date that was scheduled for the host still stands.
    #[inline]
    pub fn ends_at(&self, host: HostId, date: f64) -> bool {
        self.processors.get(host.index()).is_some_and(|processor| processor.next_end == date)
    }

    #[inline]
    pub fn finish(&mut self, host: HostId, instant: Instant, ended: &mut Vec<Token>) {
        let processor = self.change(host);
        processor.next_end = f64::INFINITY;
        processor.classes.retain(|class| {
            let is_due = |goal| instant.covers(class.progress.date_of(goal));
            while let Some((_, token)) = class.computations.pop_if(is_due) {
                ended.push(token);
            }
            class.computations.len() > 0
        });
    }

    pub fn watch(&mut self) {
        self.loads.get_or_insert_default();
    }

    pub fn drain_use(&mut self, mut report: impl FnMut(HostId, Speed)) {
        let loads = self.loads.iter_mut().flat_map(|loads| loads.drain(..));
        loads.for_each(|(host, load)| report(host, load));
    }

    #[inline]
    fn change(&mut self, host: HostId) -> &mut Processor {
        let processor = Self::processor(&mut self.processors, &self.platform, host);
        if !std::mem::replace(&mut processor.changed, true) {
            self.changed.push(host);
        }
        processor
    }

    #[inline]
    fn processor<'a>(
        processors: &'a mut Sparse<Processor>,
        platform: &Platform,
        id: HostId,
    ) -> &'a mut Processor {
        processors.get_or_insert_with(id.index(), || {
            let host = platform.host(id);
            let (speed, cores) = (host.speed.0, f64::from(host.cores));
            let classes = SmallVec::new();
            Processor { speed, cores, classes, next_end: f64::INFINITY, changed: false }
        })
    }
}
