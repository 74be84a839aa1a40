//! A list of spans or messages that never outgrows its room: it gives up ranks first, then dates.

use std::ops::Range;
use std::rc::Rc;

use mpirage_base::Seconds;
use mpirage_mpi::WorldRank;

/// A log holds this many pages' worth, to choose from at the end.
const PAGES_LOGGED: usize = 3;
/// Dates are given up rather than the last of these.
const FEWEST_RANKS: u32 = 64;

pub trait Record: Copy {
    /// How many a page holds.
    const SHOWN: usize;
    fn dates(&self) -> Range<Seconds>;
    fn ranks(&self) -> [WorldRank; 2];
}

/// Each rank's place in the order in which ranks are worth keeping.
#[derive(Clone)]
pub struct Preference(Rc<[u32]>);

impl Preference {
    /// The nearer a rank's number is to a culprit's, the sooner it comes.
    pub fn around(culprits: &[usize], ranks: usize) -> Self {
        let mut order: Vec<_> = (0..ranks).collect();
        order.sort_by_key(|rank| culprits.iter().map(|culprit| rank.abs_diff(*culprit)).min());
        let mut places = vec![0; ranks];
        order.into_iter().zip(0..).for_each(|(rank, place)| places[rank] = place);
        Self(places.into())
    }

    #[inline]
    fn of(&self, record: &impl Record) -> u32 {
        let [one, other] = record.ranks().map(|rank| self.0[rank.index()]);
        one.min(other)
    }
}

pub struct Log<R> {
    pub records: Vec<R>,
    /// Once it has been short of room: the order of the ranks, and how many of them it keeps.
    focus: Option<(Preference, u32)>,
    /// The dates between which it holds all that those ranks did.
    pub window: Range<Seconds>,
}

impl<R: Record> Log<R> {
    pub fn new() -> Self {
        Self { records: Vec::new(), focus: None, window: Seconds::ZERO..Seconds(f64::MAX) }
    }

    #[inline]
    pub fn add(&mut self, record: R) {
        let is_kept = |(order, kept): &(Preference, u32)| order.of(&record) < *kept;
        if record.dates().start < self.window.end && self.focus.as_ref().is_none_or(is_kept) {
            self.records.push(record);
        }
    }

    #[inline]
    pub fn is_full(&self) -> bool {
        self.records.len() >= PAGES_LOGGED * R::SHOWN && self.window.end == Seconds(f64::MAX)
    }

    pub fn fits_a_page(&self) -> bool {
        self.records.len() <= R::SHOWN
    }

    /// The blocks of ranks that it keeps, unless it has never lost anything.
    pub fn kept_ranks(&self) -> Option<Vec<(usize, usize)>> {
        let (Preference(places), kept) = self.focus.as_ref()?;
        let (mut blocks, mut first) = (Vec::new(), 0);
        for block in places.chunk_by(|a, b| (a < kept) == (b < kept)) {
            blocks.extend((block[0] < *kept).then_some((first, first + block.len())));
            first += block.len();
        }
        Some(blocks)
    }

    pub fn make_room(&mut self, order: &Preference, now: Seconds) {
        let half = PAGES_LOGGED * R::SHOWN / 2;
        if self.narrow_to(half, order) > half {
            self.window.end = now;
        }
    }

    /// Keeps what a page holds. If dates must go, those around `centre` stay.
    pub fn fit_page(&mut self, order: &Preference, centre: Seconds) {
        self.narrow_to(R::SHOWN, order);
        while !self.fits_a_page() && !self.crop(centre) {
            self.keep(order, self.focus.as_ref().map_or(0, |(_, kept)| kept / 2));
        }
    }

    /// Gives how many records remain, which may be more.
    fn narrow_to(&mut self, records: usize, order: &Preference) -> usize {
        if self.records.len() > records {
            let mut places: Vec<_> = self.records.iter().map(|record| order.of(record)).collect();
            self.keep(order, FEWEST_RANKS.max(*places.select_nth_unstable(records).1));
        }
        self.records.len()
    }

    fn keep(&mut self, order: &Preference, ranks: u32) {
        self.records.retain(|record| order.of(record) < ranks);
        self.focus = Some((order.clone(), ranks));
    }

    /// Fails if too much goes on at once, as when a collective starts all its messages together.
    fn crop(&mut self, centre: Seconds) -> bool {
        let mut starts: Vec<_> = self.records.iter().map(|record| record.dates().start).collect();
        let before = starts.iter().filter(|&&start| start < centre && centre < self.window.end);
        let first = before.count().saturating_sub(R::SHOWN / 4).min(starts.len() - R::SHOWN);
        let mut nth = |n| *starts.select_nth_unstable_by(n, |a, b| a.0.total_cmp(&b.0)).1;
        let from = if first > 0 { nth(first) } else { Seconds::ZERO };
        let is_last = first + R::SHOWN == self.records.len();
        let until = if is_last { self.window.end } else { nth(first + R::SHOWN) };
        let is_within = |record: &R| record.dates().start < until && record.dates().end > from;
        let within = self.records.iter().filter(|record| is_within(record)).count();
        let fits = (R::SHOWN / 2..=R::SHOWN * 5 / 4).contains(&within);
        if fits {
            self.records.retain(is_within);
            self.window = from..until;
        }
        fits
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A rank's second.
    #[derive(Clone, Copy)]
    struct Tick(u32, u32);

    impl Record for Tick {
        const SHOWN: usize = 1000;

        fn dates(&self) -> Range<Seconds> {
            Seconds(self.1.into())..Seconds(f64::from(self.1 + 1))
        }

        fn ranks(&self) -> [WorldRank; 2] {
            [WorldRank(self.0); 2]
        }
    }

    /// Each rank has `copies` records of each second. Rank 500 is the culprit.
    fn page_of(ranks: u32, seconds: u32, copies: usize, centre: f64) -> Log<Tick> {
        let (mut log, order) = (Log::new(), Preference::around(&[500], ranks as usize));
        for second in 0..seconds {
            for rank in (0..ranks).flat_map(|rank| vec![rank; copies]) {
                log.add(Tick(rank, second));
                if log.is_full() {
                    log.make_room(&order, Seconds(f64::from(second + 1)));
                }
            }
        }
        log.fit_page(&order, Seconds(centre));
        log
    }

    #[test]
    fn a_log_gives_up_the_ranks_far_from_the_culprit_and_then_the_dates_far_from_its_burst() {
        assert_eq!(page_of(100, 10, 1, 0.0).kept_ranks(), None);

        let wide = page_of(2000, 10, 1, 0.0);
        assert_eq!((wide.kept_ranks(), wide.records.len()), (Some(vec![(450, 550)]), 1000));

        let long = page_of(10, 5000, 1, 200.0);
        assert_eq!((long.kept_ranks(), long.records.len()), (Some(vec![(0, 10)]), 1000));
        assert_eq!(long.window, Seconds(175.0)..Seconds(275.0));

        let sudden = page_of(1000, 1, 100, 0.0);
        assert_eq!((sudden.kept_ranks(), sudden.records.len()), (Some(vec![(496, 504)]), 800));
    }
}
