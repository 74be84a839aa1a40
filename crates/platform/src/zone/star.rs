//! Cluster and Vivaldi zones: each host has a link up and a link down, around an optional backbone.

use std::collections::BTreeMap;

use mpirage_base::Seconds;
use rustc_hash::FxHashMap;

use super::Node;
use crate::{HostId, LinkId};

/// The links of `count` consecutive hosts. Those of each host lie two ids after the previous ones.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Spokes {
    pub count: u32,
    pub up: LinkId,
    pub down: LinkId,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Star {
    /// By first host.
    pub spokes: BTreeMap<HostId, Spokes>,
    pub backbone: Option<LinkId>,
    /// In a Vivaldi zone, the place of each member, in milliseconds.
    pub coordinates: Option<FxHashMap<Node, [f64; 3]>>,
}

impl Star {
    /// The links up from a member and down to it.
    pub fn spoke(&self, node: Node) -> Option<[LinkId; 2]> {
        let Node::Host(host) = node else { return None };
        let (first, spokes) = self.spokes.range(..=host).next_back()?;
        let index = host.0 - first.0;
        (index < spokes.count).then(|| [spokes.up, spokes.down].map(|it| LinkId(it.0 + 2 * index)))
    }

    /// No link comes twice.
    pub fn links(&self, from: Node, to: Node) -> impl Iterator<Item = LinkId> {
        let (up, down) = (self.spoke(from).map(|it| it[0]), self.spoke(to).map(|it| it[1]));
        let backbone = self.backbone.filter(|&link| up.or(down).is_some() && up != Some(link));
        let down = down.filter(|&link| ![up, backbone].contains(&Some(link)));
        [up, backbone, down].into_iter().flatten()
    }

    /// The latency that coordinates add. Fails with the end that has none.
    pub fn distance(&self, from: Node, to: Node) -> Result<Seconds, Node> {
        let Some(places) = &self.coordinates else { return Ok(Seconds::ZERO) };
        let (a, b) = (places.get(&from).ok_or(from)?, places.get(&to).ok_or(to)?);
        let planar = ((a[0] - b[0]).powi(2) + (a[1] - b[1]).powi(2)).sqrt();
        Ok(Seconds((planar + a[2].abs() + b[2].abs()) / 1000.0))
    }
}
