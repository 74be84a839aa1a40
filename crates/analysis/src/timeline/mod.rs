//! What the timeline draws: every span and message of a small run. Of a large one it keeps an
//! overview, and the details of the few ranks that matter most, for as long as they fit.

mod log;
mod overview;

use std::ops::Range;

use mpirage_base::{Bytes, Seconds};
use mpirage_mpi::{Purpose, WorldRank};

use self::log::Preference;
pub use self::log::{Log, Record};
pub use self::overview::Overview;
use crate::places::PlaceId;
use crate::split::State;

#[derive(Clone, Copy, Default)]
pub struct Span {
    pub start: Seconds,
    pub end: Seconds,
    pub rank: WorldRank,
    pub place: PlaceId,
    pub state: State,
    /// The rank that it waits for, or else its own.
    pub peer: WorldRank,
}

/// A message's way.
#[derive(Clone, Copy)]
pub struct Flight {
    pub from: WorldRank,
    pub to: WorldRank,
    pub size: Bytes,
    pub purpose: Purpose,
    pub sent: Seconds,
    pub departed: Seconds,
    pub arrived: Seconds,
    pub latency: Seconds,
    /// The time of its transfer if it had the network to itself.
    pub bandwidth: Seconds,
}

impl Record for Span {
    const SHOWN: usize = 100_000;

    fn dates(&self) -> Range<Seconds> {
        self.start..self.end
    }

    fn ranks(&self) -> [WorldRank; 2] {
        [self.rank; 2]
    }
}

impl Record for Flight {
    const SHOWN: usize = 32_000;

    fn dates(&self) -> Range<Seconds> {
        self.departed..self.arrived
    }

    fn ranks(&self) -> [WorldRank; 2] {
        [self.from, self.to]
    }
}

pub struct Timeline {
    /// Each rank's last span, which the next may prolong.
    open: Vec<Span>,
    pub spans: Log<Span>,
    pub flights: Log<Flight>,
    /// Settled when a log is first short of room.
    preference: Option<Preference>,
    /// There is one as soon as a span is given up.
    pub overview: Option<Overview>,
}

impl Timeline {
    pub fn new(ranks: usize) -> Self {
        let open = vec![Span::default(); ranks];
        Self { open, spans: Log::new(), flights: Log::new(), preference: None, overview: None }
    }

    #[inline]
    pub fn add_span(&mut self, span: Span) {
        let open = &mut self.open[span.rank.index()];
        if [open.state, span.state] == [State::Polling; 2] && open.place == span.place {
            open.end = span.end;
        } else {
            let closed = std::mem::replace(open, span);
            self.close(closed);
        }
    }

    #[inline]
    fn close(&mut self, span: Span) {
        if span.end > span.start {
            self.overview.iter_mut().for_each(|overview| overview.add(&span));
            self.spans.add(span);
        }
    }

    #[inline]
    pub fn is_full(&self) -> bool {
        self.spans.is_full() || self.flights.is_full()
    }

    pub fn make_room(&mut self, culprits: &[usize], now: Seconds) {
        let order = self.preference(culprits);
        if self.spans.is_full() {
            self.start_overview(now);
            self.spans.make_room(&order, now);
        }
        if self.flights.is_full() {
            self.flights.make_room(&order, now);
        }
    }

    /// If dates must go, those around `centre` stay.
    pub fn finish(&mut self, culprits: &[usize], centre: Seconds, end: Seconds) {
        (0..self.open.len()).for_each(|rank| self.close(self.open[rank]));
        if !self.spans.fits_a_page() {
            self.start_overview(end);
        }
        let order = self.preference(culprits);
        self.spans.fit_page(&order, centre);
        self.flights.fit_page(&order, centre);
    }

    fn preference(&mut self, culprits: &[usize]) -> Preference {
        self.preference.get_or_insert_with(|| Preference::around(culprits, self.open.len())).clone()
    }

    fn start_overview(&mut self, now: Seconds) {
        if self.overview.is_none() {
            let overview = self.overview.insert(Overview::new(self.open.len() as u32, now));
            self.spans.records.iter().for_each(|span| overview.add(span));
        }
    }
}
