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

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Activity {
    /// Goals are never negative, so their bits sort as they do, and leave room for the side.
    key: u64,
    pub token: Token,
}

impl Activity {
    const NONE: Self = Self { key: u64::MAX, token: Token(0) };

    /// `side` is 0 or 1, and is the caller's to use.
    #[inline]
    pub fn new(goal: f64, side: usize, token: Token) -> Self {
        Self { key: greater(goal, 0.0).to_bits() << 1 | side as u64, token }
    }

    /// The work done at which it ends.
    #[inline]
    pub fn goal(self) -> f64 {
        f64::from_bits(self.key >> 1)
    }

    #[inline]
    pub fn side(self) -> usize {
        self.key as usize & 1
    }
}

/// Activities by their goal.
pub(crate) struct Backlog {
    /// Kept apart, since most backlogs hold two activities at most and so never allocate.
    first: [Activity; 2],
    #[expect(clippy::box_collection, reason = "it keeps a bundle small")]
    rest: Option<Box<BinaryHeap<Reverse<Activity>>>>,
}

impl Default for Backlog {
    fn default() -> Self {
        Self { first: [Activity::NONE; 2], rest: None }
    }
}

impl Backlog {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.first[0].key == Activity::NONE.key
    }

    /// In no order.
    pub fn iter(&self) -> impl Iterator<Item = Activity> {
        let rest = self.rest.iter().flat_map(|rest| rest.iter()).map(|activity| activity.0);
        self.first.into_iter().filter(|&activity| activity != Activity::NONE).chain(rest)
    }

    /// There must be an activity.
    #[inline]
    pub fn next_goal(&self) -> f64 {
        self.first[0].goal()
    }

    #[inline]
    pub fn next_token(&self) -> Token {
        self.first[0].token
    }

    #[inline]
    pub fn push(&mut self, new: Activity) {
        if self.is_empty() { self.first[0] = new } else { self.push_another(new) }
    }

    fn push_another(&mut self, new: Activity) {
        let [first, second] = self.first;
        self.first = [first.min(new), first.max(new).min(second)];
        if second != Activity::NONE {
            self.rest.get_or_insert_default().push(Reverse(second.max(new)));
        }
    }

    /// There must be an activity.
    #[inline]
    pub fn pop(&mut self) -> Activity {
        let [first, second] = self.first;
        let third = self.rest.as_mut().and_then(|rest| rest.pop());
        self.first = [second, third.map_or(Activity::NONE, |third| third.0)];
        first
    }

    #[inline]
    pub fn is_due(&self, is_reached: impl FnOnce(f64) -> bool) -> bool {
        !self.is_empty() && is_reached(self.next_goal())
    }
}
