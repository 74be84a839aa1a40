//! Which host runs each rank.
//!
//! Invariant: the cost follows the ranks, not the hosts. Names are sorted lazily, by merging
//! stretches of a cluster that are in order already.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::iter::{from_fn, repeat_n};
use std::ops::Range;

use crate::names::Names;
use crate::{HostId, Hostfile, Platform};

/// Which host runs each rank. Every order starts again when it runs out of slots.
#[derive(Clone, Debug)]
pub enum Placement {
    /// Hosts fill core by core, in natural order: by name, with `n2` before `n10`.
    ByCore,
    /// One rank a host, sorted by name as bytes: what `smpirun` does.
    ByName,
    /// This many ranks on each host, in natural order.
    InBlocks(u32),
    Hostfile(Hostfile),
}

impl Placement {
    /// How many ranks fit before the order starts again: the default rank count.
    pub fn slots(&self, platform: &Platform) -> u64 {
        match self {
            Self::ByCore => platform.core_count(),
            Self::ByName => platform.host_count() as u64,
            Self::InBlocks(block) => platform.host_count() as u64 * u64::from(*block),
            Self::Hostfile(file) => file.0.iter().map(|&(_, slots)| u64::from(slots)).sum(),
        }
    }

    /// The host of each rank.
    pub fn place(&self, platform: &Platform, ranks: u32) -> Vec<HostId> {
        match self {
            Self::ByCore => {
                let hosts = sorted(platform, natural_key);
                fill(hosts.map(|host| (host, platform.host(host).cores)), ranks)
            }
            Self::ByName => fill(sorted(platform, String::into_bytes).map(|host| (host, 1)), ranks),
            Self::InBlocks(block) => {
                fill(sorted(platform, natural_key).map(|host| (host, *block)), ranks)
            }
            Self::Hostfile(file) => fill(file.0.iter().copied(), ranks),
        }
    }
}

fn fill(slots: impl Iterator<Item = (HostId, u32)>, ranks: u32) -> Vec<HostId> {
    let ranks = ranks as usize;
    let mut hosts = Vec::with_capacity(ranks);
    hosts.extend(slots.flat_map(|(host, count)| repeat_n(host, count as usize)).take(ranks));
    while hosts.len() < ranks {
        hosts.extend_from_within(..hosts.len().min(ranks - hosts.len()));
    }
    hosts
}

fn sorted(platform: &Platform, key: fn(String) -> Vec<u8>) -> impl Iterator<Item = HostId> {
    let entry = move |ids: Range<u32>| {
        Reverse((key(platform.host_name(HostId(ids.start))), ids.start, ids.end))
    };
    let mut heads: BinaryHeap<_> = stretches(platform).into_iter().map(entry).collect();
    from_fn(move || {
        let Reverse((_, host, end)) = heads.pop()?;
        if host + 1 < end {
            // The last stretch needs no comparing, so no names.
            let last = Reverse((Vec::new(), host + 1, end));
            heads.push(if heads.is_empty() { last } else { entry(host + 1..end) });
        }
        Some(HostId(host))
    })
}

/// Ranges of ids whose names differ only in a rising number of one length.
fn stretches(platform: &Platform) -> Vec<Range<u32>> {
    let mut stretches = Vec::new();
    for run in &platform.hosts.runs {
        let first = run.first.0;
        match &run.names {
            Names::One(_) => stretches.push(first..first + 1),
            Names::Series(series) => {
                let spans = series.radical.spans().iter().flat_map(|span| span.by_digit_count());
                stretches.extend(spans.map(|it| first + it.index..first + it.index + it.len()));
            }
        }
    }
    stretches
}

/// Puts its length before each number, so that comparing bytes compares the numbers.
fn natural_key(name: String) -> Vec<u8> {
    let mut key = Vec::with_capacity(name.len() + 8);
    for chunk in name.as_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit()) {
        let zeros = chunk.iter().take_while(|&&byte| byte == b'0').count();
        if chunk[0].is_ascii_digit() {
            key.push(b'0');
            key.extend(((chunk.len() - zeros) as u16).to_be_bytes());
        }
        key.extend(&chunk[zeros..]);
    }
    key
}
