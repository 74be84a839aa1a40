//! A sequence of activities on behalf of one rank: the things that it can await.

use std::cell::RefMut;
use std::future::poll_fn;
use std::task::Poll;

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
    pub fn park(&self) -> impl Future<Output = ()> {
        let mut parked = false;
        poll_fn(move |_| {
            let resumed = std::mem::replace(&mut parked, true) && !self.world.0.autopsy.get();
            if resumed { Poll::Ready(()) } else { Poll::Pending }
        })
    }

    #[inline]
    pub fn note_need(&self, since: Seconds, need: Need) {
        self.state().emit_step(|| Step::Needed { strand: self.task.strand(), since, need });
    }

    /// Tells observers which of these it could not have gone on without.
    #[inline]
    fn note_needs(&self, since: Seconds, handles: &[Handle]) {
        if self.state().observes(Detail::Causes) {
            for &handle in handles {
                let need = self.state().need(handle);
                need.into_iter().for_each(|need| self.note_need(since, need));
            }
        }
    }

    #[inline]
    pub async fn sleep(&self, duration: Seconds) {
        if duration > Seconds::ZERO {
            {
                let state = &mut *self.state();
                state.engine.sleep(duration, Alarm::Task(self.task).into());
                state.stall.pending += 1;
                state.scheduler[self.task].needed = 1;
            }
            self.park().await;
        }
    }

    /// Runs `threads` computations of `flops` each, on at most `core_share` of a core each.
    #[inline]
    pub async fn compute(&self, flops: Flops, threads: u32, core_share: f64) {
        {
            let state = &mut *self.state();
            let host = state.ranks[self.rank.index()].host;
            for _ in 0..threads {
                state.engine.compute(host, flops, core_share, Alarm::Task(self.task).into());
            }
            state.stall.pending += u64::from(threads);
            state.scheduler[self.task].needed = threads;
        }
        self.park().await;
    }

    /// Pays the sender's overhead, and posts.
    #[inline]
    pub async fn send(&self, letter: Letter, manner: Manner) -> Handle {
        let flags = manner.flags | self.protocol(manner.mode, letter.size);
        if let Some(overheads) = self.overheads() {
            let table = if manner.immediate {
                Some(&overheads.immediate_send)
            } else {
                let pays = manner.mode == SendMode::Synchronous || flags.contains(Flags::DETACHED);
                pays.then_some(&overheads.send)
            };
            self.sleep(table.map_or(Seconds::ZERO, |table| table.of(letter.size))).await;
        }
        self.state().post_send(self.task, letter, flags, manner.purpose)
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
    #[inline]
    pub async fn wait_all(&self, handles: &[Handle]) {
        let since = self.world.now();
        if self.watch_pending(handles) > 0 {
            self.park().await;
        }
        self.note_needs(since, handles);
        if self.overheads().is_some() {
            self.sleep(self.receive_overheads(handles, since)).await;
        }
    }

    /// Returns once one is complete, with no overhead paid.
    pub async fn wait_any(&self, handles: &[Handle]) {
        if handles.iter().any(|&handle| self.state().is_done(handle)) {
            return;
        }
        self.watch_pending(handles);
        self.state().scheduler[self.task].needed = 1;
        let since = self.world.now();
        self.park().await;
        self.note_needs(since, handles);
        let state = &mut *self.state();
        handles.iter().for_each(|&handle| state.watch(handle, TaskId::NONE));
    }

    /// Waits for all, and releases them.
    #[inline]
    pub async fn finish(&self, handles: &[Handle]) {
        self.wait_all(handles).await;
        let state = &mut *self.state();
        handles.iter().for_each(|&handle| state.release(handle));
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
