//! Waits and tests.
//!
//! Under SimGrid's model each request that is looked at costs a test, and tests that fail get
//! dearer. A real library makes progress once a call, at a constant cost.

use mpirage_base::{Diagnostic, Result, Seconds};
use smallvec::SmallVec;

use crate::core::{Flags, Handle, Polls, Strand};
use crate::{Complete, Completed, Completion, Expect, Library, Outcome, RequestId};

/// The active requests of a call.
#[derive(Default)]
struct Active {
    handles: SmallVec<[Handle; 16]>,
    /// Where each is among the call's requests, if some of those are inactive.
    positions: Vec<u32>,
}

impl Active {
    #[inline]
    fn position(&self, which: usize) -> u32 {
        self.positions.get(which).copied().unwrap_or(which as u32)
    }
}

/// Indexes into [`Active::handles`], in the order in which they are reported.
type Chosen = SmallVec<[usize; 4]>;

impl Strand {
    #[inline]
    pub(super) async fn complete(&self, call: &Complete, outcome: &mut Outcome) -> Result<()> {
        use Completion::*;
        let active = self.gather_active(&call.requests)?;
        let handles = &active.handles[..];
        match call.function {
            _ if handles.is_empty() => return Ok(()),
            Wait | Waitall => self.wait_all(handles).await,
            Test | Testall | GetStatus | Parrived => {
                outcome.conclude_poll(self.test_all(handles).await, call.must_fail());
                if outcome.failed {
                    return Ok(());
                }
                self.wait_all(handles).await;
            }
            Waitany | Waitsome | Testany | Testsome => {
                let chosen = Box::pin(self.choose(call, &active)).await?;
                outcome.conclude_poll(!chosen.is_empty(), call.must_fail());
                self.report(
                    call,
                    &active,
                    chosen.into_iter().filter(|_| !call.must_fail()),
                    outcome,
                );
                return Ok(());
            }
        }
        self.report(call, &active, 0..handles.len(), outcome);
        Ok(())
    }

    #[inline]
    fn gather_active(&self, requests: &[RequestId]) -> Result<Active> {
        let mut active = Active::default();
        for &request in requests {
            if let Some(handle) = self.active(request)? {
                active.handles.push(handle);
            }
        }
        if active.handles.len() < requests.len() {
            let is_active = |&at: &u32| matches!(self.active(requests[at as usize]), Ok(Some(_)));
            active.positions = (0..requests.len() as u32).filter(is_active).collect();
        }
        if !requests.is_sorted_by(|a, b| a.0 < b.0) {
            self.check_distinct(&active.handles)?;
        }
        Ok(active)
    }

    /// A request that is listed twice would be waited for twice, and signalled once.
    fn check_distinct(&self, handles: &[Handle]) -> Result<()> {
        let state = &mut *self.state();
        let mut mark = |handle: Handle| {
            let (flags, listed) = (state.flags(handle), handle.own(Flags::SEND_LISTED));
            flags.toggle(listed);
            flags.contains(listed)
        };
        if !handles.iter().all(|&handle| mark(handle)) {
            return Err(Diagnostic::new("this call lists one request twice"));
        }
        handles.iter().for_each(|&handle| _ = mark(handle));
        Ok(())
    }

    #[inline]
    fn report(
        &self,
        call: &Complete,
        active: &Active,
        chosen: impl IntoIterator<Item = usize>,
        outcome: &mut Outcome,
    ) {
        let state = &mut *self.state();
        let chosen = chosen.into_iter();
        outcome.completed.reserve(chosen.size_hint().0);
        for which in chosen {
            let (index, handle) = (active.position(which), active.handles[which]);
            let request = call.requests[index as usize];
            outcome.completed.push(Completed { index, request, status: state.status(handle) });
            if call.function.retires() {
                state.ranks[self.rank.index()].requests[request.index()] = Handle::NONE;
                state.release(handle);
            }
        }
    }

    async fn test_all(&self, handles: &[Handle]) -> bool {
        let mut tested = false;
        if self.model().library == Library::Smpi {
            for &handle in handles {
                if !self.state().flags(handle).contains(handle.own(Flags::SEND_SEEN)) {
                    tested = true;
                    self.test(handle).await;
                }
            }
        }
        if !tested {
            self.pay_for_poll(|polls| &mut polls.tests).await;
        }
        let done = handles.iter().all(|&handle| self.state().is_done(handle));
        if !tested {
            self.count_failure(|polls| &mut polls.tests, !done);
        }
        done
    }

    /// SimGrid's test of one request.
    async fn test(&self, handle: Handle) -> bool {
        self.pay_for_poll(|polls| &mut polls.tests).await;
        let done = self.state().is_done(handle);
        self.count_failure(|polls| &mut polls.tests, !done);
        if done {
            self.wait_all([handle]).await;
            *self.state().flags(handle) |= handle.own(Flags::SEND_SEEN);
        }
        done
    }

    /// The calls that complete only some of their requests.
    async fn choose(&self, call: &Complete, active: &Active) -> Result<Chosen> {
        let handles = &active.handles[..];
        let pinned = pinned(call, active)?;
        let mut chosen = Chosen::new();
        if call.function.blocks() {
            let first = pinned.as_ref().and_then(|pinned| pinned.first().copied());
            chosen.push(self.wait_for_one(handles, first).await);
        } else if call.function == Completion::Testany || self.model().library != Library::Smpi {
            self.pay_for_poll(|polls| &mut polls.any_tests).await;
        }
        match call.function {
            Completion::Waitany => return Ok(chosen),
            Completion::Testany => {
                chosen.extend(handles.iter().position(|&handle| self.state().is_done(handle)));
                self.count_failure(|polls| &mut polls.any_tests, chosen.is_empty());
            }
            _ => self.add_complete(handles, &mut chosen).await,
        }
        if let Some(pinned) = pinned {
            let there = pinned.iter().all(|&which| self.state().is_done(handles[which]));
            chosen = if there || call.function.blocks() { pinned } else { Chosen::new() };
        }
        if !call.must_fail() {
            self.wait_all(&chosen.iter().map(|&which| handles[which]).collect::<Vec<_>>()).await;
        }
        Ok(chosen)
    }

    async fn wait_for_one(&self, handles: &[Handle], pinned: Option<usize>) -> usize {
        self.wait_any(handles, pinned.map_or(handles, |which| &handles[which..=which])).await;
        let which = pinned.unwrap_or_else(|| {
            let state = self.state();
            let detached = |&handle: &Handle| {
                !handle.receives() && state.transfer(handle).flags.contains(Flags::DETACHED)
            };
            let done = || handles.iter().position(|&handle| state.is_done(handle));
            handles.iter().position(detached).or_else(done).unwrap_or_default()
        });
        self.wait_all(&handles[which..=which]).await;
        which
    }

    async fn add_complete(&self, handles: &[Handle], chosen: &mut Chosen) {
        let first = chosen.first().copied();
        for (which, &handle) in
            handles.iter().enumerate().filter(|&(which, _)| Some(which) != first)
        {
            let done = match self.model().library {
                Library::Smpi => self.test(handle).await,
                _ => self.state().is_done(handle),
            };
            chosen.extend(done.then_some(which));
        }
    }

    pub(super) fn poll_cost(&self, base: Seconds, failures: fn(&mut Polls) -> &mut u64) -> Seconds {
        let state = &mut *self.state();
        let polls = &mut state.extras(self.rank).polls;
        let extra =
            if self.model().polls_grow { *failures(polls) } else { polls.lull.skipped.into() };
        base * (extra + 1) as f64
    }

    pub(super) fn count_failure(&self, failures: fn(&mut Polls) -> &mut u64, failed: bool) {
        let state = &mut *self.state();
        let count = failures(&mut state.extras(self.rank).polls);
        *count = if failed { *count + 1 } else { 0 };
    }

    pub(super) async fn pay_for_poll(&self, failures: fn(&mut Polls) -> &mut u64) {
        let cost = self.poll_cost(self.model().test_cost, failures);
        self.state().stall.polls += 1;
        self.sleep(cost.max(SHORTEST_POLL)).await;
        self.state().stall.polls -= 1;
    }
}

/// A free poll would stop the clock, and a loop of them would never end.
pub(super) const SHORTEST_POLL: Seconds = Seconds(1e-9);

/// What the recorded run completed, if the call is held to it.
fn pinned(call: &Complete, active: &Active) -> Result<Option<Chosen>> {
    let requests = match &call.expect {
        Expect::This(requests) if !requests.is_empty() => requests,
        _ => return Ok(None),
    };
    let request_of = |which: usize| call.requests[active.position(which) as usize];
    let mut chosen = Chosen::new();
    // Requests are reported in the order of the call's list, so each search goes on from the last.
    let (count, mut from) = (active.handles.len(), 0);
    let mut taken = vec![false; if requests.len() > 1 { count } else { 0 }];
    for &request in requests {
        let which = (from..count).chain(0..from).find(|&which| request_of(which) == request);
        let is_new = |&which: &usize| {
            taken.get_mut(which).is_none_or(|taken| !std::mem::replace(taken, true))
        };
        from = which.filter(is_new).ok_or_else(|| {
            Diagnostic::new(format!(
                "this call cannot complete request {request}: it does not list it"
            ))
        })?;
        chosen.push(from);
    }
    Ok(Some(chosen))
}
