//! The queues in which sends and receives wait for each other.
//!
//! Invariant: a search finds the oldest compatible entry, in constant amortised time. Short queues
//! are scanned. A long one gets an index when it is searched, and its removed entries become holes
//! until it is compacted. The test `a_queue_agrees_with_a_plain_list` guards the order.

use std::collections::hash_map::Entry as Slot;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::ContextId;

/// The longest queue that is scanned.
const SHORT: usize = 32;
/// For a queue that has outgrown its one place.
const FIRST_ROOM: usize = 6;
const NONE: u32 = u32::MAX;

/// Keeps one communicator's messages apart from another's, and a user's from MPI's own.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Channel(u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Traffic {
    User,
    Collective,
    Window,
    /// Between the leaders of an intercommunicator that is being made.
    Bridge,
}

impl Channel {
    #[inline]
    pub fn new(context: ContextId, traffic: Traffic) -> Self {
        Self(context.0 << 2 | traffic as u32)
    }

    pub fn context(self) -> ContextId {
        ContextId(self.0 >> 2)
    }

    pub fn carries(self, traffic: Traffic) -> bool {
        self.0 & 3 == traffic as u32
    }
}

/// What is matched. A user's `source` is a rank of the communicator; any other is a world rank.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Key {
    pub channel: Channel,
    pub source: u32,
    pub tag: u32,
}

impl Key {
    pub const ANY: u32 = u32::MAX;

    #[inline]
    pub fn accepts(self, sent: Self) -> bool {
        self.channel == sent.channel
            && (self.source == sent.source || self.source == Self::ANY)
            && (self.tag == sent.tag || self.tag == Self::ANY)
    }

    /// Which fields are wildcards, from 0 to 3.
    pub fn class(self) -> usize {
        usize::from(self.source == Self::ANY) | usize::from(self.tag == Self::ANY) << 1
    }

    fn blurred(self, class: usize) -> Self {
        let source = if class & 1 == 0 { self.source } else { Self::ANY };
        Self { source, tag: if class & 2 == 0 { self.tag } else { Self::ANY }, ..self }
    }
}

#[derive(Clone, Copy)]
struct Entry {
    key: Key,
    /// `NONE` in a hole.
    item: u32,
}

/// Holds either receives or sends, never both.
#[derive(Default)]
pub(crate) struct Queue {
    /// Most hold one at a time, and a rank's own record is in the cache by then.
    entries: SmallVec<[Entry; 1]>,
    index: Option<Box<Index>>,
}

/// Chains of the entries that one pattern stands for, oldest first.
#[derive(Default)]
struct Index {
    holes: usize,
    /// The first and last position of each chain.
    chains: FxHashMap<Key, (u32, u32)>,
    /// By class of wildcard, the next position in an entry's chain.
    next: [Vec<u32>; 4],
    /// The classes among the receives that are chained, a bit each.
    classes: u8,
}

impl Index {
    /// Chains the entries that came since the last search, under their keys blurred by `class`.
    fn catch_up(&mut self, entries: &[Entry], class: usize) {
        let next = &mut self.next[class];
        for (position, entry) in (next.len() as u32..).zip(&entries[next.len()..]) {
            next.push(NONE);
            if entry.item == NONE {
                continue;
            }
            self.classes |= 1 << entry.key.class();
            match self.chains.entry(entry.key.blurred(class)) {
                Slot::Occupied(chain) => {
                    let last = std::mem::replace(&mut chain.into_mut().1, position);
                    next[last as usize] = position;
                }
                Slot::Vacant(chain) => drop(chain.insert((position, position))),
            }
        }
    }

    fn oldest(&mut self, entries: &[Entry], pattern: Key, class: usize) -> Option<usize> {
        let (first, _) = self.chains.get_mut(&pattern)?;
        while entries[*first as usize].item == NONE {
            *first = self.next[class][*first as usize];
            if *first == NONE {
                self.chains.remove(&pattern);
                return None;
            }
        }
        Some(*first as usize)
    }
}

impl Queue {
    #[inline]
    pub fn push(&mut self, key: Key, item: u32) {
        if self.entries.len() == self.entries.capacity() {
            self.entries.grow((2 * self.entries.len()).max(FIRST_ROOM));
        }
        self.entries.push(Entry { key, item });
    }

    /// In a queue of receives, the position of the oldest that accepts `sent`.
    #[inline]
    pub fn find_receive(&mut self, sent: Key) -> Option<usize> {
        if self.is_short() {
            return self.entries.iter().position(|entry| entry.key.accepts(sent));
        }
        let index = self.index.get_or_insert_default();
        index.catch_up(&self.entries, 0);
        let classes = index.classes;
        let present = (0..4).filter(|class| classes & 1 << class != 0);
        present.filter_map(|class| index.oldest(&self.entries, sent.blurred(class), 0)).min()
    }

    /// In a queue of sends, the position of the oldest that `wanted` accepts.
    #[inline]
    pub fn find_send(&mut self, wanted: Key) -> Option<usize> {
        if self.is_short() {
            return self.entries.iter().position(|entry| wanted.accepts(entry.key));
        }
        let index = self.index.get_or_insert_default();
        index.catch_up(&self.entries, wanted.class());
        index.oldest(&self.entries, wanted, wanted.class())
    }

    /// The position of an item that was pushed with `key`.
    pub fn find_item(&mut self, key: Key, item: u32) -> Option<usize> {
        if self.is_short() {
            return self.entries.iter().position(|entry| entry.item == item);
        }
        let index = self.index.get_or_insert_default();
        index.catch_up(&self.entries, 0);
        let first = index.oldest(&self.entries, key, 0)?;
        let next = |&position: &usize| index.next[0].get(position).map(|&next| next as usize);
        std::iter::successors(Some(first), next)
            .take_while(|&position| position != NONE as usize)
            .find(|&position| self.entries[position].item == item)
    }

    pub fn item(&self, position: usize) -> u32 {
        self.entries[position].item
    }

    pub fn items(&self) -> impl Iterator<Item = u32> {
        self.entries.iter().map(|entry| entry.item).filter(|&item| item != NONE)
    }

    #[inline]
    pub fn remove(&mut self, position: usize) -> u32 {
        let Some(index) = &mut self.index else {
            return match self.entries[..] {
                // An empty queue gives back its room, and takes the next entry in place.
                [only] => {
                    self.entries = SmallVec::new();
                    only.item
                }
                _ => self.entries.remove(position).item,
            };
        };
        let item = std::mem::replace(&mut self.entries[position].item, NONE);
        index.holes += 1;
        if index.holes * 16 >= self.entries.len() * 15 {
            self.entries.retain(|entry| entry.item != NONE);
            self.entries.shrink_to_fit();
            self.index = None;
        }
        item
    }

    #[inline]
    fn is_short(&self) -> bool {
        self.index.is_none() && self.entries.len() <= SHORT
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn key(source: u32, tag: u32, class: usize) -> Key {
        Key { channel: Channel::default(), source, tag }.blurred(class)
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 64, ..Default::default() })]
        #[test]
        fn a_queue_agrees_with_a_plain_list(
            holds_receives: bool,
            steps in prop::collection::vec((0..10, 0..5_u32, 0..5_u32, 0..4_usize), 0..900),
        ) {
            let (mut queue, mut list) = (Queue::default(), Vec::<(Key, u32)>::new());
            for (item, (action, source, tag, class)) in (0..).zip(steps) {
                let (exact, pattern) = (key(source, tag, 0), key(source, tag, class));
                // Phases that fill the queue alternate with phases that drain it.
                let (found, expected) = if action < if item / 150 % 2 == 0 { 8 } else { 1 } {
                    let key = if holds_receives { pattern } else { exact };
                    queue.push(key, item);
                    list.push((key, item));
                    continue;
                } else if action == 9 && !list.is_empty() {
                    let at = item as usize % list.len();
                    (queue.find_item(list[at].0, list[at].1), Some(at))
                } else if holds_receives {
                    (queue.find_receive(exact), list.iter().position(|held| held.0.accepts(exact)))
                } else {
                    (queue.find_send(pattern), list.iter().position(|held| pattern.accepts(held.0)))
                };
                let taken = found.map(|position| queue.remove(position));
                prop_assert_eq!(taken, expected.map(|position| list.remove(position).1));
            }
        }
    }
}
