//! What a rank spends its time on.

use enum_map::{Enum, EnumMap};
use mpirage_base::Seconds;
use serde::Serialize;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Enum, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum State {
    #[default]
    Compute,
    /// Blocked, although its partners have done their part.
    Transfer,
    LateSender,
    LateReceiver,
    /// Until the last rank that it depends on enters the call.
    Collective,
    Lock,
    /// In tests and probes that fail.
    Polling,
    /// The library's own cost.
    Overhead,
    Storage,
    Sleep,
}

/// States as the pictures tell them apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Enum)]
pub enum Class {
    Compute,
    Transfer,
    Waiting,
    Other,
}

pub type Split = EnumMap<State, Seconds>;

impl Class {
    /// Also that of its colour in the style sheet.
    pub fn name(self) -> &'static str {
        match self {
            Self::Compute => "compute",
            Self::Transfer => "transfer",
            Self::Waiting => "waiting",
            Self::Other => "other",
        }
    }
}

impl State {
    pub fn class(self) -> Class {
        match self {
            Self::Compute => Class::Compute,
            Self::Transfer => Class::Transfer,
            Self::LateSender | Self::LateReceiver | Self::Collective => Class::Waiting,
            Self::Lock | Self::Polling => Class::Waiting,
            Self::Overhead | Self::Storage | Self::Sleep => Class::Other,
        }
    }

    pub fn label(self) -> &'static str {
        match self {
            Self::Compute => "compute",
            Self::Transfer => "transfer",
            Self::LateSender => "waiting for a late sender",
            Self::LateReceiver => "waiting for a late receiver",
            Self::Collective => "waiting in a collective",
            Self::Lock => "waiting for a lock",
            Self::Polling => "polling in vain",
            Self::Overhead => "MPI overhead",
            Self::Storage => "file access",
            Self::Sleep => "sleeping",
        }
    }
}

pub fn by_class(split: &Split) -> EnumMap<Class, Seconds> {
    let mut classes = EnumMap::<Class, Seconds>::default();
    split.iter().for_each(|(state, &time)| classes[state.class()] += time);
    classes
}

/// The time outside MPI, which the POP efficiencies count as useful.
pub fn useful(split: &Split) -> Seconds {
    split[State::Compute] + split[State::Sleep]
}

pub fn add_to<K: Enum>(sum: &mut EnumMap<K, Seconds>, term: &EnumMap<K, Seconds>) {
    sum.values_mut().zip(term.values()).for_each(|(sum, &term)| *sum += term);
}

/// 0 of nothing.
pub fn share(part: Seconds, whole: Seconds) -> f64 {
    if whole > Seconds::ZERO { part.0 / whole.0 } else { 0.0 }
}

/// The indexes below `count` with the largest positive keys, largest first; ties go to the lower.
pub fn largest(count: usize, most: usize, key: impl Fn(usize) -> f64) -> Vec<usize> {
    let mut keyed: Vec<_> =
        (0..count).map(|index| (key(index), index)).filter(|&(key, _)| key > 0.0).collect();
    let order = |a: &(f64, usize), b: &(f64, usize)| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1));
    if keyed.len() > most {
        keyed.select_nth_unstable_by(most, order);
        keyed.truncate(most);
    }
    keyed.sort_unstable_by(order);
    keyed.into_iter().map(|(_, index)| index).collect()
}
