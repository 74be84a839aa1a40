//! Hosts around one switch, whose capacity is the backbone's if there is one.

use mpirage_base::Result;

use super::{Blueprint, Walk};
use crate::link::{Bundle, Links};
use crate::names::Names;

#[derive(Clone, Debug)]
pub(super) struct Flat {
    cables: Bundle,
    backbone: Option<Bundle>,
}

impl Flat {
    pub fn new(plan: &Blueprint, links: &mut Links) -> Result<Self> {
        let cables = plan.add_per_host(links, plan.cable, "")?;
        let name = Names::One(format!("{}_backbone", plan.id));
        let backbone = plan.backbone.map(|kind| links.add(kind, name)).transpose()?;
        Ok(Self { cables, backbone })
    }

    /// `None` is the router, which sits on the switch. No link is taken twice.
    #[inline]
    pub fn route(&self, from: Option<u32>, to: Option<u32>, links: &Links, walk: &mut Walk) {
        if let Some(from) = from {
            walk.limiter(from);
            walk.cable(self.cables.up(from));
        }
        if let Some(backbone) = self.backbone {
            walk.route.push(backbone.up(0), links.latency(backbone));
        }
        let Some(to) = to else { return };
        if from != Some(to) {
            walk.cable(self.cables.down(to));
            walk.limiter(to);
        } else if self.cables.down(to) != self.cables.up(to) {
            walk.cable(self.cables.down(to));
        }
    }
}
