//! Sleeps, and the cores of each host, shared among its computations.
//!
//! Computations are not pinned to cores. While the host has enough, each gets the share of a core
//! that it asks for; otherwise every thread gets the same, or what it asks for if that is less.

use std::rc::Rc;

use mpirage_base::{Flops, Speed, prefetch};
use mpirage_platform::{HostId, Platform};

use crate::Token;
use crate::backlog::{Activity, Backlog, Progress};
use crate::calendar::{Calendar, Instant, Ticket};
use crate::heap::lesser;
use crate::table::{Sparse, ids};

ids! {
    ProcessorId;
}

#[derive(Clone, Copy)]
enum Event {
    Wake(Token),
    /// With the token of a computation that is likely to end then.
    Computed(ProcessorId, Token),
}

/// A computation that has its host to itself, as most do. It is only a timer.
#[derive(Clone, Copy)]
struct Sole {
    token: Token,
    amount: f64,
    share: f64,
    since: f64,
}

/// The computations of one host that ask for the same share of a core.
struct Class {
    share: f64,
    progress: Progress,
    computations: Backlog,
    count: f64,
}

impl Class {
    fn threads_each(&self) -> f64 {
        self.share.max(1.0)
    }

    fn threads(&self) -> f64 {
        self.threads_each() * self.count
    }
}

struct Processor {
    speed: f64,
    cores: f64,
    host: HostId,
    /// Of its event, if it has one.
    ticket: Ticket,
    next_end: f64,
    /// Absent if there are classes.
    sole: Option<Sole>,
    /// By ascending share.
    classes: Vec<Class>,
    is_changed: bool,
    is_unreported: bool,
}

impl Processor {
    #[inline]
    fn rate_alone(&self, share: f64) -> f64 {
        lesser(share, self.cores) * self.speed
    }

    fn add(&mut self, amount: f64, share: f64, token: Token, now: f64) {
        let index = self.classes.iter().take_while(|class| class.share < share).count();
        if self.classes.get(index).is_none_or(|class| class.share != share) {
            let progress = Progress::new(0.0, 0.0, now);
            self.classes.reserve_exact(1);
            self.classes.insert(
                index,
                Class { share, progress, computations: Backlog::default(), count: 0.0 },
            );
        }
        let class = &mut self.classes[index];
        class.computations.push(Activity::new(class.progress.at(now) + amount, 0, token));
        class.count += 1.0;
    }

    /// Puts a sole computation in a class.
    fn demote_sole(&mut self) {
        if let Some(Sole { token, amount, share, since }) = self.sole.take() {
            self.add(amount, share, token, since);
            self.classes[0].progress.rate = self.rate_alone(share);
        }
    }

    /// Gives each class its rate, and returns the date of the next end.
    fn share_out(&mut self, now: f64) -> f64 {
        let mut spare = self.cores;
        let mut threads: f64 = self.classes.iter().map(Class::threads).sum();
        let mut next_end = f64::INFINITY;
        for class in &mut self.classes {
            let granted = class.share.min(spare / threads * class.threads_each());
            spare -= granted * class.count;
            threads -= class.threads();
            if class.progress.rate != granted * self.speed {
                class.progress.set_rate(granted * self.speed, now);
            }
            next_end = next_end.min(class.progress.date_of(class.computations.next_goal()));
        }
        next_end.max(now)
    }

    fn load(&self) -> Speed {
        let load = |class: &Class| Speed(class.progress.rate * class.count);
        let sole = self.sole.map(|sole| Speed(self.rate_alone(sole.share)));
        self.classes.iter().map(load).chain(sole).sum()
    }
}

pub(crate) struct Cores {
    platform: Rc<Platform>,
    processors: Sparse<ProcessorId, Processor>,
    calendar: Calendar<Event>,
    changed: Vec<ProcessorId>,
    /// What came next in the calendar when an event last left it.
    pub forecast: Option<Token>,
    /// Present while hosts are watched: those whose load may have changed.
    unreported: Option<Vec<ProcessorId>>,
}

impl Cores {
    pub fn new(platform: Rc<Platform>) -> Self {
        let (processors, calendar) = (Sparse::new(platform.host_count()), Calendar::default());
        Self {
            platform,
            processors,
            calendar,
            changed: Vec::new(),
            forecast: None,
            unreported: None,
        }
    }

    pub fn speed(&self, host: HostId) -> Speed {
        let nominal = || self.platform.host(host).speed;
        self.processors.get(host.index()).map_or_else(nominal, |processor| Speed(processor.speed))
    }

    pub fn scale_speed(&mut self, host: HostId, factor: f64) {
        let id = self.find(host);
        let processor = &mut self.processors.rows[id];
        processor.demote_sole();
        processor.speed = self.platform.host(host).speed.0 * factor;
        self.mark_changed(id);
    }

    #[inline]
    pub fn sleep(&mut self, duration: f64, token: Token, now: f64) {
        self.calendar.push(now, duration, Event::Wake(token));
    }

    #[inline]
    pub fn start(&mut self, host: HostId, amount: Flops, share: f64, token: Token, now: f64) {
        let id = self.find(host);
        let processor = &mut self.processors.rows[id];
        if processor.sole.is_some() || !processor.classes.is_empty() {
            processor.demote_sole();
            processor.add(amount.0, share, token, now);
            return self.mark_changed(id);
        }
        let duration = if amount.0 > 0.0 { amount.0 / processor.rate_alone(share) } else { 0.0 };
        processor.sole = Some(Sole { token, amount: amount.0, share, since: now });
        processor.next_end = now + duration;
        processor.ticket = self.calendar.push(now, duration, Event::Computed(id, token));
        self.report(id);
    }

    #[inline]
    pub fn solve(&mut self, now: f64) {
        if !self.changed.is_empty() {
            self.share_out(now);
        }
    }

    /// Shares out the hosts that changed, and schedules those whose next end has moved.
    fn share_out(&mut self, now: f64) {
        for index in 0..self.changed.len() {
            let id = self.changed[index];
            let processor = &mut self.processors.rows[id];
            processor.is_changed = false;
            if !processor.classes.is_empty() {
                let date = processor.share_out(now);
                if processor.ticket == Ticket::NONE || processor.next_end != date {
                    if processor.ticket != Ticket::NONE {
                        self.calendar.cancel(processor.ticket);
                    }
                    processor.next_end = date;
                    let event = Event::Computed(id, processor.classes[0].computations.next_token());
                    processor.ticket = self.calendar.push_at(date, date - now, event);
                }
            }
            self.report(id);
        }
        self.changed.clear();
    }

    /// Infinite if nothing ends. Valid after a solve.
    #[inline]
    pub fn next_date(&self) -> f64 {
        self.calendar.next_date()
    }

    #[inline]
    pub fn finish(&mut self, instant: Instant, ended: &mut Vec<Token>) {
        while let Some(event) = self.calendar.pop(instant) {
            match event {
                Event::Wake(token) => ended.push(token),
                Event::Computed(id, _) => self.finish_on(id, instant, ended),
            }
            self.forecast = self.calendar.peek().map(|event| match event {
                Event::Wake(token) => token,
                Event::Computed(id, token) => {
                    prefetch(&self.processors.rows[id]);
                    token
                }
            });
        }
    }

    #[inline]
    fn finish_on(&mut self, id: ProcessorId, instant: Instant, ended: &mut Vec<Token>) {
        let processor = &mut self.processors.rows[id];
        processor.ticket = Ticket::NONE;
        if let Some(sole) = processor.sole.take() {
            ended.push(sole.token);
            return self.report(id);
        }
        processor.classes.retain_mut(|class| {
            while class.computations.is_due(|goal| instant.covers(class.progress.date_of(goal))) {
                ended.push(class.computations.pop().token);
                class.count -= 1.0;
            }
            !class.computations.is_empty()
        });
        self.mark_changed(id);
    }

    pub fn watch(&mut self) {
        self.unreported.get_or_insert_default();
    }

    /// Valid after a solve.
    pub fn drain_use(&mut self, mut report: impl FnMut(HostId, Speed)) {
        for id in self.unreported.iter_mut().flat_map(|ids| ids.drain(..)) {
            let processor = &mut self.processors.rows[id];
            processor.is_unreported = false;
            report(processor.host, processor.load());
        }
    }

    #[inline]
    fn report(&mut self, id: ProcessorId) {
        if let Some(ids) = &mut self.unreported
            && !std::mem::replace(&mut self.processors.rows[id].is_unreported, true)
        {
            ids.push(id);
        }
    }

    #[inline]
    fn mark_changed(&mut self, id: ProcessorId) {
        if !std::mem::replace(&mut self.processors.rows[id].is_changed, true) {
            self.changed.push(id);
        }
    }

    #[inline]
    fn find(&mut self, host: HostId) -> ProcessorId {
        self.processors.find_or_insert_with(host.index(), || Processor {
            speed: self.platform.host(host).speed.0,
            cores: f64::from(self.platform.host(host).cores),
            host,
            ticket: Ticket::NONE,
            next_end: 0.0,
            sole: None,
            classes: Vec::new(),
            is_changed: false,
            is_unreported: false,
        })
    }
}
