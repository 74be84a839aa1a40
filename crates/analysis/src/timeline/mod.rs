//! What the timeline draws: every span and message of a small run. Of a large one it keeps an
//! overview, and the details of the few ranks that matter most, for as long as they fit.

mod overview;

use mpirage_base::{Bytes, Seconds};
use mpirage_mpi::{Purpose, WorldRank};
pub use overview::Overview;

use crate::places::PlaceId;
use crate::split::State;

/// How many a page holds.
const SPANS_SHOWN: usize = 120_000;
const FLIGHTS_SHOWN: usize = 40_000;
/// A log holds this many times as much, to choose from at the end.
const LOGGED: usize = 8;
const FOCUS_RANKS: u32 = 64;
const FOCUS_BLOCKS: usize = 4;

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

pub trait Record: Copy {
    const SHOWN: usize;
    fn dates(&self) -> (Seconds, Seconds);
    fn ranks(&self) -> [WorldRank; 2];
}

impl Record for Span {
    const SHOWN: usize = SPANS_SHOWN;

    fn dates(&self) -> (Seconds, Seconds) {
        (self.start, self.end)
    }

    fn ranks(&self) -> [WorldRank; 2] {
        [self.rank; 2]
    }
}

impl Record for Flight {
    const SHOWN: usize = FLIGHTS_SHOWN;

    fn dates(&self) -> (Seconds, Seconds) {
        (self.departed, self.arrived)
    }

    fn ranks(&self) -> [WorldRank; 2] {
        [self.from, self.to]
    }
}

/// By rank, whether its details are kept.
pub struct Focus(pub Vec<bool>);

impl Focus {
    /// Blocks around the worst culprits, and then the first ranks.
    fn new(ranks: u32, culprits: &[usize]) -> Self {
        let (block, mut chosen) =
            (FOCUS_RANKS as usize / FOCUS_BLOCKS, vec![false; ranks as usize]);
        let starts = culprits.iter().take(FOCUS_BLOCKS).map(|rank| rank.saturating_sub(block / 2));
        let mut left = FOCUS_RANKS;
        for rank in starts.flat_map(|start| start..start + block).chain(0..FOCUS_RANKS as usize) {
            if left > 0 && chosen.get(rank) == Some(&false) {
                (chosen[rank], left) = (true, left - 1);
            }
        }
        Self(chosen)
    }

    #[inline]
    fn holds(&self, record: &impl Record) -> bool {
        record.ranks().iter().any(|rank| self.0[rank.index()])
    }
}

pub struct Log<R> {
    pub records: Vec<R>,
    /// Whether it holds only the ranks in focus.
    pub is_narrowed: bool,
    /// The dates between which it holds all that those ranks did.
    pub window: (Seconds, Seconds),
}

impl<R: Record> Log<R> {
    fn new() -> Self {
        Self { records: Vec::new(), is_narrowed: false, window: (Seconds::ZERO, Seconds(f64::MAX)) }
    }

    #[inline]
    fn add(&mut self, record: R, focus: Option<&Focus>) {
        let (start, end) = record.dates();
        if self.is_narrowed
            && (start >= self.window.1 || focus.is_some_and(|focus| !focus.holds(&record)))
        {
            return;
        }
        self.records.push(record);
        if self.is_narrowed && self.records.len() >= LOGGED * R::SHOWN {
            self.window.1 = self.window.1.min(end);
        }
    }

    #[inline]
    fn outgrows(&self, pages: usize) -> bool {
        !self.is_narrowed && self.records.len() > pages * R::SHOWN
    }

    fn narrow(&mut self, focus: &Focus) {
        self.records.retain(|record| focus.holds(record));
        self.is_narrowed = true;
    }

    /// Keeps what a page holds, around `centre`.
    fn crop(&mut self, centre: Seconds) {
        if self.records.len() <= R::SHOWN {
            return;
        }
        let mut starts: Vec<_> = self.records.iter().map(|record| record.dates().0).collect();
        let before = starts.iter().filter(|&&start| start < centre).count();
        let centred = if centre < self.window.1 { before.saturating_sub(R::SHOWN / 4) } else { 0 };
        let first = centred.min(starts.len() - R::SHOWN);
        let mut nth = |n: usize| {
            (n < starts.len())
                .then(|| *starts.select_nth_unstable_by(n, |a, b| a.0.total_cmp(&b.0)).1)
        };
        let from = nth(first).filter(|_| first > 0).unwrap_or_default();
        let until = nth(first + R::SHOWN).map_or(self.window.1, |date| date.min(self.window.1));
        // A collective may start more messages at one date than a page holds.
        self.records.retain(|record| record.dates().0 < until && record.dates().1 > from);
        self.window = (from, until);
        if self.records.len() > R::SHOWN * 5 / 4 {
            self.records.clear();
            self.window.1 = from;
        }
    }
}

pub struct Timeline {
    /// Each rank's last span, which the next may prolong.
    open: Vec<Span>,
    pub spans: Log<Span>,
    pub flights: Log<Flight>,
    pub focus: Option<Focus>,
    /// There is one exactly if the spans are narrowed.
    pub overview: Option<Overview>,
}

impl Timeline {
    pub fn new(ranks: usize) -> Self {
        let open = vec![Span::default(); ranks];
        Self { open, spans: Log::new(), flights: Log::new(), focus: None, overview: None }
    }

    #[inline]
    pub fn add_span(&mut self, span: Span) {
        let open = &mut self.open[span.rank.index()];
        let key = |span: &Span| (span.rank, span.state, span.place, span.peer);
        if key(open) == key(&span) && span.state == State::Polling && open.end == span.start {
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
            self.spans.add(span, self.focus.as_ref());
        }
    }

    #[inline]
    pub fn add_flight(&mut self, flight: Flight) {
        self.flights.add(flight, self.focus.as_ref());
    }

    #[inline]
    pub fn is_crowded(&self) -> bool {
        self.spans.outgrows(LOGGED) || self.flights.outgrows(LOGGED)
    }

    /// Makes room, if it is crowded.
    pub fn narrow(&mut self, culprits: &[usize], now: Seconds) {
        self.narrow_beyond(LOGGED, culprits, now);
    }

    fn narrow_beyond(&mut self, pages: usize, culprits: &[usize], now: Seconds) {
        let ranks = self.open.len() as u32;
        if self.spans.outgrows(pages) {
            let overview = self.overview.insert(Overview::new(ranks, now));
            self.spans.records.iter().for_each(|span| overview.add(span));
            self.spans.narrow(self.focus.get_or_insert_with(|| Focus::new(ranks, culprits)));
        }
        if self.flights.outgrows(pages) {
            self.flights.narrow(self.focus.get_or_insert_with(|| Focus::new(ranks, culprits)));
        }
    }

    /// If details must go, those around `centre` stay.
    pub fn finish(&mut self, culprits: &[usize], centre: Seconds, end: Seconds) {
        (0..self.open.len()).for_each(|rank| self.close(self.open[rank]));
        self.narrow_beyond(1, culprits, end);
        self.spans.crop(centre);
        self.flights.crop(centre);
    }
}
