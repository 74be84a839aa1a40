//! Everything that changes during a run.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::rc::Rc;

use mpirage_base::{Diagnostic, Seconds, prefetch};
use mpirage_engine::{Engine, Token};
use mpirage_platform::HostId;
use rustc_hash::FxHashMap;

use super::scheduler::LOOKAHEAD;
use super::{Gate, GateId, Handle, Membership, Polls, Queue, Scheduler, Stall, TaskId, Transfers};
use crate::collective::Layouts;
use crate::perform::{Foundings, Meetings, Persistent};
use crate::{
    Completed, ContextId, Detail, Event, MessageId, Observer, RequestId, Step, Tag, Totals,
    WorldRank,
};

pub(crate) struct State {
    pub engine: Engine,
    pub scheduler: Scheduler,
    pub ranks: Vec<RankState>,
    pub transfers: Transfers,
    /// Beside each transfer, if anybody observes messages.
    pub message_ids: Vec<MessageId>,
    /// The transfers of freed receives that have not matched, with their owners.
    pub orphaned: FxHashMap<u32, (WorldRank, RequestId)>,
    /// The transfers of wildcard receives whose choice observers have yet to hear of.
    pub undecided: FxHashMap<u32, RequestId>,
    pub meetings: Meetings,
    pub foundings: Foundings,
    pub layouts: Layouts,
    pub gates: FxHashMap<GateId, Gate>,
    /// By context, sender, receiver and tag: the contexts of the partitioned sends, and of the
    /// receives, that were set up before their partners.
    pub partitioned: FxHashMap<(ContextId, WorldRank, WorldRank, Tag), [VecDeque<ContextId>; 2]>,
    /// When each host's disk, or the shared file system, has done all that it was asked.
    pub storage_free_at: FxHashMap<Option<HostId>, Seconds>,
    /// The last context given out.
    pub contexts: u32,
    pub stall: Stall,
    pub totals: Totals,
    pub observers: Vec<Rc<RefCell<dyn Observer>>>,
    pub detail: Option<Detail>,
    /// Stops the run as soon as the running task yields.
    pub failure: Option<Diagnostic>,
}

/// Kept small, as there may be millions.
pub(crate) struct RankState {
    pub host: HostId,
    pub world_sequence: u32,
    pub receives: Queue,
    pub sends: Queue,
    /// By request id; `Handle::NONE` for one that is free or inactive.
    pub requests: Vec<Handle>,
    /// It is blocked in a probe, and any send wakes it.
    pub probing: bool,
    /// Its last call, computations aside, was a poll that failed.
    pub polling: bool,
    /// These two spare most calls a look at `extras`.
    pub has_polled: bool,
    pub has_orphans: bool,
    pub extras: Option<Box<Extras>>,
}

/// What a rank needs only once it leaves the simplest calls.
#[derive(Default)]
pub(crate) struct Extras {
    pub memberships: Vec<Option<Membership>>,
    pub persistent: FxHashMap<RequestId, Persistent>,
    pub orphans: Vec<Completed>,
    pub polls: Polls,
}

/// What an activity of the engine stands for.
pub(crate) enum Alarm {
    Task(TaskId),
    Arrival(u32),
}

impl From<Alarm> for Token {
    #[inline]
    fn from(alarm: Alarm) -> Self {
        match alarm {
            Alarm::Task(task) => Self(u64::from(task.0) << 1),
            Alarm::Arrival(transfer) => Self(u64::from(transfer) << 1 | 1),
        }
    }
}

impl From<Token> for Alarm {
    #[inline]
    fn from(token: Token) -> Self {
        let number = (token.0 >> 1) as u32;
        if token.0 & 1 == 0 { Self::Task(TaskId(number)) } else { Self::Arrival(number) }
    }
}

impl State {
    pub fn new(mut engine: Engine, hosts: &[HostId]) -> Self {
        hosts.iter().for_each(|&host| engine.occupy(host));
        let rank = |&host| RankState {
            host,
            world_sequence: 0,
            receives: Queue::default(),
            sends: Queue::default(),
            requests: Vec::new(),
            probing: false,
            polling: false,
            has_polled: false,
            has_orphans: false,
            extras: None,
        };
        Self {
            engine,
            scheduler: Scheduler::default(),
            ranks: hosts.iter().map(rank).collect(),
            transfers: Transfers::default(),
            message_ids: Vec::new(),
            orphaned: FxHashMap::default(),
            undecided: FxHashMap::default(),
            meetings: Meetings::default(),
            foundings: Foundings::default(),
            layouts: Layouts::default(),
            gates: FxHashMap::default(),
            partitioned: FxHashMap::default(),
            storage_free_at: FxHashMap::default(),
            // The world has context 0, and each rank's own communicator one of the next.
            contexts: hosts.len() as u32,
            stall: Stall::default(),
            totals: Totals::default(),
            observers: Vec::new(),
            detail: None,
            failure: None,
        }
    }

    pub fn extras(&mut self, rank: WorldRank) -> &mut Extras {
        self.ranks[rank.index()].extras.get_or_insert_default()
    }

    #[inline]
    pub fn observes(&self, detail: Detail) -> bool {
        self.detail >= Some(detail)
    }

    #[inline(always)]
    pub fn emit(&self, event: Event<'_>) {
        emit(&self.observers, self.engine.now(), &event);
    }

    #[inline]
    pub fn emit_step<'a>(&self, step: impl FnOnce() -> Step<'a>) {
        if self.observes(Detail::Causes) {
            self.emit(Event::Step(step()));
        }
    }

    /// Tells observers how the load on links and hosts has changed.
    pub fn emit_use(&mut self, is_over: bool) {
        let Self { engine, observers, .. } = self;
        let now = engine.now();
        engine.drain_link_use(is_over, |link, rate, since| {
            emit(observers, now, &Event::LinkUsed(link, rate, since));
        });
        engine.drain_host_use(|host, rate| emit(observers, now, &Event::HostUsed(host, rate)));
    }

    /// Acts on the activities that have ended, and starts loading what the next ones will need.
    #[inline]
    pub fn ring_all(&mut self, ended: &[Token]) {
        self.stall.pending -= ended.len() as u64;
        for (index, &token) in ended.iter().enumerate() {
            if ended.len() > LOOKAHEAD {
                self.foresee(&ended[index..]);
            }
            match token.into() {
                Alarm::Task(task) => self.scheduler.signal(task),
                Alarm::Arrival(transfer) => self.arrive(transfer),
            }
        }
        if let Some(Alarm::Task(task)) = self.engine.take_forecast().map(Alarm::from) {
            self.scheduler.prefetch(task);
            self.ranks.get(task.0 as usize).inspect(|&rank| prefetch(rank));
        }
    }

    /// Starts loading the transfer of a far arrival, and the tasks that wait for a nearer one.
    #[inline]
    fn foresee(&self, ended: &[Token]) {
        let transfer = |index: usize| match Alarm::from(*ended.get(index)?) {
            Alarm::Arrival(transfer) => Some(&self.transfers[transfer as usize]),
            Alarm::Task(_) => None,
        };
        transfer(2 * LOOKAHEAD).map(prefetch);
        for waiter in transfer(LOOKAHEAD).iter().flat_map(|transfer| transfer.waiters) {
            self.scheduler.tasks.get(waiter.0 as usize).map(prefetch);
        }
    }
}

#[inline(never)]
fn emit(observers: &[Rc<RefCell<dyn Observer>>], now: Seconds, event: &Event<'_>) {
    observers.iter().for_each(|observer| observer.borrow_mut().observe(now, event));
}
