//! The one gate that every call passes, from a program or from a trace.

use std::future::poll_fn;
use std::pin::pin;

use mpirage_base::{Result, Seconds};
use mpirage_platform::HostId;

use crate::core::{RankState, Strand, Vigil};
use crate::deadlock::Stuck;
use crate::perform::Posting;
use crate::{
    Call, Caller, CommId, Communicator, Completed, Detail, Event, Outcome, Site, World, WorldRank,
};

/// One rank's hold on its world.
pub struct Rank(pub(crate) Strand);

impl Rank {
    #[inline]
    pub fn id(&self) -> WorldRank {
        self.0.rank
    }

    #[inline]
    pub fn world(&self) -> &World {
        &self.0.world
    }

    #[inline]
    pub fn now(&self) -> Seconds {
        self.0.world.now()
    }

    pub fn host(&self) -> HostId {
        self.0.world.host_of(self.id())
    }

    pub fn communicator(&self, id: CommId) -> Option<Communicator> {
        self.0.state().communicator(self.id(), id).ok()
    }

    /// The freed receives that have met their messages since the last call. Each still has the id
    /// that it had, so a caller who cares must not reuse that id before it comes back here.
    #[inline]
    pub fn take_orphans(&self) -> Vec<Completed> {
        let own = &mut self.0.state().ranks[self.id().index()];
        let has_orphans = std::mem::take(&mut own.has_orphans);
        let extras = own.extras.as_mut().filter(|_| has_orphans);
        extras.map_or_else(Vec::new, |extras| std::mem::take(&mut extras.orphans))
    }

    /// How many of its polls have failed while every other rank was stuck, done or polling too.
    /// It falls to 0 when any rank does more than poll and compute between its polls.
    pub fn polls_in_vain(&self) -> u64 {
        let state = self.0.state();
        let polls = state.ranks[self.id().index()].extras.as_ref().map(|extras| &extras.polls);
        polls.filter(|polls| polls.epoch == state.stall.epoch).map_or(0, |polls| polls.in_vain)
    }

    /// Says that it will repeat so many polls and readings of the clock until one succeeds, or that
    /// it has stopped. A loop in which none ever can is then a deadlock.
    pub fn set_loop(&self, calls: Option<usize>) {
        let state = &mut *self.0.state();
        state.ranks[self.id().index()].has_polled = true;
        let vigil = calls.map(|calls| Vigil { calls: calls as u64, ..Vigil::default() });
        if let Some(ended) = std::mem::replace(&mut state.extras(self.id()).polls.vigil, vigil) {
            state.stall.leave(ended);
        }
    }

    /// Checks, times and traces a call. An error means that it names a communicator, a peer or a
    /// request that does not exist, or that it disagrees with the other ranks of a collective.
    pub async fn perform(&self, call: &Call, site: Site, outcome: &mut Outcome) -> Result<()> {
        outcome.clear();
        if self.perform_at_once(call, site)? {
            return Ok(());
        }
        let detail = self.begin(call);
        let freed = if detail >= Some(Detail::Calls) { self.announce(call, site) } else { None };
        {
            let mut run = pin!(self.0.perform(call, site, outcome));
            poll_fn(|context| {
                let poll = run.as_mut().poll(context);
                if poll.is_pending() && self.world().0.autopsy.get() {
                    self.world().0.stuck.borrow_mut().push(Stuck::new(self.id(), call, site));
                }
                poll
            })
            .await?;
        }
        if call.is_poll() || call.refreshes_window() {
            self.count_poll(call, outcome);
        }
        if let Some(detail) = detail {
            self.report(detail, call, site, freed, outcome);
        }
        Ok(())
    }

    /// The same for the commonest calls that never wait and have no outcome, without the cost of a
    /// future. For any other it does nothing, and gives false.
    #[inline(always)]
    pub fn perform_at_once(&self, call: &Call, site: Site) -> Result<bool> {
        self.0.as_posting(call).map_or(Ok(false), |it| self.post(it, call, site).map(|()| true))
    }

    #[inline(never)]
    fn post(&self, posting: Posting<'_>, call: &Call, site: Site) -> Result<()> {
        let detail = self.begin(call);
        if detail >= Some(Detail::Calls) {
            self.announce(call, site);
        }
        self.0.post(posting)?;
        if let Some(detail) = detail {
            self.report(detail, call, site, None, &Outcome::default());
        }
        Ok(())
    }

    /// Notes whether the call is progress, and says how closely it is observed.
    #[inline(always)]
    fn begin(&self, call: &Call) -> Option<Detail> {
        let state = &mut *self.0.state();
        let RankState { polling, has_polled, extras, .. } = &mut state.ranks[self.id().index()];
        if *has_polled && let Some(extras) = extras {
            extras.polls.lull.begin(call);
            if let Some(vigil) = &mut extras.polls.vigil {
                state.stall.go_on(vigil);
                return state.detail;
            }
        }
        let looks = call.is_poll() || call.refreshes_window();
        if !(looks || *polling && matches!(call, Call::Compute { .. })) {
            *polling = false;
            state.stall.note_progress();
        }
        state.detail
    }

    /// Gives the call's communicator if the call may free it.
    #[inline(never)]
    fn announce(&self, call: &Call, site: Site) -> Option<Box<Communicator>> {
        let communicator = call.comm().and_then(|id| self.communicator(id));
        let caller = Caller { rank: self.id(), call, site, communicator: communicator.as_ref() };
        self.0.state().emit(Event::CallBegan(&caller));
        communicator
            .filter(|_| matches!(call, Call::FreeComm(_) | Call::Housekeep(..)))
            .map(Box::new)
    }

    fn report(
        &self,
        detail: Detail,
        call: &Call,
        site: Site,
        freed: Option<Box<Communicator>>,
        outcome: &Outcome,
    ) {
        let emit = |communicator: Option<&Communicator>| {
            let caller = Caller { rank: self.id(), call, site, communicator };
            self.0.state().emit(Event::CallEnded(&caller, outcome));
        };
        match call.comm().filter(|_| detail >= Detail::Calls && freed.is_none()) {
            Some(id) => emit(self.communicator(id).as_ref()),
            None => emit(freed.as_deref()),
        }
    }

    fn count_poll(&self, call: &Call, outcome: &mut Outcome) {
        let state = &mut *self.0.state();
        state.ranks[self.id().index()].has_polled = true;
        let lull = &mut state.extras(self.id()).polls.lull;
        if outcome.failed && self.0.model().skips_polls() {
            outcome.skips = lull.fail(call);
        } else {
            lull.end();
        }
        let failed = outcome.failed || !call.is_poll();
        state.ranks[self.id().index()].polling = failed;
        if !failed {
            return state.stall.note_progress();
        }
        let (epoch, alone) = (state.stall.epoch, state.stall.pending == state.stall.polls);
        let polls = &mut state.extras(self.id()).polls;
        polls.in_vain = if polls.epoch == epoch { polls.in_vain + u64::from(alone) } else { 0 };
        polls.epoch = epoch;
    }
}
