//! Finds the loops among a rank's failed polls and readings of the clock.
//!
//! Invariant: the lines that are written, read as a replay reads them on the same platform, make
//! exactly the calls that were added. A loop takes the same room however long it ran.

use std::hash::BuildHasher;
use std::ops::Range;

use rustc_hash::{FxBuildHasher, FxHashMap};

use super::Lines;
use crate::syntax::LOOP_LINES;
use crate::write::Words;

/// A shorter repetition may be part of a longer body, as in `test a, test a, test b`.
const CONVINCING_LINES: usize = 256;

/// The lines that are not written yet: any that do not repeat, then a body, then `repeated` lines
/// that go round that body again. Once those are convincing, they are only counted.
#[derive(Default)]
pub struct Polls {
    text: Vec<u8>,
    /// Of each line in `text`.
    ends: Vec<usize>,
    /// The last line with each hash.
    latest: FxHashMap<u64, usize>,
    body: Range<usize>,
    repeated: u64,
    /// The poll that succeeded is not among the lines.
    stands_apart: bool,
}

impl Polls {
    fn lines(&self, lines: Range<usize>) -> &[u8] {
        let start = |line: usize| line.checked_sub(1).map_or(0, |before| self.ends[before]);
        &self.text[start(lines.start)..start(lines.end)]
    }

    /// The line of the body that would come next.
    fn next(&self) -> usize {
        self.body.start + (self.repeated % self.body.len() as u64) as usize
    }

    fn continues(&self, line: &[u8]) -> bool {
        !self.body.is_empty() && self.lines(self.next()..self.next() + 1) == line
    }

    fn is_convincing(&self) -> bool {
        self.repeated >= self.body.len().max(CONVINCING_LINES) as u64
    }

    /// Takes a poll that failed, or a reading of the clock.
    pub fn add(&mut self, line: &[u8], lines: &mut Lines<'_>) {
        // Bounds the memory of polls that come in no order.
        let room = (4 * CONVINCING_LINES + 8 * self.latest.len()).min(2 * LOOP_LINES as usize);
        let is_full = self.ends.len() >= room;
        if !self.continues(line) && (self.is_convincing() || is_full) {
            self.flush(lines);
        }
        self.push(line);
    }

    /// Takes the poll that succeeded, as it would read had it failed. [`Self::conclude`] follows.
    pub fn add_last(&mut self, line: &[u8]) {
        self.stands_apart = self.ends.is_empty() || self.is_convincing() && !self.continues(line);
        if !self.stands_apart {
            self.push(line);
        }
    }

    fn push(&mut self, line: &[u8]) {
        if self.is_convincing() {
            self.repeated += 1;
            return;
        }
        let (index, continues) = (self.ends.len(), self.continues(line));
        let earlier = self.latest.insert(FxBuildHasher.hash_one(line), index);
        if continues {
            self.repeated += 1;
        } else {
            let is_near = |&earlier: &usize| index - earlier <= LOOP_LINES as usize;
            let is_same = |&earlier: &usize| self.lines(earlier..earlier + 1) == line;
            (self.body, self.repeated) = match earlier.filter(is_near).filter(is_same) {
                Some(earlier) => (earlier..index, 1),
                None => (0..0, 0),
            };
        }
        self.text.extend_from_slice(line);
        self.ends.push(self.text.len());
    }

    /// Writes a loop that ends when `success` does.
    pub fn conclude(&mut self, success: &[u8], lines: &mut Lines<'_>) {
        if self.stands_apart {
            self.flush(lines);
            return lines.append(success);
        }
        if self.body.is_empty() {
            lines.append(self.lines(0..self.ends.len() - 1));
            lines.append(success);
            return self.clear();
        }
        self.repeated -= 1;
        lines.append(self.lines(0..self.body.start));
        // A poll that stands alone is repeated anyway.
        if self.body.len() > 1 {
            self.write_head(None, lines);
        }
        lines.append(self.lines(self.body.start..self.next()));
        lines.append(success);
        lines.append(self.lines(self.next() + 1..self.body.end));
        self.clear();
    }

    /// Writes what no success has ended.
    #[inline]
    pub fn flush(&mut self, lines: &mut Lines<'_>) {
        if self.ends.is_empty() {
            return;
        }
        match self.repeated.checked_div(self.body.len() as u64) {
            None | Some(0) => lines.append(&self.text),
            Some(repeats) => {
                lines.append(self.lines(0..self.body.start));
                self.write_head(Some(repeats + 1), lines);
                lines.append(self.lines(self.body.clone()));
                lines.append(self.lines(self.body.start..self.next()));
            }
        }
        self.clear();
    }

    fn write_head(&self, rounds: Option<u64>, lines: &mut Lines<'_>) {
        let mut head = Vec::new();
        head.number(lines.rank.0).text(" loop").field(self.body.len() as u64);
        rounds.into_iter().for_each(|rounds| _ = head.field(rounds));
        lines.append(head.text("\n"));
    }

    fn clear(&mut self) {
        self.text.clear();
        self.ends.clear();
        self.latest.clear();
        (self.body, self.repeated) = (0..0, 0);
    }
}

#[cfg(test)]
mod tests {
    use mpirage_mpi::WorldRank;
    use proptest::prelude::*;

    use super::*;
    use crate::write::Draft;

    /// Each letter is a failed poll. A capital at the end is one that succeeds.
    fn fold(calls: &str) -> String {
        let (mut draft, mut polls) = (Draft::new(&std::env::temp_dir(), 1), Polls::default());
        let lines = &mut Lines { draft: &mut draft, rank: WorldRank(0) };
        for call in calls.bytes() {
            if call.is_ascii_lowercase() {
                polls.add(&[call, b'\n'], lines);
            } else {
                polls.add_last(&[call.to_ascii_lowercase(), b'\n']);
                polls.conclude(&[call, b'\n'], lines);
            }
        }
        polls.flush(lines);
        let mut text = Vec::new();
        draft.copy(0, |piece| std::io::Write::write_all(&mut text, piece)).unwrap();
        String::from_utf8(text).unwrap().replace("0 loop", "loop").replace('\n', ";")
    }

    #[test]
    fn a_loop_is_written_once_however_long_it_ran() {
        for rounds in [3, 50, 10_000] {
            assert_eq!(fold(&("a".repeat(rounds) + "A")), "A;");
            assert_eq!(fold(&format!("w{}aB", "abc".repeat(rounds))), "w;loop 3;a;B;c;");
            assert_eq!(fold(&("ab".repeat(rounds) + "a")), format!("loop 2 {rounds};a;b;a;"));
            assert!(fold(&("wawb".repeat(rounds) + "wA")).len() < 24);
            assert!(fold(&("aab".repeat(rounds) + "aaB")).len() < 24);
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..Default::default() })]
        #[test]
        fn counted_loops_unfold_to_the_calls(
            parts in prop::collection::vec(("[abc]{1,5}", 1..400_usize), 1..4)
        ) {
            let calls: String = parts.iter().map(|(body, rounds)| body.repeat(*rounds)).collect();
            let (folded, mut unfolded) = (fold(&calls), String::new());
            let mut lines = folded.split(';');
            while let Some(line) = lines.next() {
                let counts: Vec<usize> = line.split(' ').flat_map(str::parse).collect();
                unfolded += &match counts[..] {
                    [len, rounds] => lines.by_ref().take(len).collect::<String>().repeat(rounds),
                    _ => line.into(),
                };
            }
            prop_assert_eq!(unfolded, calls);
        }
    }
}
