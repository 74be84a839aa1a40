//! Carries marks, and the names of late ranks, from strand to message to strand.

use mpirage_base::{Bytes, Seconds};
use mpirage_mpi::{Need, Purpose, Slot, Step, StrandId, WorldRank};

use super::Analysis;
use crate::blame::Entry;
use crate::path::{Leg, Mark, Part, Parts, Tree};
use crate::places::PlaceId;
use crate::split::State;
use crate::timeline::Flight;

/// A strand within one call.
#[derive(Clone, Copy, Default)]
pub(super) struct Strand {
    pub mark: Mark,
    pub rank: WorldRank,
    pub place: PlaceId,
    /// What its own time counts as.
    pub part: Part,
    /// The last to enter its call, of the ranks that it has depended on and itself.
    pub latest: Entry,
    /// What waiting for that rank is called.
    pub waiting: State,
    /// For how long it was blocked in all, and from when.
    pub blocked: Seconds,
    pub blocked_from: Seconds,
}

impl Strand {
    /// Takes the time until `date` as its own.
    #[inline]
    pub fn work_until(&mut self, date: Seconds, tree: &mut Tree) {
        if date > self.mark.date {
            let mut parts = Parts::default();
            parts[self.part] = date - self.mark.date;
            self.mark.pass(&parts, date);
            let Self { rank, place, .. } = *self;
            let leg = Leg { end: date, parts, rank, place, route: (rank, rank) };
            self.mark.leg = tree.add(self.mark.leg, leg);
        }
    }

    #[inline]
    fn depend(&mut self, on: &Dependency<'_>, tree: &mut Tree) {
        if on.latest.date > self.latest.date {
            (self.latest, self.waiting) = (*on.latest, on.waiting);
        }
        let ready = self.mark.date;
        if self.mark.join(on.mark) {
            if self.blocked == Seconds::ZERO {
                self.blocked_from = ready;
            }
            self.blocked += on.mark.date - ready;
            if let Some(flight) = on.flight {
                let (Self { rank, place, .. }, route) = (*self, (flight.from, flight.to));
                let leg = Leg { end: flight.arrived, parts: parts_of(flight), rank, place, route };
                self.mark.leg = tree.add(self.mark.leg, leg);
            }
        }
    }
}

struct Dependency<'a> {
    mark: &'a Mark,
    /// The last leg of `mark`, which the tree gets only if a chain goes on from it.
    flight: Option<&'a Flight>,
    latest: &'a Entry,
    waiting: State,
}

/// A message, or a finished operation, as those who wait for it find it.
#[derive(Clone, Copy)]
pub(super) struct Parcel {
    pub mark: Mark,
    latest: Entry,
    flight: Flight,
    /// Whether the message waits for its receive.
    is_held: bool,
    /// Of an operation: what waiting for `latest` is called.
    operation: Option<State>,
}

impl Parcel {
    fn blank() -> Self {
        let (rank, zero) = (WorldRank(0), Seconds::ZERO);
        let flight = Flight {
            from: rank,
            to: rank,
            size: Bytes::ZERO,
            purpose: Purpose::Internal,
            sent: zero,
            departed: zero,
            arrived: zero,
            latency: zero,
            bandwidth: zero,
        };
        let (mark, latest) = Default::default();
        Self { mark, latest, flight, is_held: false, operation: None }
    }

    /// One side of a message is posted. `both` says that the other side counts too.
    #[inline]
    fn post(&mut self, strand: &Strand, both: bool) {
        if !both {
            (self.mark, self.latest) = (strand.mark, strand.latest);
            return;
        }
        self.mark.join(&strand.mark);
        if strand.latest.date > self.latest.date {
            self.latest = strand.latest;
        }
    }

    #[inline]
    fn dependency(&self, late_partner: State, has_arrived: bool) -> Dependency<'_> {
        let is_internal = self.flight.purpose == Purpose::Internal;
        Dependency {
            mark: &self.mark,
            flight: (has_arrived && self.operation.is_none()).then_some(&self.flight),
            latest: &self.latest,
            waiting: self.operation.unwrap_or(if is_internal {
                State::Collective
            } else {
                late_partner
            }),
        }
    }
}

#[inline]
fn parts_of(flight: &Flight) -> Parts {
    let mut parts = Parts::default();
    parts[Part::Latency] = flight.latency;
    parts[Part::Bandwidth] = flight.bandwidth;
    parts[Part::Contention] =
        (flight.arrived - flight.departed - flight.latency - flight.bandwidth).max(Seconds::ZERO);
    parts
}

impl Analysis {
    #[inline]
    pub(super) fn step(&mut self, step: Step<'_>, now: Seconds) {
        match step {
            Step::Forked { strand, parent } => {
                self.strands[parent.index()].work_until(now, &mut self.tree);
                let child = self.strands[parent.index()];
                self.strands.resize(self.strands.len().max(strand.index() + 1), child);
                self.strands[strand.index()] = child;
            }
            Step::Finished { strand, slot } => {
                let (strand, parcel) = self.hand_over(strand, slot, now);
                parcel.post(strand, false);
                parcel.operation = Some(strand.waiting);
            }
            Step::SendPosted { strand, slot, message, held, second } => {
                self.traffic.note_send(message);
                let (strand, parcel) = self.hand_over(strand, slot, now);
                parcel.post(strand, held && second);
                (parcel.is_held, parcel.operation) = (held, None);
                let flight = &mut parcel.flight;
                (flight.from, flight.to, flight.sent) = (message.from, message.to, now);
                (flight.size, flight.purpose) = (message.size, message.purpose);
            }
            Step::ReceivePosted { strand, slot, second } => {
                let (strand, parcel) = self.hand_over(strand, slot, now);
                if !second || parcel.is_held {
                    parcel.post(strand, second);
                }
            }
            Step::Departed { slot, latency, transfer } => {
                let flight = &mut self.parcels[slot.index()].flight;
                (flight.departed, flight.latency, flight.bandwidth) = (now, latency, transfer);
            }
            Step::Arrived(slot) => self.arrive(slot, now),
            Step::Needed { strand, since, need } => self.need(strand, since, need, now),
            Step::Reducing(rank) => self.begin_reducing(rank, now),
        }
    }

    #[inline]
    fn hand_over(&mut self, strand: StrandId, slot: Slot, now: Seconds) -> (&Strand, &mut Parcel) {
        if self.parcels.len() <= slot.index() {
            self.parcels.resize(slot.index() + 1, Parcel::blank());
        }
        let strand = &mut self.strands[strand.index()];
        strand.work_until(now, &mut self.tree);
        (strand, &mut self.parcels[slot.index()])
    }

    #[inline]
    fn arrive(&mut self, slot: Slot, now: Seconds) {
        let Parcel { mark, flight, .. } = &mut self.parcels[slot.index()];
        // A message may beat the forecast: close events are merged, and profiles change links.
        let duration = now - flight.departed;
        flight.arrived = now;
        flight.latency = flight.latency.min(duration);
        flight.bandwidth = flight.bandwidth.min(duration - flight.latency);
        let parts = parts_of(flight);
        mark.pass(&parts, now);
        self.traffic.note_arrival(flight.size, duration, parts[Part::Contention]);
        self.timeline.flights.add(*flight);
    }

    #[inline]
    fn need(&mut self, id: StrandId, since: Seconds, need: Need, now: Seconds) {
        let granter;
        let dependency = match need {
            Need::Delivery(slot) => {
                self.parcels[slot.index()].dependency(State::LateReceiver, true)
            }
            Need::Reception(slot) => self.parcels[slot.index()].dependency(State::LateSender, true),
            Need::Announcement(slot) => {
                let parcel = &self.parcels[slot.index()];
                // An eager message may have arrived already.
                parcel.dependency(State::LateSender, parcel.mark.date > parcel.flight.sent)
            }
            Need::Permission(by) => {
                self.strands[by.index()].work_until(now, &mut self.tree);
                let Strand { mark, rank, .. } = self.strands[by.index()];
                granter = (mark, self.blame.entry(rank, now));
                let is_meeting = self.ranks.get(id.index()).is_some_and(|rank| rank.is_meeting);
                let waiting = if is_meeting { State::Collective } else { State::Lock };
                Dependency { mark: &granter.0, flight: None, latest: &granter.1, waiting }
            }
        };
        let strand = &mut self.strands[id.index()];
        strand.work_until(since, &mut self.tree);
        strand.depend(&dependency, &mut self.tree);
        if let Some(shadow) = self.ranks.get_mut(id.index()).and_then(|rank| rank.shadow()) {
            shadow.depend(&dependency, &mut self.tree);
        }
    }
}
