//! A dragonfly with minimal routing.
//!
//! Green cables join the routers of a chassis, black ones the same router in two chassis of a
//! group, and a blue one joins router `b` in the first chassis of group `a` to router `a` of `b`.

use mpirage_base::Result;

use super::divisor::Divisor;
use super::shape::DragonflySizes;
use super::{Blueprint, Walk};
use crate::LinkId;
use crate::link::{Bundle, Links};

#[derive(Clone, Copy)]
struct Router {
    group: u32,
    chassis: u32,
    blade: u32,
}

#[derive(Clone, Debug)]
pub(super) struct Dragonfly {
    groups: u32,
    chassis: Divisor,
    blades: Divisor,
    hosts_per_router: Divisor,
    hosts: u32,
    /// Local cables come first, one a host; then the green, black and blue ones.
    cables: Bundle,
    first_black: u32,
    first_blue: u32,
    first_serial: u64,
}

impl Dragonfly {
    pub fn new(
        sizes: &DragonflySizes,
        plan: &Blueprint,
        links: &mut Links,
        serial: &mut u64,
    ) -> Result<Self> {
        let hosts = plan.hosts.radical.len();
        let [groups, chassis, blades] =
            [sizes.groups, sizes.chassis, sizes.routers].map(|mesh| u64::from(mesh.count));
        let green = groups * chassis * (blades * (blades - 1) / 2);
        let black = groups * blades * (chassis * (chassis - 1) / 2);
        let blue = groups * (groups - 1) / 2;
        let cables = plan.add_computed(links, plan.cable, hosts.into())?;
        for (count, mesh) in [(green, sizes.routers), (black, sizes.chassis), (blue, sizes.groups)]
        {
            plan.add_computed(links, plan.cable.widened(mesh.cables), count)?;
        }
        let total = u64::from(hosts) + green + black + blue;
        Ok(Self {
            groups: sizes.groups.count,
            chassis: Divisor::new(sizes.chassis.count),
            blades: Divisor::new(sizes.routers.count),
            hosts_per_router: Divisor::new(sizes.hosts_per_router),
            hosts,
            cables,
            first_black: hosts + green as u32,
            first_blue: hosts + (green + black) as u32,
            first_serial: std::mem::replace(serial, *serial + total),
        })
    }

    pub fn node_count(&self) -> u32 {
        self.hosts + self.hosts / self.hosts_per_router.value
    }

    #[inline]
    pub fn route(&self, from: u32, to: u32, walk: &mut Walk) {
        let (mut here, target) = (self.router_of(from), self.router_of(to));
        walk.limiter(from);
        walk.cable(self.cables.up(from));
        if here.group != target.group {
            let exit = Router { group: here.group, chassis: 0, blade: target.group };
            self.cross_group(here, exit, walk);
            walk.cable(self.between(self.first_blue, 1, self.groups, here.group, target.group));
            walk.limiter(self.hosts + self.number(exit));
            here = Router { group: target.group, chassis: 0, blade: here.group };
        }
        self.cross_group(here, target, walk);
        walk.limiter(self.hosts + self.number(target));
        walk.cable(self.cables.down(to));
        walk.limiter(to);
    }

    #[inline(always)]
    fn cross_group(&self, from: Router, to: Router, walk: &mut Walk) {
        let (chassis, blades) = (self.chassis.value, self.blades.value);
        if from.blade != to.blade {
            let first = self.hosts + (from.group * chassis + from.chassis) * pairs(blades);
            walk.limiter(self.hosts + self.number(from));
            walk.cable(self.between(first, 1, blades, from.blade, to.blade));
        }
        if from.chassis != to.chassis {
            let first = self.first_black + from.group * pairs(chassis) * blades + to.blade;
            walk.limiter(self.hosts + self.number(Router { blade: to.blade, ..from }));
            walk.cable(self.between(first, blades, chassis, from.chassis, to.chassis));
        }
    }

    /// A cable in a full mesh of `size` parts, whose cables are `first` and every `stride` after.
    #[inline]
    fn between(&self, first: u32, stride: u32, size: u32, from: u32, to: u32) -> LinkId {
        let (low, high) = (from.min(to), from.max(to));
        let cable = first + stride * (pairs(size) - pairs(size - low) + (high - low - 1));
        if from < to { self.cables.up(cable) } else { self.cables.down(cable) }
    }

    #[inline]
    fn router_of(&self, host: u32) -> Router {
        let (rest, blade) = self.blades.split(self.hosts_per_router.split(host).0);
        let (group, chassis) = self.chassis.split(rest);
        Router { group, chassis, blade }
    }

    #[inline]
    fn number(&self, router: Router) -> u32 {
        (router.group * self.chassis.value + router.chassis) * self.blades.value + router.blade
    }

    pub fn cable_name(&self, cable: u32) -> String {
        let (chassis, blades) = (self.chassis.value, self.blades.value);
        let stem = if let Some(index) = cable.checked_sub(self.first_blue) {
            let (a, b) = nth_pair(self.groups, index);
            let [from, to] = [(a, b), (b, a)]
                .map(|(group, blade)| self.number(Router { group, chassis: 0, blade }));
            format!("blue_link_between_group_{a}_and_{b}_routers_{from}_and_{to}")
        } else if let Some(index) = cable.checked_sub(self.first_black) {
            let (rest, blade) = self.blades.split(index);
            let (group, (a, b)) = (rest / pairs(chassis), nth_pair(chassis, rest % pairs(chassis)));
            format!("black_link_in_group_{group}_between_chassis_{a}_and_{b}_blade_{blade}")
        } else if let Some(index) = cable.checked_sub(self.hosts) {
            let within = index / pairs(blades) % chassis;
            let (a, b) = nth_pair(blades, index % pairs(blades));
            format!("green_link_in_chassis_{within}_between_routers_{a}_and_{b}")
        } else {
            let (router, host) = self.hosts_per_router.split(cable);
            format!("local_link_from_router_{router}_to_node_{host}")
        };
        format!("{stem}_{}", self.first_serial + u64::from(cable))
    }
}

#[inline]
fn pairs(size: u32) -> u32 {
    size * (size - 1) / 2
}

/// In the order (0, 1), (0, 2), …, (1, 2), ….
fn nth_pair(size: u32, index: u32) -> (u32, u32) {
    let from_end = pairs(size) - 1 - index;
    let low = size - 1 - (8 * from_end + 1).isqrt().div_ceil(2);
    (low, low + 1 + index - (pairs(size) - pairs(size - low)))
}
