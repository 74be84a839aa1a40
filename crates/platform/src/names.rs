//! Names of hosts and links, and the way back from a name to an id.
//!
//! Invariant: the names of a series are never listed. A lookup cuts the number out of the name.

use std::collections::BTreeMap;
use std::sync::Arc;

use mpirage_base::limits::NAME_BYTES;
use rustc_hash::FxHashMap;

use crate::radical::{Radical, Span};

/// Names such as `node-0.org`, `node-1.org`.
#[derive(Clone, Debug)]
pub(crate) struct Series {
    pub prefix: String,
    pub radical: Arc<Radical>,
    pub suffix: String,
}

impl Series {
    pub fn name(&self, index: u32) -> String {
        format!("{}{}{}", self.prefix, self.radical.number(index), self.suffix)
    }

    /// The same numbers between other words.
    pub fn renamed(&self, prefix: String, suffix: impl Into<String>) -> Self {
        Self { prefix, radical: self.radical.clone(), suffix: suffix.into() }
    }
}

#[derive(Clone, Debug)]
pub(crate) enum Names {
    One(String),
    Series(Series),
}

impl Names {
    pub fn len(&self) -> u32 {
        match self {
            Self::One(_) => 1,
            Self::Series(series) => series.radical.len(),
        }
    }

    pub fn name(&self, index: u32) -> String {
        match self {
            Self::One(name) => name.clone(),
            Self::Series(series) => series.name(index),
        }
    }

    /// Applies `change` to all that is not a number, told whether it is the end of the name.
    pub fn map(&self, change: impl Fn(&str, bool) -> String) -> Self {
        match self {
            Self::One(name) => Self::One(change(name, true)),
            Self::Series(series) => Self::Series(
                series.renamed(change(&series.prefix, false), change(&series.suffix, true)),
            ),
        }
    }
}

/// The ids of the numbers in `span` are `first_id`, then one every `stride`.
#[derive(Clone, Copy, Debug)]
struct Numbered {
    span: Span,
    first_id: u32,
    stride: u32,
}

/// By the first number of each span.
type Spans = BTreeMap<u32, Numbered>;

#[derive(Clone, Debug, Default)]
pub(crate) struct NameIndex {
    single: FxHashMap<String, u32>,
    /// By prefix, then by suffix.
    series: FxHashMap<String, FxHashMap<String, Spans>>,
}

impl NameIndex {
    /// Fails with a name that is taken. [`Self::clash`] finds the repeats that this cannot see.
    pub fn insert(&mut self, names: &Names, first_id: u32, stride: u32) -> Result<(), String> {
        match names {
            Names::One(name) if self.find(name).is_some() => return Err(name.clone()),
            Names::One(name) => drop(self.single.insert(name.clone(), first_id)),
            Names::Series(series) => {
                let by_suffix = self.series.entry(series.prefix.clone()).or_default();
                let spans = by_suffix.entry(series.suffix.clone()).or_default();
                for &span in series.radical.spans() {
                    if let Some(taken) = overlap(spans, span.first, span.last) {
                        let number = taken.span.first.max(span.first);
                        return Err(series.name(span.index + (number - span.first)));
                    }
                    let first_id = first_id + span.index * stride;
                    spans.insert(span.first, Numbered { span, first_id, stride });
                }
            }
        }
        Ok(())
    }

    pub fn find(&self, name: &str) -> Option<u32> {
        self.matches(name).next()
    }

    /// A name that two ids have, as `n1` + `0` and `n` + `10` do, and the later of these ids.
    pub fn clash(&self) -> Option<(String, u32)> {
        if self.series.is_empty() {
            return None;
        }
        let shared = self.samples().filter(|name| self.matches(name).nth(1).is_some());
        shared.filter_map(|name| self.matches(&name).max().map(|id| (name, id))).min()
    }

    /// The names that `name` may be a misspelling of, sorted.
    pub fn candidates(&self, name: &str) -> Vec<String> {
        let mut names: Vec<_> = self.samples().collect();
        let numbers = name.split(|letter: char| !letter.is_ascii_digit()).flat_map(str::parse);
        for number in numbers.take(4) {
            let holders = self.all_series().filter(|it| overlap(it.2, number, number).is_some());
            names.extend(holders.map(|(prefix, suffix, _)| format!("{prefix}{number}{suffix}")));
        }
        names.sort_unstable();
        names
    }

    fn all_series(&self) -> impl Iterator<Item = (&String, &String, &Spans)> {
        self.series.iter().flat_map(|(prefix, by_suffix)| {
            by_suffix.iter().map(move |(suffix, spans)| (prefix, suffix, spans))
        })
    }

    /// Every single name, and both ends of each stretch of numbers of one length.
    fn samples(&self) -> impl Iterator<Item = String> {
        let ends = self.all_series().flat_map(|(prefix, suffix, spans)| {
            let pieces = spans.values().flat_map(|numbered| numbered.span.by_digit_count());
            let numbers = pieces.flat_map(|span| [span.first, span.last]);
            numbers.map(move |number| format!("{prefix}{number}{suffix}"))
        });
        self.single.keys().cloned().chain(ends)
    }

    fn matches(&self, name: &str) -> impl Iterator<Item = u32> {
        let is_digit = |at: &usize| name.as_bytes().get(*at).is_some_and(u8::is_ascii_digit);
        let starts = (0..name.len().min(2 * NAME_BYTES)).filter(is_digit);
        let numbered = starts.filter_map(|start| Some((start, self.series.get(&name[..start])?)));
        let ids = numbered.flat_map(move |(start, by_suffix)| {
            let longest = if name.as_bytes()[start] == b'0' { 1 } else { 10 };
            (start..start + longest).take_while(is_digit).filter_map(move |last| {
                let number = name[start..=last].parse().ok()?;
                let found = overlap(by_suffix.get(&name[last + 1..])?, number, number)?;
                Some(found.first_id + (number - found.span.first) * found.stride)
            })
        });
        self.single.get(name).copied().into_iter().chain(ids)
    }
}

fn overlap(spans: &Spans, first: u32, last: u32) -> Option<&Numbered> {
    let (_, numbered) = spans.range(..=last).next_back()?;
    (numbered.span.last >= first).then_some(numbered)
}
