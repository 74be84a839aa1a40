//! The requests of one rank of a SimGrid trace, which names them by peer and tag alone.

use std::collections::BTreeMap;

use mpirage_base::{Bytes, Diagnostic, Result};
use mpirage_mpi::{Outcome, RequestId, Requests, Send, Source, Status, Wanted};

use crate::syntax::special::ANY_TAG;

/// Longer lists are indexed rather than searched.
const SEARCHED: usize = 32;

/// How a `wait` or a `test` names a request.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Key {
    /// Twice the peer, plus one for a receive from another rank; or one of the constants.
    route: u32,
    tag: i32,
}

impl Key {
    const NO_SOURCE: u32 = u32::MAX;
    const NO_TARGET: u32 = u32::MAX - 1;
    const COLLECTIVE: u32 = u32::MAX - 2;

    /// One end is `own`. The other is negative if it is any rank or none.
    #[inline]
    pub fn message(own: i64, source: i64, target: i64, tag: i64) -> Self {
        let route = match (source, target) {
            (..0, _) => Self::NO_SOURCE,
            (_, ..0) => Self::NO_TARGET,
            _ if source == own => (target as u32).wrapping_mul(2),
            _ => (source as u32).wrapping_mul(2) | 1,
        };
        Self { route, tag: tag as i32 }
    }

    #[inline]
    pub fn of_send(own: i64, send: &Send) -> Self {
        Self::message(own, own, send.to.map_or(-1, |to| to.0.into()), send.tag.0.into())
    }

    #[inline]
    pub fn of_receive(own: i64, wanted: &Wanted) -> Self {
        let source = if let Source::Rank(from) = wanted.from { from.0.into() } else { -1 };
        Self::message(own, source, own, wanted.tag.map_or(ANY_TAG, |tag| tag.0.into()))
    }

    pub fn collective(tag: i32) -> Self {
        Self { route: Self::COLLECTIVE, tag }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum State {
    Posted,
    /// The recorded run may have seen it complete.
    Tested,
    /// A test completed it sooner than in the recorded run, which goes on to name it.
    Done,
}

#[derive(Clone, Copy, Debug)]
struct Entry {
    key: Key,
    request: RequestId,
    state: State,
    capacity: Bytes,
}

#[derive(Default)]
struct Backlog {
    /// Older than all of [`Pending::recent`], by key and then by age.
    entries: BTreeMap<(Key, u64), Entry>,
    indexed: u64,
}

#[derive(Default)]
pub struct Pending {
    /// Oldest first.
    recent: Vec<Entry>,
    backlog: Option<Box<Backlog>>,
    /// Ids below `unused` that are free again.
    freed: Vec<RequestId>,
    unused: u32,
}

/// A message may not be larger than its receive.
#[inline]
pub fn check_fit(status: Status, capacity: Bytes) -> Result<()> {
    match status {
        Status::Message { envelope, size, .. } if size > capacity => {
            let (source, size, capacity) = (envelope.source, size.0, capacity.0);
            Err(Diagnostic::new(format!(
                "a message of {size} bytes from rank {source} is truncated by a receive of \
                 {capacity} bytes"
            ))
            .help("give the receive at least the count of the send, in the same datatype"))
        }
        _ => Ok(()),
    }
}

impl Pending {
    #[inline]
    pub fn post(&mut self, key: Key, capacity: Bytes) -> RequestId {
        let request = self.freed.pop().unwrap_or_else(|| {
            self.unused += 1;
            RequestId(self.unused - 1)
        });
        if self.recent.len() == self.recent.capacity() {
            // It grows by half, as a million ranks may each hold such a list.
            self.recent.reserve_exact(self.recent.len().max(8) / 2);
        }
        self.recent.push(Entry { key, request, state: State::Posted, capacity });
        request
    }

    pub fn len(&self) -> usize {
        self.recent.len() + self.backlog.as_ref().map_or(0, |backlog| backlog.entries.len())
    }

    /// How many requests have this key, up to `limit`.
    pub fn count(&self, key: Key, limit: usize) -> usize {
        let old = self.backlog.iter().flat_map(|old| old.entries.range((key, 0)..=(key, u64::MAX)));
        let entries = old.map(|(_, entry)| entry).chain(&self.recent);
        entries.filter(|entry| entry.key == key).take(limit).count()
    }

    /// Makes the oldest request with this key the newest of all. False if there is none.
    #[inline]
    pub fn select(&mut self, key: Key) -> bool {
        if self.recent.len() > SEARCHED {
            let backlog = self.backlog.get_or_insert_default();
            for entry in self.recent.drain(..) {
                backlog.entries.insert((entry.key, backlog.indexed), entry);
                backlog.indexed += 1;
            }
        }
        let old = self.backlog.as_mut().and_then(|backlog| {
            let (&oldest, _) = backlog.entries.range((key, 0)..=(key, u64::MAX)).next()?;
            backlog.entries.remove(&oldest)
        });
        let position = || self.recent.iter().position(|entry| entry.key == key);
        let found = match old {
            None => position().map(|at| self.recent.remove(at)),
            found => found,
        };
        self.recent.extend(found);
        found.is_some()
    }

    /// The newest request's key, and its id unless it is done.
    pub fn newest(&self) -> Option<(Key, Option<RequestId>)> {
        let entry = self.recent.last()?;
        Some((entry.key, (entry.state != State::Done).then_some(entry.request)))
    }

    /// Puts every request among the recent ones, oldest first.
    #[inline]
    pub fn drop_index(&mut self) {
        if let Some(backlog) = self.backlog.take() {
            let mut old: Vec<_> = backlog.entries.into_iter().collect();
            old.sort_unstable_by_key(|((_, age), _)| *age);
            self.recent.splice(..0, old.into_iter().map(|(_, entry)| entry));
        }
    }

    /// Every request that is not done, oldest first.
    #[inline]
    pub fn select_all(&mut self) -> Requests {
        self.drop_index();
        self.recent.retain(|entry| entry.state != State::Done);
        self.recent.iter().map(|entry| entry.request).collect()
    }

    /// How many of the recent requests were surely pending in the recorded run.
    pub fn untested(&self) -> usize {
        self.recent.iter().filter(|entry| entry.state == State::Posted).count()
    }

    /// Checks what a call on the newest `count` requests received.
    #[inline]
    pub fn check(&self, count: usize, outcome: &Outcome) -> Result<()> {
        let entries = &self.recent[self.recent.len() - count..];
        let mut completed = outcome.completed.iter();
        completed.try_for_each(|it| check_fit(it.status, entries[it.index as usize].capacity))
    }

    pub fn clear(&mut self) {
        self.recent.clear();
        self.freed.clear();
        self.unused = 0;
    }

    pub fn retire_newest(&mut self) {
        self.freed.extend(self.recent.pop().map(|entry| entry.request));
    }

    pub fn mark_newest_tested(&mut self) {
        self.recent.last_mut().into_iter().for_each(|entry| entry.state = State::Tested);
    }

    pub fn mark_newest_done(&mut self) {
        self.recent.last_mut().into_iter().for_each(|entry| entry.state = State::Done);
    }
}
