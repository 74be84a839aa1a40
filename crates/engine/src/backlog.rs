//! Activities that all advance at one rate, so that one clock measures the progress of them all.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::Token;
use crate::heap::greater;

/// Work done since some start, which grows at `rate` from the date `since` on.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Progress {
    pub rate: f64,
    done: f64,
    since: f64,
}

impl Progress {
    #[inline]
    pub fn new(done: f64, rate: f64, now: f64) -> Self {
        Self { rate, done, since: now }
    }

    #[inline]
    pub fn at(&self, now: f64) -> f64 {
        self.done + self.rate * (now - self.since)
    }

    #[inline]
    pub fn set_rate(&mut self, rate: f64, now: f64) {
        *self = Self::new(self.at(now), rate, now);
    }

    /// When the work done reaches `goal`: infinite if it never does.
    #[inline]
    pub fn date_of(&self, goal: f64) -> f64 {
        if goal > self.done { self.since + (goal - self.done) / self.rate } else { self.since }
    }
}

/// Activities by their goal: the work done at which each ends. Goals are never negative, so their
/// bits sort as they do.
pub(crate) struct Backlog {
    /// Kept apart, since most backlogs hold one activity and so never allocate.
    first: Activity,
    #[expect(clippy::box_collection, reason = "a bundle must fit one cache line")]
    rest: Option<Box<BinaryHeap<Reverse<Activity>>>>,
}

type Activity = (u64, Token);

const NOTHING: Activity = (u64::MAX, Token(0));

impl Default for Backlog {
    fn default() -> Self {
        Self { first: NOTHING, rest: None }
    }
}

impl Backlog {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.first.0 == NOTHING.0
    }

    #[inline]
    pub fn len(&self) -> usize {
        usize::from(!self.is_empty()) + self.rest.as_ref().map_or(0, |rest| rest.len())
    }

    pub fn goals(&self) -> impl Iterator<Item = f64> {
        let rest = self.rest.iter().flat_map(|rest| rest.iter()).map(|activity| activity.0);
        (!self.is_empty())
            .then_some(self.first)
            .into_iter()
            .chain(rest)
            .map(|(goal, _)| f64::from_bits(goal))
    }

    /// The next activity and its goal. There must be one.
    #[inline]
    pub fn next(&self) -> (f64, Token) {
        (f64::from_bits(self.first.0), self.first.1)
    }

    #[inline]
    pub fn push(&mut self, goal: f64, token: Token) {
        let new = (greater(goal, 0.0).to_bits(), token);
        if self.is_empty() { self.first = new } else { self.push_another(new) }
    }

    fn push_another(&mut self, new: Activity) {
        self.rest.get_or_insert_default().push(Reverse(new.max(self.first)));
        self.first = new.min(self.first);
    }

    /// Takes the next activity and its goal. There must be one.
    #[inline]
    pub fn pop(&mut self) -> (f64, Token) {
        let next = self.next();
        self.first = self.rest.as_mut().and_then(|rest| rest.pop()).map_or(NOTHING, |next| next.0);
        next
    }

    #[inline]
    pub fn pop_if(&mut self, is_reached: impl FnOnce(f64) -> bool) -> Option<(f64, Token)> {
        (!self.is_empty() && is_reached(self.next().0)).then(|| self.pop())
    }
}
