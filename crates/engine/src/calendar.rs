//! A queue of future events.
//!
//! Invariant: events leave in the order of their dates. Ties never depend on an address or a
//! random hash, so equal inputs give equal runs, and events that are added in a row with one delay
//! leave in that order. The property test below guards all this.
//!
//! Most events have one of a few delays, and events of one delay come already sorted. So they are
//! chained into *runs*, and only the head of each run is in a heap.

use crate::heap::{Heap, lesser};
use crate::table::{Id, Table, ids};

/// Delays within a 64th of each other share a lane, as do those that are 16 octaves apart.
const LANES: usize = 1 << 10;
const LANE_SHIFT: u32 = f64::MANTISSA_DIGITS - 1 - 6;

ids! {
    /// Names an event until it leaves.
    Ticket;
}

/// The dates at which events happen together with `now`.
#[derive(Clone, Copy)]
pub(crate) struct Instant {
    pub now: f64,
    /// Positive.
    pub precision: f64,
}

impl Instant {
    #[inline]
    pub fn covers(self, date: f64) -> bool {
        date - self.now < self.precision
    }
}

struct Slot<E> {
    /// NaN if the event is cancelled or gone.
    date: f64,
    /// In its run, or among the vacant slots.
    next: Ticket,
    event: E,
}

pub(crate) struct Calendar<E> {
    /// The first is never cancelled: it would pull the events just after it forward.
    heads: Heap<Ticket>,
    /// That of the first head, which every step asks for.
    next_date: f64,
    slots: Table<Ticket, Slot<E>>,
    vacant: Ticket,
    /// The slot last filled in each lane. It is only a hint, as any run may take a later event.
    tails: Box<[Ticket; LANES]>,
}

impl<E> Default for Calendar<E> {
    fn default() -> Self {
        let tails = Box::new([Ticket::NONE; LANES]);
        let (heads, slots) = (Heap::default(), Table::large());
        Self { heads, next_date: f64::INFINITY, slots, vacant: Ticket::NONE, tails }
    }
}

impl<E: Copy> Calendar<E> {
    #[inline(always)]
    pub fn push(&mut self, now: f64, delay: f64, event: E) -> Ticket {
        self.push_at(now + delay, delay, event)
    }

    /// `delay` is a hint of how far off the date is.
    #[inline(always)]
    pub fn push_at(&mut self, date: f64, delay: f64, event: E) -> Ticket {
        let slot = Slot { date, next: Ticket::NONE, event };
        let ticket = match self.slots.get_mut(self.vacant.index()) {
            Some(vacant) => {
                std::mem::replace(&mut self.vacant, std::mem::replace(vacant, slot).next)
            }
            None => self.slots.push(slot),
        };
        let lane = (delay.to_bits() >> LANE_SHIFT) as usize % LANES;
        let tail = std::mem::replace(&mut self.tails[lane], ticket);
        match self.slots.get_mut(tail.index()) {
            Some(last) if last.date <= date && last.next == Ticket::NONE && tail != ticket => {
                last.next = ticket;
            }
            _ => {
                self.heads.push(ticket, date);
                self.next_date = lesser(self.next_date, date);
            }
        }
        ticket
    }

    /// Infinite if there is no event.
    #[inline]
    pub fn next_date(&self) -> f64 {
        self.next_date
    }

    #[inline]
    pub fn peek(&self) -> Option<E> {
        self.slots.get(self.heads.first_item().index()).map(|slot| slot.event)
    }

    /// Takes the next event, if it is due.
    #[inline]
    pub fn pop(&mut self, instant: Instant) -> Option<E> {
        instant.covers(self.next_date).then(|| {
            let first = self.heads.first_item();
            let event = self.slots[first].event;
            self.drop_first(first);
            event
        })
    }

    #[inline]
    pub fn cancel(&mut self, ticket: Ticket) {
        self.slots[ticket].date = f64::NAN;
        if self.heads.first_item() == ticket {
            self.drop_first(ticket);
        }
    }

    /// Also drops the cancelled events that would be first after it.
    #[inline]
    fn drop_first(&mut self, mut first: Ticket) {
        let slots = &mut *self.slots;
        loop {
            slots[first].date = f64::NAN;
            let next = std::mem::replace(&mut slots[first].next, self.vacant);
            self.vacant = first;
            match slots.get(next.index()) {
                Some(slot) if slot.date.is_nan() => {
                    first = next;
                    continue;
                }
                Some(slot) => self.heads.replace_first(next, slot.date),
                None => self.heads.drop_first(),
            }
            (self.next_date, first) = (self.heads.first_key(), self.heads.first_item());
            if slots.get(first.index()).is_none_or(|slot| !slot.date.is_nan()) {
                return;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn at(now: f64) -> Instant {
        Instant { now, precision: f64::MIN_POSITIVE }
    }

    #[test]
    fn events_of_one_delay_leave_in_the_order_of_insertion() {
        let mut calendar = Calendar::default();
        (0..50).for_each(|event| _ = calendar.push(1.0, 0.25, event));
        assert!(std::iter::from_fn(|| calendar.pop(at(1.25))).eq(0..50));
    }

    proptest! {
        #![proptest_config(crate::seeded(200))]

        #[test]
        fn events_leave_by_date_unless_cancelled(
            rounds in prop::collection::vec(prop::collection::vec((0..300, -20..3), 0..8), 1..60),
        ) {
            let mut calendar = Calendar::default();
            let mut expected: Vec<(f64, usize, Ticket)> = Vec::new();
            let (mut now, mut serial) = (0.0_f64, 0);
            for round in rounds {
                for (steps, exponent) in round {
                    if steps % 4 == 0 && !expected.is_empty() {
                        calendar.cancel(expected.remove(steps as usize % expected.len()).2);
                        continue;
                    }
                    let delay = f64::from(steps / 30) * 16_f64.powi(exponent / 4);
                    expected.push((now + delay, serial, calendar.push(now, delay, serial)));
                    serial += 1;
                }
                let next = expected.iter().map(|event| event.0).fold(f64::INFINITY, f64::min);
                prop_assert_eq!(calendar.next_date(), next);
                now = if next.is_finite() { next } else { now };
                let mut taken: Vec<_> = std::iter::from_fn(|| calendar.pop(at(now))).collect();
                taken.sort_unstable();
                let due = expected.extract_if(.., |event| event.0 == now).map(|event| event.1);
                prop_assert_eq!(taken, due.collect::<Vec<_>>());
            }
        }
    }
}
