//! The queue of future events: a radix heap.
//!
//! Invariant: events leave in the order of their dates, and equal dates in the order of insertion.
//! Ties never depend on an address or a hash, so equal inputs give equal runs. The property test
//! below guards the order.
//!
//! An event waits in the bucket named by the highest digit in which its date differs from `base`,
//! the latest date taken out. It moves a few times at most, however many events there are, and a
//! million events of one date move as one sequential copy.

const DIGIT_BITS: u32 = 6;
const RADIX: usize = 1 << DIGIT_BITS;
const LEVELS: usize = u64::BITS.div_ceil(DIGIT_BITS) as usize;
/// An emptied bucket with more room than this gives its memory back.
const KEPT_ROOM: usize = 1 << 12;

/// The dates at which events happen together with `now`.
#[derive(Clone, Copy)]
pub(crate) struct Instant {
    pub now: f64,
    pub precision: f64,
}

impl Instant {
    #[inline]
    pub fn covers(self, date: f64) -> bool {
        date <= self.now || date - self.now < self.precision
    }
}

struct Bucket<E> {
    earliest: u64,
    events: Vec<(u64, E)>,
}

/// Dates are never negative, so their bits sort as they do.
pub(crate) struct Calendar<E> {
    base: u64,
    buckets: Vec<Bucket<E>>,
    /// One bit for each level that has events, and one for each such bucket of a level.
    used_levels: u32,
    used_buckets: [u64; LEVELS],
    /// Events dated before `base`, in order. They are rare: `base` runs ahead of the clock only by
    /// the precision.
    overdue: Vec<(u64, E)>,
}

impl<E: Copy> Calendar<E> {
    pub fn new() -> Self {
        let empty = |_| Bucket { earliest: u64::MAX, events: Vec::new() };
        let buckets = (0..LEVELS * RADIX).map(empty).collect();
        Self { base: 0, buckets, used_levels: 0, used_buckets: [0; LEVELS], overdue: Vec::new() }
    }

    #[inline]
    pub fn push(&mut self, date: f64, event: E) {
        let date = date.to_bits();
        if date < self.base {
            let place = self.overdue.partition_point(|&(other, _)| other <= date);
            self.overdue.insert(place, (date, event));
        } else {
            self.file(date, event);
        }
    }

    /// Infinite if there is no event.
    #[inline]
    pub fn next_date(&self) -> f64 {
        let filed = || self.first_bucket().map(|bucket| self.buckets[bucket].earliest);
        let date = self.overdue.first().map(|&(date, _)| date).or_else(filed);
        date.map_or(f64::INFINITY, f64::from_bits)
    }

    /// Hands every event of the next date to `take`.
    #[inline]
    pub fn pop_next(&mut self, mut take: impl FnMut(E)) {
        if let Some(&(next, _)) = self.overdue.first() {
            let count = self.overdue.partition_point(|&(date, _)| date == next);
            return self.overdue.drain(..count).for_each(|(_, event)| take(event));
        }
        let Some(index) = self.first_bucket() else { return };
        let level = index / RADIX;
        self.used_buckets[level] &= self.used_buckets[level] - 1;
        self.used_levels &= !(u32::from(self.used_buckets[level] == 0) << level);
        self.base = std::mem::replace(&mut self.buckets[index].earliest, u64::MAX);
        let mut events = std::mem::take(&mut self.buckets[index].events);
        for &(date, event) in &events {
            if date == self.base { take(event) } else { self.file(date, event) }
        }
        if events.capacity() <= KEPT_ROOM {
            events.clear();
            self.buckets[index].events = events;
        }
    }

    #[inline]
    fn file(&mut self, date: u64, event: E) {
        let level = ((date ^ self.base) | 1).ilog2() / DIGIT_BITS;
        let digit = (date >> (level * DIGIT_BITS)) as usize % RADIX;
        self.used_levels |= 1 << level;
        self.used_buckets[level as usize] |= 1 << digit;
        let bucket = &mut self.buckets[level as usize * RADIX + digit];
        bucket.earliest = bucket.earliest.min(date);
        bucket.events.push((date, event));
    }

    #[inline]
    fn first_bucket(&self) -> Option<usize> {
        let level = self.used_levels.trailing_zeros() as usize;
        Some(level * RADIX + self.used_buckets.get(level)?.trailing_zeros() as usize)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded(200))]

        #[test]
        fn events_leave_by_date_then_by_insertion(
            rounds in prop::collection::vec(prop::collection::vec((0..40, -50..3), 0..6), 1..60),
        ) {
            let mut calendar = Calendar::new();
            let mut expected: Vec<(f64, usize)> = Vec::new();
            let (mut now, mut serial) = (0.0_f64, 0);
            for round in rounds {
                for (steps, exponent) in round {
                    // Some dates are before the last one taken out.
                    let date = (now + f64::from(steps / 4 - 1) * 2_f64.powi(exponent)).abs();
                    calendar.push(date, serial);
                    expected.push((date, serial));
                    serial += 1;
                }
                expected.sort_by(|a, b| a.0.total_cmp(&b.0));
                let Some(&(next, _)) = expected.first() else { continue };
                now = calendar.next_date();
                let mut taken = Vec::new();
                calendar.pop_next(|event| taken.push((now, event)));
                let due: Vec<_> = expected.extract_if(.., |event| event.0 == next).collect();
                prop_assert_eq!(taken, due);
            }
        }
    }
}
