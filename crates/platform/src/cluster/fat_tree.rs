//! A generalised fat tree with destination-mod-k routing.
//!
//! The nodes of a level form subtrees, each over a block of consecutive hosts. A node's position
//! is `subtree * width + column`. On a route, the column is the destination modulo the width.

use mpirage_base::Result;

use super::divisor::Divisor;
use super::shape::Level;
use super::{Blueprint, Walk, node_label};
use crate::link::{Bundle, Links};

/// The nodes of one level, and the cables that lead up from them.
#[derive(Clone, Debug)]
struct Tier {
    /// Hosts under one subtree.
    span: Divisor,
    /// Nodes at the top of one subtree.
    width: Divisor,
    children: Divisor,
    parents: Divisor,
    parallel: Divisor,
    first_node: u32,
    first_parent: u32,
    first_cable: u32,
}

impl Tier {
    #[inline]
    fn cable(&self, position: u32, parent: u32, parallel: u32) -> u32 {
        self.first_cable + (position * self.parents.value + parent) * self.parallel.value + parallel
    }

    /// The node above `position` through its parent number `parent`.
    #[inline]
    fn parent_node(&self, position: u32, parent: u32) -> u32 {
        let (subtree, column) = self.width.split(position);
        let row = self.children.split(subtree).0 * self.parents.value + parent;
        self.first_parent + row * self.width.value + column
    }
}

#[derive(Clone, Debug)]
pub(super) struct FatTree {
    tiers: Vec<Tier>,
    cables: Bundle,
    hosts: u32,
    nodes: u32,
    first_serial: u64,
}

impl FatTree {
    pub fn new(
        levels: &[Level],
        plan: &Blueprint,
        links: &mut Links,
        serial: &mut u64,
    ) -> Result<Self> {
        let hosts = plan.hosts.radical.len();
        let cable_count = count_cables(levels, hosts);
        // Past this check on the number of links, every count fits in 32 bits.
        let cables = plan.add_computed(links, plan.cable, cable_count)?;
        let (mut span, mut width, mut first_node, mut first_cable) = (1, 1, 0, 0);
        let mut tiers = Vec::new();
        for level in levels {
            let nodes = hosts / span * width;
            tiers.push(Tier {
                span: Divisor::new(span),
                width: Divisor::new(width),
                children: Divisor::new(level.children),
                parents: Divisor::new(level.parents),
                parallel: Divisor::new(level.cables),
                first_node,
                first_parent: first_node + nodes,
                first_cable,
            });
            first_node += nodes;
            first_cable += nodes * level.parents * level.cables;
            span *= level.children;
            width *= level.parents;
        }
        let first_serial = std::mem::replace(serial, *serial + cable_count);
        Ok(Self { tiers, cables, hosts, nodes: first_node + width, first_serial })
    }

    pub fn node_count(&self) -> u32 {
        self.nodes
    }

    #[inline]
    pub fn route(&self, from: u32, to: u32, walk: &mut Walk) {
        let (mut from_subtree, mut to_subtree) = (from, to);
        let (mut column, mut choices, mut height) = (0, to, 0);
        for tier in &self.tiers {
            let position = from_subtree * tier.width.value + column;
            let parent;
            (choices, parent) = tier.parents.split(choices);
            walk.limiter(tier.first_node + position);
            walk.cable(self.cables.up(tier.cable(
                position,
                parent,
                tier.parallel.split(choices).1,
            )));
            column += parent * tier.width.value;
            from_subtree = tier.children.split(from_subtree).0;
            to_subtree = tier.children.split(to_subtree).0;
            height += 1;
            if from_subtree == to_subtree {
                break;
            }
        }
        for tier in self.tiers[..height].iter().rev() {
            let parent;
            (parent, column) = tier.width.split(column);
            let position = tier.span.split(to).0 * tier.width.value + column;
            walk.cable(self.cables.down(tier.cable(position, parent, tier.parallel.split(from).1)));
            if walk.limiters.is_some() {
                walk.limiter(tier.parent_node(position, parent));
            }
        }
        walk.limiter(to);
    }

    pub fn cable_name(&self, cable: u32) -> String {
        let tier = &self.tiers[self.tiers.partition_point(|tier| tier.first_cable <= cable) - 1];
        let (position, parent) =
            tier.parents.split(tier.parallel.split(cable - tier.first_cable).0);
        let below = node_label(tier.first_node + position, self.hosts);
        let above = node_label(tier.parent_node(position, parent), self.hosts);
        format!("link_from_{below}_{above}_{}", self.first_serial + u64::from(cable))
    }
}

/// Saturates rather than overflows.
fn count_cables(levels: &[Level], hosts: u32) -> u64 {
    let (mut nodes, mut total) = (u64::from(hosts), 0u64);
    for level in levels {
        let joins = nodes.saturating_mul(level.parents.into());
        total = total.saturating_add(joins.saturating_mul(level.cables.into()));
        nodes = joins / u64::from(level.children);
    }
    total
}
