//! Zones: the tree that hosts and routers live in, and what each knows of routes.

mod graph;
mod star;

use std::sync::Arc;

use rustc_hash::FxHashMap;

pub(crate) use self::graph::{Graph, TieBreak};
pub(crate) use self::star::{Spokes, Star};
use crate::cluster::Cluster;
use crate::{HostId, LinkId};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct ZoneId(pub u32);

impl ZoneId {
    /// The zone that `<platform>` itself is, with Full routing.
    pub const ROOT: Self = Self(0);

    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// Anything that a route can start or end at.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Node {
    Host(HostId),
    Router(u32),
    Zone(ZoneId),
}

#[derive(Clone, Debug)]
pub(crate) struct Router {
    pub name: String,
    pub zone: ZoneId,
}

/// A declared route in one direction.
#[derive(Clone, Debug)]
pub(crate) struct Edge {
    /// Where the links start and end: the route's own ends or, for a zone, a gateway inside it.
    pub ends: [Node; 2],
    pub links: Box<[LinkId]>,
}

/// By source and destination.
pub(crate) type Edges = FxHashMap<[Node; 2], Edge>;

#[derive(Clone, Debug)]
pub(crate) enum Routing {
    None,
    Full,
    Shortest(Arc<Graph>),
    Star(Star),
    Cluster(Cluster),
}

#[derive(Clone, Debug)]
pub(crate) struct Zone {
    pub name: String,
    pub line: u64,
    /// The root is its own parent.
    pub parent: ZoneId,
    pub depth: u32,
    pub routing: Routing,
    pub routes: Edges,
    pub bypasses: Edges,
}
