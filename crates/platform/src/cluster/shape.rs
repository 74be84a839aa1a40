//! The `topology` and `topo_parameters` of a cluster.

use std::fmt::{self, Display};

use mpirage_base::{Diagnostic, Result};

use crate::text::excerpt;

/// Levels of a fat tree, or dimensions of a torus.
const MOST_LEVELS: usize = 32;

/// How the nodes of one level of a fat tree join those above them.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Level {
    pub children: u32,
    pub parents: u32,
    pub cables: u32,
}

/// `count` parts, of which any two are joined by `cables` cables.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Mesh {
    pub count: u32,
    pub cables: u32,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct DragonflySizes {
    pub groups: Mesh,
    pub chassis: Mesh,
    pub routers: Mesh,
    pub hosts_per_router: u32,
}

#[derive(Clone, Debug)]
pub(crate) enum Shape {
    Flat,
    Torus(Vec<u32>),
    FatTree(Vec<Level>),
    Dragonfly(DragonflySizes),
}

impl Shape {
    pub fn torus(text: &str) -> Result<Self> {
        match lists(text).as_deref() {
            Some([sizes]) => Ok(Self::Torus(sizes.clone())),
            _ => Err(malformed(text, "torus", "the size of each dimension, as in `3,2,2`")),
        }
    }

    pub fn fat_tree(text: &str) -> Result<Self> {
        if let Some([height, children, parents, cables]) = lists(text).as_deref()
            && [children, parents, cables].iter().all(|list| height == &[list.len() as u32])
        {
            let level =
                |at| Level { children: children[at], parents: parents[at], cables: cables[at] };
            return Ok(Self::FatTree((0..children.len()).map(level).collect()));
        }
        let form = "`levels;children;parents;cables`, with a number for each level in the last \
                    three, as in `2;4,4;1,2;1,2`";
        Err(malformed(text, "fat tree", form))
    }

    pub fn dragonfly(text: &str) -> Result<Self> {
        let lists = lists(text).unwrap_or_default();
        let lists: Vec<&[u32]> = lists.iter().map(Vec::as_slice).collect();
        let [&[groups, blue], &[chassis, black], &[routers, green], &[hosts]] = lists[..] else {
            let form = "`groups,cables;chassis,cables;routers,cables;hosts`, as in `3,4;4,3;5,1;2`";
            return Err(malformed(text, "dragonfly", form));
        };
        if groups > routers {
            let cause = format!("{groups} groups need {groups} routers a chassis, not {routers}");
            return Err(Diagnostic::new(cause)
                .help("router i leads to group i: use fewer groups, or more routers"));
        }
        Ok(Self::Dragonfly(DragonflySizes {
            groups: Mesh { count: groups, cables: blue },
            chassis: Mesh { count: chassis, cables: black },
            routers: Mesh { count: routers, cables: green },
            hosts_per_router: hosts,
        }))
    }

    /// `None` if any number of hosts fits.
    pub fn host_count(&self) -> Option<u64> {
        let factors = match self {
            Self::Flat => return None,
            Self::Torus(sizes) => sizes.clone(),
            Self::FatTree(levels) => levels.iter().map(|level| level.children).collect(),
            Self::Dragonfly(it) => {
                vec![it.groups.count, it.chassis.count, it.routers.count, it.hosts_per_router]
            }
        };
        Some(factors.into_iter().map(u64::from).fold(1, u64::saturating_mul))
    }
}

impl Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let times = |sizes: &[u32]| sizes.iter().map(u32::to_string).collect::<Vec<_>>().join("x");
        match self {
            Self::Flat => write!(f, "flat cluster"),
            Self::Torus(sizes) => write!(f, "{} torus", times(sizes)),
            Self::FatTree(levels) => {
                let children: Vec<_> = levels.iter().map(|level| level.children).collect();
                write!(f, "{}-level fat tree ({})", levels.len(), times(&children))
            }
            Self::Dragonfly(it) => {
                let sizes = [it.groups.count, it.chassis.count, it.routers.count];
                write!(f, "dragonfly ({} routers)", times(&sizes))
            }
        }
    }
}

/// Lists of positive numbers, as in `2;4,4`.
fn lists(text: &str) -> Option<Vec<Vec<u32>>> {
    let positive = |word: &str| word.trim().parse().ok().filter(|&number| number > 0);
    let list = |part: &str| {
        let numbers: Vec<_> = part.split(',').map(positive).collect::<Option<_>>()?;
        (numbers.len() <= MOST_LEVELS).then_some(numbers)
    };
    text.trim().trim_end_matches(';').split(';').map(list).collect()
}

fn malformed(text: &str, kind: &str, form: &str) -> Diagnostic {
    Diagnostic::new(format!("`{}` does not describe a {kind}", excerpt(text)))
        .help(format!("give {form}; numbers are positive, and at most {MOST_LEVELS} to a list"))
}
