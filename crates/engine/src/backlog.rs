//! Activities that all advance at one rate, so that one clock measures the progress of them all.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::Token;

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
#[derive(Default)]
pub(crate) struct Backlog {
    /// Kept apart, since most backlogs hold one activity and so never allocate.
    first: Option<(u64, Token)>,
    rest: BinaryHeap<Reverse<(u64, Token)>>,
}

impl Backlog {
    #[inline]
    pub fn len(&self) -> usize {
        usize::from(self.first.is_some()) + self.rest.len()
    }

    /// Infinite if there is no activity.
    #[inline]
    pub fn next_goal(&self) -> f64 {
        self.first.map_or(f64::INFINITY, |(goal, _)| f64::from_bits(goal))
    }

    #[inline]
    pub fn push(&mut self, goal: f64, token: Token) {
        let new = (if goal > 0.0 { goal.to_bits() } else { 0 }, token);
        match &mut self.first {
            None => self.first = Some(new),
            Some(first) if new < *first => self.rest.push(Reverse(std::mem::replace(first, new))),
            Some(_) => self.rest.push(Reverse(new)),
        }
    }

    /// Takes the next activity and its goal, if `is_reached` accepts the goal.
    #[inline]
    pub fn pop_if(&mut self, is_reached: impl FnOnce(f64) -> bool) -> Option<(f64, Token)> {
        let (goal, token) = self.first.filter(|&(goal, _)| is_reached(f64::from_bits(goal)))?;
        self.first = self.rest.pop().map(|next| next.0);
        Some((f64::from_bits(goal), token))
    }
}
