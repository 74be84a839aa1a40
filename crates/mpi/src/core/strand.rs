//! A sequence of activities on behalf of one rank: the things that it can await.
//!
//! The common ones act when they are called, and give a flat future that must be awaited at once.
//! As nested `async fn`s they would cost a cache line and a jump for each level at every wake-up.

use std::cell::RefMut;
use std::future::poll_fn;
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use mpirage_base::{Bytes, Flops, Seconds};

use super::{Alarm, Flags, Handle, Letter, State, TaskId};
use crate::{Detail, Model, Need, Overheads, Purpose, SendMode, Step, World, WorldRank};

#[derive(Clone)]
pub(crate) struct Strand {
    pub world: World,
    pub rank: WorldRank,
    pub task: TaskId,
}

/// How a send is made.
#[derive(Clone, Copy)]
pub(crate) struct Manner {
    pub mode: SendMode,
    /// By `MPI_Isend` or its like, which has an overhead of its own.
    pub immediate: bool,
    pub purpose: Purpose,
    pub flags: Flags,
}

impl Manner {
    pub const fn internal(immediate: bool) -> Self {
        Self {
            mode: SendMode::Standard,
            immediate,
            purpose: Purpose::Internal,
            flags: Flags::empty(),
        }
    }
}

#[must_use]
pub(crate) struct Park<'a> {
    strand: &'a Strand,
    /// 2 before it yields, 1 while it is parked, and 0 if it need not yield.
    turns: u8,
}

impl Park<'_> {
    #[inline]
    fn turn(&mut self) -> Poll<()> {
        if self.turns == 2 || self.turns == 1 && self.strand.world.0.autopsy.get() {
            self.turns = 1;
            return Poll::Pending;
        }
        Poll::Ready(())
    }
}

impl Future for Park<'_> {
    type Output = ();

    #[inline]
    fn poll(mut self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<()> {
        self.turn()
    }
}

impl Strand {
    #[inline]
    pub fn state(&self) -> RefMut<'_, State> {
        self.world.0.state.borrow_mut()
    }

    #[inline]
    pub fn model(&self) -> &Model {
        &self.world.0.model
    }

    /// `None` if no call of this run has any.
    #[inline]
    fn overheads(&self) -> Option<&Overheads> {
        self.world.0.overheads.as_ref().map(|tables| tables.of(self.world.host_of(self.rank)))
    }

    /// Yields until the task has all the signals that it needs.
    #[inline]
    pub fn park(&self) -> Park<'_> {
        Park { strand: self, turns: 2 }
    }

    #[inline]
    fn park_if(&self, needed: bool) -> Park<'_> {
        Park { strand: self, turns: if needed { 2 } else { 0 } }
    }

    #[inline]
    pub fn note_need(&self, since: Seconds, need: Need) {
        self.state().emit_step(|| Step::Needed { strand: self.task.strand(), since, need });
    }

    /// Tells observers which of these it could not have gone on without.
    #[inline(always)]
    fn note_needs(&self, since: Seconds, handles: &[Handle]) {
        if self.state().observes(Detail::Causes) {
            self.emit_needs(since, handles);
        }
    }

    #[inline(never)]
    fn emit_needs(&self, since: Seconds, handles: &[Handle]) {
        for &handle in handles {
            let need = self.state().need(handle);
            need.into_iter().for_each(|need| self.note_need(since, need));
        }
    }

    #[inline]
    pub fn sleep(&self, duration: Seconds) -> Park<'_> {
        let sleeps = duration > Seconds::ZERO;
        if sleeps {
            let state = &mut *self.state();
            state.engine.sleep(duration, Alarm::Task(self.task).into());
            state.stall.pending += 1;
            state.scheduler[self.task].needed = 1;
        }
        self.park_if(sleeps)
    }

    /// Runs `threads` computations of `flops` each, on at most `core_share` of a core each.
    #[inline]
    pub fn compute(&self, flops: Flops, threads: u32, core_share: f64) -> Park<'_> {
        let state = &mut *self.state();
        let host = state.ranks[self.rank.index()].host;
        for _ in 0..threads {
            state.engine.compute(host, flops, core_share, Alarm::Task(self.task).into());
        }
        state.stall.pending += u64::from(threads);
        state.scheduler[self.task].needed = threads;
        self.park()
    }

    #[inline]
    pub fn has_overheads(&self) -> bool {
        self.world.0.overheads.is_some()
    }

    /// Pays the sender's overhead, and posts.
    #[inline]
    pub fn send(&self, letter: Letter, manner: Manner) -> impl Future<Output = Handle> {
        let mut posted = match self.overheads() {
            None => Ok(self.post_send(letter, manner)),
            Some(overheads) => Err(Box::pin(self.pay_and_send(overheads, letter, manner))),
        };
        poll_fn(move |context| match &mut posted {
            Ok(handle) => Poll::Ready(*handle),
            Err(paying) => paying.as_mut().poll(context),
        })
    }

    async fn pay_and_send(&self, overheads: &Overheads, letter: Letter, manner: Manner) -> Handle {
        if manner.immediate {
            self.sleep(overheads.immediate_send.of(letter.size)).await;
        } else if self.is_detached(manner.mode, letter.size) || manner.mode == SendMode::Synchronous
        {
            self.sleep(overheads.send.of(letter.size)).await;
        }
        self.post_send(letter, manner)
    }

    #[inline]
    pub fn post_send(&self, letter: Letter, manner: Manner) -> Handle {
        let flags = manner.flags | self.protocol(manner.mode, letter.size);
        self.state().post_send(self.task, letter, flags, manner.purpose)
    }

    /// Whether a send is complete once it is posted.
    #[inline]
    pub fn is_detached(&self, mode: SendMode, size: Bytes) -> bool {
        self.protocol(mode, size).contains(Flags::DETACHED)
    }

    #[inline]
    fn protocol(&self, mode: SendMode, size: Bytes) -> Flags {
        let model = self.model();
        match mode {
            SendMode::Synchronous => Flags::empty(),
            _ if size < model.eager_below => Flags::EAGER | Flags::DETACHED,
            SendMode::Buffered => Flags::DETACHED,
            _ if size < model.detached_below => Flags::DETACHED,
            _ => Flags::empty(),
        }
    }

    /// Returns once all are complete and their receive overheads are paid.
    #[inline(always)]
    pub fn wait_all(&self, handles: impl AsRef<[Handle]>) -> impl Future<Output = ()> {
        self.wait::<false>(handles)
    }

    /// Waits for all, and releases them.
    #[inline(always)]
    pub fn finish(&self, handles: impl AsRef<[Handle]>) -> impl Future<Output = ()> {
        self.wait::<true>(handles)
    }

    #[inline(always)]
    fn wait<const RELEASE: bool>(&self, handles: impl AsRef<[Handle]>) -> impl Future<Output = ()> {
        let mut park = self.park_if(self.watch_pending(handles.as_ref()) > 0);
        let (since, mut paying) = (self.world.now(), false);
        poll_fn(move |_| {
            let (strand, handles) = (park.strand, handles.as_ref());
            ready!(park.turn());
            if !paying {
                strand.note_needs(since, handles);
                if strand.has_overheads() {
                    (park, paying) = (strand.sleep(strand.receive_overheads(handles, since)), true);
                    ready!(park.turn());
                }
            }
            if RELEASE {
                let state = &mut *strand.state();
                handles.iter().for_each(|&handle| state.release(handle));
            }
            Poll::Ready(())
        })
    }

    /// Returns once one of `wanted`, a part of `handles`, is complete, with no overhead paid.
    ///
    /// It first wakes for any handle, so that a replay, which wants one, takes its turn within an
    /// instant where the run did, which wanted them all.
    pub async fn wait_any(&self, handles: &[Handle], wanted: &[Handle]) {
        let since = self.world.now();
        let mut has_waited = false;
        for watched in [handles, wanted] {
            if !watched.iter().any(|&handle| self.state().is_done(handle)) {
                self.watch_pending(watched);
                self.state().scheduler[self.task].needed = 1;
                self.park().await;
                let state = &mut *self.state();
                watched.iter().for_each(|&handle| state.watch(handle, TaskId::NONE));
                has_waited = true;
            }
        }
        if has_waited {
            self.note_needs(since, wanted);
        }
    }

    #[inline]
    fn watch_pending(&self, handles: &[Handle]) -> u32 {
        let state = &mut *self.state();
        let mut pending = 0;
        for &handle in handles {
            if !state.is_done(handle) {
                state.watch(handle, self.task);
                pending += 1;
            }
        }
        state.scheduler[self.task].needed = pending;
        pending
    }

    /// What is left to pay if each overhead has been served since its message arrived, or since
    /// the wait began, while the others were still under way.
    fn receive_overheads(&self, handles: &[Handle], since: Seconds) -> Seconds {
        let (Some(overheads), state) = (self.overheads(), &mut *self.state()) else {
            return Seconds::ZERO;
        };
        let mut debts = Vec::new();
        for &handle in handles.iter().filter(|handle| handle.receives()) {
            let transfer = state.transfer(handle);
            if transfer.flags & (Flags::DETACHED | Flags::RECEIVE_SEEN) == Flags::DETACHED {
                debts.push((transfer.arrived_at, overheads.receive.of(transfer.letter.size)));
                *state.flags(handle) |= Flags::RECEIVE_SEEN;
            }
        }
        debts.sort_by(|a, b| a.0.0.total_cmp(&b.0.0));
        let end = debts.into_iter().fold(since, |free, (arrival, cost)| free.max(arrival) + cost);
        end - state.engine.now()
    }

    /// Runs `work` beside this strand, and gives the index of its job. `holders` names the sides
    /// of the job that the caller keeps. `work` may give a message for the job's status.
    pub fn fork(
        &self,
        function: &'static str,
        holders: Flags,
        work: impl AsyncFnOnce(&Self) -> Option<Letter> + 'static,
    ) -> u32 {
        let state = &mut *self.state();
        let task = state.scheduler.add(function);
        let job = state.add_transfer(Letter::default(), Flags::JOB | holders);
        state.transfers[job as usize].worker = task;
        state.emit_step(|| Step::Forked { strand: task.strand(), parent: self.task.strand() });
        let strand = Self { task, ..self.clone() };
        state.scheduler[task].work = Some(Box::pin(async move {
            let received = work(&strand).await;
            strand.state().end_job(job, received);
            Ok(())
        }));
        job
    }

    /// Runs `work` beside this strand, as a request with an empty status.
    pub fn in_background(
        &self,
        function: &'static str,
        work: impl AsyncFnOnce(&Self) + 'static,
    ) -> Handle {
        Handle::sender(self.fork(function, Flags::SEND_HELD, async move |strand| {
            work(strand).await;
            None
        }))
    }
}
