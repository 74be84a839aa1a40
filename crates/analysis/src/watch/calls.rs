//! Splits each rank's life into states, call by call.
//!
//! Invariant: a rank's spans follow one another without a gap, so its split adds up to the date at
//! which it ends.

use mpirage_base::{Bytes, Seconds};
use mpirage_mpi::{
    Call, Caller, CollectiveKind, Launch, Operation, Outcome, Site, Sizes, SyncFunction, WorldRank,
};

use super::Analysis;
use super::steps::Strand;
use crate::blame::{Burst, Entry};
use crate::path::Part;
use crate::places::{END, PlaceId};
use crate::split::{Split, State};
use crate::timeline::Span;

#[derive(Default)]
pub(super) struct RankState {
    pub split: Split,
    /// Up to when the split goes.
    accounted: Seconds,
    /// What it has done outside MPI since then, and until when. The next call names the place.
    outside: Option<(State, Seconds)>,
    /// How it entered the call that it is in.
    entry: Entry,
    /// Whether no rank can leave that call before all have entered it.
    pub is_meeting: bool,
    spin: Option<Box<Spin>>,
}

/// Polls that have failed in a row. A loop of them is a wait, unless it mostly computes.
struct Spin {
    /// The rank's strand, had it blocked at the first poll.
    shadow: Strand,
    entry: Entry,
    polled: Seconds,
    computed: Seconds,
}

impl RankState {
    #[inline]
    pub fn shadow(&mut self) -> Option<&mut Strand> {
        self.spin.as_mut().map(|spin| &mut spin.shadow)
    }
}

#[inline]
fn outside_state(call: &Call) -> Option<State> {
    match call {
        Call::Compute { .. } => Some(State::Compute),
        Call::Sleep(_) => Some(State::Sleep),
        _ => None,
    }
}

fn is_meeting(caller: &Caller<'_>, ranks: usize) -> bool {
    use CollectiveKind::*;
    let has_all = || caller.communicator.is_some_and(|comm| comm.local.len() as usize == ranks);
    match caller.call {
        Call::Init { synchronise } => *synchronise,
        Call::Operate(Operation::Collective(call), Launch::Blocking) => match call.kind {
            Barrier => has_all(),
            Allreduce | Allgather | Alltoall | ReduceScatterBlock => {
                has_all() && call.send != Sizes::Same(Bytes::ZERO)
            }
            _ => false,
        },
        Call::Synchronise(sync) => sync.function == SyncFunction::Fence && has_all(),
        _ => false,
    }
}

impl Analysis {
    #[inline]
    pub(super) fn begin_call(&mut self, caller: &Caller<'_>, now: Seconds) {
        let (rank, call) = (caller.rank, caller.call);
        let (doing, done) = (outside_state(call), self.ranks[rank.index()].outside);
        if doing.is_some() && done.is_none_or(|(state, _)| doing == Some(state)) {
            return;
        }
        let place = self.places.find(call.name(), caller.site);
        self.end_burst(rank, place);
        if doing.is_some() {
            return;
        }
        self.places.tally(place).calls += 1;
        let entry = self.blame.entry(rank, now);
        let strand = &mut self.strands[rank.index()];
        (strand.rank, strand.place, strand.latest) = (rank, place, entry);
        let is_file = matches!(call, Call::Operate(Operation::File(_), _));
        strand.part = if is_file { Part::Storage } else { Part::Overhead };
        strand.blocked = Seconds::ZERO;
        let ranks = self.ranks.len();
        let own = &mut self.ranks[rank.index()];
        (own.entry, own.is_meeting) = (entry, is_meeting(caller, ranks));
        if own.spin.is_some() && !call.is_poll() && !matches!(call, Call::ReadClock { .. }) {
            own.spin = None;
        }
    }

    #[inline]
    pub(super) fn end_call(&mut self, caller: &Caller<'_>, outcome: &Outcome, now: Seconds) {
        let rank = caller.rank;
        let own = &mut self.ranks[rank.index()];
        if let Some(state) = outside_state(caller.call) {
            own.outside = Some((state, now));
        } else if let Some((_, until)) = &mut own.outside {
            *until = now;
            self.end_burst(rank, self.strands[rank.index()].place);
        } else if outcome.failed && caller.call.is_poll() {
            self.fail_poll(rank, now);
        } else {
            if own.spin.is_some() && caller.call.is_poll() {
                self.end_spin(rank, now);
            }
            self.leave_call(rank, now);
        }
    }

    pub(super) fn begin_reducing(&mut self, rank: WorldRank, now: Seconds) {
        self.leave_call(rank, now);
        self.ranks[rank.index()].outside = Some((State::Compute, now));
    }

    pub(super) fn end_rank(&mut self, rank: WorldRank) {
        if self.ranks[rank.index()].outside.is_some() {
            let place = self.places.find(END, Site::UNKNOWN);
            self.end_burst(rank, place);
        }
    }

    #[inline]
    fn end_burst(&mut self, rank: WorldRank, place: PlaceId) {
        let own = &mut self.ranks[rank.index()];
        let Some((state, end)) = own.outside.take() else { return };
        let (start, duration) = (own.accounted, end - own.accounted);
        if let Some(spin) = own.spin.as_mut().filter(|_| state == State::Compute) {
            spin.computed += duration;
        }
        let strand = &mut self.strands[rank.index()];
        (strand.rank, strand.place) = (rank, place);
        strand.part = if state == State::Compute { Part::Compute } else { Part::Sleep };
        strand.work_until(end, &mut self.tree);
        self.blame.note_burst(rank, Burst { start, duration, place });
        self.account(rank, state, rank, end);
    }

    /// Shows a call as waiting, then transfer, then its own cost, in whatever order they came.
    #[inline]
    fn leave_call(&mut self, rank: WorldRank, now: Seconds) {
        let RankState { entry, is_meeting, .. } = self.ranks[rank.index()];
        if now > entry.date {
            let strand = &mut self.strands[rank.index()];
            strand.work_until(now, &mut self.tree);
            let Strand { part, latest, waiting, blocked, blocked_from, .. } = *strand;
            let waited = (latest.date - blocked_from).min(blocked);
            if waited > Seconds::ZERO && latest.rank != rank {
                self.blame.note_wait(&entry, &latest, waited, &mut self.places);
                self.account(rank, waiting, latest.rank, (entry.date + waited).min(now));
            }
            // Adding up the blocked times rounds, and must not leave a sliver of overhead.
            let unblocked = entry.date + blocked;
            let is_all_blocked = blocked > Seconds::ZERO && now - unblocked <= now * 1e-13;
            self.account(rank, State::Transfer, rank, if is_all_blocked { now } else { unblocked });
            let own = if part == Part::Storage { State::Storage } else { State::Overhead };
            self.account(rank, own, rank, now);
        }
        if is_meeting {
            self.blame.note_meeting(rank, now);
        }
    }

    fn fail_poll(&mut self, rank: WorldRank, now: Seconds) {
        let (own, strand) = (&mut self.ranks[rank.index()], &mut self.strands[rank.index()]);
        let (entry, zero) = (own.entry, Seconds::ZERO);
        let begin = || Box::new(Spin { shadow: *strand, entry, polled: zero, computed: zero });
        own.spin.get_or_insert_with(begin).polled += now - entry.date;
        strand.work_until(now, &mut self.tree);
        self.account(rank, State::Polling, rank, now);
    }

    /// A poll succeeds at last.
    fn end_spin(&mut self, rank: WorldRank, now: Seconds) {
        let Some(spin) = self.ranks[rank.index()].spin.take() else { return };
        let Spin { shadow, entry, polled, computed } = *spin;
        let waited = (shadow.latest.date - entry.date).min(polled);
        if waited > Seconds::ZERO && shadow.latest.rank != rank {
            self.blame.note_wait(&entry, &shadow.latest, waited, &mut self.places);
        }
        if shadow.blocked > Seconds::ZERO {
            self.blame.network += polled - waited.max(Seconds::ZERO);
        }
        if shadow.blocked > Seconds::ZERO && computed * 2.0 < now - entry.date {
            let strand = &mut self.strands[rank.index()];
            strand.mark = shadow.mark;
            strand.work_until(now, &mut self.tree);
        }
    }

    /// The rank is in `state` until `end`, at its strand's place.
    #[inline]
    fn account(&mut self, rank: WorldRank, state: State, peer: WorldRank, end: Seconds) {
        let own = &mut self.ranks[rank.index()];
        if end > own.accounted {
            let start = std::mem::replace(&mut own.accounted, end);
            let place = self.strands[rank.index()].place;
            own.split[state] += end - start;
            self.places.tally(place).split[state] += end - start;
            self.timeline.add_span(Span { start, end, rank, place, state, peer });
        }
    }
}
