//! The places of a program: one MPI function at one call site, with the compute just before it.

use std::fmt::{self, Display};
use std::rc::Rc;

use mpirage_base::Seconds;
use mpirage_mpi::{Site, Sites, SourceLine};
use rustc_hash::FxHashMap;

use crate::split::{Split, add_to};

/// What stands for the call after a rank's last burst.
pub const END: &str = "the end";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct PlaceId(pub u32);

/// Times are summed over the ranks.
#[derive(Clone, Default)]
pub struct Tally {
    pub calls: u64,
    pub split: Split,
    /// Of the critical path.
    pub critical: Seconds,
    /// The waiting that its compute is at the root of.
    pub caused: Seconds,
}

impl Tally {
    pub fn add(&mut self, other: &Self) {
        self.calls += other.calls;
        add_to(&mut self.split, &other.split);
        self.critical += other.critical;
        self.caused += other.caused;
    }
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Name {
    pub function: &'static str,
    pub source: Option<Rc<SourceLine>>,
}

impl Name {
    /// Such as `heat.c:54`, or the calling function's name if there is no debug information.
    pub fn site(&self) -> Option<String> {
        let source = self.source.as_ref()?;
        let file = source.file.rsplit('/').next().unwrap_or_default();
        Some(if source.line > 0 {
            format!("{file}:{}", source.line)
        } else {
            source.function.clone()
        })
    }
}

impl Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let has_line = self.source.as_ref().is_some_and(|source| source.line > 0);
        f.write_str(self.function)?;
        self.site()
            .map_or(Ok(()), |site| write!(f, " {} {site}", if has_line { "at" } else { "in" }))
    }
}

#[derive(Default)]
pub struct Places {
    /// By the address of the function's name, which is quicker to hash than its text.
    ids: FxHashMap<(usize, usize, Site), PlaceId>,
    places: Vec<(&'static str, Site, Tally)>,
}

impl Places {
    #[inline]
    pub fn find(&mut self, function: &'static str, site: Site) -> PlaceId {
        *self.ids.entry((function.as_ptr().addr(), function.len(), site)).or_insert_with(|| {
            self.places.push((function, site, Tally::default()));
            PlaceId(self.places.len() as u32 - 1)
        })
    }

    #[inline]
    pub fn tally(&mut self, id: PlaceId) -> &mut Tally {
        &mut self.places[id.0 as usize].2
    }

    /// Places that turn out to be one line of the source become one.
    pub fn locate(self, sites: Option<&dyn Sites>) -> Located {
        let (mut located, mut indexes) = (Located::default(), FxHashMap::default());
        for (function, site, tally) in self.places {
            let sites = sites.filter(|_| site != Site::UNKNOWN);
            let name = Name { function, source: sites.and_then(|sites| sites.locate(site)) };
            let index = *indexes.entry(name).or_insert_with_key(|name| {
                located.places.push((name.clone(), Tally::default()));
                located.places.len() - 1
            });
            located.places[index].1.add(&tally);
            located.indexes.push(index);
        }
        located
    }
}

#[derive(Default)]
pub struct Located {
    pub places: Vec<(Name, Tally)>,
    /// Into `places`, by id.
    indexes: Vec<usize>,
}

impl Located {
    pub fn index(&self, id: PlaceId) -> usize {
        self.indexes[id.0 as usize]
    }

    pub fn name(&self, id: PlaceId) -> &Name {
        &self.places[self.index(id)].0
    }
}
