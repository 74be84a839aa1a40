//! A simulated job: its ranks, and the loop that runs them.

use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;
use std::task::{Context, Poll, Waker};

use mpirage_base::{Diagnostic, Result, Seconds, prefetch};
use mpirage_engine::{Config, Engine, Resolution};
use mpirage_platform::{HostId, Platform};

use crate::core::{State, Strand, TaskId, Work};
use crate::deadlock::{self, Stuck};
use crate::overhead::OverheadTables;
use crate::{Detail, Event, Model, Observer, Progress, Rank, Site, Sites, Totals, WorldRank};

/// How many times tasks run between two reports of progress.
const TURNS_PER_REPORT: u64 = 64;

/// A handle: its clones are the same world.
#[derive(Clone)]
pub struct World(pub(crate) Rc<Shared>);

pub(crate) struct Shared {
    pub state: RefCell<State>,
    pub model: Model,
    pub platform: Rc<Platform>,
    pub hosts: Vec<HostId>,
    pub overheads: Option<OverheadTables>,
    pub sites: OnceCell<Rc<dyn Sites>>,
    /// A copy of the engine's clock that observers may read.
    now: Cell<Seconds>,
    /// Set while the ranks of a deadlock are polled, so that each describes its call.
    pub autopsy: Cell<bool>,
    pub stuck: RefCell<Vec<Stuck>>,
    pub checks_sizes: Cell<bool>,
    ranks_ended: Cell<u32>,
    /// The sum of the dates at which ranks ended.
    lifetimes: Cell<Seconds>,
}

impl World {
    /// Rank `i` runs on `hosts[i]`.
    pub fn new(
        platform: Rc<Platform>,
        network: Config,
        model: Model,
        hosts: Vec<HostId>,
    ) -> Result<Self> {
        let state = State::new(Engine::new(Rc::clone(&platform), network)?, &hosts);
        Ok(Self(Rc::new(Shared {
            state: RefCell::new(state),
            overheads: OverheadTables::new(&model.overheads, &platform, &hosts)?,
            model,
            platform,
            hosts,
            sites: OnceCell::new(),
            now: Cell::default(),
            autopsy: Cell::new(false),
            stuck: RefCell::default(),
            checks_sizes: Cell::new(true),
            ranks_ended: Cell::new(0),
            lifetimes: Cell::default(),
        })))
    }

    pub fn size(&self) -> u32 {
        self.0.hosts.len() as u32
    }

    #[inline]
    pub fn now(&self) -> Seconds {
        self.0.now.get()
    }

    pub fn model(&self) -> &Model {
        &self.0.model
    }

    pub fn platform(&self) -> &Rc<Platform> {
        &self.0.platform
    }

    /// The host of each rank.
    pub fn hosts(&self) -> &[HostId] {
        &self.0.hosts
    }

    #[inline]
    pub fn host_of(&self, rank: WorldRank) -> HostId {
        self.0.hosts[rank.index()]
    }

    /// A guess at the rank that runs next, for prefetching.
    #[inline]
    pub fn likely_next(&self) -> Option<WorldRank> {
        self.0
            .state
            .borrow()
            .scheduler
            .foreseen
            .map(|task| WorldRank(task.0))
            .filter(|rank| rank.0 < self.size())
    }

    /// Only the first call counts.
    pub fn set_sites(&self, sites: Rc<dyn Sites>) {
        self.0.sites.get_or_init(|| sites);
    }

    pub fn sites(&self) -> Option<&Rc<dyn Sites>> {
        self.0.sites.get()
    }

    /// Where a rank is, for a message: ` at app.c:12`, or nothing if that is not known.
    pub fn whereabouts(&self, rank: WorldRank, site: Site) -> String {
        let Some(sites) = self.sites() else { return String::new() };
        match (sites.locate(site), sites.position(rank)) {
            (Some(source), _) if source.line > 0 => format!(" at {}:{}", source.file, source.line),
            (_, Some(position)) => format!(" at {position}"),
            (Some(source), None) => format!(" in {}", source.function),
            (None, None) => String::new(),
        }
    }

    /// Lets the two ends of a vector collective's block disagree on its size, as they do in
    /// SimGrid's traces. The sender's counts.
    pub fn trust_vector_sizes(&self) {
        self.0.checks_sizes.set(false);
    }

    /// Call it before [`Self::run`].
    pub fn observe(&self, observer: Rc<RefCell<dyn Observer>>) {
        let state = &mut *self.0.state.borrow_mut();
        state.detail = state.detail.max(Some(observer.borrow().detail()));
        state.observers.push(observer);
    }

    /// Hands the observers back to their other owners, once the run is over.
    pub fn forget_observers(&self) {
        self.0.state.borrow_mut().observers.clear();
    }

    /// Gives every rank its life. Call it once.
    pub fn spawn<F>(&self, mut life: impl FnMut(Rank) -> F)
    where
        F: Future<Output = Result<()>> + 'static,
    {
        self.0.state.borrow_mut().scheduler.tasks.reserve(self.0.hosts.len());
        for rank in (0..self.size()).map(WorldRank) {
            let task = self.0.state.borrow_mut().scheduler.add("");
            let work = Box::pin(life(Rank(Strand { world: self.clone(), rank, task })));
            self.0.state.borrow_mut().scheduler[task].work = Some(work);
        }
    }

    /// Runs until the last rank ends, or one fails, or none can go on.
    pub fn run(&self, report: &mut dyn FnMut(&Progress)) -> Result<()> {
        let result = self.run_tasks(report);
        // Tasks hold the world, so it is freed only once they are.
        let _tasks = std::mem::take(&mut self.0.state.borrow_mut().scheduler);
        result
    }

    pub fn totals(&self) -> Totals {
        let state = self.0.state.borrow();
        let unfinished = f64::from(self.size() - self.0.ranks_ended.get());
        let lifetimes = self.0.lifetimes.get() + self.now() * unfinished;
        let outside = state.totals.compute_time + state.totals.sleep_time;
        let is_rounding = lifetimes - outside < lifetimes * 1e-12;
        Totals {
            simulated_time: self.now(),
            mpi_time: if is_rounding { Seconds::ZERO } else { lifetimes - outside },
            unreceived: state.ranks.iter().map(|rank| rank.sends.items().count() as u64).sum(),
            ..state.totals.clone()
        }
    }

    /// A collective call that some of its ranks never made. Small ones end all the same.
    pub fn unfinished_collective(&self) -> Option<String> {
        let state = self.0.state.borrow();
        state.meetings.iter().min_by_key(|(key, _)| **key).map(|(_, call)| call.describe(self))
    }

    fn run_tasks(&self, report: &mut dyn FnMut(&Progress)) -> Result<()> {
        if self.0.state.borrow().observes(Detail::Causes) {
            let state = &mut *self.0.state.borrow_mut();
            let is_exact = state.observes(Detail::Resources);
            state.engine.watch_use(if is_exact { Resolution::Exact } else { Resolution::Coarse });
        }
        let (mut tokens, mut turns) = (Vec::new(), 0_u64);
        loop {
            while let Some((task, work)) = self.next_ready() {
                self.give_turn(task, work)?;
                turns += 1;
                if turns.is_multiple_of(TURNS_PER_REPORT) {
                    report(&self.progress());
                }
            }
            let mut state = self.0.state.borrow_mut();
            if state.observes(Detail::Causes) {
                state.emit_use(self.0.ranks_ended.get() == self.size());
            }
            if self.0.ranks_ended.get() == self.size() {
                return Ok(());
            }
            let stepped =
                if state.stall.is_final() { Ok(false) } else { state.engine.step(&mut tokens) };
            self.0.now.set(state.engine.now());
            if !stepped? {
                drop(state);
                return Err(self.explain_deadlock());
            }
            state.ring_all(&tokens);
            tokens.clear();
        }
    }

    #[inline]
    fn next_ready(&self) -> Option<(TaskId, Work)> {
        let State { scheduler, ranks, .. } = &mut *self.0.state.borrow_mut();
        let ready = scheduler.take_ready();
        scheduler.foreseen.and_then(|next| ranks.get(next.0 as usize)).map(prefetch);
        ready
    }

    #[inline]
    fn give_turn(&self, task: TaskId, mut work: Work) -> Result<()> {
        let poll = work.as_mut().poll(&mut Context::from_waker(Waker::noop()));
        if let Poll::Ready(result) = poll {
            drop(work);
            result?;
            self.end_task(task);
        } else {
            self.0.state.borrow_mut().scheduler[task].work = Some(work);
        }
        let failure = &mut self.0.state.borrow_mut().failure;
        if failure.is_none() { Ok(()) } else { failure.take().map_or(Ok(()), Err) }
    }

    fn end_task(&self, task: TaskId) {
        let state = &mut *self.0.state.borrow_mut();
        // A rank's own task keeps its number, which background tasks must not take.
        if task.0 >= self.size() {
            state.scheduler.tasks.remove(task.0 as usize);
            return;
        }
        let rank = WorldRank(task.0);
        state.engine.vacate(self.host_of(rank));
        state.ranks[rank.index()].requests = Vec::new();
        state.emit(Event::RankEnded(rank));
        state.totals.last_rank = rank.0;
        self.0.ranks_ended.update(|ended| ended + 1);
        self.0.lifetimes.update(|sum| sum + self.now());
    }

    fn progress(&self) -> Progress {
        let messages = self.0.state.borrow().totals.messages;
        Progress { simulated_time: self.now(), messages, ranks_ended: self.0.ranks_ended.get() }
    }

    fn explain_deadlock(&self) -> Diagnostic {
        self.0.autopsy.set(true);
        for task in (0..self.size()).map(TaskId) {
            let work = self.0.state.borrow_mut().scheduler[task].work.take();
            if let Some(Err(error)) = work.map(|work| self.give_turn(task, work)) {
                return error;
            }
        }
        deadlock::explain(self, &self.0.stuck.take())
    }
}
