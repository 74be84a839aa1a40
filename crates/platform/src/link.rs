//! Links, stored as runs of identical ones.

use mpirage_base::limits::LINKS;
use mpirage_base::{Bandwidth, Diagnostic, Result, Seconds};

use crate::host::declared_twice;
use crate::names::{NameIndex, Names};
use crate::zone::ZoneId;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct LinkId(pub u32);

impl LinkId {
    /// The link of hosts that have no route to themselves.
    pub(crate) const LOOPBACK: Self = Self(0);

    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// A split-duplex link is two shared links.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sharing {
    Shared,
    Fatpipe,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Link {
    pub bandwidth: Bandwidth,
    pub latency: Seconds,
    pub sharing: Sharing,
}

/// What a link stands for, which decides what a sweep does to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    /// `width` cables side by side, with their bandwidths added up.
    Cable {
        width: u32,
    },
    Limiter,
    Loopback,
}

/// A link, or if `split` one for each direction.
#[derive(Clone, Copy, Debug)]
pub(crate) struct LinkKind {
    pub link: Link,
    pub role: Role,
    pub split: bool,
}

impl LinkKind {
    pub fn cable(bandwidth: Bandwidth, latency: Seconds) -> Self {
        let link = Link { bandwidth, latency, sharing: Sharing::Shared };
        Self { link, role: Role::Cable { width: 1 }, split: false }
    }

    pub fn loopback(bandwidth: Bandwidth, latency: Seconds) -> Self {
        let link = Link { bandwidth, latency, sharing: Sharing::Fatpipe };
        Self { link, role: Role::Loopback, split: false }
    }

    pub fn limiter(bandwidth: Bandwidth) -> Self {
        Self { role: Role::Limiter, ..Self::cable(bandwidth, Seconds::ZERO) }
    }

    pub fn widened(self, width: u32) -> Self {
        let link = Link { bandwidth: self.link.bandwidth * f64::from(width), ..self.link };
        Self { link, role: Role::Cable { width }, ..self }
    }
}

#[derive(Clone, Debug)]
pub(crate) enum LinkNames {
    Listed(Names),
    /// The cluster in this zone works them out.
    Computed(ZoneId),
}

#[derive(Clone, Debug)]
pub(crate) struct LinkRun {
    pub kind: LinkKind,
    pub names: LinkNames,
}

/// A handle on a run, for computed routes. The two directions of a link have adjacent ids.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Bundle {
    first: u32,
    /// 1 if each direction has its own link, else 0.
    split: u32,
    run: u32,
}

impl Bundle {
    #[inline]
    pub fn up(self, index: u32) -> LinkId {
        LinkId(self.first + (index << self.split))
    }

    #[inline]
    pub fn down(self, index: u32) -> LinkId {
        LinkId(self.up(index).0 + self.split)
    }

    /// The inverse of `up` and `down`, for links from this bundle on.
    pub fn index_of(self, link: LinkId) -> Option<u32> {
        Some(link.0.checked_sub(self.first)? >> self.split)
    }

    /// What the name of one of its links ends with.
    pub fn direction(self, link: LinkId) -> &'static str {
        if self.split == 0 { "" } else { DIRECTIONS[(link.0 - self.first) as usize % 2] }
    }
}

pub(crate) const DIRECTIONS: [&str; 2] = ["_UP", "_DOWN"];

#[derive(Clone, Debug, Default)]
pub(crate) struct Links {
    /// The first id of each run, apart from `runs` so that a search stays in the cache.
    firsts: Vec<u32>,
    pub runs: Vec<LinkRun>,
    pub index: NameIndex,
    pub count: u32,
}

impl Links {
    /// Adds links that routes can name.
    pub fn add(&mut self, kind: LinkKind, names: Names) -> Result<Bundle> {
        let bundle = self.add_run(kind, names.len().into(), LinkNames::Listed(names.clone()))?;
        let endings = if kind.split { &DIRECTIONS[..] } else { &[""] };
        for (first, ending) in (bundle.first..).zip(endings) {
            let names = names.map(|part, last| [part, if last { ending } else { "" }].concat());
            let stride = endings.len() as u32;
            self.index.insert(&names, first, stride).map_err(|name| declared_twice(&name))?;
        }
        Ok(bundle)
    }

    pub fn add_run(&mut self, kind: LinkKind, count: u64, names: LinkNames) -> Result<Bundle> {
        let ids = count.saturating_mul(1 + u64::from(kind.split));
        if ids > u64::from(LINKS - self.count) {
            let cause = format!("this platform goes past the limit of {LINKS} links");
            return Err(Diagnostic::new(cause).help("use fewer hosts, switches or cables"));
        }
        if !kind.link.bandwidth.0.is_finite() {
            return Err(Diagnostic::new("this bandwidth is too large").help("check its unit"));
        }
        self.firsts.push(self.count);
        self.runs.push(LinkRun { kind, names });
        self.count += ids as u32;
        Ok(self.bundle(self.runs.len() - 1))
    }

    #[inline]
    pub fn position(&self, link: LinkId) -> usize {
        self.firsts.partition_point(|&first| first <= link.0) - 1
    }

    #[inline]
    pub fn get(&self, link: LinkId) -> Link {
        self.runs[self.position(link)].kind.link
    }

    #[inline]
    pub fn latency(&self, bundle: Bundle) -> Seconds {
        self.runs[bundle.run as usize].kind.link.latency
    }

    pub fn bundle(&self, run: usize) -> Bundle {
        Bundle { first: self.firsts[run], split: self.runs[run].kind.split.into(), run: run as u32 }
    }

    /// How many ids each run holds.
    pub fn sizes(&self) -> impl Iterator<Item = u32> {
        let ends = self.firsts.iter().skip(1).chain([&self.count]);
        ends.zip(&self.firsts).map(|(end, first)| end - first)
    }
}
